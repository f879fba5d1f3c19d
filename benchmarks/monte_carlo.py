"""Fits by Monte Carlo in plain NumPy, as the field makes them. They share no code with cuefit.

At each step, every condition is simulated afresh from the same 10,000 draws, and continuous answers are
smoothed. A learner has a particle filter instead. Powell's method searches from one start, as in bcitoolbox.
"""

import sys
from functools import wraps
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import minimize
from scipy.special import expit, logit, ndtr

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import body_oracle
from learning_oracle import particle_loglik
from oracle import CUES, two_cues

DRAWS, PARTICLES, BINS = 10_000, 1000, 400
ANSWERS = ("resp_", "side", "same", "rating", "chose_test")
SOURCES = np.linspace(-60, 60, 121)


def search(loglik, truth):
    """The start and the bounds are set around the truth, which a real user would not know."""
    bounds = {name: (value / 4, value * 8) for name, value in truth.items()}
    bounds |= {name: (0.01, 0.99) for name in truth if name.startswith(("p_", "retention", "rate"))}
    bounds |= {name: (value - 5, value + 6) for name, value in truth.items() if value <= 0}
    bounds["lapse"] = (1e-4, 0.3)
    start = [np.clip(1.3 * value, *bounds[name]) for name, value in truth.items()]

    def cost(values):
        with np.errstate(all="ignore"):
            return -np.nan_to_num(loglik(dict(zip(truth, values, strict=True))), nan=-1e12)

    found = minimize(cost, start, method="Powell", bounds=list(bounds.values()))
    return dict(zip(truth, found.x, strict=True))


def fit_trials(observe, table, truth, fixed):
    """`observe(p, condition, draws)` gives a condition's simulated answers, by column."""
    asked = [column for column in table if column.startswith(ANSWERS)]
    shown = [column for column in table if column not in asked]
    conditions = [
        (dict(zip(shown, key, strict=True)), {column: rows[column].dropna().to_numpy() for column in asked})
        for key, rows in table.groupby(shown, dropna=False)
    ]
    ends = {column: (table[column].min(), table[column].max()) for column in asked}
    draws = np.random.default_rng(0).standard_normal((6, DRAWS))

    def loglik(p):
        total = 0
        for condition, answers in conditions:
            simulated = observe(fixed | p, condition, draws)
            for column, given in answers.items():
                if len(given):
                    chances = _smoothed if column.startswith("resp_") else _counted
                    meant, guess = chances(simulated[column], given, *ends[column])
                    total += np.log((1 - p["lapse"]) * meant + p["lapse"] * guess).sum()
        return total

    return search(loglik, truth)


def fit_sequence(step, table, truth, fixed, *, joint=True):
    reports = table.filter(regex="^(resp_|reach)")
    ends = reports.min(axis=None), reports.max(axis=None)
    return search(lambda p: particle_loglik(step, fixed | p, table, ends, PARTICLES, joint=joint), truth)


def _smoothed(simulated, given, low, high):
    counts, edges = np.histogram(simulated, BINS, (low, high))
    width = edges[1] - edges[0]
    density = gaussian_filter1d(counts / DRAWS / width, max(0.9 * simulated.std() * DRAWS**-0.2 / width, 0.5))
    return np.interp(given, edges[1:] - width / 2, density), 1 / (high - low)


def _counted(simulated, given, low, high):
    shares = np.bincount(np.clip(simulated - low, 0, high - low).astype(int), minlength=int(high - low) + 1)
    return shares[(given - low).astype(int)] / DRAWS, 1 / (2 if high == 1 else high - low + 1)


def _measured(p, condition, draws, interval="stim"):
    return [
        condition.get(f"{interval}_{cue}", np.nan) + p[f"sigma_{cue}"] * z
        for cue, z in zip(CUES, draws, strict=False)
    ]


def _alone(x):
    return np.isnan(x[0][0] + x[1][0])


def _reports(percepts):
    return {f"resp_{cue}": percept for cue, percept in zip(CUES, percepts, strict=True)}


def _sides(percepts):
    return {f"side_{cue}": np.sign(percept) for cue, percept in zip(CUES, percepts, strict=True)}


def _fused(x, variances):
    return (x[0] * variances[1] + x[1] * variances[0]) / sum(variances)


def _variances(p):
    return [p[f"sigma_{cue}"] ** 2 for cue in CUES]


