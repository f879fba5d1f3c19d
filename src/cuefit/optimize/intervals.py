"""95% intervals: Wald's where the log likelihood is near quadratic, and from its profile elsewhere.

The curvature is measured by differences of the gradient. A sandwich estimator (Huber 1967; White 1982),
clustered by trial, widens the intervals where the answers of one trial depend on each other.
"""

from math import log
from typing import NamedTuple

import numpy as np

from cuefit.optimize.bhhh import Iterates
from cuefit.optimize.objective import Objective
from cuefit.optimize.profile import ProfileTargets, profile
from cuefit.optimize.search import Optimum

Z = 1.959964
# A probability that is estimated at a bound rests on a count of none, whose log likelihood is not quadratic.
# It drops by 3 nats where none would be seen 5% of the time.
Z_OF_NONE = (-2 * log(0.05)) ** 0.5
CURVATURE_RATIOS = 0.2, 4  # of the measured curvature to the one that the scores suggest
# In standard errors, and whether to both sides. Long ones step over ripples, and the last over a cusp.
STRIDES = (0.3, False), (2.0, False), (2.0, True)
MOST_SHIFT = 1  # standard errors, between the maxima of the condensed and of all the answers
MOST_DRAWN_BACK = 0.8
WIDEST_WALD = 0.4  # half-width, along a parameter's axis, up to which the curvature is trusted


class Region(NamedTuple):
    """What is known of the points that fit nearly as well as the best, for intervals of other quantities."""

    objective: Objective
    depths: np.ndarray
    peak: Iterates
    covariance: np.ndarray
    quadratic: bool  # whether the covariance can be trusted
    dependence: np.ndarray  # the middle of the sandwich, less the information
    most_answers: int  # on one trial
    plausible: np.ndarray  # the outermost of those points that were met


class Intervals(NamedTuple):
    """The intervals and correlations of the free parameters."""

    ends: np.ndarray  # (2, parameters), as points
    correlations: np.ndarray
    higher: np.ndarray | None = None  # a better fit than the optimum, if a profile came upon one
    region: Region | None = None


def intervals(objective: Objective, optimum: Optimum, *, all_profiles: bool = False) -> Intervals:
    """Work out the intervals around `optimum`, by profiles where needed or with `all_profiles`."""
    box, point, depths = objective.binding.space.box, optimum.point, optimum.rough_depths
    inside = (point > box[0]) & (point < box[1])
    (logs,), (scores,) = objective.scores(point[None], depths)
    dependence = _within_trial_products(objective, scores)
    ripple = float(np.linalg.norm((logs - optimum.refined.log_probabilities) * objective.cases.weights))
    objective, depths, peak = _condensed(objective, point, depths)
    for stride in STRIDES:
        covariance, quadratic = _covariance(objective, peak, depths, inside, *stride)
        if quadratic:
            break
    variances = np.maximum(np.diag(covariance), 1e-300)

    # Answers on one trial may depend on each other, which a sandwich estimate allows for. At worst they are
    # copies, which multiplies a variance by their number.
    extra = np.diag(covariance @ dependence @ covariance) / variances
    never_seen = ~inside & np.isin(np.arange(len(point)), objective.binding.space.probabilities)
    most_answers = np.bincount(objective.origins.trials).max()
    inflation = np.clip(1 + extra, 1, most_answers)
    targets = np.where(never_seen, Z_OF_NONE, Z) * np.sqrt(inflation)
    half = targets * np.sqrt(variances)
    ends = point + np.array([[-1], [1]]) * half

    doubtful = ~inside | (half > WIDEST_WALD) | (ends[0] < box[0]) | (ends[1] > box[1])
    doubtful |= all_profiles or not quadratic
    sides, indices = np.nonzero(doubtful & (box != point))
    others, drops, higher = optimum.others, optimum.shortfalls, None
    if len(indices):
        by_gradient = targets**2 / 2 / np.maximum(abs(peak.gradients[0]), 1e-9)
        first_try = np.minimum(np.where(inside, half, by_gradient), 1.5)
        drift = np.where(inside[:, None], covariance / variances[:, None], np.eye(len(point)))
        wanted = ProfileTargets(sides, indices, first_try[indices], drift[indices], targets[indices])
        ends[sides, indices], passed, passed_drops = profile(objective, peak, depths, wanted)
        higher = passed[passed_drops.argmin()] if passed_drops.min() < -max(ripple, 0.1) else None
        # A profile ends near the edge of the plausible points, on either side. Beyond it, it is drawn back.
        shares = np.sqrt(np.clip(0.999 * Z**2 / 2 / np.maximum(passed_drops, 1e-9), MOST_DRAWN_BACK**2, 1))
        others = np.concatenate([others, point + shares[:, None] * (passed - point)])
        drops = np.concatenate([drops, passed_drops * shares**2])

    # Any point that fits nearly as well belongs in every interval, be it at another mode or along a ridge.
    plausible = np.where(drops[:, None] < Z**2 / 2, others, point)
    ends = np.array([np.minimum(ends[0], plausible.min(axis=0)), np.maximum(ends[1], plausible.max(axis=0))])
    correlations = covariance / np.sqrt(variances) / np.sqrt(variances)[:, None]
    outermost = np.array([plausible.argmin(axis=0), plausible.argmax(axis=0)])
    is_far = abs(plausible[outermost, np.arange(len(point))] - point) > abs(ends - point) / 2
    outer, trusted = plausible[np.unique(outermost[is_far])], quadratic and not all_profiles
    region = Region(objective, depths, peak, covariance, trusted, dependence, most_answers, outer)
    return Intervals(np.clip(ends, *box), correlations, higher, region)


