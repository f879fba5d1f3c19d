"""The space that a fit searches: each free parameter's bounds, starts and axis."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf, isfinite

import numpy as np

from cuefit.errors import InputError
from cuefit.model import Free
from cuefit.parameters import Kind, Span
from cuefit.tasks.task import Setup
from cuefit.trials.table import Trials

WIDEST = 1e7  # units, beyond which a bound is as good as infinite
SOFTEN = 0.01  # keeps the ends of a probability's axis at a finite distance, with a slope
NEVER, RARELY = 1e-10, 1e-3  # how near a free probability comes to 0 or 1: at last, and in a rough search


@dataclass(frozen=True)
class FreeParameter:
    """One free number."""

    name: str
    axis: str
    unit: float
    bounds: Span
    starts: Span
    start: float | None
    natural_ends: tuple[bool, bool] = (False, False)  # whether "as good as this bound" is an answer
    usual: Span | None = None  # the starts that its kind has, whatever the bounds


def extent(setup: Setup, trials: Trials, dimension: str) -> tuple[float, float]:
    """The mean and SD of a dimension's stimuli and reports, leaving out stray reports."""
    mine = [index for index, signal in enumerate(setup.signals) if dimension in ("", signal.dimension)]
    rows = [*setup.stimuli(trials)[mine], *setup.stimuli(trials, "test")[mine]]
    for index in mine:
        if (column := f"resp_{trials.signals[index]}") in trials.table:
            reports = trials.table[column].to_numpy(float)
            reports = np.where(trials.scale(trials.signals[index]).outside(reports), np.nan, reports)
            rows.append(
                np.log(np.where(reports > 0, reports, np.nan)) if setup.on_log_scale(index) else reports
            )
    values = np.array(rows)
    given = ~np.isnan(values)
    if not given.any():
        return 0.0, 1.0
    weights = (given * trials.counts)[given]
    mean = float(np.average(values[given], weights=weights))
    sd = float(np.sqrt(np.average((values[given] - mean) ** 2, weights=weights)))
    return mean, sd if sd > 1e-12 * abs(mean) else abs(mean) or 1.0


def own_slot(name: str, free: Free) -> FreeParameter:
    """For a parameter of the user's own, which only formulas read."""
    if free.low is None or free.high is None or not isfinite(free.high - free.low):
        raise InputError(f'"{name}" is your own parameter, so it needs both bounds, as in Free(0.5, 3).')
    bounds = free.low, free.high
    axis, unit = ("log", free.low) if free.low > 0 else ("linear", (free.high - free.low) / 6)
    return FreeParameter(name, axis, unit, bounds, _middle(bounds, axis), free.start, (free.low == 0, False))


def slot(name: str, free: Free, kind: Kind, mean: float, size: float) -> FreeParameter:
    for bound in (free.low, free.high):
        if bound is not None and not kind.allowed[0] <= bound <= kind.allowed[1]:
            raise InputError(
                f'"{name}" must be {kind.requirement}, so {bound:g} cannot be one of its bounds.'
            )
    unit = {"size": size, "place": size, "per size": 1 / size, "none": 1.0}[kind.unit]
    origin = mean if kind.unit == "place" else 0.0
    low, high, first, last = (origin + unit * x for x in (*kind.bounds, *kind.starts))
    if free.low is not None and free.high is None and free.low >= high:
        high = kind.allowed[1]
    if free.high is not None and free.low is None and free.high <= low:
        low = kind.allowed[0]
    low, high = low if free.low is None else free.low, high if free.high is None else free.high
    low = max(low, min(unit / WIDEST, high / 10) if kind.axis == "log" else -inf)
    low, high = (origin + np.sign(x) * unit * WIDEST if not isfinite(x) else x for x in (low, high))
    starts = max(first, low), min(last, high)
    if starts[0] >= starts[1]:  # the user's bounds leave out the usual starts, so begin at their near end
        near = low if low >= last else high
        reach = (near / 3, near * 3) if kind.axis == "log" else (near - unit, near + unit)
        starts = _middle((max(low, reach[0]), min(high, reach[1])), kind.axis)
    natural = kind.allowed[0] not in kind.excluded, high == kind.allowed[1]
    return FreeParameter(name, kind.axis, unit, (low, high), starts, free.start, natural, (first, last))


