"""Which reports were possible: a range, or a set of levels."""

from dataclasses import dataclass, replace
from math import inf

import numpy as np

from cuefit.circle import middle_of_arc, wrapped
from cuefit.table import heaping
from cuefit.table.heaping import Reports

FEW_LEVELS, MOST_LEVELS = 15, 100
FINE_SCALE = 9  # levels, from which a report is pointed at more than it is named
FEWEST_REPORTS_A_LEVEL = 4
STRAY_SPANS = 1.5
ROUNDING = 1e-3  # of the smallest step: 0.3333 is the level 1/3, but 2.5 is neither 2 nor 3


@dataclass(frozen=True)
class ResponseScale:
    low: float
    high: float
    levels: tuple[float, ...] = ()  # empty for continuous estimates
    jitter: float = 0.0  # how far from its level a click may lie
    width: float = 0.0  # of the stretch of percepts that a continuous report stands for, where they heap
    rounded: bool = False  # whether that is so wide that every report must be scored as a stretch
    stops: tuple[float, float] = (-inf, inf)  # where the scale ends, so that these reports take the tails
    pile: float | None = None  # the answer that is given when none is made, as where a cursor starts
    period: float | None = None  # a whole turn, if the reports are angles

    @classmethod
    def of_levels(cls, levels: np.ndarray | tuple[float, ...]) -> "ResponseScale":
        ordered = tuple(sorted(map(float, levels)))
        return cls(ordered[0], ordered[-1], ordered)

    @property
    def is_fine(self) -> bool:
        return not 0 < len(self.levels) < FINE_SCALE

    @property
    def borders(self) -> np.ndarray:
        """The values halfway between neighbouring levels."""
        return np.add(self.levels[1:], self.levels[:-1]) / 2

    def on_turn(self, values: np.ndarray) -> np.ndarray:
        """Move angles by whole turns onto the one that the scale covers."""
        return wrapped(values, self.period, (self.low + self.high) / 2)

    def nearest(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(np.take(self.levels, np.searchsorted(self.borders, self.on_turn(values))))

    def catchments(self, reports: np.ndarray) -> np.ndarray:
        """Give the lowest and the highest percept for each report's level. On a line the ends are open."""
        middle, half, own = (self.low + self.high) / 2, (self.period or inf) / 2, self.on_turn(reports)
        edges, at = (
            np.array([middle - half, *self.borders, middle + half]),
            np.searchsorted(self.borders, own),
        )
        return np.asarray(edges[[at, at + 1]] + np.nan_to_num(reports - own))

    @property
    def start(self) -> float:
        """Where the cursor starts: at the pile, or for want of one in the middle."""
        middle = self.levels[len(self.levels) // 2] if self.levels else (self.low + self.high) / 2
        return middle if self.pile is None else self.pile

    @property
    def heaps(self) -> list[float]:
        """The reports that are given far more often than their neighbours."""
        return sorted({x for x in (*self.stops, self.pile) if x is not None and abs(x) < inf})

    def outside(self, reports: np.ndarray) -> np.ndarray:
        slack = inf if self.period else 1e-6 * (self.high - self.low) + self.jitter
        return np.asarray((reports < self.low - slack) | (reports > self.high + slack))

    def settled(self, reports: np.ndarray) -> np.ndarray:
        """`reports`, with those that differ from a level only by rounding or jitter made equal to it."""
        reports = self.on_turn(reports)
        if not self.levels:
            return reports
        nearest, slack = self.nearest(reports), max(ROUNDING * np.diff(self.levels).min(), self.jitter)
        return np.where(abs(reports - nearest) <= slack, nearest, reports)

    def off_level(self, reports: np.ndarray) -> np.ndarray:
        return np.asarray(~np.isnan(reports) & ~np.isin(self.settled(reports), self.levels))

    def at(self, value: float | None, reports: np.ndarray) -> np.ndarray:
        """Which of the reports are this one."""
        if value is None or abs(value) == inf:
            return np.zeros(np.shape(reports), bool)
        gaps = abs(wrapped(self.settled(reports) - value, self.period))
        return np.asarray(gaps <= 1e-6 * (self.high - self.low))

    def recorded(self, percepts: np.ndarray) -> np.ndarray:
        """What a continuous scale makes of what is meant, to within where its steps begin."""
        if self.rounded:
            percepts = self.low + self.width * np.round((percepts - self.low) / self.width)
        return np.asarray(np.clip(self.on_turn(percepts), *self.stops))


def infer_scales(
    reports: Reports, response_range: tuple[float, float] | None, levels: tuple[float, ...] | None
) -> list[ResponseScale]:
    """Each cue's scale, from what the user stated and otherwise from the data."""
    cues = np.arange(reports.values.shape[1])
    if levels:
        return [ResponseScale.of_levels(levels)] * len(cues)
    shown = reports.stimuli[~np.isnan(reports.stimuli)]
    reports = reports.only(~_stray(reports, shown))
    usual = reports.flat[0]
    extent = usual if usual.size and np.ptp(usual) else np.concatenate([usual, shown])
    ends = response_range or ((float(extent.min()), float(extent.max())) if extent.size else (0, 0))
    if levels is not None or not usual.size:
        return [ResponseScale(*ends)] * len(cues)
    if shared := _on_levels(reports):
        return [shared] * len(cues)

    # Cues share a scale, unless one is answered on buttons and another is not.
    step = heaping.resolution(*reports.tally())
    own = [_on_levels(reports.only(cues == cue)) for cue in cues]
    own = [scale if scale and np.diff(scale.levels).min() > 1.5 * step else None for scale in own]
    rest = _with_heaps(ResponseScale(*ends), reports.only(np.array([not scale for scale in own])))
    return [scale or rest for scale in own]


def circular_scales(reports: Reports, period: float, levels: tuple[float, ...] | None) -> list[ResponseScale]:
    """Each cue's scale for angles. It is a whole turn about the stimuli, and has no ends."""
    middle, given = middle_of_arc(reports.stimuli, period)[0], reports.flat[0]
    if levels:
        levels = tuple(wrapped(np.array(levels), period, middle).tolist())
    # Heaps are sought on a line, which is cut where no report lies, and so the same however all is turned.
    uncut = middle_of_arc(given, period)[0] if given.size else middle
    values, stimuli = (wrapped(each, period, uncut) for each in (reports.values, reports.stimuli))
    scales = []
    for scale in infer_scales(reports._replace(values=values, stimuli=stimuli), None, levels):
        ends = middle - period / 2, middle + period / 2
        if scale.levels:
            own = ResponseScale.of_levels(wrapped(np.array(scale.levels), period, middle))
            scale, ends = replace(scale, levels=own.levels), (own.low, own.high)
        elif scale.rounded:  # the steps count from the low end
            low = scale.low + scale.width * round((ends[0] - scale.low) / scale.width)
            ends = low, low + period
        pile = None if scale.pile is None else float(wrapped(np.array(scale.pile), period, sum(ends) / 2))
        width = scale.width if scale.rounded or pile is not None else 0.0
        scales.append(
            replace(
                scale, low=ends[0], high=ends[1], width=width, stops=(-inf, inf), pile=pile, period=period
            )
        )
    return scales


def _stray(reports: Reports, stimuli: np.ndarray) -> np.ndarray:
    """Reports far beyond both the bulk of the reports and the stimuli, such as a missing-value code."""
    values, weights = reports.flat
    if not values.size:
        return np.zeros(reports.values.shape, bool)
    bulk = np.quantile(values, [0.05, 0.95], weights=weights, method="inverted_cdf")
    low, high = min(bulk[0], stimuli.min()), max(bulk[1], stimuli.max())
    margin = STRAY_SPANS * (high - low) or np.inf
    return np.asarray((reports.values < low - margin) | (reports.values > high + margin))


def _with_heaps(scale: ResponseScale, reports: Reports) -> ResponseScale:
    if np.isnan(reports.values).all():
        return scale
    values, uses = reports.tally()
    if len(values) < 2 or uses.max() < heaping.FEWEST_AT_AN_END:
        return scale
    step = heaping.resolution(values, uses)
    width = step or heaping.FINEST_STEP * float(np.ptp(values))
    pile, stops = heaping.pile(reports, values, uses, width), heaping.stops(values, uses, width)
    meant = reports.only(~np.isin(reports.values, [*stops, inf if pile is None else pile]))
    rounded = bool(step) and heaping.is_coarse(meant, step)
    if not rounded and pile is None and stops == scale.stops:
        return scale
    return replace(scale, width=width, rounded=rounded, stops=stops, pile=pile)


def _on_levels(reports: Reports) -> ResponseScale | None:
    if np.isnan(reports.values).all():
        return None
    values, uses = reports.tally()
    jitter = 0.0
    if len(values) == 1:
        levels = _unused_levels(values[0], reports) if uses[0] >= 2 * FEWEST_REPORTS_A_LEVEL else values
    elif reports.may_be_clicks and (clicks := heaping.buttons(reports, values, uses)):
        reports, jitter = clicks
        values, uses = reports.tally()
        levels = _levels(values, uses)
    else:
        levels = _levels(values, uses)
    if len(levels) < 2:
        return None
    scale = replace(ResponseScale.of_levels(levels), jitter=jitter)
    pile = heaping.pile(reports, values, uses, np.diff(levels).min()) if scale.is_fine else None
    return replace(scale, pile=pile)


def _unused_levels(always: float, reports: Reports) -> np.ndarray:
    """Someone who always gives one answer could at least have named the stimuli."""
    shown = np.unique(reports.stimuli[~np.isnan(reports.stimuli)])
    shown = shown if len(shown) < FINE_SCALE else shown[[0, -1]]
    return np.sort([always, *shown[~np.isclose(shown, always)]])


def _levels(values: np.ndarray, uses: np.ndarray) -> np.ndarray:
    """The levels that the reports were chosen from, or none if they repeat too little."""
    needed = max(FEWEST_REPORTS_A_LEVEL, len(values) / 4)
    if not 2 <= len(values) <= min(MOST_LEVELS, uses.sum() / needed):
        return np.empty(0)
    frequent = heaping.frequent(uses)
    if frequent.sum() < 2:
        return values
    if _in_runs(values):
        return np.empty(0)

    step, places, in_step = heaping.in_steps(values, values[frequent])
    if in_step.sum() > FEW_LEVELS and in_step[frequent].all():  # a row of positions, perhaps not all used
        row = np.arange(places[in_step].min(), places[in_step].max() + 1)
        levels = values[frequent][0] + step * row
        levels[np.searchsorted(row, places[in_step])] = values[in_step]
        return np.asarray(levels)
    if not in_step[frequent].all():  # uneven levels: only crowding shows that a rare value is a slip
        return np.asarray(
            values[frequent | (abs(values[:, None] - values[frequent]).min(axis=1) > 0.75 * step)]
        )
    return np.asarray(values[in_step])


def _in_runs(values: np.ndarray) -> bool:
    """Whether they are short runs far apart, as a precise person leaves on a slider. Buttons are not."""
    _, places, in_step = heaping.in_steps(values, values)
    adjacent = np.diff(places) == 1
    runs = (adjacent & ~np.append(False, adjacent[:-1])).sum()
    crowded = (np.append(adjacent, False) | np.append(False, adjacent)).mean() >= 0.75
    sparse = np.ptp(places) > max(FEW_LEVELS, 1.5 * len(values))
    return bool(in_step.all() and sparse and runs >= 3 - crowded)
