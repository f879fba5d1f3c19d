from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from math import inf

import numpy as np

from cuefit.errors import InputError
from cuefit.parameters import POSITIVE, Kind, Parameter, Signal, Value, Values
from cuefit.tasks.events import FAR, Grade
from cuefit.tasks.same import Same, require_judge
from cuefit.tasks.task import Answer, Percepts, Setup
from cuefit.trials.names import of_kind
from cuefit.trials.table import Trials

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


class Rating(Same):
    """How strongly: an ordinal rating that rises with the probability of one cause (an ordered probit)."""

    parameters = (SLOPE, CUT, GAP)

    def declare(self, setup: Setup) -> Sequence[Parameter]:
        gaps = [replace(GAP, name=f"{GAP.name}_{place}") for place in range(2, setup.rating_levels)]
        declared = [SLOPE, CUT, *gaps] if setup.observer.judges_sameness else []
        return [replace(parameter, fitted=setup.rated) for parameter in declared]

    def columns(self, trials: Trials) -> list[str]:
        return of_kind(trials.table, "rating")

    def askable(self, trials: Trials) -> dict[str, np.ndarray]:
        return {"rating_same": super().askable(trials)["same"]}

    def choices(self, trials: Trials, column: str) -> tuple[float, ...]:
        low, high = trials.ratings
        return tuple(range(low, high + 1))

    def read(self, setup: Setup, trials: Trials, column: str) -> Answer:
        require_judge(setup, column)
        ratings, (low, high) = trials.table[column].to_numpy(float), trials.ratings
        for position in np.flatnonzero(~np.isnan(ratings) & ~np.isin(ratings, self.choices(trials, column))):
            raise InputError(
                f'{trials.place(position)}, column "{column}": {ratings[position]:g} is not a whole'
                f" number from {low} to {high}. Give the ends of your scale, as in --ratings 1 7."
            )
        return Answer(0, ratings - low, 0.0)

    def event(self, p: Values, target: Mapping[Signal, Value], answer: Answer) -> Grade:
        edges = [-FAR, *_cuts(p), FAR]
        low, high = (
            sum((answer.low == place) * x for place, x in enumerate(ends)) for ends in (edges, edges[1:])
        )
        return Grade(low, high, p.rating_slope)

    def respond(self, setup: Setup, trials: Trials, column: str, percepts: Percepts) -> np.ndarray:
        require_judge(setup, column)
        p, belief = percepts.p, percepts.belief
        felt = p.rating_slope * belief + percepts.rng.standard_normal(belief.shape)
        return np.asarray(trials.ratings[0] + sum(felt > cut for cut in _cuts(p)), float)


def _cuts(p: Values) -> list[Value]:
    count = sum(name.startswith(GAP.name) for name in p.named)
    return list(accumulate([p.rating_cut, *(p.named[f"{GAP.name}_{place + 2}"] for place in range(count))]))
