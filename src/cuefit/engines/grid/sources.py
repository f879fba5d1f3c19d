"""Where to put the nodes of a sum over the source."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from cuefit.observers.shapes import Prior, panels

PANEL = 10  # the width of a panel at level 0, in widths of the narrowest feature that it may hold
MOST_PANELS = 96  # at level 0, and four times as many at most
REACH = 7.5  # SDs of the noise, or of an offset, beyond which a source plays no part
PRIOR_REACH = 40  # the same for a prior, whose tails may be exponential
EASING = 4  # at a distance d from a feature, a panel may be wider by d / EASING of them

OUTWARD = 2.0 ** np.arange(-8, 14, 0.5)  # in widths of the range of measurements
INWARD = 2.0 ** np.arange(-14, 0.0)


def source_nodes(
    cues: Sequence[tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]],
    priors: Sequence[Prior],
    gaps: Sequence[float],
    depth: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and their weights, given each cue's measurements and its noise at any source.

    `gaps` are the widths of what links one source to another. Panels end at 0 and at the corners of the
    prior, so the sum converges as quickly as for a smooth function.
    """
    peaks = np.array([peak for prior in priors for peak in prior.peaks])
    ends = np.array([(x.min(), x.max()) for x, _ in cues])
    # A posterior lies between the measurements, or toward a prior that is narrow enough to draw it there.
    narrow = peaks[:, 1] < 10 * np.ptp(ends) + abs(peaks[:, 0] - ends.mean())
    drawn_to = [*ends.mean(axis=1), *peaks[narrow, 0]]
    spans = [(min(first, *drawn_to), max(last, *drawn_to)) for first, last in ends]
    low, high = np.min(spans), np.max(spans)
    size = (high - low) or 1.0
    near = np.unique([0, *peaks[:, 0]])[:, None] + size * np.concatenate([-INWARD, [0], INWARD])
    far = low - size * OUTWARD, high + size * OUTWARD
    probes = np.unique(np.concatenate([np.linspace(low, high, 65), *near, *far]))

    sds = np.array([noise(probes) for _, noise in cues])
    sds = np.where((sds > 0) & np.isfinite(sds), sds, np.nan)
    # The square of the number of features in a unit of length.
    crowding = (1 / (peaks[:, 1:] + abs(probes - peaks[:, :1]) / EASING) ** 2).max(axis=0)
    for sd, (first, last) in zip(sds, spans, strict=True):
        outside = np.maximum(np.maximum(first - probes, probes - last), 0) / EASING
        linked = np.maximum(min(gaps, default=np.inf), sd / 4)
        crowding += np.nan_to_num((np.minimum(sd, linked) + outside) ** -2)

    beyond = np.maximum(low - probes, probes - high) - REACH * max(gaps, default=0)
    idle = beyond > np.minimum(REACH * np.nan_to_num(sds).max(axis=0), PRIOR_REACH * peaks[:, 1].max())
    first = probes[idle & (probes < low)].max(initial=probes[0])
    last = probes[idle & (probes > high)].min(initial=probes[-1])
    corners = np.array([first, last, 0, *(x for prior in priors for x in prior.corners)])
    corners = np.unique(corners.clip(first, last))

    density, fineness = np.sqrt(crowding), 2 ** (depth / 3)
    changes = np.nan_to_num(abs(np.diff(np.log(sds)))).max(axis=0)  # noise that changes quickly needs more
    each = np.hypot(np.diff(probes) * (density[1:] + density[:-1]) / 2 / PANEL, changes)
    count = np.concatenate([[0], np.cumsum(each)])
    marks = np.interp(corners, probes, count)
    fineness = min(fineness, min(fineness, 4) * MOST_PANELS / (marks[-1] - marks[0]))
    inner = [np.linspace(a, b, 2 + int((b - a) * fineness))[1:-1] for a, b in pairwise(marks)]
    return panels(np.sort([*corners, *np.interp(np.concatenate(inner), count, probes)]))
