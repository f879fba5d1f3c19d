import numpy as np

from cuefit.observers.observer import RULED_OUT
from cuefit.tasks.estimate import Estimate
from cuefit.tasks.events import FAR
from cuefit.tasks.task import Answer, Percepts, Setup
from cuefit.trials.levels import off_level
from cuefit.trials.table import Trials


class Level(Estimate):
    """How many, or which button: the level nearest to the percept. The end levels take the tails."""

    continuous = False

    def read(self, setup: Setup, trials: Trials, column: str) -> Answer:
        target = setup.index(column.removeprefix("resp_"))
        setup.require_percept(target, trials, column)
        levels, reports = np.array(self.choices(trials, column)), trials.table[column].to_numpy(float)
        borders = _borders(levels)
        nearest = np.searchsorted(borders, reports)
        if setup.on_log_scale(target):
            borders = np.where(borders > 0, np.log(np.where(borders > 0, borders, 1)), -FAR)
        edges = np.concatenate([[-FAR], borders, [FAR]])
        possible = np.where(off_level(reports, tuple(levels)), RULED_OUT, 0)
        return Answer(target, edges[nearest], edges[nearest + 1], possible)

    def respond(self, setup: Setup, trials: Trials, column: str, percepts: Percepts) -> np.ndarray:
        levels = np.array(self.choices(trials, column))
        return levels[np.searchsorted(_borders(levels), super().respond(setup, trials, column, percepts))]


def _borders(levels: np.ndarray) -> np.ndarray:
    return np.asarray((levels[1:] + levels[:-1]) / 2)
