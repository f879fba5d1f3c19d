"""The profile likelihood: how far one parameter can go, with the rest refitted, before the fit suffers."""

from typing import NamedTuple

import numpy as np

from cuefit.optimize.bhhh import Iterates
from cuefit.optimize.objective import Objective


class ProfileTargets(NamedTuple):
    """One entry for each end of an interval that is wanted."""

    sides: np.ndarray  # 0 for the low end, 1 for the high
    slots: np.ndarray
    distances: np.ndarray  # to try first
    drifts: np.ndarray  # how the whole point is expected to move with the slot
    targets: np.ndarray


def profile(
    objective: Objective, top: Iterates, depths: np.ndarray, walks: ProfileTargets
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Walk until √(2·fall) reaches the target. Returns the ends, the points passed, and their falls."""
    sides, slots, distance, drift, target = walks
    passed, drops = [], []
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
        inner = objective.binding.space.inner_box
        guess = base + drift * (distance - near)[:, None]
        starts = np.clip(guess.clip(np.minimum(inner[0], base), np.maximum(inner[1], base))[which], *walls)
        found, _ = objective.maximise(depths, starts, 0.05, walls)
        passed.append(found.points)
        drops.append(top.values[0] - found.values)
        depth = np.sqrt(2 * np.clip(drops[-1], 1e-12, 1e12))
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
        going[which] = ~(trusted & (abs(depth - target[which]) < 0.1)) & (near[which] < room[which])
        if not going.any():
            break
    distance = np.where(going, np.minimum(far, room), distance)  # when in doubt, err on the wide side
    ends = np.where(distance >= room, box[sides, slots], origin[slots] + signs * distance)
    return ends, np.concatenate(passed), np.concatenate(drops)
