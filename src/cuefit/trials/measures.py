"""Descriptive measures that need no model (Samad 2016, chapters 3 and 4). docs/describe.md defines them.

Each takes a trial table with `condition` (a label) and `count` columns, and returns a tidy table with rows
for each participant and condition.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from cuefit.circle import middle_of_arc, wrapped
from cuefit.table.trials import disparity, signal_pairs, signals_of, split_signals, stimuli_in
from cuefit.tasks import answer_columns
from cuefit.trials.angles import WIDEST_ARC, near_stimuli

WHO = ["participant", "condition"]
MOST_VALUES = 15  # with more different values than this, they are put in bins
BINS = 10
# Speakers that are evenly spaced on a flat screen give disparities such as 6.41° and 6.58°, which are one.
NEAR_SIZE, NEAR_SPAN = 0.05, 0.02


def cross_modal_bias(table: pd.DataFrame, period: float | None = None) -> pd.DataFrame:
    """How far the report of each cue is drawn toward each other cue, as a share of the disparity."""
    parts = []
    for cue, toward in signal_pairs(signals_of(table)):
        if f"resp_{cue}" in table:
            gap = disparity(table, toward, cue, period)
            reports = near_stimuli(table[f"resp_{cue}"].to_numpy(), table, cue, period)
            pull = (reports - table[f"stim_{cue}"]) * np.sign(gap)
            rows = _rows(table, (gap != 0) & pull.notna(), cue=cue, toward=toward, x=gap.abs(), y=pull)
            parts.append(rows.assign(disparity=_binned(rows["x"], rows["count"])))
    keys = [*WHO, "cue", "toward", "disparity"]
    sums = _moments(parts, keys)
    # Mean pull over mean disparity. In a bin, the mean of the ratios would be ruled by the smallest gaps.
    bias = sums.y / sums.x
    scatter = (sums.yy - 2 * bias * sums.xy + bias**2 * sums.xx).clip(lower=0)
    return _tidy(sums, bias=bias, se=_standard_error(scatter, sums.n) / sums.x)


def overall_bias(bias: pd.DataFrame) -> pd.DataFrame:
    """The mean of `cross_modal_bias` over all trials with a disparity."""
    sums = _moments([bias.assign(count=bias["n"], x=0.0, y=bias["bias"])], [*WHO, "cue", "toward"])
    return _tidy(sums, bias=sums.y)


def one_cue_measures(table: pd.DataFrame, period: float | None = None) -> pd.DataFrame:
    """The SD of reports of a cue shown alone, their mean error, and its slope on position."""
    parts, keys = list(_one_cue_errors(table, period)), [*WHO, "cue"]
    sums = _moments(parts, keys)
    slope = sums.xy / sums.xx.where(sums.xx > 0)
    about_line = (sums.yy - (slope * sums.xy).fillna(0)).clip(lower=0) / _positive(sums.n - 1 - slope.notna())
    at_positions = _moments(parts, [*keys, "at"])
    within = at_positions.assign(free=at_positions.n - 1).groupby(keys, sort=False).sum().reindex(sums.index)
    # Where positions rarely repeat, the scatter about the line stands in for the scatter at a position.
    variance = (within.yy / _positive(within.free)).where(within.free >= sums.n / 2, about_line)
    return _tidy(sums, sd=variance**0.5, mean_error=sums.y, compression=slope.round(12) + 0)


def aftereffect(
    table: pd.DataFrame, before: np.ndarray, after: np.ndarray, period: float | None = None
) -> pd.DataFrame:
    """The shift of one-cue reports from the rows `before` to the rows `after`, at equal positions."""
    keys = [*WHO, "cue"]
    early, late = (_moments(list(_one_cue_errors(table, period, rows)), keys) for rows in (before, after))
    early, late = early.align(late, join="inner", axis="index")
    both, step = early + late, late.x - early.x
    # With compression, testing at other positions would look like a shift: one slope takes that out.
    spread = both.xx.where(both.xx > 0)
    slope = (both.xy / spread).fillna(0)
    variance = (both.yy - slope * both.xy).clip(lower=0) / _positive(both.n - 2 - spread.notna())
    se = (variance * (1 / early.n + 1 / late.n + (step**2 / spread).fillna(0))) ** 0.5
    return _tidy(both, shift=late.y - early.y - slope * step, se=se)


def trial_aftereffect(table: pd.DataFrame, before: pd.DataFrame, period: float | None = None) -> pd.DataFrame:
    """The slope of a one-cue error on the disparity of the trial `before`, at equal positions."""
    parts, keys = [], [*WHO, "cue", "toward"]
    for errors in _one_cue_errors(table, period):
        for cue, toward in signal_pairs(signals_of(table)):
            own = errors.assign(toward=toward, gap=disparity(before, toward, cue, period).loc[errors.index])
            parts.append(own[(own["cue"] == cue) & own["gap"].notna()])
    # A pull toward the centre is taken out of both, in case a position tends to follow some disparity.
    errors, gaps = _moments(parts, keys), _moments([part.assign(y=part["gap"]) for part in parts], keys)
    both, spread = _moments([part.assign(x=part["gap"]) for part in parts], keys), gaps.xx.where(gaps.xx > 0)
    xx, xy = both.xx - (gaps.xy**2 / spread).fillna(0), both.xy - (gaps.xy * errors.xy / spread).fillna(0)
    slope = xy / xx.where(xx > 1e-9 * both.xx)
    scatter = (both.yy - (errors.xy**2 / spread).fillna(0) - slope * xy).clip(lower=0)
    se = (scatter / _positive(both.n - 2 - spread.notna()) / xx) ** 0.5
    return _tidy(both, slope=slope, se=se).dropna(subset="slope")


def answer_curves(table: pd.DataFrame, period: float | None = None) -> pd.DataFrame:
    """The curve of each task, such as the share of "yes", against the stimulus that drives it."""
    signals, parts = signals_of(table), []
    shown = stimuli_in(table).notna()
    patterns, which = np.unique(shown.to_numpy() @ 2 ** np.arange(len(signals)), return_inverse=True)
    cues = np.array(
        ["+".join(s for at, s in enumerate(signals) if pattern >> at & 1) for pattern in patterns]
    )
    for answer, task in answer_columns(table).items():
        if task.on_scale:  # reports have measures of their own
            continue
        given = table[answer].to_numpy()
        for (word, curve), (versus, driver) in product(
            task.curves(given).items(), task.drivers(table, answer).items()
        ):
            x = wrapped(driver, period).round(9) if period else driver
            y, name = pd.Series(curve.plotted(given), table.index), f"{answer}: {word}" if word else answer
            rows = _rows(table, x.notna() & y.notna(), answer=name, cues=cues[which], versus=versus, x=x, y=y)
            parts.append(rows.assign(value=_binned(rows["x"], rows["count"])))
    sums = _moments(parts, [*WHO, "answer", "cues", "versus", "value"])
    return _tidy(sums, mean=sums.y, se=_standard_error(sums.yy, sums.n))


def _one_cue_errors(
    table: pd.DataFrame, period: float | None, rows: np.ndarray | bool = True
) -> Iterator[pd.DataFrame]:
    parts = split_signals(signals_of(table))
    for signal, (cue, _) in parts.items():
        if f"resp_{signal}" in table:
            others = table[[f"stim_{name}" for name, (other, _) in parts.items() if other != cue]]
            position = table[f"stim_{signal}"]
            error, x = wrapped(table[f"resp_{signal}"] - position, period), position
            if period:
                x = position.groupby(table["participant"]).transform(_along_arc, period)
                position = wrapped(position, period).round(9)
            yield _rows(
                table,
                others.isna().all(axis="columns") & error.notna() & rows,
                cue=signal,
                x=x,
                at=position,
                y=error,
            )


def _along_arc(angles: pd.Series, period: float) -> pd.Series:
    """Give angles as places on a line. Those that go round the circle have no order, and so no slope."""
    middle, arc = middle_of_arc(angles.to_numpy(), period)
    return wrapped(angles - middle, period).round(9) * (arc <= WIDEST_ARC * period)


def _rows(table: pd.DataFrame, chosen: pd.Series, **columns: str | pd.Series | np.ndarray) -> pd.DataFrame:
    return table[[*WHO, "count"]].assign(**columns)[chosen].dropna(subset="x")


def _binned(values: pd.Series, counts: pd.Series) -> pd.Series:
    """Each value's bin's mean. Few values share a bin only if nearly equal; many get bins of equal counts."""
    if values.nunique() <= MOST_VALUES:
        levels = np.unique(values)
        steps = np.diff(levels)
        apart = steps > np.minimum(NEAR_SIZE * abs(levels[1:]), NEAR_SPAN * steps.sum())
        if apart.all():
            return values
        return _bin_means(values, counts, np.searchsorted(levels[:-1][apart], values))
    # A value that could fill a bin, as a disparity of 0 often can, gets one to itself.
    heavy = (counts.groupby(values).transform("sum") >= counts.sum() / BINS).to_numpy()
    edges = np.quantile(
        values[~heavy], np.arange(1, BINS) / BINS, weights=counts[~heavy], method="inverted_cdf"
    )
    bins = np.where(heavy, BINS + values.factorize()[0], np.searchsorted(edges, values))
    return _bin_means(values, counts, bins)


def _bin_means(values: pd.Series, counts: pd.Series, bins: np.ndarray) -> pd.Series:
    return (values * counts).groupby(bins).transform("sum") / counts.groupby(bins).transform("sum")


def _moments(parts: list[pd.DataFrame], keys: list[str]) -> pd.DataFrame:
    """For each group of rows: n, the means x and y, and the sums of products about them, xx, xy and yy."""
    rows = pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=[*keys, "count", "x", "y"])
    grouped = rows.groupby(keys, sort=False)
    group, index = grouped.ngroup().to_numpy(int), grouped.size().index
    weights, x, y = rows[["count", "x", "y"]].to_numpy(float).T

    def total(values: np.ndarray | float) -> np.ndarray:
        return np.bincount(group, weights * values, len(index)).astype(float)

    n, first = total(1.0), np.unique(group, return_index=True)[1]
    # Means are taken about the first value, so that equal values leave sums of exactly 0.
    mean_x, mean_y = (values[first] + total(values - values[first][group]) / n for values in (x, y))
    x, y = x - mean_x[group], y - mean_y[group]
    sums = {"n": n, "x": mean_x, "y": mean_y, "xx": total(x * x), "xy": total(x * y), "yy": total(y * y)}
    return pd.DataFrame(sums, index)


def _positive(values: pd.Series) -> pd.Series:
    return values.where(values > 0)


def _standard_error(sum_of_squares: pd.Series, n: pd.Series) -> pd.Series:
    return (sum_of_squares / _positive(n - 1) / n) ** 0.5


def _tidy(sums: pd.DataFrame, **measures: pd.Series) -> pd.DataFrame:
    return pd.DataFrame({"n": sums.n.astype(int), **measures}).reset_index()
