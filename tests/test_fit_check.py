"""The check of absolute fit, and the verdicts that rest on it."""

import numpy as np
import pandas as pd
import pytest
from common import A8, DESIGN, holds, person
from matplotlib.colors import to_hex

import cuefit as cf
from cuefit.analyses.fit.verdict import judge
from cuefit.figures.style import MISFIT
from cuefit.record import Diagnostics, Fit, FitCheck, Place

RULE = "causal-matching"


def is_marked(figure):
    axes = figure.axes
    colours = [patch.get_facecolor() for each in axes for patch in each.patches]
    colours += [line.get_color() for each in axes for line in each.lines if len(line.get_xdata())]
    return MISFIT.lower() in map(to_hex, colours)


def test_the_true_model_seldom_misses():
    people = pd.concat(person(seed, 15, lapse=0.02).assign(participant=seed) for seed in range(12))
    fits = cf.fit(RULE, people)
    assert (fits.table["misfit"] != "").sum() <= 1
    assert fits.table["explained"].min() > 0.95
    assert fits.winner == RULE
    assert not is_marked(fits.figure(0))


@pytest.mark.parametrize("left_out", [{"shift_auditory": 5}, {"gain_auditory": 1.3}])
def test_a_named_model_is_fitted_as_named_and_says_what_it_lacks(left_out):
    fits = cf.fit(RULE, person(0, 15, **left_out))
    (name,) = left_out
    assert (fits.record().k, fits.winner) == (6, None)
    assert f"--free {name}" in fits.table["misfit"][0]
    assert "It misses most in resp_auditory" in fits.table["misfit"][0]
    assert is_marked(fits.figure())
    for text in (str(fits), fits._repr_html_()):
        assert f"No conclusion can be drawn from {RULE}" in text


def test_no_verdict_is_drawn_when_the_best_of_several_misses():
    people = pd.concat(person(seed, 15, shift_auditory=6).assign(participant=seed) for seed in range(2))
    fits = cf.fit(["fusion", RULE], people)
    assert fits.winner is None
    assert fits.ranking["delta_bic"][1] > 100
    for text in (str(fits), fits._repr_html_(), str(fits.compare())):
        assert "even the best model" in text
        assert "strong evidence" not in text
    assert fits.ranking["explained"].is_monotonic_decreasing


def test_the_share_explained_of_yes_no_answers_is_the_textbooks():
    """A curve that must be symmetric, on answers that are not."""
    delays = np.arange(-300, 301, 100)
    yes = np.round(2000 * np.exp(-(((delays - 80) / 150) ** 2)).clip(0.03, 0.95))
    counts = pd.DataFrame({"stim_asynchrony": delays, "yes": yes, "n": 2000})
    fits = cf.fit("asynchrony", cf.read_trials(counts, yes_column="yes", total_column="n"))
    saturated = (yes * np.log(yes / 2000) + (2000 - yes) * np.log1p(-yes / 2000)).sum()
    guess = 14_000 * np.log(0.5)
    assert fits.record().explained == pytest.approx(
        (fits.record().loglik - guess) / (saturated - guess), abs=0.015
    )
    assert "--free shift_asynchrony" in fits.table["misfit"][0]
    assert is_marked(fits.figure())


def clamp_and_washout(seed, learn):
    """Someone who meets 200 trials of an error clamp, and then 100 with true feedback."""
    rng, aim, rows = np.random.default_rng(seed), 0.0, []
    for trial in range(340):
        clamped, reach = 40 <= trial < 240, aim + rng.normal(0, 2)
        rows.append((trial + 1, np.nan if clamped else 0, -45 * clamped, reach))
        aim = learn(aim, -45 if clamped else reach)
    return pd.DataFrame(rows, columns=["trial", "rotation", "clamp", "reach"])


def test_a_learner_that_discounts_large_errors_is_found_out():
    model = cf.Model("kalman", {"retention": cf.Free()})
    linear = cf.fit(model, clamp_and_washout(0, lambda aim, error: 0.9 * aim - 0.05 * error))
    assert linear.winner == "kalman"
    fits = cf.fit(
        model, clamp_and_washout(0, lambda aim, error: 0.99 * aim - 0.4 * error * np.exp(-abs(error) / 12))
    )
    assert fits.winner is None
    assert "reach at trial no." in fits.table["misfit"][0]
    assert is_marked(fits.figure())


