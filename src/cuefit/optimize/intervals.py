"""95% intervals: from the curvature where the likelihood is bell-shaped, and from its profile elsewhere."""

from math import log
from typing import NamedTuple

import numpy as np

from cuefit.optimize.bhhh import Iterates
from cuefit.optimize.objective import Objective
from cuefit.optimize.profile import ProfileTargets, profile
from cuefit.optimize.search import Optimum

Z = 1.959964
# A probability that is estimated at a bound rests on a count of none, whose likelihood is no bell. It falls
# by 3 nats where none would be seen 5% of the time.
Z_OF_NONE = (-2 * log(0.05)) ** 0.5
CURVATURE_RATIOS = 0.2, 4  # of the measured curvature to the one that the scores suggest
# In standard errors, and whether to both sides. Long ones step over ripples, and the last over a cusp on top.
STRIDES = (0.3, False), (2.0, False), (2.0, True)
MOST_SHIFT = 1  # standard errors, between the summits of the condensed and of all the answers
MOST_DRAWN_BACK = 0.8
WIDEST_BELL = 0.4  # half-width, along a parameter's axis, up to which the curvature is trusted


class Intervals(NamedTuple):
    ends: np.ndarray  # (2, slots), as points
    correlations: np.ndarray
    higher: np.ndarray | None = None  # a better fit than the summit, if a profile came upon one


def intervals(objective: Objective, optimum: Optimum, *, all_profiles: bool = False) -> Intervals:
    box, point, depths = objective.binding.space.box, optimum.point, optimum.rough_depths
    inside = (point > box[0]) & (point < box[1])
    (logs,), (slopes,) = objective.scores(point[None], depths)
    dependence = _dependence(objective, slopes)
    ripple = float(np.linalg.norm((logs - optimum.refined.log_probabilities) * objective.cases.weights))
    objective, depths, top = _briefly(objective, point, depths)
    for stride in STRIDES:
        covariance, bell_shaped = _covariance(objective, top, depths, inside, *stride)
        if bell_shaped:
            break
    variances = np.maximum(np.diag(covariance), 1e-300)

    # Answers on one trial may depend on each other, which a sandwich estimate allows for. At worst they are
    # copies, which multiplies a variance by their number.
    extra = np.diag(covariance @ dependence @ covariance) / variances
    never_seen = ~inside & np.isin(np.arange(len(point)), objective.binding.space.probabilities)
    targets = np.where(never_seen, Z_OF_NONE, Z) * np.sqrt(
        np.clip(1 + extra, 1, np.bincount(objective.origins.trials).max())
    )
    half = targets * np.sqrt(variances)
    ends = point + np.array([[-1], [1]]) * half

    doubtful = ~inside | (half > WIDEST_BELL) | (ends[0] < box[0]) | (ends[1] > box[1])
    doubtful |= all_profiles or not bell_shaped
    sides, slots = np.nonzero(doubtful & (box != point))
    others, drops, higher = optimum.others, optimum.shortfalls, None
    if len(slots):
        by_slope = targets**2 / 2 / np.maximum(abs(top.gradients[0]), 1e-9)
        first_try = np.minimum(np.where(inside, half, by_slope), 1.5)
        drift = np.where(inside[:, None], covariance / variances[:, None], np.eye(len(point)))
        walks = ProfileTargets(sides, slots, first_try[slots], drift[slots], targets[slots])
        ends[sides, slots], passed, passed_drops = profile(objective, top, depths, walks)
        higher = passed[passed_drops.argmin()] if passed_drops.min() < -max(ripple, 0.1) else None
        # A profile ends near the edge of the plausible points, on either side. Beyond it, it is drawn back.
        shares = np.sqrt(np.clip(0.999 * Z**2 / 2 / np.maximum(passed_drops, 1e-9), MOST_DRAWN_BACK**2, 1))
        others = np.concatenate([others, point + shares[:, None] * (passed - point)])
        drops = np.concatenate([drops, passed_drops * shares**2])

    # Any point that fits nearly as well belongs in every interval, be it on another hill or along a ridge.
    plausible = np.where(drops[:, None] < Z**2 / 2, others, point)
    ends = np.array([np.minimum(ends[0], plausible.min(axis=0)), np.maximum(ends[1], plausible.max(axis=0))])
    return Intervals(
        np.clip(ends, *box), covariance / np.sqrt(variances) / np.sqrt(variances)[:, None], higher
    )


def _briefly(
    objective: Objective, point: np.ndarray, depths: np.ndarray
) -> tuple[Objective, np.ndarray, Iterates]:
    """The condensed objective if it will do, tilted to have the same summit; its levels; and its top."""
    top, (condensed, kept) = objective.value_and_gradient(point[None], depths), objective.condensed()
    if condensed is objective:
        return objective, depths, top
    gap = (top.gradients - condensed.value_and_gradient(point[None], depths[kept]).gradients)[0]
    if gap @ np.linalg.solve(top.information[0] + np.eye(len(point)), gap) > MOST_SHIFT**2:
        return objective, depths, top
    condensed = condensed.tilted(point, gap)
    return condensed, depths[kept], condensed.value_and_gradient(point[None], depths[kept])


def _covariance(
    objective: Objective, top: Iterates, depths: np.ndarray, inside: np.ndarray, stride: float, both: bool
) -> tuple[np.ndarray, bool]:
    """The inverse of the curvature, and whether that could be measured.

    It is measured by how the gradient turns over short steps, and held near what the scores say of it: a
    straight step leaves a ridge that bends, and meets curvature that is not there.
    """
    if not inside.any():
        return np.zeros_like(top.information[0]), True
    steps = _probing_steps(top, inside, objective.binding.space.box, stride)
    behind = objective.value_and_gradient(top.points - steps, depths) if both else top
    turns = steps @ (behind.gradients - objective.value_and_gradient(top.points + steps, depths).gradients).T
    turns /= 1 + both
    scales = np.maximum(np.diag(steps @ top.information[0] @ steps.T), 1e-9 * (steps**2).sum(axis=1)) ** -0.5
    ratios, axes = np.linalg.eigh((turns + turns.T) / 2 * scales * scales[:, None])
    units = steps * scales[:, None]
    covariance = units.T @ (axes / ratios.clip(*CURVATURE_RATIOS)) @ axes.T @ units
    return covariance, bool(ratios.min() > CURVATURE_RATIOS[0] and ratios.max() < CURVATURE_RATIOS[1])


def _probing_steps(top: Iterates, inside: np.ndarray, box: np.ndarray, stride: float) -> np.ndarray:
    """Steps of `stride` standard errors in every direction, so that ridges are measured too."""
    strengths, axes = np.linalg.eigh(top.information[0][np.ix_(inside, inside)])
    steps = np.zeros((inside.sum(), len(inside)))
    steps[:, inside] = (axes * stride / np.sqrt(np.maximum(strengths, 10))).T
    room = np.minimum(top.points[0] - box[0], box[1] - top.points[0])
    return np.asarray(
        steps / np.maximum(1, (abs(steps) / np.maximum(room, 1e-12)).max(axis=1, keepdims=True))
    )


def _dependence(objective: Objective, slopes: np.ndarray) -> np.ndarray:
    """The sum over trials of the products of the gradients of different answers."""
    origins, counts = objective.origins, objective.binding.trials.counts
    by_trial = np.array([np.bincount(origins.trials, row[origins.cases], len(counts)) for row in slopes])
    return np.asarray((by_trial * counts) @ by_trial.T - (slopes * objective.cases.weights) @ slopes.T)
