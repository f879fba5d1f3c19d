"""What an observer perceives in each cell of a lattice of measurements.

Within a cell the percept is nearly linear in the noise, and so nearly normal. Each choice that the decision
rule can make there gives one normal component, with the mass, mean and variance that it really has. The
error falls with the fourth power of the step, and the percept need not rise with the measurements.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any, NamedTuple
from weakref import proxy

import jax
import numpy as np
from scipy.special import ndtr

from cuefit.dual import chain, plain
from cuefit.engines.compiled import LARGE, in_chunks
from cuefit.engines.grid.lattice import Axis, Measured, Weights
from cuefit.engines.normal import TINY, UNDERFLOW, log_density
from cuefit.engines.signature import Signature
from cuefit.observers.observer import Beliefs
from cuefit.observers.rules import posterior
from cuefit.parameters import Signal, Value
from cuefit.tasks.events import Grade, Verdict

NARROWEST = 1e-6  # SD of a component, in units of the data


class Component(NamedTuple):
    """Tables over the cells. Means count from the origin of the data, so that variances keep their digits."""

    mass: Value
    means: Sequence[Value]
    covariances: dict[tuple[int, int], Value]


class Cells:
    """`beliefs` are tables for one or two hypotheses, whose rows are the nodes of the first of `axes`."""

    def __init__(
        self, signature: Signature, beliefs: Beliefs, axes: Mapping[Signal, Axis], origin: float, unit: float
    ) -> None:
        self.signature, self.beliefs, self.axes, self.origin, self.unit = (
            signature,
            beliefs,
            axes,
            origin,
            unit,
        )
        self._known: dict[Any, Component] = {}
        self._evenly = _Average(self, None)

    def weights(self, measured: Sequence[Measured]) -> list[Weights]:
        """Of the rows and of the columns. With one cue there is one column."""
        own = dict(zip(self.signature.present, measured, strict=True))
        ones = np.ones((len(measured[0].detail), 1))
        found = [axis.weights(own[signal].mean, own[signal].sd) for signal, axis in self.axes.items()]
        return [*found, Weights(ones, ones, ones, 0.0, 0.0)][:2]

    def components(self, signals: Sequence[Signal], verdict: Verdict | None = None) -> list[Component]:
        """Of the percepts of these signals, on trials that lead to this verdict."""
        rule, common, given = self.signature.setup.rule, self.beliefs.common, None
        options = list(range(len(common)))
        if isinstance(verdict, Grade):
            felt = verdict.slope * self.belief
            given = between(verdict.low - felt, verdict.high - felt)
        elif verdict:
            options = [option for option in options if common[option] == (verdict.same > 0)]
        chosen: Sequence[int | None] = options
        if len(options) == len(common) and (rule.blends or len(common) == 1):
            chosen = [None]
        if given is not None:
            return [self._component(signals, option, _Average(self, given)) for option in chosen]
        found = []
        for option in chosen:  # a fused estimate is the same for both cues, and so is its component
            own = self.beliefs.estimates if rule.blends else [self.beliefs.estimates[option or 0]]
            key = option, *(id(estimates[signal]) for estimates in own for signal in signals)
            if key not in self._known:
                self._known[key] = self._component(signals, option, self._evenly)
            found.append(self._known[key])
        return found

    @cached_property
    def belief(self) -> Value:
        """The probability of one cause, at each node."""
        return sum(x * float(common) for x, common in zip(self._posterior, self.beliefs.common, strict=True))

    @cached_property
    def log_odds(self) -> Value:
        first, second = self.beliefs.log_weights
        return first - second

    def mean(self, table: Value) -> Value:
        """From values at the nodes to their means over the cells."""
        if not np.ndim(plain(table)):
            return table
        rows, *columns = self.axes.values()
        table = rows.blur @ table if table.shape[0] > 1 else table
        return table @ columns[0].blur.T if table.shape[1] > 1 else table

    def _component(self, signals: Sequence[Signal], option: int | None, average: "_Average") -> Component:
        """Where hypothesis `option` is chosen, or everywhere."""
        rule, estimates = self.signature.setup.rule, self.beliefs.estimates
        percepts = [estimates[option or 0][signal] - self.origin for signal in signals]
        if rule.blends and len(estimates) > 1:
            pairs = [[each[signal] for each in estimates] for signal in signals]
            percepts = [(b - self.origin) + self._posterior[0] * (a - b) for a, b in pairs]
        if option is not None and not rule.is_map:
            share = self._posterior[option]
            average = _Average(self, share if average.share is None else share * average.share)

        mass, means = average.mass, list(map(average, percepts))
        places = combinations_with_replacement(range(len(percepts)), 2)
        covariances = {(a, b): average(percepts[a] * percepts[b]) - means[a] * means[b] for a, b in places}
        if option is not None and rule.is_map:  # the moments of a normal distribution that is cut at a line
            lead, scale, z = average.edge
            side = (1, -1)[option]
            mass = ndtr(side * z) * mass
            if percepts:
                shift = side * np.exp(log_density(z)) / ndtr(side * z)
                leans = [
                    (average(x * self.log_odds) - m * lead) * scale
                    for x, m in zip(percepts, means, strict=True)
                ]
                means = [mean + lean * shift for mean, lean in zip(means, leans, strict=True)]
                lost = shift * (shift + z)
                covariances = {(a, b): x - leans[a] * leans[b] * lost for (a, b), x in covariances.items()}
        least = (NARROWEST * self.unit) ** 2
        return Component(
            mass, means, {(a, b): np.maximum(x, least) if a == b else x for (a, b), x in covariances.items()}
        )

    @cached_property
    def _posterior(self) -> list[Value]:
        if len(self.beliefs.common) == 1:
            return [1.0]
        *shares, slope = in_chunks(
            _posterior_and_slope, self.signature, [plain(self.log_odds)], chunk=4 * LARGE
        )
        return [
            chain(share, (sign * slope, self.log_odds)) for share, sign in zip(shares, (1, -1), strict=True)
        ]


class _Average:
    """Over each cell, in which each node counts by its `share`."""

    def __init__(self, cells: Cells, share: Value | None) -> None:
        self.cells: Cells = proxy(cells)  # so that their tables are freed at once
        self.share = None if share is None else share + TINY
        self.mass = 1.0 if share is None else cells.mean(self.share)

    def __call__(self, table: Value) -> Value:
        return (
            self.cells.mean(table) if self.share is None else self.cells.mean(self.share * table) / self.mass
        )

    @cached_property
    def edge(self) -> tuple[Value, Value, Value]:
        """The mean of the log odds, one over their SD, and the product of the two."""
        lead = self(self.cells.log_odds)
        scale = 1 / np.sqrt(np.maximum(self(np.square(self.cells.log_odds)) - np.square(lead), 1e-8))
        return lead, scale, np.minimum(np.maximum(lead * scale, -UNDERFLOW), UNDERFLOW)


def between(low: Value, high: Value) -> Value:
    side = np.where(plain(low) + plain(high) > 0, -1.0, 1.0)  # small chances are exact in the lower tail
    return (ndtr(side * high) - ndtr(side * low)) * side


def _posterior_and_slope(_: Signature, packed: Value) -> list[Value]:
    shares, slopes = jax.jvp(lambda odds: posterior([odds, 0.0]), [packed[0]], [packed[0] * 0 + 1])
    return [*shares, slopes[0]]
