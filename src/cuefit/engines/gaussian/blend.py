"""Reports of an observer whose percept is a blend of estimates: model averaging.

A posterior mean rises with its own measurement, so on a line that climbs with every estimate the percept
passes the report once. Finding that point integrates the line exactly; nodes cover the other directions.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from cuefit.engines import normal
from cuefit.engines.gaussian.forms import Forms, Reported, chance_of_judgement
from cuefit.engines.gaussian.polynomial import Polynomial, variable
from cuefit.engines.nodes import expectation
from cuefit.observers.rules import Rule, posterior
from cuefit.observers.scene import settled
from cuefit.parameters import Value
from cuefit.tasks.events import FAR, Verdict
from cuefit.values import dot, turned

REACH = 1e3  # SDs along a line beyond which a crossing is as good as none


class Line(NamedTuple):
    """The hypotheses along a line, as the factors of 1, t and t²."""

    estimates: Sequence[Sequence[Value]]
    log_weights: Sequence[Sequence[Value]]
    settle: jax.tree_util.Partial | None

    def percept(self, t: Value) -> tuple[Value, Value]:
        """The blend at `t`, and its slope."""
        weights = [dot([1, t], [c, dot([1, t], [b, a])]) for c, b, a in self.log_weights]
        climbs = [dot([1, 2 * t], [b, a]) for _, b, a in self.log_weights]
        if self.settle:
            weights, climbs = ([x + 0 * t for x in each] for each in (weights, climbs))
            weights, climbs = jax.jvp(self.settle, (weights,), (climbs,))
        shares, estimates = posterior(weights), [start + rise * t for start, rise, _ in self.estimates]
        percept = dot(shares, estimates)
        slopes = [
            dot([1, maximise], [rise, estimate - percept])
            for (_, rise, _), maximise, estimate in zip(self.estimates, climbs, estimates, strict=True)
        ]
        return percept, dot(shares, slopes)

    def crossing(self, report: Value) -> Value:
        """Where the percept equals `report`. The last Newton step alone carries the gradient."""
        t = _newton(*jax.lax.stop_gradient((self, report)))
        percept, slope = self.percept(t)
        return t - normal.clip((percept - report) * jax.lax.stop_gradient(1 / slope), -0.1, 0.1)

    def crossings(self, low: Value, high: Value) -> tuple[Value, Value]:
        """An open end is found at once, so all of those are sought together."""
        swap = low < -FAR / 2
        closed, other = (self.crossing(jnp.where(swap, *ends)) for ends in ((high, low), (low, high)))
        return jnp.where(swap, other, closed), jnp.where(swap, closed, other)


def log_blend(forms: Forms, rule: Rule, same: Verdict | None, depth: Value) -> Value:
    forms = forms.with_motor_noise(1)
    first = forms.reports[0]
    slopes = [[estimate.coefficient(i) for i in range(forms.size)] for estimate in first.estimates]
    scales = [jax.lax.rsqrt(dot(slope, slope)) for slope in slopes]
    direction = [dot(parts, scales) for parts in zip(*slopes, strict=True)]
    length = jax.lax.rsqrt(dot(direction, direction))
    last = forms.size - 1
    noise = turned([x * length for x in direction], variable(last), [variable(i) for i in range(last)])

    def aligned(polynomials: Sequence[Polynomial]) -> list[Polynomial]:
        return [Polynomial.of(polynomial(noise)) for polynomial in polynomials]

    more = len(forms.reports) > 1 or same is not None
    placed = more and first.high is not None
    # Densities are taken against that under the nearest hypothesis, so that far reports do not underflow.
    nearest = [
        normal.log_density((first.low - e.coefficient()) * s)
        for e, s in zip(first.estimates, scales, strict=True)
    ]
    reference = jax.lax.stop_gradient(reduce(jnp.maximum, nearest)) if first.high is None else 0.0

    def integrand(terms: Any, node: Sequence[Value], sharpness: Value) -> Value:
        (first, *others), log_weights, same, reference = terms
        along = [
            [[part(node) for part in p.powers_of(last)] for p in ps] for ps in (first.estimates, log_weights)
        ]
        line = Line(along[0], along[1], jax.tree_util.Partial(forms.settle) if forms.settle else None)
        if first.high is None:
            t = line.crossing(first.low)
            height = jnp.exp(normal.clip(normal.log_density(t) - reference, -jnp.inf, 200))
            chance: Value = height / (jnp.abs(line.percept(t)[1]) + normal.TINY)
        else:
            t, high = line.crossings(first.low, first.high)
            chance = normal.between(t, high)
            t = normal.within(t, high, node[last]) if placed else t
        if more:
            point = [*node[:last], t]
            weights = forms.at(log_weights, point)
            for other in others:
                blur = 0.0 if other.high is None else _variance(other.estimates[0]) / sharpness**2 / 4
                chance *= _chance_given_percept(other, posterior(weights), point, blur)
            if same is not None:
                chance *= chance_of_judgement(rule, weights, forms.common, same, sharpness)
        return chance

    reports = [report._replace(estimates=aligned(report.estimates)) for report in forms.reports]
    terms = (reports, aligned(forms.log_weights), same, reference)
    return reference + normal.floored_log(expectation(integrand, terms, last + placed, depth))


def _variance(estimate: Polynomial) -> Value:
    slope = [value for monomial, value in estimate.terms.items() if monomial]
    return dot(slope, slope)


def _chance_given_percept(
    report: Reported, shares: Sequence[Value], point: Sequence[Value], blur: Value
) -> Value:
    """Of a report whose percept is settled at each node. `blur` adds to the variance of its motor noise."""
    percept = dot(shares, [estimate(point) for estimate in report.estimates])
    scale = jax.lax.rsqrt(blur + (0 if report.motor_sd is None else report.motor_sd**2))
    if report.high is None:
        return jnp.exp(normal.log_density((report.low - percept) * scale)) * scale
    return normal.between((report.low - percept) * scale, (report.high - percept) * scale)


def _newton(line: Line, report: Value) -> Value:
    """The crossing lies between those of the estimates, and bisection keeps the steps there."""
    own = [jnp.clip((report - start) / rise, -REACH, REACH) for start, rise, _ in line.estimates]

    def improve(state: tuple[Value, ...]) -> tuple[Value, ...]:
        count, t, low, high, last = state
        percept, slope = line.percept(t)
        step = (percept - report) / slope
        low, high = jnp.where(step < 0, t, low), jnp.where(step < 0, high, t)
        trusted = jnp.abs(step) < jnp.minimum(high - low, 0.7 * last) + 1e-6
        aim = jnp.where(trusted, t - step, (low + high) / 2)
        return count + 1, aim, low, high, jnp.abs(aim - t)

    def unsettled(state: tuple[Value, ...]) -> Value:
        return (state[0] < 40) & (jnp.max(state[-1]) > 3e-2)

    low, high = reduce(jnp.minimum, own), reduce(jnp.maximum, own)
    middle = (low + high) / 2
    start = dot(
        posterior(settled(line.settle, [c + middle * (b + middle * a) for c, b, a in line.log_weights])), own
    )
    first: tuple[Value, ...] = 0, start, low, high, 2 * (high - low) + 1
    return jax.lax.while_loop(unsettled, improve, first)[1]
