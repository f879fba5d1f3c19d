"""Joining each answer with the rating of how sure of it the person was."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from cuefit.errors import InputError, quoted, unknown
from cuefit.table.trials import Trials
from cuefit.tasks import TASKS, answer_columns
from cuefit.tasks.confidence import Confidence
from cuefit.trials.names import of_kind, tidy
from cuefit.trials.options import MOST_RATINGS, ReadOptions
from cuefit.trials.spelling import TYPED


def with_confidence(trials: Trials, options: ReadOptions) -> Trials:
    """Move each answer that was rated to a column of signed confidence, and settle the scale."""
    table = trials.table
    if not options.confidence:
        signed = table[[name for name, task in answer_columns(table).items() if isinstance(task, Confidence)]]
        if options.ratings or of_kind(table, "rating") or not signed.notna().any(axis=None):
            return trials
        return replace(trials, ratings=(1, int(np.clip(np.nanmax(signed.abs()), 2, MOST_RATINGS))))
    if of_kind(table, "rating") and not options.ratings:
        raise InputError(
            "Ratings and confidence share one scale. Give its ends with --ratings or, if their scales differ,"
            " fit them apart with --drop."
        )
    pairs = [text.rpartition("=")[::2] for text in options.confidence]
    rated = {tidy(source): _ratings(trials, source, options) for _, source in pairs}
    low, high = _scale(trials, rated, options)
    table, set_aside = table.drop(columns=list(rated)), Counter(trials.set_aside)
    for wanted, source in pairs:
        ratings, columns = rated[tidy(source)], _answers_rated(trials, wanted, source)
        answered = trials.table[list(columns)].notna().sum(axis="columns")
        for position in np.flatnonzero(ratings.notna() & (answered > 1)):
            raise InputError(
                f'{trials.place(position)}: "{source}" could be the confidence in any of {quoted(columns)}.'
                f' Say which, as in --confidence "{next(iter(columns))}={source}".'
            )
        if orphans := int(trials.counts[ratings.notna() & (answered == 0)].sum()):
            set_aside["ratings of confidence with no answer"] += orphans
        for name, task in columns.items():
            if task.column_for(name) in table:
                raise InputError(f'"{name}" is given two columns of confidence. Keep one.')
            signed = (2 * task.rated.plotted(table[name].to_numpy()) - 1) * (ratings - low + 1)
            if signed.notna().any():
                left = table[name].where(signed.isna())
                table = table.assign(**{name: left, task.column_for(name): signed})
                table = table if left.notna().any() else table.drop(columns=name)
    return replace(trials, table=table, ratings=(low, high), set_aside=dict(set_aside))


def _ratings(trials: Trials, source: str, options: ReadOptions) -> pd.Series:
    conditions = of_kind(trials.table, "condition")
    if tidy(source) not in conditions:
        raise InputError(f"--confidence: {unknown('column', source, conditions)}")
    cells = trials.table[tidy(source)]
    numbers = pd.to_numeric(cells, errors="coerce")
    for position in np.flatnonzero(cells.notna() & numbers.isna()):
        raise InputError(
            f'{trials.place(position)}, column "{source}": "{cells.iloc[position]}" is not a number. Give'
            f' each word its rank, as in --values "{source}:low=1,high=2", or add --missing for no rating.'
        )
    return numbers.mask(numbers.isin(list(map(TYPED.key, options.missing))))


def _scale(trials: Trials, rated: dict[str, pd.Series], options: ReadOptions) -> tuple[int, int]:
    every = pd.concat(rated.values()).dropna()
    if every.empty or (every.nunique() < 2 and not options.ratings):
        raise InputError(
            f"{quoted(rated)} must hold at least two degrees of confidence. Leave out --confidence."
        )
    low, high = options.ratings or (int(every.min()), int(every.max()))
    if low < 0:
        raise InputError(
            f"The scale of confidence begins at {low}, and must not be negative. If {low} means no rating,"
            f" add --missing={low}. Otherwise shift the ratings with --compute."
        )
    for name, ratings in rated.items():
        allowed = range(low, min(high + 1, low + MOST_RATINGS))
        for position in np.flatnonzero(ratings.notna() & ~ratings.isin(allowed)):
            raise InputError(
                f'{trials.place(position)}, column "{name}": {ratings.iloc[position]:g} is not a whole number'
                f" from {low} to {allowed[-1]}. If it means no rating, add --missing. Put a slider in"
                f' a few bins, as in --compute "degree = ({name} > 33) + ({name} > 66)" --confidence degree.'
            )
    return low, high


def _answers_rated(trials: Trials, wanted: str, source: str) -> dict[str, Confidence]:
    """Give the columns whose answers `source` may rate, each with the task that then scores them."""
    tasks = [task for task in TASKS.values() if isinstance(task, Confidence)]
    columns = {name: task for task in tasks for name in task.rated.columns(trials)}
    if not columns:
        stems = " or ".join(task.rated.stem for task in tasks)
        raise InputError(f'"{source}" can only be the confidence in {stems}, and there is no such answer.')
    if wanted and tidy(wanted) not in columns:
        raise InputError(f"--confidence: {unknown('answer', wanted, columns)}")
    return {name: task for name, task in columns.items() if tidy(wanted) in ("", name)}
