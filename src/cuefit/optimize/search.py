"""Finding the best fit by multistart: a rough search from many starts, then an exact polish of the best.

The local searches are by BHHH. A likelihood that is not smooth also gets basin hopping.
"""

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
FEW_CASES = 200  # as with counts: more starts then cost little, and choices give the likelihood more modes
POLISH_DEPTH = 4  # finer rules still correct the log likelihood of a maximum, but no longer move it
ROUGH_DEPTH = 2
SAME_MODE = 0.3  # along every axis of the search space
ROUGH_CASES = 500
ROUGH_TRIALS = 512  # of a learner, whose sample is its first trials, if it has four times as many
ROUGH_TOLERANCE = 0.05


class Optimum(NamedTuple):
    """The best point of a search, with the log probability of each case there."""

    point: np.ndarray
    refined: Refined
    converged: bool
    others: np.ndarray  # where each start ended
    shortfalls: np.ndarray  # and how far below the best of them, in nats

    @property
    def rough_depths(self) -> np.ndarray:
        """Depths that are enough for differences of the log likelihood, in which errors mostly cancel."""
        return np.asarray(np.minimum(self.refined.depths - 1, ROUGH_DEPTH))


def search(objective: Objective, options: FitOptions) -> Optimum:
    """Find the maximum likelihood. By default, more starts are tried if the first ones disagree."""
    space = objective.binding.space
    starts = space.starts(options.starts or MOST_STARTS)
    objective.binding.require_valid(space.to_values(starts))
    if not space.parameters:
        return Optimum(starts[0], objective.refined(starts[0]), True, starts[:1], np.zeros(1))

    observer = objective.binding.setup.observer
    chooses = len(observer.rules) > 1 or objective.thresholds.size
    first = FIRST_STARTS * (2 if chooses and len(objective.cases.weights) < FEW_CASES else 1)
    points, values, (condensed, _) = starts[:0], np.zeros(0), objective.condensed()
    cuts = range(STARTS_AT_ONCE, len(starts), STARTS_AT_ONCE) if options.starts else [first]
    for batch in np.split(starts, cuts):
        ends, logliks = _from_starts(objective, condensed, batch, options.tolerance)
        points, values = np.concatenate([points, ends]), np.concatenate([values, logliks])
        if not options.starts and np.mean(values > values.max() - AGREEMENT) >= 0.5:
            break
    if not np.isfinite(values.max()):
        return Optimum(points[0], objective.refined(points[0]), False, points[:1], np.zeros(1))
    others, shortfalls = points, values.max() - values
    may_be_rugged = objective.non_smooth.any() and options.starts != 1
    if may_be_rugged and not is_smooth(condensed, points[values.argmax()]):
        points, values = basin_hopping(objective, points, values)

    # The bias of the coarse rule differs between maxima, so each that might yet be the best is polished.
    best, best_loglik, coarse_bias = None, -np.inf, 0.0
    for index in highest_distinct(values, 4):
        if values[index] + coarse_bias < best_loglik + AGREEMENT / 2:
            break
        if best is not None and abs(points[index] - best.point).max() < SAME_MODE:
            continue
        point, refined, converged = _polish(objective, condensed, points[index], options.tolerance)
        loglik = refined.loglik
        coarse_bias = max(coarse_bias, float(values[index]) - loglik)
        if best is None or loglik > best_loglik:
            best, best_loglik = Optimum(point, refined, converged, others, shortfalls), loglik
    assert best is not None
    return best


