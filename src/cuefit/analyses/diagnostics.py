"""What a reader should know before trusting a fit: finding it, and putting it in words."""

from collections.abc import Iterator, Sequence
from itertools import chain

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
AT_A_BOUND = "At a bound"


def diagnose(objective: Objective, optimum: Optimum, spread: Intervals) -> Diagnostics:
    space = objective.binding.space
    names = np.array([slot.name for slot in space.slots], object)
    open_ends = spread.ends == space.box
    # A probability may well be 0 or 1, and a noise or a slope may well be nil. One such end is an answer.
    natural = np.array([slot.natural_ends for slot in space.slots], bool).reshape(-1, 2).T
    undetermined = open_ends.all(axis=0) | (open_ends & ~natural).any(axis=0)
    spans = np.diff(space.to_values(spread.ends), axis=0)[0]
    undetermined[space.probabilities] |= spans[space.probabilities] > MOST_OF_A_PROBABILITY
    information = objective.value_and_gradient(optimum.point[None], optimum.rough_depths).information[0]
    rank = design_rank(objective, information) if space.slots else 0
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


def warnings(fit: Fit) -> list[str]:
    """Each doubt about the fit, as a sentence."""
    if fit.failure:
        return [f"Not fitted. {fit.failure}"]
    found, said = fit.diagnostics, []
    if not found.converged:
        said.append("The search did not converge, so this may not be the best fit.")
    if fit.loglik < fit.guess_loglik:
        said.append("It fits worse than guessing does, so its estimates mean little.")
    if found.rank is not None and found.rank < fit.k:
        said.append(f"This design can determine only {found.rank} of the {fit.k} free parameters.")
    if found.undetermined:
        said.append(f"Not determined by the data within the bounds: {quoted(found.undetermined)}.")
    if found.at_bound:
        values = [f"{name} = {shown(fit.estimates[name].value)}" for name in found.at_bound]
        said.append(f"{AT_A_BOUND}: {', '.join(values)}.")
    for names in _ridges(found.ridges):
        said.append(f'{quoted(names[:-1])} and "{names[-1]}" lie on a ridge: one makes up for another.')
    agreeing = sum(shortfall < AGREEMENT for shortfall in found.shortfalls)
    if agreeing < len(found.shortfalls) / 2:
        said.append(
            f"The starts disagree: {agreeing} of {len(found.shortfalls)} reached this fit. Try more --starts."
        )
    if found.quadrature_error > 3 * found.quadrature_tolerance:
        said.append(f"The log likelihood is accurate only to about {found.quadrature_error:.2g} nats.")
    return said


def _ridges(pairs: Sequence[tuple[str, str, float]]) -> list[list[str]]:
    """The pairs, joined where they share a parameter."""
    ridges: list[list[str]] = []
    for first, second, _ in pairs:
        touched = [ridge for ridge in ridges if first in ridge or second in ridge]
        joined = dict.fromkeys(chain(*touched, (first, second)))
        ridges = [*(ridge for ridge in ridges if ridge not in touched), list(joined)]
    return ridges
