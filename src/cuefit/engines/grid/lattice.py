"""A lattice of measurements that trials share, and each trial's weights on it.

A trial's normal distribution of measurements is written as a sum of narrow ones, a cell at each node. What
an observer perceives in a cell is the same whatever the stimulus, which sets only the weights.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cuefit.dual import chain, mapped, plain
from cuefit.parameters import Value

CELL = 0.42  # the variance of a cell, in squared steps. With less, a density would ripple from node to node.
FAR_TAP = (3 * CELL**2 - CELL) / 24  # five taps have that variance, and the kurtosis of a normal
NEAR_TAP = CELL / 2 - 4 * FAR_TAP
TAPS = np.array([1 - 2 * (NEAR_TAP + FAR_TAP), NEAR_TAP, FAR_TAP, 0])
# A lattice converges more slowly than nodes of a trial's own, so its error is judged later and more strictly.
FIRST_TRUSTED, MARGIN = 2, 3
STEP = 1.3  # between nodes at level 0, in SDs
MOST_NODES, MOST_DIFFERENTIATED = 1280, 80  # for each of two cues; the second is at level 0, and grows
MOST_GROWTH = 0.1  # of the step, from one node to the next


class Weights(NamedTuple):
    """Of one cue: (trials, nodes), with their tangents for the mean and the variance of the measurement."""

    values: np.ndarray
    by_mean: np.ndarray
    by_variance: np.ndarray
    mean: Value
    variance: Value

    def terms(self, heights: np.ndarray) -> list[tuple[Value, Value]]:
        """For `chain`: how the weighted sum of `heights` changes with the weights."""
        rates = np.vecdot(heights, self.by_mean), np.vecdot(heights, self.by_variance)
        return list(zip(rates, (self.mean, self.variance), strict=True))


class Axis:
    """One cue's nodes. They are `step` apart at `centre`, and further apart where the noise is greater."""

    def __init__(self, centre: float, step: float, growth: float, numbers: np.ndarray, reach: float) -> None:
        self.numbers, self.reach = numbers, reach
        offsets = step / growth * np.sinh(growth * numbers)
        self.nodes, self.steps = centre + offsets, step * np.cosh(growth * numbers)
        self._balanced = self.nodes - 1.5 * CELL * growth**2 * offsets  # makes up for the uneven steps

    @cached_property
    def blur(self) -> np.ndarray:
        """The matrix that takes values at the nodes to their means over the cells."""
        taps = TAPS[np.minimum(abs(self.numbers[:, None] - self.numbers), 3)]
        return np.asarray(taps / taps.sum(axis=1, keepdims=True))

    def weights(self, mean: np.ndarray, sd: np.ndarray) -> Weights:
        """Noise that is narrower than a cell is widened to it, which a finer level undoes."""
        variance, own = np.square(sd), CELL * self.steps**2
        left = plain(variance)[:, None] - own
        precision = 1 / np.maximum(left, own / 2)
        gaps = self._balanced - plain(mean)[:, None]
        pulls = gaps * precision
        values = np.exp(np.maximum(-0.5 * gaps * pulls, -340)) * np.sqrt(precision) * self.steps
        values *= abs(gaps) < self.reach * plain(sd)[:, None] + self.steps
        values /= values.sum(axis=1, keepdims=True)
        widening = (pulls**2 - precision) * np.where(left > own / 2, 0.5, 0)
        by_mean, by_variance = [values * (x - np.vecdot(values, x)[:, None]) for x in (pulls, widening)]
        return Weights(values, by_mean, by_variance, mean, variance)


class Measured(NamedTuple):
    """One cue's measurement on each trial."""

    mean: np.ndarray
    sd: np.ndarray
    detail: np.ndarray  # the lesser of that SD and the one that the observer assumes


def lattice(
    measured: Sequence[Sequence[Measured]], unit: float, depth: int, reach: float, differentiate: bool
) -> list[Axis]:
    """An axis for each cue, which holds its measurement out to `reach` SDs in each set of trials.

    Steps are rounded, so that the nodes hold still while the parameters move a little.
    """
    cues = [
        Measured(*(np.concatenate(list(map(plain, x))) for x in zip(*sets, strict=True)))
        for sets in zip(*measured, strict=True)
    ]
    widest = max(np.median(cue.detail) for cue in cues)
    depth = max(depth, 1)  # or cells would be nearly as wide as the noise
    most = min(MOST_DIFFERENTIATED * 2 ** (0.4 * depth), MOST_NODES) if differentiate else MOST_NODES
    if len(cues) == 1:  # which costs little
        depth, most = depth + 1, min(8 * most, 2 * MOST_NODES)
    axes = []
    for mean, sd, detail in cues:
        # Choices between hypotheses turn on the scale of the noisier cue, so the other is refined less.
        for_choices = np.maximum(detail, widest) * 2 ** (0.2 - 0.6 * depth)
        wanted = STEP * np.minimum(detail * 2 ** (-depth / 3), for_choices)
        centre = unit * round(float(np.clip(0, mean.min(), mean.max())) / unit)
        step = unit * _rounded(0.95 * wanted.min() / unit)
        room = np.sqrt(wanted**2 - step**2) / (abs(mean - centre) + 2 * sd)
        growth = _rounded(min(room.min(), MOST_GROWTH * 2 ** (-depth / 3)))
        while True:
            ends = np.arcsinh((mean + np.array([[-reach], [reach]]) * sd - centre) * growth / step) / growth
            runs = _merged(np.floor(ends[0]) - 1, np.ceil(ends[1]) + 1)
            if (count := (runs[1] - runs[0] + 1).sum()) <= most:
                break
            step /= _rounded(most / count)
        numbers = np.concatenate([np.arange(first, last + 1) for first, last in runs.T]).astype(int)
        axes.append(Axis(centre, step, growth, numbers, reach))
    return axes


def expected(weights: Sequence[Weights], table: Value) -> np.ndarray:
    """Each trial's weighted sum of a table over the cells: from (..., rows, columns) to (..., trials)."""
    rows, columns = weights
    table = np.broadcast_to(table, (*np.shape(plain(table))[:-2], *(w.values.shape[1] for w in weights)))
    sums = mapped(lambda x: np.vecdot(rows.values @ x, columns.values), table)
    terms = rows.terms(columns.values @ plain(table).mT) + columns.terms(rows.values @ plain(table))
    return chain(plain(sums), (None, sums), *terms)


def _rounded(value: float) -> float:
    return float(2 ** (np.floor(4 * np.log2(value)) / 4))


def _merged(firsts: np.ndarray, lasts: np.ndarray) -> np.ndarray:
    """The first and last numbers of the runs that these ranges make up."""
    order = np.argsort(firsts)
    firsts, lasts = firsts[order], np.maximum.accumulate(lasts[order])
    breaks = firsts[1:] > lasts[:-1]
    return np.array([firsts[np.append(True, breaks)], lasts[np.append(breaks, True)]])
