"""The models in plain NumPy, by brute force and in covariance form. It shares no code with cuefit."""

from functools import cache

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, ndtr, softmax
from scipy.stats import multivariate_normal, norm

CUES = ("visual", "auditory")


def two_cues(p, x_visual, x_auditory):
    """Körding et al. (2007): the posterior of one cause, the fused estimate, and the two separate ones."""
    v, a, w = p["sigma_visual"] ** 2, p["sigma_auditory"] ** 2, p["prior_sd"] ** 2
    mean = p.get("prior_mean", 0)
    dv, da = x_visual - mean, x_auditory - mean
    determinant = v * a + v * w + a * w
    one = -((dv - da) ** 2 * w + dv**2 * a + da**2 * v) / determinant / 2 - np.log(determinant) / 2
    two = -(dv**2 / (v + w) + da**2 / (a + w)) / 2 - np.log((v + w) * (a + w)) / 2
    common = expit(one - two + np.log(p["p_common"] / (1 - p["p_common"])))
    fused = mean + (dv / v + da / a) / (1 / v + 1 / a + 1 / w)
    return common, fused, (mean + dv * w / (v + w), mean + da * w / (a + w))


def _true_means(p, stimuli):
    return [p.get(f"gain_{c}", 1) * s + p.get(f"shift_{c}", 0) for c, s in zip(CUES, stimuli, strict=True)]


def _branches(rule, p, x, cue):
    """The possible percepts at measurements x, each with its chance."""
    common, fused, separate = two_cues(p, *x)
    if rule == "averaging":
        return [(common * fused + (1 - common) * separate[cue], np.ones_like(common))]
    chance = common if rule == "matching" else 1.0 * (common > 0.5)
    return [(fused, chance), (separate[cue] + 0 * fused, 1 - chance)]


@cache
def _turned_grid(size=900):
    """Two standard normal variables on a turned square grid, and the mass of each point."""
    first, second = np.reshape(np.meshgrid(*[np.linspace(-6.5, 6.5, size)] * 2), (2, -1))
    turned = first * np.cos(0.55) - second * np.sin(0.55), first * np.sin(0.55) + second * np.cos(0.55)
    return turned, softmax(-(first**2 + second**2) / 2)


def _binned(percepts, masses, step):
    """Each mass is shared between the two nearest multiples of `step`, which keeps its mean."""
    below = np.floor(percepts / step)
    upper, places = masses * (percepts / step - below), (below - below.min()).astype(int)
    shared = np.append(np.bincount(places, masses - upper), 0) + np.bincount(places + 1, upper)
    return step * (below.min() + np.arange(len(shared))), shared


def _percept_masses(rule, p, stimuli, cue):
    """Percepts and their masses, from a grid of measurements."""
    turned, mass = _turned_grid()
    x = [m + p[f"sigma_{c}"] * z for m, c, z in zip(_true_means(p, stimuli), CUES, turned, strict=True)]
    percepts, chances = zip(*_branches(rule, p, x, cue), strict=True)
    return np.ravel(percepts), np.ravel(np.array(chances) * mass)


def _sharp_density(rule, p, stimuli, cue, reports):
    """With no motor noise: a sum over one measurement, solving for the other by bisection."""
    means, sds = _true_means(p, stimuli), [p[f"sigma_{c}"] for c in CUES]
    z, total = np.linspace(-7, 7, 3001)[:, None], 0
    for branch in range(1 if rule == "averaging" else 2):
        solved = int(np.argmin(sds)) if rule != "averaging" and branch == 0 else cue
        other = means[1 - solved] + sds[1 - solved] * z

        def at(own, branch=branch, solved=solved, other=other):
            return _branches(rule, p, (own, other) if solved == 0 else (other, own), cue)[branch]

        root, step = means[solved] + np.zeros((len(z), len(reports))), 16 * sds[solved]
        for _ in range(26):
            root, step = root + step * np.sign(reports - at(root)[0]), step / 2
        nudge = 1e-5 * sds[solved]
        slope = (at(root + nudge)[0] - at(root - nudge)[0]) / (2 * nudge)
        height = norm.pdf(root, means[solved], sds[solved]) * at(root)[1] / np.maximum(slope, 1e-12)
        total = total + (softmax(-(z**2) / 2) * height).sum(axis=0)
    return total


def _one_cue(p, stimuli, cue):
    shrink = p["prior_sd"] ** 2 / (p["prior_sd"] ** 2 + p[f"sigma_{CUES[cue]}"] ** 2)
    mean = shrink * _true_means(p, stimuli)[cue] + (1 - shrink) * p.get("prior_mean", 0)
    return mean, np.hypot(shrink * p[f"sigma_{CUES[cue]}"], p.get("motor_sd", 0))


def loglik(rule, p, table, response_range=None, levels=None):
    """Separate reports of two cues, continuous or on levels."""
    motor, lapse, total = p.get("motor_sd", 0), p.get("lapse", 0), 0
    for stimuli, rows in table.groupby(["stim_visual", "stim_auditory"], dropna=False):
        for cue, name in enumerate(CUES):
            reports = rows[f"resp_{name}"].dropna().to_numpy()
            if not len(reports):
                continue
            if np.isnan(stimuli).any():
                mean, blur = _one_cue(p, stimuli, cue)
                percepts, masses = np.array([mean]), np.ones(1)
            elif motor or levels:
                (percepts, masses), blur = _percept_masses(rule, p, stimuli, cue), motor
                if motor:
                    percepts, masses = _binned(percepts, masses, motor / 1000)
            if levels:
                borders = (np.array(levels[1:]) + levels[:-1]) / 2
                chances = (ndtr((x - percepts) / blur) if blur else percepts < x for x in borders)
                below = [0, *(masses @ chance for chance in chances), 1]
                meant, guess = np.diff(below)[np.searchsorted(levels, reports)], 1 / len(levels)
            else:
                guess = 1 / (response_range[1] - response_range[0])
                if motor or np.isnan(stimuli).any():
                    meant = np.array([masses @ np.exp(-(((r - percepts) / blur) ** 2) / 2) for r in reports])
                    meant /= blur * np.sqrt(2 * np.pi)
                else:
                    meant = _sharp_density(rule, p, stimuli, cue, reports)
            total += np.log((1 - lapse) * meant + lapse * guess).sum()
    return total


def observe(rule, hypotheses, x, assumed, rng):
    """Monte Carlo for any observer. Each hypothesis is (weight, prior mean, prior covariance).

    The first is "one cause". Returns the percepts (trials, signals) and the answers "same".
    """
    logs, estimates = [], []
    for weight, mean, covariance in hypotheses:
        logs.append(np.log(weight) + multivariate_normal(mean, covariance + assumed).logpdf(x))
        estimates.append(mean + (x - mean) @ np.linalg.solve(covariance + assumed, covariance))
    posterior, estimates = softmax(logs, axis=0), np.array(estimates)
    if rule == "averaging":
        return np.einsum("ht,hts->ts", posterior, estimates), posterior[0] > 0.5
    if rule == "selection":
        return estimates[posterior.argmax(axis=0), np.arange(len(x))], posterior[0] > 0.5
    chosen = (rng.random(len(x)) > posterior.cumsum(axis=0)[:-1]).sum(axis=0)
    return estimates[chosen, np.arange(len(x))], chosen == 0


def grouping(*labels):
    """The prior covariance of unit causes: signals with the same label share one."""
    return 1.0 * np.equal.outer(labels, labels)


def best(function, start):
    return minimize(
        lambda x: -function(x), start, method="Nelder-Mead", options={"xatol": 1e-6, "fatol": 1e-8}
    )
