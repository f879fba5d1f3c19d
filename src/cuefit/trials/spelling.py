"""How one cell is spelt: numbers, decimal marks, and the words for nothing."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

BLANKS = ("", "NA", "NaN", "N/A", "<NA>", "[]")
NOTHING = ("null", "none", "undefined")  # what programs log for no value. A condition may be called so.
_WORDS = "|".join(map(re.escape, BLANKS))
BLANK = re.compile(
    rf"""(?:{_WORDS}|\[['" ]*(?:{_WORDS})['" ]*\])""", re.IGNORECASE
)  # perhaps as a list of one
_FLOATS = (float, np.floating)
_MINUS_SIGNS = str.maketrans("−–‐‑﹣－", "------")
_PLAIN = re.compile(r"[+-]?(?:(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?)", re.IGNORECASE | re.ASCII)
_GROUPED = {
    ".": re.compile(r"[+-]?[1-9]\d{0,2}(?:[, '’\xa0\u202f]\d{3})+(?:\.\d+)?"),
    ",": re.compile(r"[+-]?[1-9]\d{0,2}(?:[. '’\xa0\u202f]\d{3})+(?:,\d+)?"),
}


def _bare(text: str) -> str:
    """Without the brackets and quotes that PsychoPy puts round a list of one value."""
    text = text.strip()
    return text[1:-1].strip("'\" ") if text[:1] == "[" and text[-1] == "]" else text


def _number(text: str, mark: str) -> float | None:
    """The number that `text` spells if its decimal mark is `mark`."""
    if _GROUPED[mark].fullmatch(text):
        text = re.sub(rf"[^\d+\-{mark}]", "", text)
    elif mark == "," and "." in text:
        return None
    text = text.replace(mark, ".")
    return float(text) if _PLAIN.fullmatch(text) else None


def readings(text: str) -> tuple[float | None, float | None]:
    """The number that `text` spells with a decimal point, and with a decimal comma."""
    text = _bare(text).translate(_MINUS_SIGNS)
    return _number(text, "."), _number(text, ",")


def is_number(text: str) -> bool:
    return readings(text) != (None, None)


def is_blank(text: str) -> bool:
    return bool(BLANK.fullmatch(text.strip()))


@dataclass(frozen=True)
class Spelling:
    """A file's decimal mark, and whether the user stated it."""

    mark: str = "."
    stated: bool = False

    @classmethod
    def of(cls, cells: Iterable[object], stated: str | None) -> "Spelling":
        """The stated mark, or else the one that most of the telling `cells` use."""
        if stated:
            return cls(stated, stated=True)
        pairs = [readings(cell) for cell in cells if isinstance(cell, str)]
        lead = sum((point is None) - (comma is None) for point, comma in pairs)
        return cls("," if lead > 0 else ".")

    def number(self, text: str) -> float | None:
        """The number in a cell; None for a word, and for "1,234" where the comma may group thousands."""
        if self.mark == "." and _PLAIN.fullmatch(plain := text.replace("−", "-")):  # the usual cell, quickly
            return float(plain)
        own, other = readings(text)[:: 1 if self.mark == "." else -1]
        if self.stated:
            return own
        if own is None or other is None:
            return other if own is None else own
        return own if own == other or self.mark in text else None

    def key(self, text: str) -> float | str:
        """What a cell is compared by, so that 1 matches 1.0, "Left" matches "left", and blanks match."""
        number = self.number(text)
        return number if number is not None else "" if is_blank(text) else _bare(text).casefold()

    def text(self, cell: object) -> str:
        """Any cell as text, from which `number` gets back the very same float."""
        if isinstance(cell, _FLOATS):
            return str(cell).removesuffix(".0").replace(".", self.mark)
        return str(cell).strip()


TYPED = Spelling(".", stated=True)  # numbers in options always have a decimal point
