"""Numbers such as 999 that stand for "not shown", and would pass for stimuli."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from cuefit.errors import InputError
from cuefit.table.trials import Trials, split_signals
from cuefit.tasks import answer_columns
from cuefit.trials.names import of_kind, subject_of
from cuefit.trials.options import ReadOptions
from cuefit.trials.spelling import TYPED
from cuefit.wording import plural

NINES = re.compile(r"-?99+(\.9+)?")
SMALL_CODES = (0, -1)
FEWEST_TRIALS = 5  # fewer are slips, which are listed as suspicious cells
# Stimuli that rise tenfold at each step lie 9 spans beyond the others, and 99 lies one beyond 33 and 66.
FAR_SPANS = 10
ODD_SPANS_FOR_NINES, FAR_SPANS_FOR_NINES = 1, 3


class Code(NamedTuple):
    column: str
    value: float
    finding: str
    certain: bool


def refuse_codes(trials: Trials, options: ReadOptions) -> None:
    """Stop at a sure code, unless the user has said with `values` that it is a number."""
    declared = {TYPED.key(new) for mapping in options.values.values() for new in mapping.values()}
    for column, value, finding, certain in find_codes(trials):
        if certain and value not in declared:
            place = trials.place((trials.table[column] == value).argmax())
            option = "--absent" if options.absent is None else "--missing"
            raise InputError(
                f"{place}: {finding}. If it means no stimulus, add {option} {value:.10g}. "
                f'If it is a real stimulus, say so with --values "{column}:{value:.10g}={value:.10g}".'
            )


def find_codes(trials: Trials) -> Iterator[Code]:
    """A value is suspect if it lies far off or draws no report, and a sure code if there is a second sign."""
    table, parts = trials.table, split_signals(trials.signals)
    if not answer_columns(table):  # a design may probe a model anywhere
        return
    shown = {column: table[column].dropna().unique() for column in of_kind(table, "stim", "test")}
    dimensions = {column: parts[subject_of(column)][1] for column in shown}
    for column, values in shown.items():
        alike = np.concatenate([shown[name] for name in shown if dimensions[name] == dimensions[column]])
        for value in sorted({0.0, values.min(), values.max()}) if len(values) > 1 else ():
            if code := _code(trials, column, value, alike[alike != value]):
                yield code
        others = [shown[name] for name in shown if name != column and dimensions[name] == dimensions[column]]
        if others and (code := _stray_zero(trials, column, values, np.concatenate(others))):
            yield code


def _stray_zero(trials: Trials, column: str, values: np.ndarray, others: np.ndarray) -> Code | None:
    """A 0 among the positions of a cue that is never absent and never reported, which no other cue takes."""
    table, places = trials.table, np.sort(values[values != 0])
    if 0 not in values or 0 in others or len(places) < 2 or table[column].isna().any():
        return None
    reported = table.reindex(columns=[f"resp_{subject_of(column)}"]).notna().any(axis=None)
    if reported or (count := trials.counts[table[column] == 0].sum()) < FEWEST_TRIALS:
        return None
    steps = np.diff(places)
    out_of_step = bool(len(steps) > 2 and np.allclose(steps, steps[0]) and places[0] < 0 < places[-1])
    shared = set(places) == set(others)
    finding = f"{column} is 0 on {plural(count, 'trial')}, which no other cue ever is"
    if out_of_step:
        finding += " and which is out of step with its other values"
    return Code(column, 0, finding, out_of_step and shared) if out_of_step or shared else None


def _code(trials: Trials, column: str, value: float, others: np.ndarray) -> Code | None:
    """`others` are the other stimuli of the same dimension, of any cue."""
    table, text = trials.table, f"{value:.10g}"
    nines, coded = bool(NINES.fullmatch(text)), table[column].to_numpy() == value
    gap = abs(value - np.clip(value, others.min(), others.max()))
    spans = gap / (np.ptp(others) or np.inf)
    usual = nines or value in SMALL_CODES or spans > FAR_SPANS
    if not usual or (count := trials.counts[coded].sum()) < FEWEST_TRIALS:
        return None

    report, unreported = column.replace("stim_", "resp_", 1), False
    if report != column and report in table:
        misses = abs(table[report].to_numpy()[coded] - value)
        misses = misses[misses > 0]  # the code may stand in the reports too
        if misses.size and np.median(misses) < gap / 2:  # the reports follow it
            return None
        unreported = not misses.size and _about_another_cue(table, column, report, value)
    far = spans > (ODD_SPANS_FOR_NINES if nines else FAR_SPANS)
    possible = {"far from the other stimuli": far, f"with {report} always empty or {text}": unreported}
    signs = [sign for sign, holds in possible.items() if holds]
    certain = (unreported and (nines or far)) or (nines and spans > FAR_SPANS_FOR_NINES)
    finding = f"{column} is {text} on {plural(count, 'trial')}, {' and '.join(signs)}"
    return Code(column, value, finding, bool(certain)) if signs else None


def _about_another_cue(table: pd.DataFrame, column: str, report: str, value: float) -> bool:
    """Whether the trials with this value have other answers, and enough that some would have a report."""
    coded = table[column] == value
    if table[report][coded].nunique(dropna=False) > 1:  # "none" is an answer to a question sometimes put
        return False
    answers = table.loc[coded, list(answer_columns(table))].drop(columns=report)
    answered = (answers.notna() & (answers != value)).any(axis="columns").sum()
    return bool(answered * table[report][table[column].notna() & ~coded].notna().mean() >= FEWEST_TRIALS)