@pytest.fixture(scope="module")
def four_cells():
    truth = {"p_common": 0.5, "sigma_visual": 0.6, "sigma_auditory": 0.25, "prior_mean": 1.5, "prior_sd": 1}
    cells = cf.factorial({"visual": [1, 2], "auditory": [1, 2]}, alone=False)
    design = pd.concat(cells.assign(participant=number) for number in range(6))
    trials = cf.simulate(cf.Model("causal-averaging", truth), design, 0, repeats=60, levels=[1, 2])
    return trials.drop(columns="resp_auditory")


@pytest.mark.slow
@pytest.mark.usefixtures("optimised")
def test_four_cells_cannot_tell_models_apart(four_cells):
    fits = cf.analyse(four_cells)
    assert fits.winner is None
    for text in (str(fits), fits._repr_html_(), str(fits.compare())):
        assert "this design cannot tell" in text
        assert "strong evidence" not in text
    assert "More kinds of trial would help" in " ".join(str(fits).split())


@pytest.mark.slow
def test_a_hierarchical_fit_passes_on_the_diagnostics(four_cells):
    said = str(cf.hierarchical("causal-averaging", four_cells))
    assert "This design can determine only 4 of the 6 free parameters" in said
    assert "sigma_auditory" in said.partition("Not determined")[2]


def fits_of(model, logliks, k=5, determined=5, misses=False):
    place = Place(column="resp_x", cues=(), spans={})
    check = FitCheck(explained=0.9, p=0.5, misses=misses, place=place, finding="")
    rest = {"n": 500, "k": k, "guess_loglik": -1e4, "diagnostics": Diagnostics(determined=determined)}
    return [
        Fit(participant=str(number), model=model, loglik=loglik, check=check, **rest)
        for number, loglik in enumerate(logliks)
    ]


@pytest.mark.parametrize(
    ("first", "second", "doubt"),
    [
        (fits_of("a", [-100] * 4), fits_of("b", [-104] * 4), None),
        (fits_of("a", [-100]), fits_of("b", [-100.5]), "close"),
        (fits_of("a", [-100] * 4), fits_of("b", [-100] * 4, k=7), "design"),
        (fits_of("a", [-100] * 4), fits_of("b", [-100] * 4, k=7, determined=7), None),
        (fits_of("a", [-100] * 4), fits_of("b", [-190, -80, -80, -80]), "people differ"),
        (fits_of("a", [-100] * 4), fits_of("b", [-105, -104, -99, -99]), None),
        (fits_of("a", [-100] * 4), fits_of("b", [-102, -102, -99, -99]), "close"),
        (fits_of("a", [-100] * 4, misses=True), fits_of("b", [-200] * 4), "misses"),
    ],
)
def test_what_a_lead_supports(first, second, doubt):
    verdict = judge([*second, *first])
    assert (verdict.doubt, verdict.winner) == (doubt, None if doubt else "a")


def test_no_model_scores_under_one_that_it_contains():
    """This person fuses conflicts so wide that any `p_common` short of 1 would not."""
    truth = cf.Model("fusion", {name: value for name, value in A8.items() if name != "p_common"})
    fits = cf.fit(["fusion", RULE], cf.simulate(truth, DESIGN, 0, repeats=6))
    fusion, causal = fits.records
    assert causal.loglik == pytest.approx(fusion.loglik, abs=0.1)
    assert (causal.k, causal.estimates["p_common"].value, fits.winner) == (6, 1, "fusion")
    assert holds(causal, sigma_visual=2, sigma_auditory=5)


def test_causal_inference_under_a_flat_prior_is_refused():
    with pytest.raises(cf.InputError, match='or fit "fusion"'):
        cf.fit(cf.Model(RULE, {"prior_sd": np.inf}), person())


def test_a_free_side_bias_leaves_no_call_for_a_shift():
    stimuli = np.repeat(np.linspace(-6, 6, 9), 400)
    right = stimuli + 2 * np.random.default_rng(0).standard_normal(len(stimuli)) > 1
    model = cf.Model("fusion", {"prior_sd": np.inf, "prior_mean": 0, "side_bias": cf.Free()})
    check = cf.fit(model, pd.DataFrame({"stim_x": stimuli, "side": np.where(right, 1, -1)})).record().check
    assert "shift_x" not in [call.addition.name for call in check.calls]
