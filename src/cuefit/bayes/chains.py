"""What ArviZ is asked about chains. Its versions before and after 1.0 differ, which stays in this file."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

with warnings.catch_warnings(action="ignore", category=FutureWarning):  # a daily notice of version 1.0
    import arviz

BEFORE_ONE = arviz.__version__.startswith("0.")


def to_arviz(groups: Mapping[str, Mapping[str, np.ndarray]]) -> Any:
    """Each array begins with the axes (chains, draws)."""
    return arviz.from_dict(**groups) if BEFORE_ONE else arviz.from_dict(groups)


def convergence(draws: np.ndarray) -> tuple[float, float, float]:
    """Rank-normalised R̂, and the effective sample sizes of the bulk and the tails."""
    with np.errstate(all="ignore"):
        found = arviz.rhat(draws), arviz.ess(draws), arviz.ess(draws, method="tail", prob=(0.05, 0.95))
    return float(found[0]), float(found[1]), float(found[2])


def leave_one_out(logs: np.ndarray, efficiency: float) -> tuple[np.ndarray, np.ndarray]:
    """From (chains, draws, trials): each trial's PSIS-LOO term, and whether its Pareto k is too high."""
    terms, doubtful = logs[0, 0].copy(), np.zeros(logs.shape[2], bool)
    varies = np.ptp(logs, axis=(0, 1)) > 1e-9  # a constant has no tail to fit
    if varies.any():
        data = to_arviz({"posterior": {"any": logs[..., 0]}, "log_likelihood": {"trials": logs[..., varies]}})
        with warnings.catch_warnings(action="ignore"):  # high values of k are counted, and reported
            found = arviz.loo(data, pointwise=True, reff=efficiency)
        terms[varies] = found.loo_i if BEFORE_ONE else found.elpd_i
        doubtful[varies] = found.pareto_k > found.good_k
    return terms, doubtful
