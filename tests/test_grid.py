"""Observers on a grid: against brute force, against the Gaussian observers, and as a user fits them."""

import grid_oracle
import numpy as np
import pandas as pd
import pytest
from common import A8, RULES, near_share, reference_case, row
from grid_oracle import curve, laplace, normal
from hypothesis import given, settings
from hypothesis import strategies as st

import cuefit as cf
from cuefit.binding.binding import Binding
from cuefit.engines.select import engine_for
from cuefit.optimize.objective import Objective
from cuefit.prediction.evaluate import chances
from cuefit.tasks import TASKS, questions

DESIGN = cf.factorial({"visual": [-12, 0, 5], "auditory": [-8, 3]})
RANGE = {"response_range": (-45, 45)}
LEVELS = [-12, -5, 0, 5, 12]
BASE = {"p_common": 0.6, "sigma_visual": 1.5, "sigma_auditory": 4, "motor_sd": 1, "lapse": 0.02}
CONSTANT = (lambda s: 1.5 + 0 * s, lambda s: 4 + 0 * s)
NO_GROWTH = {"weber_visual": 1e-12}  # takes the grid, and changes nothing

# A model's name and parameters, and the same observer in the oracle's terms.
SHAPES = {
    "weber": (
        "causal",
        {"weber_visual": 0.06, "weber_auditory": 0.02, "prior_mean": 2, "prior_sd": 10},
        {
            "noise": (lambda s: 1.5 * (1 + 0.06 * abs(s)), lambda s: 4 * (1 + 0.02 * abs(s))),
            "prior": lambda s: normal(s, 2, 10),
        },
    ),
    "published": (
        "causal",
        {
            "sigma_visual": "0.8 + 2 * (1 - exp(-0.3 * abs(stim_visual)))",
            "assumed_sigma_auditory": "3 + 3 * (1 - exp(-0.1 * abs(stim_auditory)))",
            "sigma_auditory": "gain_auditory * assumed_sigma_auditory",
            **{"gain_auditory": 1.3, "prior_sd": 11, "laplace_weight": 0.5, "laplace_scale": 1.5},
        },
        {
            "noise": (lambda s: 2.8 - 2 * np.exp(-0.3 * abs(s)), lambda s: 6 - 3 * np.exp(-0.1 * abs(s))),
            "true_noise": (
                lambda s: 2.8 - 2 * np.exp(-0.3 * abs(s)),
                lambda s: 7.8 - 3.9 * np.exp(-0.1 * abs(s)),
            ),
            "prior": lambda s: normal(s, 0, 11) + laplace(s, 0, 1.5),
            "gains": (1, 1.3),
        },
    ),
    "mixture": (
        "causal",
        {"prior_sd": 12, "prior2_weight": 0.4, "prior2_sd": 2, "prior2_mean": -6}
        | {"prior3_weight": 0.5, "prior3_sd": 1},
        {"prior": lambda s: 0.4 * normal(s, -6, 2) + 0.3 * normal(s, 0, 1) + 0.3 * normal(s, 0, 12)},
    ),
    "free-form": (
        "causal",
        {
            "prior_shape[at=0,3,10,25]": [1, 0.3, 0.2, 0.02],
            "noise_shape_visual[at=-10,0,4,15]": [2, 1, 1.3, 1.5],
        },
        {
            "noise": (lambda s: 1.5 * curve([-10, 0, 4, 15], [2, 1, 1.3, 1.5])(s), CONSTANT[1]),
            "prior": lambda s: curve([0, 3, 10, 25], [1, 0.3, 0.2, 0.02])(s) * (abs(s) < 25),
        },
    ),
    "offsets": (
        "robust-coupling",
        {"coupling_sd": 3, "prior_sd": 10, "laplace_weight": 0.5, "laplace_scale": 2},
        {"prior": lambda s: normal(s, 0, 10) + laplace(s, 0, 2), "offset_sd": 3 / np.sqrt(2)},
    ),
    "coupling": (
        "coupling",
        {"coupling_shape[at=0,4,10,20]": [1, 0.4, 0.03, 0.01], "prior_sd": 12},
        {
            "prior": lambda s: normal(s, 0, 12),
            "coupling": curve([0, 4, 10, 20], [1, 0.4, 0.03, 0.01], "clamped"),
            "p_common": 1,
        },
    ),
}


