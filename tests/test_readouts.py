"""Read-outs and their intervals, against closed forms and likelihoods written in plain NumPy."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq, minimize_scalar
from scipy.stats import norm

import cuefit as cf
from cuefit.binding.binding import Binding
from cuefit.engines.select import engine_for
from cuefit.errors import InputError
from cuefit.prediction.readouts import Readouts

FLAT = {"prior_mean": 0, "prior_sd": np.inf}
QUARTILE, DROP = norm.ppf(0.75), norm.ppf(0.975) ** 2 / 2


def sides(sds=(2,), bias=0.7, repeats=12, seed=0):
    x, noise = np.tile(np.linspace(-8, 8, 9), repeats * len(sds)), np.arange(len(sds)).repeat(9 * repeats)
    right = np.random.default_rng(seed).random(len(x)) < norm.cdf(x, bias, np.array(sds)[noise])
    return pd.DataFrame({"stim_x": x, "noise": noise, "side": np.where(right, 1, -1)})


def read_out(model, table, values):
    """Each read-out by name, at sets of free values that are given by name."""
    binding = Binding(model, cf.read_trials(table))
    sets = np.column_stack([values[name] for name in binding.space.names])
    readouts = Readouts(engine_for(binding), sets[0])
    return dict(zip(readouts.names, readouts(sets).T, strict=True))


def test_pse_and_jnd_follow_the_closed_form_for_steep_shallow_and_far_curves():
    rng = np.random.default_rng(1)
    sd, bias, lapse = np.geomspace(0.05, 20, 40), rng.uniform(-15, 15, 40), rng.uniform(0, 0.3, 40)
    model = cf.Model("fusion", FLAT | {"side_bias": cf.Free()}, readouts={"weber": "jnd / sigma_x"})
    read = read_out(model, sides(), {"sigma_x": sd, "side_bias": bias, "lapse": lapse})
    quartile = norm.ppf((0.75 - lapse / 2) / (1 - lapse))
    np.testing.assert_allclose((read["pse"] - bias) / sd, 0, atol=2e-3)
    np.testing.assert_allclose(read["jnd"], sd * quartile, rtol=3e-3)
    np.testing.assert_allclose(read["weber"], quartile, rtol=3e-3)


@pytest.mark.parametrize(("column", "answers"), [("same", [0, 1]), ("order", [-1, 0, 1])])
def test_a_window_is_where_simultaneous_crosses_a_half_and_shrinks_to_its_peak(column, answers):
    rng = np.random.default_rng(2)
    sd, shift, lapse = rng.uniform(20, 200, 40), rng.uniform(-150, 150, 40), rng.uniform(0, 0.2, 40)
    criterion = np.geomspace(600, 30, 40)
    table = pd.DataFrame([(x, y) for x in range(-400, 401, 100) for y in answers], columns=["stim_t", column])
    values = {"sigma_t": sd, "shift_t": shift, "criterion": criterion, "lapse": lapse}
    read = read_out(cf.Model("timing-criterion"), table, values)

    def excess(x, sd, criterion, lapse):
        return lapse / len(answers) + (1 - lapse) * np.diff(norm.cdf([-criterion, criterion], x, sd))[0] - 0.5

    people = list(zip(sd, criterion, lapse, strict=True))
    half = np.array([brentq(excess, 0, 2000, own) if excess(0, *own) > 0 else 0 for own in people])
    assert 3 < (half == 0).sum() < 30
    expected = {"pss": -shift, "window": 2 * half, "window_low": -shift - half, "window_high": half - shift}
    for name, truth in expected.items():
        np.testing.assert_allclose(read[name], truth, atol=1, err_msg=name)


def test_a_skewed_window_that_only_moves_has_one_width():
    rows = [(x, y, phase) for x in range(-500, 501, 125) for y in (0, 1) for phase in range(5)]
    model = cf.Model("timing-criterion-skewed", {"shift_t": cf.Free(by="phase"), "lapse": 0.02})
    values = {f"shift_t[phase={phase}]": [23.0 * phase] for phase in range(5)}
    values |= {"sigma_t": [80.0], "criterion": [115.0], "skew": [-0.1]}
    read = read_out(model, pd.DataFrame(rows, columns=["stim_t", "same", "phase"]), values)
    assert [name for name in read if name.partition("[")[0] == "window"] == ["window"]
    assert read["pss[phase=4]"] - read["pss[phase=0]"] == pytest.approx(-92, abs=0.5)


def test_a_two_way_order_has_a_pss_a_pse_and_a_jnd():
    table = pd.DataFrame({"stim_t": [-200, -100, 0, 100, 200] * 2, "order": [-1] * 5 + [1] * 5})
    model = cf.Model("timing-criterion", {"criterion": 40, "guess_bias": 0.5, "lapse": 0})
    read = read_out(model, table, {"sigma_t": [60.0], "shift_t": [25.0]})
    jnd = brentq(lambda x: norm.cdf([x - 40, x + 40], 0, 60).mean() - 0.75, 0, 500)
    assert read == pytest.approx({"pss": -25, "pse": -25, "jnd": jnd}, abs=0.05)


def test_a_parameter_that_is_a_formula_of_the_stimulus_follows_it_along_the_curve():
    params = {"shift_x": "bend * stim_x ** 3", "bend": cf.Free(0, 1), "sigma_x": 4, "lapse": 0}
    read = read_out(cf.Model("fusion", FLAT | params), sides(), {"bend": [0.05]})
    assert read["jnd"] == pytest.approx(brentq(lambda x: x + 0.05 * x**3 - 4 * QUARTILE, 0, 8), rel=1e-3)


@pytest.mark.slow
def test_two_intervals_give_a_pse_for_each_standard_and_a_jnd_for_each_set_of_cues():
    standards = [(12, 8), (8, 12), (10, np.nan)]
    rows = [(v, a, x, x + 0 * a, y) for v, a in standards for x in range(4, 17, 3) for y in (0, 1)]
    table = pd.DataFrame(rows, columns=["stim_v", "stim_a", "test_v", "test_a", "chose_test"])
    read = read_out(cf.Model("fusion", FLAT | {"lapse": 0}), table, {"sigma_v": [1.0], "sigma_a": [2.0]})
    assert read == pytest.approx(
        {
            "pse[cues=v,stim_v=10]": 10,
            "pse[cues=v+a,stim_a=8,stim_v=12]": 11.2,
            "pse[cues=v+a,stim_a=12,stim_v=8]": 8.8,
            "jnd[cues=v]": QUARTILE * 2**0.5,
            "jnd[cues=v+a]": QUARTILE * 1.6**0.5,
        },
        abs=2e-3,
    )


def test_an_interval_is_that_of_the_profile_likelihood():
    table = sides(repeats=5)
    params = FLAT | {"side_bias": cf.Free(), "lapse": 0}
    model = cf.Model("fusion", params, readouts={"upper": "pse + 2 * jnd"})
    fit = cf.fit(model, table, intervals="profile").record()

    def excess(upper):
        def loss(sd):
            return -norm.logcdf(table["side"] * (table["stim_x"] - upper + 2 * QUARTILE * sd) / sd).sum()

        return fit.loglik + minimize_scalar(loss, bounds=(0.1, 20)).fun - DROP

    upper = fit.estimates["upper"]
    ends = [brentq(excess, upper.value, upper.value + reach) for reach in (-4, 8)]
    assert upper.high - upper.value > 1.2 * (upper.value - upper.low)
    assert [upper.low, upper.high] == pytest.approx(ends, abs=0.02 * np.ptp(ends))


def test_conditions_are_compared_in_the_tables_the_summary_and_the_saved_results(tmp_path):
    params = FLAT | {"side_bias": cf.Free(), "sigma_x": cf.Free(by="noise"), "lapse": 0}
    model = cf.Model("fusion", params, readouts={"gap": "jnd[noise=1] - jnd[noise=0]"})
    fits = cf.fit(model, sides((1.5, 4), repeats=40))
    row, (difference,) = fits.table.iloc[0], fits.differences.itertuples()
    assert {"pse_lo", "jnd[noise=0]_hi", "jnd[noise=1]_lo"} <= set(row.index)
    assert (difference.readout, difference.level, difference.versus) == ("jnd", "noise=1", "noise=0")
    assert difference.lo < 2.5 * QUARTILE < difference.hi
    assert difference[-3:] == pytest.approx(row[["gap", "gap_lo", "gap_hi"]].tolist(), abs=0.04)
    assert "Differences between conditions" in str(fits)
    fits.save(tmp_path / "out", figures=False)
    assert pd.read_csv(tmp_path / "out" / "differences.csv")["hi"][0] == pytest.approx(difference.hi)
    pd.testing.assert_frame_equal(cf.load(tmp_path / "out").differences, fits.differences)
    assert "Zou &amp; Donner" in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")


def test_a_bootstrap_gives_a_read_out_the_percentiles_of_its_refits():
    model = cf.Model("fusion", FLAT | {"side_bias": cf.Free(), "lapse": 0})
    estimates = cf.fit(model, sides(repeats=30), intervals="bootstrap", resamples=100).record().estimates
    sd, jnd = estimates["sigma_x"], estimates["jnd"]
    assert [jnd.low, jnd.high] == pytest.approx([QUARTILE * sd.low, QUARTILE * sd.high], rel=1e-3)


@pytest.mark.parametrize(
    ("readouts", "message"),
    [
        ({"twice": "2 * jdn"}, 'Unknown name in the read-out "twice"'),
        ({"twice": "2 * jnd[noise=7]"}, "Unknown level"),
        ({"lapse": "2 * jnd"}, "has the name of a parameter"),
        ({"a b": "jnd"}, "cannot name a read-out"),
    ],
)
def test_a_formula_that_cannot_be_read_out_is_refused(readouts, message):
    with pytest.raises(InputError, match=message):
        cf.fit(cf.Model("fusion", FLAT, readouts=readouts), sides())


def test_a_plain_psychometric_function_needs_no_options_and_is_drawn_smooth():
    fits = cf.analyse(sides(repeats=30).drop(columns="noise"))
    row = fits.table.iloc[0]
    assert row["pse_lo"] < 0.7 < row["pse_hi"]
    x, y = fits.figure().axes[0].lines[-1].get_data()
    assert len(x) > 50
    curve = row["lapse"] / 2 + (1 - row["lapse"]) * norm.cdf(x, row["side_bias"], row["sigma_x"])
    np.testing.assert_allclose(y, curve, atol=1e-6)
    with pytest.raises(InputError, match="looks reversed"):
        cf.analyse(sides().assign(side=lambda table: -table["side"]))
