"""Columns that a file does not have: computed by a formula, or taken from the trial before."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cuefit.errors import InputError, unknown
from cuefit.formula import parse
from cuefit.trials.names import ORDER, kind_of, tidy
from cuefit.trials.options import ReadOptions
from cuefit.trials.raw import Column, RawTable
from cuefit.trials.spelling import TYPED
from cuefit.trials.table import Trials
from cuefit.trials.values import meanings_of


def compute_columns(raw: RawTable, options: ReadOptions) -> None:
    """Each formula may read the ones before it. A cell that is no number is passed on, and refused later."""
    for target, text in options.compute.items():
        formula, values, words = parse(text), {}, np.full(len(raw.cells), None)
        for name in formula.names:
            values[name], unread = _operand(raw, name, options)
            words = np.where(unread == "", words, unread)
        with np.errstate(all="ignore"):
            numbers = np.broadcast_to(formula.evaluate(values), len(raw.cells)).astype(float)
        failed = np.isnan(numbers) & pd.notna(words)
        raw.add(target, np.where(failed, words, numbers) if failed.any() else numbers)


def _operand(raw: RawTable, name: str, options: ReadOptions) -> tuple[np.ndarray, np.ndarray | str]:
    """Its number on each row, and the text of any cell that has none."""
    source, is_test, word = name.partition("==")
    cue = source.removeprefix("present(").removesuffix(")")
    wanted = source if cue == source else f"stim_{cue}"
    column = raw[raw.find(options.source_of(wanted))]
    if is_test:
        return _equals(column, word), ""
    renamed = (new for new, old in options.columns.items() if tidy(old) == tidy(column.label))
    role = next(renamed, tidy(wanted))
    numbers, is_word = column.parse(meanings_of(role, column, options))
    if kind_of(role) in ("stim", "test"):
        numbers = np.where(numbers == options.absent, np.nan, numbers)
    if cue != source:
        numbers = np.where(is_word, np.nan, ~np.isnan(numbers))
    return numbers, np.where(is_word, column.texts(), "") if is_word.any() else ""


def _equals(column: Column, word: str) -> np.ndarray:
    texts, which = column.distinct()
    keys = [column.spelling.key(text) for text in texts]
    nearly = unknown("value", word, (key for key in keys[:100] if isinstance(key, str)))
    if TYPED.key(word) not in keys and "Did you mean" in str(nearly):  # else this file may simply lack it
        raise InputError(f'{column.file}, column "{column.label}": {nearly}')
    return np.asarray(
        np.array([np.nan if key == "" else key == TYPED.key(word) for key in keys], float)[which]
    )


def with_previous(trials: Trials, options: ReadOptions) -> Trials:
    """`previous_<column>`, within each participant and file. A gap in `trial` numbers leaves it empty."""
    if not options.previous:
        return trials
    table, own_names = trials.table, {tidy(source): name for name, source in options.columns.items()}
    runs = table.groupby([table["participant"].to_numpy(), table.index.get_level_values(0)], sort=False)
    follows = np.ones(len(table), bool)
    if ORDER in table and pd.api.types.is_numeric_dtype(table[ORDER]):
        steps = runs[ORDER].diff()
        follows = (steps == steps[steps > 0].mode().min()).to_numpy()
    if (trials.counts != 1).any():
        raise InputError(
            "--previous needs a row for each trial, in the order run, and these rows are counts."
        )
    for typed in map(tidy, options.previous):
        if (name := typed if typed in table else own_names.get(typed, typed)) not in table:
            raise InputError(f"--previous: {unknown('column', typed, table.columns)}")
        table = table.assign(**{f"previous_{typed}": runs[name].shift().where(follows).array})
    return replace(trials, table=table)