def pair(shape, rule="averaging", **options):
    name, params, theirs = SHAPES[shape]
    base = {key: value for key, value in BASE.items() if key != "p_common" or name != "coupling"}
    shared = {"noise": CONSTANT, "p_common": 0.6, "motor_sd": 1, "lapse": 0.02}
    return cf.Model(f"{name}-{rule}", base | params, **options), grid_oracle.Observer(
        rule=rule, **shared | theirs
    )


def answered(model, tasks=("estimate", "same"), repeats=6, design=DESIGN, **options):
    return cf.simulate(model, design, 3, tasks=tasks, repeats=repeats, **options or RANGE)


@pytest.mark.slow
@pytest.mark.parametrize("rule", RULES)
def test_constant_noise_and_a_gaussian_prior_give_the_reference_values(shared, rule):
    reference = pd.read_csv(shared / "reference/loglik.csv").query("model == 'causal-' + @rule")
    assert len(reference) >= 7
    for case in reference.itertuples():
        model, trials = reference_case(shared, case, **NO_GROWTH)
        assert engine_for(Binding.fixed(model, trials)).is_shaped
        assert cf.loglik(model, trials) == pytest.approx(
            case.loglik, abs=max(0.1, case.n / 10_000) + case.error
        )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("shape", "rule"),
    [("published", rule) for rule in RULES]
    + [("weber", "averaging"), ("mixture", "selection"), ("free-form", "matching")]
    + [("offsets", "matching"), ("coupling", "averaging")],
)
def test_other_shapes_agree_with_brute_force(shape, rule):
    model, oracle = pair(shape, rule)
    design = DESIGN.dropna() if shape == "offsets" else DESIGN  # the oracle gives a lone cue no offset
    table = answered(model, design=design)
    assert cf.loglik(model, cf.read_trials(table, **RANGE)) == pytest.approx(
        oracle.loglik(table, 90), abs=0.05
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "levels"), [("averaging", None), ("selection", LEVELS), ("matching", LEVELS)]
)
def test_joint_answers_agree_with_brute_force(rule, levels):
    model, oracle = pair("published", rule, reports="joint")
    options = {"levels": levels} if levels else RANGE
    table = answered(model, ["level" if levels else "estimate", "same"], **options)
    expected = oracle.loglik(table, 90, levels, joint=True)
    assert cf.loglik(model, cf.read_trials(table, **options)) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("rule", RULES)
def test_predictions_agree_with_brute_force(rule):
    model, oracle = pair("published", rule)
    for found in cf.predict(model, DESIGN.dropna()).itertuples():
        outcomes = oracle.outcomes(np.array([found.stim_visual, found.stim_auditory]))
        mean, square = (sum((x[0] * x[1][1] ** power).sum() for x in outcomes) for power in (1, 2))
        same, common = (sum((x[0] * x[place]).sum() for x in outcomes) for place in (2, 3))
        assert [found.mean_auditory, found.sd_auditory] == pytest.approx(
            [mean, np.sqrt(square - mean**2)], abs=0.01
        )
        assert [found.p_same, found.posterior_common] == pytest.approx([0.98 * same + 0.01, common], abs=2e-3)


@pytest.mark.slow
@settings(max_examples=12)
@given(
    sigmas=st.tuples(st.floats(0.3, 8), st.floats(0.5, 15)),
    prior=st.tuples(st.floats(-10, 10), st.floats(2, 60)),
    p_common=st.floats(0.01, 0.99),
    motor_sd=st.sampled_from([0, 0.3, 2]),
    moved=st.sampled_from([(1, 0), (0.01, 0), (1000, 0), (1, 500)]),
)
def test_any_gaussian_observer_is_the_same_on_a_grid_and_in_any_units(
    sigmas, prior, p_common, motor_sd, moved
):
    unit, origin = moved
    params = {
        "sigma_visual": sigmas[0],
        "sigma_auditory": sigmas[1],
        "prior_sd": prior[1],
        "motor_sd": motor_sd,
    }
    params = {name: value * unit for name, value in params.items()}
    params |= {"prior_mean": prior[0] * unit + origin, "p_common": p_common, "lapse": 0.01}
    model, ends = cf.Model("causal-matching", params), (origin - 45 * unit, origin + 45 * unit)
    trials = cf.read_trials(
        answered(model, design=DESIGN * unit + origin, response_range=ends), response_range=ends
    )
    on_grid = model.replace(params=params | {"weber_visual": 1e-15})
    assert cf.loglik(on_grid, trials) == pytest.approx(cf.loglik(model, trials), abs=0.05)


