from collections.abc import Mapping

import numpy as np

from cuefit.errors import InputError
from cuefit.parameters import OFFSET, Parameter, Signal, Value, Values
from cuefit.tasks.events import FAR, Report
from cuefit.tasks.task import MOTOR_SD, Answer, Percepts, Setup, Task, motor_noise, picked
from cuefit.trials.table import Trials

SIDE_BIAS = Parameter(
    "side_bias", OFFSET, "the percept at which left turns to right", neutral=0, fitted=False
)


def sign_answer(target: Value, positive: np.ndarray) -> Answer:
    return Answer(target, np.where(positive, 0, -FAR), np.where(positive, FAR, 0))


class Side(Task):
    """Left or right: the sign of the percept, less a bias."""

    parameters = (MOTOR_SD, SIDE_BIAS)

    def columns(self, trials: Trials) -> list[str]:
        return [name for name in ("side", *(f"side_{s}" for s in trials.signals)) if name in trials.table]

    def askable(self, trials: Trials) -> dict[str, np.ndarray]:
        named = {f"side_{name}": trials.table[f"stim_{name}"].notna().to_numpy() for name in trials.signals}
        return {"side": np.ones(len(trials.table), bool), **named}

    def choices(self, trials: Trials, column: str) -> tuple[float, ...]:
        return -1, 1

    def read(self, setup: Setup, trials: Trials, column: str) -> Answer:
        return sign_answer(_target(setup, trials, column), trials.table[column].to_numpy() > 0)

    def event(self, p: Values, target: Mapping[Signal, Value], answer: Answer) -> Report:
        bias = picked(p, "side_bias", target)
        return Report(target, answer.low + bias, answer.high + bias, motor_noise(p, target))

    def respond(self, setup: Setup, trials: Trials, column: str, percepts: Percepts) -> np.ndarray:
        target = _target(setup, trials, column)
        bias = picked(percepts.p, "side_bias", {s: target == i for i, s in enumerate(setup.signals)})
        return np.where(np.choose(target, percepts.reports) > bias, 1.0, -1.0)


def _target(setup: Setup, trials: Trials, column: str) -> Value:
    target = setup.judged(trials, column) if column == "side" else setup.index(column.removeprefix("side_"))
    setup.require_percept(target, trials, column)
    if any(setup.on_log_scale(index) for index in np.unique(target)):
        raise InputError(f'"{column}" cannot be modelled with log_scale, on which every percept is positive.')
    return target
