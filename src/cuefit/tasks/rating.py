"""Ratings of a common cause, as an ordered probit (McKelvey & Zavoina 1975)."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, count, takewhile
from math import inf

import numpy as np

from cuefit.errors import InputError
from cuefit.parameters import POSITIVE, Kind, Parameter, Signal, Value, Values
from cuefit.table.trials import Trials
from cuefit.tasks.choice import interval
from cuefit.tasks.events import Grade
from cuefit.tasks.same import AboutCauses
from cuefit.tasks.task import Answer, Percepts, Setup

SLOPE = Parameter(
    "rating_slope",
    replace(POSITIVE, bounds=(0.01, 30), starts=(2, 4)),
    "how far certainty raises a rating, in SDs of its noise",
    "model",
)
CUT = Parameter(
    "rating_cut", Kind((-inf, inf), (-10, 30), (-1, 0.5)), "where the lowest rating ends", "model"
)
GAP = Parameter(
    "rating_gap", Kind((0, inf), (0.001, 30), (0.4, 1), "log"), "width of a middle rating", "model"
)


class Rating(AboutCauses):
    """How strongly: an ordinal rating that rises with the probability of one cause (an ordered probit)."""

    stem, bare = "rating", False
    parameters = (SLOPE, CUT, GAP)

    def usual_columns(self, signals: Sequence[str]) -> list[str]:
        return ["rating_same"]

    def declare(self, setup: Setup, trials: Trials) -> Sequence[Parameter]:
        low, high = trials.ratings
        return [SLOPE, CUT, *map(_gap, range(2, high - low + 1))] if setup.observer.judges_sameness else []

    def choices(self, trials: Trials, column: str) -> tuple[float, ...]:
        low, high = trials.ratings
        return tuple(range(low, high + 1))

    def read(self, setup: Setup, trials: Trials, column: str) -> Answer:
        self.require_judge(setup, column)
        ratings, (low, high) = trials.table[column].to_numpy(float), trials.ratings
        for position in np.flatnonzero(~np.isnan(ratings) & ~np.isin(ratings, self.choices(trials, column))):
            raise InputError(
                f'{trials.place(position)}, column "{column}": {ratings[position]:g} is not a whole'
                f" number from {low} to {high}. Give the ends of your scale, as in --ratings 1 7."
            )
        return Answer(0, ratings - low, 0.0)

    def event(self, p: Values, target: Mapping[Signal, Value], answer: Answer) -> Grade:
        return Grade(*interval(_cuts(p), answer.low), p.rating_slope)

    def respond(self, setup: Setup, trials: Trials, column: str, percepts: Percepts) -> np.ndarray:
        self.require_judge(setup, column)
        p, belief = percepts.p, percepts.belief
        felt = p.rating_slope * belief + percepts.rng.standard_normal(belief.shape)
        return np.asarray(trials.ratings[0] + sum(felt > cut for cut in _cuts(p)), float)


def _gap(place: int) -> Parameter:
    return replace(GAP, name=f"{GAP.name}_{place}")


def _cuts(p: Values) -> list[Value]:
    gaps = takewhile(p.named.__contains__, (_gap(place).name for place in count(2)))
    return list(accumulate([p.rating_cut, *(p.named[name] for name in gaps)]))
