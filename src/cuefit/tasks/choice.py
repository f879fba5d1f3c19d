"""Answers that sort a percept into ordered categories, as criteria do in signal detection theory."""

from collections.abc import Mapping, Sequence

import numpy as np

from cuefit.circle import wrapped
from cuefit.errors import InputError
from cuefit.parameters import Signal, Value, Values
from cuefit.table.trials import Trials
from cuefit.tasks.events import FAR, Report
from cuefit.tasks.task import Answer, Percepts, Setup, Task, motor_noise, picked


class Choice(Task):
    """A task in which each answer stands for an interval of the percept, with its motor noise.

    Give `stem`, `answers` from the lowest percept to the highest, any `parameters`, and `borders`. The
    likelihood and the simulation both follow from those. `Task` describes the attributes.

    Examples
    --------
    >>> class Height(Choice):
    ...     "Below or above the horizon."
    ...     stem = "height"
    ...     answers = {"below": 0, "above": 1}
    ...     def borders(self, p):
    ...         return [0]
    >>> register("height", Height())
    """

    def borders(self, p: Values) -> Sequence[Value]:
        """Give the percepts at which each answer turns into the next.

        Parameters
        ----------
        p : Values
            The parameters, as attributes. Each may be an array, so use arithmetic or `jax.numpy`.

        Returns
        -------
        sequence
            One value fewer than there are answers, in rising order.
        """
        raise NotImplementedError

    def target(self, setup: Setup, trials: Trials, column: str) -> Value:
        """The number of the signal that each answer is about."""
        subject = self.subject(column) if self.suffix == "cue" else ""
        if subject not in ("", *trials.signals):
            raise InputError(
                f'"{column}" does not say which dimension was judged. Rename it, as in --column'
                f" {self.stem}_{self.signals_asked(trials.signals, column)[0]}={column}."
            )
        target = setup.index(subject) if subject else setup.judged(trials, column)
        setup.require_percept(target, trials, column)
        if any(setup.on_log_scale(index) for index in np.unique(target)):
            raise InputError(f'"{column}" cannot be modelled with log_scale, which has no percept below 0.')
        return target

    def read(self, setup: Setup, trials: Trials, column: str) -> Answer:
        """`low` is the answer's rank, since its interval depends on the parameters."""
        ranks = self.ranks(trials.table[column].to_numpy(float))
        return Answer(self.target(setup, trials, column), ranks, 0.0)

    def ranks(self, answers: np.ndarray) -> np.ndarray:
        """The place of each answer among the possible ones, counted from 0."""
        return np.asarray(np.argmax(answers[:, None] == [*self.answers.values()], axis=1))

    def event(self, p: Values, target: Mapping[Signal, Value], answer: Answer) -> Report:
        borders = self._borders_for(p, target)
        return Report(target, *interval(borders, answer.low), motor_noise(p, target), _centre(borders))

    def respond(self, setup: Setup, trials: Trials, column: str, percepts: Percepts) -> np.ndarray:
        target = self.target(setup, trials, column)
        asked = {s: target == at for at, s in enumerate(setup.signals) if setup.observer.perceives(s)}
        report, borders = (
            np.choose(np.asarray(target), percepts.reports),
            self._borders_for(percepts.p, asked),
        )
        report = wrapped(report, setup.period, np.asarray(_centre(borders)))
        ranks = sum(report > border for border in borders)
        return np.asarray(np.array(self.choices(trials, column), float)[ranks])

    def _borders_for(self, p: Values, target: Mapping[Signal, Value]) -> list[Value]:
        """The borders in the dimension that was asked about."""
        within = {signal.dimension: self.borders(p.within(signal.dimension)) for signal in target}
        borders = [picked(each, target) for each in zip(*(within[s.dimension] for s in target), strict=True)]
        if self.answers and len(borders) != len(self.answers) - 1:
            raise InputError(
                f'"{self.stem}" has {len(self.answers)} answers, so borders() must give'
                f" {len(self.answers) - 1} values, and it gives {len(borders)}."
            )
        return borders


def _centre(borders: Sequence[Value]) -> Value:
    return (borders[0] + borders[-1]) / 2


def interval(borders: Sequence[Value], rank: Value) -> tuple[Value, Value]:
    """The two ends of the category with this rank. The first and the last are open."""
    low, high = (
        sum((rank == at) * end for at, end in enumerate(ends)) for ends in ([-FAR, *borders], [*borders, FAR])
    )
    return low, high
