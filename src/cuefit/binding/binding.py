"""A model bound to one participant's trials: from free values to each parameter on each trial."""

from functools import cache, cached_property, partial
from typing import TypeAlias

import numpy as np

from cuefit.binding.conditions import Conditions
from cuefit.binding.definitions import Definitions
from cuefit.binding.setup import set_up
from cuefit.binding.space import Space, declared_parameter, extent, own_parameter
from cuefit.dual import Dual, plain
from cuefit.errors import InputError
from cuefit.model import Model
from cuefit.parameters import Values
from cuefit.table.trials import Trials
from cuefit.trials.angles import with_period
from cuefit.trials.distinct import distinct_columns
from cuefit.trials.names import ORDER, tidy

NO_POINT = np.zeros(0)

Table: TypeAlias = dict[
    str, np.ndarray
]  # of parameters, with a last axis over contexts. Each may be a `Dual`.


class Binding:
    """Trials that agree in all that the parameters read share a context, which is worked out once.

    An observer that learns is followed through the trials `conditioned` on its answers, or without them.
    """

    def __init__(
        self, model: Model, trials: Trials, *, fitting: bool = True, conditioned: bool = True
    ) -> None:
        trials = with_period(trials, model.period)
        self.model, self.trials, self.setup, self.conditioned = (
            model,
            trials,
            set_up(model, trials),
            conditioned,
        )
        self.conditions = Conditions(self.setup, trials)
        self.definitions = defined = Definitions(model, self.conditions, fitting=fitting)
        columns = np.array([*self.conditions.shown, *defined.columns.values()], float)
        _, context = distinct_columns(np.where(np.isnan(columns), np.inf, columns))
        first = np.unique(context, return_index=True)[1]
        self.contexts = context.reshape(-1, len(trials.table))  # (intervals, trials)
        self.columns = {name: values[first] for name, values in defined.columns.items()}
        self._needed = {name: np.bincount(context, defined.plays_part(name)) > 0 for name in defined.varying}

    @classmethod
    def fixed(cls, model: Model, trials: Trials, *, conditioned: bool = True) -> "Binding":
        """For a model that must give every parameter a value."""
        binding = cls(model, trials, fitting=False, conditioned=conditioned)
        binding.require_valid(np.zeros((1, 0)))
        return binding

    @property
    def used_columns(self) -> set[str]:
        observer, table = self.setup.observer, self.trials.table
        sequence = (
            {ORDER, tidy(self.model.reset or ""), *observer.inputs(table)} if observer.learns else set()
        )
        return self.definitions.used_columns | (sequence & set(table.columns))

    @cached_property
    def space(self) -> Space:
        slots, extent_in = [], cache(partial(extent, self.setup, self.trials))
        for name, free in self.definitions.free.items():
            if parameter := self.definitions.declared.get(self.definitions.owners[name]):
                slots.append(
                    declared_parameter(
                        name, free, parameter.kind, *extent_in(parameter.owner.dimension), self.setup.period
                    )
                )
            else:
                slots.append(own_parameter(name, free))
        return Space(slots)

    def all_values(self, values: np.ndarray, jacobian: np.ndarray | None = None) -> Table:
        """Work out every step from the free values (..., parameters), with derivatives if they have any."""
        free: Table = {}
        for index, name in enumerate(self.definitions.free):
            own = values[..., index, None]
            free[name] = own if jacobian is None else Dual.of(own, index, jacobian[..., index, None])
        return self.definitions.steps.evaluate(self.columns | free)

    def parameters(self, values: np.ndarray, jacobian: np.ndarray | None = None) -> Table:
        """Give each parameter (..., contexts) at the free values, and NaN where one is not allowed."""
        known, table = self.all_values(values, jacobian), {}
        shape = *values.shape[:-1], len(self._needed["lapse"])
        for name in self.definitions.varying:
            value, parameter = known[name], self.definitions.declared[name]
            if name not in self.definitions.free:
                stand_in = np.where(self._needed[name], np.nan, parameter.unused)
                value = np.where(parameter.kind.allows(plain(value)), value, stand_in)
            table[name] = np.broadcast_to(value, shape)
        return table

    def at(self, points: np.ndarray, differentiate: bool) -> tuple[np.ndarray, np.ndarray | None]:
        """Give the free values at points of the search, and their Jacobian if that is wanted."""
        values = self.space.to_values(points)
        return values, self.space.jacobian(values) if differentiate else None

    def by_trial(self, values: np.ndarray = NO_POINT) -> Values:
        """Give each parameter on each trial, at one set of free values."""
        varying = {name: value[self.contexts[0]] for name, value in self.parameters(values).items()}
        return Values(self.definitions.neutral | varying)

    def require_valid(self, values: np.ndarray) -> None:
        """Say why, if none of the rows of `values` gives every parameter an allowed value."""
        faults = {name: np.isnan(value) for name, value in self.parameters(values).items()}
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

    def question_key(self, question: str) -> str:
        """Give the question if the model answers it in a way of its own, and else nothing."""
        return (
            question
            if question in (*self.setup.observer.questions[1:], *self.definitions.by_question)
            else ""
        )
