"""Normal approximations to a density, and their correction by importance sampling. Nothing here is random."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.special import gammaln, logsumexp, softmax

# From points (count, size) to their log densities and gradients; −inf and 0 where there is no density.
Density: TypeAlias = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]

FARTHEST_PEAK = 10  # SDs
MOST_ROUNDS, SETTLED = 60, 0.03  # SDs
TAILS = 6  # degrees of freedom of the proposal


class Normal(NamedTuple):
    mean: np.ndarray
    covariance: np.ndarray

    @property
    def root(self) -> np.ndarray:
        """The symmetric square root of the covariance."""
        variances, axes = np.linalg.eigh(self.covariance)
        return np.asarray((axes * np.sqrt(variances.clip(1e-24))) @ axes.T)

    @property
    def probes(self) -> np.ndarray:
        """A few points that have exactly this mean and covariance."""
        return np.asarray(self.mean + _probes(len(self.mean)) @ self.root)

    def moved_from(self, other: "Normal") -> float:
        """The largest change of a mean or an SD, in SDs."""
        sds, before = (np.sqrt(np.diag(normal.covariance)) for normal in (self, other))
        return float((np.maximum(abs(self.mean - other.mean), abs(sds - before)) / sds).max())


def linearise(density: Density, around: Normal) -> tuple[np.ndarray, np.ndarray]:
    """The precision P and the tilt h for which h·x − x·P·x/2 follows the log density where `around` lies.

    This is Laplace's method with the slope and curvature averaged over `around` (by Stein's identity, from
    gradients alone). That allows for skew, and steps over the ripples of a rugged likelihood.
    """
    root = around.root
    probes = _probes(len(root))
    slopes = density(around.probes)[1] @ root
    slope, turns = slopes.mean(axis=0), -probes.T @ slopes / len(probes)
    curvatures, axes = np.linalg.eigh((turns + turns.T) / 2)
    curvatures = np.maximum(curvatures, abs(slope @ axes) / FARTHEST_PEAK)
    inverse = np.linalg.inv(root)
    precision = inverse @ (axes * curvatures) @ axes.T @ inverse
    return precision, inverse @ slope + precision @ around.mean


def approximate(density: Density, start: Normal) -> Normal:
    """A normal distribution near the density, on the hill where `start` is."""
    normal, precision = start, np.linalg.inv(start.covariance)
    tilt = precision @ start.mean
    for number in range(MOST_ROUNDS):
        new_precision, new_tilt = linearise(density, normal)
        precision = precision + damping(number) * (new_precision - precision)
        tilt = tilt + damping(number) * (new_tilt - tilt)
        before, normal = normal, Normal(np.linalg.solve(precision, tilt), np.linalg.inv(precision))
        if normal.moved_from(before) < SETTLED:
            break
    return normal


def damping(number: int) -> float:
    """How much of each round's news is taken. It falls, so that a swing dies out."""
    return 0.6 / (1 + number / 15)


class Weighted(NamedTuple):
    points: np.ndarray
    weights: np.ndarray  # they sum to 1
    log_total: float  # the integral of the density

    @property
    def effective(self) -> float:
        return float(1 / (self.weights**2).sum())

    @property
    def error(self) -> float:
        """The standard error of `log_total`."""
        return float(np.sqrt(max(1 / self.effective - 1 / len(self.weights), 0)))


def importance(density: Density, normal: Normal, count: int, effective: float, rounds: int = 4) -> Weighted:
    """Points from a t distribution like `normal`, which moves to fit them until enough are `effective`."""
    rng, size = np.random.default_rng(0), len(normal.mean)
    for _ in range(rounds):
        half = rng.standard_normal((count // 2, size)) / np.sqrt(
            rng.chisquare(TAILS, (count // 2, 1)) / TAILS
        )
        standard, root = np.concatenate([half, -half]), normal.root
        log_proposal = (
            gammaln((TAILS + size) / 2)
            - gammaln(TAILS / 2)
            - size / 2 * np.log(TAILS * np.pi)
            - np.linalg.slogdet(root)[1]
            - (TAILS + size) / 2 * np.log1p((standard**2).sum(axis=1) / TAILS)
        )
        points = normal.mean + standard @ root
        logs = density(points)[0] - log_proposal
        found = Weighted(points, softmax(logs), float(logsumexp(logs) - np.log(len(logs))))
        if found.effective >= effective:
            break
        trust = found.effective / (found.effective + 2 * size)
        mean = normal.mean + trust * (found.weights @ points - normal.mean)
        scatter = ((points - mean).T * found.weights) @ (points - mean)
        normal, count = (
            Normal(mean, normal.covariance + trust * (scatter - normal.covariance)),
            count * 3 // 2,
        )
    return found


@cache
def _probes(size: int) -> np.ndarray:
    """Points in opposite pairs, whose mean is exactly 0 and whose covariance is exactly the identity."""
    half = np.linalg.qr(np.random.default_rng(0).standard_normal((2 * size + 2, size)))[0]
    return np.asarray(np.concatenate([half, -half]) * np.sqrt(len(half)))
