"""The space that a fit searches: each free parameter's bounds, link and quasi-random starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf, isfinite

import numpy as np

from cuefit.binding.transform import Transform
from cuefit.circle import mean_angle, wrapped
from cuefit.errors import InputError
from cuefit.kronecker import golden_steps
from cuefit.model import Free
from cuefit.parameters import Kind, Span
from cuefit.table.trials import Trials
from cuefit.tasks.task import Setup

WIDEST = 1e7  # units, beyond which a bound is as good as infinite
LOGIT_MARGIN = 0.01  # so that a search can reach a probability of 0 or 1, and leave it again
RARELY = 1e-3  # how near a free probability comes to 0 or 1 in a rough search


@dataclass(frozen=True)
class FreeParameter:
    """One number that a fit estimates."""

    name: str
    link: str
    unit: float
    bounds: Span
    starts: Span
    start: float | None
    natural_ends: tuple[bool, bool] = (False, False)  # whether "as good as this bound" is an answer
    usual: Span | None = None  # the starts that its kind has, whatever the bounds
    period: float | None = None  # a whole turn, if it is an angle and its bounds leave out none


def extent(setup: Setup, trials: Trials, dimension: str) -> tuple[float, float]:
    """Return the mean and SD of a dimension's stimuli and reports, leaving out stray reports."""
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
    if period := setup.period:
        mean = float(wrapped(mean_angle(values[given], period, weights), period, mean))
    sd = float(np.sqrt(np.average(wrapped(values[given] - mean, period) ** 2, weights=weights)))
    if period:
        return mean, sd if sd > 1e-12 * period else period / 36
    return mean, sd if sd > 1e-12 * abs(mean) else abs(mean) or 1.0


def own_parameter(name: str, free: Free) -> FreeParameter:
    """Describe a free parameter of the user's own, which only formulas read."""
    if free.low is None or free.high is None or not isfinite(free.high - free.low):
        raise InputError(f'"{name}" is your own parameter, so it needs both bounds, as in Free(0.5, 3).')
    bounds = free.low, free.high
    link, unit = ("log", free.low) if free.low > 0 else ("linear", (free.high - free.low) / 6)
    return FreeParameter(name, link, unit, bounds, _middle(bounds, link), free.start, (free.low == 0, False))


def declared_parameter(
    name: str, free: Free, kind: Kind, mean: float, size: float, period: float | None = None
) -> FreeParameter:
    """Describe a free parameter that the model declares, given the `mean` and SD (`size`) of the data."""
    for bound in (free.low, free.high):
        if bound is not None and not kind.allowed[0] <= bound <= kind.allowed[1]:
            raise InputError(
                f'"{name}" must be {kind.requirement}, so {bound:g} cannot be one of its bounds.'
            )
    unit = {"size": size, "place": size, "per size": 1 / size, "none": 1.0}[kind.unit]
    origin = mean if kind.unit == "place" else 0.0
    low, high, first, last = (origin + unit * x for x in (*kind.bounds, *kind.starts))
    turn = period if kind.allowed[0] == -inf and kind.unit in ("size", "place") else None
    if turn:  # an angle may lie anywhere on one turn
        low, high = origin - turn / 2, origin + turn / 2
    if free.low is not None and free.high is None and free.low >= high:
        high = kind.allowed[1]
    if free.high is not None and free.low is None and free.high <= low:
        low = kind.allowed[0]
    low, high = low if free.low is None else free.low, high if free.high is None else free.high
    low = max(low, min(unit / WIDEST, high / 10) if kind.link == "log" else -inf)
    low, high = (origin + np.sign(x) * unit * WIDEST if not isfinite(x) else x for x in (low, high))
    starts = max(first, low), min(last, high)
    if starts[0] >= starts[1]:  # the user's bounds leave out the usual starts, so begin at their near end
        near = low if low >= last else high
        reach = (near / 3, near * 3) if kind.link == "log" else (near - unit, near + unit)
        starts = _middle((max(low, reach[0]), min(high, reach[1])), kind.link)
    natural = kind.allowed[0] not in kind.excluded, high == kind.allowed[1]
    turn, start = turn if free.low is None and free.high is None else None, free.start
    if start is not None:
        start = float(wrapped(np.array(start), turn, origin))
    return FreeParameter(name, kind.link, unit, (low, high), starts, start, natural, (first, last), turn)


def _middle(bounds: Span, link: str) -> Span:
    first, last = (np.geomspace if link == "log" else np.linspace)(*bounds, 5)[[1, 3]]
    return float(first), float(last)


class Space:
    """A point has a coordinate for each free parameter, along which a step of 1 is a large change.

    `bounds` has the lowest and the highest values, and `box` the lowest and the highest point.
    """

    def __init__(self, parameters: Sequence[FreeParameter]) -> None:
        self.parameters, self.names = parameters, [each.name for each in parameters]
        transform = Transform(
            [each.link for each in parameters], [each.unit for each in parameters], LOGIT_MARGIN
        )
        self.to_point, self.to_values, self.jacobian = (
            transform.forward,
            transform.inverse,
            transform.jacobian,
        )
        self.probabilities = transform.logits
        self.bounds = np.reshape([each.bounds for each in parameters], (-1, 2)).T.astype(float)
        self.start_bounds = np.reshape([each.starts for each in parameters], (-1, 2)).T.astype(float)
        self.box = self.to_point(self.bounds)

    @cached_property
    def inner_box(self) -> np.ndarray:
        """The box short of probabilities of 0 and 1, where one answer can make the gradient very steep."""
        bounds = self.bounds.copy()
        bounds[:, self.probabilities] = np.clip([[RARELY], [1 - RARELY]], *bounds[:, self.probabilities])
        return self.to_point(bounds)

    def starts(self, count: int) -> np.ndarray:
        """Return the middle of the likely region, or the user's start, and then points spread over it."""
        low, high = self.to_point(self.start_bounds)
        cube = (0.5 + np.outer(np.arange(count), golden_steps(len(self.parameters)))) % 1
        points = low + (high - low) * cube
        middle = zip(self.parameters, self.to_values(points[0]), strict=True)
        first = [value if each.start is None else each.start for each, value in middle]
        points[0] = self.to_point(np.clip(first, *self.bounds))
        return np.asarray(points)
