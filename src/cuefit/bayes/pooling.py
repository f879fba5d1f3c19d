"""Partial pooling: Laplace's method for each person, in turn with the population that they make up."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from cuefit.bayes.approximate import (
    MOST_ROUNDS,
    Normal,
    approximate,
    damping,
    importance,
    linearise,
)
from cuefit.bayes.population import Population
from cuefit.binding.conditions import subject
from cuefit.binding.space import NEVER, Space
from cuefit.optimize.objective import Objective
from cuefit.optimize.search import HIGHEST_ROUGH
from cuefit.record import Fit

DRAWS = 2000
AT_REST, ROUNDS_AT_REST = 0.1, 4  # SDs that anyone may have moved, over so many rounds
MEAN_SD = 2  # of the prior on a group's mean, at least


class Scale:
    """Where people are normally distributed: in the log or logit of a value, or in the value itself.

    0 is the middle of the usual values. Someone who lies beyond a bound has the value of that bound.
    """

    def __init__(self, space: Space) -> None:
        self.names, self.bounds = [slot.name for slot in space.slots], space.bounds
        self.axes = np.array([slot.axis for slot in space.slots])
        self.units = np.array([slot.unit if slot.axis == "linear" else 1 for slot in space.slots])
        first, last = self._linked(np.array([slot.starts for slot in space.slots]).T)
        self.centres, self.mean_sds = (first + last) / 2, np.maximum(MEAN_SD, (last - first) / 2)

    def of(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(self._linked(values) - self.centres)

    def values(self, z: np.ndarray) -> np.ndarray:
        x = z + self.centres
        return np.asarray(
            self._choose(np.exp(np.minimum(x, 300)), expit(x), x * self.units).clip(*self.bounds)
        )

    def rates(self, values: np.ndarray) -> np.ndarray:
        inside = (values > self.bounds[0]) & (values < self.bounds[1])
        return np.asarray(inside * self._choose(values, values * (1 - values), self.units))

    def _linked(self, values: np.ndarray) -> np.ndarray:
        logs, logits = np.log(np.maximum(values, 1e-300)), logit(values.clip(NEVER, 1 - NEVER))
        return self._choose(logs, logits, values / self.units)

    def _choose(self, log: np.ndarray, logit: np.ndarray, linear: np.ndarray) -> np.ndarray:
        return np.select([self.axes == "log", self.axes == "logit"], [log, logit], linear)


class Member:
    """One person's likelihood on the common scale. It is flat along the levels that they never met."""

    def __init__(self, objective: Objective, fit: Fit, scale: Scale) -> None:
        self.objective, self.scale, self.space = objective, scale, objective.binding.space
        self.own = np.array([scale.names.index(slot.name) for slot in self.space.slots], int)
        values = np.array([fit.estimates[n].value if n in fit.estimates else np.nan for n in scale.names])
        self.depths = (
            objective.refined(self.space.to_point(values[self.own]), finest=HIGHEST_ROUGH + 1).depths - 1
        )
        vague = np.isin(scale.names, [*fit.diagnostics.undetermined, *fit.diagnostics.at_bound])
        self.alone = np.where(vague, scale.of(values).clip(-2, 2), scale.of(values))[self.own]

    def density(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        points, rates = self._points(z)
        seen = self.objective.value_and_gradient(points, self.depths)
        return seen.values, seen.gradients * rates

    def first_guess(self) -> tuple[np.ndarray, np.ndarray]:
        points, (rates,) = self._points(self.alone[None])
        precision = (
            self.objective.value_and_gradient(points, self.depths).information[0] * rates * rates[:, None]
        )
        return self._among_all(precision, precision @ self.alone)

    def linearised(self, around: Normal) -> tuple[np.ndarray, np.ndarray]:
        own = Normal(around.mean[self.own], around.covariance[np.ix_(self.own, self.own)])
        return self._among_all(*linearise(self.density, own))

    def _among_all(self, precision: np.ndarray, tilt: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = np.eye(len(self.scale.names))[self.own]
        return rows.T @ precision @ rows, tilt @ rows

    def _points(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """And how fast they move with z."""
        values = self.scale.values(z @ np.eye(len(self.scale.names))[self.own])
        own = values[:, self.own]
        return self.space.to_point(own), self.scale.rates(values)[:, self.own] / np.exp(
            self.space.log_rates(own)
        )


class Pooled(NamedTuple):
    """Draws from the posterior, along the first axis."""

    means: np.ndarray  # (groups, parameters), as values
    spreads: np.ndarray  # (parameters), as SDs of logs, logits or values
    people: np.ndarray  # (people, parameters), as values
    converged: bool
    effective: float  # draws of the spreads


def pool(
    members: Sequence[Member], groups: np.ndarray, scale: Scale, advance: Callable[[float], None]
) -> Pooled:
    deviations = _deviations(scale.names)
    precisions, tilts = map(np.array, zip(*(member.first_guess() for member in members), strict=True))
    population = Population(precisions, tilts, groups, deviations, scale.mean_sds)
    spreads = Normal(np.zeros(deviations.shape[1]), 0.1 * np.eye(deviations.shape[1]))
    recent: deque[list[Normal]] = deque(maxlen=ROUNDS_AT_REST + 1)
    for number in range(MOST_ROUNDS):
        spreads = approximate(population.density, spreads)
        recent.append(people := population.people(spreads))
        if converged := number >= ROUNDS_AT_REST and max(map(Normal.moved_from, people, recent[0])) < AT_REST:
            break
        for index, (member, person) in enumerate(zip(members, people, strict=True)):
            precision, tilt = member.linearised(person)
            precisions[index] += damping(number) * (precision - precisions[index])
            tilts[index] += damping(number) * (tilt - tilts[index])
        advance(1)
    weighted = importance(population.density, spreads, DRAWS, DRAWS / 4)
    chosen = np.searchsorted(weighted.weights.cumsum(), (np.arange(DRAWS) + 0.5) / DRAWS)
    means, sds, each = population.draw(weighted.points[chosen], np.random.default_rng(0))
    return Pooled(scale.values(means), sds * scale.units, scale.values(each), converged, weighted.effective)


def _deviations(names: Sequence[str]) -> np.ndarray:
    """One for each parameter or level, and one that all the levels of a parameter share.

    The shared one is what makes a contrast between levels a paired comparison.
    """
    owners = np.array([subject(name) for name in names])
    shared = owners[:, None] == np.unique(owners)
    return np.column_stack([np.eye(len(names)), shared[:, shared.sum(axis=0) > 1]])
