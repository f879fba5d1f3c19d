"""Finding the best fit: a rough search from many starts, then an exact polish of the best."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cuefit.binding.conditions import subject
from cuefit.engines.accuracy import USUAL_DEPTH, Refined
from cuefit.engines.cases import Cases
from cuefit.optimize.basin_hopping import basin_hopping, highest_distinct, is_smooth
from cuefit.optimize.objective import Objective
from cuefit.optimize.options import FitOptions

AGREEMENT = 0.5  # nats within which two starts have found the same fit
FIRST_STARTS, MOST_STARTS = 8, 32
STARTS_AT_ONCE = 50  # each is compared with all the others
FEW_CASES = 200  # as with counts: more starts then cost little, and choices give the likelihood more hills
HIGHEST_CLIMB = 4  # finer rules still correct the height of a summit, but no longer move it
HIGHEST_ROUGH = 2
SAME_HILL = 0.3
ROUGH_CASES = 500
ROUGH_TRIALS = 512  # of a learner, whose sample is its first trials, if it has four times as many
ROUGH_TOLERANCE = 0.05


class Optimum(NamedTuple):
    point: np.ndarray
    refined: Refined
    converged: bool
    others: np.ndarray  # where each start ended
    shortfalls: np.ndarray  # and how far below the best of them, in nats

    @property
    def rough_depths(self) -> np.ndarray:
        """Enough for differences of the log likelihood, in which errors mostly cancel."""
        return np.asarray(np.minimum(self.refined.depths - 1, HIGHEST_ROUGH))


def search(objective: Objective, effort: FitOptions) -> Optimum:
    space = objective.binding.space
    starts = space.starts(effort.starts or MOST_STARTS)
    objective.binding.require_valid(space.to_values(starts))
    if not space.slots:
        return Optimum(starts[0], objective.refined(starts[0]), True, starts[:1], np.zeros(1))

    observer = objective.binding.setup.observer
    hilly = len(objective.cases.weights) < FEW_CASES and (
        len(observer.rules) > 1 or objective.thresholds.size
    )
    first = FIRST_STARTS * (2 if hilly else 1)
    points, values, (condensed, _) = starts[:0], np.zeros(0), objective.condensed()
    cuts = range(STARTS_AT_ONCE, len(starts), STARTS_AT_ONCE) if effort.starts else [first]
    for batch in np.split(starts, cuts):
        ends, heights = _from_starts(objective, condensed, batch, effort.tolerance)
        points, values = np.concatenate([points, ends]), np.concatenate([values, heights])
        if not effort.starts and np.mean(values > values.max() - AGREEMENT) >= 0.5:
            break
    if not np.isfinite(values.max()):
        return Optimum(points[0], objective.refined(points[0]), False, points[:1], np.zeros(1))
    others, shortfalls = points, values.max() - values
    if (
        objective.non_smooth.any()
        and effort.starts != 1
        and not is_smooth(condensed, points[values.argmax()])
    ):
        points, values = basin_hopping(objective, points, values)

    # A coarse rule that flatters one fit may slight another, so each gets a turn if it might yet be higher.
    best, height, coarse_bias = None, -np.inf, 0.0
    for index in highest_distinct(values, 4):
        if values[index] + coarse_bias < height + AGREEMENT / 2:
            break
        if best is not None and abs(points[index] - best.point).max() < SAME_HILL:
            continue
        point, refined, settled = _polish(objective, condensed, points[index], effort.tolerance)
        found = refined.log_probabilities @ objective.cases.weights
        coarse_bias = max(coarse_bias, values[index] - found)
        if best is None or found > height:
            best, height = Optimum(point, refined, settled, others, shortfalls), found
    assert best is not None
    return best


def _from_starts(
    objective: Objective, condensed: Objective, starts: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Where each start ends, and how high. A sample of the answers tells the hills apart; all rank them."""
    size = max(ROUGH_CASES, 50 * starts.shape[1])
    sample = _beginning(objective, starts[:1]) if objective.binding.history else objective.cases.thinned(size)
    scale = len(objective.cases.weights) / len(sample.weights)
    sample = min(sample, condensed.cases, key=lambda cases: len(cases.weights))
    box, depth = objective.binding.space.inner_box, USUAL_DEPTH - (scale > 1)
    rough, _ = objective.on(sample).maximise(depth, starts.clip(*box), ROUGH_TOLERANCE * scale, box)
    if not np.isfinite(rough.values.max()):
        return rough.points, rough.values
    near = rough.distances() < scale
    leaders = np.where(near, np.maximum(rough.values, -1e300), -np.inf).argmax(axis=1)
    hopeful = np.unique(leaders[rough.values[leaders] >= rough.values.max() - 10 * scale])
    polished, _ = condensed.maximise(USUAL_DEPTH, rough.points[hopeful], tolerance)
    points, values = rough.points, rough.values - rough.values.max() + polished.values.max()
    for leader, point, value in zip(hopeful, polished.points, polished.values, strict=True):
        points[leaders == leader], values[leaders == leader] = point, value
    return points, values


