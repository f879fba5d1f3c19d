"""Observers that learn: against dense and particle oracles, and as sequences of rows."""

import learning_oracle as oracle
import numpy as np
import pandas as pd
import pytest
from common import A8, DESIGN
from learners import (
    AFTEREFFECT,
    CASES,
    ENDS,
    NOISE,
    ONE_STATE,
    REMAPPING,
    TWO_STATES,
    against_particles,
    pairs,
    reaches,
)

import cuefit as cf
from cuefit.binding.binding import Binding
from cuefit.observers import OBSERVERS
from cuefit.optimize.objective import Objective

KALMAN = cf.Model("kalman", ONE_STATE)
LEARNERS = [name for name, x in OBSERVERS.items() if x.learns and not x.judges_order]  # see test_timing.py


def with_gaps(table, seed=0):
    """A fifth of the answers are missing."""
    answers = table.filter(regex="^(resp_|reach)")
    return table.assign(**answers.mask(np.random.default_rng(seed).random(answers.shape) < 0.2))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("kalman", {}),
        ("kalman-two-state", {"reach_bias": 1.5}),
        ("remapping", {}),
        ("remapping", {"world_sd": 3}),
    ],
)
def test_linear_learners_equal_a_dense_multivariate_normal(name, changes):
    truth, design, step = CASES[name]
    truth, design = truth | changes, design(280)
    if "rotation" in design:
        design["clamp"] = np.where(design["rotation"].isna(), 2.0, np.nan)
    model = cf.Model(name, truth)
    table = with_gaps(cf.simulate(model, design, 1))
    assert cf.loglik(model, table) == pytest.approx(oracle.dense_loglik(step, truth, table), abs=1e-7)
    mean, covariance = oracle.dense_moments(step, truth, design)
    found = cf.predict(model, design)
    assert found.filter(regex="^mean_").to_numpy().ravel() == pytest.approx(mean, abs=1e-9, nan_ok=True)
    variances = found.filter(regex="^sd_").to_numpy().ravel() ** 2 + truth["motor_sd"] ** 2
    assert variances == pytest.approx(np.diag(covariance), abs=1e-8, nan_ok=True)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "levels"),
    [
        *((name, None) for name in ("kalman-two-state", "remapping", "learned-coupling", "aftereffect")),
        ("aftereffect-disparity", None),
        ("kalman", list(range(-30, 31, 10))),
    ],
)
def test_approximate_likelihoods_agree_with_a_particle_filter(name, levels):
    ours, theirs, _ = against_particles(name, 200, 20_000, levels=levels)
    assert ours == pytest.approx(theirs, abs=0.6 if OBSERVERS[name].gaussian else 2.5)  # see docs/learning.md


@pytest.mark.slow
@pytest.mark.parametrize("name", LEARNERS)
def test_every_learner_has_true_gradients_and_recovers_its_parameters(name):
    observer = OBSERVERS[name]
    truth, design, _ = CASES.get(name, ({**NOISE, "coupling_sd": 2.5}, pairs, None))
    tasks = ["resp_auditory", "same"] if observer.judges_sameness else ()
    table = cf.simulate(
        cf.Model(name, truth | {"lapse": 0.03}), design(750), 2, tasks=tasks, response_range=ENDS
    )
    trials = cf.read_trials(table, response_range=ENDS)
    fixed = {key: truth[key] for key in ("bias_sd_visual",) if key in truth}
    model = cf.Model(name, {key: cf.Free() for key in truth} | fixed)

    objective = Objective(Binding(model, trials, fitting=True))
    point = objective.binding.space.starts(2)[1]
    steps = 1e-6 * np.eye(len(point))
    logs, slopes = objective.engine.scores(
        np.concatenate([[point], point + steps, point - steps]), objective.cases, 2
    )
    up, down = np.split(logs[1:].sum(axis=1), 2)
    assert slopes[0].sum(axis=1) == pytest.approx((up - down) / 2e-6, rel=1e-3, abs=1e-3)

    fit = cf.fit(model, trials, starts=None if observer.gaussian else 2).record()
    assert fit.diagnostics.converged
    for key, value in truth.items():
        estimate = fit.estimates[key]
        margin = 0.4 * (estimate.high - estimate.low)
        assert estimate.low - margin <= value <= estimate.high + margin, key
    assert not set(fit.diagnostics.undetermined) & {"rate", "retention", "mapping_sd", "bias_sd_auditory"}


