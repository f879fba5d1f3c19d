"""What a page is made of. Blocks hold plain text, and only the templates turn it into HTML."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeAlias

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from cuefit.wording import shown

if TYPE_CHECKING:
    from matplotlib.figure import Figure

NUMBER = re.compile(r"(−?[\d.,e+-]+( of \d+|[?%])?|inf)?")
NARROWEST, WIDEST_ROW = 10, 85  # a column and a row of estimates, in characters

Drawn: TypeAlias = Mapping[str, "Figure"]


@dataclass(frozen=True)
class Verdict:
    headline: str
    details: Sequence[str] = ()
    cautions: Sequence[str] = ()


@dataclass(frozen=True)
class Notes:
    items: Sequence[str]


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Table:
    """A cell is a text, a number, or a pair of those, whose second part is set smaller."""

    caption: str
    rows: Sequence[Mapping[Any, Any]]

    @classmethod
    def of(cls, caption: str, frame: pd.DataFrame) -> "Table":
        return cls(caption, frame.to_dict("records"))

    @property
    def columns(self) -> dict[str, bool]:
        """Each heading, and whether it stands over numbers."""
        headings = dict.fromkeys(heading for row in self.rows for heading in row)
        return {
            heading: at > 0 and all(NUMBER.fullmatch(cell(row.get(heading))[0]) for row in self.rows)
            for at, heading in enumerate(headings)
        }


@dataclass(frozen=True)
class Figures:
    """Figures by name, drawn only when they are wanted."""

    draw: Callable[[], Drawn]
    participant: str | None = None  # if they show one person
    file_suffix: str | None = None  # of their names as files, if they are saved beside the report too


@dataclass(frozen=True)
class Fold:
    """Detail that the reader can open and close."""

    summary: str
    blocks: Sequence["Block"]
    open: bool = False


Block: TypeAlias = str | Verdict | Notes | Code | Table | Figures | Fold
Sections: TypeAlias = Mapping[str, Sequence[Block]]  # by heading


def by_person(caption: str, cells: Mapping[str, Mapping[str, tuple[str, str]]]) -> list[Table]:
    """Each person's (estimate, interval) of each parameter, in tables that are narrow enough to read."""
    if len(cells) == 1:
        (own,) = cells.values()
        return [Table(caption, [{"parameter": n, "estimate": v, "interval": i} for n, (v, i) in own.items()])]
    parts: list[list[str]] = []
    for name in dict.fromkeys(name for own in cells.values() for name in own):
        if not parts or sum(max(len(each), NARROWEST) + 2 for each in [*parts[-1], name]) > WIDEST_ROW:
            parts.append([])
        parts[-1].append(name)
    return [
        Table(
            caption * (names is parts[0]),
            [{"participant": who} | {name: own.get(name) for name in names} for who, own in cells.items()],
        )
        for names in parts
    ]


def cell(content: Any) -> tuple[str, str]:
    """The main text of a cell, and the smaller one."""
    if isinstance(content, tuple):
        return cell(content[0])[0], cell(content[1])[0]
    if pd.isna(content):
        return "", ""
    if isinstance(content, bool):
        return "yes" if content else "no", ""
    return (signed(content) if isinstance(content, float) else str(content)), ""


def signed(value: float, digits: int | None = None) -> str:
    """With a true minus sign, and `digits` decimals or else three significant ones."""
    text = shown(value) if digits is None else f"{value:,.{digits}f}"
    return "" if pd.isna(value) else re.sub("^-", "−", text)


def interval(low: float, high: float) -> str:
    return f"{signed(low)} to {signed(high)}"


def figures_in(blocks: Iterable[Block]) -> Iterator[Figures]:
    for block in blocks:
        if isinstance(block, Figures):
            yield block
        elif isinstance(block, Fold):
            yield from figures_in(block.blocks)


TEMPLATES = Environment(
    loader=PackageLoader("cuefit.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters.update(cell=cell, kind=lambda block: type(block).__name__)


def fragment(blocks: Iterable[Block]) -> str:
    """Blocks without their figures, as HTML for a notebook or another page."""
    return TEMPLATES.get_template("fragment.html").render(blocks=blocks, pictures=lambda _: ())
