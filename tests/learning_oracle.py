"""The models that learn, in plain NumPy from their equations. It shares no code with cuefit.

Each `*_step` takes arrays of states and standard normal draws, and gives (percepts, "same", next states).
"""

import numpy as np
from oracle import two_cues
from scipy.special import ndtr
from scipy.stats import multivariate_normal, norm

CUES = ("visual", "auditory")


def kalman_step(p, state, row, draws, slips):
    gain = p["mapping_sd"] ** 2 / (p["mapping_sd"] ** 2 + p["sigma_feedback"] ** 2)
    aim = p.get("reach_bias", 0) - state[0] - state[1]
    cursor = row.get("clamp", 0) if np.isnan(row["rotation"]) else aim + slips[0] + row["rotation"]
    change = gain * (cursor + p["sigma_feedback"] * draws[0]) * row.get("feedback", 1)
    slow = p.get("slow_share", 0)
    fast = p.get("retention", 1) * state[0] + (1 - slow) * change
    return [aim], None, [fast, p.get("slow_retention", 1) * state[1] + slow * change]


def _measured(p, row, draws):
    return [row[f"stim_{cue}"] + p[f"sigma_{cue}"] * z for cue, z in zip(CUES, draws, strict=False)]


def _integrated(p, x, width, centre=0):
    """The two signals, under a coupling prior about `centre`."""
    v, a = (p[f"sigma_{cue}"] ** 2 for cue in CUES)
    surplus = (x[0] - x[1] - centre) / (v + a + width**2)
    return x[0] - v * surplus, x[1] + a * surplus


def _both(row):
    return not np.isnan(row["stim_visual"] + row["stim_auditory"])


def remapping_step(p, state, row, draws, slips):
    signals = _measured(p, row, draws)
    if _both(row):
        signals = _integrated(p, signals, p["coupling_sd"], state[0] - state[1])
        v, a = (p[f"bias_sd_{cue}"] ** 2 for cue in CUES)
        left = (signals[0] - signals[1]) / (v + a + p.get("world_sd", 0) ** 2)
        state = [left * v, -left * a]
    return [signals[0] - state[0], signals[1] - state[1]], None, state


def learned_coupling_step(p, state, row, draws, slips):
    """The state is the coupling's variance, less that at the start."""
    x, variance = _measured(p, row, draws), p["coupling_sd"] ** 2 + state[0]
    if not _both(row):
        return x, None, state
    percepts = _integrated(p, x, np.sqrt(variance))
    doubt = 1 / (1 / variance + 1 / (p["sigma_visual"] ** 2 + p["sigma_auditory"] ** 2))
    change = p["rate"] * ((percepts[0] - percepts[1]) ** 2 + doubt - variance)
    return percepts, None, [state[0] + change, state[1]]


def aftereffect_step(p, state, row, draws, slips, rule="averaging", raw=False):
    x = [value + shift for value, shift in zip(_measured(p, row, draws), state, strict=True)]
    kept = [p["retention"] * shift for shift in state]
    common, fused, apart = two_cues(p, *x)
    if not _both(row):
        return apart, None, kept
    same = ndtr(draws[2]) < common if rule == "matching" else common > 0.5
    share = common if rule == "averaging" else same
    percepts = [share * fused + (1 - share) * own for own in apart]
    goals = x[::-1] if raw else percepts
    return percepts, same, [k + p["rate"] * (goal - own) for k, goal, own in zip(kept, goals, x, strict=True)]


def _columns(table):
    return ["reach"] if "rotation" in table else [f"resp_{cue}" for cue in CUES]


def dense_moments(step, p, table):
    """The mean and covariance of every report, for a linear model: each noise is followed by itself."""
    columns, size = _columns(table), 4 * len(table)
    noise = np.concatenate([np.zeros((size, 1)), np.eye(size)], axis=1).reshape(len(table), 4, -1)
    state, reports = [np.zeros(size + 1)] * 2, []
    for row, draws in zip(table.to_dict("records"), noise, strict=True):
        slips = p.get("motor_sd", 0) * draws[2:]
        percepts, _, state = step(p, state, row, draws, slips)
        reports += [percept + slip for _, percept, slip in zip(columns, percepts, slips, strict=False)]
    reports = np.array(reports)
    loadings = reports[:, 1:] - reports[:, :1]
    return reports[:, 0], loadings @ loadings.T


def dense_loglik(step, p, table):
    mean, covariance = dense_moments(step, p, table)
    reports = table[_columns(table)].to_numpy().ravel()
    given = ~np.isnan(reports)
    return multivariate_normal(mean[given], covariance[np.ix_(given, given)]).logpdf(reports[given])


def particle_loglik(step, p, table, ends, size, *, joint=True, levels=None, seed=0):
    """A bootstrap particle filter. Unless `joint`, it scores each of a trial's answers by itself."""
    rng, motor, lapse = np.random.default_rng(seed), p["motor_sd"], p.get("lapse", 0)
    state, total = [np.zeros(size)] * 2, 0
    edges = levels and np.array([-np.inf, *(np.array(levels[1:]) + levels[:-1]) / 2, np.inf])
    for row in table.to_dict("records"):
        draws, slips = rng.standard_normal((3, size)), motor * rng.standard_normal((2, size))
        percepts, same, after = step(p, state, row, draws, slips)
        chances = []
        for column, percept in zip(_columns(table), percepts, strict=True):
            if np.isnan(report := row.get(column, np.nan)):
                continue
            if levels:
                low, high = edges[levels.index(report) :][:2]
                meant, guess = ndtr((high - percept) / motor) - ndtr((low - percept) / motor), 1 / len(levels)
                if column == "reach":  # its motor noise is seen, so it must be the one that was drawn
                    meant = (low < percept + slips[0]) & (percept + slips[0] < high)
            else:
                meant, guess = norm.pdf(report, percept, motor), 1 / (ends[1] - ends[0])
            chances.append((1 - lapse) * meant + lapse * guess)
            if column == "reach" and not levels:
                slipped = rng.random(size) * chances[-1] < lapse * guess
                after = step(p, state, row, draws, [np.where(slipped, slips[0], report - percept)])[2]
        if not np.isnan(row.get("same", np.nan)):
            chances.append((1 - lapse) * (same == row["same"]) + lapse / 2)
        weights = np.prod([np.ones(size), *chances], axis=0)
        total += np.log(weights.mean()) if joint else sum(np.log(chance.mean()) for chance in chances)
        kept = np.searchsorted(weights.cumsum() / weights.sum(), (np.arange(size) + rng.random()) / size)
        state = [np.broadcast_to(each, size)[kept.clip(max=size - 1)] for each in after]
    return total
