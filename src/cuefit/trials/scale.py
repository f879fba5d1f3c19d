"""Which reports were possible: a range, or a few levels."""

from dataclasses import dataclass

import numpy as np

MOST_LEVELS = 15
FEWEST_REPORTS_A_LEVEL = 4
STRAY_SPANS = 1.5


@dataclass(frozen=True)
class ResponseScale:
    low: float
    high: float
    levels: tuple[float, ...] = ()  # empty for continuous estimates

    def outside(self, reports: np.ndarray) -> np.ndarray:
        return np.asarray((reports < self.low) | (reports > self.high))


def infer_scale(
    reports: np.ndarray,
    stimuli: np.ndarray,
    counts: np.ndarray,
    response_range: tuple[float, float] | None,
    levels: tuple[float, ...] | None,
) -> ResponseScale:
    """The scale of `reports` (trials, cues), from what the user stated and otherwise from the data."""
    if levels:
        return ResponseScale(min(levels), max(levels), tuple(sorted(levels)))
    given = ~np.isnan(reports)
    weights = np.broadcast_to(counts[:, None], reports.shape)[given]
    stimuli = stimuli[~np.isnan(stimuli)]
    usual = reports[given]
    if usual.size:
        usual = usual[~_stray(usual, weights, stimuli)]
    distinct = np.unique(usual)
    if levels is None and 2 <= len(distinct) <= min(MOST_LEVELS, weights.sum() / FEWEST_REPORTS_A_LEVEL):
        return ResponseScale(float(distinct[0]), float(distinct[-1]), tuple(distinct.tolist()))
    if response_range:
        return ResponseScale(*response_range)
    extent = distinct if len(distinct) > 1 else np.concatenate([distinct, stimuli])
    return ResponseScale(float(extent.min()), float(extent.max()))


def _stray(reports: np.ndarray, weights: np.ndarray, stimuli: np.ndarray) -> np.ndarray:
    """Reports far beyond both the bulk of the reports and the stimuli, such as a missing-value code."""
    bulk = np.quantile(reports, [0.05, 0.95], weights=weights, method="inverted_cdf")
    low, high = min(bulk[0], stimuli.min()), max(bulk[1], stimuli.max())
    margin = STRAY_SPANS * (high - low) or np.inf
    return np.asarray((reports < low - margin) | (reports > high + margin))