def _condensed(
    objective: Objective, point: np.ndarray, depths: np.ndarray
) -> tuple[Objective, np.ndarray, Iterates]:
    """Return the condensed objective if it will do, tilted to keep the maximum; its depths; its value."""
    peak, (condensed, kept) = objective.value_and_gradient(point[None], depths), objective.condensed()
    if condensed is objective:
        return objective, depths, peak
    gap = (peak.gradients - condensed.value_and_gradient(point[None], depths[kept]).gradients)[0]
    if gap @ np.linalg.solve(peak.information[0] + np.eye(len(point)), gap) > MOST_SHIFT**2:
        return objective, depths, peak
    condensed = condensed.tilted(point, gap)
    return condensed, depths[kept], condensed.value_and_gradient(point[None], depths[kept])


def _covariance(
    objective: Objective, peak: Iterates, depths: np.ndarray, inside: np.ndarray, stride: float, both: bool
) -> tuple[np.ndarray, bool]:
    """Return the inverse of the curvature, and whether that could be measured.

    It is measured by gradient differences over short steps, and held near what the scores say of it: a
    straight step leaves a ridge that bends, and meets curvature that is not there.
    """
    if not inside.any():
        return np.zeros_like(peak.information[0]), True
    steps = _probing_steps(peak, inside, objective.binding.space.box, stride)
    behind = objective.value_and_gradient(peak.points - steps, depths) if both else peak
    ahead = objective.value_and_gradient(peak.points + steps, depths)
    curvature = steps @ (behind.gradients - ahead.gradients).T / (1 + both)
    scales = np.maximum(np.diag(steps @ peak.information[0] @ steps.T), 1e-9 * (steps**2).sum(axis=1)) ** -0.5
    ratios, axes = np.linalg.eigh((curvature + curvature.T) / 2 * scales * scales[:, None])
    units = steps * scales[:, None]
    covariance = units.T @ (axes / ratios.clip(*CURVATURE_RATIOS)) @ axes.T @ units
    return covariance, bool(ratios.min() > CURVATURE_RATIOS[0] and ratios.max() < CURVATURE_RATIOS[1])


def _probing_steps(peak: Iterates, inside: np.ndarray, box: np.ndarray, stride: float) -> np.ndarray:
    """Return steps of `stride` standard errors in every direction, so that ridges are measured too."""
    eigenvalues, axes = np.linalg.eigh(peak.information[0][np.ix_(inside, inside)])
    steps = np.zeros((inside.sum(), len(inside)))
    steps[:, inside] = (axes * stride / np.sqrt(np.maximum(eigenvalues, 10))).T
    room = np.minimum(peak.points[0] - box[0], box[1] - peak.points[0])
    overshoot = (abs(steps) / np.maximum(room, 1e-12)).max(axis=1, keepdims=True)
    return np.asarray(steps / np.maximum(1, overshoot))


def _within_trial_products(objective: Objective, scores: np.ndarray) -> np.ndarray:
    """Return the sum over trials of the products of the gradients of different answers."""
    origins, counts = objective.origins, objective.binding.trials.counts
    by_trial = np.array([np.bincount(origins.trials, row[origins.cases], len(counts)) for row in scores])
    return np.asarray((by_trial * counts) @ by_trial.T - (scores * objective.cases.weights) @ scores.T)
