"""Searching a rugged likelihood.

Under selection with no motor noise, the density of reports has edges. Each report that an edge passes
makes a cusp in the likelihood, and a row of cusps can hold a climber well below the top.
"""

import numpy as np

from cuefit.engines.accuracy import USUAL_DEPTH
from cuefit.optimize.bhhh import Iterates
from cuefit.optimize.objective import Objective

SHARP_DEPTH = 3
DEEP = 50  # nats below the best, from where no climb along a scan comes back
STRETCHES, SCANNED = 5, 8
JUMPS = 14
MOST_ROUNDS, PATIENCE = 12, 3


def basin_hopping(
    objective: Objective, points: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """More summits and their heights, found by climbing again from around the highest so far."""
    box, rng = objective.binding.space.box, np.random.default_rng(0)
    points = points[highest_distinct(values, 8)]
    values, idle = objective.value_and_gradient(points, _depths(objective)).values, 0
    for _ in range(MOST_ROUNDS):
        height, elite = values.max(), points[highest_distinct(values, 6)]
        seen = _scan(objective, elite[0], STRETCHES * SCANNED)
        scanned = 1 + SCANNED * np.arange(STRETCHES) + seen.values[1:].reshape(STRETCHES, -1).argmax(axis=1)
        # Summits line up along ridges, so the gap between two of them is a good direction to jump in.
        first, second = rng.choice(elite, (2, JUMPS))
        spread = np.linalg.inv(seen.information[0] + 20 * np.eye(points.shape[1]))
        noise = rng.multivariate_normal(0 * elite[0], spread, JUMPS, method="eigh", check_valid="ignore")
        jumps = (
            elite[0] + rng.random((JUMPS, 1)) * (first - second) + np.geomspace(1, 6, JUMPS)[:, None] * noise
        )
        starts = np.concatenate([elite[:1], seen.points[scanned], np.clip(jumps, *box)])
        found, _ = objective.maximise(_depths(objective), starts, 0.02)
        points, values = np.concatenate([points, found.points]), np.concatenate([values, found.values])
        idle = 0 if values.max() > height + 0.05 else idle + 1
        if idle == PATIENCE:
            break
    return points, values


def highest_distinct(values: np.ndarray, count: int) -> np.ndarray:
    """Which summits are highest, counting those of much the same height as one."""
    order = np.argsort(-values, kind="stable")[: np.isfinite(values).sum()]
    return np.asarray(order[np.diff(values[order], prepend=np.inf) < -0.05][:count])


def _depths(objective: Objective) -> np.ndarray:
    return np.where(objective.non_smooth, SHARP_DEPTH, USUAL_DEPTH)


def _scan(objective: Objective, point: np.ndarray, count: int) -> Iterates:
    """`point`, and then others along the thresholds of the choice, which move the edges most."""
    thresholds, points = objective.thresholds, np.tile(point, (count + 1, 1))
    ends = np.clip(point[thresholds] + np.array([[-5.0], [1.5]]), *objective.binding.space.box[:, thresholds])
    points[1:, thresholds] = np.linspace(ends[0], ends[1], 2 * count + 1)[1::2]
    return objective.value_and_gradient(points, _depths(objective))


def is_smooth(objective: Objective, point: np.ndarray) -> bool:
    """Whether `point` is on top, and the likelihood falls away from it as from a single hill."""
    seen = _scan(objective, point, 6)
    gaps = seen.points[1:] - seen.points[0]
    expected = ((gaps @ seen.information[0]) * gaps).sum(axis=1) / 2
    drops = seen.values[0] - seen.values[1:]
    downhill = (drops > 0.2 * expected - 0.1) & ((seen.gradients[1:] * gaps).sum(axis=1) <= 0)
    return bool(np.all(downhill | (drops > DEEP)) and drops.max() > DEEP)
