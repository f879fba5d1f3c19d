"""Observers and learners that are written outside the package."""

import runpy
from unittest.mock import patch

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import percept_oracle
import pytest
from common import A8, chance
from scipy import stats

import cuefit as cf
from cuefit.engines.general import General
from cuefit.extend import PRIOR_MEAN, PRIOR_SD, Cause, Hypothesis, Observer, cause, register
from cuefit.observers import OBSERVERS
from cuefit.observers.causal import Causal
from cuefit.observers.fusion import Fusion

PAIRS = cf.factorial({"visual": [-12, 0, 12], "auditory": [-12, -4, 4, 12]}, alone=False)
RANGE = -150, 150
TRUTH = {"sigma_visual": 2, "sigma_auditory": 5, "width": 3, "lapse": 0.005}
slow = pytest.mark.slow


@pytest.fixture(autouse=True)
def _unregister():
    with patch.dict(OBSERVERS):
        yield


def answers(model, tasks="resp_auditory", repeats=85, design=PAIRS):
    table = cf.simulate(model, design, 1, tasks=tasks, repeats=repeats, response_range=RANGE)
    return cf.read_trials(table, response_range=RANGE)


def recovers(fit, truth):
    """Of so many 95% intervals a few must miss, so each is widened to about 99.9%."""
    estimates = {name: fit.estimates[name] for name in truth}
    return all(
        1.7 * (x.low - x.value) <= truth[name] - x.value <= 1.7 * (x.high - x.value)
        for name, x in estimates.items()
    )


def by_percept(function, **members):
    register("mine", type("Mine", (Observer,), {"percept": lambda self, p, x: function(p, x), **members})())


@pytest.mark.parametrize("motor_sd", [0, 1])
@pytest.mark.parametrize(
    "name", ["gated", *(pytest.param(name, marks=slow) for name in ("cubic", "wavy", "window", "curved"))]
)
def test_a_percept_has_the_likelihood_of_a_dense_sum_and_is_recovered(name, motor_sd):
    register(name, percept_oracle.observer(name))
    truth = TRUTH | {"motor_sd": motor_sd}
    trials = answers(cf.Model(name, truth))
    expected = percept_oracle.loglik(name, truth, trials.table, RANGE)
    assert cf.loglik(cf.Model(name, truth), trials) == pytest.approx(expected, abs=0.06)
    if name != "curved":
        fit = cf.fit(cf.Model(name, {"sigma_visual": 2, "motor_sd": motor_sd}), trials, starts=3).record()
        assert recovers(fit, {"width": 3, "sigma_auditory": 5})
        assert fit.estimates["width"].high < 1.3 * fit.estimates["width"].low


@slow
def test_a_percept_that_turns_back_has_the_density_of_all_its_roots():
    """With no motor noise, the density is infinite where the percept turns, so the reports keep off there."""
    register("folded", percept_oracle.observer("folded"))
    table = pd.DataFrame({"stim_visual": 0, "stim_auditory": 8, "resp_auditory": np.arange(-6.25, 24)})
    for motor_sd in (0, 1):
        truth = TRUTH | {"motor_sd": motor_sd}
        computed = cf.loglik(
            cf.Model("folded", truth), cf.read_trials(table, response_range=RANGE, levels=())
        )
        assert computed == pytest.approx(percept_oracle.loglik("folded", truth, table, RANGE), abs=0.04)


def test_noise_that_is_not_normal_has_its_own_density():
    def logistic(self, p, cue, z):
        return jax.scipy.special.log_ndtr(z) - jax.scipy.special.log_ndtr(-z)

    class Heavy(Fusion):
        noise = logistic

    register("heavy", Heavy())
    model = cf.Model("heavy", {"sigma_x": 2, "prior_sd": np.inf, "lapse": 0})
    reports = stats.logistic.rvs(3, 2, size=300, random_state=0)
    trials = cf.read_trials(pd.DataFrame({"stim_x": 3, "resp_x": reports}))
    assert cf.loglik(model, trials) == pytest.approx(stats.logistic.logpdf(reports, 3, 2).sum(), abs=0.04)
    simulated = cf.simulate(model, pd.DataFrame({"stim_x": [3]}), 1, repeats=4000)["resp_x"]
    assert stats.kstest(simulated, stats.logistic(3, 2).cdf).pvalue > 0.01


