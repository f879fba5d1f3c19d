"""Counts, lists and users' text, as they stand in a sentence."""

import sys
from collections.abc import Iterable, Sequence
from typing import TextIO, TypeVar

Key = TypeVar("Key")
Member = TypeVar("Member")

PLAIN_SIGNS = {"−": "-", "–": "-", "Δ": "d", "×": "x", "²": "2", "±": "+-", "°": " deg", "…": "...", "′": "'"}
PLAIN_SIGNS |= {"“": '"', "”": '"', "̂": "-hat", "χ": "chi"}


def plural(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if count == 1 else 's'}"


def printable(text: str) -> str:
    """A user's text with nothing in it that a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)


def for_terminal(text: str, stream: TextIO | None = None) -> str:
    """Text that the output can carry. On Windows, output that goes to a file has no minus sign or Greek."""
    encoding = getattr(stream or sys.stdout, "encoding", None) or "utf-8"
    plain = {ord(sign): word for sign, word in PLAIN_SIGNS.items() if not sign.encode(encoding, "ignore")}
    return text.translate(plain).encode(encoding, "backslashreplace").decode(encoding)


def shorten(text: str, most: int = 60) -> str:
    """A user's text, made printable and cut to fit on one line."""
    text = printable(text[: most + 1])
    return text if len(text) <= most else text[: most - 1] + "…"


def some(names: Sequence[str], most: int = 4) -> str:
    """Users' names for things, as in "a, b, c", or "a, b and 7 more"."""
    rest = len(names) - most
    return ", ".join(map(shorten, names[:most])) + (f" and {rest:,} more" if rest > 0 else "")


def listed(names: Iterable[str], most: int | None = None) -> str:
    """The names in a sentence, as in "a, b and c" or "a, b and 7 more"."""
    words = list(names)
    if most and len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def shown(value: float) -> str:
    """Three significant digits or more, with no exponent for everyday sizes."""
    value = 0.0 if abs(value) < 2e-10 else value
    return f"{value:.0f}" if 100 <= abs(value) < 1e6 else f"{value:.3g}"


def as_typed(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else str(value)


def called(label: str) -> str:
    """A model's label, in quotes if a sentence would otherwise swallow it."""
    return f"“{label}”" if " " in label else label


def grouped(pairs: Iterable[tuple[Key, Member]]) -> dict[Key, list[Member]]:
    """The members that share each key, in the order in which they come."""
    groups: dict[Key, list[Member]] = {}
    for key, member in pairs:
        groups.setdefault(key, []).append(member)
    return groups
