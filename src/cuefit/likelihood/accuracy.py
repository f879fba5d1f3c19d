"""Error control: more nodes for the cases that need them, until the total stops moving."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cuefit.likelihood.cases import Cases
from cuefit.likelihood.nodes import FINEST

USUAL_LEVEL = 1
TOLERANCE = 0.03  # nats for each 1,000 answers


class Refined(NamedTuple):
    levels: np.ndarray  # of each case
    log_probabilities: np.ndarray
    error: float  # of the total, judged by how far it moved at the last step


def tolerance(cases: Cases) -> float:
    return TOLERANCE * max(1.0, float(cases.weights.sum()) / 1000)


def refine(
    cases: Cases, evaluate: Callable[[Cases, np.ndarray], np.ndarray], allowed: float, levels: np.ndarray
) -> Refined:
    """Raise `levels` until the error is within `allowed`. `evaluate` gives each case's log probability."""
    levels = levels.copy()
    values = evaluate(cases, levels)
    moved = np.zeros(len(levels))
    chosen = np.ones(len(levels), bool)
    while chosen.any():
        levels[chosen] += 1
        finer = evaluate(cases.take(chosen), levels[chosen])
        moved[chosen] = (finer - values[chosen]) * cases.weights[chosen]
        values[chosen] = finer
        # The sum catches a bias. The root sum of squares keeps a chance cancellation from passing.
        error = float(abs(moved.sum()) + np.linalg.norm(moved))
        open_to_change = np.where(levels < FINEST, moved, 0)
        if abs(open_to_change.sum()) + np.linalg.norm(open_to_change) <= allowed:
            break
        order = np.argsort(abs(open_to_change))
        if_left = abs(np.cumsum(open_to_change[order])) + np.sqrt(np.cumsum(open_to_change[order] ** 2))
        chosen[order] = np.maximum.accumulate(if_left) > allowed / 2
    return Refined(levels, values, error)