@pytest.mark.slow
def test_an_aftereffect_that_does_not_learn_is_causal_inference():
    static = {name: value for name, value in AFTEREFFECT.items() if name not in ("rate", "retention")}
    model = cf.Model("aftereffect", AFTEREFFECT | {"rate": 0, "lapse": 0.03})
    table = cf.simulate(model, pairs(100), 1, tasks=["resp_auditory", "same"])
    assert cf.loglik(model, table) == pytest.approx(
        cf.loglik(cf.Model("causal", static | {"lapse": 0.03}), table)
    )


def test_ghahramanis_rule_is_a_tie():
    tied = REMAPPING | {"bias_sd_visual": "sigma_visual", "bias_sd_auditory": "sigma_auditory"}
    rival = cf.Model("remapping-ghahramani", NOISE | {"coupling_sd": 2.5})
    table = cf.simulate(rival, pairs(60), 1)
    assert cf.loglik(rival, table) == pytest.approx(cf.loglik(cf.Model("remapping", tied), table), abs=1e-9)


def test_only_the_ratio_of_the_bias_priors_is_fitted():
    trials = cf.simulate(cf.Model("remapping", REMAPPING), pairs(400), 1) * 1000
    fits = cf.fit("remapping", trials)
    fit = fits.record()
    assert cf.loglik(fits.fitted_model(), trials) == pytest.approx(fit.loglik)
    assert set(fits.figures()) == {"course", "curves"}
    assert fit.estimates["bias_sd_visual"].bounds is None
    assert fit.estimates["bias_share_auditory"].value == pytest.approx(0.8, abs=0.05)


def test_a_drift_gives_the_gain_of_the_steady_kalman_filter():
    variance = 1.0
    for _ in range(500):
        variance = variance * 16 / (variance + 16) + 0.7**2
    model = cf.Model("kalman", {"mapping_sd": 0, "drift_sd": 0.7, "sigma_feedback": 4})
    assert cf.predict(model, pd.DataFrame({"rotation": [1]}))["kalman_gain"][0] == pytest.approx(
        variance / (variance + 16)
    )


def test_a_learned_coupling_settles_near_the_spread_of_the_disparities():
    model = cf.Model("learned-coupling", NOISE | {"coupling_sd": 12, "rate": 0.01})
    for spread in (4, 25):
        design = pd.DataFrame(
            {"stim_visual": np.random.default_rng(0).normal(0, spread, 2500), "stim_auditory": 0}
        )
        late = cf.predict(model, design)["state_log_coupling_sd"][1500:]
        assert np.exp(late.mean()) == pytest.approx(spread, rel=0.15)


def test_order_matters_and_a_missing_answer_still_teaches():
    table = cf.simulate(KALMAN, reaches(100), 1)
    assert cf.loglik(KALMAN, table[::-1]) < cf.loglik(KALMAN, table) - 20
    design = pd.DataFrame({"rotation": [20.0] * 4, "reach": np.nan})
    assert cf.states(KALMAN, design)["state_discrepancy"].to_numpy() == pytest.approx([0, 4, 7.04, 9.3504])


def test_the_state_resets_only_on_the_named_column_and_with_each_participant():
    table = cf.simulate(KALMAN, reaches(90), 1).assign(session=np.repeat(["a", "b", "a"], 30))
    apart = sum(cf.loglik(KALMAN, table[start : start + 30]) for start in (0, 30, 60))
    assert cf.loglik(KALMAN.replace(reset="Session"), table) == pytest.approx(apart)
    assert cf.loglik(KALMAN, table) > apart + 5
    interleaved = reaches(90).loc[np.repeat(range(90), 2)].assign(participant=["x", "y"] * 90)
    found = cf.predict(KALMAN, interleaved)["mean_reach"].to_numpy()
    assert found == pytest.approx(np.repeat(cf.predict(KALMAN, reaches(90))["mean_reach"].to_numpy(), 2))


