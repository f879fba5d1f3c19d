"""95% intervals for functions of the parameters, and for the differences between such functions.

An end is the furthest that the function goes among the points that fit nearly as well as the best, which is
its profile likelihood interval (Neale & Miller 1997). Where the log likelihood is near quadratic that point
follows from the curvature, and elsewhere it is sought by sequential quadratic steps. The function itself is
evaluated there, so the interval has its skew and keeps to its bounds.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from cuefit.optimize.intervals import WIDEST_WALD, Region, Z

MOST_STEPS = 14
SETTLED = 0.05  # the share of a half-width that may be left to a linear correction
WORTH_SEEKING = 0.25  # the share of a half-width that the profile of some parameter reaches by chance
DAMPING = (
    0.25  # a curvature that is added along each axis, so that steps are short where the data say nothing
)

# From points and the functions wanted at each, to values (points, functions) and their gradients.
Linearise: TypeAlias = Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]


def function_intervals(
    region: Region, linearise: Linearise, values: np.ndarray, gradients: np.ndarray
) -> np.ndarray:
    """Return the ends (2, functions), given the functions' values and gradients at the best point."""
    box, origin, count = region.objective.binding.space.box, region.peak.points[0], len(values)
    ends = np.where(np.isfinite(values), np.array([values, values]), np.nan)
    sides, indices = np.nonzero(np.isfinite(ends) & gradients.any(axis=1))
    signs, slopes = 2 * sides - 1, (2 * sides - 1)[:, None] * gradients[indices]
    moves = slopes @ region.covariance
    variances = np.maximum((moves * slopes).sum(axis=1), 1e-300)
    inflation = 1 + ((moves @ region.dependence) * moves).sum(axis=1) / variances
    targets = Z * np.sqrt(inflation.clip(1, region.most_answers))
    moves *= (targets / np.sqrt(variances))[:, None]
    points = origin + moves
    sought = (
        (abs(moves).max(axis=1, initial=0) > WIDEST_WALD) | (variances <= 1e-300) | (not region.quadratic)
    )
    sought |= ((points < box[0]) | (points > box[1])).any(axis=1)
    if sought.any():
        peak, copies = region.peak, np.zeros(sought.sum(), int)
        at_peak = peak.points[copies], peak.gradients[copies], peak.information[copies]
        slack, radii = targets[sought] ** 2 / 2, np.ones(len(copies))
        points[sought] = origin + _step(*at_peak, slopes[sought], slack, box, radii)

    # Any point that fits nearly as well belongs in every interval, be it at another mode or along a ridge.
    wanted = np.vstack([np.eye(count, dtype=bool)[indices], np.ones((len(region.plausible), count), bool)])
    if not len(wanted):
        return ends
    reached, rates = linearise(np.vstack([points, region.plausible]), wanted)
    own = np.arange(len(indices)), indices
    gains, rates = signs * (reached[own] - values[indices]), signs[:, None] * rates[own]
    if ((origin <= box[0]) | (origin >= box[1])).any():  # the covariance takes such a parameter as known
        rivals = signs * (reached[len(indices) :, indices] - values[indices])
        sought |= (rivals > WORTH_SEEKING * gains).any(axis=0)
    if sought.any():

        def gain_at(points: np.ndarray, which: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            chosen = np.flatnonzero(sought)[which]
            reached, rates = linearise(points, wanted[chosen])
            mine = np.arange(len(points)), indices[chosen]
            return signs[chosen] * (reached[mine] - values[mine[1]]), signs[chosen, None] * rates[mine]

        gains[sought] = _sought(
            region, gain_at, points[sought], gains[sought], rates[sought], targets[sought]
        )
    # A function with no value at a plausible point, such as a crossing that is gone, has no limit there.
    ends[sides, indices] += signs * np.where(np.isnan(gains), np.inf, gains.clip(0))
    others = np.where(np.isfinite(values), reached[len(indices) :], np.nan)
    return np.array([np.fmin.reduce([ends[0], *others]), np.fmax.reduce([ends[1], *others])])


def _sought(
    region: Region,
    gain_at: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]],
    points: np.ndarray,
    gains: np.ndarray,
    rates: np.ndarray,
    targets: np.ndarray,
) -> np.ndarray:
    """Return the most that each function can gain while the root of the deviance is within its target."""
    objective, peak, count = region.objective, region.peak, len(points)
    box, which = objective.binding.space.box, np.arange(count)
    best, shares = np.zeros(count), np.ones(count)
    held, steps = np.repeat(peak.points, count, axis=0), points - peak.points
    merits, roots = np.zeros((2, count))
    for attempt in range(MOST_STEPS):
        if attempt:
            points = held[which] + shares[which, None] * steps[which]
            gains, rates = gain_at(points, which)
        trial = objective.value_and_gradient(points, region.depths)
        root, target = np.sqrt(2 * np.clip(peak.values[0] - trial.values, 1e-12, 1e12)), targets[which]
        gains = np.where(np.isnan(gains), np.inf, gains)
        best[which] = np.where(root <= target, np.maximum(best[which], gains), best[which])
        merit = np.where(np.isfinite(gains), gains * np.minimum(target / root, 1) ** 2, -np.inf)
        better = (merit > merits[which]) | ((roots[which] > target) & (root < roots[which]) & (merit > 0))
        better &= root < 3 * target
        slack = (target**2 - root**2) / 2
        step = _step(points, trial.gradients, trial.information, rates, slack, box, 2 * shares[which])
        more = (step * rates).sum(axis=1)
        settled = better & (abs(more) <= SETTLED * gains) & (root < (1 + 3 * SETTLED) * target)
        best[which[settled]] = np.maximum(best[which], gains + more)[settled]
        moved = which[better]
        held[moved], steps[moved] = points[better], step[better]
        merits[moved], roots[moved] = merit[better], root[better]
        shares[which] = np.where(better, np.minimum(1, 2 * shares[which]), shares[which] / 3)
        if not len(which := which[~settled & (shares[which] > 0.01) & np.isfinite(best[which])]):
            break
    unsettled = np.isin(np.arange(count), which) | (shares <= 0.01)
    return np.where(unsettled, np.maximum(best, merits), best)


