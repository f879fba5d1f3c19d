"""A normal population of people whose likelihoods are normal too, which leaves only its spreads to integrate.

Person i in group g has z = mean[g] + deviations, and the log likelihood linear·z − z·precision·z/2.
Each deviation moves one parameter, or all the levels of one, and has its own SD. This is a linear mixed
model, so the people and the groups' means are integrated out in closed form.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from cuefit.bayes.approximate import MultivariateNormal

NUMBERS_AT_ONCE = 1_000_000


class Conditional(NamedTuple):
    """The posterior given the spreads. The first axis of each array runs over sets of spreads."""

    log_density: np.ndarray
    gradient: np.ndarray
    between: np.ndarray  # the covariance of people within a group
    means: np.ndarray  # (groups, size), and
    covariances: np.ndarray  # their uncertainty
    people: np.ndarray  # (people, size), and
    within: np.ndarray  # their uncertainty if the means were known
    following: np.ndarray  # how far each person moves with their group's mean


@dataclass
class Population:
    """The SDs have half-normal priors of scale 1, and a position holds the normal quantile of each."""

    precisions: np.ndarray  # (people, size, size)
    linear_terms: np.ndarray  # (people, size)
    groups: np.ndarray  # of each person
    deviations: np.ndarray  # (size, deviations): which parameters each moves
    mean_sds: np.ndarray  # of the priors on the means, which are centred on 0

    def density(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the log marginal posterior of the spreads, and its gradient."""
        parts = (self._conditional(part)[:2] for part in self._parts(positions))
        logs, gradients = map(np.concatenate, zip(*parts, strict=True))
        return logs, gradients

    def people(self, spreads: MultivariateNormal) -> list[MultivariateNormal]:
        """Return each person's posterior, averaged over what the spreads may be."""
        means, covariances, sigma_points = [], np.zeros_like(self.precisions), spreads.sigma_points
        for given in map(self._conditional, self._parts(sigma_points)):
            means.append(given.people)
            of_mean = given.following @ given.covariances[:, self.groups] @ given.following.mT
            covariances += (given.within + of_mean).sum(axis=0)
        each = np.concatenate(means).swapaxes(0, 1)
        gaps = each - each.mean(axis=1, keepdims=True)
        return list(
            map(MultivariateNormal, each.mean(axis=1), (covariances + gaps.mT @ gaps) / len(sigma_points))
        )

    def draw(self, positions: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """Draw the groups' means, the SD of each parameter, and the people, once for each position."""

        def noise(covariances: np.ndarray) -> np.ndarray:
            roots = np.linalg.cholesky(covariances + 1e-12 * np.eye(len(self.mean_sds)))
            return np.asarray(np.matvec(roots, rng.standard_normal(roots.shape[:-1])))

        draws = []
        for given in map(self._conditional, self._parts(positions)):
            shift = noise(given.covariances)
            people = given.people + np.matvec(given.following, shift[:, self.groups]) + noise(given.within)
            draws.append((given.means + shift, np.sqrt(np.linalg.diagonal(given.between)), people))
        return tuple(map(np.concatenate, zip(*draws, strict=True)))

    def _parts(self, positions: np.ndarray) -> list[np.ndarray]:
        count = 1 + len(positions) * self.precisions.size // NUMBERS_AT_ONCE
        return np.array_split(positions, min(count, len(positions)))

    def _conditional(self, positions: np.ndarray) -> Conditional:
        identity, members = np.eye(len(self.mean_sds)), np.eye(self.groups.max() + 1)[self.groups]
        sds = -ndtri(ndtr(-np.minimum(positions, 30)) / 2)
        between = ((self.deviations * sds[:, None] ** 2) @ self.deviations.T)[:, None]
        # With a person integrated out, their group's mean has the log likelihood pulls·m − m·weights·m/2.
        widened = identity + self.precisions @ between
        discount = np.linalg.inv(widened)
        weights, pulls = discount @ self.precisions, np.matvec(discount, self.linear_terms)
        covariances = np.linalg.inv(np.einsum("pg,dpij->dgij", members, weights) + np.diag(self.mean_sds**-2))
        means = np.matvec(covariances, members.T @ pulls)
        of_people = np.vecdot(self.linear_terms, np.matvec(between, pulls)) - np.linalg.slogdet(widened)[1]
        of_groups = np.vecdot(means, members.T @ pulls) + np.linalg.slogdet(covariances)[1]

        residuals = pulls - np.matvec(weights, means[:, self.groups])
        uncertainty = weights @ covariances[:, self.groups] @ weights - weights
        excess = residuals.mT @ residuals + uncertainty.sum(axis=1)
        jacobian = np.exp((sds**2 - positions**2) / 2) / 2
        return Conditional(
            (of_people.sum(axis=1) + of_groups.sum(axis=1) - (positions**2).sum(axis=1)) / 2,
            ((excess @ self.deviations) * self.deviations).sum(axis=1) * sds * jacobian - positions,
            between[:, 0],
            means,
            covariances,
            means[:, self.groups] + np.matvec(between, residuals),
            between @ discount,
            discount.mT,
        )