def test_feedback_noise_by_condition_is_recovered_and_saved_with_its_states(tmp_path):
    design = reaches(600).assign(
        blur=np.repeat([1, 3, 1, 3], 150), trial=np.arange(600) * 2, session=1, note="x"
    )
    design["blur"] = design["blur"].where(design["feedback"] == 1)
    truth = KALMAN.replace(params=ONE_STATE | {"sigma_feedback": "3 * blur"})
    model = cf.Model(
        "kalman", {"sigma_feedback": cf.Free(by="blur"), "retention": cf.Free()}, reset="session"
    )
    fits = cf.fit(model, cf.simulate(truth, design, 1))
    gains = [fits.record().estimates[f"kalman_gain[blur={blur}]"].value for blur in (1, 3)]
    assert gains == pytest.approx([4 / 13, 4 / 85], abs=0.02)
    fits.save(tmp_path / "out")
    loaded = cf.load(tmp_path / "out")
    assert cf.loglik(loaded.fitted_model(), loaded.trials) == pytest.approx(fits.record().loglik)
    saved = pd.read_csv(tmp_path / "out" / "states.csv")
    assert saved["state_discrepancy"].to_numpy() == pytest.approx(
        loaded.states()["state_discrepancy"].to_numpy()
    )
    assert set(saved) & {"reach", "rotation", "trial", "note"} == {"reach", "rotation", "trial"}
    assert (tmp_path / "out" / "figures" / "course-1.png").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"trial": [1, 2, 4, 3, 5, 9]}, 'row 3, column "trial": 3 comes after 4'),
        ({"trial": [1, 2, 2, 3, 5, 9]}, 'row 2, column "trial": 2 comes twice'),
        ({"trial": [1, 2, 3, 1, 2, 3]}, "--reset"),
        ({"count": 2}, "not counts"),
        ({"feedback": "blurred"}, 'column "feedback".*yes or no'),
        ({"clamp": 5}, 'column "clamp".*beside a rotation'),
        ({"rotation": "30deg"}, 'column "rotation".*not a number'),
    ],
)
def test_rows_that_are_no_sequence_are_refused(changes, message):
    with pytest.raises(cf.InputError, match=message):
        cf.loglik(
            KALMAN, pd.DataFrame({"rotation": [10.0] * 6, "reach": np.linspace(0, -5, 6)}).assign(**changes)
        )


def test_models_and_trials_that_do_not_go_together_are_refused():
    table = cf.simulate(KALMAN, reaches(30).assign(trial=range(30)), 1, repeats=2)
    assert list(table["trial"]) == list(range(1, 61))
    for model, trials, message in [
        ("fusion", table, '"kalman"'),
        ("kalman", DESIGN.assign(resp_visual=1.0), "rotation and reach"),
        (cf.Model("kalman", {"motor_sd": 0}), table, "motor_sd"),
        ("remapping", DESIGN.assign(test_visual=1.0, chose_test=1), "two intervals"),
        (KALMAN.replace(reset="sesion"), table.assign(session=1), 'Did you mean "session"'),
    ]:
        with pytest.raises(cf.InputError, match=message):
            cf.fit(model, trials)


def test_a_reaching_file_keeps_its_clamp_trials_or_says_why_it_cannot(tmp_path):
    file = tmp_path / "reaches.csv"
    file.write_text("Pilot 1\nTrial;Rotation;Reach;Note\n;;;welcome\n1;0;1,5;\n2;;;\n\n3;;-2,5;\n")
    table = cf.read_trials(file, absent=0).table
    assert table[["rotation", "resp_reach"]].fillna(99).to_numpy().tolist() == [
        [0, 1.5],
        [99, 99],
        [99, -2.5],
    ]
    file.write_text("block,rotation,reach\n1,0,1\n2,,\n2,,2\n")
    with pytest.raises(cf.InputError, match=r"row 3.*no trial at all"):
        cf.read_trials(file)
    file.write_text("rotation,reach\n0,1\n,\n,2\n")
    with pytest.raises(cf.InputError, match="could be an error-clamp trial"):
        cf.read_trials(file)


