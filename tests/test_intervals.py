"""Profile and bootstrap intervals, against closed forms."""

import numpy as np
import pandas as pd
import pytest
from common import NORMAL, fit_row, normal_trials
from scipy import optimize, stats

import cuefit as cf

ENDS = ["sigma_x_lo", "sigma_x_hi"]


def test_the_profile_interval_is_where_the_likelihood_falls_by_1_92():
    trials = normal_trials(15)
    reports = trials.table["resp_x"]
    best = np.sqrt(np.mean(reports**2))

    def fall(sd):
        return stats.norm.logpdf(reports, 0, best).sum() - stats.norm.logpdf(reports, 0, sd).sum() - 1.9207

    expected = [optimize.brentq(fall, best, end) for end in (0.1, 100)]
    assert list(fit_row(NORMAL, trials, intervals="profile")[ENDS]) == pytest.approx(expected, rel=0.003)


def test_the_bootstrap_allows_for_tails_that_the_model_lacks():
    reports = np.random.default_rng(0).laplace(0, 2, 300)
    trials = cf.read_trials(pd.DataFrame({"stim_x": 0, "resp_x": reports}), response_range=(-30, 30))
    expected = stats.bootstrap(
        [reports], lambda x, axis: np.sqrt(np.mean(x**2, axis)), rng=0
    ).confidence_interval
    found = fit_row(NORMAL, trials, intervals="bootstrap")[ENDS]
    assert list(found) == pytest.approx(list(expected), rel=0.025)
    assert np.ptp(found) > 1.3 * np.ptp(fit_row(NORMAL, trials)[ENDS])


def test_the_bootstrap_keeps_a_trials_answers_together():
    once = pd.DataFrame({"stim_a": 0, "stim_b": 0, "resp_a": np.random.default_rng(0).normal(0, 3, 200)})
    model = cf.Model("segregation", {"sigma_b": "sigma_a", **NORMAL.params})
    one, two = (
        list(fit_row(model, t, intervals="bootstrap", resamples=100)[["sigma_a_lo", "sigma_a_hi"]])
        for t in (once, once.assign(resp_b=once["resp_a"])[::-1])
    )
    assert two == pytest.approx(one, rel=0.005)


def test_the_bootstrap_does_not_collapse_at_a_bound():
    model = NORMAL.replace(params={**NORMAL.params, "sigma_x": 1, "lapse": cf.Free()})
    trials = pd.DataFrame({"stim_x": [100], "side": 1, "count": 50})
    found = fit_row(model, trials, intervals="bootstrap", resamples=100)
    assert list(found[["lapse_lo", "lapse_hi"]]) == pytest.approx([0, 2 * (1 - 0.05 ** (1 / 50))], abs=1e-3)
