"""Coupling priors and the robust likelihood, against identities and a plain Monte Carlo observer."""

import numpy as np
import oracle
import pandas as pd
import pytest
from common import A8, DESIGN, near_share, person, row
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import norm

import cuefit as cf

NOISE = {"sigma_visual": 2, "sigma_auditory": 5}
PRIOR = {"prior_mean": 3, "prior_sd": 15}
MOMENTS = ["mean_visual", "mean_auditory", "sd_visual", "sd_auditory"]
sds = st.floats(0.05, 50)


@settings(max_examples=15)
@given(sds, sds, sds)
def test_coupling_closes_its_share_of_the_gap_in_proportion_to_variance(visual, auditory, width):
    model = cf.Model("coupling", {"sigma_visual": visual, "sigma_auditory": auditory, "coupling_sd": width})
    found = cf.predict(model, row(stim_visual=7, stim_auditory=-3)).iloc[0]
    share = (visual**2 + auditory**2) / (visual**2 + auditory**2 + width**2)
    moves = 7 - found["mean_visual"], found["mean_auditory"] + 3
    assert moves == pytest.approx(
        10 * share * np.array([visual, auditory]) ** 2 / (visual**2 + auditory**2), abs=1e-10
    )
    assert found["strength"] == pytest.approx(share, rel=1e-12)
    assert found["direction_visual"] == pytest.approx(np.degrees(np.arctan(auditory**2 / visual**2)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "params", "twin", "twin_params"),
    [
        ("coupling", {"coupling_sd": 0}, "fusion", {"prior_sd": np.inf}),
        ("coupling", {"coupling_sd": 0, **PRIOR}, "fusion", PRIOR),
        ("coupling", {"coupling_sd": np.inf}, "segregation", {"prior_sd": np.inf}),
        ("coupling", {"coupling_sd": 1e30}, "segregation", {"prior_sd": np.inf}),
        ("robust-coupling-matching", A8 | {"coupling_sd": 0}, "causal-matching", A8),
        ("robust-coupling", A8 | {"coupling_sd": 0}, "causal", A8),
        ("causal-matching", A8 | {"p_common": 1}, "fusion", {"prior_sd": 15}),
        ("causal-matching", A8 | {"p_common": 0}, "segregation", {"prior_sd": 15}),
    ],
)
def test_identities_hold_to_rounding_error(name, params, twin, twin_params):
    models = [cf.Model(name, NOISE | params), cf.Model(twin, NOISE | twin_params)]
    first, second = (cf.predict(model, DESIGN)[MOMENTS] for model in models)
    pd.testing.assert_frame_equal(first, second, rtol=0, atol=1e-9)
    trials = person(repeats=2)
    first, second = (cf.loglik(m.replace(params={**m.params, "lapse": 0.02}), trials) for m in models)
    assert first == pytest.approx(second, abs=1e-8)


def test_a_formula_gives_a_window_of_integration_and_a_fit_reports_its_strength():
    window = {"coupling_sd": "sqrt(base**2 + (k * delay)**2)"}
    design = pd.concat(DESIGN.assign(delay=delay) for delay in (0, 100, 400))
    design.loc[design.isna().any(axis="columns"), "delay"] = np.nan
    trials = cf.simulate(cf.Model("coupling", NOISE | window | {"base": 3, "k": 0.03}), design, 1, repeats=8)
    fit = cf.fit(
        cf.Model("coupling", window | {"base": cf.Free(0.1, 30), "k": cf.Free(0, 1)}), trials
    ).record()
    for delay in (0, 100, 400):
        truth = 29 / (29 + 9 + (0.03 * delay) ** 2)
        assert fit.estimates[f"strength[delay={delay}]"].value == pytest.approx(truth, abs=0.03)
    assert fit.estimates["direction_visual"].value == pytest.approx(np.degrees(np.arctan(25 / 4)), abs=2)


def test_robust_coupling_agrees_with_an_observer_in_covariance_form():
    rng, noise = np.random.default_rng(0), np.diag([4.0, 25])
    x = rng.multivariate_normal([6, -5], noise, 200_000)
    hypotheses = [(0.7, [3, 3], 225 * np.ones((2, 2)) + 8 * np.eye(2)), (0.3, [3, 3], 225 * np.eye(2))]
    percepts, same = oracle.observe("averaging", hypotheses, x, noise, rng)
    model = cf.Model("robust-coupling", NOISE | PRIOR | {"p_common": 0.7, "coupling_sd": 4})
    found = cf.predict(model, row(stim_visual=6, stim_auditory=-5), tasks="side_auditory").iloc[0]
    assert near_share(found["p_same"], same)
    assert near_share(found["p_side_auditory"], percepts[:, 1] > 0)


def test_an_outlier_is_discounted_at_large_conflicts():
    model = cf.Model("robust-likelihood", NOISE | {"p_outlier": 0.1, "outlier_sd_visual": 30})
    design = pd.DataFrame({"stim_visual": [2.0, 60], "stim_auditory": 0})
    gap = np.linspace(-40, 100, 20001)[:, None]
    outlier = expit(np.log(1 / 9) + norm.logpdf(gap, 0, np.sqrt(929)) - norm.logpdf(gap, 0, np.sqrt(29)))
    pull = gap * 25 * (outlier / 929 + (1 - outlier) / 29)
    weights = norm.pdf(gap, design["stim_visual"], np.sqrt(29))
    found = cf.predict(model, design)
    assert found["mean_auditory"].to_numpy() == pytest.approx(
        (pull * weights).sum(0) / weights.sum(0), abs=2e-3
    )
    assert found["mean_visual"].to_numpy() == pytest.approx(found["mean_auditory"].to_numpy())


def test_a_percept_that_turns_back_has_the_right_chances():
    """Far from its prior, a lone cue passes for an outlier, and three measurements give one percept."""
    x = np.linspace(-40, 80, 400_001)
    outlier = expit(np.log(1 / 9) + norm.logpdf(x, 0, np.sqrt(1016)) - norm.logpdf(x, 0, np.sqrt(116)))
    percepts = x * 100 * (outlier / 1016 + (1 - outlier) / 116)
    assert np.diff(percepts).min() < 0
    params = {"sigma_visual": 4, "p_outlier": 0.1, "outlier_sd_visual": 30, "prior_sd": 10, "motor_sd": 0.3}
    trials = pd.DataFrame({"stim_visual": 26.0, "resp_visual": np.linspace(4, 14, 40)})
    densities = norm.pdf(trials[["resp_visual"]], percepts, 0.3) @ norm.pdf(x, 26, 4) * (x[1] - x[0])
    found = cf.loglik(cf.Model("robust-likelihood", params), trials)
    assert found == pytest.approx(np.log(densities).sum(), abs=0.1)


@pytest.mark.parametrize(
    ("name", "params", "message"),
    [
        ("robust-likelihood", {}, "outlier_sd_visual"),
        ("robust-likelihood", {"outlier_sd_visual": 9, "outlier_sd_auditory": 9}, "that cue alone"),
        ("robust-coupling", {"prior_sd": np.inf}, "prior_sd.*finite"),
    ],
)
def test_a_robust_model_that_makes_no_sense_is_refused(name, params, message):
    with pytest.raises(cf.InputError, match=message):
        cf.fit(cf.Model(name, params), person(repeats=1))
