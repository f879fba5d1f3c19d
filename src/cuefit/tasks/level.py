"""Reports that are one of a few levels."""

import numpy as np

from cuefit.parameters import RULED_OUT
from cuefit.table.trials import Trials
from cuefit.tasks.estimate import Estimate, encoded
from cuefit.tasks.task import Answer, Percepts, Setup


class Level(Estimate):
    """How many, or which button: the level nearest to the percept. The end levels take the tails."""

    continuous = False

    def read(self, setup: Setup, trials: Trials, column: str) -> Answer:
        target = self.target(setup, trials, column)
        scale, reports = self.scale(trials, column), trials.table[column].to_numpy(float)
        low, high = encoded(scale.catchments(reports), setup.on_log_scale(target))
        possible = np.where(scale.off_level(reports), RULED_OUT, 0)
        piled = np.where(scale.at(scale.pile, reports), 0, RULED_OUT)
        return Answer(target, low, high, possible, piled)

    def respond(self, setup: Setup, trials: Trials, column: str, percepts: Percepts) -> np.ndarray:
        return self.scale(trials, column).nearest(super().respond(setup, trials, column, percepts))
