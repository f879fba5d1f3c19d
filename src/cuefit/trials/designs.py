"""Designs: trial tables without answers, which `predict` and `simulate` take and hand back filled in."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import prod

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from cuefit.errors import InputError
from cuefit.table.trials import Trials
from cuefit.tasks import answer_columns
from cuefit.trials.limits import check_limit
from cuefit.trials.names import tidy
from cuefit.trials.reaching import as_written


def factorial(stimuli: Mapping[str, Sequence[float]], *, alone: bool = True) -> pd.DataFrame:
    """Every combination of the cues' values and, with `alone`, every way to leave some cues out.

    Parameters
    ----------
    stimuli : mapping of str to sequence of float
        The values of each cue.
    alone : bool
        Whether to add the rows on which some cues are absent.

    Returns
    -------
    pandas.DataFrame
        A design, with a `stim_<cue>` column for each cue and NaN for absent.

    Examples
    --------
    >>> design = cf.factorial({"visual": [-10, 0, 10], "auditory": [-10, 0, 10]})
    """
    try:
        stimuli = {cue: [float(value) for value in np.atleast_1d(values)] for cue, values in stimuli.items()}
    except (AttributeError, TypeError, ValueError):
        raise InputError('Give numbers for each cue, as in {"visual": [-10, 0, 10]}.') from None
    check_limit("The design", prod(len(values) + alone for values in stimuli.values()), "rows")
    rows = product(*([*values, np.nan] if alone else values for values in stimuli.values()))
    return pd.DataFrame(rows, columns=[f"stim_{cue}" for cue in stimuli], dtype=float).dropna(how="all")


def hand_design(
    distance: ArrayLike = 160, asynchrony: ArrayLike = 0, *, hand: float = 320, **others: ArrayLike
) -> pd.DataFrame:
    """Every combination of a rubber hand's distance from the real one, and the seen stroke's delay.

    Parameters
    ----------
    distance : array_like
        How much nearer to the midline the rubber hand is than the real one.
    asynchrony : array_like
        The delay of the seen stroke. NaN means no stroking.
    hand : float
        The real hand's distance from the midline.
    **others : array_like
        Further columns, such as `stim_visual_form=[0, 1]`. They are crossed with the rest.

    Returns
    -------
    pandas.DataFrame
        A design, with the stimulus columns that the body observers read.

    Examples
    --------
    >>> design = cf.hand_design(distance=[100, 200, 300], asynchrony=[0, 500])
    """
    columns = {"distance": distance, "asynchrony": asynchrony, **others}
    check_limit("The design", prod(np.size(values) for values in columns.values()), "rows")
    table = pd.DataFrame(product(*map(np.atleast_1d, columns.values())), columns=list(columns))
    try:
        delay, nearer = table["asynchrony"].astype(float), table["distance"].astype(float)
    except ValueError:
        raise InputError(
            "Give numbers for the distance and the asynchrony, and NaN for no stroking."
        ) from None
    table = table.assign(
        **{n: table[n].where(delay.notna()) for n in others if n.endswith(("_skin", "_gap"))}
    )
    return table.assign(
        stim_visual_x=hand - nearer, stim_body_x=float(hand), stim_visual_t=delay, stim_body_t=0 * delay
    )


def without_answers(trials: Trials) -> Trials:
    return replace(trials, table=trials.table.drop(columns=list(answer_columns(trials.table))))


def one_row_a_trial(trials: Trials, repeats: int) -> Trials:
    if not isinstance(repeats, int | np.integer) or repeats < 1:
        raise InputError(f"The number of repeats must be a whole number, 1 or more, and it is {repeats}.")
    check_limit("The simulation", int(trials.counts.sum()) * int(repeats), "rows")
    rows = np.tile(np.repeat(np.arange(len(trials.table)), trials.counts.astype(int)), repeats)
    return replace(trials, table=trials.table.drop(columns="count", errors="ignore").iloc[rows])


def for_group(trials: Trials, size: int) -> Trials:
    """The same trials for each of `size` participants, numbered from 1."""
    if len(trials.by_participant) > 1:
        raise InputError("The design has several participants already, so their number cannot be set.")
    group = one_row_a_trial(trials, size)
    people = np.repeat(np.arange(1, size + 1), len(group.table) // size).astype(str)
    return replace(group, table=group.table.assign(participant=people))


def as_table(table: pd.DataFrame, design: object) -> pd.DataFrame:
    """A plain table, without the participant that reading made up for a DataFrame that had none."""
    made_up = isinstance(design, pd.DataFrame) and "participant" not in map(tidy, design.columns)
    return as_written(table).drop(columns=["participant"] if made_up else []).reset_index(drop=True)


def as_given(table: pd.DataFrame, design: object) -> pd.DataFrame:
    """The same, but row for row with a DataFrame design, even where a row had no stimulus to read."""
    plain = as_table(table, design)
    if not isinstance(design, pd.DataFrame):
        return plain
    positions = table.index.get_level_values(1)
    return plain.set_axis(positions).reindex(range(len(design))).set_axis(design.index)
