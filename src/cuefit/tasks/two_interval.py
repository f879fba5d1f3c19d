"""The two-interval forced choice."""

import re
from collections.abc import Iterator, Mapping
from math import sqrt
from typing import ClassVar

import numpy as np
import pandas as pd

from cuefit.circle import wrapped
from cuefit.errors import InputError
from cuefit.parameters import Signal, Value, Values
from cuefit.table.trials import Trials, stimuli_in
from cuefit.tasks.choice import Choice, interval
from cuefit.tasks.events import Report
from cuefit.tasks.task import YES_NO, Answer, Origin, Percepts, Setup, motor_noise

INTERVAL = re.compile(r"interval|order|first|second")


class TwoInterval(Choice):
    """Which was larger: whether the percept of the test exceeds that of the standard."""

    stem, suffix = "chose_test", None
    answers: ClassVar = {"standard": 0, "test": 1}
    synonyms = YES_NO
    two_intervals = True

    def answerable(self, table: pd.DataFrame, column: str) -> np.ndarray:
        return stimuli_in(table, "test").notna().any(axis="columns").to_numpy()

    def miscoded(self, numbers: np.ndarray) -> Iterator[tuple[np.ndarray, str, str]]:
        if np.isin(numbers[~np.isnan(numbers)], (1, 2)).all():
            yield (
                numbers == 2,
                "looks like the interval that was chosen",
                'In place of its --column, give --compute "chose_test={column}==COLUMN", with the column'
                " that says which interval had the test, or with 1 or 2 if that never changed.",
            )

    def doubts(self, trials: Trials, column: str, origin: Origin) -> Iterator[str]:
        for name in filter(INTERVAL.search, origin.conditions):
            if INTERVAL.search(origin.label.lower()) and trials.table[name].nunique() == 2:
                yield (
                    f'"{origin.label}" looks like the interval that was chosen, and "{name}" like the one'
                    " that had the test. In place of its --column, give --compute"
                    f' "chose_test={origin.label}=={name}".'
                )

    def drivers(self, table: pd.DataFrame, column: str) -> dict[str, pd.Series]:
        standard, test = stimuli_in(table), stimuli_in(table, "test")
        # A test of one cue may be compared with a standard of another.
        across_cues = test.mean(axis="columns") - standard.mean(axis="columns")
        return {"test minus standard": (test - standard).mean(axis="columns").fillna(across_cues)}

    def target(self, setup: Setup, trials: Trials, column: str) -> np.ndarray:
        """The signal of the test that is judged. The standard must have it too, or have only one."""
        target = setup.judged(trials, column, "test")
        setup.require_percept(target, trials, column)
        standard, test = (~np.isnan(setup.stimuli(trials, name)) for name in ("stim", "test"))
        comparable = np.choose(target, test) & (np.choose(target, standard) | (standard.sum(axis=0) == 1))
        for position in np.flatnonzero(~comparable & trials.table[column].notna()):
            raise InputError(
                f'{trials.place(position)}: "{column}" needs a test_<cue> stimulus whose cue is in the'
                " standard too, or a standard with one cue."
            )
        return target

    def event(self, p: Values, target: Mapping[Signal, Value], answer: Answer) -> Report:
        motor_sd = motor_noise(p, target)
        return Report(target, *interval([0.0], answer.low), None if motor_sd is None else motor_sd * sqrt(2))

    def respond(self, setup: Setup, trials: Trials, column: str, percepts: Percepts) -> np.ndarray:
        difference = np.choose(self.target(setup, trials, column), percepts.differences)
        return np.asarray(wrapped(difference, setup.period) > 0, float)