def test_a_hard_judgement_has_its_closed_form():
    by_percept(lambda p, x: x, chance_of_same=lambda _, p, x: 1.0 * (abs(x["visual"] - x["auditory"]) < 4))
    model = cf.Model("mine", {"sigma_visual": 3, "sigma_auditory": 4, "lapse": 0})
    expected = np.diff(stats.norm.cdf([-4, 4], 6, 5))[0]
    assert chance(model, {"stim_visual": 6, "stim_auditory": 0, "same": 1}) == pytest.approx(
        expected, rel=2e-3
    )


@slow
@pytest.mark.parametrize(
    ("rule", "tasks", "reports"),
    [
        pytest.param("averaging", ["resp_auditory", "same"], "joint", marks=pytest.mark.study),
        ("selection", ["estimate", "rating"], "separate"),
        ("matching", ["side_auditory", "same"], "joint"),
    ],
)
def test_the_general_engine_agrees_with_the_gaussian_one(rule, tasks, reports):
    register("plain", type("Plain", (Causal,), {"gaussian": False})())
    params = A8 | {"motor_sd": 1.5, "lapse": 0.02}
    if "rating" in tasks:
        params |= {"rating_slope": 4, "rating_cut": 0} | {f"rating_gap_{n}": 0.8 for n in range(2, 7)}
    model = cf.Model(f"causal-{rule}", params, reports=reports)
    trials = answers(model, tasks, 20)
    general = cf.loglik(model.replace(name=f"plain-{rule}"), trials)
    assert general == pytest.approx(cf.loglik(model, trials), abs=0.08)


@slow
def test_a_percept_of_three_cues_passes_its_check():
    def toward_the_median(p, x):
        median = sum(x.values()) - jnp.max(jnp.stack(jnp.broadcast_arrays(*x.values())), axis=0) / 2
        return {cue: own + 2 * jnp.tanh((median - own) / 5) for cue, own in x.items()}

    by_percept(toward_the_median)
    design = pd.DataFrame({"stim_a": [0, 4], "stim_b": [3, -6], "stim_c": [-2, 9]})
    assert cf.check_observer("mine", design=design) is None


def test_the_gaussian_engine_refuses_what_it_would_get_wrong():
    class Cubic(Fusion):
        def inference(self, p, cues, present, merge):
            infer = super().inference(p, cues, present, merge)
            return lambda x: infer({signal: own + own * own * own / 100 for signal, own in x.items()})

    register("cubic", Cubic())
    register("claimed", type("Claimed", (Cubic,), {"gaussian": True})())
    params, cells = {"sigma_x": 2, "prior_sd": np.inf, "lapse": 0}, {"stim_x": 4, "resp_x": 6.25}
    assert chance(cf.Model("cubic", params), cells, response_range=RANGE) == pytest.approx(
        stats.norm.pdf(5, 4, 2) / 1.75, rel=2e-3
    )
    with pytest.raises(cf.InputError, match="not linear"):
        chance(cf.Model("claimed", params), cells, response_range=RANGE)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda p, x: x if x["visual"] > 0 else {}, "jax.numpy.where in place of an `if`"),
        (lambda p, x: {cue: np.tanh(own) for cue, own in x.items()}, "jax.numpy in place of numpy"),
        (lambda p, x: {"visual": x["visual"]}, 'percept of each cue present: "visual", "auditory"'),
        (
            lambda p, x: x | {"auditory": x["touch"]},
            r"KeyError on a trial with .* \(.touch",
        ),
        (lambda p, x: {cue: jnp.round(own) for cue, own in x.items()}, 'cannot apply "round"'),
    ],
)
def test_a_percept_that_cannot_be_integrated_is_refused_in_words(function, message):
    by_percept(function)
    model = cf.Model("mine", {"sigma_visual": 2, "sigma_auditory": 5})
    with pytest.raises(cf.InputError, match=message):
        cf.loglik(model, PAIRS.assign(resp_auditory=np.arange(12.0)))


