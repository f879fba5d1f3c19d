"""Partial pooling: a normal approximation to each person's likelihood, in turn with their population.

As in expectation propagation (Minka 2001), each likelihood is approximated where that person's posterior
lies. The population's spreads are then integrated by importance sampling.
"""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cuefit.bayes.approximate import (
    MOST_ROUNDS,
    MultivariateNormal,
    approximate,
    damping,
    importance_sample,
    quadratic_fit,
)
from cuefit.bayes.population import Population
from cuefit.binding.conditions import subject
from cuefit.binding.space import Space
from cuefit.binding.transform import Transform
from cuefit.circle import wrapped
from cuefit.optimize.objective import Objective
from cuefit.optimize.search import ROUGH_DEPTH
from cuefit.record import Fit

DRAWS = 2000
AT_REST, ROUNDS_AT_REST = 0.1, 4  # SDs that anyone may have moved, over so many rounds
MEAN_SD = 2  # of the prior on a group's mean, at least


class PopulationScale:
    """The scale z on which the population is normal: the log or logit of a value, or the value itself.

    0 is the middle of the usual values. Someone who lies beyond a bound has the value of that bound.
    """

    def __init__(self, space: Space) -> None:
        self.names, self.bounds = space.names, space.bounds
        self.periods = [each.period for each in space.parameters]
        self.links = [each.link for each in space.parameters]
        units = [each.unit if each.link == "linear" else 1 for each in space.parameters]
        self.transform = Transform(self.links, units)
        first, last = self.transform.forward(space.start_bounds)
        self.centres, self.mean_sds = (first + last) / 2, np.maximum(MEAN_SD, (last - first) / 2)

    def values(self, z: np.ndarray) -> np.ndarray:
        """Map z to the parameters' values."""
        with np.errstate(over="ignore"):
            return np.asarray(self.transform.inverse(z + self.centres).clip(*self.bounds))


class Member:
    """One person's likelihood on the common scale. It is flat along the levels that they never met."""

    def __init__(self, objective: Objective, fit: Fit, scale: PopulationScale) -> None:
        self.objective, self.scale, self.space = objective, scale, objective.binding.space
        self.own = np.array([scale.names.index(name) for name in self.space.names], int)
        self._selection = np.eye(len(scale.names))[self.own]
        values = np.array([fit.estimates[n].value if n in self.space.names else np.nan for n in scale.names])
        point = self.space.to_point(values[self.own])
        self.depths = objective.refined(point, finest=ROUGH_DEPTH + 1).depths - 1
        for at, period in enumerate(scale.periods):  # each person's angles lie on a turn of their own
            values[[at]] = wrapped(values[[at]], period, scale.bounds[:, at].mean())
        z = scale.transform.forward(values) - scale.centres
        vague = np.isin(scale.names, [*fit.diagnostics.undetermined, *fit.diagnostics.at_bound])
        self.alone = np.where(vague, z.clip(-2, 2), z)[self.own]

    def density(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the log likelihood and its gradient, over the person's own parameters."""
        points, jacobian = self._points_and_jacobian(z)
        likelihood = self.objective.value_and_gradient(points, self.depths)
        return likelihood.values, likelihood.gradients * jacobian

    def first_guess(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the precision and linear term of the Laplace approximation at the person's own fit."""
        points, jacobian = self._points_and_jacobian(self.alone[None])
        information = self.objective.value_and_gradient(points, self.depths).information[0]
        precision = information * np.outer(jacobian, jacobian)
        return self._among_all(precision, precision @ self.alone)

    def quadratic_fit(self, around: MultivariateNormal) -> tuple[np.ndarray, np.ndarray]:
        """Return the precision and linear term that fit the log likelihood over `around`."""
        own = MultivariateNormal(around.mean[self.own], around.covariance[np.ix_(self.own, self.own)])
        return self._among_all(*quadratic_fit(self.density, own))

    def _among_all(self, precision: np.ndarray, linear: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._selection.T @ precision @ self._selection, linear @ self._selection

    def _points_and_jacobian(self, z: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Map z to points of the person's search space, with the derivative of each coordinate."""
        values = self.scale.values(z @ self._selection)
        inside = (values > self.scale.bounds[0]) & (values < self.scale.bounds[1])
        by_z, own = inside * self.scale.transform.jacobian(values), values[:, self.own]
        return self.space.to_point(own), by_z[:, self.own] / self.space.jacobian(own)


class Pooled(NamedTuple):
    """Draws from the posterior, along the first axis."""

    means: np.ndarray  # (groups, parameters), as values
    spreads: np.ndarray  # (parameters), as SDs of logs, logits or values
    people: np.ndarray  # (people, parameters), as values
    converged: bool
    effective: float  # draws of the spreads


def pool(
    members: Sequence[Member], groups: np.ndarray, scale: PopulationScale, advance: Callable[[float], None]
) -> Pooled:
    """Draw from the joint posterior of the groups' means, the spreads and the people."""
    deviations = _deviations(scale.names)
    precisions, linear_terms = map(np.array, zip(*(member.first_guess() for member in members), strict=True))
    population = Population(precisions, linear_terms, groups, deviations, scale.mean_sds)
    spreads = MultivariateNormal(np.zeros(deviations.shape[1]), 0.1 * np.eye(deviations.shape[1]))
    recent: deque[list[MultivariateNormal]] = deque(maxlen=ROUNDS_AT_REST + 1)
    for number in range(MOST_ROUNDS):
        spreads = approximate(population.density, spreads)
        recent.append(people := population.people(spreads))
        moved = max(map(MultivariateNormal.moved_from, people, recent[0]))
        if converged := number >= ROUNDS_AT_REST and moved < AT_REST:
            break
        for index, (member, person) in enumerate(zip(members, people, strict=True)):
            precision, linear = member.quadratic_fit(person)
            precisions[index] += damping(number) * (precision - precisions[index])
            linear_terms[index] += damping(number) * (linear - linear_terms[index])
        advance(1)
    weighted = importance_sample(population.density, spreads, DRAWS, DRAWS / 4)
    chosen = np.searchsorted(weighted.weights.cumsum(), (np.arange(DRAWS) + 0.5) / DRAWS)
    means, sds, each = population.draw(weighted.points[chosen], np.random.default_rng(0))
    return Pooled(
        scale.values(means), sds * scale.transform.units, scale.values(each), converged, weighted.effective
    )


def _deviations(names: Sequence[str]) -> np.ndarray:
    """Return the design of the random effects: one for each level, and one that a parameter's levels share.

    The shared one is what makes a contrast between levels a paired comparison.
    """
    owners = np.array([subject(name) for name in names])
    shared = owners[:, None] == np.unique(owners)
    return np.column_stack([np.eye(len(names)), shared[:, shared.sum(axis=0) > 1]])
