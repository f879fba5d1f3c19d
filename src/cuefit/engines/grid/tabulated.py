"""The chances of answers, as sums over the cells of a lattice."""

from collections.abc import Sequence
from functools import reduce
from itertools import combinations_with_replacement, product
from math import prod
from operator import add, mul
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, owens_t

from cuefit.dual import assembled, chain, dual, is_dual, plain
from cuefit.engines.grid.lattice import Weights, expected
from cuefit.engines.grid.tables import Cells, Component
from cuefit.engines.moments import Moments
from cuefit.engines.normal import LOG_ROOT_2PI, TINY, between, floored_log, log_density
from cuefit.engines.signature import split_events
from cuefit.observers.scene import counterpart
from cuefit.parameters import RULED_OUT, Signal, Value
from cuefit.tasks.events import Report, Verdict

PAIRS_AT_ONCE = 50_000  # of trials and cells, which then stay in the processor's cache
FAINTEST = -400  # a log density below which exp is slow, and adds nothing
MOST_STANDARDS = 200  # percepts at level 0, over which a comparison of two intervals is summed


def log_chance(cells: Cells, weights: Sequence[Weights], events: Sequence[Report | Verdict]) -> Value:
    """Of each trial's answers, with up to two reports. Only continuous ones may differ between trials."""
    reports, verdict = split_events(events)
    components = _reported(
        cells, [(next(iter(report.target)), report.motor_sd) for report in reports], verdict
    )
    if not components:
        return RULED_OUT
    if reports and reports[0].high is None:
        return floored_log(_density(weights, components, [report.low - cells.origin for report in reports]))
    edges = [_edges(report, -cells.origin) for report in reports]
    return floored_log(expected(weights, sum(mass * _within(each, edges) for mass, each in components)))


def moments(cells: Cells, weights: Sequence[Weights], signal: Signal, logged: bool) -> list[np.ndarray]:
    """The mean and SD of each trial's percept or, if that is `logged`, of its exponential."""
    first: Value = 0.0
    second: Value = 0.0
    for mass, ((mean,), ((variance,),)) in cells.components([signal]):
        mass, mean, variance = map(plain, (mass, mean, variance))
        if logged:
            mean = np.exp(mean + variance / 2)
            variance = mean**2 * np.expm1(variance)
        first, second = first + mass * mean, second + mass * (mean**2 + variance)
    mean, square = (plain(expected(weights, table)) for table in (first, second))
    sd = np.sqrt(np.maximum(square - mean**2, 0))
    return [x * np.exp(cells.origin) for x in (mean, sd)] if logged else [mean + cells.origin, sd]


class Interval(NamedTuple):
    cells: Cells
    weights: Sequence[Weights]  # of its distinct stimuli
    which: np.ndarray  # of those each trial has


