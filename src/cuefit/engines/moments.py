"""A few variables that are taken to be jointly normal, and what a report of one says of them all."""

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias

import jax
import jax.numpy as jnp

from cuefit.engines import normal
from cuefit.parameters import Value
from cuefit.tasks.events import Report

Triangle: TypeAlias = list[list[Value]]  # the lower half of a matrix


class Moments(NamedTuple):
    means: list[Value]
    covariance: Triangle

    def column(self, j: int) -> list[Value]:
        return [self.covariance[max(i, j)][min(i, j)] for i in range(len(self.means))]

    def updated(self, column: Sequence[Value], score: Value, curvature: Value) -> "Moments":
        """Condition on an answer, given its `Surprise` and its covariance with each variable."""
        return Moments(
            [mean + c * score for mean, c in zip(self.means, column, strict=True)],
            [
                [x - column[i] * column[j] * curvature for j, x in enumerate(row)]
                for i, row in enumerate(self.covariance)
            ],
        )


class Surprise(NamedTuple):
    """The log probability of a report, with its slope and its downward curvature in the mean."""

    log_probability: Value
    score: Value
    curvature: Value


def surprise(report: Report, mean: Value, variance: Value) -> Surprise:
    scale = jax.lax.rsqrt(variance)
    low = (report.low - mean) * scale
    if report.high is None:
        return Surprise(normal.log_density(low) + jnp.log(scale), low * scale, scale**2)
    high = (report.high - mean) * scale
    log_probability = normal.log_between(low, high)
    at_low, at_high = (jnp.exp(normal.log_density(end) - log_probability) for end in (low, high))
    score = at_low - at_high
    return Surprise(log_probability, score * scale, (score**2 - low * at_low + high * at_high) * scale**2)
