"""Designs and truths for the models that learn, shared by their tests and their benchmark."""

from functools import partial

import learning_oracle as oracle
import numpy as np
import pandas as pd

import cuefit as cf

ENDS = (-60, 60)
ONE_STATE = {"mapping_sd": 2, "sigma_feedback": 4, "retention": 0.96, "motor_sd": 3}
TWO_STATES = ONE_STATE | {"mapping_sd": 3, "retention": 0.7, "slow_share": 0.15, "slow_retention": 0.995}
NOISE = {"sigma_visual": 2, "sigma_auditory": 5, "motor_sd": 1.5}
REMAPPING = NOISE | {"coupling_sd": 2.5, "bias_sd_visual": 1, "bias_sd_auditory": 2}
LEARNED = NOISE | {"coupling_sd": 8, "rate": 0.3}
AFTEREFFECT = NOISE | {"p_common": 0.6, "prior_sd": 18, "rate": 0.2, "retention": 0.8}


def reaches(size, seed=0):
    """Blocks of rotation, with error clamps and trials without feedback."""
    rng = np.random.default_rng(seed)
    rotation = np.repeat(rng.choice([-25, 0, 25, np.nan], size), 20)[:size]
    return pd.DataFrame({"rotation": rotation, "feedback": 1 * (rng.random(size) > 0.15)})


def pairs(size, seed=0):
    """Blocks of disparity, small or large, with one-cue trials among them."""
    rng = np.random.default_rng(seed)
    place, kind = rng.uniform(-15, 15, size), rng.choice(3, size, p=[0.6, 0.1, 0.3])
    disparity = np.repeat(rng.choice([-12, -6, 0, 0, 6, 12], size), 15)[:size]
    stimuli = np.where(kind == 2, np.nan, place + disparity), np.where(kind == 1, np.nan, place)
    return pd.DataFrame(dict(zip(["stim_visual", "stim_auditory"], stimuli, strict=True)))


# For each model: its truth, its design, and its oracle.
CASES = {
    "kalman": (ONE_STATE, reaches, oracle.kalman_step),
    "kalman-two-state": (TWO_STATES, reaches, oracle.kalman_step),
    "remapping": (REMAPPING, pairs, oracle.remapping_step),
    "learned-coupling": (LEARNED, pairs, oracle.learned_coupling_step),
    "aftereffect": (AFTEREFFECT, pairs, oracle.aftereffect_step),
    "aftereffect-matching": (AFTEREFFECT, pairs, partial(oracle.aftereffect_step, rule="matching")),
    "aftereffect-selection": (AFTEREFFECT, pairs, partial(oracle.aftereffect_step, rule="selection")),
    "aftereffect-disparity": (AFTEREFFECT, pairs, partial(oracle.aftereffect_step, raw=True)),
}


def against_particles(name, size, particles, seed=0, levels=None):
    """cuefit's log likelihood of simulated trials with lapses, the particle filter's, and the answers."""
    truth, design, step = CASES[name]
    truth, judged = truth | {"lapse": 0.03}, name.startswith("aftereffect")
    model, scale = cf.Model(name, truth), {"levels": levels} if levels else {"response_range": ENDS}
    tasks = ["resp_auditory", "same"] if judged else ()
    table = cf.simulate(model, design(size, seed), seed, tasks=tasks, **scale)
    theirs = oracle.particle_loglik(step, truth, table, ENDS, particles, joint=not judged, levels=levels)
    answers = table.filter(regex="^(resp_|reach|same)").count().sum()
    return cf.loglik(model, cf.read_trials(table, **scale)), theirs, answers
