"""The blocks that a description is made of. They hold plain text, and only a renderer adds markup."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import pandas as pd

from cuefit.wording import shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NUMBER = re.compile(r"(-?([\d.,e+-]+( of \d+|[?%])?|inf))?")

Drawn: TypeAlias = Mapping[str, "Figure"]


@dataclass(frozen=True)
class Conclusion:
    headline: str
    grounds: Sequence[str] = ()
    cautions: Sequence[str] = ()


@dataclass(frozen=True)
class Notes:
    items: Sequence[str]
    caption: str = ""


@dataclass(frozen=True)
class Verbatim:
    """Text that keeps its lines, such as a config."""

    text: str


class Column(NamedTuple):
    heading: str
    cells: list[str]
    numeric: bool


@dataclass(frozen=True)
class Table:
    """A table, with a format for each column that three significant digits do not suit.

    In HTML, the second line of a cell is set smaller.
    """

    caption: str
    frame: pd.DataFrame
    formats: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def columns(self) -> list[Column]:
        columns: list[Column] = []
        for heading, values in self.frame.items():
            cells = [_cell(value, self.formats.get(str(heading))) for value in values]
            numeric = all(NUMBER.fullmatch(cell.partition("\n")[0]) for cell in cells)
            columns.append(Column(str(heading), cells, numeric and bool(columns)))
        return columns


@dataclass(frozen=True)
class Figures:
    """Figures by name, which are drawn only when the report wants them."""

    draw: Callable[[], Drawn]
    participant: str | None = None  # if they show one person
    file_suffix: str | None = None  # of their names as files, if they are saved beside the report too


@dataclass(frozen=True)
class Fold:
    """Blocks that the reader can open and close. The terminal shows only the label."""

    label: str
    blocks: Sequence["Block"]
    open: bool = False


@dataclass(frozen=True)
class Detail:
    """Blocks for the report alone, which are made only when it is."""

    make: Callable[[], Iterable["Block"]]


@dataclass(frozen=True)
class Section:
    """A part of the report. The terminal and the notebook leave its heading out."""

    heading: str
    blocks: Sequence["Block"]


Block: TypeAlias = str | Conclusion | Notes | Verbatim | Table | Figures | Fold | Detail | Section


def visible(blocks: Iterable[Block], *, detailed: bool) -> Iterator[Block]:
    """The blocks that have content, taken out of their sections, with or without details and figures."""
    for block in blocks:
        match block:
            case Section():
                yield from visible(block.blocks, detailed=detailed)
            case Detail() if detailed:
                yield from visible(block.make(), detailed=True)
            case Fold():
                if inside := list(visible(block.blocks, detailed=detailed)):
                    yield replace(block, blocks=inside)
            case Detail() | "" | Notes([]) | Table(frame=pd.DataFrame(empty=True)):
                pass
            case _ if detailed or not isinstance(block, Figures):
                yield block


def abridged(items: Sequence[str], most: int, whole: str, caption: str = "") -> list[Block]:
    """The first notes, and the rest in a fold whose label says where the `whole` list is."""
    rest = Fold(f"... and {len(items) - most:,} more, in {whole}.", [Notes(items[most:])])
    return [Notes(items[:most], caption), rest]


def _cell(value: str | float | bool, spec: str | None) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return format(value, spec) if spec else shown(value)
    return str(value)
