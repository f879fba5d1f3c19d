"""A few reports that stand for many, so that a search takes no longer with more trials.

The reports of one condition are sorted into bins. Two weighted points can have the same count, mean, variance
and skew as all those in a bin (two-point Gaussian quadrature), and so nearly the same log likelihood under
any smooth density.
"""

import numpy as np
from scipy.special import ndtri

from cuefit.engines.cases import Cases, Group
from cuefit.engines.signature import answers_in
from cuefit.parameters import RULED_OUT

WIDEST, WIDEST_AT_EDGES = 0.6, 0.12  # of a bin, in SDs of its condition's reports
CONDITIONS_AT_WIDEST = 24  # with fewer, bins are narrower, or a fit could follow the points themselves


def condensed(cases: Cases, non_smooth: np.ndarray) -> tuple[Cases, np.ndarray]:
    """Return fewer cases, and which of the old ones they replace. `non_smooth` cases get narrow bins."""
    parts = []
    for group, weights, sharp in zip(
        cases.groups, *map(cases.split, (cases.weights, non_smooth)), strict=True
    ):
        parts.append((group, weights, np.ones(len(weights), bool)))
        if [task.continuous for task in group.signature.tasks] == [True]:
            fewer = _condensed(group, weights, WIDEST_AT_EDGES if sharp.any() else WIDEST)
            if not sharp.any() or 3 * len(fewer[1]) < len(weights):
                parts[-1] = fewer
    groups, shares, kept = zip(*parts, strict=True)
    return Cases(groups, np.concatenate(shares)), np.concatenate(kept)


def _condensed(group: Group, weights: np.ndarray, widest: float) -> tuple[Group, np.ndarray, np.ndarray]:
    """Condense one group, whose cases come sorted by condition and then by report."""
    (answer,), _ = answers_in(group.signature, list(group.data))
    reports = np.asarray(answer.low)
    stimuli = group.data[: len(group.signature.present)]
    keys = np.vstack([group.contexts, stimuli, answer.target, answer.log_factor < RULED_OUT / 2])
    new_condition = np.append(True, np.diff(keys).any(axis=0))
    places = _places(reports, weights, new_condition)
    width = widest * min(new_condition.sum() / CONDITIONS_AT_WIDEST, 1)
    opens = new_condition | np.append(True, np.diff(np.floor(places / width)) != 0)
    kept, bins = opens | np.append(opens[1:], True), opens.cumsum() - 1

    first = np.flatnonzero(opens)
    last = np.append(first[1:], len(weights)) - 1
    spans = reports[last] - reports[first]
    across = (reports - reports[first][bins]) / np.where(spans > 0, spans, 1)[bins]
    full = (last - first > 1) & (spans > 0)
    kept |= ~full[bins]
    points, shares = _two_points(across, weights, bins, full)
    data, weights = group.data.copy(), weights.copy()
    ends = np.array([first[full], last[full]])
    # The other rows are the same throughout a bin, or linear in the report.
    data[:, ends] = data[:, None, ends[0]] + points * np.diff(data[:, ends], axis=1)
    weights[ends] = shares
    return Group(group.signature, data, group.contexts).take(kept), weights[kept], kept


def _places(reports: np.ndarray, weights: np.ndarray, new_condition: np.ndarray) -> np.ndarray:
    """Place each report in its condition, in SDs. Ranks resolve narrow peaks, and sizes the far tails."""
    condition = new_condition.cumsum() - 1
    middles = (weights / np.bincount(condition, weights)[condition]).cumsum()
    middles -= np.diff(middles, prepend=0) / 2  # the condition's number, plus the share of it that is below
    numbers = np.arange(condition[-1] + 1)
    lower, median, upper = (np.interp(numbers + share, middles, reports) for share in (0.25, 0.5, 0.75))
    sds = np.maximum(abs(upper - lower) / 1.35, 1e-100)
    by_size = (reports - median[condition]) / sds[condition]
    return np.asarray((ndtri((middles - condition).clip(1e-9, 1 - 1e-9)) + by_size) / 2)


def _two_points(
    values: np.ndarray, weights: np.ndarray, bins: np.ndarray, chosen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the nodes and weights of the quadrature, each with shape (2, chosen bins)."""
    total = np.bincount(bins, weights)
    mean = np.bincount(bins, weights * values) / total
    gaps = values - mean[bins]
    squares = weights * gaps * gaps
    variance, third = ((np.bincount(bins, x) / total)[chosen] for x in (squares, squares * gaps))
    lean = third / variance / 2
    offsets = lean + np.array([[-1], [1]]) * np.sqrt(variance + lean**2)
    return mean[chosen] + offsets, total[chosen] * abs(offsets[::-1]) / abs(offsets).sum(axis=0)
