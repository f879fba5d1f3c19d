"""Blocks as text in aligned columns. Nothing in a user's labels is read as a terminal code."""

from collections.abc import Iterable
from textwrap import TextWrapper

from cuefit.views.blocks import Block, Column, Conclusion, Fold, Notes, Table, Verbatim, visible
from cuefit.wording import printable

WRAPPER = TextWrapper(110, "  ", "    ", break_long_words=False, break_on_hyphens=False)


def as_text(blocks: Iterable[Block]) -> str:
    """The summary blocks. One with a caption begins a paragraph, and any other continues the last."""
    lines: list[str] = []
    for block in visible(blocks, detailed=False):
        caption, body = _laid_out(block)
        lines += ["", caption, *body] if caption else body
    return "\n".join(map(printable, lines)).strip("\n")


def _laid_out(block: Block) -> tuple[str, list[str]]:
    match block:
        case Conclusion():
            return block.headline, _wrapped(*block.grounds, *block.cautions)
        case Notes():
            return block.caption, _wrapped(*block.items)
        case Table():
            rows = zip(*map(_padded, block.columns), strict=True)
            return block.caption, ["  ".join(["", *row]).rstrip() for row in rows]
        case Verbatim():
            return "", block.text.splitlines()
        case Fold():
            return "", _wrapped(block.label)
    return "", _wrapped(str(block))


def _wrapped(*texts: str) -> list[str]:
    return [line for text in texts for line in WRAPPER.wrap(text)]


def _padded(column: Column) -> list[str]:
    texts = [column.heading, *column.cells]
    width = max(map(len, texts))
    return [text.rjust(width) if column.numeric else text.ljust(width) for text in texts]
