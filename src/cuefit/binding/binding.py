"""A model bound to one participant's trials: from free values to each parameter on each trial."""

from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from cuefit.binding.conditions import Conditions
from cuefit.binding.definitions import Definitions
from cuefit.binding.setup import set_up
from cuefit.binding.space import Space, extent, own_slot, slot
from cuefit.engines.grid.requirements import needs_grid
from cuefit.engines.sequential.engine import History, Rates, Table
from cuefit.engines.signature import Signature
from cuefit.errors import InputError
from cuefit.model import Model
from cuefit.observers.learner import Learner
from cuefit.observers.observer import OWN_PRIOR
from cuefit.parameters import Signal, Values
from cuefit.tasks import TASKS
from cuefit.tasks.task import LAPSE, Task
from cuefit.trials.distinct import distinct_columns
from cuefit.trials.table import Trials

IMAGINARY_STEP = 1e-30
BIASES = ("gain_", "shift_")
NO_POINT = np.zeros(0)
OF_TASKS = {LAPSE.name, *(parameter.name for task in TASKS.values() for parameter in task.parameters)}


class Binding:
    """Trials that agree in all that the parameters read share a context, which is worked out once.

    For an observer that learns, each trial is a context of its own, in which a forecast from its `history`
    stands in for the observer. Without `listens`, that forecast takes no notice of the answers.
    """

    def __init__(self, model: Model, trials: Trials, *, fitting: bool, conditioned: bool = True) -> None:
        self.model, self.trials, self.setup = model, trials, set_up(model, trials)
        self.conditions = Conditions(self.setup, trials)
        self.definitions = defined = Definitions(model, self.conditions, fitting=fitting)
        self.on_grid = needs_grid(defined)
        columns = np.array([*self.conditions.shown, *defined.columns.values()], float)
        _, context = distinct_columns(np.where(np.isnan(columns), np.inf, columns))
        first = np.unique(context, return_index=True)[1]
        self.contexts = self._contexts = context.reshape(-1, len(trials.table))  # (intervals, trials)
        self.columns = {name: values[first] for name, values in defined.columns.items()}
        self._needed = {name: np.bincount(context, defined.plays_part(name)) > 0 for name in defined.varying}

        # With one gain or shift, all are passed in, so models that differ only in those share their code.
        biased = any(name.startswith(BIASES) for name in defined.varying)
        shared = biased and not self.on_grid and not self.setup.observer.learns
        self._idle = {name: x for name, x in defined.neutral.items() if shared and name.startswith(BIASES)}
        self._signature = Signature(
            self.setup,
            tuple(name for name in defined.declared if name in defined.varying or name in self._idle),
            tuple(each for each in defined.neutral.items() if each[0] not in self._idle),
            self.setup.signals,
        )
        self.history = None
        if isinstance(learner := self.setup.observer, Learner):
            self.history = History(self._signature, self.conditions, context, model.reset, conditioned)
            self.contexts = np.arange(len(context))[None]
            forecast = learner.forecast
            read = defined.declared.keys() if forecast.reads_parameters else OF_TASKS
            self._passed_on = [name for name in defined.varying if name in read]
            self._signature = Signature(
                replace(self.setup, observer=forecast),
                (*self._passed_on, *forecast.names(self.history.state_names, self.setup.signals)),
                tuple((name, value) for name, value in defined.neutral.items() if name in read),
                self.setup.signals,
            )

    @classmethod
    def fixed(cls, model: Model, trials: Trials, *, conditioned: bool = True) -> "Binding":
        """For a model that must give every parameter a value."""
        binding = cls(model, trials, fitting=False, conditioned=conditioned)
        binding.require_valid(np.zeros((1, 0)))
        return binding

    @property
    def used_columns(self) -> set[str]:
        return self.definitions.used_columns | (self.history.used_columns if self.history else set())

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
        return self.definitions.steps.evaluate(self.columns | free)

    def parameters(self, values: np.ndarray) -> Table:
        """From free values (..., slots) to each parameter (..., contexts); NaN where one is not allowed."""
        known, table = self.all_values(values), {}
        shape = *values.shape[:-1], len(self._needed["lapse"])
        for name in self.definitions.varying:
            value, parameter = known[name], self.definitions.declared[name]
            if name not in self.definitions.free:
                stand_in = np.where(self._needed[name], np.nan, parameter.unused)
                value = np.where(parameter.kind.allows(np.real(value)), value, stand_in)
            table[name] = np.broadcast_to(value, shape)
        table |= {name: np.full(shape, value, values.dtype) for name, value in self._idle.items()}
        return {
            name: table[name] for name in self.definitions.declared if name in table
        }  # the layout's order

    def by_trial(self, values: np.ndarray = NO_POINT) -> Values:
        """Each parameter on each trial, at one set of free values."""
        varying = {name: value[self._contexts[0]] for name, value in self.parameters(values).items()}
        return Values(self.definitions.neutral | varying)

    def states(self) -> dict[str, np.ndarray]:
        """The hidden states on each trial, of a model with fixed values."""
        if not self.history:
            raise InputError(f'"{self.model.name}" does not learn, so it has no hidden states.')
        return self.history.states(self.parameters(NO_POINT[None]))

    def table(self, values: np.ndarray) -> Table:
        """What the compiled code takes in each of `contexts`."""
        if not self.history:
            return self.parameters(values)
        table, _ = self._forecast(self.parameters(np.atleast_2d(values)), {})
        return {name: value.reshape(*values.shape[:-1], -1) for name, value in table.items()}

    def table_and_rates(self, points: np.ndarray, last: int) -> tuple[Table, Rates]:
        """The same at points of the search, with its slopes, for the contexts up to `last` at least.

        The short way from a point to the parameters is differentiated by an imaginary step, so that fixing or
        tying one needs no new compilation.
        """
        steps = np.eye(max(points.shape[1], 1), points.shape[1])[:, None] * (IMAGINARY_STEP * 1j)
        stepped = self.parameters(self.space.to_values(points + steps))
        table = {name: value[0].real for name, value in stepped.items()}
        rates = {
            name: {
                int(slot): x[slot].imag / IMAGINARY_STEP for slot in np.flatnonzero(x.imag.any(axis=(1, 2)))
            }
            for name, x in stepped.items()
        }
        return self._forecast(table, rates, last) if self.history else (table, rates)

    def _forecast(self, table: Table, rates: Rates, last: int | None = None) -> tuple[Table, Rates]:
        assert self.history
        found, slopes = self.history.forecast(table, rates, last)
        invalid = np.isnan([value.min(axis=1) for value in table.values()]).any(axis=0)
        for name in self._passed_on:
            found[name] = table[name][:, self._contexts[0]]
            slopes[name] = {slot: rate[:, self._contexts[0]] for slot, rate in rates.get(name, {}).items()}
        found["lapse"][invalid] = np.nan
        return {name: found[name] for name in self._signature.varying}, slopes

    def require_valid(self, values: np.ndarray) -> None:
        """Say why, if none of the rows of `values` gives every parameter an allowed value."""
        faults = {name: np.isnan(value) for name, value in self.parameters(values).items()}
        if not np.any([fault.any(axis=1) for fault in faults.values()], axis=0).all():
            return
        name = next(name for name, fault in faults.items() if fault[0].any())
        faulty = faults[name][0][self._contexts.ravel()] & self.definitions.plays_part(name)
        position, kind = int(faulty.argmax()), self.definitions.declared[name].kind
        place = self.conditions.place(position)
        for column in self.definitions.columns_behind(name):
            if self.conditions.column(column).isna().iloc[position]:
                raise InputError(f'{place}, column "{column}": it is empty, and "{name}" depends on it.')
        raise InputError(
            f'{place}: "{name}" must be {kind.requirement}, and its formula is not.'
            " Check the formula and the bounds of its parameters."
        )

    def signature(
        self,
        present: tuple[Signal, ...],
        tasks: tuple[Task, ...] = (),
        tested: tuple[Signal, ...] = (),
        question: str = "",
    ) -> Signature:
        return replace(
            self._signature, present=present, tasks=tasks, tested=tested, question=self.question_key(question)
        )

    def question_key(self, question: str) -> str:
        """The question if the model answers it in a way of its own, and else nothing."""
        own = (
            question in self.setup.observer.questions[1:] or OWN_PRIOR + question in self.definitions.varying
        )
        return question if own else ""