@pytest.mark.parametrize("lapse", [0, 0.01])
def test_vast_conflicts_and_far_reports_keep_their_digits(lapse):
    model = cf.Model("fusion", {"sigma_visual": 0.3, "sigma_auditory": 0.4, "prior_sd": 50, "lapse": lapse})
    trials = cf.read_trials(
        row(stim_visual=-15, stim_auditory=15, resp_visual=-4.1, resp_auditory=0), **RANGE
    )
    on_grid = model.replace(params={**model.params, **NO_GROWTH})
    assert cf.loglik(on_grid, trials) == pytest.approx(cf.loglik(model, trials), abs=0.02)


@pytest.mark.slow
@pytest.mark.parametrize(("number", "task"), list(enumerate(x for x in TASKS if not x.startswith("order"))))
def test_every_task_agrees_with_simulation_and_has_exact_slopes(number, task):
    shape, rule = list(SHAPES)[number % 5], RULES[number % 3]
    model = pair(shape, rule, judged_cue="auditory")[0]
    ratings = {"rating_slope": 3, "rating_cut": -0.5} | {f"rating_gap_{place}": 0.7 for place in range(2, 7)}
    own = {
        "rating": ratings,
        "sure_same": {"sure_slope": 3.0, "sure_cut": 0.2, "sure_gap_2": 0.8},
        "sure_side": {"sure_step_2": 1.5, "sure_step_3": 2.0},
    }
    model = model.replace(params={**model.params, **own.get(task, {})})
    options, design = {"levels": LEVELS} if task == "level" else RANGE, row(stim_visual=-2, stim_auditory=4)
    if TASKS[task].two_intervals:
        design = design.assign(test_auditory=2.0)
    trials = cf.read_trials(answered(model, task, 10_000, design, **options), **options)
    for column, asked in questions(trials).items():
        answers, choices = trials.table[column].to_numpy(), np.array(asked.choices(trials, column), float)
        fine = np.linspace(*choices, 901)[1::2] if asked.continuous else choices
        found = chances(model, trials, trials.table.iloc[[0] * len(fine)], column, fine, 4)
        if asked.continuous:
            found, answers, choices = 0.2 * found.reshape(45, -1).sum(axis=1), (answers + 45) // 2, range(45)
        assert found.sum() == pytest.approx(1, abs=1e-3)
        assert all(near_share(p, answers == x, slack=1e-3) for p, x in zip(found, choices, strict=True))

    some = cf.read_trials(trials.table.iloc[:60], **options)
    free = {name: cf.Free(start=x) if isinstance(x, float) else x for name, x in model.params.items()}
    assert_exact_slopes(model.replace(params=free), some)


def assert_exact_slopes(model, trials):
    objective = Objective(Binding(model, trials, fitting=True))
    point, cases = objective.binding.space.starts(1)[0] + 0.013, objective.cases
    steps = 1e-6 * np.eye(len(point))
    slopes = objective.engine.scores(point[None], cases, 3)[1][0]
    up, down = (
        np.array([objective.engine.log_probabilities(point + side * x, cases, 3) for x in steps])
        for side in (1, -1)
    )
    assert abs(slopes).max() > 0.1
    assert slopes == pytest.approx((up - down) / 2e-6, rel=1e-3, abs=2e-3)


