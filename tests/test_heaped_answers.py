"""Answers as people give them: rounded, clicked near buttons, piled up, or always the same."""

import numpy as np
import pandas as pd
import pytest
from common import A8, DESIGN, NORMAL, fit_row, holds, person
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import cuefit as cf

REPORTS = ["resp_visual", "resp_auditory"]


def edited(trials, edit):
    return trials.assign(**{name: edit(trials[name]) for name in REPORTS})


@pytest.mark.slow
def test_reports_left_at_the_cursors_start_are_named_and_modelled():
    rng = np.random.default_rng(0)
    trials = edited(person(0, 15), lambda x: x.mask(x.notna() & (rng.random(len(x)) < 1 / 3), 0.0))
    assert "with a pile at 0" in str(cf.read_trials(trials))
    plain = cf.fit(["fusion", "causal-matching"], trials)
    fusion, causal = plain.records
    assert fusion.loglik <= causal.loglik + 0.1
    assert plain.winner is None
    assert "--free pile_rate" in plain.table["misfit"][1]

    fits = cf.analyse(trials, ["fusion", "causal-matching"])
    assert fits.winner == "causal-matching"
    assert holds(fits.record(), pile_rate=1 / 3, p_common=0.5, sigma_auditory=5)


def test_the_ends_of_a_slider_take_the_tails():
    trials = edited(person(1, 40, prior_sd=20), lambda x: x.clip(-24, 24))
    for options in ({}, {"response_range": (-24, 24)}):
        fit = cf.fit("causal-matching", cf.read_trials(trials, **options)).record()
        assert holds(fit, prior_sd=20, sigma_visual=2, sigma_auditory=5)
        assert not fit.misses


def test_a_cut_off_slider_has_the_likelihood_of_a_censored_normal():
    stimuli = np.resize([-6.0, 0, 6], 300)
    reports = np.random.default_rng(0).normal(stimuli, 3).clip(-7, 7)
    trials = cf.read_trials(pd.DataFrame({"stim_x": stimuli, "resp_x": reports}))

    def censored(sd):
        tails = stats.norm.logsf(7, np.sign(reports) * stimuli, sd)
        return np.where(abs(reports) == 7, tails, stats.norm.logpdf(reports, stimuli, sd)).sum()

    wide, narrow = (
        cf.loglik(NORMAL.replace(params={**NORMAL.params, "sigma_x": sd}), trials) for sd in (4, 2)
    )
    assert wide - narrow == pytest.approx(censored(4) - censored(2), abs=0.5)


def test_clicks_near_buttons_fit_as_the_buttons_do():
    model, rng = cf.Model("causal-averaging", A8 | {"sigma_visual": 1.5}), np.random.default_rng(0)
    pressed = cf.simulate(model, DESIGN, 0, repeats=15, levels=range(-40, 41, 5))
    clean, clicked = (
        fit_row(model.name, each)
        for each in (pressed, edited(pressed, lambda x: x + rng.normal(0, 0.05, len(x))))
    )
    names = ["sigma_visual", "sigma_auditory", "p_common"]
    assert list(clicked[names]) == pytest.approx(list(clean[names]), rel=0.03)
    assert clicked["sigma_visual"] == pytest.approx(1.5, rel=0.15)


def test_a_whole_degree_slider_keeps_a_noise_that_is_finer_than_its_steps():
    trials = edited(person(2, 5, sigma_visual=0.3), np.round)
    fit = cf.fit("causal-matching", trials).record()
    assert holds(fit, sigma_visual=0.3, sigma_auditory=5)
    assert fit.estimates["sigma_visual"].low > 0.15


def test_someone_who_always_presses_one_key_scores_zero():
    trials = pd.DataFrame({"stim_visual": [1, 2, 3] * 8, "stim_auditory": [1, 1, 2, 3] * 6, "resp_visual": 2})
    assert list(cf.fit(["segregation", "fusion"], trials).table["loglik"]) == pytest.approx([0, 0], abs=0.05)


def test_the_same_key_leaves_the_groups_ranking_as_with_stated_levels(shared):
    models = ["segregation", "fusion", "causal-averaging"]
    ranking = cf.fit(models, shared / "cases/one-person-always-same-key.csv").ranking
    assert list(ranking["model"]) == ["fusion", "causal-averaging", "segregation"]
    assert list(ranking["bic"]) == pytest.approx([55.3, 61.7, 69.0], abs=0.2)


@settings(max_examples=100)
@given(st.integers(0, 10_000), st.floats(0.5, 20), st.integers(60, 2000), st.sampled_from([2, 3, 6]))
def test_plain_reports_show_no_heap(seed, sd, count, digits):
    stimuli = np.resize([-20.0, -10, 0, 10, 20], count)
    rng = np.random.default_rng(seed)
    slips = rng.random(count) < seed % 9 / 100
    reports = np.where(slips, rng.uniform(-30, 30, count), rng.normal(stimuli, sd)).round(digits)
    scale = cf.read_trials(pd.DataFrame({"stim_x": stimuli, "resp_x": reports})).scale("x")
    assert (scale.levels, scale.heaps, scale.rounded) == ((), [], False)


@pytest.mark.parametrize("name", ["av-localisation", "av-unity", "aftereffect", "reach-adaptation"])
def test_real_reports_have_no_pile_or_buttons(shared, name):
    trials = cf.read_trials(shared / "data" / name / "trials.csv")
    scales = [own.scale(cue) for own in trials.by_participant.values() for cue in trials.signals]
    assert [scale for scale in scales if scale.jitter or scale.pile is not None] == []


def test_reaches_that_settle_at_each_rotation_are_no_clicks():
    rng, rotation, learned, reaches = np.random.default_rng(0), np.repeat([0.0, 30, -30, 0], 40), 0.0, []
    for turn in rotation:
        reaches.append(2 * rng.normal() - learned)
        learned += 0.7 * (reaches[-1] + turn)
    assert cf.read_trials(pd.DataFrame({"stim_x": 0.0, "resp_x": reaches})).scale("x").levels
    assert not cf.read_trials(pd.DataFrame({"rotation": rotation, "reach": reaches})).scale("reach").levels
