"""What makes a fit quick must leave its answer alone."""

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from learners import ONE_STATE, reaches

import cuefit as cf
from cuefit.binding.binding import Binding
from cuefit.engines.nodes import rule
from cuefit.engines.quadrature import Quadrature
from cuefit.engines.xla import compile_program
from cuefit.optimize import objective, search
from cuefit.optimize.condense import condensed

TRUTH = {"p_common": 0.5, "sigma_visual": 2, "sigma_auditory": 5, "prior_sd": 15, "lapse": 0.02}
DESIGN = cf.factorial({"visual": [-20, -8, 0, 8, 20], "auditory": [-20, -8, 0, 8, 20]})


def assert_same_fit(quick, plain):
    assert quick.loglik == pytest.approx(plain.loglik, abs=0.03)
    for name, theirs in plain.estimates.items():
        ours, width = quick.estimates[name], np.nan_to_num(theirs.high - theirs.low)
        assert (ours.low, ours.value, ours.high) == pytest.approx(
            (theirs.low, theirs.value, theirs.high), abs=0.03 * width, rel=0.01 * (not width), nan_ok=True
        )


@pytest.mark.slow
@settings(max_examples=20)
@given(st.integers(0, 10**6), st.integers(1, 40), st.integers(3, 3000), st.booleans())
def test_condensed_reports_keep_the_moments_of_each_condition(seed, conditions, size, logged):
    rng = np.random.default_rng(seed)
    reports = np.append(rng.standard_t(2, size - 3).round(rng.integers(1, 9)) + 8, [-1.5, 0.5, 99.5])
    table = pd.DataFrame({"stim_visual": rng.integers(1, conditions + 1, size), "resp_visual": reports})
    trials = cf.read_trials(table.assign(count=rng.integers(1, 4, size)), levels=[])
    model = cf.Model("segregation", log_scale=logged)
    cases = objective.Objective(Binding(model, trials, fitting=True)).cases
    fewer, kept = condensed(cases, np.zeros(len(cases.weights), bool))

    def sums(cases):
        stimuli, _, reports, _, log_factors, *_ = cases.groups[0].data
        terms = pd.DataFrame([*(reports**power for power in range(4)), log_factors]) * cases.weights
        return terms.T.groupby(stimuli).sum().to_numpy()

    assert kept.sum() == len(fewer.weights)
    assert fewer.weights.min() > 0
    assert sums(fewer) == pytest.approx(sums(cases), rel=1e-7, abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "lapse"), [("causal-matching", 0), ("causal-averaging", 0.02), ("causal-selection", 0.02)]
)
def test_many_trials_give_the_same_fit_for_a_fraction_of_the_work(name, lapse, monkeypatch):
    table = cf.simulate(cf.Model(name, TRUTH | {"lapse": lapse}), DESIGN, 4, repeats=500)
    work, scores = [], Quadrature.scores

    def counted(self, points, cases, levels):
        work[-1] += len(points) * len(cases.weights)
        return scores(self, points, cases, levels)

    monkeypatch.setattr(Quadrature, "scores", counted)
    fits = []
    for worth in (objective.WORTH_CONDENSING, 0):
        monkeypatch.setattr(objective, "WORTH_CONDENSING", worth)
        work.append(0)
        fits.append(cf.fit(name, table, intervals="profile"))
    assert work[0] < work[1] / 3
    assert_same_fit(fits[0].record(), fits[1].record())
    values = {key: estimate.value for key, estimate in fits[0].record().estimates.items()}
    assert cf.loglik(cf.Model(name, values), table) == pytest.approx(fits[0].record().loglik, abs=1e-6)


@pytest.mark.parametrize("idle", [0, 600])
def test_a_long_sequence_is_fitted_whole_even_if_its_start_shows_nothing(idle, monkeypatch):
    design = pd.concat([pd.DataFrame({"rotation": np.zeros(idle), "feedback": 0}), reaches(2200 - idle)])
    table = cf.simulate(cf.Model("kalman", ONE_STATE | {"lapse": 0.02}), design, 2)
    model = cf.Model("kalman", {"retention": cf.Free()})
    quick = cf.fit(model, table).record()
    monkeypatch.setattr(search, "ROUGH_TRIALS", len(table))
    assert_same_fit(quick, cf.fit(model, table).record())


def test_a_shared_value_is_computed_once_and_gives_the_same_results():
    def twice(x):
        shared = 2 * x + 1
        return 3 * shared, shared * shared

    x = jnp.arange(256.0)
    program = compile_program(jax.jit(twice).lower(x), large=True)
    assert program.as_text().count(" add(") == 1
    assert np.array_equal(program(x), twice(x))


@pytest.mark.parametrize("dimensions", [4, 5, 6])
def test_a_lattice_of_many_dimensions_integrates_a_wave(dimensions):
    nodes, weights = rule(dimensions, 3072)
    direction = np.random.default_rng(dimensions).normal(size=dimensions) / np.sqrt(dimensions)
    assert weights @ np.cos(nodes @ direction) == pytest.approx(np.exp(-direction @ direction / 2), abs=2e-3)
