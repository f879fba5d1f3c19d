"""Reports on a continuous scale."""

from collections.abc import Sequence
from math import log

import numpy as np

from cuefit.circle import wrapped
from cuefit.errors import InputError
from cuefit.parameters import RULED_OUT, Values, unless_zero
from cuefit.table.scale import ResponseScale
from cuefit.table.trials import Trials
from cuefit.tasks.events import FAR
from cuefit.tasks.task import MOTOR_SD, PILE_RATE, Answer, Percepts, Setup, Task


def encoded(edges: np.ndarray, on_log_scale: bool) -> np.ndarray:
    """Borders between reports, on the scale of the percept."""
    if on_log_scale:
        edges = np.where(edges > 0, np.log(np.where(edges > 0, edges, 1)), -FAR)
    return np.asarray(edges.clip(-FAR, FAR))


class Stretch(Task):
    """A continuous report that is rounded, or at an end of its scale, and so stands for many percepts."""

    parameters = (MOTOR_SD, PILE_RATE)
    on_scale = True


STRETCH = Stretch()


class Estimate(Task):
    """Where, how large or how long: the percept of one cue, on a continuous scale."""

    stem, bare = "resp", False
    parameters = Stretch.parameters
    on_scale = continuous = True

    def scale(self, trials: Trials, column: str) -> ResponseScale:
        return trials.scale(self.subject(column))

    def columns(self, trials: Trials) -> list[str]:
        answered = [column for column in self.usual_columns(trials.signals) if column in trials.table]
        return [column for column in answered if bool(self.scale(trials, column).levels) != self.continuous]

    def target(self, setup: Setup, trials: Trials, column: str) -> int:
        """The number of the signal that is reported."""
        setup.require_percept(target := setup.index(self.subject(column)), trials, column)
        return target

    def choices(self, trials: Trials, column: str) -> tuple[float, ...]:
        scale = self.scale(trials, column)
        return scale.levels or (scale.low, scale.high)

    def read(self, setup: Setup, trials: Trials, column: str) -> Answer:
        target = self.target(setup, trials, column)
        low, high = self.choices(trials, column)
        if low == high:
            raise InputError(f'Every report in "{column}" is {low:g}, so they have no range. Give --range.')
        reports, scale = trials.table[column].to_numpy(float), self.scale(trials, column)
        reports = wrapped(reports, setup.period, setup.stimuli(trials)[target])
        logged, answer = setup.on_log_scale(target), Answer(target, reports, 0.0)
        if logged:
            logs = np.log(np.where(reports > 0, reports, 1))
            answer = Answer(target, logs, 0.0, np.where(reports > 0, -logs, RULED_OUT))
        if not scale.width:
            return answer

        # The chance of a stretch is divided by its width, which makes it a density like the others.
        stretched, piled = _stretched(scale, reports), scale.at(scale.pile, reports)
        starts, ends = (
            encoded(
                np.where(scale.at(stop, reports), side * np.inf, reports + side * scale.width / 2), logged
            )
            for side, stop in zip((-1, 1), scale.stops, strict=True)
        )
        return Answer(
            target,
            np.where(stretched, starts, answer.low),
            np.where(stretched, ends, 0.0),
            np.select([stretched, piled], [-log(scale.width), RULED_OUT], answer.log_factor),
            np.where(piled, -log(scale.width), RULED_OUT),
        )

    def scored_as(self, trials: Trials, column: str) -> Sequence[tuple[Task, np.ndarray | bool]]:
        stretched = _stretched(self.scale(trials, column), trials.table[column].to_numpy(float))
        return [(self, ~stretched), (STRETCH, stretched)]

    def respond(self, setup: Setup, trials: Trials, column: str, percepts: Percepts) -> np.ndarray:
        target = self.target(setup, trials, column)
        reports = np.asarray(percepts.reports[target])
        return np.exp(reports) if setup.on_log_scale(target) else reports

    def given(
        self, trials: Trials, column: str, meant: np.ndarray, p: Values, rng: np.random.Generator
    ) -> np.ndarray:
        scale = self.scale(trials, column)
        reports = scale.recorded(super().given(trials, column, meant, p, rng))
        if unless_zero(p.pile_rate) is None:
            return reports
        return np.where(rng.random(meant.shape) < p.pile_rate, scale.start, reports)


def _stretched(scale: ResponseScale, reports: np.ndarray) -> np.ndarray:
    return np.asarray(scale.rounded | scale.at(scale.stops[0], reports) | scale.at(scale.stops[1], reports))
