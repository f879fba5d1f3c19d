"""Finding the best fit: a rough search from many starts, then an exact polish of the best."""

from typing import Annotated, NamedTuple

import numpy as np
from pydantic import Field

from cuefit.inference.climb import Climbers, climb
from cuefit.inference.objective import Objective
from cuefit.likelihood.accuracy import USUAL_LEVEL, Refined
from cuefit.likelihood.cases import Cases
from cuefit.model import Plain

AGREEMENT = 0.5  # nats within which two starts have found the same fit
ROUGH_CASES = 500
ROUGH_TOLERANCE = 0.05


class Effort(Plain):
    """How hard a fit tries."""

    starts: Annotated[int, Field(ge=1, le=1000)] | None = None
    tolerance: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 1e-3  # nats that may be left to gain


class Summit(NamedTuple):
    point: np.ndarray
    refined: Refined
    converged: bool
    shortfalls: np.ndarray  # how far below the summit each start ended, in nats


def search(objective: Objective, effort: Effort) -> Summit:
    starts, tolerance = effort.starts or 8, effort.tolerance
    space, cases = objective.binding.space, objective.cases

    def climb_on(
        cases: Cases, levels: np.ndarray | int, points: np.ndarray, tolerance: float
    ) -> tuple[Climbers, np.ndarray]:
        return climb(
            lambda at: objective.scores(at, cases, levels), cases.weights, points, space.box, tolerance
        )

    points = space.starts(starts)
    objective.binding.require_valid(space.to_values(points))
    if not space.slots:
        return Summit(points[0], objective.refined(points[0]), True, np.zeros(1))

    # A sample of the answers tells the hills apart. Which is highest is left to all of them.
    sample = cases.thinned(ROUGH_CASES)
    scale = len(cases.weights) / len(sample.weights)
    rough, _ = climb_on(sample, USUAL_LEVEL - (scale > 1), points, ROUGH_TOLERANCE * scale)
    leaders = _leaders(rough, scale)
    hopeful = np.unique(leaders[rough.values[leaders] >= rough.values.max() - 10 * scale])
    polished, converged = climb_on(cases, USUAL_LEVEL, rough.points[hopeful], tolerance)
    ends = rough.values - rough.values.max()
    for leader, value in zip(hopeful, polished.values, strict=True):
        ends[leaders == leader] = value - polished.values.max()

    best = polished.values.argmax()
    point, settled = polished.points[best], converged[best]
    refined = objective.refined(point)
    for _ in range(3):
        final, (settled,) = climb_on(cases, refined.levels, point[None], tolerance)
        if np.array_equal(final.points[0], point):
            break
        point = final.points[0]
        before, refined = refined, objective.refined(point, refined.levels - 1)
        if np.array_equal(before.levels, refined.levels):
            break
    return Summit(point, refined, bool(settled), -ends)


def _leaders(climbers: Climbers, scale: float) -> np.ndarray:
    """For each climber, the highest one that is within about a standard error of it."""
    gaps = climbers.points[:, None] - climbers.points[None]
    distances = ((gaps @ climbers.information) * gaps).sum(axis=2) / scale
    near = np.maximum(distances, distances.T) < 1
    return np.asarray(np.where(near, np.maximum(climbers.values, -1e300), -np.inf).argmax(axis=1))
