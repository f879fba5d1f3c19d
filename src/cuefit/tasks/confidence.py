"""An answer and how sure of it a person is, scored as one event, as in the rating method of detection theory.

The column holds both, as a signed confidence: −3 is "left" or "no" with the third degree of confidence.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, count, takewhile
from math import inf
from typing import ClassVar

import numpy as np
import pandas as pd

from cuefit.errors import InputError
from cuefit.parameters import DISTANCE, Kind, Parameter, Signal, Value, Values
from cuefit.table.trials import Trials
from cuefit.tasks.choice import Choice, interval
from cuefit.tasks.events import Grade
from cuefit.tasks.rating import GAP as RATING_GAP
from cuefit.tasks.rating import SLOPE as RATING_SLOPE
from cuefit.tasks.same import AboutCauses, Same
from cuefit.tasks.side import SIDE_BIAS, Side
from cuefit.tasks.task import Answer, Percepts, Setup, Task

SLOPE = replace(
    RATING_SLOPE,
    name="sure_slope",
    base="",
    about="how far the posterior raises confidence, in SDs of its noise",
)
CUT = Parameter(
    "sure_cut",
    Kind((-inf, inf), (-15, 20), (-0.5, 0.5)),
    "where the lowest confidence in a common cause ends",
    "model",
)
GAP = replace(
    RATING_GAP, name="sure_gap", base="", about="width of a middle degree of confidence in a common cause"
)
STEP = Parameter(
    "sure_step",
    replace(DISTANCE, starts=(0.15, 0.5)),
    "how much further from the border a percept must be for this degree of confidence in a side",
)


def degrees(trials: Trials) -> int:
    """Count the degrees of confidence. A scale that runs from below 0 is already signed."""
    low, high = trials.ratings
    return high if low < 0 else high - low + 1


class Confidence(Task):
    """What the tasks share whose answer is that of another task, `rated`, with a degree of confidence."""

    rated: ClassVar[Task]

    def owns(self, column: str) -> bool:
        return column == self.stem or column.startswith(f"{self.stem}_")

    def column_for(self, rated_column: str) -> str:
        return self.stem + rated_column.removeprefix(self.rated.stem)

    def answerable(self, table: pd.DataFrame, column: str) -> np.ndarray:
        return self.rated.answerable(table, self.rated.stem + column.removeprefix(self.stem))

    @property
    def axis(self) -> str:
        return f"confidence in {self.rated.counted} (+) or {next(iter(self.rated.answers))} (−)"

    def choices(self, trials: Trials, column: str) -> tuple[float, ...]:
        most = degrees(trials)
        return (*range(-most, 0), *range(1, most + 1))

    def signed(self, trials: Trials, column: str) -> np.ndarray:
        """Give the column, once it is checked against the scale."""
        answers, most = trials.table[column].to_numpy(float), degrees(trials)
        for position in np.flatnonzero(~np.isnan(answers) & ~np.isin(answers, self.choices(trials, column))):
            raise InputError(
                f'{trials.place(position)}, column "{column}": {answers[position]:g} is not a whole number'
                f" from 1 to {most} or from −1 to −{most}. Give the ends of the scale of confidence, as in"
                " --ratings 1 4."
            )
        return answers


class SureOfSame(Confidence, AboutCauses):
    """One source or more, and how surely: criteria on the noisy posterior probability of the answer given."""

    stem, rated = "sure_same", Same()
    parameters = (SLOPE, CUT, GAP)
    tells_verdict = True

    def askable(self, table: pd.DataFrame, column: str) -> np.ndarray:
        return self.answerable(table, column)

    def declare(self, setup: Setup, trials: Trials) -> Sequence[Parameter]:
        gaps = [_numbered(GAP, degree) for degree in range(2, degrees(trials))]
        return [SLOPE, CUT, *gaps] if setup.observer.judges_sameness else []

    def read(self, setup: Setup, trials: Trials, column: str) -> Answer:
        self.require_judge(setup, column)
        return Answer(0, self.signed(trials, column), 0.0)

    def event(self, p: Values, target: Mapping[Signal, Value], answer: Answer) -> Grade:
        """The posterior of "no" falls as the belief in one cause rises, so its slope is negative."""
        same = 1.0 * (answer.low > 0)
        (low, high), slope = (
            interval(_cuts(p), answer.low * (2 * same - 1) - 1),
            p.sure_slope * (2 * same - 1),
        )
        return Grade(low + slope / 2, high + slope / 2, slope, same)

    def respond(self, setup: Setup, trials: Trials, column: str, percepts: Percepts) -> np.ndarray:
        self.require_judge(setup, column)
        p, sign = percepts.p, 2 * percepts.same - 1
        felt = p.sure_slope * sign * (percepts.belief - 0.5) + percepts.rng.standard_normal(sign.shape)
        return np.asarray(sign * (1 + sum(felt > cut for cut in _cuts(p))))


class SureOfSide(Confidence, Choice):
    """Left or right, and how surely: criteria on the distance of the percept from the border."""

    stem, rated = "sure_side", Side()
    parameters, usually_free = (SIDE_BIAS, STEP), (SIDE_BIAS,)

    def declare(self, setup: Setup, trials: Trials) -> Sequence[Parameter]:
        others = [each for each in super().declare(setup, trials) if each != STEP]
        return [*others, *(_numbered(STEP, degree) for degree in range(2, degrees(trials) + 1))]

    def borders(self, p: Values) -> Sequence[Value]:
        distances, bias = list(accumulate(_widths(p, STEP))), p.get(SIDE_BIAS.name, default=0)
        return [*(bias - x for x in reversed(distances)), bias, *(bias + x for x in distances)]

    def read(self, setup: Setup, trials: Trials, column: str) -> Answer:
        ranks = np.searchsorted(self.choices(trials, column), self.signed(trials, column))
        return Answer(self.target(setup, trials, column), ranks, 0.0)


def _numbered(parameter: Parameter, degree: int) -> Parameter:
    return replace(parameter, name=f"{parameter.name}_{degree}")


def _widths(p: Values, parameter: Parameter) -> list[Value]:
    names = (_numbered(parameter, degree).name for degree in count(2))
    return [p.of(name) for name in takewhile(lambda name: p.get(name) is not None, names)]


def _cuts(p: Values) -> list[Value]:
    return list(accumulate([p.sure_cut, *_widths(p, GAP)]))
