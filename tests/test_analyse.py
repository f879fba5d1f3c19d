"""The checked analysis, on people who are not ideal."""

import numpy as np
import pandas as pd
import pytest
from common import A8, DESIGN, RULES, holds, person
from typer.testing import CliRunner

import cuefit as cf
from cuefit.cli import app

RULE = "causal-matching"
BY_DESIGN = {"motor_sd", "gain_auditory", "shift_auditory"}
LEVELS = pd.concat(DESIGN.assign(blur=level, hand=hand) for level in ("low", "high") for hand in "LR")


def free(fit):
    return {name for name, estimate in fit.estimates.items() if estimate.bounds}


@pytest.fixture(scope="module")
def pair():
    """Blur matters to one of them, and the hand to neither."""
    noises = {"a": "where(blur == 'high', 6, 2)", "b": 2}
    people = [
        cf.simulate(cf.Model(RULE, A8 | {"sigma_visual": noise, "motor_sd": 2}), LEVELS, seed, repeats=4)
        for seed, noise in enumerate(noises.values())
    ]
    return pd.concat(own.assign(participant=name) for name, own in zip(noises, people, strict=True))


@pytest.fixture(scope="module")
def fits(pair):
    return cf.analyse(pair, ["fusion", RULE])


def test_a_condition_that_changes_the_noise_is_found_for_those_whom_it_affects(fits):
    assert holds(fits.record("a"), **{"sigma_visual[blur=high]": 6, "sigma_visual[blur=low]": 2})
    assert free(fits.record("b")) == {*A8, "lapse", *BY_DESIGN}
    for name in "ab":
        assert free(fits.record(name, "fusion")) == free(fits.record(name, RULE)) - {"p_common"}
    assert fits.winner == RULE


def test_every_account_says_what_was_tried_and_kept(fits):
    for text in (str(fits), fits._repr_html_(), cf.Report(fits).methods):
        kept, _, dropped = " ".join(text.split()).partition("Kept")[2].partition("Tried and not kept")
        assert "visual noise that differs by blur (for 1 of 2)" in kept
        assert "visual noise that differs by hand" in dropped


