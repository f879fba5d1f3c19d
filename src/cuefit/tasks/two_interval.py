from collections.abc import Mapping
from math import sqrt

import numpy as np

from cuefit.errors import InputError
from cuefit.parameters import Signal, Value, Values
from cuefit.tasks.events import Report
from cuefit.tasks.side import sign_answer
from cuefit.tasks.task import Answer, Percepts, Setup, Task, motor_noise
from cuefit.trials.names import of_kind
from cuefit.trials.table import Trials


class TwoInterval(Task):
    """Which was larger: whether the percept of the test exceeds that of the standard."""

    two_intervals = True

    def columns(self, trials: Trials) -> list[str]:
        return ["chose_test"] if "chose_test" in trials.table else []

    def askable(self, trials: Trials) -> dict[str, np.ndarray]:
        return {"chose_test": trials.table[of_kind(trials.table, "test")].notna().any(axis=1).to_numpy()}

    def choices(self, trials: Trials, column: str) -> tuple[float, ...]:
        return 0, 1

    def read(self, setup: Setup, trials: Trials, column: str) -> Answer:
        return sign_answer(_compared(setup, trials, column), trials.table[column].to_numpy() > 0)

    def event(self, p: Values, target: Mapping[Signal, Value], answer: Answer) -> Report:
        motor_sd = motor_noise(p, target)
        return Report(target, answer.low, answer.high, None if motor_sd is None else motor_sd * sqrt(2))

    def respond(self, setup: Setup, trials: Trials, column: str, percepts: Percepts) -> np.ndarray:
        target = _compared(setup, trials, column)
        standard = np.where(
            np.isnan(percepts.reports), np.nanmean(percepts.reports, axis=0), percepts.reports
        )
        return np.asarray(np.choose(target, percepts.test_reports - standard) > 0, float)


def _compared(setup: Setup, trials: Trials, column: str) -> np.ndarray:
    """The signal of the test that is judged. The standard must have it too, or have only one."""
    target = setup.judged(trials, column, "test")
    setup.require_percept(target, trials, column)
    standard, test = (~np.isnan(setup.stimuli(trials, interval)) for interval in ("stim", "test"))
    comparable = np.choose(target, test) & (np.choose(target, standard) | (standard.sum(axis=0) == 1))
    for position in np.flatnonzero(~comparable & trials.table[column].notna()):
        raise InputError(
            f'{trials.place(position)}: "{column}" needs a test_<cue> stimulus whose cue is in the standard'
            " too, or a standard with one cue."
        )
    return target
