"""How the means of answering shows in reports: a resolution, buttons, a scale's ends, the cursor's start.

Each makes reports coincide. Scored as densities, they would reward a noise that shrinks to nothing.
"""

from math import inf
from typing import NamedTuple

import numpy as np

RARE = 0.005  # of the reports; a value with no more, or with only two, must be in step with the others
IN_STEP = 0.05  # of a step
COARSE = 0.15  # the chance that two reports of one stimulus are equal, which it is at an SD of 1.9 steps
FINEST_STEP = 1e-3  # of the range: the resolution that is assumed where none shows
EXCESS = 3  # how many times as common as its neighbours a value must be, to be a heap
FEWEST_AT_AN_END, FEWEST_IN_A_PILE, LEAST_PILE = 3, 8, 0.02
MOST_JITTER, CLICK_REACH = 0.15, 0.35  # the SD and the reach of clicks, in spacings of the buttons


class Reports(NamedTuple):
    """One participant's reports in one dimension. Arrays have a row for each trial, and NaN for none."""

    values: np.ndarray  # (trials, cues)
    stimuli: np.ndarray  # (trials, cues)
    counts: np.ndarray
    may_be_clicks: bool = True  # reaches are not, though they cluster where each rotation leads them

    @property
    def flat(self) -> tuple[np.ndarray, np.ndarray]:
        """Each report, and how often it was given."""
        given = ~np.isnan(self.values)
        return self.values[given], np.broadcast_to(self.counts[:, None], given.shape)[given]

    def only(self, kept: np.ndarray) -> "Reports":
        return self._replace(values=np.where(kept, self.values, np.nan))

    def tally(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct values, rising, and how often each was used."""
        reports, weights = self.flat
        values, which = np.unique(reports, return_inverse=True)
        first = np.diff(values, prepend=-np.inf) > 1e-6 * np.ptp(values)  # 0.1 × 3 is 0.3
        return values[first], np.bincount((np.cumsum(first) - 1)[which], weights)


def frequent(uses: np.ndarray) -> np.ndarray:
    return np.asarray(uses > max(2, RARE * uses.sum()))


def in_steps(values: np.ndarray, anchors: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The step between the closest `anchors`, each value's place in such steps, and whether that is whole."""
    step = np.ptp(anchors) / round(np.ptp(anchors) / np.diff(anchors).min())
    places = (values - anchors[0]) / step
    return float(step), places.round(), abs(places - places.round()) < IN_STEP


def resolution(values: np.ndarray, uses: np.ndarray) -> float:
    """The step to which nearly all the reports were rounded, or 0."""
    for anchors in (values[uses > 1], values):
        if len(anchors) > 1:
            step, _, whole = in_steps(values, anchors)
            if uses @ whole > 0.98 * uses.sum():
                return step
    return 0.0


def is_coarse(reports: Reports, step: float) -> bool:
    """Whether the step is so wide, beside some cue's scatter, that a density would not do."""
    for own, stimuli in zip(reports.values.T, reports.stimuli.T, strict=True):
        given = ~np.isnan(own + stimuli)
        own, stimuli, counts = own[given], stimuli[given], reports.counts[given]
        # Stimuli that do not repeat leave only the errors to go by.
        for groups, values in ((stimuli, own), (0 * stimuli, np.round((own - stimuli) / step))):
            pairs = _pairs(groups, counts)
            if pairs >= 2 * FEWEST_IN_A_PILE and _pairs(groups + 1j * values, counts) > COARSE * pairs:
                return True
    return False


def _pairs(labels: np.ndarray, counts: np.ndarray) -> float:
    sizes = np.bincount(np.unique(labels, return_inverse=True)[1], counts)
    return float(sizes @ (sizes - 1) / 2)


def stops(values: np.ndarray, uses: np.ndarray, width: float) -> tuple[float, float]:
    """The lowest and the highest report if the scale ends there, so that reports heap up; else infinite."""
    low, high = (
        uses[end] >= FEWEST_AT_AN_END and _stands_out(values[end], values, uses, width, sides=1)
        for end in (0, -1)
    )
    return float(values[0]) if low else -inf, float(values[-1]) if high else inf


def pile(reports: Reports, values: np.ndarray, uses: np.ndarray, width: float) -> float | None:
    """A value that is given far more than its neighbours whatever was shown, as where a cursor starts."""
    for index in np.argsort(-uses, kind="stable")[:3]:
        if uses[index] < max(FEWEST_IN_A_PILE, LEAST_PILE * uses.sum()):
            break
        at_an_end = index in (0, len(values) - 1)
        if any(_is_pile(values[index], own, reports, width, at_an_end) for own in reports.values.T):
            return float(values[index])
    return None


def _is_pile(value: float, own: np.ndarray, reports: Reports, width: float, at_an_end: bool) -> bool:
    given, hits = ~np.isnan(own), abs(own - value) < width / 2
    if not hits.any():
        return False
    parts, share = [], np.average(hits[given], weights=reports.counts[given])
    for stimuli in reports.stimuli.T:
        if len(shown := np.unique(stimuli[given & ~np.isnan(stimuli)])) > 1:
            third = (len(shown) - 1) // 3
            parts += [given & (stimuli <= shown[third]), given & (stimuli >= shown[-1 - third])]
    if not parts and share > 0.5:  # with one stimulus, that is where a precise person answers
        return False
    # An end also heaps up the tail of the nearest stimuli, so a pile there must be as high for the farthest.
    return all(
        reports.counts[part] @ hits[part] >= max(3, 0.6 * at_an_end * share * reports.counts[part].sum())
        and _stands_out(value, own[part], reports.counts[part], width, sides=2 - at_an_end)
        for part in parts or [given]
    )


def _stands_out(value: float, reports: np.ndarray, weights: np.ndarray, width: float, sides: int) -> bool:
    steps = abs(reports - value) / width
    neighbours = weights @ ((steps >= 0.5) & (steps < 2.5)) / (2 * sides)
    return bool(weights @ (steps < 0.5) > EXCESS * neighbours + 2 * np.sqrt(neighbours))


def buttons(reports: Reports, values: np.ndarray, uses: np.ndarray) -> tuple[Reports, float] | None:
    """If the reports are clicks near a few places: the same at those places, and how far a click may miss."""
    for parting in np.ptp(values) / 2.0 ** np.arange(2, 10):
        opens = np.diff(values, prepend=-np.inf) > parting
        cluster = np.cumsum(opens) - 1
        sizes = np.bincount(cluster, uses)
        if (kept := frequent(sizes)).sum() < 2 or sizes[kept].sum() < 0.95 * sizes.sum():
            continue
        centres = np.bincount(cluster, uses * values) / sizes
        spacing, offsets = np.diff(centres[kept]).min(), values - centres[cluster]
        if np.sqrt(np.average(offsets**2, weights=uses)) > MOST_JITTER * spacing:
            continue
        if any(_repeat_exactly(own, reports.counts, kept.sum()) for own in reports.values.T):
            return None
        nearest = centres[np.searchsorted(values[opens], reports.values, side="right") - 1]
        pressed = reports._replace(values=np.where(np.isnan(reports.values), np.nan, nearest))
        # A pile at the cursor's start strays from the stimuli too, but at one value.
        if _scatter_over(pressed.only(reports.values != values[uses.argmax()]), centres[kept], spacing):
            return pressed, CLICK_REACH * spacing
    return None


def _repeat_exactly(own: np.ndarray, counts: np.ndarray, places: int) -> bool:
    given = ~np.isnan(own)
    uses = np.sort(np.bincount(np.unique(own[given], return_inverse=True)[1], counts[given]))
    return bool(uses[-places:].sum() > 0.8 * uses.sum())


def _scatter_over(pressed: Reports, centres: np.ndarray, spacing: float) -> bool:
    """Precise reports cluster too, but at a stimulus or in one place a condition. Clicks stray to others."""
    condition = np.unique(np.nan_to_num(pressed.stimuli, nan=np.inf), axis=0, return_inverse=True)[1].ravel()
    strays = 0.0
    for own in pressed.values.T:
        away = np.isin(own, centres) & ~(abs(own[:, None] - pressed.stimuli) <= spacing / 2).any(axis=1)
        cells, cell = np.unique(condition[away] + 1j * own[away], return_inverse=True)
        sizes, commonest = np.bincount(cell, pressed.counts[away]), np.zeros(condition.max() + 1)
        np.maximum.at(commonest, cells.real.astype(int), sizes)
        trials = np.bincount(condition, pressed.counts * ~np.isnan(own))
        strays += sizes.sum() - commonest[(commonest > 1) & (commonest > trials / 2)].sum()
    return bool(strays >= max(FEWEST_IN_A_PILE, 0.05 * pressed.flat[1].sum()))