def log_difference(standard: Interval, test: Interval, report: Report, depth: int) -> Value:
    """That the test's percept, less the standard's, is as reported: a sum over the standard's percept."""
    (target,), motor_sd = report.target, None if report.motor_sd is None else report.motor_sd / np.sqrt(2)
    (means, sds), (_, test_sds) = (
        moments(*x[:2], counterpart(target, x.cells.axes), False) for x in (standard, test)
    )
    sds, test_sds = (np.hypot(x, 0 if motor_sd is None else plain(motor_sd)) for x in (sds, test_sds))
    reach = next(iter(standard.cells.axes.values())).reach * sds
    low, high = (means - reach).min(), (means + reach).max()
    count = min((high - low) / min(sds.min(), test_sds.min()), MOST_STANDARDS) * 2 ** (depth / 3)
    percepts = np.linspace(low, high, 2 + int(count))[:, None, None] - test.cells.origin

    standards, tests = (
        _reported(x.cells, [(counterpart(target, x.cells.axes), motor_sd)]) for x in (standard, test)
    )
    exponents = list(map(_exponent, standards))
    size = max(prod(len(axis.nodes) for axis in x.cells.axes.values()) for x in (standard, test))
    total = mass = np.zeros(())
    for part in np.array_split(percepts, min(len(percepts), 1 + len(percepts) * size // PAIRS_AT_ONCE)):
        heights = sum(np.exp(np.maximum(c + part * (b + part * a), FAINTEST)) for c, b, a in exponents)
        chances = sum(share * _within(x, [_edges(report, part)]) for share, x in tests)
        density = expected(standard.weights, heights)[:, standard.which].T
        total = total + (density * expected(test.weights, chances)[:, test.which].T) @ np.ones(len(part))
        mass = mass + density @ np.ones(len(part))
    return floored_log(total / (mass + TINY))


def _edges(report: Report, shift: Value) -> tuple[Value, Value]:
    assert report.high is not None
    return shift + report.low, shift + report.high


def _reported(
    cells: Cells, reports: Sequence[tuple[Signal, Value | None]], verdict: Verdict | None = None
) -> list[Component]:
    """The components of some reports, each of which is a signal and its motor noise."""
    components = []
    for mass, (means, covariance) in cells.components([signal for signal, _ in reports], verdict):
        rows = zip(covariance, reports, strict=True)
        wider = [row if sd is None else [*row[:-1], row[-1] + np.square(sd)] for row, (_, sd) in rows]
        components.append((mass, Moments(means, wider)))
    return components


def _within(component: Moments, edges: Sequence[tuple[Value, Value]]) -> Value:
    """The chance that each report lies between its edges."""
    scales = [1 / np.sqrt(component.covariance[i][i]) for i in range(len(edges))]
    spans = [
        [(x - mean) * scale for x in own]
        for own, mean, scale in zip(edges, component.means, scales, strict=True)
    ]
    if len(spans) < 2:
        return between(*spans[0]) if spans else 1.0
    rho = component.covariance[1][0] * scales[0] * scales[1]
    corners = [_both_below(first, second, rho) for first, second in product(*spans)]
    return corners[0] - corners[1] - corners[2] + corners[3]


def _both_below(first: Value, second: Value, correlation: Value) -> Value:
    """The bivariate normal distribution, by Owen's T function."""
    h, k = (np.clip(plain(x), -40, 40) + 1e-100 for x in (first, second))
    rho = np.clip(plain(correlation), -1 + 1e-7, 1 - 1e-7)
    root = np.sqrt(1 - rho**2)
    k_given_h, h_given_k = (k - rho * h) / root, (h - rho * k) / root
    value = (ndtr(h) + ndtr(k) - (h * k < 0)) / 2 - owens_t(h, k_given_h / h) - owens_t(k, h_given_k / k)
    return chain(
        value,
        (np.exp(log_density(h)) * ndtr(k_given_h), first),
        (np.exp(log_density(k)) * ndtr(h_given_k), second),
        (np.exp(log_density(h) + log_density(k_given_h)) / root, correlation),
    )


def _exponent(component: Component) -> list[Value]:
    """The log density of one or two reports, as the factors of 1, of each report and of their products."""
    mass, (means, covariance) = component
    if len(means) == 1:
        size, precision = covariance[0][0], [[1 / covariance[0][0]]]
    else:
        (first,), (shared, second) = covariance
        size = first * second - np.square(shared)
        precision = [[second / size, -shared / size], [-shared / size, first / size]]
    pulls = [reduce(add, map(mul, row, means)) for row in precision]
    misfit = sum(map(mul, pulls, means), np.log(size) + 2 * len(means) * LOG_ROOT_2PI)
    products = [
        precision[a][b] * (-0.5 if a == b else -1)
        for a, b in combinations_with_replacement(range(len(means)), 2)
    ]
    return [np.log(mass) - 0.5 * misfit, *pulls, *products]


def _density(weights: Sequence[Weights], components: Sequence[Component], reports: Sequence[Value]) -> Value:
    """Each trial meets each cell within its reach. That takes long, so the tangents are taken by hand."""
    rows, columns = weights
    (trials, height), width = rows.values.shape, columns.values.shape[1]
    products = [a * b for a, b in combinations_with_replacement(reports, 2)]
    powers = np.column_stack([np.ones(trials), *reports, *products])
    pieces = [
        ((power, slice(None), number), factor)
        for number, component in enumerate(components)
        for power, factor in enumerate(_exponent(component))
    ]
    exponents = assembled((powers.shape[1], height, len(components), width), pieces)
    indices = exponents.indices if is_dual(exponents) else ()
    across = np.tile(columns.values, len(components))

    reached = rows.values > 0
    firsts, lasts = reached.argmax(axis=1), height - reached[:, ::-1].argmax(axis=1)
    blocks = 1 + (lasts - firsts).sum() * across.shape[1] // PAIRS_AT_ONCE
    by_row, by_column = np.zeros((trials, height)), np.zeros(across.shape)
    tangents = np.zeros((len(indices), trials))
    for block in np.array_split(np.argsort(firsts + lasts), min(blocks, trials)):
        window = slice(firsts[block].min(), lasts[block].max())
        down, along = rows.values[block, window], across[block]
        flat = powers[block] @ plain(exponents)[:, window].reshape(powers.shape[1], -1)
        np.exp(np.maximum(flat, FAINTEST, out=flat), out=flat)
        densities = flat.reshape(len(block), -1, along.shape[1])
        by_row[block, window] = np.matvec(densities, along)
        by_column[block] = np.vecmat(down, densities)
        if is_dual(exponents):
            densities *= np.einsum("tr,tc->trc", down, along)
            rates = exponents.tangents[:, :, window].reshape(-1, flat.shape[1]) @ flat.T
            tangents[:, block] = (rates.reshape(len(indices), -1, len(block)) * powers[block].T).sum(axis=1)
    value = np.vecdot(by_row, rows.values)
    terms = rows.terms(by_row) + columns.terms(by_column.reshape(trials, -1, width).sum(axis=1))
    return chain(value, (None, dual(value, indices, tangents)), *terms)
