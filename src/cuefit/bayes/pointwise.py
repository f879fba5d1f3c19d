"""Each trial's log likelihood at many points, which is what leave-one-out works from."""

from collections.abc import Iterator

import numpy as np

from cuefit.errors import InputError
from cuefit.optimize.bhhh import MOST_AT_ONCE
from cuefit.optimize.objective import Objective
from cuefit.trials.distinct import distinct_columns

NUMBERS_A_PART, MOST_NUMBERS = 2_000_000, 200_000_000  # points × trials


class Pointwise:
    """The answers of one trial may depend on each other, so they make one term. Like trials share theirs."""

    def __init__(self, objective: Objective) -> None:
        self.objective, origins = objective, objective.origins
        order = np.lexsort((origins.cases, origins.trials))
        rows, first, row = np.unique(origins.trials[order], return_index=True, return_inverse=True)
        place = np.arange(len(order)) - first[row]
        cases = np.full((place.max() + 1, len(rows)), -1)  # of each row's answers, and then −1
        cases[place, row] = origins.cases[order]
        self._cases, self._of_row = distinct_columns(cases)
        self._row_counts = objective.binding.trials.counts[rows]
        self.counts = np.bincount(self._of_row, self._row_counts)

    def in_parts(self, points: np.ndarray, depths: np.ndarray) -> Iterator[np.ndarray]:
        """Map points (chains, draws, parameters) to (chains, draws, terms), some of the terms at a time."""
        flat = points.reshape(-1, points.shape[-1])
        step = max(NUMBERS_A_PART // len(flat), 1)
        for start in range(0, len(self.counts), step):
            mine = self._cases[:, start : start + step]
            needed = np.isin(np.arange(len(depths)), mine)
            cases, place = self.objective.cases.take(needed), needed.cumsum() - 1
            batches = np.array_split(flat, min(len(flat), 1 + len(flat) * needed.sum() // MOST_AT_ONCE))
            logs = np.concatenate(
                [self.objective.engine.scores(batch, cases, depths[needed])[0] for batch in batches]
            )
            terms = sum(np.where(line >= 0, logs[:, place[line]], 0) for line in mine)
            yield np.reshape(terms, (*points.shape[:2], -1))

    def of_each_trial(self, points: np.ndarray, depths: np.ndarray) -> np.ndarray:
        """Return the log likelihoods (chains, draws, trials) of the answered trials, in their order."""
        if self.counts.sum() * points[..., 0].size > MOST_NUMBERS:
            raise InputError(
                "A term for each trial and draw would fill the memory. Pass log_likelihood=False."
            )
        terms = np.concatenate(list(self.in_parts(points, depths)), axis=2)
        return terms[..., np.repeat(self._of_row, self._row_counts.astype(int))]
