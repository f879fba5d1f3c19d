"""Maximising a likelihood from several starts at once, by the BHHH method within a box.

The gradient of each answer (its score) comes at no extra cost, and the sum of their outer products estimates
the curvature (Berndt, Hall, Hall & Hausman 1974). So the steps are Newton's from the first. They are held to
a trust radius, and damped BFGS updates (Powell 1978) correct the curvature. SciPy's optimisers can use
neither the scores nor one evaluation for all the starts.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

MOST_STEPS = 200
LAP = 10  # steps over which the progress of a start is measured
MOST_AT_ONCE = 50_000  # starts × cases, which bounds the memory
LONGEST_STEP = 3.0
MEMORY = 3  # past steps that correct the curvature, which is off wherever the model is

Scores: TypeAlias = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


@dataclass
class Iterates:
    """The log likelihood, its gradient and the BHHH information at some points, one for each start."""

    points: np.ndarray
    values: np.ndarray
    gradients: np.ndarray
    information: np.ndarray

    @classmethod
    def at(cls, points: np.ndarray, scores: Scores, weights: np.ndarray) -> "Iterates":
        """Sum the cases' scores. A point with no finite likelihood gets the value −inf."""
        if len(points) > 1 and len(points) * len(weights) > MOST_AT_ONCE:
            halves = [vars(cls.at(half, scores, weights)).values() for half in np.array_split(points, 2)]
            return cls(*map(np.concatenate, zip(*halves, strict=True)))
        logs, by_case = scores(points)
        with np.errstate(all="ignore"):
            values, information = logs @ weights, (by_case * weights) @ by_case.swapaxes(1, 2)
            valid = np.isfinite(values) & np.isfinite(information).all(axis=(1, 2))
            gradients = np.where(valid[:, None], by_case @ weights, 0)
        return cls(
            points.copy(),
            np.where(valid, values, -np.inf),
            gradients,
            np.where(valid[:, None, None], information, 0),
        )

    def distances(self) -> np.ndarray:
        """Return the squared distance between each pair of points, in standard errors."""
        gaps = self.points[:, None] - self.points[None]
        distances = ((gaps @ self.information) * gaps).sum(axis=2)
        return np.asarray(np.maximum(distances, distances.T))

    def accept(self, which: np.ndarray, trial: "Iterates", chosen: np.ndarray) -> None:
        """Take the `chosen` points of `trial`, which has one for each of the starts in `which`."""
        for name, array in vars(self).items():
            array[which[chosen]] = getattr(trial, name)[chosen]


def maximise(
    scores: Scores, weights: np.ndarray, starts: np.ndarray, box: np.ndarray, tolerance: float
) -> tuple[Iterates, np.ndarray]:
    """Return where each start ended, and whether that is within `tolerance` nats of a maximum.

    `box` has the lowest and the highest point, either for all the starts or for each.
    """
    state = Iterates.at(starts, scores, weights)
    count, size = starts.shape
    radius = np.ones(count)
    moves, differences = np.zeros((2, MEMORY, count, size))  # recent steps, and the gradient differences
    stalled = np.zeros(count, int)  # steps in a row that gained next to nothing
    active = np.isfinite(state.values)
    earlier = np.full(count, -np.inf)
    for steps in range(MOST_STEPS):
        curvature = _bfgs_corrected(state.information, moves, differences)
        radii = np.array([np.full(count, np.inf), radius])
        unbounded, step = _newton_step(state, curvature, box, radii)
        remaining = (unbounded * state.gradients).sum(axis=1) / 2
        active &= (remaining > tolerance) & (stalled < 6)
        if box.ndim == 2 and count > 1:
            active &= ~_duplicates(state)
            if steps % LAP == 0:  # stop those that at this rate would never catch up with the best
                with np.errstate(invalid="ignore"):
                    behind = state.values.max() - state.values
                    active &= (state.values - earlier) * (MOST_STEPS / LAP) >= behind
                earlier = state.values.copy()
        if not active.any():
            break
        which = np.flatnonzero(active)
        proposed = np.clip(state.points + step, *box)[which]
        trial = Iterates.at(proposed, scores, weights)
        move, gain = proposed - state.points[which], trial.values - state.values[which]
        better = gain > 0
        expected = (move * state.gradients[which]).sum(axis=1)
        length = abs(move).max(axis=1)
        radius[which] = np.where(
            gain > 0.2 * expected,
            np.minimum(3 * radius[which], LONGEST_STEP),
            length / np.where(better, 1.5, 4) + 1e-12,
        )
        stalled[which] = np.where(
            (gain < tolerance / 4) & (better | (expected < tolerance)),
            stalled[which] + 1 + better,
            stalled[which] * ~better,
        )
        informative = np.isfinite(trial.values) & (length < 0.7)
        for history, latest in ((moves, move), (differences, state.gradients[which] - trial.gradients)):
            history[:, which] = np.concatenate([history[1:, which], latest[None]]) * informative[:, None]
        state.accept(which, trial, better)
    return state, ~active & np.isfinite(state.values)


def _newton_step(state: Iterates, curvature: np.ndarray, box: np.ndarray, radius: np.ndarray) -> np.ndarray:
    """Return Newton's step, damped to about `radius` along each axis, and held at any bound in its way.

    `radius` has shape (..., starts).
    """
    identity, radius = np.eye(state.points.shape[1]), radius[..., None]
    own = np.diagonal(curvature, axis1=1, axis2=2)
    damped = curvature + identity * (abs(state.gradients) / radius + 1e-9 * own + 1e-12)[..., None]
    at_low, at_high = state.points <= box[0], state.points >= box[1]
    held = (at_low & (state.gradients < 0)) | (at_high & (state.gradients > 0))
    for _ in range(2):
        system = np.where(held[..., None, :] | held[..., None], identity, damped)
        step = np.linalg.solve(system, np.where(held, 0, state.gradients)[..., None])[..., 0]
        if not (crossing := (at_low & (step < 0)) | (at_high & (step > 0))).any():
            break
        held = held | crossing
    longest = abs(step).max(axis=-1, initial=1e-200, keepdims=True)
    return np.asarray(step * np.minimum(1, np.minimum(radius, 1e6) / longest))


def _bfgs_corrected(information: np.ndarray, moves: np.ndarray, differences: np.ndarray) -> np.ndarray:
    """Apply BFGS updates to the information, with Powell's damping to keep it positive definite."""
    curvature = information
    for move, difference in (pair for pair in zip(moves, differences, strict=True) if pair[0].any()):
        expected = (curvature @ move[..., None])[..., 0]
        before, after = (move * expected).sum(axis=1) + 1e-100, (move * difference).sum(axis=1)
        trust = np.where(after < 0.2 * before, 0.8 * before / np.maximum(before - after, 1e-100), 1)[:, None]
        difference = trust * difference + (1 - trust) * expected
        for vector, scale in ((difference, np.maximum(after, 0.2 * before)), (expected, -before)):
            curvature = curvature + vector[:, None] * vector[..., None] / scale[:, None, None]
    return curvature


def _duplicates(state: Iterates) -> np.ndarray:
    """Mark the points within a fraction of a standard error of a better one, whose maximum they share."""
    close = (state.distances() < 0.5) & (abs(state.points[:, None] - state.points[None]).max(axis=2) < 0.3)
    return np.asarray((close & (state.values[:, None] < state.values[None])).any(axis=1))
