"""Reports on a circle, where a normal percept with its motor noise is a wrapped normal."""

from collections.abc import Sequence

import jax.numpy as jnp

from cuefit.engines.moments import Surprise, surprise
from cuefit.engines.normal import floored_log
from cuefit.observers.trigonometry import short_way
from cuefit.parameters import Value
from cuefit.tasks.events import FAR, Report
from cuefit.values import dot, rescaled

FLAT = 0.7  # the SD, in turns, from which a wrapped normal is uniform to 1 part in 5,000


def unbroken(percept: Value, period: float | None) -> Value:
    """Put a cell's percepts (points, trials) on the turn of its centre, so that no wrap lies among them."""
    if not period or jnp.ndim(percept) < 2:
        return percept
    centre = jnp.asarray(percept)[:1]
    return centre + short_way(percept - centre, period)


def wrapped_surprise(report: Report, mean: Value, variance: Value, period: float | None) -> Surprise:
    """Give `surprise`, summed over the nearest turns if there is a period."""
    if not period:
        return surprise(report, mean, variance)
    middle = report.low
    if report.high is not None:  # the open ends of a choice meet opposite its borders
        low = jnp.where(report.low < -FAR / 2, report.centre - period / 2, report.low)
        high = jnp.where(report.high > FAR / 2, report.centre + period / 2, report.high)
        report, middle = report._replace(low=low, high=high), (low + high) / 2
    nearest, reach = middle + short_way(mean - middle, period), 1 if report.motor_sd is None else 2
    variance = jnp.minimum(variance, (FLAT * period) ** 2)
    return _either([surprise(report, nearest + turn * period, variance) for turn in range(-reach, reach + 1)])


def _either(parts: Sequence[Surprise]) -> Surprise:
    """Give the surprise of a report that may have come about in any of several ways."""
    top, weights = rescaled([part.log_probability for part in parts])
    total = sum(weights)
    score = dot(weights, [part.score for part in parts]) / total
    curvature = dot(weights, [part.curvature - (part.score - score) ** 2 for part in parts]) / total
    return Surprise(top + floored_log(total), score, curvature)
