"""Random-effects selection of models for a group: people may differ in which model is true of them.

The variational scheme is that of Stephan, Penny, Daunizeau, Moran & Friston (2009), and the protection
against chance is that of Rigoux, Stephan, Friston & Daunizeau (2014).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma, expit, gammainc, gammaincinv, gammaln, logsumexp, ndtr, softmax

MOST_STEPS = 10_000


class Selection(NamedTuple):
    attribution: np.ndarray  # (people, families): the probability that each is true of each person
    frequency: np.ndarray  # the expected share of the population
    exceedance: np.ndarray  # the probability of being the most frequent
    omnibus_risk: float  # the probability that all are equally frequent

    @property
    def protected(self) -> np.ndarray:
        return np.asarray(self.exceedance + self.omnibus_risk * (1 / len(self.exceedance) - self.exceedance))


def select(log_evidence: np.ndarray, membership: np.ndarray) -> Selection:
    """`log_evidence` is (people, models), and `membership` (models, families) has one 1 in each row.

    The prior is worth one person, shared equally among the families and then among their members.
    """
    log_evidence = log_evidence - log_evidence.max(axis=1, keepdims=True)
    counts = prior = membership @ (1 / membership.sum(axis=0)) / membership.shape[1]
    for _ in range(MOST_STEPS):
        attribution = softmax(log_evidence + digamma(counts), axis=1)
        before, counts = counts, prior + attribution.sum(axis=0)
        if abs(counts - before).max() < 1e-9:
            break
    log_shares = digamma(counts) - digamma(counts.sum())
    divergence = _log_beta(prior) - _log_beta(counts) + (counts - prior) @ log_shares
    if_unequal = logsumexp(log_evidence + log_shares, axis=1).sum() - divergence
    if_equal = logsumexp(log_evidence + np.log(prior), axis=1).sum()
    counts = counts @ membership
    return Selection(
        attribution @ membership, counts / counts.sum(), _exceedance(counts), expit(if_equal - if_unequal)
    )


def _log_beta(counts: np.ndarray) -> float:
    return float(gammaln(counts).sum() - gammaln(counts.sum()))


def _exceedance(counts: np.ndarray) -> np.ndarray:
    """Dirichlet shares are in the order of independent gamma variables, so each is a single integral."""
    grid = np.linspace(-7, 7, 561)
    quantiles = gammaincinv(counts[:, None], ndtr(grid))
    below = gammainc(counts[:, None, None], quantiles)
    below[np.diag_indices(len(counts))] = 1
    chances = below.prod(axis=0) @ np.exp(-(grid**2) / 2)
    return np.asarray(chances / chances.sum())
