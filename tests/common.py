"""Designs and truths that several test files use."""

import json
import time

import numpy as np
import pandas as pd

import cuefit as cf

RULES = ["averaging", "selection", "matching"]
POSITIONS = [-24, -12, 0, 12, 24]
DESIGN = cf.factorial({"visual": POSITIONS, "auditory": POSITIONS})
A8 = {"p_common": 0.5, "sigma_visual": 2, "sigma_auditory": 5, "prior_mean": 0, "prior_sd": 15}
NORMAL = cf.Model("fusion", {"prior_sd": np.inf, "prior_mean": 0, "lapse": 0})


def person(seed=0, repeats=12, name="causal-matching", **changes):
    return cf.simulate(cf.Model(name, A8 | changes), DESIGN, seed, repeats=repeats)


def row(**cells):
    return pd.DataFrame({name: [value] for name, value in cells.items()}, dtype=float)


def chance(model, cells, **options):
    """The probability, or density, of the answers on one trial."""
    return np.exp(cf.loglik(model, cf.read_trials(row(**cells), **options)))


def fit_row(model, trials, **options):
    return cf.fit(model, trials, **options).table.iloc[0]


def holds(fit, **truth):
    """Whether each of the fit's intervals holds the true value."""
    return all(fit.estimates[name].low <= value <= fit.estimates[name].high for name, value in truth.items())


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def near_share(expected, hits, slack=0.0):
    """Whether a probability is within four standard errors of a share of simulated trials."""
    share = np.mean(hits)
    return abs(expected - share) <= 4 * np.sqrt(max(share * (1 - share), 1e-4) / len(hits)) + slack


def normal_trials(count, sd=3, seed=0):
    """Reports of which `NORMAL` fits the SD, so that textbook formulas apply."""
    reports = np.random.default_rng(seed).normal(0, sd, count)
    return cf.read_trials(pd.DataFrame({"stim_x": 0, "resp_x": reports}), response_range=(-20, 20))


def reference_case(shared, case, **more):
    """The model and the trials of a row of reference/loglik.csv."""
    table = pd.read_csv(shared / "data" / case.data)
    if not np.isnan(case.participant):
        table = table[table["participant"] == case.participant]
    options = {} if np.isnan(case.low) else {"response_range": (case.low, case.high)}
    options = {"levels": np.arange(case.low, case.high + 1)} if case.counts else options
    model = cf.Model(case.model, json.loads(case.params) | more, reports=case.reports)
    return model, cf.read_trials(table, **options)
