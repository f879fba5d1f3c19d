"""Error control: more nodes for the cases that need them, until the total stops moving."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cuefit.engines.cases import Cases

USUAL_DEPTH = 1
# In nats. The error is judged by that of the next coarser rule, so the true one is mostly far smaller.
LEAST_TOLERANCE, TOLERANCE_AN_ANSWER = 0.04, 0.06 / 1000


class Refined(NamedTuple):
    depths: np.ndarray  # of each case
    log_probabilities: np.ndarray
    loglik: float  # their weighted sum
    error: float  # of the total, judged by how far it moved at the last step


def tolerance(cases: Cases) -> float:
    return max(LEAST_TOLERANCE, TOLERANCE_AN_ANSWER * float(cases.weights.sum()))


def refine(
    cases: Cases,
    evaluate: Callable[[np.ndarray, np.ndarray], np.ndarray],
    depths: np.ndarray,
    finest: int,
    margin: float = 1,
) -> Refined:
    """Raise `levels` until `margin` times the error is within tolerance.

    `evaluate(chosen, levels)` gives the log probability of the chosen cases.
    """
    depths, allowed = depths.copy(), tolerance(cases) / margin
    chosen = np.ones(len(depths), bool)
    values, moved = evaluate(chosen, depths), np.zeros(len(depths))
    while chosen.any():
        depths[chosen] += 1
        finer = evaluate(chosen, depths)
        moved[chosen] = (finer - values[chosen]) * cases.weights[chosen]
        values[chosen] = finer
        # The sum catches a bias. The root sum of squares keeps a chance cancellation from passing.
        error = float(abs(moved.sum()) + np.linalg.norm(moved))
        open_to_change = np.where(depths < finest, moved, 0)
        if abs(open_to_change.sum()) + np.linalg.norm(open_to_change) <= allowed:
            break
        order = np.argsort(abs(open_to_change))
        if_left = abs(np.cumsum(open_to_change[order])) + np.sqrt(np.cumsum(open_to_change[order] ** 2))
        chosen[order] = np.maximum.accumulate(if_left) > allowed / 2
    return Refined(depths, values, float(values @ cases.weights), error)
