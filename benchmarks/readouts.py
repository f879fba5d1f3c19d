"""How often the intervals of read-outs cover the truth: python benchmarks/readouts.py [PEOPLE] [STUDY ...]

Answers are drawn in plain NumPy, and the true read-outs come from the same formulas by root finding.
"""

import sys

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.stats import norm

import cuefit as cf


def window(rng):
    """Yes/no simultaneity: 11 asynchronies, 20 times each, in two conditions whose centres differ."""
    sd, criterion, lapse = rng.uniform(50, 120), rng.uniform(130, 280), rng.uniform(0, 0.08)
    shifts = rng.uniform(-60, 60, 2)

    def chance(measured):
        within = norm.cdf((criterion - measured) / sd) - norm.cdf((-criterion - measured) / sd)
        return lapse / 2 + (1 - lapse) * within

    x, phase = np.tile(np.arange(-500, 501, 100), 20), np.repeat([0, 1], 110)
    trials = {"stim_asynchrony": x, "phase": phase, "same": 1 * (rng.random(220) < chance(x + shifts[phase]))}
    half = brentq(lambda measured: chance(measured) - 0.5, 0, 1000)
    truth = {"window": 2 * half, "pss[phase=0]": -shifts[0], "pss difference": shifts[0] - shifts[1]}
    truth |= {"window_low[phase=0]": -shifts[0] - half, "window_high[phase=0]": half - shifts[0]}
    return cf.Model("timing-criterion", {"shift_asynchrony": cf.Free(by="phase")}), trials, truth


def psychometric(rng):
    """Left or right: 9 stimuli, 20 times each, in each of two conditions whose noise differs."""
    sds, bias, lapse = rng.uniform(1.5, 4, 2), rng.uniform(-2, 2), rng.uniform(0, 0.06)
    x, noise = np.tile(np.linspace(-10, 10, 9), 40), np.repeat([0, 1], 180)
    right = rng.random(360) < lapse / 2 + (1 - lapse) * norm.cdf((x - bias) / sds[noise])
    jnds = sds * norm.ppf((0.75 - lapse / 2) / (1 - lapse))
    truth = {
        "pse": bias,
        "jnd[noise=0]": jnds[0],
        "jnd difference": jnds[1] - jnds[0],
        "ratio": jnds[1] / jnds[0],
    }
    params = {"prior_mean": 0, "prior_sd": np.inf, "side_bias": cf.Free(), "sigma_x": cf.Free(by="noise")}
    model = cf.Model("fusion", params, readouts={"ratio": "jnd[noise=1] / jnd[noise=0]"})
    return model, {"stim_x": x, "noise": noise, "side": np.where(right, 1, -1)}, truth


def kalman(rng):
    """160 reaches, under rotations of 0, 30, −30 and 0 degrees."""
    gain, seen, motor = rng.uniform(0.08, 0.4), rng.uniform(1, 5), rng.uniform(2, 5)
    rotation, state, reaches = np.repeat([0.0, 30, -30, 0], 40), 0.0, []
    for turn in rotation:
        reaches.append(motor * rng.normal() - state)
        state += gain * (reaches[-1] + turn + seen * rng.normal())
    return cf.Model("kalman"), {"rotation": rotation, "reach": reaches}, {"kalman_gain": gain}


def coverage(study, people):
    rows = []
    for seed in range(people):
        model, trials, truth = study(np.random.default_rng(seed))
        fit = cf.fit(model, pd.DataFrame(trials), workers=1, progress=False).record()
        estimates = fit.estimates | {f"{each.readout} difference": each.estimate for each in fit.differences}
        for name, value in truth.items():
            own = estimates[name]
            rows.append((name, own.low <= value <= own.high, own.high < value, own.low > value))
    return (
        pd.DataFrame(rows, columns=["read-out", "covered", "too low", "too high"]).groupby("read-out").mean()
    )


if __name__ == "__main__":
    people = int(sys.argv[1]) if sys.argv[1:] else 400
    for study in (window, psychometric, kalman):
        if study.__name__ in sys.argv[2:] or not sys.argv[2:]:
            print(
                f"{study.__name__}, {people} people\n{coverage(study, people).map('{:.1%}'.format)}",
                flush=True,
            )
