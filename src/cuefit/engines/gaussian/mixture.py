"""Reports of an observer whose percept is the estimate of one hypothesis: selection and matching.

Under each hypothesis a report is normal, which is exact. What is left to integrate is the chance that the
hypothesis is chosen, over the noise that the report leaves open.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple, cast

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.engines import normal
from cuefit.engines.gaussian.forms import (
    Forms,
    Reported,
    across_the_edge,
    chance_of_judgement,
    chance_when_sure,
)
from cuefit.engines.gaussian.polynomial import Polynomial, variable
from cuefit.engines.gaussian.regions import chance_of_all, where_positive
from cuefit.engines.nodes import expectation, rounding
from cuefit.observers.rules import Rule
from cuefit.parameters import Value
from cuefit.tasks.events import Grade, Verdict
from cuefit.values import dot, turned


class Standardised(NamedTuple):
    """A report in SDs from its mean, given the variables that earlier reports have settled."""

    low: Polynomial
    high: Polynomial | None
    scale: Value  # one over that SD

    def at(self, values: Sequence[Value]) -> tuple[Value, Value | None]:
        return self.low(values), None if self.high is None else self.high(values)


def log_mixture(forms: Forms, rule: Rule, same: Verdict | None, depth: Value) -> Value:
    forms, options = forms.with_motor_noise(len(forms.reports)), len(forms.log_weights)
    estimates = [[report.estimates[index] for report in forms.reports] for index in range(options)]
    if options <= 2:
        terms = [_under(forms, rule, same, depth, *pair) for pair in enumerate(estimates)]
        return normal.log_total(*zip(*terms, strict=True))
    # A loop keeps the compiled code from growing with the square of the number of hypotheses.
    stacked = [_stacked(report.estimates) for report in forms.reports]
    logs, factors = jax.lax.map(
        lambda pair: _under(forms, rule, same, depth, *pair), (np.arange(options), stacked)
    )
    return normal.log_total(list(logs), list(factors))


def _under(
    forms: Forms, rule: Rule, same: Verdict | None, depth: Value, own: Value, estimates: Sequence[Polynomial]
) -> tuple[Value, Value]:
    """The probability that hypothesis `own` is chosen and gives the answers, as a log and a factor."""
    options = len(forms.log_weights)
    noise, reports, size = _align(forms.size, forms.reports, estimates)
    # Reports are settled for good until the first interval; from there on they vary from node to node.
    settled = next((i for i, report in enumerate(reports) if report.high is not None), len(reports))
    log_probability: Value = sum(normal.log_density(r.low(())) + jnp.log(r.scale) for r in reports[:settled])
    for low, high in (report.at(()) for report in reports[settled : settled + 1]):
        assert high is not None
        log_probability += normal.log_between(low, high)
    varying = reports[settled:]
    placed = sum(report.high is not None for report in varying)
    if options == 1 and len(varying) <= 1:
        return log_probability, 1.0 if same is None else chance_when_sure(forms.common[0], same)

    left_open = (size - placed) * (options > 1)
    # With two hypotheses, or under matching, one choice settles both the percept and the judgement.
    judged_apart = options > 1 and (
        isinstance(same, Grade) or (same is not None and rule.is_map and options > 2)
    )
    exact_line = rule.is_map and left_open > 0 and not judged_apart
    log_weights = [Polynomial.of(form(noise)) for form in forms.log_weights]
    if exact_line:
        log_weights = _leads(across_the_edge(log_weights, 0, placed, size), own)

    def integrand(terms: Any, node: Sequence[Value], sharpness: Value) -> Value:
        varying, log_weights, own, same, eased = terms
        values: list[Value] = []
        chance: Value = 1.0
        for index, report in enumerate(varying):
            low, high = report.at(values)
            if high is None:
                chance *= jnp.exp(normal.log_density(low)) * report.scale
            else:
                chance *= normal.between(low, high) if index else 1.0
                values.append(normal.within(low, high, node[len(values)]))
        values += node[placed:]
        if exact_line:
            lines = [[part(values) for part in lead.powers_of(len(values))] for lead in log_weights]
            return chance * chance_of_all([where_positive(line, 1, eased) for line in lines])
        weights = forms.at(log_weights, values)
        chances = rule.chances(weights, sharpness)
        if judged_apart:
            chance *= chance_of_judgement(rule, weights, forms.common, same, sharpness)
        return chance * sum(jnp.where(own == index, value, 0) for index, value in enumerate(chances))

    dimensions = placed + left_open - exact_line
    factor = expectation(
        integrand, (varying, log_weights, own, same, rounding(dimensions, depth)), dimensions, depth
    )
    if same is not None and not judged_apart:
        factor *= chance_when_sure(jnp.asarray(forms.common)[own], same)
    return log_probability, factor


def _leads(forms: Sequence[Polynomial], own: Value) -> list[Polynomial]:
    """Give the lead of hypothesis `own` over each of the others."""
    log_weights = cast(Sequence[Value], forms)
    mine = dot([1.0 * (own == index) for index in range(len(log_weights))], log_weights)
    others = [
        dot([1.0 * (own > index), 1.0 * (own <= index)], pair)
        for index, pair in enumerate(pairwise(log_weights))
    ]
    return [Polynomial.of(mine - other) for other in others]


def _align(
    size: int, reports: Sequence[Reported], estimates: Sequence[Polynomial]
) -> tuple[list[Value], list[Standardised], int]:
    """Turn the noise so that each report has one variable to itself, and fix it if the report is a point.

    Returns the noise in the new variables, the reports, and how many variables there are. Those of the
    intervals come first.
    """
    noise = [variable(number) for number in range(size)]
    standardised: list[Standardised] = []
    placed = 0
    for report, estimate in zip(reports, estimates, strict=True):
        turned_estimate = Polynomial.of(estimate(noise))
        slope = [turned_estimate.coefficient(number) for number in range(placed, size)]
        whole = [value for monomial, value in estimate.terms.items() if monomial]
        # An earlier report may have settled this one, and left it no variance.
        scale = jax.lax.rsqrt(dot(slope, slope) + (1e-16 * dot(whole, whole) if standardised else 0))
        mean = Polynomial({m: v for m, v in turned_estimate.terms.items() if not m or m[0] < placed})
        low = (report.low - mean) * scale
        high = None if report.high is None else (report.high - mean) * scale
        standardised.append(Standardised(low, high, scale))
        kept = [variable(number) for number in range(placed)]
        if high is None:
            along, size = cast(Value, low), size - bool(slope)
        else:
            along, placed, size = variable(placed), placed + 1, size + (not slope)
        if slope:
            rest = turned([x * scale for x in slope], along, [variable(n) for n in range(placed, size)])
            noise = [Polynomial.of(source)([*kept, *rest]) for source in noise]
    return noise, standardised, size


def _stacked(polynomials: Sequence[Polynomial]) -> Polynomial:
    monomials = {monomial for polynomial in polynomials for monomial in polynomial.terms}
    columns = {
        m: jnp.broadcast_arrays(*(each.coefficient(*m) for each in polynomials)) for m in sorted(monomials)
    }
    return Polynomial({monomial: jnp.stack(column) for monomial, column in columns.items()})
