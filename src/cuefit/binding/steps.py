"""Named steps of arithmetic that read each other, worked out in an order that suits."""

from collections.abc import Callable, Container, Iterable, Mapping
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any, TypeAlias

import numpy as np

from cuefit.errors import InputError, quoted

Step: TypeAlias = Callable[[Mapping[str, Any]], Any]


class Steps:
    def __init__(self) -> None:
        self.constants: dict[str, float] = {}
        self._steps: dict[str, Step] = {}
        self._reads: dict[str, set[str]] = {}

    def __contains__(self, name: str) -> bool:
        return name in self._steps

    def add(self, name: str, step: Step, reads: Iterable[str] = ()) -> None:
        self._steps[name], self._reads[name] = step, set(reads)

    @cached_property
    def order(self) -> list[str]:
        """Of the steps and all that they read. Ask for it once they have all been added."""
        try:
            return list(TopologicalSorter(self._reads).static_order())
        except CycleError as cycle:
            raise InputError(f"The formulas of {quoted(cycle.args[1][1:])} go round in a circle.") from None

    def evaluate(self, inputs: Mapping[str, Any], only: Container[str] | None = None) -> dict[str, Any]:
        """The value of every step, or of `only` these."""
        known = {**self.constants, **inputs}
        with np.errstate(all="ignore"):
            for name in self.order:
                if name in self._steps and (only is None or name in only):
                    known[name] = self._steps[name](known)
        return known

    def behind(self, names: Iterable[str]) -> set[str]:
        """These steps, and all that they read."""
        waiting = list(names)
        behind = set(waiting)
        while waiting:
            fresh = self._reads.get(waiting.pop(), set()) - behind
            behind |= fresh
            waiting += fresh
        return behind
