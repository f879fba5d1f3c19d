"""A model bound to one participant's trials: from free values to each parameter on each trial."""

from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from cuefit.errors import InputError
from cuefit.inference.conditions import Conditions
from cuefit.inference.definitions import Definitions
from cuefit.inference.setup import set_up
from cuefit.inference.space import Space, extent, own_slot, slot
from cuefit.likelihood.kernel import Layout
from cuefit.model import Model
from cuefit.parameters import Signal
from cuefit.tasks.task import Task
from cuefit.trials.distinct import distinct_columns
from cuefit.trials.table import Trials

UNUSED = 0.5  # any allowed value will do for a parameter where it plays no part


class Binding:
    """Trials that agree in all that the parameters read share a context, which is worked out once."""

    def __init__(self, model: Model, trials: Trials, *, fitting: bool) -> None:
        self.model, self.trials, self.setup = model, trials, set_up(model, trials)
        self.conditions = Conditions(self.setup, trials)
        self.definitions = defined = Definitions(model, self.conditions, fitting=fitting)
        columns = np.array([*self.conditions.shown, *defined.columns.values()], float)
        _, context = distinct_columns(np.where(np.isnan(columns), np.inf, columns))
        first = np.unique(context, return_index=True)[1]
        self.contexts = context.reshape(-1, len(trials.table))  # (intervals, trials)
        self._columns = {name: values[first] for name, values in defined.columns.items()}
        self._needed = {name: np.bincount(context, defined.plays_part(name)) > 0 for name in defined.varying}

    @classmethod
    def fixed(cls, model: Model, trials: Trials) -> "Binding":
        """For a model that must give every parameter a value."""
        binding = cls(model, trials, fitting=False)
        binding.require_valid(np.zeros((1, 0)))
        return binding

    @cached_property
    def space(self) -> Space:
        slots, extent_in = [], cache(partial(extent, self.setup, self.trials))
        for name, free in self.definitions.free.items():
            if parameter := self.definitions.declared.get(self.definitions.owners[name]):
                slots.append(slot(name, free, parameter.kind, *extent_in(parameter.owner.dimension)))
            else:
                slots.append(own_slot(name, free))
        return Space(slots)

    def all_values(self, values: np.ndarray) -> dict[str, Any]:
        free = {name: values[..., [index]] for index, name in enumerate(self.definitions.free)}
        return self.definitions.evaluate(self._columns | free)

    def table(self, values: np.ndarray) -> dict[str, np.ndarray]:
        """From free values (..., slots) to each parameter (..., contexts); NaN where one is not allowed."""
        known, table = self.all_values(values), {}
        shape = *values.shape[:-1], len(self._needed["lapse"])
        for name in self.definitions.varying:
            value, kind = known[name], self.definitions.declared[name].kind
            if name not in self.definitions.free:
                stand_in = np.where(self._needed[name], np.nan, UNUSED)
                value = np.where(kind.allows(np.real(value)), value, stand_in)
            table[name] = np.broadcast_to(value, shape)
        return table

    def require_valid(self, values: np.ndarray) -> None:
        """Say why, if none of the rows of `values` gives every parameter an allowed value."""
        faults = {name: np.isnan(value) for name, value in self.table(values).items()}
        if not np.any([fault.any(axis=1) for fault in faults.values()], axis=0).all():
            return
        name = next(name for name, fault in faults.items() if fault[0].any())
        faulty = faults[name][0][self.contexts.ravel()] & self.definitions.plays_part(name)
        position, kind = int(faulty.argmax()), self.definitions.declared[name].kind
        place = self.conditions.place(position)
        for column in self.definitions.columns_behind(name):
            if self.conditions.column(column).isna().iloc[position]:
                raise InputError(f'{place}, column "{column}": it is empty, and "{name}" depends on it.')
        raise InputError(
            f'{place}: "{name}" must be {kind.requirement}, and its formula is not.'
            " Check the formula and the bounds of its parameters."
        )

    def layout(
        self, present: tuple[Signal, ...], tasks: tuple[Task, ...] = (), tested: tuple[Signal, ...] = ()
    ) -> Layout:
        return Layout(
            self.setup,
            self.definitions.varying,
            tuple(self.definitions.neutral.items()),
            present,
            tasks,
            tested,
        )