def test_the_saved_config_repeats_the_fits(fits, pair, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pair.to_csv("trials.csv", index=False)
    fits.save("first", figures=False)
    words = ["fit", "trials.csv", "--config", "first/repeat.toml", "--no-figures"]
    assert CliRunner().invoke(app, words).exit_code == 0
    assert list(cf.load("results").table["bic"]) == pytest.approx(list(fits.table["bic"]), abs=0.01)
    assert str(cf.load("first")) == str(fits)


def test_a_persons_fit_does_not_depend_on_the_others(fits, pair):
    alone = cf.analyse(pair[pair["participant"] == "b"], ["fusion", RULE])
    assert alone.record().estimates == fits.record("b").estimates


@pytest.mark.slow
def test_a_recovery_study_takes_each_persons_additions(fits):
    first, second = (each for each in cf.recover(fits, people=2).people if each.model == RULE)
    assert "sigma_visual[blur=high]" in first.estimates
    assert "sigma_visual" in second.estimates


@pytest.mark.slow
@pytest.mark.parametrize("bias", [{"shift_auditory": 5}, {"gain_auditory": 1.3}])
def test_a_biased_cue_does_not_pass_for_a_low_p_common(bias):
    people = pd.concat(person(seed, 15, **bias).assign(participant=seed) for seed in range(5))
    fits = cf.analyse(people, RULE)
    for name, value in {"p_common": 0.5, **bias}.items():
        assert sum(holds(fit, **{name: value}) for fit in fits.records) >= 4
    assert set(fits.table["misfit"]) == {""}


def test_what_is_stated_is_never_changed():
    model = cf.Model(RULE, {"gain_auditory": 0.9, "motor_sd": cf.Free(0.5, 1)}, reports="separate")
    fit = cf.analyse(person(0, 15, gain_auditory=1.2, motor_sd=3), model).record()
    assert (fit.estimates["gain_auditory"].value, fit.estimates["motor_sd"].bounds) == (0.9, (0.5, 1))


@pytest.mark.slow
def test_the_centre_of_a_timing_curve_is_fitted():
    """Each says "simultaneous" when a noisy delay is within 150 ms of their own centre."""
    rng, delays = np.random.default_rng(0), np.tile(np.arange(-400, 401, 50), 30)
    people = pd.concat(
        pd.DataFrame({"participant": number, "stim_asynchrony": delays}).assign(
            same=abs(rng.normal(delays - 60, 60)) < 150
        )
        for number in range(8)
    )
    fits = cf.analyse(people)
    assert sum(holds(fit, sigma_asynchrony=60) for fit in fits.records) >= 7
    assert sum(holds(fit, shift_asynchrony=-60) for fit in fits.records) >= 7
    assert cf.fit("asynchrony", people).winner is None


@pytest.mark.parametrize(
    ("words", "config", "extended"),
    [
        (["--model", "fusion"], "", False),
        (["--model", "fusion", "--extend"], "", True),
        ([], "[[models]]\nname = 'fusion'", False),
        ([], "extend = true\n[[models]]\nname = 'fusion'", True),
        (["--no-extend"], "extend = true\n[[models]]\nname = 'fusion'", False),
    ],
)
def test_a_named_model_is_extended_only_on_request(words, config, extended, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    person(0, 4).to_csv("trials.csv", index=False)
    (tmp_path / "config.toml").write_text(config)
    CliRunner().invoke(app, ["fit", "trials.csv", "--config", "config.toml", "--no-figures", *words])
    assert ("motor_sd" in cf.load("results").table) == extended


@pytest.mark.slow
@pytest.mark.study
@pytest.mark.usefixtures("optimised")
def test_motor_noise_does_not_pass_for_another_rule():
    truth = {"sigma_visual": 1.5, "sigma_auditory": 4, "motor_sd": 4}
    people = pd.concat(
        person(seed, 15, "causal-averaging", **truth).assign(participant=seed) for seed in range(12)
    )
    fits = cf.analyse(people, ["causal-averaging", "causal-selection"])
    assert fits.winner == "causal-averaging"
    assert sum(holds(fits.record(seed, fits.winner), sigma_visual=1.5) for seed in range(12)) >= 10


@pytest.mark.slow
def test_reports_that_share_a_measurement_are_found():
    truth = cf.Model(RULE, A8 | {"motor_sd": 1.2}, reports="joint")
    trials = cf.simulate(truth, DESIGN, 0, repeats=15)
    assert [model.reports for model in cf.analyse(trials, ["segregation", RULE]).models] == ["joint"] * 2
    assert cf.analyse(trials, cf.Model(RULE, reports="separate")).models[0].reports == "separate"
    exact = cf.analyse(cf.simulate(truth.replace(params=A8), DESIGN, 0, repeats=15), RULE)
    assert exact.models[0].reports == "separate"
    assert holds(exact.record(), p_common=0.5, sigma_auditory=5)


@pytest.mark.slow
def test_a_real_person_gets_a_verdict_and_fits_as_well_as_by_hand(shared):
    trials = cf.read_trials(shared / "data/av-localisation/trials.csv")
    fits = cf.analyse(trials)
    by_hand = cf.fit(
        [cf.Model(f"causal-{rule}", dict.fromkeys(BY_DESIGN, cf.Free())) for rule in RULES], trials
    )
    assert fits.winner == RULE
    assert fits.record().bic < by_hand.record().bic
    assert abs(fits.record().estimates["prior_mean"].value) < trials.table["stim_visual"].max()


@pytest.mark.slow
def test_reliability_is_found_in_real_data(shared):
    trials = cf.read_trials(shared / "data/av-unity/trials.csv", where="participant=1")
    estimates = cf.analyse(trials, RULE).record().estimates
    noises = [each.value for name, each in estimates.items() if name.startswith("sigma_visual[reliability=")]
    assert max(noises) > 2 * min(noises)


@pytest.mark.slow
def test_real_timing_curves_are_off_centre(shared):
    trials = cf.read_trials(shared / "data/simultaneity/trials.csv")
    symmetric, centred = cf.fit("asynchrony", trials), cf.analyse(trials)
    assert centred.ranking["loglik"][0] > symmetric.ranking["loglik"][0] + 60
    assert any("p_common" in fit.diagnostics.undetermined for fit in symmetric.records)
