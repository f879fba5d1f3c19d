"""Normal approximations to a density, and their correction by importance sampling.

The approximation is a damped fixed-point iteration for the Gaussian variational fit, whose precision is the
mean curvature of the log density (Opper & Archambeau 2009). The importance sampler is adaptive, with a
multivariate t proposal and antithetic draws. All seeds are fixed, so the results are repeatable.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np
import scipy  # which loads scipy.stats, a slow import, only when it is used
from scipy.special import logsumexp, softmax

# From points (count, size) to their log densities and gradients; −inf and 0 where there is no density.
Density: TypeAlias = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

FARTHEST_MODE = 10  # SDs
MOST_ROUNDS, TOLERANCE = 60, 0.03  # SDs
PROPOSAL_DEGREES_OF_FREEDOM = 6


class MultivariateNormal(NamedTuple):
    """A normal distribution that stands in for a posterior."""

    mean: np.ndarray
    covariance: np.ndarray

    @property
    def root(self) -> np.ndarray:
        """The symmetric square root of the covariance."""
        variances, axes = np.linalg.eigh(self.covariance)
        return np.asarray((axes * np.sqrt(variances.clip(1e-24))) @ axes.T)

    @property
    def sigma_points(self) -> np.ndarray:
        """A few points that have exactly this mean and covariance."""
        return np.asarray(self.mean + _standard_sigma_points(len(self.mean)) @ self.root)

    def moved_from(self, other: "MultivariateNormal") -> float:
        """Return the largest change of a mean or an SD, in SDs."""
        sds, before = (np.sqrt(np.diag(normal.covariance)) for normal in (self, other))
        return float((np.maximum(abs(self.mean - other.mean), abs(sds - before)) / sds).max())


def quadratic_fit(density: Density, around: MultivariateNormal) -> tuple[np.ndarray, np.ndarray]:
    """Return the precision P and linear term h for which h·x − x·P·x/2 fits the log density over `around`.

    This is Laplace's method with the gradient and curvature averaged over `around` (by Stein's identity, from
    gradients alone). That allows for skew, and steps over the ripples of a rugged likelihood.
    """
    root = around.root
    standard = _standard_sigma_points(len(root))
    gradients = density(around.sigma_points)[1] @ root
    gradient, curvature = gradients.mean(axis=0), -standard.T @ gradients / len(standard)
    eigenvalues, axes = np.linalg.eigh((curvature + curvature.T) / 2)
    eigenvalues = np.maximum(eigenvalues, abs(gradient @ axes) / FARTHEST_MODE)
    inverse = np.linalg.inv(root)
    precision = inverse @ (axes * eigenvalues) @ axes.T @ inverse
    return precision, inverse @ gradient + precision @ around.mean


def approximate(density: Density, start: MultivariateNormal) -> MultivariateNormal:
    """Fit a normal distribution to the density, at the mode that is near `start`."""
    normal, precision = start, np.linalg.inv(start.covariance)
    linear = precision @ start.mean
    for number in range(MOST_ROUNDS):
        new_precision, new_linear = quadratic_fit(density, normal)
        precision = precision + damping(number) * (new_precision - precision)
        linear = linear + damping(number) * (new_linear - linear)
        before, normal = (
            normal,
            MultivariateNormal(np.linalg.solve(precision, linear), np.linalg.inv(precision)),
        )
        if normal.moved_from(before) < TOLERANCE:
            break
    return normal


def damping(number: int) -> float:
    """Return the step size of the round with this number. It shrinks, so that oscillations die out."""
    return 0.6 / (1 + number / 15)


class ImportanceSample(NamedTuple):
    """Weighted points that stand for a density."""

    points: np.ndarray
    weights: np.ndarray  # they sum to 1
    log_total: float  # the log of the integral of the density

    @property
    def effective(self) -> float:
        """The effective sample size."""
        return float(1 / (self.weights**2).sum())

    @property
    def error(self) -> float:
        """The standard error of `log_total`."""
        return float(np.sqrt(max(1 / self.effective - 1 / len(self.weights), 0)))


def importance_sample(
    density: Density, normal: MultivariateNormal, count: int, effective: float, rounds: int = 4
) -> ImportanceSample:
    """Draw from a t distribution like `normal`, and adapt it until the `effective` size is reached."""
    rng, size = np.random.default_rng(0), len(normal.mean)
    proposal = scipy.stats.multivariate_t(np.zeros(size), df=PROPOSAL_DEGREES_OF_FREEDOM, seed=rng)
    for _ in range(rounds):
        half = np.reshape(proposal.rvs(count // 2), (-1, size))
        standard, root = np.concatenate([half, -half]), normal.root
        points = normal.mean + standard @ root
        logs = density(points)[0] - proposal.logpdf(standard) + np.linalg.slogdet(root)[1]
        sample = ImportanceSample(points, softmax(logs), float(logsumexp(logs) - np.log(len(logs))))
        if sample.effective >= effective:
            break
        trust = sample.effective / (sample.effective + 2 * size)
        mean = normal.mean + trust * (sample.weights @ points - normal.mean)
        scatter = ((points - mean).T * sample.weights) @ (points - mean)
        normal = MultivariateNormal(mean, normal.covariance + trust * (scatter - normal.covariance))
        count = count * 3 // 2
    return sample


@cache
def _standard_sigma_points(size: int) -> np.ndarray:
    """Return points in opposite pairs, whose mean is exactly 0 and covariance exactly the identity."""
    half = np.linalg.qr(np.random.default_rng(0).standard_normal((2 * size + 2, size)))[0]
    return np.asarray(np.concatenate([half, -half]) * np.sqrt(len(half)))
