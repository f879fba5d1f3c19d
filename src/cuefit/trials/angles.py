"""Stimuli and reports that lie on a circle. It is cut at a gap, for figures and observers on a line."""

from collections.abc import Iterator
from dataclasses import replace
from math import tau

import numpy as np
import pandas as pd

from cuefit.circle import middle_of_arc, wrapped
from cuefit.errors import InputError
from cuefit.table.trials import Trials, same_dimension, signals_of
from cuefit.tasks import answer_columns
from cuefit.trials.codes import NINES
from cuefit.trials.names import of_kind, subject_of
from cuefit.trials.reaching import is_reaching

TURNS = {360: "360", tau: "6.2832"}
WIDEST_ARC = 0.5 + 1e-9  # of a turn, that the stimuli may span and still be taken to lie on a line
FEWEST_ACROSS = 3  # pairs of values that lie across the seam


def with_period(trials: Trials, period: float | None) -> Trials:
    """Give the trials as angles with this period, and with their values as they are."""
    if not period or is_reaching(trials.table) or np.isclose(period, trials.period or 0, 1e-4, 0):
        return trials
    if trials.period:
        raise InputError(
            f"The model's period is {period:g}, and that of the trials is {trials.period:g}. Give only one."
        )
    if trials.dimensions:
        raise InputError(
            "A model's period is for one dimension. With several, leave it out, and read the trials with the"
            " period, which puts those that wrap on a line."
        )
    return replace(trials, period=period)


def in_usual_turn(angles: np.ndarray, trials: Trials, slack: float = 0.0) -> np.ndarray:
    """Give angles from 0° to 360° if the stimuli are written so, and else from −180° to 180°.

    One that passes the open end by less than `slack` of a turn stays at the closed end.
    """
    if not (period := trials.period):
        return angles
    stimuli = trials.table[of_kind(trials.table, "stim", "test")].to_numpy(float)
    if not (stimuli < 0).any() and (stimuli > period / 2).any():
        return -wrapped(-angles, period, period * (slack - 0.5))
    return wrapped(angles, period, period * slack)


def near_stimuli(reports: np.ndarray, table: pd.DataFrame, signal: str, period: float | None) -> np.ndarray:
    """Move reports (..., trials) by whole turns to lie about the middle of their trial's stimuli."""
    if not period:
        return reports
    own = table[f"stim_{signal}"]
    gaps = wrapped(
        table[[f"stim_{name}" for name in signals_of(table)]].sub(own.to_numpy(), axis="index"), period
    )
    return wrapped(reports, period, (own.to_numpy() + gaps.mean(axis="columns").to_numpy()))


def unwrapped(trials: Trials, period: float | None) -> Trials:
    """With a `period`, each angle is moved by whole turns to lie near the others. 0 says there are none."""
    if period == 0 or (period is None and (is_reaching(trials.table) or not answer_columns(trials.table))):
        return trials
    table, dimensions = trials.table, list(_dimensions(trials))
    for stimuli, reports in dimensions:
        if period is None:
            _refuse_wrapped(trials, stimuli, reports)
            continue
        _refuse_codes(trials, reports if len(dimensions) == 1 else [], period)
        values = table[stimuli + reports].to_numpy(float, copy=True)
        if len(dimensions) == 1 or _across_the_seam(values, len(stimuli), period).any():
            for rows in table.groupby("participant", sort=False).indices.values():
                values[rows] = _on_a_line(values[rows], len(stimuli), period)
                if (
                    len(dimensions) > 1
                    and middle_of_arc(values[rows, : len(stimuli)], period)[1] > WIDEST_ARC * period
                ):
                    raise InputError(
                        f"{trials.place(rows[0])}: with several dimensions, angles must keep to half a turn,"
                        f" and {stimuli[0]} does not. Model that dimension alone, and --drop the others."
                    )
            table = table.assign(**dict(zip(stimuli + reports, values.T, strict=True)))
    return replace(trials, table=table)


