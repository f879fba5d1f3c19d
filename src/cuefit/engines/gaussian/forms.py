"""A trial's beliefs as polynomials in its noise, and the chance of a choice at a node."""

from collections.abc import Sequence
from typing import NamedTuple

import jax
import jax.numpy as jnp

from cuefit.engines import normal
from cuefit.engines.gaussian.polynomial import Polynomial, variable
from cuefit.observers.rules import Rule, posterior, same_or_different
from cuefit.observers.scene import Scene, Settle, settled
from cuefit.parameters import Value
from cuefit.tasks.events import Grade, Report, Verdict
from cuefit.values import dot, times, turned


class Reported(NamedTuple):
    """A report, with the estimate that each hypothesis would give."""

    estimates: Sequence[Polynomial]
    low: Value
    high: Value | None
    motor_sd: Value | None


class Forms(NamedTuple):
    size: int  # sources of noise
    log_weights: Sequence[Polynomial]  # against the last hypothesis
    reports: Sequence[Reported]
    common: Sequence[bool]
    settle: Settle | None

    def at(self, log_weights: Sequence[Polynomial], node: Sequence[Value]) -> Sequence[Value]:
        """The log weights at a node, given their forms in its coordinates."""
        return settled(self.settle, [form(node) for form in log_weights])

    def with_motor_noise(self, count: int) -> "Forms":
        """The same, with the motor noise of the first `count` reports as further sources."""
        size, reports = self.size, list(self.reports)
        for index, report in enumerate(reports[:count]):
            if report.motor_sd is not None:
                noisy = [estimate + variable(size) * report.motor_sd for estimate in report.estimates]
                size, reports[index] = size + 1, report._replace(estimates=noisy, motor_sd=None)
        return self._replace(size=size, reports=reports)


def forms(scene: Scene, reports: Sequence[Report]) -> Forms:
    size = len(scene.sources)
    beliefs = scene.infer([variable(number) for number in range(size)])
    reported = []
    for target, low, high, motor_sd, _ in reports:
        estimates = [
            dot([by[signal] for signal in target], list(target.values())) for by in beliefs.estimates
        ]
        reported.append(
            Reported([Polynomial.up_to(1, estimate) for estimate in estimates], low, high, motor_sd)
        )
    *others, last = (Polynomial.up_to(2, weight) for weight in beliefs.log_weights)
    return Forms(
        size, [*(other - last for other in others), Polynomial({})], reported, beliefs.common, beliefs.settle
    )


def across_the_edge(log_weights: Sequence[Polynomial], guide: int, start: int, stop: int) -> list[Polynomial]:
    """Turn variables `start` to `stop`, so that the last runs where log weight `guide` curves most.

    Lines in that direction cross the edges of its region squarely. Of the rest, the first then takes the
    greatest curvature that is left, since nodes are spread most evenly along that one.
    """
    for turn in range(min(stop - start - 1, 2)):
        numbers = range(start, stop - turn)
        direction = _most_curved(log_weights[guide], numbers)
        own = list(map(variable, numbers))
        along = own.pop(0 if turn else -1)
        noise = [*map(variable, range(start)), *turned(direction, along, own), *[variable(stop - 1)] * turn]
        log_weights = [Polynomial.of(form(noise)) for form in log_weights]
    return list(log_weights)


def _most_curved(form: Polynomial, numbers: range) -> list[Value]:
    """One power iteration. Alternating signs lean the start along the disparity between neighbouring cues."""
    curvature = [[form.coefficient(*sorted((i, j))) * (1 + (i == j)) for j in numbers] for i in numbers]
    guess = [(-1.0) ** number * (1 + number / 8) for number in range(len(numbers))]
    direction = [1e-9 * x - dot(row, guess) for x, row in zip(guess, curvature, strict=True)]
    length = jax.lax.rsqrt(dot(direction, direction))
    return [x * length for x in direction]


def chance_of_judgement(
    rule: Rule, log_weights: Sequence[Value], common: Sequence[bool], verdict: Verdict, sharpness: Value
) -> Value:
    pooled = same_or_different(log_weights, common)
    graded = normal.chance_of_grade(verdict, posterior(pooled)[0]) if isinstance(verdict, Grade) else 1.0
    if verdict.same is None:
        return graded
    same, different = rule.chances(pooled, sharpness)
    return times(graded, jnp.where(verdict.same > 0, same, different))


def chance_when_sure(common: Value, verdict: Verdict) -> Value:
    """The same for an observer that has no doubt of whether there is one cause."""
    graded = normal.chance_of_grade(verdict, common) if isinstance(verdict, Grade) else 1.0
    return graded if verdict.same is None else jnp.where((verdict.same > 0) == common, graded, 0.0)
