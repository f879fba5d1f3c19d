"""Logs with a row for each screen, of which one trial has several."""

import re

import numpy as np
import pandas as pd

from cuefit.errors import InputError
from cuefit.tasks import answer_columns, task_of
from cuefit.trials.names import of_kind, tidy
from cuefit.trials.options import ReadOptions
from cuefit.trials.raw import CellError, RawTable

TRIAL_NUMBER = re.compile(r"trial(_?(number|num|nr|no))?")
FEWEST_ORPHANS = 3


def raw_answers(raw: RawTable, options: ReadOptions) -> list[str]:
    """Name the answer columns, before tasks are split and reaches are named."""
    shared = ("reach", tidy(options.response_column or ""))
    return [name for name in raw.labels if name in shared or task_of(name)]


def join_answers(raw: RawTable, named: RawTable, options: ReadOptions) -> None:
    """Give each stimulus row the cells of the first answer below it. `named` is `raw`, renamed."""
    shown = np.any([named[name].filled for name in of_kind(named.labels, "stim")], axis=0)
    people = pd.Series(named["participant"].texts()).replace("", None).ffill()
    opens = shown | (people != people.shift()).to_numpy()
    above = np.flatnonzero(opens)[opens.cumsum() - 1]
    for name in raw_answers(named, options):
        given = named[name].filled
        below = np.flatnonzero(given & ~shown & shown[above] & ~given[above])
        trials, first = np.unique(above[below], return_index=True)
        again = np.isin(np.arange(len(shown)), np.delete(below, first)) & ~named[name].parse({})[1]
        named[name].refuse(
            again, "is a second answer below one stimulus", "Give each answer a column of its own."
        )
        rows = np.arange(len(shown))
        rows[trials] = below[first]
        raw.update(
            {
                each: raw.cells[each].array.take(np.where(raw[each].filled[rows], rows, np.arange(len(rows))))
                for each in raw.labels
            }
        )


def keep_shown(raw: RawTable, options: ReadOptions) -> None:
    """Drop the rows with no stimulus, unless it is they that hold the trials' answers."""
    shown = raw.cells[of_kind(raw.labels, "stim")].notna().any(axis="columns").to_numpy()
    trial = shown.cumsum()
    for name in raw_answers(raw, options) if not (shown.all() or options.answers_below) else ():
        given = raw[name].filled
        below = given & ~shown & (trial > 0) & ~np.isin(trial, trial[given & shown])
        many = len(np.unique(trial[below])) >= max(FEWEST_ORPHANS, (given & shown).sum(), shown.sum() / 4)
        if many and not options.confirms(name):
            raise InputError(
                f'{raw.file}, row {raw.cells.index[below.argmax()]}, column "{raw.labels[name]}":'
                f" {below.sum():,} answers lie on rows with no stimulus. If each belongs to the"
                " stimulus above it, add --answers-below. If they are no answers to trials, add"
                f" --as-is {name}."
            )
    raw.keep(shown, "rows with no stimulus")


def keep_one_row_a_trial(raw: RawTable) -> None:
    """Drop unanswered rows that have the number and the stimuli of the trial beside them."""
    numbers, answers = list(filter(TRIAL_NUMBER.fullmatch, raw.labels)), list(answer_columns(raw.labels))
    answered = raw.cells[answers].notna().any(axis="columns").to_numpy()
    if not numbers or answered.all() or not answered.any():
        return
    keys = [
        pd.factorize(raw.cells[name])[0] for name in ["participant", *numbers, *of_kind(raw.labels, "stim")]
    ]
    first = np.diff(keys, prepend=-2).any(axis=0) | (keys[1] < 0)
    trial = first.cumsum()
    raw.keep(answered | (first & ~np.isin(trial, trial[answered])), "further rows of one trial")


def with_filter(error: CellError, raw: RawTable, name: str) -> InputError:
    """If the cells that cannot be read are on other kinds of screen, say which kind to keep."""
    bad = raw.cells.index.isin(error.rows)
    good = raw[name].filled & ~bad
    for other in of_kind(raw.labels, "condition") if bad.sum() >= good.sum() >= FEWEST_ORPHANS else ():
        texts = raw[other].texts()
        if len(kinds := set(texts[good])) == 1 and not kinds & {"", *texts[bad]}:
            rule = f'--where "{raw.labels[other]}={kinds.pop()}"'
            return InputError(
                f"{str(error).partition(' If it means')[0]} Keep the rows of the answers with {rule}."
            )
    return error
