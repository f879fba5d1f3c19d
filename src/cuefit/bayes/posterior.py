"""One participant's posterior density, and its integral (the model evidence) by importance sampling.

The sampler moves over positions, which have no bounds. A position is the probit of how far a point of the
search space lies across the box that the priors allow.
"""

from collections.abc import Mapping

import numpy as np
from scipy.special import ndtr, ndtri

from cuefit.bayes.approximate import MultivariateNormal, approximate, importance_sample
from cuefit.bayes.priors import priors_of
from cuefit.optimize.objective import Objective
from cuefit.optimize.search import Optimum

EVIDENCE_POINTS, EVIDENCE_ERROR = 400, 0.08  # nats
# SciPy's densities have no derivatives, so the prior's gradient is a central difference. Its small error can
# only lower the sampler's acceptance rate, since the density that decides acceptance is exact.
STEP = 1e-5


class Posterior:
    """The likelihood times the priors, as a density over positions."""

    def __init__(self, objective: Objective, optimum: Optimum, priors: Mapping[str, str]) -> None:
        self.objective, self.optimum, self.space = objective, optimum, objective.binding.space
        self.priors = priors_of(self.space.parameters, priors)
        self.low, high = self.space.to_point(np.transpose([prior.bounds for prior in self.priors]))
        self.width = high - self.low

    def points(self, positions: np.ndarray) -> np.ndarray:
        """Map positions to points of the search space."""
        return np.asarray(self.low + self.width * ndtr(positions))

    def positions(self, points: np.ndarray) -> np.ndarray:
        """Map points to positions. A point on a bound is taken a little way in."""
        margin = 0.01 * np.minimum(1, 1 / self.width)
        return np.asarray(ndtri(np.clip((points - self.low) / self.width, margin, 1 - margin)))

    def density(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the log of likelihood × prior, and its gradient."""
        likelihood = self.objective.value_and_gradient(self.points(positions), self.optimum.rough_depths)
        with np.errstate(all="ignore"):
            below, prior, above = self._log_priors(np.stack([positions - STEP, positions, positions + STEP]))
            gradients = likelihood.gradients * self._jacobian(positions) + (above - below) / (2 * STEP)
        logs = likelihood.values + prior.sum(axis=1)
        valid = np.isfinite(logs) & np.isfinite(gradients).all(axis=1)
        return np.where(valid, logs, -np.inf), np.where(valid[:, None], gradients, 0)

    def _jacobian(self, positions: np.ndarray) -> np.ndarray:
        """Return the diagonal of the Jacobian of `points`."""
        return np.asarray(self.width * np.exp(-(positions**2) / 2) / np.sqrt(2 * np.pi))

    def _log_priors(self, positions: np.ndarray) -> np.ndarray:
        """Return each coordinate's log prior density, which depends on that coordinate alone."""
        values = self.space.to_values(self.points(positions))
        logs = np.stack([prior.log_density(values[..., i]) for i, prior in enumerate(self.priors)], axis=-1)
        return np.asarray(logs + np.log(self.space.jacobian(values) * self._jacobian(positions)))

    def normal(self, point: np.ndarray) -> MultivariateNormal:
        """Return the normal approximation at the mode that is near `point`."""
        position = self.positions(point)
        likelihood = self.objective.value_and_gradient(self.points(position[None]), self.optimum.rough_depths)
        jacobian = self._jacobian(position)
        precision = likelihood.information[0] * np.outer(jacobian, jacobian) + np.diag(1 + jacobian**2)
        return approximate(self.density, MultivariateNormal(position, np.linalg.inv(precision)))

    def evidence(self, normal: MultivariateNormal | None = None) -> tuple[float, float]:
        """Return the log of the likelihood averaged over the prior, and its standard error.

        `normal` says where the posterior lies. Without it, that is taken to be around the best fit.
        """
        count, optimum = EVIDENCE_POINTS + 40 * len(self.priors), self.optimum
        normal = normal or self.normal(optimum.point)
        sample = importance_sample(self.density, normal, count, EVIDENCE_ERROR**-2)
        exact = optimum.refined.loglik
        rough = self.objective.value_and_gradient(optimum.point[None], optimum.rough_depths).values[0]
        return sample.log_total + exact - rough, sample.error
