"""Each trial's latent variables: against a brute-force sum, and row for row with the user's files."""

import pickle

import latent_oracle as oracle
import numpy as np
import pandas as pd
import pytest
from scipy.stats import truncnorm

import cuefit as cf

P = {"p_common": 0.6, "sigma_visual": 2.5, "sigma_auditory": 6, "prior_mean": 2, "prior_sd": 14}
P |= {"motor_sd": 1.5, "lapse": 0.05}
TWINS = [f"{name}_given_answers" for name in oracle.NAMES]
FUSION = cf.Model(
    "fusion", {"sigma_visual": 3, "sigma_auditory": 4, "prior_mean": 0, "prior_sd": np.inf, "lapse": 0}
)
REPORTS = [
    {"stim_visual": -4, "stim_auditory": 7, "resp_auditory": -2.3},
    {"stim_visual": -4, "stim_auditory": 7, "resp_auditory": 13.1},
    {"stim_visual": 10, "stim_auditory": -10, "resp_visual": 9.4},
    {"stim_visual": 0, "stim_auditory": 3, "resp_auditory": 31.7},  # most likely a lapse
]
CHOICES = [
    {"stim_visual": -4, "stim_auditory": 7, "same": 1},
    {"stim_visual": -4, "stim_auditory": 7, "same": 0},
    {"stim_visual": -4, "stim_auditory": 7, "side_auditory": -1},
]


def read(trials, **options):
    return cf.read_trials(pd.DataFrame(trials), response_range=(-60, 60), levels=[], **options)


def assert_agree(found, expected, degrees=0.02):
    gaps = abs(np.asarray(found, float) - expected)
    assert gaps[..., 0].max() < 0.002
    assert np.minimum(gaps, 360 - gaps)[..., 1:].max() < degrees


def stimuli(trial):
    return {name: x for name, x in trial.items() if name.startswith("stim")}


@pytest.mark.slow
@pytest.mark.parametrize("rule", ["averaging", "selection", "matching"])
def test_latents_agree_with_a_brute_force_sum(rule):
    trials = REPORTS + (CHOICES if rule != "averaging" else [])
    table = cf.latents(cf.Model(f"causal-{rule}", P), read(trials))
    assert_agree(table[oracle.NAMES], [oracle.means(rule, P, stimuli(trial)) for trial in trials])
    assert_agree(table[TWINS], [oracle.means(rule, P, trial) for trial in trials])


@pytest.mark.slow
def test_latents_on_the_circle_agree_with_a_brute_force_sum():
    p = P | {"sigma_visual": 15, "sigma_auditory": 35, "prior_mean": 120, "prior_sd": 90, "motor_sd": 6}
    trials = [{"stim_visual": 170, "stim_auditory": -140, "resp_auditory": x} for x in (178.3, -120.6, 10.2)]
    table = cf.latents(cf.Model("causal-averaging", p, period=360), pd.DataFrame(trials))
    assert_agree(table[oracle.NAMES], oracle.means("averaging", p, stimuli(trials[0]), circle=True), 0.1)
    *near, opposite = (oracle.means("averaging", p, x, circle=True) for x in trials)
    assert_agree(table[TWINS][:2], near, 0.02)
    assert_agree(table[TWINS][2:], opposite, 1)  # reached both ways round, so its mean has little length


def test_joint_answers_share_a_measurement_and_separate_ones_have_their_own():
    trial = {"stim_visual": -4, "stim_auditory": 7, "resp_auditory": 1.3, "same": 1}
    joint, separate = (
        cf.latents(cf.Model("causal-matching", P, reports=reports), read([trial]))[TWINS]
        for reports in ("joint", "separate")
    )
    assert_agree(joint, oracle.means("matching", P, trial))
    same, report = (
        oracle.means("matching", P, stimuli(trial) | {x: trial[x]}) for x in ("same", "resp_auditory")
    )
    both = (same + report) / 2
    assert_agree(separate, [same[0], both[1], both[2], report[3], both[4], report[5]])


def test_a_prior_on_a_grid_that_is_nearly_normal_gives_the_same():
    table = cf.latents(cf.Model("causal-matching", P | {"weber_auditory": 1e-6}), read(REPORTS))
    assert_agree(table[TWINS], [oracle.means("matching", P, trial) for trial in REPORTS])


def test_with_no_motor_noise_and_no_lapse_the_percept_is_the_report():
    table = cf.latents(FUSION, read(REPORTS[:2]))
    assert table["percept_visual_given_answers"].tolist() == pytest.approx([-2.3, 13.1], abs=1e-6)
    assert table["fused"].tolist() == pytest.approx([(-4 * 16 + 7 * 9) / 25] * 2)
    assert table.filter(like="segregated").isna().all(axis=None)


def test_a_choice_between_intervals_moves_the_standard_as_a_truncated_normal_says():
    table = cf.latents(FUSION, pd.DataFrame({"stim_visual": 5, "test_visual": 5, "chose_test": [0, 1]}))
    move = 3 / np.sqrt(np.pi)
    assert table["percept_visual_given_answers"].tolist() == pytest.approx([5 + move, 5 - move], abs=5e-3)