def _middle(bounds: Span, axis: str) -> Span:
    first, last = (np.geomspace if axis == "log" else np.linspace)(*bounds, 5)[[1, 3]]
    return float(first), float(last)


@dataclass(frozen=True)
class Space:
    """Points have shape (..., slots). A step of 1 along any axis is a large change."""

    slots: Sequence[FreeParameter]

    def to_point(self, values: np.ndarray) -> np.ndarray:
        point = values / self._units
        point[..., self._logs] = np.log(point[..., self._logs])
        chances = values[..., self.probabilities].clip(NEVER, 1 - NEVER)
        point[..., self.probabilities] = np.log((chances + SOFTEN) / (1 + SOFTEN - chances))
        return np.asarray(point)

    def to_values(self, point: np.ndarray) -> np.ndarray:
        values = point.copy()
        values[..., self._logs] = np.exp(point[..., self._logs])
        values[..., self.probabilities] = 0.5 + (0.5 + SOFTEN) * np.tanh(point[..., self.probabilities] / 2)
        return np.asarray(values * self._units)

    def log_rates(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(np.log(self.jacobian(values)))

    def jacobian(self, values: np.ndarray) -> np.ndarray:
        """The derivative of each value by its own coordinate of the point, at `values`."""
        rates, chances = np.zeros_like(values) + self._units, values[..., self.probabilities]
        rates[..., self._logs] = values[..., self._logs]
        rates[..., self.probabilities] = (chances + SOFTEN) * (1 + SOFTEN - chances) / (1 + 2 * SOFTEN)
        return np.asarray(rates)

    @cached_property
    def bounds(self) -> np.ndarray:
        """The lowest and the highest values."""
        return np.array([slot.bounds for slot in self.slots], float).reshape(-1, 2).T

    @cached_property
    def box(self) -> np.ndarray:
        """The lowest and the highest point."""
        return self.to_point(self.bounds)

    @cached_property
    def inner_box(self) -> np.ndarray:
        """Short of certainty. One answer can make the slope there too steep for a climber to leave soon."""
        box, edge = self.box.copy(), np.log((1 - RARELY + SOFTEN) / (RARELY + SOFTEN))
        box[:, self.probabilities] = np.clip([[-edge], [edge]], *box[:, self.probabilities])
        return box

    def starts(self, count: int) -> np.ndarray:
        """The middle of the likely region, or the user's start, and then points spread evenly over it."""
        low, high = self.to_point(np.array([slot.starts for slot in self.slots], float).reshape(-1, 2).T)
        steps = np.sqrt(_primes(len(self.slots))) % 1
        points = low + (high - low) * ((0.5 + np.arange(count)[:, None] * steps) % 1)
        usual = self.to_values(points[0])
        chosen = [
            value if slot.start is None else slot.start for slot, value in zip(self.slots, usual, strict=True)
        ]
        points[0] = self.to_point(np.clip(chosen, *self.bounds))
        return np.asarray(points)

    @cached_property
    def probabilities(self) -> np.ndarray:
        return np.flatnonzero([slot.axis == "logit" for slot in self.slots])

    @cached_property
    def _logs(self) -> np.ndarray:
        return np.flatnonzero([slot.axis == "log" for slot in self.slots])

    @cached_property
    def _units(self) -> np.ndarray:
        return np.array([slot.unit for slot in self.slots])


def _primes(count: int) -> list[int]:
    return [n for n in range(2, 8 * count + 2) if all(n % d for d in range(2, int(n**0.5) + 1))][:count]
