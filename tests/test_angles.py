"""Observers on a circle: against a brute-force sum, against the line, and with all the angles turned."""

import circle_oracle as oracle
import jax
import numpy as np
import pandas as pd
import pytest
from scipy import special, stats

import cuefit as cf
from cuefit.binding.binding import Binding
from cuefit.observers import trigonometry, von_mises

TWO_CUES = {
    "sigma_visual": 5,
    "sigma_auditory": 12,
    "prior_mean": 150,
    "prior_sd": 70,
    "p_common": 0.5,
    "lapse": 0.02,
}
ONE_CUE = {"sigma_visual": 40, "prior_mean": 150, "prior_sd": 70, "lapse": 0.02, "motor_sd": 15}
PAIRS = pd.DataFrame({"stim_visual": [170.0, -100], "stim_auditory": [-170.0, 10]})


def short(gap):
    return (gap + 180) % 360 - 180


def turned(table, angle):
    return table.assign(**{name: (table[name] + angle) % 360 for name in table.filter(regex="^(stim|resp)_")})


def people(seed, size=300):
    """Reports of sound all round the circle, drawn a third of the way to a light, by no model of cuefit's."""
    rng = np.random.default_rng(seed)
    sound, gap = rng.choice(np.arange(0.0, 360, 45), size), rng.choice([-40, -15, 15, 40, np.nan], size)
    report = sound + np.nan_to_num(gap) / 3 + rng.laplace(0, 6, size)
    return pd.DataFrame({"stim_visual": sound + gap, "stim_auditory": sound, "resp_auditory": report}) % 360


def test_the_special_functions_agree_with_scipy():
    z, angles, kappas = np.linspace(-4, 4, 41), np.linspace(-700, 700, 301), np.geomspace(1e-6, 1e9, 99)
    with jax.enable_x64(True):
        for sd in (0.2, 0.5, 1.05, 4.0):
            noise = sd * np.asarray(von_mises.from_normal(z, sd + 0 * z))
            np.testing.assert_allclose(stats.vonmises(sd**-2).cdf(noise), special.ndtr(z), atol=1e-5)
            slopes = jax.grad(von_mises.from_normal, (0, 1))(1.3, sd)
            steps = [von_mises.from_normal(1.3 + a, sd + b) for a, b in [(1e-6, 0), (0, 1e-6), (0, 0)]]
            np.testing.assert_allclose(slopes, (np.array(steps[:2]) - steps[2]) / 1e-6, atol=1e-4)
        np.testing.assert_allclose(
            von_mises.log_scaled_bessel(kappas), np.log(special.i0e(kappas)), atol=1e-6
        )
        x, y = trigonometry.unit_vector(angles, 360)
        np.testing.assert_allclose(x + 1j * y, np.exp(1j * np.radians(angles)), atol=1e-10)
        np.testing.assert_allclose(short(trigonometry.direction(x, y, 360) - angles), 0, atol=1e-7)


@pytest.mark.slow
def test_fusing_170_and_minus_170_gives_180():
    model = cf.Model("fusion", {"sigma_visual": 5, "sigma_auditory": 5, "prior_sd": np.inf}, period=360)
    row = cf.predict(model, PAIRS[:1]).iloc[0]
    assert list(row[["stim_auditory", "mean_visual", "mean_auditory"]]) == pytest.approx(
        [-170, 180, 180], abs=0.01
    )
    assert row["sd_visual"] == pytest.approx(5 / np.sqrt(2), rel=0.01)


@pytest.mark.slow
def test_causal_inference_agrees_with_a_brute_force_sum_however_it_is_turned():
    model = cf.Model("causal-averaging", TWO_CUES, period=360)
    trials = cf.simulate(model, PAIRS, 1, repeats=50, tasks="resp_auditory")
    loglik = cf.loglik(model, trials)
    assert loglik == pytest.approx(oracle.loglik(model.name, TWO_CUES, trials), abs=0.04)
    moved = model.replace(params=TWO_CUES | {"prior_mean": 150 + 77.7}, period=None)
    assert cf.loglik(moved, cf.read_trials(turned(trials, 77.7), period=360)) == pytest.approx(
        loglik, abs=1e-4
    )


