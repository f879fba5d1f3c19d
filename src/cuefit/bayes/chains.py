"""Diagnostics of chains, from ArviZ, whose differences before and after version 1.0 stay in this file.

They are the rank-normalised R̂ and effective sample sizes of Vehtari et al. (2021), and leave-one-out
cross-validation by Pareto-smoothed importance sampling, PSIS-LOO (Vehtari, Gelman & Gabry 2017).
"""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

with warnings.catch_warnings(action="ignore", category=FutureWarning):  # a daily notice of version 1.0
    import arviz

BEFORE_ONE = arviz.__version__.startswith("0.")


def to_arviz(groups: Mapping[str, Mapping[str, np.ndarray]]) -> Any:
    """Pack arrays that begin with the axes (chains, draws) as ArviZ's data."""
    return arviz.from_dict(**groups) if BEFORE_ONE else arviz.from_dict(groups)


def convergence(draws: np.ndarray) -> tuple[float, float, float]:
    """Return the rank-normalised R̂, and the effective sample sizes of the bulk and the tails."""
    with np.errstate(all="ignore"):
        tail = arviz.ess(draws, method="tail", prob=(0.05, 0.95))
        return float(arviz.rhat(draws)), float(arviz.ess(draws)), float(tail)


def leave_one_out(logs: np.ndarray, efficiency: float) -> tuple[np.ndarray, np.ndarray]:
    """Map (chains, draws, trials) to each trial's PSIS-LOO term, and whether its Pareto k is too high."""
    terms, doubtful = logs[0, 0].copy(), np.zeros(logs.shape[2], bool)
    varies = np.ptp(logs, axis=(0, 1)) > 1e-9  # a constant has no tail to fit
    if varies.any():
        data = to_arviz({"posterior": {"any": logs[..., 0]}, "log_likelihood": {"trials": logs[..., varies]}})
        with warnings.catch_warnings(action="ignore"):  # high values of k are counted, and reported
            loo = arviz.loo(data, pointwise=True, reff=efficiency)
        terms[varies] = loo.loo_i if BEFORE_ONE else loo.elpd_i
        doubtful[varies] = loo.pareto_k > loo.good_k
    return terms, doubtful