def _log_normal(x, variance):
    return -(x**2 / variance + np.log(variance)) / 2


def causal(p, condition, draws):
    """Model averaging."""
    x = _measured(p, condition, draws)
    if _alone(x):
        return _sides(x)
    common, fused, apart = two_cues(p, *x)
    return _sides([own + common * (fused - own) for own in apart]) | {"same": common > 0.5}


def causal_rating(p, condition, draws):
    felt = p["rating_slope"] * two_cues(p, *_measured(p, condition, draws))[0] + draws[2]
    cuts = np.cumsum([p["rating_cut"], *(p[name] for name in p if name.startswith("rating_gap"))])
    return {"rating_same": np.searchsorted(cuts, felt) - 3}


def fixed_criterion(p, condition, draws):
    x = _measured(p, condition, draws)
    same = abs(x[0] - x[1]) < p["criterion"]
    return _sides(np.where(same, _fused(x, _variances(p)), x)) | {"same": same}


def switching(p, condition, draws):
    x, (visual, auditory) = _measured(p, condition, draws), _variances(p)
    return _reports(x if _alone(x) else [np.where(ndtr(draws[2]) < auditory / (visual + auditory), *x)] * 2)


def coupling(p, condition, draws):
    x, (visual, auditory) = _measured(p, condition, draws), _variances(p)
    surplus = 0 if _alone(x) else (x[0] - x[1]) / (visual + auditory + p["coupling_sd"] ** 2)
    return _reports([x[0] - visual * surplus, x[1] + auditory * surplus])


def _compared(percept):
    @wraps(percept)
    def observe(p, condition, draws):
        both = _measured(p, condition, draws), _measured(p, condition, draws[2:], "test")
        standard, test = (np.fmax(*x) if _alone(x) else percept(p, x) for x in both)
        return {"chose_test": test > standard}

    return observe


@_compared
def fusion(p, x):
    return _fused(x, _variances(p))


@_compared
def robust_likelihood(p, x):
    """Model averaging, with sight as the cue that can be an outlier."""
    usual = _variances(p)
    wide = [usual[0] + p["outlier_sd_visual"] ** 2, usual[1]]
    odds = logit(p["p_outlier"]) + _log_normal(x[0] - x[1], sum(wide)) - _log_normal(x[0] - x[1], sum(usual))
    return _fused(x, usual) + expit(odds) * (_fused(x, wide) - _fused(x, usual))


def asynchrony(p, condition, draws):
    sd = p[f"sigma_asynchrony[noise={condition['noise']:g}]"]
    x = condition["stim_asynchrony"] + sd * draws[0]
    odds = logit(p["p_common"]) + _log_normal(x, sd**2) - _log_normal(x, sd**2 + p["prior_sd"] ** 2)
    return {"same": odds > 0}


def body(name, p, condition, draws):
    """Model averaging."""
    chances, hands, places = body_oracle.observe(name, p, condition, draws[:5])
    return {"resp_body_x": (chances * hands).sum(axis=0), "resp_body_skin": (chances * places).sum(axis=0)}


def growing_noise(p, condition, draws):
    """Model averaging by sums over the source, with noise that grows with the stimulus."""

    def sd(cue, source):
        return p[f"sigma_{cue}"] * (1 + p[f"weber_{cue}"] * abs(source))

    prior = np.exp(_log_normal(SOURCES, p["prior_sd"] ** 2))
    prior /= prior.sum()
    shown = {cue: z for cue, z in zip(CUES, draws, strict=False) if not np.isnan(condition[f"stim_{cue}"])}
    x = {cue: condition[f"stim_{cue}"] + sd(cue, condition[f"stim_{cue}"]) * z for cue, z in shown.items()}
    own = {cue: np.exp(_log_normal(x[cue][:, None] - SOURCES, sd(cue, SOURCES) ** 2)) for cue in shown}
    percepts = {cue: each @ (prior * SOURCES) / (each @ prior) for cue, each in own.items()}
    if len(shown) == 2:
        both = own["visual"] * own["auditory"]
        one, two = both @ prior + 1e-300, (own["visual"] @ prior) * (own["auditory"] @ prior)
        common = expit(logit(p["p_common"]) + np.log(one / two))
        fused = both @ (prior * SOURCES) / one
        percepts = {cue: apart + common * (fused - apart) for cue, apart in percepts.items()}
    return {f"resp_{cue}": percept for cue, percept in percepts.items()}
