"""Finding the best fit: a rough search from many starts, then an exact polish of the best."""

from typing import NamedTuple

import numpy as np

from cuefit.inference.effort import Effort
from cuefit.inference.hop import highest_distinct, hop
from cuefit.inference.objective import Objective
from cuefit.likelihood.accuracy import USUAL_LEVEL, Refined

AGREEMENT = 0.5  # nats within which two starts have found the same fit
FIRST_STARTS, MOST_STARTS = 8, 32
STARTS_AT_ONCE = 50  # each is compared with all the others
FEW_CASES = 200  # as with counts: more starts then cost little, and the likelihood has more hills
HIGHEST_CLIMB = 4  # finer rules still correct the height of a summit, but no longer move it
HIGHEST_ROUGH = 2
SAME_HILL = 0.3
ROUGH_CASES = 500
ROUGH_TOLERANCE = 0.05


class Summit(NamedTuple):
    point: np.ndarray
    refined: Refined
    converged: bool
    others: np.ndarray  # where each start ended
    shortfalls: np.ndarray  # and how far below the best of them, in nats

    @property
    def rough_levels(self) -> np.ndarray:
        """Enough for differences of the log likelihood, in which errors mostly cancel."""
        return np.asarray(np.minimum(self.refined.levels - 1, HIGHEST_ROUGH))


def search(objective: Objective, effort: Effort) -> Summit:
    space = objective.binding.space
    starts = space.starts(effort.starts or MOST_STARTS)
    objective.binding.require_valid(space.to_values(starts))
    if not space.slots:
        return Summit(starts[0], objective.refined(starts[0]), True, starts[:1], np.zeros(1))

    first = FIRST_STARTS * (2 if len(objective.cases.weights) < FEW_CASES else 1)
    points, values = starts[:0], np.zeros(0)
    cuts = range(STARTS_AT_ONCE, len(starts), STARTS_AT_ONCE) if effort.starts else [first]
    for batch in np.split(starts, cuts):
        ends, heights = _from_starts(objective, batch, effort.tolerance)
        points, values = np.concatenate([points, ends]), np.concatenate([values, heights])
        if not effort.starts and np.mean(values > values.max() - AGREEMENT) >= 0.5:
            break
    if not np.isfinite(values.max()):
        return Summit(points[0], objective.refined(points[0]), False, points[:1], np.zeros(1))
    others, shortfalls = points, values.max() - values
    if objective.edged.any() and effort.starts != 1:
        points, values = hop(objective, points, values)

    # A coarse rule can flatter a fit, so others get their turn for as long as they might still be higher.
    best, height = None, -np.inf
    for index in highest_distinct(values, 4):
        if values[index] < height + AGREEMENT / 2:
            break
        if best is not None and abs(points[index] - best.point).max() < SAME_HILL:
            continue
        point, refined, settled = _polish(objective, points[index], effort.tolerance)
        found = refined.log_probabilities @ objective.cases.weights
        if best is None or found > height:
            best, height = Summit(point, refined, settled, others, shortfalls), found
    assert best is not None
    return best


def _from_starts(objective: Objective, starts: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
    """Where each start ends, and how high. A sample of the answers tells the hills apart; all rank them."""
    sample = objective.cases.thinned(max(ROUGH_CASES, 50 * starts.shape[1]))
    if objective.binding.history:  # its filter passes every trial anyway
        sample = objective.cases
    scale = len(objective.cases.weights) / len(sample.weights)
    rough, _ = objective.climb(sample, USUAL_LEVEL - (scale > 1), starts, ROUGH_TOLERANCE * scale)
    if not np.isfinite(rough.values.max()):
        return rough.points, rough.values
    near = rough.distances() < scale
    leaders = np.where(near, np.maximum(rough.values, -1e300), -np.inf).argmax(axis=1)
    hopeful = np.unique(leaders[rough.values[leaders] >= rough.values.max() - 10 * scale])
    polished, _ = objective.climb(objective.cases, USUAL_LEVEL, rough.points[hopeful], tolerance)
    points, values = rough.points, rough.values - rough.values.max() + polished.values.max()
    for leader, point, value in zip(hopeful, polished.points, polished.values, strict=True):
        points[leaders == leader], values[leaders == leader] = point, value
    return points, values


def go_on(objective: Objective, summit: Summit, point: np.ndarray, effort: Effort) -> Summit | None:
    """The summit above `point`, if it is higher than `summit`."""
    point, refined, settled = _polish(objective, point, effort.tolerance)
    gain = (refined.log_probabilities - summit.refined.log_probabilities) @ objective.cases.weights
    return Summit(point, refined, settled, summit.others, summit.shortfalls + gain) if gain > 0.05 else None


def _polish(objective: Objective, point: np.ndarray, tolerance: float) -> tuple[np.ndarray, Refined, bool]:
    """Refine the quadrature, climb on the finer rule, and measure the height at the top."""
    refined = objective.refined(point, finest=HIGHEST_CLIMB)
    tolerance = max(tolerance, refined.error / 20)  # less than this is lost in the error of the rule
    # With many hypotheses a climb is dear, and the rule before the last is within tolerance at half the cost.
    dear = any(group.layout.has_many_hypotheses for group in objective.cases.groups)
    levels = np.where(objective.edged, refined.levels, refined.levels - dear)
    final, (settled,) = objective.climb(objective.cases, levels, point[None], tolerance)
    if refined.levels.max() == HIGHEST_CLIMB or not np.array_equal(final.points[0], point):
        refined = objective.refined(final.points[0], refined.levels - 1)
    return final.points[0], refined, bool(settled)