def test_an_order_confines_the_measured_asynchrony_to_an_interval():
    model = cf.Model(
        "timing-criterion", {"sigma_asynchrony": 60, "shift_asynchrony": 10, "criterion": 70, "lapse": 0}
    )
    table = cf.latents(model, pd.DataFrame({"stim_asynchrony": 20, "order": [-1, 0, 1]}))
    ends = (np.array([-np.inf, -70, 70, np.inf]) - 30) / 60
    np.testing.assert_allclose(
        table["percept_asynchrony_given_answers"], truncnorm.mean(ends[:-1], ends[1:], 30, 60), atol=0.05
    )


def test_a_learner_has_the_percepts_that_are_predicted_from_the_stimuli():
    values = {"mapping_sd": 2, "sigma_feedback": 4, "motor_sd": 2, "lapse": 0}
    model = cf.Model("kalman", values)
    trials = cf.simulate(model, pd.DataFrame({"rotation": [0, 20, 20, 20, 20, 20.0]}), seed=1)
    table = cf.latents(model, trials)
    assert table["percept_reach"].tolist() == pytest.approx(cf.predict(model, trials)["mean_reach"].tolist())
    assert table["posterior_common"].isna().all()


@pytest.fixture
def folder(tmp_path):
    """Two files of two interleaved people, with rows that are no trials, or have no answer."""
    rng, folder = np.random.default_rng(3), tmp_path / "data"
    folder.mkdir()
    for run in (1, 2):
        table = pd.DataFrame({"Subject": ["ann", "bo"] * 20, "Onset (s)": run * 100 + 2.5 * np.arange(40)})
        table["stim_visual"], table["stim_auditory"] = rng.uniform(-9, 9, (2, 40)).round(2)
        table["Said"] = (
            0.64 * table["stim_visual"] + 0.36 * table["stim_auditory"] + rng.normal(0, 2.4, 40)
        ).round(3)
        table["rt"], table["Note"], table["fused"] = 1.0, "a secret", "mine"
        table.loc[3, "Said"], table.loc[6, "rt"] = np.nan, 9
        table.loc[9, ["stim_visual", "stim_auditory", "Said"]] = np.nan
        table.loc[14] = np.nan
        table.to_csv(folder / f"run{run}.csv", index=False)
    return folder


READING = {"columns": {"participant": "Subject", "resp_visual": "Said"}, "where": ["rt<3"]}


def test_rows_and_columns_are_those_of_the_files(folder):
    trials = cf.read_trials(folder, **READING)
    table, files = cf.latents(FUSION, trials), pd.concat(map(pd.read_csv, sorted(folder.glob("*.csv"))))
    own = ["Subject", "Onset (s)", "Said", "rt", "Note"]
    pd.testing.assert_frame_equal(table[own], files[own].reset_index(drop=True))
    assert table["file"].tolist() == ["run1.csv"] * 40 + ["run2.csv"] * 40
    assert table["original_fused"].dropna().eq("mine").all()
    expected = (0.64 * table["stim_visual"] + 0.36 * table["stim_auditory"]).where(table["rt"] < 3)
    np.testing.assert_allclose(table["fused"], expected, atol=1e-9)
    np.testing.assert_allclose(
        table["fused_given_answers"], table["Said"].fillna(expected) + 0 * expected, atol=1e-5
    )
    bo = cf.latents(FUSION, trials.by_participant["bo"])
    np.testing.assert_allclose(bo["fused"].dropna(), table.loc[table["Subject"] == "bo", "fused"].dropna())
    assert bo["Subject"].eq("bo").sum() == 40
    assert pickle.loads(pickle.dumps(trials)).written is None


def test_a_frame_keeps_its_index():
    frame = pd.DataFrame({"stim_visual": [1, np.nan, 3], "stim_auditory": [1, np.nan, 3]}, index=[7, 7, 2])
    table = cf.latents(FUSION, frame)
    pd.testing.assert_frame_equal(table[frame.columns], frame)
    np.testing.assert_allclose(table["fused"], [1, np.nan, 3])


@pytest.mark.slow
def test_the_command_writes_them_and_stores_none_of_the_users_columns(folder, command):
    out = folder.parent / "results"
    reading = "--column participant=Subject --column resp_visual=Said --where rt<3"
    fixed = "--fix prior_sd=inf --fix prior_mean=0 --fix lapse=0"
    command(f"fit data {reading} --model fusion {fixed} --latents --no-figures")
    table, fits = pd.read_csv(out / "latents.csv"), cf.load(out)
    assert len(table) == 80
    assert "secret" not in (out / "results.json").read_text() + (out / "report.html").read_text()
    np.testing.assert_allclose(fits.latents(trials=folder)["fused"], table["fused"])
    assert fits.latents("bo", "fusion")["row"].tolist()[:5] == [3, 5, 7, 9, 13]
