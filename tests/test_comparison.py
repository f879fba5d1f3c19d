"""Evidence, cross-validation and group selection, against integrals and closed forms."""

import numpy as np
import pandas as pd
import pytest
from common import NORMAL, normal_trials, person
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

import cuefit as cf
from cuefit.bayes.selection import select

RIVALS = ["fusion", "causal-matching"]


@pytest.fixture(scope="module")
def people():
    tables = [person(seed, 2 + seed).assign(participant=f"p{seed}") for seed in range(3)]
    return pd.concat([*tables, tables[0].head(3).assign(participant="brief")], ignore_index=True)


@pytest.fixture(scope="module")
def fits(people):
    return cf.fit(RIVALS, people)


@settings(max_examples=25)
@given(st.integers(0, 10_000), st.integers(1, 12), st.sampled_from([0.3, 1]), st.sampled_from([1, 2]))
def test_selection_agrees_with_weighted_draws_from_the_prior(seed, size, spread, members):
    rng, families = np.random.default_rng(seed), 2 + seed % 3
    evidence = spread * (rng.normal(size=(size, families * members)) + rng.normal(size=families * members))
    membership = np.repeat(np.eye(families), members, axis=0)
    shares = rng.dirichlet(np.full(families * members, 1 / members), 100_000)
    each = shares @ np.exp(evidence).T
    weights = each.prod(axis=1)
    if_equal, if_unequal = np.exp(evidence).mean(axis=1).prod(), weights.mean()
    weights /= weights.sum()
    ours, slack = select(evidence - 1e4, membership), 2 * np.sqrt(weights @ weights)
    assert ours.frequency == pytest.approx(weights @ shares @ membership, abs=slack)
    assert ours.exceedance == pytest.approx(
        np.bincount((shares @ membership).argmax(axis=1), weights), abs=slack
    )
    attribution = ((weights[:, None] / each).T @ shares * np.exp(evidence)) @ membership
    assert ours.attribution == pytest.approx(attribution, abs=slack)
    assert ours.omnibus_risk == pytest.approx(if_equal / (if_equal + if_unequal), abs=slack)


def test_selection_among_many_people_agrees_with_an_integral():
    evidence = np.random.default_rng(0).normal([0, 0.1], 1, (400, 2))
    share = np.linspace(0, 1, 4001)[1::2]
    posterior = special.softmax(np.log(np.exp(evidence) @ [share, 1 - share]).sum(axis=0))
    found = select(evidence, np.eye(2))
    assert found.frequency[0] == pytest.approx(posterior @ share, abs=1e-4)
    assert found.exceedance[0] == pytest.approx(posterior @ (share > 0.5), abs=1e-4)


def test_evidence_that_is_noise_settles_nothing():
    noise = np.random.default_rng(0).normal(0, 0.5, (100, 12, 3))
    found = [select(evidence, np.eye(3)) for evidence in noise]
    assert np.mean([each.exceedance.max() > 0.95 for each in found]) <= 0.03
    assert max(each.frequency.max() for each in found) < 0.8


def test_a_large_family_has_no_advantage():
    """Each person is sure of a model, and the two families have five people each."""
    evidence = 100.0 * np.eye(4)[[0] * 5 + [1, 1, 2, 2, 3]]
    found = select(evidence, np.eye(2)[[0, 1, 1, 1]])
    assert [*found.frequency, *found.protected] == pytest.approx([0.5] * 4)


def test_the_group_result_is_printed_and_leaves_out_failed_fits(fits, tmp_path):
    assert "Group selection (random effects) by −BIC/2, over 3 participants" in str(fits)
    found = fits.compare()
    assert (found.left_out, list(found.table["model"])) == (("brief",), RIVALS[::-1])
    assert list(found.table["score"]) == pytest.approx(list(-fits.ranking["bic"] / 2))
    assert found.table["frequency"][0] == pytest.approx(4 / 5)
    assert found.table["exceedance"][0] == pytest.approx(stats.beta.sf(0.5, 4, 1))
    found.save(tmp_path)
    assert str(cf.load(tmp_path)) == str(found)


