import numpy as np

from cuefit.errors import InputError
from cuefit.observers.observer import RULED_OUT
from cuefit.tasks.task import Answer, Percepts, Setup, Task
from cuefit.trials.scale import ResponseScale
from cuefit.trials.table import Trials


def scale_of(trials: Trials, column: str) -> ResponseScale:
    return trials.scale(column.removeprefix("resp_"))


class Estimate(Task):
    """Where, how large or how long: the percept of one cue, on a continuous scale."""

    continuous = True

    def columns(self, trials: Trials) -> list[str]:
        answered = [f"resp_{name}" for name in trials.signals if f"resp_{name}" in trials.table]
        return [column for column in answered if bool(scale_of(trials, column).levels) != self.continuous]

    def askable(self, trials: Trials) -> dict[str, np.ndarray]:
        return {f"resp_{name}": trials.table[f"stim_{name}"].notna().to_numpy() for name in trials.signals}

    def choices(self, trials: Trials, column: str) -> tuple[float, ...]:
        scale = scale_of(trials, column)
        return scale.levels or (scale.low, scale.high)

    def read(self, setup: Setup, trials: Trials, column: str) -> Answer:
        target = setup.index(column.removeprefix("resp_"))
        setup.require_percept(target, trials, column)
        low, high = self.choices(trials, column)
        if low == high:
            raise InputError(f'Every report in "{column}" is {low:g}, so they have no range. Give --range.')
        reports = trials.table[column].to_numpy(float)
        if not setup.on_log_scale(target):
            return Answer(target, reports, 0.0)
        logs = np.log(np.where(reports > 0, reports, 1))
        return Answer(target, logs, 0.0, np.where(reports > 0, -logs, RULED_OUT))

    def respond(self, setup: Setup, trials: Trials, column: str, percepts: Percepts) -> np.ndarray:
        target = setup.index(column.removeprefix("resp_"))
        setup.require_percept(target, trials, column)
        reports = np.asarray(percepts.reports[target])
        return np.exp(reports) if setup.on_log_scale(target) else reports
