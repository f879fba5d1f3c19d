"""An answer with its confidence: against closed forms and a brute-force sum, from the file to the fit."""

import latent_oracle as oracle
import numpy as np
import pandas as pd
import pytest
from common import holds, near_share
from scipy.stats import norm

import cuefit as cf

CAUSAL = {"p_common": 0.6, "sigma_visual": 2.5, "sigma_auditory": 6, "prior_mean": 2, "prior_sd": 14}
SAME = {**CAUSAL, "lapse": 0.06, "sure_slope": 5, "sure_cut": 0.5, "sure_gap_2": 1.2}
FLAT = {"prior_mean": 0, "prior_sd": np.inf}
SIDE = {"sigma_x": 3, "side_bias": 1, "sure_step_2": 2, "sure_step_3": 2.5, "lapse": 0.06}
SIGNED = [-3, -2, -1, 1, 2, 3]


def test_confidence_in_a_side_is_the_rating_model_of_detection_theory():
    table = cf.predict(cf.Model("fusion", FLAT | SIDE), pd.DataFrame({"stim_x": [2]}), tasks="sure_side")
    chances = np.diff(norm.cdf([-np.inf, -3.5, -1, 1, 3, 5.5, np.inf], 2, 3))
    assert table[[f"p_sure_side_{x}" for x in SIGNED]].iloc[0].tolist() == pytest.approx(
        0.94 * chances + 0.01
    )


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["selection", "matching"])
def test_confidence_in_same_agrees_with_a_brute_force_sum_and_with_simulation(rule):
    model = cf.Model(f"causal-{rule}", SAME)
    design = pd.DataFrame({"stim_visual": [-4], "stim_auditory": [5]})
    mass, posterior, *_ = oracle.on_line(SAME, -4, 5)
    yes, cuts = posterior if rule == "matching" else posterior > 0.5, [-np.inf, 0.5, 1.7, np.inf]
    table, answers = (
        cf.predict(model, design, tasks="sure_same"),
        cf.simulate(model, design, 1, tasks="sure_same", repeats=20_000),
    )
    for signed in SIGNED:
        answer, sure = (yes, posterior) if signed > 0 else (1 - yes, 1 - posterior)
        low, high = (norm.cdf(cuts[abs(signed) + end] - 5 * (sure - 0.5)) for end in (-1, 0))
        expected = 0.94 * np.average(answer * (high - low), weights=mass) + 0.01
        assert table[f"p_sure_same_{signed}"].item() == pytest.approx(expected, abs=3e-4)
        assert near_share(expected, answers["sure_same"] == signed)


def rated_sides():
    """Give the answers of a person who rates from 0 to 2, at evenly spaced quantiles of the noise."""
    stimuli = np.tile([-6, -3, -1, 0, 1, 3, 6], 200)
    felt = stimuli + 3 * norm.ppf((np.arange(200) + 0.5) / 200).repeat(7) - 1
    ratings = np.searchsorted([2, 4.5], abs(felt))
    return pd.DataFrame(
        {"stim_x": stimuli, "side": np.where(felt > 0, "right", "left"), "Confidence": ratings}
    )


def test_a_confidence_column_is_a_condition_unless_it_is_named():
    table = rated_sides()
    plain = cf.Model("fusion", FLAT | {"sigma_x": 3, "lapse": 0.02})
    assert cf.loglik(plain, table) == cf.loglik(plain, table.drop(columns="Confidence"))
    assert list(cf.read_trials(table).table) == ["participant", "stim_x", "side", "confidence"]


def test_the_criteria_of_a_side_are_recovered():
    trials = cf.read_trials(rated_sides(), confidence="Confidence")
    fits = cf.fit(cf.Model("fusion", FLAT | {"side_bias": cf.Free()}), trials)
    assert holds(fits.record(), sigma_x=3, side_bias=1, sure_step_2=2, sure_step_3=2.5)
    assert not fits.record().misses


@pytest.mark.slow
def test_the_parameters_of_confidence_in_same_are_recovered():
    design = cf.factorial({"visual": [0], "auditory": [-24, -15, -9, -4, 0, 4, 9, 15, 24]}, alone=False)
    trials = cf.simulate(cf.Model("causal-matching", SAME), design, 4, tasks="sure_same", repeats=300)
    known = {name: SAME[name] for name in ("sigma_visual", "prior_mean", "prior_sd")}
    fit = cf.fit(cf.Model("causal-matching", known), trials).record()
    assert holds(fit, **{name: value for name, value in SAME.items() if name not in known})


def test_an_answer_with_no_rating_is_scored_alone():
    table = pd.DataFrame({"stim_a": 0, "stim_b": 3, "same": [1, 0, 1, None], "sure": [4, 1, None, 2]})
    trials = cf.read_trials(table, confidence="sure")
    np.testing.assert_equal(
        trials.table[["sure_same", "same"]].to_numpy().T,
        [[4, -1, np.nan, np.nan], [np.nan, np.nan, 1, np.nan]],
    )
    assert trials.set_aside == {"ratings of confidence with no answer": 1}


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"sure": [1, 87.5]}, "87.5 is not a whole number"),
        ({"sure": ["low", "high"]}, "--values"),
        ({"sure": [1, 2], "side_a": 1}, "Say which"),
    ],
)
def test_ratings_that_are_unclear_are_refused(more, words):
    with pytest.raises(cf.InputError, match=words):
        cf.read_trials(pd.DataFrame({"stim_a": 0, "stim_b": 3, "same": [1, 0], **more}), confidence="sure")
