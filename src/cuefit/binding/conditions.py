"""What parameters may depend on: the levels of a condition, and the columns that formulas read."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TypeAlias
from urllib.parse import quote

import numpy as np
import pandas as pd

from cuefit.errors import InputError, unknown
from cuefit.formula import parse
from cuefit.table.trials import Trials
from cuefit.tasks import task_of
from cuefit.tasks.task import Setup
from cuefit.trials.names import of_kind, tidy

Level: TypeAlias = tuple[tuple[str, str], ...]  # (column, value) pairs, in the order of the columns' names

MOST_LEVELS = 100
EMPTY = "(empty)"  # as in sigma_visual[noise=(empty)], which makes a level of the rows that have none


def split_name(name: str) -> tuple[str, Level]:
    """`sigma_visual[noise=2]` as its parameter and its level."""
    base, bracket, rest = name.partition("[")
    if not bracket:
        return name.strip(), ()
    pairs = re.findall(r"([^=,]+)=(.*?)(?:,(?=[^=,]+=)|\]\s*$)", rest)
    if not pairs:
        raise InputError(f'"{name}" names no level. Write one as in "{base}[noise=2]".')
    return base.strip(), tuple(sorted((tidy(column), value.strip()) for column, value in pairs))


def subject(name: str) -> str:
    """The parameter or column in a name that a formula reads, such as `sigma[noise=2]` or `task==a`."""
    return split_name(name.partition("==")[0])[0]


def read_by(settings: Iterable[object]) -> set[str]:
    """The parameters and columns that the formulas among `settings` read."""
    return {subject(name) for text in settings if isinstance(text, str) for name in parse(text).names}


def join_name(base: str, level: Level) -> str:
    return f"{base}[{','.join(f'{column}={value}' for column, value in level)}]" if level else base


def spelled(value: object) -> str:
    """A cell as the name of a level, with nothing in it that would end the name."""
    if isinstance(value, float):
        return np.format_float_positional(value + 0.0, 12, fractional=False, trim="-")
    return re.sub(r"[=\[\]]", lambda mark: quote(mark[0]), str(value).strip())


def loosely(text: str) -> str:
    """One spelling for what a user would take to be the same: 2 and 2.0, High and high, true and 1."""
    try:
        return spelled(float({"true": "1", "false": "0"}.get(text.casefold(), text)))
    except ValueError:
        return spelled(text).casefold()


def matching(wanted: str, names: Sequence[str], loose: Callable[[str], object] = loosely) -> list[str]:
    """The name that is spelt exactly so, or else those that are loosely the same."""
    return [wanted] if wanted in names else [name for name in names if loose(name) == loose(wanted)]


def loose_name(name: str) -> tuple[str, Level]:
    base, level = split_name(name)
    return base, tuple((column, loosely(value)) for column, value in level)


class Conditions:
    """The columns of one participant's trials, for the standard interval and then any test interval."""

    def __init__(self, setup: Setup, trials: Trials) -> None:
        self.setup, self.trials = setup, trials
        self.intervals = ("stim", "test") if of_kind(trials.table, "test") else ("stim",)
        self.shown = np.concatenate(
            [~np.isnan(setup.stimuli(trials, name)) for name in self.intervals], axis=1
        )

    def place(self, position: int) -> str:
        return self.trials.place(position % len(self.trials.table))

    def column(self, name: str) -> pd.Series:
        table, name = self.trials.table, tidy(name)
        if name not in table:
            raise unknown("column", name, table.columns)
        if task_of(name):
            raise InputError(f'A parameter cannot depend on "{name}", which is an answer.')
        names = [re.sub("^stim(?=_)", interval, name) for interval in self.intervals]
        return pd.concat([table.reindex(columns=[each])[each] for each in names], ignore_index=True)

    def present(self, cue: str, dimension: str = "") -> np.ndarray:
        """Where any signal of this cue and dimension is shown. An empty name matches all."""
        rows = [cue in ("", s.cue) and dimension in ("", s.dimension) for s in self.setup.signals]
        return np.asarray(self.shown[rows].any(axis=0))

    def numbers(self, name: str) -> np.ndarray:
        """What a formula reads under `name`: a column, `present(cue)`, or `column==word`."""
        if match := re.fullmatch(r"present\((\w+)\)", name):
            if match[1] in self.trials.signals:
                return np.asarray(self.shown[self.setup.index(match[1])], float)
            if match[1] not in self.setup.cues:
                raise unknown("cue", match[1], self.setup.cues)
            return self.present(match[1]).astype(float)
        column, is_test, word = name.partition("==")
        cells = self.column(column)
        if is_test:
            codes, words = pd.factorize(cells)
            meant = matching(spelled(word), spellings := list(map(spelled, words)))
            return np.asarray(np.array([*(each in meant for each in spellings), np.nan], float)[codes])
        if not pd.api.types.is_numeric_dtype(cells):
            truths = cells.astype("str").str.casefold().map({"true": 1.0, "false": 0.0})
            if truths.count() < cells.count():
                raise InputError(
                    f'"{column}" holds words. Test it, as in {column} == \'word\', or use by="{column}".'
                )
            cells = truths
        return cells.to_numpy(float)

    def levels(
        self, by: Sequence[str], rows: np.ndarray, with_empty: bool = False
    ) -> tuple[list[Level], np.ndarray]:
        """The levels that occur in `rows`, and the number of each row's level, or −1."""
        cells = pd.DataFrame({name: self.column(name) for name in sorted(set(map(tidy, by)))})
        if with_empty:
            cells = cells.map(lambda cell: EMPTY if pd.isna(cell) else spelled(cell))
        filled = rows & cells.notna().all(axis="columns").to_numpy()
        distinct = pd.MultiIndex.from_frame(cells[filled].drop_duplicates()).sort_values()
        if len(distinct) > MOST_LEVELS:
            raise InputError(
                f"{' and '.join(cells.columns)} has {len(distinct):,} levels, and a parameter may have"
                f" {MOST_LEVELS}. Use a formula over the column instead."
            )
        levels = [tuple(zip(cells.columns, map(spelled, values), strict=True)) for values in distinct]
        return levels, distinct.get_indexer(pd.MultiIndex.from_frame(cells))
