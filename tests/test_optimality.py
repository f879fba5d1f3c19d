import numpy as np
import pandas as pd
import pytest

import cuefit as cf

NOISE = {"sigma_visual": 3, "sigma_haptic": 4, "prior_sd": np.inf, "lapse": 0.01}
STEPS = np.linspace(-8, 8, 9)
STANDARDS = [(0, np.nan), (np.nan, 0), (-2, 2), (0, 0), (2, -2)]


def design(task):
    shown = np.array([(v, h, step) for v, h in STANDARDS for step in STEPS])
    standard, step = shown[:, :2], shown[:, 2:]
    if task != "two-interval":
        return pd.DataFrame(standard + step, columns=["stim_visual", "stim_haptic"])
    columns = ["stim_visual", "stim_haptic", "test_visual", "test_haptic"]
    return pd.DataFrame(np.hstack([standard, 0 * standard + step]), columns=columns)


@pytest.mark.parametrize("task", ["side", "two-interval", "estimate"])
@pytest.mark.parametrize(("assumed", "weight"), [(3, 0.64), (8, 0.2)])
def test_thresholds_and_weights_of_good_and_bad_fusers(task, assumed, weight):
    model = cf.Model("fusion", NOISE | {"assumed_sigma_visual": assumed})
    test = cf.optimal_fusion(cf.simulate(model, design(task), 2, tasks=task, repeats=300))
    observed = np.hypot(3 * weight, 4 * (1 - weight))
    truths = [3, 4, 2.4, observed, observed / 2.4, 0.64, weight]
    halves = (test.table["hi"] - test.table["lo"]) / 2
    assert (halves < 0.06 + 0.1 * test.table["value"]).all()
    assert (abs(test.table["value"] - truths) < 1.7 * halves).all()
    assert ((test.table["lo"] < truths) & (test.table["hi"] > truths)).sum() >= 5
    assert len(test.figure().axes) == 3


def test_without_conflict_there_is_no_observed_weight_and_without_one_cue_trials_no_test():
    trials = cf.simulate(cf.Model("fusion", NOISE), design("side"), 0, tasks="side", repeats=50)
    agreeing = trials[~(abs(trials["stim_visual"] - trials["stim_haptic"]) > 0)]
    assert "weight observed" not in set(cf.optimal_fusion(agreeing).table["measure"])
    with pytest.raises(cf.InputError, match="visual alone"):
        cf.optimal_fusion(trials.dropna())


@pytest.mark.parametrize("seed", range(3))
def test_motor_noise_does_not_pass_for_a_failure_to_fuse(seed):
    noise = NOISE | {"sigma_visual": 4, "motor_sd": 3}
    test = cf.optimal_fusion(cf.simulate(cf.Model("fusion", noise), design("estimate"), seed, repeats=60))
    ratio = test.table.set_index("measure").loc["threshold ratio"]
    assert ratio["lo"] <= 1 < 1.1 < ratio["value"]
    assert not ratio["determined"]
    assert "motor noise" in " ".join(str(test).split())
