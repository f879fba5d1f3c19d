"""Basin hopping (Wales & Doye 1997): local searches from jumps around the best maxima so far.

Under selection with no motor noise, the density of reports has edges. Each report that an edge passes
makes a cusp in the likelihood, and a row of cusps can hold a local search well below the global maximum.
"""

import numpy as np

from cuefit.engines.accuracy import USUAL_DEPTH
from cuefit.optimize.bhhh import Iterates
from cuefit.optimize.objective import Objective

SHARP_DEPTH = 3
DEEP = 50  # nats below the best, from where no local search along a scan comes back
STRETCHES, SCANNED = 5, 8
JUMPS = 14
MOST_ROUNDS, PATIENCE = 12, 3


def basin_hopping(
    objective: Objective, points: np.ndarray, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return more local maxima and their log likelihoods, by searching again around the best ones."""
    box, rng = objective.binding.space.box, np.random.default_rng(0)
    points = points[highest_distinct(values, 8)]
    values, stalled = objective.value_and_gradient(points, _depths(objective)).values, 0
    for _ in range(MOST_ROUNDS):
        best, elite = values.max(), points[highest_distinct(values, 6)]
        scan = _scan(objective, elite[0], STRETCHES * SCANNED)
        scanned = 1 + SCANNED * np.arange(STRETCHES) + scan.values[1:].reshape(STRETCHES, -1).argmax(axis=1)
        # Maxima line up along ridges, so the gap between two of them is a good direction to jump in.
        first, second = rng.choice(elite, (2, JUMPS))
        spread = np.linalg.inv(scan.information[0] + 20 * np.eye(points.shape[1]))
        noise = rng.multivariate_normal(0 * elite[0], spread, JUMPS, method="eigh", check_valid="ignore")
        along_ridges = rng.random((JUMPS, 1)) * (first - second)
        jumps = elite[0] + along_ridges + np.geomspace(1, 6, JUMPS)[:, None] * noise
        starts = np.concatenate([elite[:1], scan.points[scanned], np.clip(jumps, *box)])
        maxima, _ = objective.maximise(_depths(objective), starts, 0.02)
        points, values = np.concatenate([points, maxima.points]), np.concatenate([values, maxima.values])
        stalled = 0 if values.max() > best + 0.05 else stalled + 1
        if stalled == PATIENCE:
            break
    return points, values


def highest_distinct(values: np.ndarray, count: int) -> np.ndarray:
    """Return the indices of the highest values, counting those that are much the same as one."""
    order = np.argsort(-values, kind="stable")[: np.isfinite(values).sum()]
    return np.asarray(order[np.diff(values[order], prepend=np.inf) < -0.05][:count])


def _depths(objective: Objective) -> np.ndarray:
    return np.where(objective.non_smooth, SHARP_DEPTH, USUAL_DEPTH)


def _scan(objective: Objective, point: np.ndarray, count: int) -> Iterates:
    """Evaluate `point`, and then others along the thresholds of the choice, which move the edges most."""
    thresholds, points = objective.thresholds, np.tile(point, (count + 1, 1))
    ends = np.clip(point[thresholds] + np.array([[-5.0], [1.5]]), *objective.binding.space.box[:, thresholds])
    points[1:, thresholds] = np.linspace(ends[0], ends[1], 2 * count + 1)[1::2]
    return objective.value_and_gradient(points, _depths(objective))


def is_smooth(objective: Objective, point: np.ndarray) -> bool:
    """Tell whether the likelihood decreases away from `point` as it would from a single mode."""
    scan = _scan(objective, point, 6)
    gaps = scan.points[1:] - scan.points[0]
    expected = ((gaps @ scan.information[0]) * gaps).sum(axis=1) / 2
    drops = scan.values[0] - scan.values[1:]
    decreasing = (drops > 0.2 * expected - 0.1) & ((scan.gradients[1:] * gaps).sum(axis=1) <= 0)
    return bool(np.all(decreasing | (drops > DEEP)) and drops.max() > DEEP)
