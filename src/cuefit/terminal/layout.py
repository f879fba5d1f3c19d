"""Tables as aligned text."""

from collections.abc import Iterable, Sequence
from math import isnan
from textwrap import TextWrapper

import pandas as pd

from cuefit.wording import printable, shown

MOST_WARNINGS = 12
WIDTH = 110


def tabulated(title: str, table: pd.DataFrame, **formats: str) -> str:
    """A table under its own column names. `formats` are for those that `shown` does not suit."""

    def cell(name: str, value: object) -> str:
        if not isinstance(value, float):
            return str(value)
        return "" if isnan(value) else format(value, formats[name]) if name in formats else shown(value)

    rows = [[cell(str(name), value) for name, value in row.items()] for row in table.to_dict("records")]
    return aligned(title, [list(table.columns), *rows])


def aligned(title: str, rows: Sequence[Sequence[str]]) -> str:
    widths = [max(len(row[i]) for row in rows if i < len(row)) for i in range(max(map(len, rows)))]
    lines = [
        "  ".join(
            cell.rjust(width) if i else cell.ljust(width)
            for i, (cell, width) in enumerate(zip(row, widths, strict=False))
        )
        for row in rows
    ]
    return "\n".join(map(printable, [title, *(f"  {line}".rstrip() for line in lines)]))


def paragraphs(title: str, texts: Iterable[str]) -> str:
    wrapper = TextWrapper(WIDTH, "  ", "    ", break_long_words=False, break_on_hyphens=False)
    lines = [wrapper.fill(printable(text)) for text in texts]
    return "\n".join([printable(title), *lines])
