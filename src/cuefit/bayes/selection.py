"""Random-effects selection of models for a group: people may differ in which model is true of them.

The model is that of Stephan, Penny, Daunizeau, Moran & Friston (2009), with its uniform Dirichlet prior, and
the protection against chance is that of Rigoux, Stephan, Friston & Daunizeau (2014). Their variational
scheme is overconfident when evidence is weak. The exact posterior is a mixture of Dirichlet distributions,
one for each way to count the people under the models, and a forward-backward pass over people sums it.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, gammainc, gammaln, softmax

# Beyond so many tallies the unlikely ones are resampled, as Fearnhead & Clifford (2003) do.
MOST_TALLIES, MOST_TERMS, FEWEST_TALLIES = 20_000, 10_000_000, 500


class Selection(NamedTuple):
    attribution: np.ndarray  # (people, families): the probability that each is true of each person
    frequency: np.ndarray  # the expected share of the population
    exceedance: np.ndarray  # the probability of being the most frequent
    omnibus_risk: float  # the probability that all are equally frequent

    @property
    def protected(self) -> np.ndarray:
        return np.asarray(self.exceedance + self.omnibus_risk * (1 / len(self.exceedance) - self.exceedance))


def select(log_evidence: np.ndarray, membership: np.ndarray) -> Selection:
    """Infer how frequent each family of models is in the population.

    `log_evidence` is (people, models), and `membership` (models, families) has one 1 in each row.
    The prior is uniform over the families' frequencies, and a family's members share its weight equally.
    """
    evidence, prior = softmax(log_evidence, axis=1), membership @ (1 / membership.sum(axis=0))
    # An order that the evidence decides and that mixes the people, so early tallies stand for late ones.
    order = np.lexsort(evidence.T)[np.random.default_rng(0).permutation(len(evidence))]
    tallies, weights, if_unequal, steps = _forward(evidence[order], prior)
    attribution, posterior = np.empty_like(evidence), weights
    for person, (children, shares) in zip(order[::-1], steps[::-1], strict=True):
        flows = shares * np.append(posterior, 0)[children]
        attribution[person], posterior = flows.sum(axis=0), flows.sum(axis=1)
    counts = np.rint((tallies + prior) @ membership).astype(int)
    if_equal = np.log(evidence @ prior / prior.sum()).sum()
    return Selection(
        attribution @ membership,
        weights @ counts / counts[0].sum(),
        _exceedance(counts, weights),
        expit(if_equal - if_unequal),
    )


def _forward(
    evidence: np.ndarray, prior: np.ndarray
) -> tuple[np.ndarray, np.ndarray, float, list[tuple[np.ndarray, np.ndarray]]]:
    """Return the last tallies, their probabilities, the log evidence, and the steps that led there.

    A step says which tally each (earlier tally, model) leads to, or −1, and its share in that tally.
    """
    models, rng = len(prior), np.random.default_rng(0)
    most = int(np.clip(MOST_TERMS // evidence.size, FEWEST_TALLIES, MOST_TALLIES))
    codes = rng.integers(2**62 // len(evidence), size=models)  # a tally's sum of these names it
    tallies, weights, log_total, steps = np.zeros((1, models), int), np.ones(1), 0.0, []
    for number, own in enumerate(evidence):
        terms = weights[:, None] * (tallies + prior) / (number + prior.sum()) * own
        log_total += np.log(terms.sum())
        _, first, child = np.unique(
            (tallies @ codes)[:, None] + codes, return_index=True, return_inverse=True
        )
        totals = np.bincount(child.ravel(), terms.ravel())
        tallies = tallies[first // models] + np.eye(models, dtype=int)[first % models]
        order = np.lexsort(tallies.T)  # like tallies side by side, so that resampling keeps some of each kind
        kept, weights = _resampled(totals[order] / totals.sum(), most, rng)
        places = np.full(len(totals), -1)
        places[order[kept]] = np.arange(len(kept))
        steps.append((places[child], terms / np.maximum(totals[child], 1e-300)))
        tallies = tallies[order[kept]]
    return tallies, weights, log_total, steps


def _resampled(weights: np.ndarray, most: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Keep at most `most` tallies, with weights whose expectations are unchanged. Heavy ones all stay."""
    kept = np.flatnonzero(weights > 1e-14)
    weights = weights[kept]
    if len(kept) > most:
        falling = np.sort(weights)[::-1]
        floors = falling[::-1].cumsum()[::-1][:most] / (most - np.arange(most))
        floor = floors[np.argmax(falling[:most] <= floors)]
        hit = np.diff(np.floor(np.minimum(weights / floor, 1).cumsum() + rng.random()), prepend=0) > 0
        kept, weights = kept[hit], np.maximum(weights[hit], floor)
    return kept, weights / weights.sum()


def _exceedance(counts: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the probability that each family is the most frequent.

    Dirichlet shares are in the order of independent gamma variables, so each is a single integral.
    """
    shapes, places = np.unique(counts, return_inverse=True)
    least = counts.max(axis=1).min()
    # The integral runs over the square root of the largest variable.
    roots = np.arange(max(np.sqrt(least) - 4, 0) + 0.05, np.sqrt(shapes[-1]) + 4, 0.1)
    below = np.maximum(gammainc(shapes[:, None], roots**2), 1e-300)
    hazards = np.exp((2 * shapes[:, None] - 1) * np.log(roots) - roots**2 - gammaln(shapes)[:, None]) / below
    all_below = np.exp(sum(np.log(below)[column] for column in places.T))
    chances = np.array([np.vecdot(all_below, hazards[column]) for column in places.T])
    return np.asarray(chances / chances.sum(axis=0) @ weights)
