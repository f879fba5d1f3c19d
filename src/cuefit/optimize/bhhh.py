"""Maximising a likelihood from several starts at once.

The gradient of each answer comes at no extra cost, and the sum of their outer products estimates the
curvature (Berndt, Hall, Hall & Hausman 1974). So the steps are Newton's from the first. SciPy's
optimisers can use neither that nor one evaluation for all the starts.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

MOST_STEPS, LAP = 200, 10
MOST_AT_ONCE = 50_000  # starts × cases, which bounds the memory
LONGEST_STEP = 3.0
MEMORY = 3  # past steps that correct the curvature, which is off wherever the model is

Scores: TypeAlias = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


@dataclass
class Iterates:
    """The first axis of each array runs over the starts."""

    points: np.ndarray
    values: np.ndarray
    gradients: np.ndarray
    information: np.ndarray

    @classmethod
    def at(cls, points: np.ndarray, scores: Scores, weights: np.ndarray) -> "Iterates":
        if len(points) > 1 and len(points) * len(weights) > MOST_AT_ONCE:
            halves = [vars(cls.at(half, scores, weights)).values() for half in np.array_split(points, 2)]
            return cls(*map(np.concatenate, zip(*halves, strict=True)))
        logs, slopes = scores(points)
        with np.errstate(all="ignore"):
            values, information = logs @ weights, (slopes * weights) @ slopes.swapaxes(1, 2)
            valid = np.isfinite(values) & np.isfinite(information).all(axis=(1, 2))
            gradients = np.where(valid[:, None], slopes @ weights, 0)
        return cls(
            points.copy(),
            np.where(valid, values, -np.inf),
            gradients,
            np.where(valid[:, None, None], information, 0),
        )

    def distances(self) -> np.ndarray:
        """Between each pair, in squared standard errors."""
        gaps = self.points[:, None] - self.points[None]
        distances = ((gaps @ self.information) * gaps).sum(axis=2)
        return np.asarray(np.maximum(distances, distances.T))

    def move(self, which: np.ndarray, to: "Iterates", chosen: np.ndarray) -> None:
        for name, array in vars(self).items():
            array[which[chosen]] = getattr(to, name)[chosen]


def maximise(
    scores: Scores, weights: np.ndarray, starts: np.ndarray, box: np.ndarray, tolerance: float
) -> tuple[Iterates, np.ndarray]:
    """Returns the climbers, and whether each ended within `tolerance` nats of a summit.

    `box` has the lowest and the highest point, either for all the climbers or for each.
    """
    here = Iterates.at(starts, scores, weights)
    count, size = starts.shape
    reach = np.ones(count)
    moves, turns = np.zeros((2, MEMORY, count, size))
    idle = np.zeros(count, int)  # steps in a row that gained next to nothing
    going = np.isfinite(here.values)
    earlier = np.full(count, -np.inf)
    for steps in range(MOST_STEPS):
        curvature = _corrected(here.information, moves, turns)
        unbounded, step = _step(here, curvature, box, np.array([np.full(count, np.inf), reach]))
        remaining = (unbounded * here.gradients).sum(axis=1) / 2
        going &= (remaining > tolerance) & (idle < 6)
        if box.ndim == 2 and count > 1:
            going &= ~_overtaken(here)
            if steps % LAP == 0:  # those that at their pace would never catch up with the best
                with np.errstate(invalid="ignore"):
                    going &= (here.values - earlier) * (MOST_STEPS / LAP) >= here.values.max() - here.values
                earlier = here.values.copy()
        if not going.any():
            break
        which = np.flatnonzero(going)
        aims = np.clip(here.points + step, *box)[which]
        there = Iterates.at(aims, scores, weights)
        move, gain = aims - here.points[which], there.values - here.values[which]
        better = gain > 0
        expected = (move * here.gradients[which]).sum(axis=1)
        length = abs(move).max(axis=1)
        reach[which] = np.where(
            gain > 0.2 * expected,
            np.minimum(3 * reach[which], LONGEST_STEP),
            length / np.where(better, 1.5, 4) + 1e-12,
        )
        idle[which] = np.where(
            (gain < tolerance / 4) & (better | (expected < tolerance)),
            idle[which] + 1 + better,
            idle[which] * ~better,
        )
        informative = np.isfinite(there.values) & (length < 0.7)
        for history, news in ((moves, move), (turns, here.gradients[which] - there.gradients)):
            history[:, which] = np.concatenate([history[1:, which], news[None]]) * informative[:, None]
        here.move(which, there, better)
    return here, ~going & np.isfinite(here.values)


def _step(here: Iterates, curvature: np.ndarray, box: np.ndarray, reach: np.ndarray) -> np.ndarray:
    """Newton's step, damped to about `reach` along each axis, and held at the walls that it would cross.

    `reach` has shape (..., climbers).
    """
    identity, reach = np.eye(here.points.shape[1]), reach[..., None]
    own = np.diagonal(curvature, axis1=1, axis2=2)
    damped = curvature + identity * (abs(here.gradients) / reach + 1e-9 * own + 1e-12)[..., None]
    at_low, at_high = here.points <= box[0], here.points >= box[1]
    held = (at_low & (here.gradients < 0)) | (at_high & (here.gradients > 0))
    for _ in range(2):
        system = np.where(held[..., None, :] | held[..., None], identity, damped)
        step = np.linalg.solve(system, np.where(held, 0, here.gradients)[..., None])[..., 0]
        if not (crossing := (at_low & (step < 0)) | (at_high & (step > 0))).any():
            break
        held = held | crossing
    longest = abs(step).max(axis=-1, initial=1e-200, keepdims=True)
    return np.asarray(step * np.minimum(1, np.minimum(reach, 1e6) / longest))


def _corrected(information: np.ndarray, moves: np.ndarray, turns: np.ndarray) -> np.ndarray:
    """BFGS updates, damped as Powell did so that the matrix stays positive."""
    curvature = information
    for move, turn in (pair for pair in zip(moves, turns, strict=True) if pair[0].any()):
        expected = (curvature @ move[..., None])[..., 0]
        before, after = (move * expected).sum(axis=1) + 1e-100, (move * turn).sum(axis=1)
        trust = np.where(after < 0.2 * before, 0.8 * before / np.maximum(before - after, 1e-100), 1)[:, None]
        turn = trust * turn + (1 - trust) * expected
        for vector, scale in ((turn, np.maximum(after, 0.2 * before)), (expected, -before)):
            curvature = curvature + vector[:, None] * vector[..., None] / scale[:, None, None]
    return curvature


def _overtaken(here: Iterates) -> np.ndarray:
    """Climbers within a fraction of a standard error of a higher one, whose summit they would share."""
    close = (here.distances() < 0.5) & (abs(here.points[:, None] - here.points[None]).max(axis=2) < 0.3)
    return np.asarray((close & (here.values[:, None] < here.values[None])).any(axis=1))
