"""The profile likelihood: how far one parameter can go, with the rest refitted, before the fit suffers.

Each end of an interval is found by Newton's method on the root of the deviance, safeguarded by bisection.
"""

from typing import NamedTuple

import numpy as np

from cuefit.optimize.bhhh import Iterates
from cuefit.optimize.objective import Objective


class ProfileTargets(NamedTuple):
    """One entry for each end of an interval that is wanted."""

    sides: np.ndarray  # 0 for the low end, 1 for the high
    indices: np.ndarray  # of the parameters
    distances: np.ndarray  # to try first
    drifts: np.ndarray  # how the whole point is expected to move with the parameter
    targets: np.ndarray  # of the root of the deviance


def profile(
    objective: Objective, peak: Iterates, depths: np.ndarray, wanted: ProfileTargets
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the ends, the points that were tried, and the drop in log likelihood at each of those."""
    sides, indices, distance, drift, target = wanted
    passed, drops = [], []
    box, origin, signs = objective.binding.space.box, peak.points[0], 2 * sides - 1
    room = abs(box[sides, indices] - origin[indices])
    near, far = np.zeros(len(indices)), np.full(len(indices), np.inf)  # the end lies between these distances
    base, drift = np.tile(origin, (len(indices), 1)), drift.clip(-3, 3) * signs[:, None]
    distance, active = np.minimum(distance, room), np.ones(len(indices), bool)
    for _ in range(10):
        which = np.flatnonzero(active)
        rows, pinned = np.arange(len(which)), indices[which]
        boxes = np.tile(box[:, None], (1, len(which), 1))
        boxes[:, rows, pinned] = np.clip(origin[pinned] + (signs * distance)[which], *box[:, pinned])
        inner = objective.binding.space.inner_box
        guess = base + drift * (distance - near)[:, None]
        starts = np.clip(guess.clip(np.minimum(inner[0], base), np.maximum(inner[1], base))[which], *boxes)
        refit, _ = objective.maximise(depths, starts, 0.05, boxes)
        passed.append(refit.points)
        drops.append(peak.values[0] - refit.values)
        root = np.sqrt(2 * np.clip(drops[-1], 1e-12, 1e12))
        derivative = -signs[which] * refit.gradients[rows, pinned] / root
        short = root < target[which]
        moved = which[short]
        drift[moved] = (refit.points[short] - base[moved]) / np.maximum(distance - near, 1e-12)[moved, None]
        base[moved], near[moved] = refit.points[short], distance[moved]
        far[which[~short]] = distance[which[~short]]
        aim = distance[which] + (target[which] - root) / np.maximum(derivative, 1e-9)
        bracketed = np.isfinite(far[which])
        trusted = ~bracketed | ((aim > near[which]) & (aim < far[which]))
        aim = np.where(trusted, np.minimum(aim, 4 * distance[which]), (near + far)[which] / 2)
        distance[which] = np.minimum(aim, room[which])
        active[which] = ~(trusted & (abs(root - target[which]) < 0.1)) & (near[which] < room[which])
        if not active.any():
            break
    distance = np.where(active, np.minimum(far, room), distance)  # when in doubt, err on the wide side
    ends = np.where(distance >= room, box[sides, indices], origin[indices] + signs * distance)
    return ends, np.concatenate(passed), np.concatenate(drops)
