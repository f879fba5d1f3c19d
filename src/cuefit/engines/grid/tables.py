"""An observer's beliefs at the nodes of a lattice, and its percepts in the cell about each."""

from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property

import numpy as np

from cuefit.engines.cells import component, conditions
from cuefit.engines.grid.lattice import Axis, Measured, Weights
from cuefit.engines.moments import Moments
from cuefit.engines.signature import Signature
from cuefit.observers.rules import Condition, Option
from cuefit.observers.scene import Beliefs
from cuefit.parameters import Signal, Value, is_plain
from cuefit.tasks.events import Verdict

NARROWEST = 1e-6  # SD of a component, in units of the data

Component = tuple[Value, Moments]  # tables over the cells. Means count from the origin of the data.


class Cells:
    """`beliefs` are tables whose rows are the nodes of the first of `axes`."""

    def __init__(
        self, signature: Signature, beliefs: Beliefs, axes: Mapping[Signal, Axis], origin: float, unit: float
    ) -> None:
        self.signature, self.beliefs, self.axes = signature, beliefs, axes
        self.origin, self.least = origin, (NARROWEST * unit) ** 2
        self._known: dict[Hashable, Component] = {}

    def weights(self, measured: Sequence[Measured]) -> list[Weights]:
        """Give the weights of the rows and of the columns. With one cue there is one column."""
        own = dict(zip(self.signature.present, measured, strict=True))
        ones = np.ones((len(measured[0].detail), 1))
        each = [axis.weights(own[signal].mean, own[signal].sd) for signal, axis in self.axes.items()]
        return [*each, Weights(ones, ones, ones, 0.0, 0.0)][:2]

    def components(self, signals: Sequence[Signal], verdict: Verdict | None = None) -> list[Component]:
        """Give those of the percepts of these signals, on trials that lead to this verdict."""
        components = []
        for number, option in enumerate(self._options):
            given = conditions(option, self.beliefs, verdict)
            if any(is_plain(condition, 0) for condition in given):
                continue
            estimates = [[each[signal] for each in self.beliefs.estimates] for signal in signals]
            # A fused estimate is the same for both cues, and so is its component.
            counted = [
                id(x)
                for row in estimates
                for x, w in zip(row, option.weights, strict=True)
                if not is_plain(w, 0)
            ]
            key = number, verdict is None, *counted
            if key not in self._known or verdict:
                percepts = [option.blend(row) - self.origin for row in estimates]
                self._known[key] = component(self.mean, percepts, given, self.least)
            components.append(self._known[key])
        return components

    def mean(self, table: Value) -> Value:
        """Take values at the nodes to their means over the cells."""
        if isinstance(table, float | int) or not table.shape:
            return table
        rows, *columns = self.axes.values()
        table = rows.blur @ table if table.shape[0] > 1 else table
        return table @ columns[0].blur.T if table.shape[1] > 1 else table

    @cached_property
    def _options(self) -> list[Option[Condition]]:
        return self.signature.setup.rule.exact_options(self.beliefs)