@pytest.mark.slow
@pytest.mark.parametrize(("change", "value"), [("shift_auditory", 3), ("sigma_auditory", 8)])
def test_before_and_after_finds_the_parameter_that_changed(change, value):
    usual = A8 | {"shift_visual": 1.0, "shift_auditory": -1.0}
    phases = {"pre": usual, "exposure": usual | {"p_common": 1}, "post": usual | {change: value}}
    trials = pd.concat(
        cf.simulate(cf.Model("causal-matching", params), DESIGN.assign(block=name), seed, repeats=10)
        for seed, (name, params) in enumerate(phases.items())
    )
    found = cf.what_changed("causal-matching", trials, "block", "pre", "post")
    best = found.table.set_index("changed").loc[found.ranking["changed"][0]]
    assert f"the change is in {change}" in repr(found)
    assert best["after"] - best["before"] == pytest.approx(value - usual[change], abs=0.8)
    assert len(found.fits.trials.table) == 2 * len(trials) // 3


@pytest.mark.slow
def test_before_and_after_tries_a_parameter_with_levels_and_leaves_out_a_dropout():
    design = pd.concat(
        DESIGN.assign(noise=noise, block=block) for noise in (1, 2) for block in ("pre", "post")
    )
    truth = {"sigma_visual": "noise * where(block == 'post', 3, 1)", "sigma_auditory": 5, "coupling_sd": 6}
    trials = cf.simulate(cf.Model("coupling", truth), design, 1, repeats=3).assign(participant="a")
    trials = pd.concat([trials, trials.query("block == 'pre'").assign(participant="b")])
    found = cf.what_changed(
        cf.Model("coupling", {"sigma_visual": cf.Free(by="noise")}), trials, "block", "pre", "post"
    )
    assert found.ranking.loc[0, ["changed", "before", "after"]].tolist() == [
        "sigma_visual",
        pytest.approx(1.5, rel=0.2),
        pytest.approx(4.5, rel=0.2),
    ]
    assert set(found.table["participant"]) == {"a"}


def test_one_slip_does_not_decide_a_cross_validated_score():
    clean = cf.read_trials(cf.simulate(KALMAN, reaches(200), 1), response_range=ENDS)
    slipped = cf.read_trials(
        clean.table.assign(resp_reach=np.where(np.arange(200) == 90, 59, clean.table["resp_reach"])),
        response_range=ENDS,
    )
    scores = [
        cf.fit(cf.Model("kalman", {"retention": 0.96}), each, folds=4).record().cv_loglik
        for each in (clean, slipped)
    ]
    assert scores[0] - 12 < scores[1] < scores[0]


def test_a_shared_rate_is_not_fitted_when_each_cue_has_its_own():
    model = cf.Model("aftereffect", {"rate_visual": 0, "rate_auditory": cf.Free()})
    free = Binding(model, cf.read_trials(pairs(20)), fitting=True).definitions.free
    assert {name for name in free if "rate" in name} == {"rate_auditory"}


def test_reaches_with_the_other_sign_are_pointed_out():
    table = cf.simulate(KALMAN, reaches(200), 1)
    assert "follow the rotation" in cf.describe(table.assign(reach=-table["reach"])).summary
    assert "follow the rotation" not in cf.describe(table).summary


@pytest.mark.slow
def test_two_states_fit_real_reaches_better_and_show_the_rebound(shared, examples):
    config, file = (
        cf.load_config(examples / "reach-adaptation.toml"),
        shared / "data/reach-adaptation/trials.csv",
    )
    trials = cf.read_trials(file)
    fits = cf.fit(config.build_models(trials), trials)
    assert fits.ranking["model"][0] == "two states"
    late, first = {}, {}
    for model in ("one state", "two states"):
        courses = [
            cf.predict(fits.fitted_model(who, model), own)["mean_reach"]
            for who, own in trials.by_participant.items()
        ]
        first[model], late[model] = np.mean(courses, axis=0)[144], np.mean(courses, axis=0)[154:].mean()
    assert first["two states"] < -10
    assert late["one state"] < -10 < 0 < late["two states"]


def test_two_states_rebound_in_a_clamp():
    design = pd.DataFrame({"rotation": [-30] * 100 + [30] * 8 + [np.nan] * 20})
    reach = cf.predict(cf.Model("kalman-two-state", TWO_STATES), design)["mean_reach"]
    assert reach[108] < 0 < reach[127]
