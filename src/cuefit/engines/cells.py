"""What an observer perceives within a small cell of measurements: a Gaussian sum (Sorenson & Alspach 1971).

Within a cell the percept is nearly linear in the noise, and so nearly normal. Each option of the decision
rule gives one normal component, with the mass, mean and variance that it really has there. The error falls
with the fourth power of the cell's width, and the percept need not rise with the measurements.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from math import sqrt

import jax.numpy as jnp
import numpy as np

from cuefit.engines import normal
from cuefit.engines.moments import Moments
from cuefit.engines.wrapping import wrapped_surprise
from cuefit.observers.rules import Chance, Condition, Option, Threshold, belief
from cuefit.observers.scene import Beliefs
from cuefit.parameters import Value, is_plain
from cuefit.tasks.events import Grade, Judgement, Report, Verdict
from cuefit.values import dot, namespace, times


def conditions(option: Option[Condition], beliefs: Beliefs, verdict: Verdict | None) -> list[Condition]:
    """List what must come about for a trial to take this option and end in this verdict."""
    if verdict is None:
        return [option.chance]
    if isinstance(verdict, Grade):
        judged = conditions(option, beliefs, None if verdict.same is None else Judgement(verdict.same))
        return [*judged, normal.chance_of_grade(verdict, belief(beliefs.log_weights, beliefs.common))]
    if isinstance(option.same, Threshold):
        return [option.chance, Threshold(option.same.margin * (2 * verdict.same - 1))]
    return [option.chance, option.same * verdict.same + (1 - option.same) * (1 - verdict.same)]


def component(
    cell_mean: Callable[[Value], Value], percepts: Sequence[Value], given: Sequence[Condition], least: Value
) -> tuple[Value, Moments]:
    """Give the share of each cell that meets the conditions, and the moments of the percepts there.

    `cell_mean` averages a value over each cell. No variance is less than `least`.
    """
    share = reduce(times, [1.0, *(each for each in given if not isinstance(each, Threshold))])
    even, share = is_plain(share, 1), share + normal.TINY
    mass = 1.0 if even else cell_mean(share)

    def average(value: Value) -> Value:
        return cell_mean(value) if even else cell_mean(share * value) / mass

    means = list(map(average, percepts))
    covariance = [
        [average(percepts[i] * percepts[j]) - means[i] * means[j] for j in range(i + 1)]
        for i in range(len(means))
    ]
    moments, margins = Moments(means, covariance), [x.margin for x in given if isinstance(x, Threshold)]
    xp = namespace(*means, *margins)
    if margins:  # a normal distribution that is truncated at a line
        lead = average(margin := reduce(xp.minimum, margins))
        variance = average(xp.square(margin)) - xp.square(lead)
        scale = 1 / xp.sqrt(xp.maximum(variance, 1e-8 * xp.square(lead) + 1e-100))
        z = xp.minimum(xp.maximum(lead * scale, -normal.UNDERFLOW), normal.UNDERFLOW)
        passed = normal.below(z)
        hazard = xp.exp(normal.log_density(z)) / passed
        leans = [(average(x * margin) - mean * lead) * scale for x, mean in zip(percepts, means, strict=True)]
        mass, moments = passed * mass, moments.updated(leans, hazard, hazard * (hazard + z))
    floored = [[*row[:-1], xp.maximum(row[-1], least)] for row in moments.covariance]
    return mass, Moments(moments.means, floored)


def sigma_points(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Give offsets (size, points, 1), the centre first, and weights (points, 1) for a standard normal."""
    spread, axes = max(size, 3), np.eye(size)
    weights = np.append(1 - size / spread, np.full(2 * size, 0.5 / spread))
    return sqrt(spread) * np.column_stack([np.zeros(size), axes, -axes])[..., None], weights[:, None]


def ball_variance(size: int, depth: Value) -> Value:
    """Give the least variance at which round cells bridge the gaps between the nodes of a rule."""
    return 0.7 * jnp.exp2(-1.6 * depth / size)


def reported(report: Report, option: Option[Chance], beliefs: Beliefs) -> Value:
    """Give the percept that a report is about."""
    shares = list(report.target.values())
    return option.blend(
        [dot([each[signal] for signal in report.target], shares) for each in beliefs.estimates]
    )


def given_reports(
    reports: Sequence[Report], origins: Sequence[Value], moments: Moments, least: Value, period: float | None
) -> tuple[Value, Moments]:
    """Give the log probability of the reports in each cell, and the moments given them.

    The first variables of `moments` are the reported percepts, less their `origins`.
    """
    total: Value = 0.0
    for index, (report, origin) in enumerate(zip(reports, origins, strict=True)):
        column, motor = moments.column(index), 0.0 if report.motor_sd is None else report.motor_sd**2
        seen = wrapped_surprise(
            report, origin + moments.means[index], jnp.maximum(column[index], least) + motor, period
        )
        total, moments = total + seen.log_probability, moments.updated(column, seen.score, seen.curvature)
    return total, moments
