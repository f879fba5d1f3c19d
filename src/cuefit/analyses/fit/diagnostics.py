"""What a reader should know before trusting a fit: finding it, and putting it in words."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Literal, TypeAlias

import numpy as np

from cuefit.engines.accuracy import tolerance
from cuefit.errors import quoted
from cuefit.optimize.intervals import Intervals
from cuefit.optimize.objective import Objective
from cuefit.optimize.rank import confounded, design_rank
from cuefit.optimize.search import AGREEMENT, Optimum
from cuefit.record import Diagnostics, Fit, Lapse
from cuefit.wording import shown

RIDGE = 0.95
MOST_OF_A_PROBABILITY = 0.9  # an interval that is wider says nothing
MOST_LAPSES = 10

Fault: TypeAlias = Literal[
    "failed", "unconverged", "guessing", "rank", "undetermined", "bound", "ridge", "starts", "accuracy"
]
ADVICE: dict[Fault, str] = {
    "unconverged": "A search that did not converge may have stopped short. Use more starts.",
    "undetermined": "A parameter is not determined when its interval runs to a limit of the search. Its"
    " estimate says little: fix it, or add conditions that bear on it.",
    "bound": "An estimate at a bound would go further if it could. That is harmless for a lapse rate of 0;"
    " elsewhere, check that the bound is one that you meant.",
    "ridge": "Parameters on a ridge trade off, so the data pin down their combination and not each one.",
    "starts": "When starts disagree, the likelihood has several peaks, and a higher one may exist.",
}


def diagnose(objective: Objective, optimum: Optimum, spread: Intervals) -> Diagnostics:
    space = objective.binding.space
    names = np.array(space.names, object)
    open_ends = spread.ends == space.box
    # A probability may well be 0 or 1, and a noise or a slope may well be nil. One such end is an answer.
    natural = np.array([free.natural_ends for free in space.parameters], bool).reshape(-1, 2).T
    undetermined = open_ends.all(axis=0) | (open_ends & ~natural).any(axis=0)
    spans = np.diff(space.to_values(spread.ends), axis=0)[0]
    undetermined[space.probabilities] |= spans[space.probabilities] > MOST_OF_A_PROBABILITY
    information = objective.value_and_gradient(optimum.point[None], optimum.rough_depths).information[0]
    rank = design_rank(objective, information) if space.parameters else 0
    pairs = zip(*np.nonzero(np.triu(abs(spread.correlations) > RIDGE, 1)), strict=True)
    return Diagnostics(
        converged=optimum.converged,
        at_bound=tuple(names[(optimum.point == space.box).any(axis=0)]),
        undetermined=tuple(names[undetermined | confounded(information, rank)]),
        ridges=tuple((names[i], names[j], spread.correlations[i, j]) for i, j in pairs),
        shortfalls=tuple(optimum.shortfalls),
        quadrature_error=optimum.refined.error,
        quadrature_tolerance=tolerance(objective.cases),
        likely_lapses=tuple(_likely_lapses(objective, optimum)),
        rank=rank,
        determined=min(rank, (~undetermined).sum()),
    )


def _likely_lapses(objective: Objective, optimum: Optimum) -> Iterator[Lapse]:
    origins = objective.origins
    chances = objective.lapse_chances(optimum.point)[origins.cases]
    for index in np.lexsort((origins.trials, -chances))[:MOST_LAPSES]:
        if chances[index] > 0.5:
            place = objective.binding.trials.place(origins.trials[index])
            yield Lapse(place=place, column=origins.columns[index], probability=min(chances[index], 1))


def warnings(fit: Fit) -> dict[Fault, str]:
    """Each doubt about the fit, in words."""
    if fit.failure:
        return {"failed": f"Not fitted. {fit.failure}"}
    diagnostics = fit.diagnostics
    said: dict[Fault, str] = {}
    if not diagnostics.converged:
        said["unconverged"] = "The search did not converge, so this may not be the best fit."
    if fit.loglik < fit.guess_loglik:
        said["guessing"] = "It fits worse than guessing does, so its estimates mean little."
    if diagnostics.rank is not None and diagnostics.rank < fit.k:
        said["rank"] = f"This design can determine only {diagnostics.rank} of the {fit.k} free parameters."
    if names := diagnostics.undetermined:
        said["undetermined"] = f"Not determined by the data within the bounds: {quoted(names)}."
    if values := [f"{name} = {shown(fit.estimates[name].value)}" for name in diagnostics.at_bound]:
        said["bound"] = f"At a bound: {', '.join(values)}."
    if ridges := [f'{quoted(ridge[:-1])} and "{ridge[-1]}"' for ridge in _ridges(diagnostics.ridges)]:
        said["ridge"] = " ".join(f"{ridge} lie on a ridge: one makes up for another." for ridge in ridges)
    agreeing, starts = sum(each < AGREEMENT for each in diagnostics.shortfalls), len(diagnostics.shortfalls)
    if agreeing < starts / 2:
        said["starts"] = f"The starts disagree: {agreeing} of {starts} reached this fit. Try more --starts."
    if (error := diagnostics.quadrature_error) > 3 * diagnostics.quadrature_tolerance:
        said["accuracy"] = f"The log likelihood is accurate only to about {error:.2g} nats."
    return said


def _ridges(pairs: Sequence[tuple[str, str, float]]) -> list[list[str]]:
    """The pairs, joined where they share a parameter."""
    ridges: list[list[str]] = []
    for first, second, _ in pairs:
        touched = [ridge for ridge in ridges if first in ridge or second in ridge]
        joined = dict.fromkeys(chain(*touched, (first, second)))
        ridges = [*(ridge for ridge in ridges if ridge not in touched), list(joined)]
    return ridges
