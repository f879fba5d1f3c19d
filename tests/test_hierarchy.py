"""Hierarchical fits, against NUTS on the same model written out in NumPyro."""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import pandas as pd
import pytest
from common import NORMAL
from numpyro import distributions as dist
from numpyro.infer import MCMC, NUTS
from scipy.special import logit

import cuefit as cf
from cuefit.bayes import pooling

GROUPS = np.array([0, 0, 0, 0, 1, 1, 1, 1])
MODEL = NORMAL.replace(
    params={**NORMAL.params, "sigma_x": cf.Free(by="light"), "lapse": cf.Free()},
)


@pytest.fixture(scope="module")
def table():
    """Eight people of unequal size. The dark costs each about 40%, and patients are twice as noisy."""
    rng, tables = np.random.default_rng(1), []
    for number, group in enumerate(GROUPS):
        light = np.repeat(["bright", "dark"], 15 + 8 * number)
        sds = 1.5 * 2**group * np.exp(rng.normal(0, 0.4)) * np.where(light == "dark", 1.4, 1)
        reports = np.where(rng.random(len(sds)) < 0.04, rng.uniform(-40, 40, len(sds)), rng.normal(0, sds))
        columns = {"stim_x": 0, "resp_x": reports, "light": light, "kind": ["control", "patient"][group]}
        tables.append(pd.DataFrame(columns | {"participant": f"p{number}"}))
    return pd.concat(tables, ignore_index=True)


def pooled(table, model=MODEL, **options):
    return cf.hierarchical(model, cf.read_trials(table, response_range=(-40, 40)), **options)


@pytest.fixture(scope="module")
def found(table):
    return pooled(table, groups="kind")


def exact(table):
    """Draws of the two log SDs and the logit of the lapse rate, with the priors that the manual states."""
    who, dark = pd.factorize(table["participant"])[0], (table["light"] == "dark").to_numpy(int)
    size = np.concatenate([table["stim_x"], table["resp_x"]]).std()
    centres = np.array([np.log(0.2 * size)] * 2 + [logit([0.01, 0.05]).mean()])

    def model():
        means = numpyro.sample("means", dist.Normal(centres, 2).expand([2, 3]))
        sds = numpyro.sample("sds", dist.HalfNormal(1).expand([4]))
        own = numpyro.sample("own", dist.Normal().expand([8, 4])) * sds
        z = numpyro.deterministic("people", means[GROUPS] + own[:, :3] + own[:, 3:] * np.array([1, 1, 0]))
        lapse = jnp.minimum(jax.nn.sigmoid(z[who, 2]), 0.5)
        meant = jnp.exp(dist.Normal(0, jnp.exp(z[who, dark])).log_prob(table["resp_x"].to_numpy()))
        numpyro.factor("reports", jnp.log((1 - lapse) * meant + lapse / 80).sum())

    sampler = MCMC(NUTS(model, target_accept_prob=0.9), num_warmup=500, num_samples=4000, progress_bar=False)
    sampler.run(jax.random.key(0))
    return {name: np.asarray(draws, float) for name, draws in sampler.get_samples().items()}


@pytest.mark.slow
def test_it_agrees_with_nuts(table, found):
    draws = exact(table)
    spreads = np.hypot(draws["sds"][:, :3], draws["sds"][:, 3:] * [1, 1, 0])

    def agrees(ours, theirs, least=0.92):
        """The median is within 0.25 posterior SDs, and the interval holds about 95% of the exact draws."""
        assert ours[0] == pytest.approx(np.median(theirs), abs=0.25 * theirs.std())
        assert least < np.mean((theirs > ours[1]) & (theirs < ours[2])) < 0.98

    for index, (name, rows) in enumerate(found.table.groupby("parameter", sort=False)):
        link = logit if name == "lapse" else np.log
        for group, ours in enumerate(rows[["mean", "mean_lo", "mean_hi"]].to_numpy()):
            agrees(link(ours), draws["means"][:, group, index])
        agrees(rows[["spread", "spread_lo", "spread_hi"]].to_numpy()[0], spreads[:, index])
        people = found.individuals.query("parameter == @name")[["estimate", "lo", "hi"]].to_numpy()
        for number, ours in enumerate(people):  # one person's lapse rate is skewed, which a normal misses
            agrees(link(ours), draws["people"][:, number, index], 0.9 if name == "lapse" else 0.92)
    contrasts = found.contrasts.set_index("contrast")[["difference", "lo", "hi"]]
    sds = np.exp(draws["means"])
    for name, theirs in {
        "control: sigma_x[light=dark] − control: sigma_x[light=bright]": sds[:, 0, 1] - sds[:, 0, 0],
        "patient: sigma_x[light=dark] − control: sigma_x[light=dark]": sds[:, 1, 1] - sds[:, 0, 1],
    }.items():
        agrees(contrasts.loc[name].to_numpy(), theirs)
    assert (len(contrasts), found.warnings) == (5, [])


def test_saving_and_loading(found, tmp_path):
    found.save(tmp_path)
    loaded = cf.load(tmp_path)
    assert str(loaded) == str(found)
    own = loaded.trials.by_participant["p7"]
    assert -3 < cf.loglik(loaded.fitted_model("p7"), own) - cf.fit(MODEL, own).record().loglik < 0
    assert (tmp_path / "figures/shrinkage.png").exists()


def test_missing_levels_failed_fits_and_bounds(table):
    ragged = table[(table["participant"] != "p0") | (table["light"] == "dark")]
    model = MODEL.replace(params={**MODEL.params, "sigma_x": cf.Free(2, 30, by="light")})
    found = pooled(pd.concat([ragged, table.head(1).assign(participant="brief")]), model)
    assert list(found.individuals.query("participant == 'p0'")["parameter"]) == [
        "sigma_x[light=dark]",
        "lapse",
    ]
    assert found.individuals.query("parameter != 'lapse'")["lo"].min() == 2
    assert 'Participant "brief" is left out' in str(found)


def test_pooling_that_is_cut_short_says_so(table, monkeypatch):
    monkeypatch.setattr(pooling, "MOST_ROUNDS", 2)
    assert "did not converge" in str(pooled(table))


def test_groups_must_be_of_participants(table):
    for trials, groups, message in [
        (table, "light", 'has 2 values of "light".*--by'),
        (table, "kinds", 'Did you mean "kind"'),
        (table.head(30), None, "two participants or more"),
    ]:
        with pytest.raises(cf.InputError, match=message):
            pooled(trials, groups=groups)