@pytest.mark.parametrize("levels", [None, LEVELS])
def test_joint_reports_and_formulas_have_exact_slopes(levels):
    noise = "min(sqrt(a**2 + (b * stim_visual) ** 2), 9)"
    noise += " * where(present(auditory), 1 + tanh(b), exp(-log(a) / 9))"
    params = {"sigma_visual": noise, "a": cf.Free(1, 4), "b": cf.Free(0, 0.4), "shift_visual": cf.Free()}
    options = {"levels": levels} if levels else RANGE
    table = answered(pair("weber", reports="joint")[0], "level" if levels else "estimate", 2, **options)
    assert_exact_slopes(
        cf.Model("causal-selection", params, reports="joint"), cf.read_trials(table, **options)
    )


@pytest.mark.slow
def test_two_intervals_on_a_log_scale_agree_with_the_closed_form():
    params = {
        "sigma_visual": 0.2,
        "sigma_auditory": 0.1,
        "prior_mean": -0.5,
        "prior_sd": 0.6,
        "motor_sd": 0.05,
    }
    design = pd.DataFrame(
        {"stim_visual": [0.4, 0.6, 0.5], "stim_auditory": 0.5, "test_auditory": [0.4, 0.5, 0.6]}
    )
    plain, on_grid = (
        cf.predict(cf.Model("fusion", params | more, log_scale=True), design) for more in ({}, NO_GROWTH)
    )
    pd.testing.assert_frame_equal(plain, on_grid, atol=1e-4)


def test_noise_that_vanishes_rules_out_the_sources_beyond():
    """Weber's law with no floor: the observer knows that a duration is positive."""
    model = cf.Model("segregation", {"sigma_time": "0.15 * stim_time", "prior_mean": 1, "prior_sd": 1})
    s, x = np.arange(0.0005, 8, 0.001), 0.5 + 0.075 * np.linspace(-5, 5, 201)
    posterior = normal(x[:, None], s, 0.15 * s) * normal(s, 1, 1)
    expected = np.average(posterior @ s / posterior.sum(axis=1), weights=normal(x, 0.5, 0.075))
    assert cf.predict(model, row(stim_time=0.5))["mean_time"].item() == pytest.approx(expected, abs=1e-4)


def covered(table, name, truth):
    own = table[table["curve"] == name]
    wanted = truth(own["x"].to_numpy())
    return np.mean((own["low"] <= wanted) & (wanted <= own["high"])), abs(np.log(own["value"] / wanted)).max()


@pytest.mark.slow
def test_the_shapes_of_prior_and_noise_are_read_off_data(tmp_path):
    """The truth is no spline. Two levels of noise tell the prior from the noise."""
    rng = np.random.default_rng(0)
    design = pd.DataFrame({"stim_visual": rng.integers(-15, 16, 6000), "blur": rng.integers(1, 3, 6000)})
    truth = {"sigma_visual": "blur * (3 - 2 * exp(-abs(stim_visual) / 6))", "prior_sd": 10}
    truth = cf.Model("segregation", truth | {"laplace_weight": 0.5, "laplace_scale": 2.5})
    params = {"sigma_visual": "blur * base", "base": cf.Free(0.2, 5), "lapse": 0.001}
    params |= {"prior_shape[at=0,2,5,10,20,40]": cf.Free(), "noise_shape_visual[at=0,1.5,4,10,25]": cf.Free()}
    trials = cf.read_trials(cf.simulate(truth, design, 1), **RANGE)
    fits = cf.fit(cf.Model("segregation", params), trials, starts=2)
    assert fits.record().k == 10
    fits.save(tmp_path / "fit")
    assert len(list(tmp_path.glob("fit/figures/shapes-*.png"))) == 1
    table = cf.load(tmp_path / "fit").shapes()
    share, error = covered(table, "prior", lambda s: (normal(s, 0, 10) + laplace(s, 0, 2.5)) / 2)
    assert share > 0.8
    assert error < 0.25
    share, error = covered(
        table.query("condition == 'blur 2'"), "noise of visual", lambda s: 6 - 4 * np.exp(-abs(s) / 6)
    )
    assert share > 0.8
    assert error < 0.1
    assert (table["high"] / table["low"]).median() < 1.3