def _dimensions(trials: Trials) -> Iterator[tuple[list[str], list[str]]]:
    """The stimulus columns and the report columns of each."""
    for alike in dict.fromkeys(tuple(same_dimension(signal, trials.signals)) for signal in trials.signals):
        stimuli, reports = (
            [name for name in of_kind(trials.table, *kinds) if subject_of(name) in alike]
            for kinds in (("stim", "test"), ("resp",))
        )
        yield stimuli, reports


def _refuse_codes(trials: Trials, reports: list[str], period: float) -> None:
    """On a circle no report is far from the others, so a code such as 999 would pass for an angle."""
    for column in reports:
        values = trials.table[column].to_numpy()
        for row in np.flatnonzero(abs(values) > 2 * period):
            if NINES.fullmatch(code := f"{values[row]:.10g}"):
                raise InputError(
                    f'{trials.place(row)}, column "{column}": {code} is over two turns, and looks like a code'
                    f" for no answer. Add --missing {code}."
                )


def _refuse_wrapped(trials: Trials, stimuli: list[str], reports: list[str]) -> None:
    columns = stimuli + reports
    lows, highs = np.array(
        [(np.fmin.reduce(x), np.fmax.reduce(x)) for x in (trials.table[name].to_numpy() for name in columns)]
    ).T
    shown, span = (
        np.fmax.reduce(highs[:count]) - np.fmin.reduce(lows[:count]) for count in (len(stimuli), None)
    )
    for period, typed in TURNS.items():
        if not (shown <= 1.001 * period and span > 0.85 * period):  # which settles most tables at once
            continue
        values = trials.table[columns].to_numpy(float)
        if (across := _across_the_seam(values, len(stimuli), period)).any():
            own = values[row := across.argmax()]
            low, high = (f"{columns[at]} is {own[at]:g}" for at in (np.nanargmin(own), np.nanargmax(own)))
            raise InputError(
                f"{trials.place(row)}: {low} and {high}, and {across.sum() - 1:,} more trials are like it."
                f" These look like angles that wrap around. If so, add --period {typed}. If they lie on a"
                " line, say so with --period 0."
            )


def _across_the_seam(values: np.ndarray, stimuli: int, period: float) -> np.ndarray:
    """The trials whose values are nearly a turn apart, unless lapses or wide disparities explain it."""
    none, turns = np.zeros(len(values), bool), values / period
    ends = np.quantile(turns[~np.isnan(turns)], [0.002, 0.998])
    in_one_turn = any(low - 1e-4 <= ends[0] and ends[1] <= low + 1 + 1e-4 for low in (0, -0.5))
    shown = np.unique(turns[:, :stimuli][~np.isnan(turns[:, :stimuli])])
    if not in_one_turn or np.ptp(ends) < 0.85 or (len(shown) < 3 and np.ptp(shown) > 0):
        return none
    if (~np.isnan(turns[:, stimuli:])).any():
        # On a line, however wide the disparity, a report lies near some stimulus of its trial.
        apart = np.fmin.reduce(abs(turns[:, stimuli:, None] - turns[:, None, :stimuli]), axis=2)
    elif (np.fmax.reduce(turns[:, :stimuli]) - np.fmin.reduce(turns[:, :stimuli]) > 0.85).all():
        apart = abs(turns - np.fmin.reduce(turns, axis=1)[:, None])
    else:  # one cue may simply be far from another, as a hand is from a rubber one
        return none
    across, between = apart > 0.85, (apart > 0.4) & (apart <= 0.85)
    return across.any(axis=1) if across.sum() >= max(FEWEST_ACROSS, between.sum() / 2) else none


def _on_a_line(values: np.ndarray, stimuli: int, period: float) -> np.ndarray:
    """The cut is in the widest gap between stimuli. A trial's values stay within half a turn of its first."""
    shown = values[:, :stimuli]
    if np.isnan(shown).all():
        return values
    centre = middle_of_arc(shown, period)[0]
    first = shown[np.arange(len(shown)), np.isnan(shown).argmin(axis=1)]
    first = first - period * np.round((first - centre) / period)
    return np.asarray(values - period * np.round((values - first[:, None]) / period))
