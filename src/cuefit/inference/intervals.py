"""95% intervals: from the curvature where the likelihood is bell-shaped, and from its profile elsewhere."""

from typing import NamedTuple

import numpy as np

from cuefit.inference.climb import Climbers
from cuefit.inference.objective import Objective
from cuefit.inference.search import Summit

Z = 1.959964
WIDEST_BELL = 0.75  # half-width, along a parameter's axis, up to which the curvature is trusted


class Intervals(NamedTuple):
    ends: np.ndarray  # (2, slots), as points
    correlations: np.ndarray


def intervals(objective: Objective, summit: Summit) -> Intervals:
    box, point, levels = objective.binding.space.box, summit.point, summit.refined.levels - 1
    logs, slopes = objective.scores(point[None], objective.cases, levels)
    top = Climbers.at(point[None], lambda _: (logs, slopes), objective.cases.weights)
    inside = (point > box[0]) & (point < box[1])
    covariance = np.zeros((len(point), len(point)))
    if inside.any():
        steps = _probing_steps(top, inside, box)
        turns = top.gradients - objective.survey(point + steps, levels).gradients
        curvature = steps @ turns.T
        strengths, axes = np.linalg.eigh((curvature + curvature.T) / 2)
        covariance = steps.T @ (axes / np.maximum(strengths, 1e-9)) @ axes.T @ steps

    # Answers on one trial may depend on each other, which the sandwich's filling allows for.
    dependence = _dependence(objective, slopes[0])
    plain = np.diag(covariance)
    inflation = np.clip(
        1 + np.diag(covariance @ dependence @ covariance) / np.maximum(plain, 1e-300), 1, _most(objective)
    )
    half = Z * np.sqrt(plain * inflation)
    ends = point + np.array([[-1], [1]]) * half
    doubtful = ~inside | (half > WIDEST_BELL) | (ends[0] < box[0]) | (ends[1] > box[1])
    sides, slots = np.nonzero(doubtful & (box != point))
    if len(slots):
        by_slope = Z**2 / 2 / np.maximum(abs(top.gradients[0]), 1e-9)
        first_try = np.minimum(np.where(inside, half, by_slope), 1.5)[slots]
        drift = np.divide(
            covariance[slots], plain[slots, None], out=np.eye(len(point))[slots], where=inside[slots, None]
        )
        ends[sides, slots] = _profile(
            objective, top, levels, sides, slots, first_try, drift, Z * np.sqrt(inflation[slots])
        )
    sd = np.sqrt(np.maximum(plain, 1e-300))
    return Intervals(np.clip(ends, *box), covariance / sd / sd[:, None])


def _probing_steps(top: Climbers, inside: np.ndarray, box: np.ndarray) -> np.ndarray:
    """Steps of about a third of a standard error in every direction, so that ridges are measured too."""
    strengths, axes = np.linalg.eigh(top.information[0][np.ix_(inside, inside)])
    steps = np.zeros((inside.sum(), len(inside)))
    steps[:, inside] = (axes * np.minimum(0.3 / np.sqrt(np.maximum(strengths, 1e-12)), 0.1)).T
    room = np.minimum(top.points[0] - box[0], box[1] - top.points[0])
    return np.asarray(
        steps / np.maximum(1, (abs(steps) / np.maximum(room, 1e-12)).max(axis=1, keepdims=True))
    )


def _dependence(objective: Objective, slopes: np.ndarray) -> np.ndarray:
    """The sum over trials of the products of the gradients of different answers."""
    origins, counts = objective.origins, objective.binding.trials.counts
    by_trial = np.array([np.bincount(origins.trials, row[origins.cases], len(counts)) for row in slopes])
    return np.asarray((by_trial * counts) @ by_trial.T - (slopes * objective.cases.weights) @ slopes.T)


def _most(objective: Objective) -> int:
    """At worst a trial's answers are copies of each other, which multiplies a variance by their number."""
    return int(np.bincount(objective.origins.trials).max())


def _profile(
    objective: Objective,
    top: Climbers,
    levels: np.ndarray,
    sides: np.ndarray,
    slots: np.ndarray,
    distance: np.ndarray,
    drift: np.ndarray,
    target: np.ndarray,
) -> np.ndarray:
    """Walk each of `slots` toward one side, refitting the rest, until √(2·fall) reaches `target`."""
    box, origin, signs = objective.binding.space.box, top.points[0], 2 * sides - 1
    room = abs(box[sides, slots] - origin[slots])
    near, far = np.zeros(len(slots)), np.full(len(slots), np.inf)  # the end lies between these distances
    base, drift = np.tile(origin, (len(slots), 1)), drift.clip(-3, 3) * signs[:, None]
    distance, going = np.minimum(distance, room), np.ones(len(slots), bool)
    for _ in range(10):
        which = np.flatnonzero(going)
        rows, pinned = np.arange(len(which)), slots[which]
        walls = np.tile(box[:, None], (1, len(which), 1))
        walls[:, rows, pinned] = np.clip(origin[pinned] + (signs * distance)[which], *box[:, pinned])
        starts = np.clip((base + drift * (distance - near)[:, None])[which], *walls)
        found, _ = objective.climb(objective.cases, levels, starts, 0.03, walls)
        depth = np.sqrt(2 * np.clip(top.values[0] - found.values, 1e-12, 1e12))
        steepness = -signs[which] * found.gradients[rows, pinned] / depth
        short = depth < target[which]
        moved = which[short]
        drift[moved] = (found.points[short] - base[moved]) / np.maximum(distance - near, 1e-12)[moved, None]
        base[moved], near[moved], far[which[~short]] = (
            found.points[short],
            distance[moved],
            distance[which[~short]],
        )
        aim = distance[which] + (target[which] - depth) / np.maximum(steepness, 1e-9)
        bracketed = np.isfinite(far[which])
        trusted = ~bracketed | ((aim > near[which]) & (aim < far[which]))
        aim = np.where(trusted, np.minimum(aim, 4 * distance[which]), (near + far)[which] / 2)
        distance[which] = np.minimum(aim, room[which])
        going[which] = ~(trusted & (abs(depth - target[which]) < 0.15)) & (near[which] < room[which])
        if not going.any():
            break
    distance = np.where(going, np.minimum(far, room), distance)  # when in doubt, err on the wide side
    return np.asarray(np.where(distance >= room, box[sides, slots], origin[slots] + signs * distance))