@pytest.mark.slow
def test_the_coupling_prior_is_read_off_data():
    """The truth is Gaussian with flat tails, and does not use the grid."""
    known = {"sigma_visual": 2, "sigma_auditory": 4, "lapse": 0.01}
    truth = cf.Model("robust-coupling", known | {"p_common": 0.05, "coupling_sd": 4, "prior_sd": 1000})
    design = pd.DataFrame({"stim_visual": 0, "stim_auditory": np.arange(-24, 25, 3)})
    trials = cf.read_trials(answered(truth, "estimate", 200, design), **RANGE)
    model = cf.Model("coupling", known | {"coupling_shape[at=0,5,10,15,25]": cf.Free()})
    table = cf.fit(model, trials, starts=2).shapes()

    def height(gap):
        return 0.05 * normal(gap, 0, 4) + 0.95 * normal(0, 0, 1000)

    share, error = covered(table, "coupling prior", lambda gap: height(gap) / height(0))
    assert share > 0.8
    assert error < 0.3


@pytest.mark.parametrize(
    ("name", "params", "columns", "message"),
    [
        ("switching", NO_GROWTH, {}, '"switching" is not.*"assumed_sigma_visual"'),
        ("aftereffect", NO_GROWTH, {}, '"aftereffect" is not'),
        ("fusion", NO_GROWTH, {"stim_touch": 1.0}, "one or two cues"),
        ("fusion", {"laplace_weight": 0.5, "rho": 0.3}, {}, 'cannot have "rho"'),
        ("fusion", {"sigma_visual": cf.Free(by="stim_visual")}, {}, "formula over stim_visual"),
        ("fusion", {"laplace_scale": "1 + abs(stim_visual)"}, {}, "never sees the true stimulus"),
        ("fusion", {"prior_shape": cf.Free()}, {}, r"knots, as in \"prior_shape\[at=0,5,20\]"),
        ("fusion", {"prior_shape[at=0,x]": cf.Free()}, {}, "different knots"),
        ("fusion", {"prior_shape[at=0,5]": [1, -1]}, {}, r"prior_shape\[at=5\]\" must be above 0"),
        ("fusion", {"prior_shape[at=0,5]": [1]}, {}, "a list of 2 heights"),
        ("coupling", {"coupling_shape[at=2,5]": cf.Free()}, {}, "begin at a discrepancy of 0"),
        (
            "fusion",
            NO_GROWTH | {"prior_mean": "drift"},
            {"drift": np.arange(330.0)},
            '"drift", and the limit',
        ),
    ],
)
def test_what_a_grid_cannot_do_is_refused(name, params, columns, message):
    table = pd.concat([DESIGN] * 30, ignore_index=True).assign(**columns)
    with pytest.raises(cf.InputError, match=message):
        cf.fit(cf.Model(name, params), table.assign(resp_visual=table["stim_visual"] + table.index / 99))


def test_a_part_of_the_prior_comes_whole():
    trials = cf.read_trials(DESIGN)
    free = Binding(cf.Model("fusion", {"laplace_weight": cf.Free()}), trials, fitting=True).definitions.free
    assert {"laplace_weight", "laplace_scale"} <= set(free)
    with pytest.raises(cf.InputError, match='"prior2_weight" needs a value'):
        cf.predict(cf.Model("causal", A8 | {"prior2_sd": 2}), DESIGN)


def test_the_larger_observer_has_ten_more_parameters(examples):
    config = cf.load_config(examples / "av-unity-plus.toml")
    trials = cf.read_trials(pd.concat(DESIGN.assign(reliability=level) for level in (1, 2, 3)))
    binding = Binding(*config.build_models(trials), trials, fitting=True)
    assert engine_for(binding).is_shaped
    assert len(binding.definitions.free) == 27


@pytest.mark.slow
def test_the_published_observer_beats_constant_noise_on_real_data(shared, examples):
    """Liu et al. (2026) gain 160 nats a person. The benchmark does all twelve."""
    config = cf.load_config(examples / "av-unity-best.toml")
    trials = cf.read_trials(shared / "data/av-unity/trials.csv", **config.reading({"where": "participant=1"}))
    fit = cf.fit(config.build_models(trials)[0], trials, starts=2).record()
    assert fit.k == 17
    assert fit.diagnostics.converged
    assert fit.loglik > -5057.93 + 250