def _step(
    points: np.ndarray,
    gradients: np.ndarray,
    information: np.ndarray,
    slopes: np.ndarray,
    slack: np.ndarray,
    box: np.ndarray,
    radii: np.ndarray,
) -> np.ndarray:
    """Return the step within the box that goes furthest up `slopes` and loses no more than `slack` nats."""
    identity = np.eye(points.shape[1])
    curvature = information + identity * (DAMPING / np.minimum(radii, 1) ** 2)[:, None, None]
    pinned, fixed = np.zeros(points.shape, bool), np.zeros(points.shape)
    for _ in range(4):
        pull = (curvature @ fixed[..., None])[..., 0]
        left = slack + (fixed * (gradients - pull / 2)).sum(axis=1)
        sides = np.where(pinned[..., None], 0, np.stack([gradients - pull, slopes], axis=-1))
        solved = np.linalg.solve(np.where(pinned[:, None] | pinned[..., None], identity, curvature), sides)
        climb, spread = (sides * solved).sum(axis=1).T
        length = np.sqrt(np.maximum(2 * left + climb, 0) / np.where(spread > 0, spread, np.inf))
        step = fixed + solved[..., 0] + length[:, None] * solved[..., 1]
        inside = np.clip(step, box[0] - points, box[1] - points)
        if not (crossing := (inside != step) & ~pinned).any():
            break
        pinned, fixed = pinned | crossing, np.where(crossing, inside, fixed)
    return np.asarray(inside)


def correlations_of(region: Region, gradients: np.ndarray) -> np.ndarray:
    """Return the correlations between the estimates of functions that have these gradients."""
    covariance = gradients @ region.covariance @ gradients.T
    sds = np.sqrt(np.maximum(np.diag(covariance), 1e-300))
    return np.asarray((covariance / sds / sds[:, None]).clip(-1, 1))


def difference_intervals(values: np.ndarray, ends: np.ndarray, correlations: np.ndarray) -> np.ndarray:
    """Return the ends (2, functions, functions) for each function less each other.

    This is the method of variance estimates recovery (Zou & Donner 2008), which keeps the skew of both.
    """
    with np.errstate(invalid="ignore"):
        below, above = (values - ends[0])[:, None], ends[1] - values
        square = below**2 + above**2 - 2 * correlations * below * above
        reach = np.where(np.isinf(below + above), np.inf, np.sqrt(square.clip(0)))
        differences = values[:, None] - values
        return np.array([differences - reach, differences + reach.T])
