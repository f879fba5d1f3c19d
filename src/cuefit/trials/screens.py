"""Logs with a row for each screen, of which one trial has several."""

import re

import numpy as np
import pandas as pd

from cuefit.errors import InputError
from cuefit.trials.names import ANSWERS, kind_of, of_kind, tidy
from cuefit.trials.options import ReadOptions
from cuefit.trials.raw import CellError, RawTable

TRIAL_NUMBER = re.compile(r"trial(_?(number|num|nr|no))?")
FEWEST_ORPHANS = 3


def answer_columns(raw: RawTable, options: ReadOptions) -> list[str]:
    """Before tasks are split, and reaches are named."""
    shared = ("reach", tidy(options.response_column or ""))
    return [name for name in raw.labels if name in shared or kind_of(name) in ANSWERS]


def keep_shown(raw: RawTable, options: ReadOptions) -> None:
    """Drop the rows with no stimulus. Answers on them are moved up, or refused if they are the trials'."""
    shown = raw.cells[of_kind(raw.labels, "stim")].notna().any(axis="columns").to_numpy()
    trial = shown.cumsum()
    for name in answer_columns(raw, options) if not shown.all() else ():
        given = raw[name].filled
        below = given & ~shown & (trial > 0) & ~np.isin(trial, trial[given & shown])
        answered, times = np.unique(trial[below], return_counts=True)
        if options.answers_below:
            raw[name].refuse(
                below & np.isin(trial, answered[times > 1]),
                "is one of several answers below one stimulus",
                "Keep only the rows of the stimuli and of their answers, with --where.",
            )
            rows = np.arange(len(shown))
            rows[np.flatnonzero(shown)[answered - 1]] = np.flatnonzero(below)
            raw.cells[name] = raw.cells[name].array.take(rows)
        elif len(answered) >= max(
            FEWEST_ORPHANS, (given & shown).sum(), shown.sum() / 4
        ) and not options.confirms(name):
            raise InputError(
                f'{raw.file}, row {raw.cells.index[below.argmax()]}, column "{raw.labels[name]}":'
                f" {below.sum():,}"
                " answers lie on rows with no stimulus. If each belongs to the stimulus above it, add"
                f" --answers-below. If they are no answers to trials, add --as-is {name}."
            )
    raw.keep(shown, "rows with no stimulus")


def keep_one_row_a_trial(raw: RawTable) -> None:
    """Drop unanswered rows that have the number and the stimuli of the trial beside them."""
    numbers, answers = list(filter(TRIAL_NUMBER.fullmatch, raw.labels)), of_kind(raw.labels, *ANSWERS)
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
