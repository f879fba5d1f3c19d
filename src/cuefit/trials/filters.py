"""Rows to leave out: totals, and those that fail a rule such as "rt<3". Some still teach a learner."""

import operator

import numpy as np
import pandas as pd

from cuefit.errors import InputError
from cuefit.trials.names import ORDER, of_kind, tidy
from cuefit.trials.options import RULE, ReadOptions
from cuefit.trials.raw import CellError, RawTable
from cuefit.trials.reaching import REACH, read_reaching
from cuefit.trials.screens import raw_answers
from cuefit.trials.spelling import TYPED
from cuefit.trials.values import convert, meanings_of

SUMMARIES = {"total", "totals", "grand_total", "sum", "mean", "average", "median", "sd"}
FOOT_ROWS = 3
ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def drop_summary_rows(raw: RawTable) -> None:
    """A spreadsheet's last rows may be its "Total" or "Mean", which would pass for trials."""
    is_trial = np.ones(len(raw.cells), bool)
    for name in raw.labels:
        if not raw[name].is_numeric and any(
            tidy(cell) in SUMMARIES for cell in raw.cells[name].iloc[-FOOT_ROWS:]
        ):
            texts, which = raw[name].distinct()
            rows = np.flatnonzero(np.array([tidy(text) in SUMMARIES for text in texts])[which])
            # A word that labels two rows, or one higher up, is a condition.
            if len(set(which[rows])) == len(rows) and rows[0] >= max(len(is_trial) - FOOT_ROWS, FOOT_ROWS):
                is_trial[rows] = False
    raw.keep(is_trial, "rows of totals or means")


def filter_rows(raw: RawTable, options: ReadOptions) -> RawTable:
    """Keep the rows that pass every rule, and return the others. Rules see cells as the file has them."""
    cells, kept = raw.cells, np.arange(len(raw.cells))
    for rule in options.where:
        name = RULE.split(rule)[1]
        reason = (
            f'rows that fail a rule on "{name}"' if options.names_people(name) else f'rows that fail "{rule}"'
        )
        raw.set_aside[reason] += 0  # a rule that drops nothing may be misspelt, so that is said too
        raw.keep(passes := _passes(raw, rule, options), reason)
        kept = kept[passes]
    left_out = cells.iloc[np.delete(np.arange(len(cells)), kept)]
    return RawTable(raw.file, left_out, dict(raw.labels), raw.spelling)


def _passes(raw: RawTable, rule: str, options: ReadOptions) -> np.ndarray:
    name, sign, value = RULE.split(rule)[1:4]
    column = raw[raw.find(options.source_of(name))]
    if sign in ORDERINGS:
        bound = TYPED.number(value.strip())
        if bound is None:
            raise InputError(f'In the row filter "{rule}", {sign} needs a number, and "{value}" is not one.')
        numbers = column.numbers(dict.fromkeys(map(TYPED.key, options.missing), np.nan))
        return np.asarray(ORDERINGS[sign](numbers, bound))
    wanted = [word.strip().strip("'\"") for word in value.split(",")]
    if tidy(column.label) == tidy(options.source_of("participant")):  # 01 is not 1
        equal = column.each(wanted.__contains__)
    else:
        keys = set(map(TYPED.key, wanted))
        equal = column.each(lambda text: column.spelling.key(text) in keys)
    return ~equal if sign == "!=" else equal


def were_run(left_out: RawTable, kept: RawTable, options: ReadOptions) -> pd.DataFrame:
    """Give one file's filtered rows that are trials, as values and without their answers.

    A filter may also be there to drop instruction screens, or a trial's other rows. So a row counts only if
    it can be read, and has a number of its own among the trials or, if these have no numbers, an answer.
    """
    answers = raw_answers(left_out, options)
    answered = left_out.cells[answers].notna().any(axis="columns")
    # `previous` may ask for them. They are blanked once it has them.
    numbers = {
        name: left_out[name].parse(meanings_of(name, left_out[name], options))[0]
        for name in answers
        if options.previous
    }
    given = pd.DataFrame(numbers, left_out.cells.index)
    for name in [name for name in left_out.labels if name in answers or name not in kept.labels]:
        left_out.pop(name)
    table = _readable(left_out, options).join(given.rename(columns={"reach": REACH}))
    table = table[table["participant"].isin(kept.cells["participant"].unique())]
    for name in table.columns.intersection(kept.cells.select_dtypes("number").columns):
        table[name] = pd.to_numeric(table[name], errors="coerce")
    table = table.dropna(subset=of_kind(table, "stim"), how="all")
    if ORDER in table and kept[ORDER].is_numeric:
        return table.loc[_in_sequence(table, kept.cells)]
    return table[answered[table.index]]


def _readable(raw: RawTable, options: ReadOptions) -> pd.DataFrame:
    while True:
        attempt = raw.copy()
        try:
            done = read_reaching(attempt, options, width=None)
            attempt.update(
                {name: convert(name, attempt[name], options) for name in attempt.labels if name not in done}
            )
            return attempt.cells
        except CellError as bad:
            raw.cells = raw.cells.drop(bad.rows)


def _in_sequence(left_out: pd.DataFrame, kept: pd.DataFrame) -> np.ndarray:
    """The rows that fill gaps in a run of rising trial numbers, of which some trial is kept."""
    parts = [part[["participant", ORDER]].assign(kept=part is kept) for part in (kept, left_out)]
    both = pd.concat(parts).dropna().sort_index()
    falls = both.groupby("participant")[ORDER].diff() < 0
    both["run"] = falls.groupby(both["participant"]).cumsum()
    both = both[both.groupby(["participant", "run"])["kept"].transform("any")]
    once = both.sort_values("kept", ascending=False, kind="stable").drop_duplicates(
        ["participant", "run", ORDER]
    )
    return np.sort(once.index[~once["kept"]].to_numpy())