@pytest.mark.slow
def test_sides_and_levels_are_arcs_of_the_circle():
    model, levels = cf.Model("fusion", ONE_CUE, period=360), [0, 60, 180, 270]
    design = cf.read_trials(pd.DataFrame({"stim_visual": [-160.0]}), period=360, levels=levels)
    parts = oracle.outcomes("fusion", ONE_CUE | {"sigma_auditory": 1}, -160, np.nan)
    curve = oracle.density(parts, 0, ONE_CUE["motor_sd"])
    sides = pd.DataFrame({"stim_visual": [-160.0], "side": 1})
    right = 0.98 * oracle.between(curve, 0, 180) + 0.01
    assert np.exp(cf.loglik(model, sides)) == pytest.approx(right, abs=2e-3)
    drawn = cf.simulate(model, design, 0, repeats=20_000, tasks=["side", "resp_visual"])
    assert (drawn["side"] == 1).mean() == pytest.approx(right, abs=0.012)
    for level, arc in zip(levels, [(-45, 30), (30, 120), (120, 225), (225, 315)], strict=True):
        chance = 0.98 * oracle.between(curve, *arc) + 0.005
        answer = cf.read_trials(
            drawn[:1].drop(columns="side").assign(resp_visual=level), period=360, levels=levels
        )
        assert np.exp(cf.loglik(model, answer)) == pytest.approx(chance, abs=2e-3)
        assert (drawn["resp_visual"] == level).mean() == pytest.approx(chance, abs=0.012)


@pytest.mark.slow
def test_a_fit_across_the_seam_recovers_the_prior_and_is_saved_with_its_period(tmp_path):
    truth = {"sigma_visual": 20, "prior_mean": 178, "prior_sd": 40, "lapse": 0.02}
    design = pd.DataFrame({"stim_visual": np.arange(0.0, 360, 30)})
    table = cf.simulate(cf.Model("fusion", truth, period=360), design, 2, repeats=40)
    cf.fit("fusion", cf.read_trials(table, period=360), workers=1).save(tmp_path / "fits", figures=False)
    fits = cf.load(tmp_path / "fits")
    fit, model = fits.record(), fits.fitted_model()
    centre = fit.estimates["prior_mean"]
    assert (178 - centre.low) % 360 < centre.high - centre.low < 30
    assert [model.params[name] for name in ("sigma_visual", "prior_sd")] == pytest.approx([20, 40], rel=0.15)
    assert not fit.check.misses
    assert cf.loglik(model, table) == pytest.approx(fit.loglik, abs=0.05)
    narrow = {"sigma_visual": 0.5, "prior_mean": 1, "prior_sd": 2, "lapse": 0}
    line = cf.simulate(cf.Model("fusion", narrow), design[:3] / 30, 0, repeats=30)
    on_circle = cf.loglik(cf.Model("fusion", narrow, period=360), line)
    assert on_circle == pytest.approx(cf.loglik(cf.Model("fusion", narrow), line), abs=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_turning_the_angles_moves_only_the_search_for_the_priors_mean(seed):
    angle = np.random.default_rng(seed).uniform(0, 360)
    before, after = (cf.read_trials(turned(people(seed), each), period=360) for each in (0, angle))
    for name in ("one_cue", "bias", "overall_bias"):
        pd.testing.assert_frame_equal(*(cf.describe(each).tables[name] for each in (before, after)))
    assert cf.describe(after).overall_bias["bias"].item() == pytest.approx(1 / 3, abs=0.08)
    first, second = (Binding(cf.Model("causal-matching"), each).space for each in (before, after))
    moves = angle * (np.array(first.names) == "prior_mean")
    np.testing.assert_allclose(short(second.bounds - first.bounds - moves), 0, atol=1e-6)
    np.testing.assert_allclose(short(second.start_bounds - first.start_bounds - moves), 0, atol=1e-6)


@pytest.mark.parametrize("model", [cf.Model("coupling"), cf.Model("fusion", {"gain_visual": 1.1})])
def test_a_model_of_a_line_takes_only_a_narrow_arc(model):
    with pytest.raises(cf.InputError, match=r"is defined on a line.*half a turn"):
        cf.fit(model, cf.read_trials(people(0), period=360))
    arc = cf.read_trials(people(0).query("stim_auditory in (0, 315)"), period=360)
    assert Binding(model, arc).setup.period is None
    assert np.ptp(arc.table["stim_auditory"]) == pytest.approx(45)


def test_what_cannot_be_angles_of_this_period_is_refused():
    with pytest.raises(cf.InputError, match="period is 180, and that of the trials is 360"):
        cf.fit(cf.Model("fusion", period=180), cf.read_trials(people(0), period=360))
    with pytest.raises(cf.InputError, match="--missing 999"):
        cf.read_trials(
            people(0).assign(resp_auditory=lambda t: t["resp_auditory"].mask(t.index < 2, 999)), period=360
        )
