"""Columns that a file does not have: computed by a formula, or taken from the trial before."""

import re
from dataclasses import replace
from difflib import get_close_matches

import numpy as np
import pandas as pd

from cuefit.errors import InputError, unknown
from cuefit.formula import parse
from cuefit.parameters import Value
from cuefit.table.trials import Trials
from cuefit.tasks import task_of
from cuefit.trials.names import ORDER, kind_of, tidy
from cuefit.trials.options import ReadOptions
from cuefit.trials.raw import Column, RawTable
from cuefit.trials.spelling import NOTHING, TYPED
from cuefit.trials.values import meanings_of

STIMULI = ("stim", "test")


def compute_columns(raw: RawTable, options: ReadOptions) -> None:
    """Each formula may read the ones before it. A cell that is no number is passed on, and refused later."""
    for target, text in options.compute.items():
        from cuefit.dual import Dual, plain  # which loads SciPy

        formula, values, words = parse(text), {}, np.full(len(raw.cells), None)
        for name in formula.names:
            values[name], unread = _operand(raw, name, target, options)
            words = np.where(unread == "", words, unread)
        with np.errstate(all="ignore"):
            result = formula.evaluate(values)
        numbers = np.broadcast_to(plain(result), len(raw.cells)).astype(float)
        if not re.search(r"\bNA\b", text):  # the log of −1 must not pass for an empty cell
            numbers[np.isnan(numbers) & ~np.isnan(sum(map(plain, values.values())))] = np.inf
        if isinstance(result, Dual):
            numbers[abs(result.tangents[0]) > 0] = np.nan
        failed = np.isnan(numbers) & pd.notna(words)
        raw.add(target, np.where(failed, words, numbers) if failed.any() else numbers)


def _operand(raw: RawTable, name: str, target: str, options: ReadOptions) -> tuple[Value, np.ndarray | str]:
    """Its number on each row, and the text of any cell that has none."""
    source, is_test, word = name.partition("==")
    cue = source.removeprefix("present(").removesuffix(")")
    wanted = source if cue == source else f"stim_{cue}"
    key = raw.find(options.source_of(wanted))
    column = raw[key]
    if is_test:
        return _equals(column, word, [*options.missing, *(NOTHING if task_of(target) else ())]), ""
    renamed = (new for new, old in options.columns.items() if tidy(old) == tidy(column.label))
    role = next(renamed, tidy(wanted))
    numbers, is_word = column.parse(meanings_of(role, column, options))
    words = np.where(is_word, column.texts(), "") if is_word.any() else ""
    if options.absent is not None and not (key.startswith("added") and role in options.compute):
        if kind_of(role) in STIMULI:
            numbers = np.where(numbers == options.absent, np.nan, numbers)
        elif kind_of(target) in STIMULI and cue == source:
            # Arithmetic carries a derivative into the result, and a test of a modality does not.
            from cuefit.dual import Dual

            return Dual.of(numbers, 0, 1.0 * (numbers == options.absent)), words
    if cue != source:
        numbers = np.where(is_word, np.nan, ~np.isnan(numbers))
    return numbers, words


def _equals(column: Column, word: str, missing: list[str]) -> np.ndarray:
    texts, which = column.distinct()
    keys, wanted = [column.spelling.key(text) for text in texts], TYPED.key(word)
    words = [key for key in keys[:100] if isinstance(key, str) and key]
    if wanted not in keys and get_close_matches(word, words, cutoff=0.75):  # else the file may simply lack it
        raise InputError(f'{column.file}, column "{column.label}": {unknown("value", word, words)}')
    empty = {"", *(key for key in map(TYPED.key, missing) if isinstance(key, str))} - {wanted}
    return np.asarray(np.array([np.nan if key in empty else key == wanted for key in keys], float)[which])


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
