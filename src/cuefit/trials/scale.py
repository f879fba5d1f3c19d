"""Which reports were possible: a range, or a set of levels.

Reports that repeat must be scored as levels. As a density, they would reward a noise that shrinks to nothing.
"""

from dataclasses import dataclass

import numpy as np

FEW_LEVELS, MOST_LEVELS = 15, 100
FEWEST_REPORTS_A_LEVEL = 4
STRAY_SPANS = 1.5
RARE = 0.005  # of the reports; a value with no more, or with only two, must be in step with the others


@dataclass(frozen=True)
class ResponseScale:
    low: float
    high: float
    levels: tuple[float, ...] = ()  # empty for continuous estimates

    @classmethod
    def of_levels(cls, levels: np.ndarray | tuple[float, ...]) -> "ResponseScale":
        ordered = tuple(sorted(map(float, levels)))
        return cls(ordered[0], ordered[-1], ordered)

    def outside(self, reports: np.ndarray) -> np.ndarray:
        slack = 1e-6 * (self.high - self.low)
        return np.asarray((reports < self.low - slack) | (reports > self.high + slack))


def infer_scale(
    reports: np.ndarray,
    stimuli: np.ndarray,
    counts: np.ndarray,
    response_range: tuple[float, float] | None,
    levels: tuple[float, ...] | None,
) -> ResponseScale:
    """The scale of `reports` (trials, cues), from what the user stated and otherwise from the data."""
    if levels:
        return ResponseScale.of_levels(levels)
    given = ~np.isnan(reports)
    usual, weights = reports[given], np.broadcast_to(counts[:, None], reports.shape)[given]
    stimuli = stimuli[~np.isnan(stimuli)]
    if usual.size:
        kept = ~_stray(usual, weights, stimuli)
        usual, weights = usual[kept], weights[kept]
        if levels is None and len(found := _levels(usual, weights)) > 1:
            return ResponseScale.of_levels(found)
    if response_range:
        return ResponseScale(*response_range)
    extent = usual if usual.size and np.ptp(usual) else np.concatenate([usual, stimuli])
    return ResponseScale(float(extent.min()), float(extent.max())) if extent.size else ResponseScale(0, 0)


def _stray(reports: np.ndarray, weights: np.ndarray, stimuli: np.ndarray) -> np.ndarray:
    """Reports far beyond both the bulk of the reports and the stimuli, such as a missing-value code."""
    bulk = np.quantile(reports, [0.05, 0.95], weights=weights, method="inverted_cdf")
    low, high = min(bulk[0], stimuli.min()), max(bulk[1], stimuli.max())
    margin = STRAY_SPANS * (high - low) or np.inf
    return np.asarray((reports < low - margin) | (reports > high + margin))


def _levels(reports: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The levels that the reports were chosen from, or none if they repeat too little."""
    values, which = np.unique(reports, return_inverse=True)
    first = np.diff(values, prepend=-np.inf) > 1e-6 * np.ptp(values)  # 0.1 × 3 is 0.3
    values, uses = values[first], np.bincount((np.cumsum(first) - 1)[which], weights)
    needed = max(FEWEST_REPORTS_A_LEVEL, len(values) / 4)
    if not 2 <= len(values) <= min(MOST_LEVELS, uses.sum() / needed):
        return np.empty(0)
    frequent = uses > max(2, RARE * uses.sum())
    if frequent.sum() < 2:
        return np.asarray(values)

    origin, step = values[frequent][0], np.diff(values[frequent]).min()
    step = np.ptp(values[frequent]) / round(np.ptp(values[frequent]) / step)
    places = (values - origin) / step
    in_step = abs(places - places.round()) < 0.05
    if in_step.sum() > FEW_LEVELS and in_step[frequent].all():  # a row of positions, perhaps not all used
        row = np.arange(places[in_step].min().round(), places[in_step].max().round() + 1)
        levels = origin + step * row
        levels[np.searchsorted(row, places[in_step].round())] = values[in_step]
        return np.asarray(levels)
    if not in_step[frequent].all():  # uneven levels: only crowding shows that a rare value is a slip
        return np.asarray(
            values[frequent | (abs(values[:, None] - values[frequent]).min(axis=1) > 0.75 * step)]
        )
    return np.asarray(values[in_step])
