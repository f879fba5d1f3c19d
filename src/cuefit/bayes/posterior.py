"""One participant's posterior density, over positions that have no bounds."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy.special import ndtr, ndtri

from cuefit.bayes.approximate import Normal, approximate, importance
from cuefit.bayes.priors import priors_of
from cuefit.binding.binding import IMAGINARY_STEP
from cuefit.binding.space import Space
from cuefit.optimize.objective import Objective
from cuefit.optimize.search import Optimum

EVIDENCE_POINTS, EVIDENCE_ERROR = 400, 0.08  # nats


class Posterior:
    """A position is the normal quantile of how far across its prior's range each point of the search lies."""

    def __init__(self, objective: Objective, optimum: Optimum, priors: Mapping[str, str]) -> None:
        self.objective, self.optimum, self.space = objective, optimum, objective.binding.space
        self.priors = priors_of(self.space.slots, priors)
        pairs = zip(self.space.slots, self.priors, strict=True)
        self.low, high = Space([replace(slot, bounds=prior.bounds) for slot, prior in pairs]).box
        self.width = high - self.low

    def points(self, positions: np.ndarray) -> np.ndarray:
        return np.asarray(self.low + self.width * ndtr(positions))

    def positions(self, points: np.ndarray) -> np.ndarray:
        """A point on a bound is taken a little way in."""
        margin = 0.01 * np.minimum(1, 1 / self.width)
        return np.asarray(ndtri(np.clip((points - self.low) / self.width, margin, 1 - margin)))

    def density(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The log of likelihood × prior, and its gradient."""
        stepped = positions + IMAGINARY_STEP * 1j
        points = self.points(stepped)
        values = self.space.to_values(points)
        with np.errstate(all="ignore"):
            own = np.stack([prior.log_density(values[:, i]) for i, prior in enumerate(self.priors)], axis=1)
        log_prior = (
            own + self.space.log_rates(values) + np.log(self.width / np.sqrt(2 * np.pi)) - stepped**2 / 2
        )
        seen = self.objective.value_and_gradient(points.real, self.optimum.rough_depths)
        logs = seen.values + log_prior.real.sum(axis=1)
        gradients = (seen.gradients * points.imag + log_prior.imag) / IMAGINARY_STEP
        valid = np.isfinite(logs) & np.isfinite(gradients).all(axis=1)
        return np.where(valid, logs, -np.inf), np.where(valid[:, None], gradients, 0)

    def normal(self, point: np.ndarray) -> Normal:
        """The normal approximation on the hill where `point` is."""
        position = self.positions(point)
        information = self.objective.value_and_gradient(
            self.points(position[None]), self.optimum.rough_depths
        ).information[0]
        rates = self.width * np.exp(-(position**2) / 2) / np.sqrt(2 * np.pi)
        precision = information * rates * rates[:, None] + np.diag(1 + rates**2)
        return approximate(self.density, Normal(position, np.linalg.inv(precision)))

    def evidence(self, normal: Normal | None = None) -> tuple[float, float]:
        """The log of the likelihood averaged over the prior, and its standard error.

        `normal` says where the posterior lies. Without it, that is taken to be the hill of the best fit.
        """
        count, optimum = EVIDENCE_POINTS + 40 * len(self.priors), self.optimum
        found = importance(self.density, normal or self.normal(optimum.point), count, EVIDENCE_ERROR**-2)
        exact = optimum.refined.log_probabilities @ self.objective.cases.weights
        rough = self.objective.value_and_gradient(optimum.point[None], optimum.rough_depths).values[0]
        return found.log_total + exact - rough, found.error