def _beginning(objective: Objective, start: np.ndarray) -> Cases:
    """A learner's filter must pass every trial up to the last that is scored, so its sample is the first."""
    cases = objective.cases
    trials = np.concatenate([group.contexts[0] for group in cases.groups])
    if len(np.unique(trials)) < 4 * ROUGH_TRIALS:
        return cases
    early = trials <= np.unique(trials)[ROUGH_TRIALS - 1]
    sample = replace(cases, weights=cases.weights / early.mean()).take(early)
    tells_of_all = np.diag(objective.on(sample).value_and_gradient(start, 0).information[0]).min() > 1e-9
    return sample if tells_of_all else cases


def go_on(objective: Objective, optimum: Optimum, point: np.ndarray, effort: FitOptions) -> Optimum | None:
    """The summit above `point`, if it is higher than `summit`."""
    point, refined, settled = _polish(objective, objective.condensed()[0], point, effort.tolerance)
    gain = (refined.log_probabilities - optimum.refined.log_probabilities) @ objective.cases.weights
    return (
        Optimum(point, refined, settled, optimum.others, optimum.shortfalls + gain) if gain > 0.05 else None
    )


def resume(objective: Objective, fits: Sequence[Mapping[str, float]], effort: FitOptions) -> Optimum:
    """The highest summit above related models' estimates. What they leave open begins at its first start."""
    space, condensed = objective.binding.space, objective.condensed()[0]
    usual = dict(zip(objective.binding.definitions.free, space.to_values(space.starts(1)[0]), strict=True))
    named = [[own.get(name, own.get(subject(name), usual[name])) for name in usual] for own in fits]
    rough, _ = condensed.maximise(USUAL_DEPTH, space.to_point(np.clip(named, *space.bounds)), ROUGH_TOLERANCE)
    point, refined, settled = _polish(
        objective, condensed, rough.points[rough.values.argmax()], effort.tolerance
    )
    return Optimum(point, refined, settled, point[None], np.zeros(1))


def _polish(
    objective: Objective, condensed: Objective, point: np.ndarray, tolerance: float
) -> tuple[np.ndarray, Refined, bool]:
    """Climb on a finer rule, at last with every answer, and measure the height at the top."""
    if 4 * len(condensed.cases.weights) < len(objective.cases.weights):
        point, _, _ = _climb_finely(condensed, point, tolerance)
    top, refined, settled = _climb_finely(objective, point, tolerance)
    if refined.depths.max() == HIGHEST_CLIMB or not np.array_equal(top, point):
        refined = objective.refined(top, refined.depths - 1)
    return top, refined, settled


def _climb_finely(
    objective: Objective, point: np.ndarray, tolerance: float
) -> tuple[np.ndarray, Refined, bool]:
    """The top, the rule as it was refined at `point`, and whether the climb settled."""
    refined = objective.refined(point, finest=HIGHEST_CLIMB)
    tolerance = max(tolerance, refined.error / 20)  # less than this is lost in the error of the rule
    # The rule before the last is within tolerance too, at half the cost.
    dear = any(group.signature.is_high_dimensional for group in objective.cases.groups)
    depths = np.where(objective.non_smooth, refined.depths, refined.depths - dear)
    final, (settled,) = objective.maximise(depths, point[None], tolerance)
    return final.points[0], refined, bool(settled)
