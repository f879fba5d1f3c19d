"""Posteriors, against closed forms and grids."""

import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from common import NORMAL, normal_trials, person
from scipy import stats
from scipy.special import logsumexp, softmax

import cuefit as cf
from cuefit.bayes.chains import arviz

MODEL = NORMAL.replace(params={**NORMAL.params, "lapse": cf.Free()})
PRIORS = {"sigma_x": "lognormal(2, 0.5)"}


@pytest.fixture(scope="module")
def samples():
    table = normal_trials(30).table.assign(participant="=a")
    trials = pd.concat([table, table.head(1).assign(participant="brief")])
    trials = cf.read_trials(trials, response_range=(-20, 20))
    return cf.sample(MODEL, trials, priors=PRIORS, simulations=40, workers=1)


@pytest.fixture(scope="module")
def grid():
    """Each trial's log likelihood, and the log prior, on a grid of both parameters."""
    reports = normal_trials(30).table["resp_x"].to_numpy()[:, None, None]
    sd, lapse = np.meshgrid(np.linspace(0.5, 8, 300), (np.arange(500) + 0.5) / 1000)
    logs = np.log((1 - lapse) * stats.norm.pdf(reports, 0, sd) + lapse / 40)
    prior = stats.lognorm.logpdf(sd, 0.5, scale=2) + stats.beta.logpdf(lapse, 1, 10)
    return {"sigma_x": sd, "lapse": lapse}, logs, prior


def test_the_posterior_is_the_one_on_a_grid(samples, grid):
    values, logs, prior = grid
    weights = softmax(logs.sum(axis=0) + prior)
    for row in samples.table.itertuples():
        value = values[row.parameter]
        mean = (weights * value).sum()
        assert row.mean == pytest.approx(mean, abs=4 * row.sd / row.ess_bulk**0.5)
        assert row.sd == pytest.approx(np.sqrt((weights * (value - mean) ** 2).sum()), rel=0.1)
        assert weights[(value > row.lo) & (value < row.hi)].sum() == pytest.approx(0.95, abs=0.025)
    assert list(samples.table["prior"]) == ["lognormal(2, 0.5)", "beta(1, 10)"]
    assert list(samples.diagnostics["converged"]) == [True, False]


def test_loo_and_the_evidence_are_those_on_a_grid(samples, grid):
    _, logs, prior = grid
    whole = logs.sum(axis=0) + prior
    expected = sum(logsumexp(whole) - logsumexp(whole - trial) for trial in logs)
    record = samples.record("=a")
    assert record.elpd_loo == pytest.approx(expected, abs=0.1)
    assert record.log_evidence == pytest.approx(logsumexp(whole) - logsumexp(prior), abs=0.05)
    data = samples.to_arviz("=a")
    assert float(arviz.rhat(data)["lapse"]) == pytest.approx(record.parameters["lapse"].rhat)
    first = samples.draws("=a").iloc[0]
    densities = stats.norm.pdf(normal_trials(30).table["resp_x"], 0, first["sigma_x"])
    assert np.exp(data.log_likelihood["trials"][0, 0].to_numpy()) == pytest.approx(
        (1 - first["lapse"]) * densities + first["lapse"] / 40
    )


def test_saving_and_loading(samples, tmp_path):
    samples.save(tmp_path)
    loaded = cf.load(tmp_path)
    assert str(loaded) == str(samples)
    assert "Not sampled" in str(loaded)
    for name, table in samples.tables.items():
        pd.testing.assert_frame_equal(loaded.tables[name], table)
    assert len(list((tmp_path / "figures").iterdir())) == 2
    assert pd.read_csv(tmp_path / "posterior.csv")["participant"][0] == "'=a"


@pytest.mark.slow
def test_counts_stand_for_trials():
    counted = pd.DataFrame({"stim_x": [1, 1, 3, 3], "side": [1, -1, 1, -1], "count": [15, 5, 19, 1]})
    rows = counted.loc[counted.index.repeat(counted["count"])].drop(columns="count")
    one, other = (
        cf.sample(MODEL, t, priors=PRIORS | {"lapse": "beta(2, 30)"}, draws=200, simulations=5)
        for t in (counted, rows)
    )
    assert one.record().trials == 40
    assert one.record().elpd_loo == pytest.approx(other.record().elpd_loo, abs=0.3)
    assert list(one.checks["observed"]) == [0.5, 0.9]


@pytest.mark.slow
def test_a_wrong_model_fails_its_checks_and_a_short_run_says_so():
    fixed = {"prior_mean": 0, "prior_sd": 15, "lapse": 0.01, "p_common": 0.5}
    models = [
        cf.Model("causal-matching", fixed),
        cf.Model("causal-matching", fixed | {"p_common": 1}, label="fused"),
    ]
    found = cf.sample(models, person(repeats=10), draws=50, simulations=60, workers=1)
    outside = found.checks.groupby("model")["outside"].mean()
    assert outside["causal-matching"] < 0.12 < 0.3 < outside["fused"]
    assert list(cf.compare(found).table["model"]) == ["causal-matching", "fused"]
    assert not found.diagnostics["converged"].all()
    assert "effective sample size is under 400" in str(found)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"priors": {"sigma_y": "normal(0, 1)"}}, 'Did you mean "sigma_x"'),
        ({"priors": {"prior_sd": "normal(0, 1)"}}, "Unknown free parameter"),
        ({"priors": {"sigma_x": "lognorm(1, 1)"}}, 'Did you mean "lognormal"'),
        ({"priors": {"sigma_x": "normal(0, -1)"}}, r"normal\(MEAN, SD\)"),
        ({"priors": {"sigma_x": "normal(1)"}}, r"normal\(MEAN, SD\)"),
        ({"priors": {"lapse": "uniform(0.6, 0.9)"}}, "no chance between its bounds"),
        ({"chains": 1}, "chains"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(cf.InputError, match=message):
        cf.sample(MODEL, normal_trials(30), **options)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("missing", "command", "extra"),
    [("numpyro", "sample", "sampling"), ("distributed", "fit --scheduler 127.0.0.1:1", "cluster")],
)
def test_a_missing_extra_is_named(tmp_path, missing, command, extra):
    person(repeats=1).to_csv(tmp_path / "trials.csv", index=False)
    script = f"import sys; sys.modules['{missing}'] = None; from cuefit.cli import main; main()"
    line = [sys.executable, "-c", script, *command.split(), "trials.csv"]
    done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert re.search(rf'cuefit\[{extra}\].* pip install ("[a-z]+>=[\d.]+" ?)+$', done.stderr)
    assert missing in done.stderr