def test_fits_made_apart_are_compared_only_on_the_same_data(fits, people):
    def other(trials, **options):
        return cf.fit(cf.Model("fusion", label="again"), cf.read_trials(trials, **options))

    found = cf.compare(fits, other(people[::-1]), criterion="aic", families={"one": ["fusion", "again"]})
    assert list(found.families["family"]) == ["causal-matching", "one"]
    for rival, message in [
        (other(people.drop(index=5)), 'different rows for participant "p0"'),
        (other(people, response_range=(-90, 90)), "different response ranges"),
        (other(people[people["participant"] != "p1"]), "participants p1"),
        (fits, "Two models are called"),
        (np.zeros((2, 3)), "Give results"),
    ]:
        with pytest.raises(cf.InputError, match=message):
            cf.compare(fits, rival)
    for options, message in [
        ({"criterion": "cv"}, "--folds"),
        ({"criterion": "bicc"}, 'Did you mean "bic"'),
        ({"families": {"a": ["fusoin"]}}, 'Did you mean "fusion"'),
        ({"families": {"a": ["fusion"], "b": RIVALS}}, "in two families"),
    ]:
        with pytest.raises(cf.InputError, match=message):
            fits.compare(**options)


@pytest.mark.parametrize(
    ("prior", "distribution"),
    [
        ("lognormal(2, 0.5)", stats.lognorm(0.5, scale=2)),
        ("normal(2, 2)", stats.norm(2, 2)),
        ("gamma(3, 2)", stats.gamma(3, scale=0.5)),
        ("uniform(0, 3)", stats.uniform(0, 3)),
        ("loguniform(1, 50)", stats.loguniform(1, 50)),
    ],
)
def test_evidence_is_the_integral_over_the_prior(prior, distribution):
    trials = normal_trials(12)
    reports, model = (
        trials.table["resp_x"],
        NORMAL.replace(params={**NORMAL.params, "sigma_x": cf.Free(0.5, 9)}),
    )
    total = integrate.quad(
        lambda sd: stats.norm.pdf(reports, 0, sd).prod() * distribution.pdf(sd),
        0.5,
        9,
        epsabs=0,
        points=[1, 3],
    )[0]
    fit = cf.fit(model, trials, evidence=True, priors={"sigma_x": prior}).record()
    expected = np.log(total / np.ptp(distribution.cdf([0.5, 9])))
    assert fit.log_evidence == pytest.approx(expected, abs=3 * fit.log_evidence_error)
    assert fit.log_evidence_error < 0.03


def test_evidence_at_a_bound_under_the_default_prior():
    """Fifty right out of fifty, where BIC has no footing."""
    model = NORMAL.replace(params={**NORMAL.params, "sigma_x": 1, "lapse": cf.Free()})
    fit = cf.fit(model, pd.DataFrame({"stim_x": [100], "side": 1, "count": 50}), evidence=True).record()
    total = integrate.quad(lambda lapse: (1 - lapse / 2) ** 50 * stats.beta.pdf(lapse, 1, 10), 0, 0.5)[0]
    assert fit.log_evidence == pytest.approx(np.log(total / stats.beta.cdf(0.5, 1, 10)), abs=0.05)


@pytest.mark.parametrize(("folds", "blocks"), [(20, False), (4, True)])
def test_cross_validation_gives_the_closed_form(folds, blocks):
    trials = normal_trials(20)
    parts = trials.table["resp_x"].to_numpy().reshape(folds, -1)
    sds = np.sqrt(((parts**2).sum() - (parts**2).sum(axis=1, keepdims=True)) / (20 - parts.shape[1]))
    found = cf.fit(NORMAL, trials, folds=folds, blocks=blocks, tolerance=1e-8).table["cv_loglik"][0]
    assert found == pytest.approx(stats.norm.logpdf(parts, 0, sds).sum(), abs=0.01)


def test_cross_validation_splits_counts_and_ignores_the_order_of_rows():
    model = NORMAL.replace(params={**NORMAL.params, "lapse": 0})
    counted = pd.DataFrame({"stim_x": 1, "side": [1, -1], "count": [15, 5]})
    found = cf.fit(model, counted, folds=20, tolerance=1e-8).record().cv_loglik
    assert found == pytest.approx(15 * np.log(14 / 19) + 5 * np.log(4 / 19), abs=0.01)
    trials = person(repeats=3)
    one, other = (cf.fit("fusion", each, folds=3).record().cv_loglik for each in (trials, trials[::-1]))
    assert one == pytest.approx(other)
