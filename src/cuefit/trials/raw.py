"""One file's cells before they are understood, and how to turn a column of them into numbers."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from cuefit.errors import InputError, unknown
from cuefit.trials.limits import LARGEST_NUMBER
from cuefit.trials.names import tidy
from cuefit.trials.spelling import NOTHING, Spelling, readings
from cuefit.wording import plural, shorten

Meanings = Mapping[float | str, float]  # by `Spelling.key`


class CellError(InputError):
    rows: pd.Index


@dataclass(frozen=True)
class Column:
    """Cells of any type, indexed by row number, with what a message needs to point at one."""

    file: str
    label: str  # as the file has it
    cells: pd.Series
    spelling: Spelling

    @property
    def is_numeric(self) -> bool:
        return self.cells.dtype == np.float64 or self.cells.dtype == np.int64

    def distinct(self) -> tuple[list[str], np.ndarray]:
        """The different texts, and which one each row has. Work on the few, then spread it over the many."""
        cells = self.cells
        if cells.dtype == object:  # may hold lists, which have no hash, or True, which hashes as 1
            cells = cells.map(self.spelling.text, na_action="ignore")
        which, values = pd.factorize(cells)
        return [*map(self.spelling.text, values.to_numpy()), ""], which  # an empty cell is -1

    def each(self, function: Callable[[str], object], dtype: type = bool) -> np.ndarray:
        """The function's value for each cell's text, computed once for each different text."""
        texts, which = self.distinct()
        return np.array(list(map(function, texts)), dtype).take(which)

    @property
    def filled(self) -> np.ndarray:
        if self.is_numeric:
            return self.cells.notna().to_numpy()
        return self.each(lambda text: self.spelling.key(text) not in ("", *NOTHING))

    def texts(self) -> np.ndarray:
        return self.each(str, object)

    def parse(self, meanings: Meanings) -> tuple[np.ndarray, np.ndarray]:
        """Each cell's number, NaN if it has none; and which cells hold something other than a number."""
        if self.is_numeric:
            given = self.cells.to_numpy(float)
            numbers = given.copy()
            for key, meaning in meanings.items():
                if key == "" or not isinstance(key, str):
                    numbers[np.isnan(given) if key == "" else given == key] = meaning
            return numbers, np.zeros(len(given), bool)
        texts, which = self.distinct()
        keys = map(self.spelling.key, texts)
        meant = [meanings.get(key, np.nan if key == "" else key) for key in keys]
        is_word = np.array([isinstance(value, str) for value in meant])
        return np.where(is_word, np.nan, np.array(meant, object)).astype(float)[which], is_word[which]

    def numbers(self, meanings: Meanings) -> np.ndarray:
        """Each cell's number, NaN for a blank one. Anything else is refused."""
        numbers, is_word = self.parse(meanings)
        if is_word.any() and None not in readings(self.first(is_word)):
            remedy = "Say which mark starts the decimals, with --decimal , or --decimal ."
            self.refuse(is_word, "could be a decimal or a number of thousands", remedy)
        remedy = (
            'If it means that there is no value, add --missing "{cell}". '
            'Otherwise give its number with --values "{column}:{cell}=NUMBER", '
            'or leave it out with --where RULE or --drop "{column}".'
        )
        self.refuse(is_word, "is not a number", remedy)
        self.refuse(np.abs(numbers) > LARGEST_NUMBER, "is infinite, or too large to work with", remedy)
        return numbers

    def first(self, chosen: np.ndarray) -> str:
        cell = self.cells.iloc[[int(chosen.argmax())]]
        return "" if cell.isna().all() else self.spelling.text(cell.iloc[0])

    def refuse(self, bad: np.ndarray, cause: str, remedy: str) -> None:
        """Name the first `bad` cell, if there is one. `remedy` may mention {cell} and {column}."""
        if not bad.any():
            return
        cell, others = shorten(self.first(bad)), int(bad.sum()) - 1
        more = f" ({plural(others, 'more cell')} like it)" if others else ""
        what = f'"{cell}"' if cell else "an empty cell"
        error = CellError(
            f'{self.file}, row {self.cells.index[int(bad.argmax())]}, column "{self.label}": '
            f"{what} {cause}{more}. {remedy.replace('{column}', self.label).replace('{cell}', cell)}"
        )
        error.rows = self.cells.index[bad]
        raise error


@dataclass
class RawTable:
    """What a format's reader returns. The steps after it rename, filter and reshape it in place."""

    file: str
    cells: pd.DataFrame  # indexed by row number
    labels: dict[str, str]  # for each column of `cells`, its name in the file
    spelling: Spelling
    set_aside: Counter[str] = field(default_factory=Counter)
    levels: tuple[float, ...] | None = None  # the possible reports, where the file states them
    unscored: pd.DataFrame | None = None  # trials that were run and then filtered out
    within: str = ""  # the variable that holds the table, which may be named before a column
    named_by_file: bool = False  # whether nothing but the file's name says whose trials these are
    blank_lines: Collection[int] = ()  # numbers that belong to no row, not even to an empty one

    @classmethod
    def of(cls, file: str, cells: pd.DataFrame, labels: list[str], spelling: Spelling) -> "RawTable":
        """Columns start under their positions, because a file's own names may be empty or repeated."""
        named = {str(at): label if tidy(label) else f"column_{at + 1}" for at, label in enumerate(labels)}
        return cls(file, cells.set_axis(list(named), axis="columns"), named, spelling)

    def __getitem__(self, name: str) -> Column:
        return Column(self.file, self.labels[name], self.cells[name], self.spelling)

    def copy(self) -> "RawTable":
        return replace(self, cells=self.cells.copy(deep=False), labels=dict(self.labels))

    def put(self, name: str, cells: pd.Series | np.ndarray | str, label: str) -> None:
        self.update({name: cells})
        self.labels[name] = label

    def add(self, label: str, cells: np.ndarray | str) -> None:
        """A column as if the file had it, in place of any that has its name."""
        for name in self.matches(label):
            self.pop(name)
        self.put(f"added {label}", cells, label)

    def update(self, columns: Mapping[str, Any]) -> None:
        """Set the columns all at once, since pandas warns of a table that grows column by column."""
        old = {str(name): cells for name, cells in self.cells.items()}
        self.cells = pd.DataFrame({**old, **columns}, self.cells.index, copy=False)

    def pop(self, name: str) -> Column:
        column = self[name]
        del self.cells[name], self.labels[name]
        return column

    def matches(self, wanted: str) -> list[str]:
        """The columns that the user may mean by `wanted`. An exact name beats a loose one."""
        spellings = wanted, wanted.removeprefix(f"{self.within}.")
        exact = [name for name, label in self.labels.items() if label in spellings]
        return exact or [name for name, label in self.labels.items() if tidy(label) == tidy(wanted)]

    def find(self, wanted: str) -> str:
        matches = self.matches(wanted)
        if not matches:
            raise InputError(f"{self.file}: {unknown('column', wanted, self.labels.values())}")
        if len(matches) > 1:
            raise InputError(
                f'{self.file}: {len(matches)} columns are called "{wanted}". '
                "Give every column a name of its own with --header."
            )
        return matches[0]

    def keep(self, rows: np.ndarray, reason: str) -> None:
        if not rows.all():
            self.set_aside[reason] += int((~rows).sum())
            self.cells = self.cells[rows]