def test_the_check_finds_a_wrong_likelihood_and_a_wrong_gradient(monkeypatch):
    design = pd.DataFrame({"stim_x": [-3, 4]})
    by_percept(lambda p, x: {"x": x["x"] + jax.lax.stop_gradient(x["x"])})
    with pytest.raises(cf.InputError, match='The gradient by "sigma_x"'):
        cf.check_observer("mine", design=design)

    by_percept(lambda p, x: x)
    honest = General.log_integral
    monkeypatch.setattr(General, "log_integral", staticmethod(lambda *given: honest(*given) + 0.3))
    with pytest.raises(cf.InputError, match=r'On trial 1, "resp_x" is between .* in 11\.\d% .* gives 1[45]'):
        cf.check_observer("mine", design=design)


@slow
def test_a_plugin_can_have_a_shaped_prior_and_growing_noise(examples):
    runpy.run_path(str(examples / "leaky.py"))
    shaped = A8 | {"laplace_weight": 0.4, "laplace_scale": 3, "weber_auditory": 0.05, "lapse": 0.01}
    twin = cf.Model("robust-coupling-matching", shaped | {"coupling_sd": 2 * np.sqrt(2)})
    trials = answers(twin, "estimate", 20)
    own = cf.loglik(cf.Model("leaky-matching", shaped | {"leak_sd": 2}), trials)
    assert own == pytest.approx(cf.loglik(twin, trials), abs=1e-6)


@slow
def test_three_hypotheses_with_growing_noise_pass_the_check_and_other_causes_are_refused():
    class Three(Observer):
        parameters = (PRIOR_MEAN, PRIOR_SD)

        def hypotheses(self, p, cues):
            shared = cause(cues, p.prior_mean, p.prior_sd)
            return [
                Hypothesis([shared], common=True),
                Hypothesis([shared, cause(["auditory"], 0, 5.0)]),
                Hypothesis([cause([cue], p.prior_mean, p.prior_sd) for cue in cues]),
            ]

    class Loaded(Three):
        def hypotheses(self, p, cues):
            return [Hypothesis([Cause({"visual": 1, "auditory": 2}, p.prior_mean, p.prior_sd)])]

    register("three", Three())
    register("loaded", Loaded())
    params = {"sigma_visual": 2, "sigma_auditory": 4, "prior_sd": 12, "weber_auditory": 0.05}
    assert cf.check_observer("three", params) is None
    with pytest.raises(cf.InputError, match="Loaded cannot have a shaped prior or growing noise"):
        cf.check_observer("loaded", params)


@pytest.mark.parametrize(
    ("file", "name", "truth", "tasks", "words"),
    [
        ("gated.py", "gated", {"width": 3}, ["estimate", "same"], "normal cells"),
        ("sticky.py", "sticky", {"pull": 0.3, "rate": 0.2}, ["estimate"], "Gaussian filter"),
        pytest.param(
            "leaky.py",
            "leaky-matching",
            A8 | {"leak_sd": 2},
            ["estimate"],
            "drawn from the posterior",
            marks=slow,
        ),
    ],
)
def test_each_recipe_goes_from_simulation_to_the_report(examples, tmp_path, file, name, truth, tasks, words):
    runpy.run_path(str(examples / file))
    assert cf.check_observer(name) is None
    truth = truth | {"sigma_visual": 2, "sigma_auditory": 5}
    design = pd.concat([PAIRS] * 30).sample(frac=1, random_state=0, ignore_index=True)
    fits = cf.fit(
        [name, "fusion"][: 1 + ("same" not in tasks)],
        cf.simulate(cf.Model(name, truth), design, 2, tasks=tasks),
    )
    assert recovers(fits.record(model=name), truth)
    fits.save(tmp_path / "results")
    report = (tmp_path / "results" / "report.html").read_text(encoding="utf-8")
    summary = OBSERVERS[name.removesuffix("-matching")].summary
    assert summary[1:-1] in report
    assert words in report


def test_a_percept_has_sliders(examples):
    runpy.run_path(str(examples / "gated.py"))
    model = cf.Model("gated", {"sigma_visual": 2, "sigma_auditory": 5, "width": 3})
    table = cf.view("continuous", model, {"visual": -5, "auditory": 7}).table
    reports = np.linspace(-30, 40, 1401)
    mean = reports @ percept_oracle.auditory_density("gated", dict(model.params), -5, 7, reports) * 0.05
    assert table.query("cue == 'auditory' and series == 'mean'")["x"].iloc[0] == pytest.approx(mean, abs=0.01)
