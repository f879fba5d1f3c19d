"""Values that were computed, or published, apart from cuefit."""

import pandas as pd
import pytest
from common import A8, DESIGN, RULES, reference_case

import cuefit as cf

CAUSAL = [f"causal-{rule}" for rule in RULES]


@pytest.mark.slow
@pytest.mark.parametrize("rule", RULES)
def test_reference_log_likelihoods(shared, rule):
    reference = pd.read_csv(shared / "reference/loglik.csv").query("model == 'causal-' + @rule")
    assert len(reference) >= 7
    for case in reference.itertuples():
        found = cf.loglik(*reference_case(shared, case))
        assert found == pytest.approx(case.loglik, abs=max(0.1, case.n / 10_000) + case.error), case


def test_best_fits_of_av_localisation(shared):
    table = cf.fit(CAUSAL, shared / "data/av-localisation/trials.csv").table.set_index("model")
    names = ["p_common", "sigma_visual", "sigma_auditory", "prior_mean", "prior_sd"]
    for model, loglik, values in [
        ("causal-matching", -2229.22, [0.390, 2.181, 5.026, -10.15, 8.454]),
        ("causal-selection", -2246.25, [0.499, 2.325, 5.252, -8.977, 8.332]),
    ]:
        assert table.loc[model, "loglik"] == pytest.approx(loglik, abs=0.1)
        assert list(table.loc[model, names]) == pytest.approx(values, rel=0.02)


@pytest.mark.slow
def test_table_a8_is_recovered():
    """Samad (2016): matching wins, and the estimates are centred on the truth."""
    people = pd.concat(DESIGN.assign(participant=number) for number in range(12))
    table = cf.fit(
        CAUSAL, cf.simulate(cf.Model("causal-matching", A8, reports="joint"), people, 8, repeats=58)
    ).table
    winners = table.loc[table.groupby("participant")["bic"].idxmin()]
    assert set(winners["model"]) == {"causal-matching"}
    for name, truth in A8.items():
        assert abs(winners[name].mean() - truth) < 3.5 * winners[name].sem(), name
        assert winners[f"{name}_lo"].le(truth).mul(winners[f"{name}_hi"].ge(truth)).sum() >= 9, name


@pytest.mark.parametrize(
    ("folder", "original", "options"),
    [("av-localisation", "Continuous_SL_1.csv", {}), ("flash-beep", "Discrete_sifi_1.csv", {"absent": 0})],
)
def test_original_files_give_the_same_fit(shared, folder, original, options):
    header = ["stim_visual", "stim_auditory", "resp_visual", "resp_auditory"]
    raw = cf.fit(
        "causal-matching", cf.read_trials(shared / "data" / folder / original, header=header, **options)
    )
    clean = cf.fit("causal-matching", shared / "data" / folder / "trials.csv")
    pd.testing.assert_frame_equal(
        raw.table.drop(columns="participant"), clean.table.drop(columns="participant")
    )


def test_bcit_sample_picks_matching_and_names_its_ridge(shared):
    fits = cf.fit(CAUSAL, shared / "data/bcit-sample/2.mat")
    best = fits.record()
    assert best.model == "causal-matching"
    assert best.estimates["sigma_visual"].value == pytest.approx(2, rel=0.1)
    assert best.estimates["sigma_auditory"].value == pytest.approx(5, rel=0.1)
    assert ("p_common", "prior_sd") in [ridge[:2] for ridge in best.diagnostics.ridges]
    assert '"p_common" and "prior_sd" lie on a ridge' in str(fits)


@pytest.mark.slow
def test_av_unity_reaches_the_published_fits(shared, examples):
    """Liu et al. (2026). The benchmark does all twelve participants."""
    config = cf.load_config(examples / "av-unity.toml")
    trials = cf.read_trials(shared / "data/av-unity/trials.csv", **config.reading({"where": "participant=1"}))
    published = pd.read_csv(shared / "data/av-unity/published-fits.csv").query("participant == 1")
    table = cf.fit(config.build_models(trials), trials).table
    assert list(table["k"]) == [11] * 3
    for fit in table.itertuples():
        theirs = published[published["strategy"].str.lower().str.contains(fit.model.removeprefix("causal-"))]
        assert fit.loglik > -theirs["nll"].item() - 2.5


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "participant"),
    [("heading", 1), ("heading-fusion", 1), ("duration-2ifc", 12), ("flash-beep-group", 1)],
)
def test_examples_fit_real_data(shared, examples, name, participant):
    config = cf.load_config(examples / f"{name}.toml")
    trials = cf.read_trials(
        shared / "data" / name / "trials.csv", **config.reading({"where": f"participant={participant}"})
    )
    fits = cf.fit(config.build_models(trials), trials)
    assert fits.table["converged"].all()
    assert fits.record().r2_nagelkerke > 0.3
    assert fits.figure().axes