def _from_starts(
    objective: Objective, condensed: Objective, starts: np.ndarray, tolerance: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return where each start ends, and its log likelihood. A sample finds the modes; all rank them."""
    size = max(ROUGH_CASES, 50 * starts.shape[1])
    sample = (
        _first_trials(objective, starts[:1])
        if objective.binding.setup.observer.learns
        else objective.cases.thinned(size)
    )
    scale = len(objective.cases.weights) / len(sample.weights)
    sample = min(sample, condensed.cases, key=lambda cases: len(cases.weights))
    box, depth = objective.binding.space.inner_box, USUAL_DEPTH - (scale > 1)
    rough, _ = objective.on(sample).maximise(depth, starts.clip(*box), ROUGH_TOLERANCE * scale, box)
    if not np.isfinite(rough.values.max()):
        return rough.points, rough.values
    near = rough.distances() < scale
    leaders = np.where(near, np.maximum(rough.values, -1e300), -np.inf).argmax(axis=1)
    promising = np.unique(leaders[rough.values[leaders] >= rough.values.max() - 10 * scale])
    polished, _ = condensed.maximise(USUAL_DEPTH, rough.points[promising], tolerance)
    points, values = rough.points, rough.values - rough.values.max() + polished.values.max()
    for leader, point, value in zip(promising, polished.points, polished.values, strict=True):
        points[leaders == leader], values[leaders == leader] = point, value
    return points, values


def _first_trials(objective: Objective, start: np.ndarray) -> Cases:
    """Sample a learner's first trials, since its filter must pass all those before any that is scored."""
    cases = objective.cases
    trials = np.concatenate([group.contexts[0] for group in cases.groups])
    if len(np.unique(trials)) < 4 * ROUGH_TRIALS:
        return cases
    early = trials <= np.unique(trials)[ROUGH_TRIALS - 1]
    sample = replace(cases, weights=cases.weights / early.mean()).take(early)
    informative = np.diag(objective.on(sample).value_and_gradient(start, 0).information[0]).min() > 1e-9
    return sample if informative else cases


def improve(objective: Objective, optimum: Optimum, point: np.ndarray, options: FitOptions) -> Optimum | None:
    """Search on from `point`, and return the result if it is better than `optimum`."""
    point, refined, converged = _polish(objective, objective.condensed()[0], point, options.tolerance)
    gain = refined.loglik - optimum.refined.loglik
    if gain > 0.05:
        return Optimum(point, refined, converged, optimum.others, optimum.shortfalls + gain)
    return None


def resume(objective: Objective, fits: Sequence[Mapping[str, float]], options: FitOptions) -> Optimum:
    """Search from related models' estimates. A parameter that they lack begins at its first start."""
    space, condensed = objective.binding.space, objective.condensed()[0]
    usual = dict(zip(objective.binding.definitions.free, space.to_values(space.starts(1)[0]), strict=True))
    named = [[own.get(name, own.get(subject(name), usual[name])) for name in usual] for own in fits]
    rough, _ = condensed.maximise(USUAL_DEPTH, space.to_point(np.clip(named, *space.bounds)), ROUGH_TOLERANCE)
    start = rough.points[rough.values.argmax()]
    point, refined, converged = _polish(objective, condensed, start, options.tolerance)
    return Optimum(point, refined, converged, point[None], np.zeros(1))


def _polish(
    objective: Objective, condensed: Objective, point: np.ndarray, tolerance: float
) -> tuple[np.ndarray, Refined, bool]:
    """Maximise on a finer rule, at last with every answer, and refine the log likelihood there."""
    if 4 * len(condensed.cases.weights) < len(objective.cases.weights):
        point, _, _ = _maximise_finely(condensed, point, tolerance)
    maximum, refined, converged = _maximise_finely(objective, point, tolerance)
    if refined.depths.max() == POLISH_DEPTH or not np.array_equal(maximum, point):
        refined = objective.refined(maximum, refined.depths - 1)
    return maximum, refined, converged


def _maximise_finely(
    objective: Objective, point: np.ndarray, tolerance: float
) -> tuple[np.ndarray, Refined, bool]:
    """Return the maximum, the rule as it was refined at `point`, and whether the search converged."""
    refined = objective.refined(point, finest=POLISH_DEPTH)
    tolerance = max(tolerance, refined.error / 20)  # less than this is lost in the error of the rule
    # The rule before the last is within tolerance too, at half the cost.
    costly = any(group.signature.is_high_dimensional for group in objective.cases.groups)
    depths = np.where(objective.non_smooth, refined.depths, refined.depths - costly)
    final, (converged,) = objective.maximise(depths, point[None], tolerance)
    return final.points[0], refined, bool(converged)
