"""Rows to leave out: a sheet's totals, and those that fail a rule such as "phase=main" or "rt<3"."""

import operator

import numpy as np

from cuefit.errors import InputError
from cuefit.trials.names import tidy
from cuefit.trials.options import RULE, ReadOptions
from cuefit.trials.raw import RawTable
from cuefit.trials.spelling import TYPED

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
