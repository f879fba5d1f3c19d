"""Blocks as HTML. Only the templates write markup, and they escape every text."""

import re
from collections.abc import Iterable
from functools import cache, partial
from typing import TYPE_CHECKING

from cuefit.views.blocks import Block, visible

if TYPE_CHECKING:
    from jinja2 import Environment

HYPHEN_OF_A_NUMBER = re.compile(r"(?<!\S)-(?=\d|inf)")


@cache
def templates() -> "Environment":
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("cuefit.views"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["with_minus"] = partial(HYPHEN_OF_A_NUMBER.sub, "−")
    return environment


def as_html(blocks: Iterable[Block]) -> str:
    """The summary blocks, for a notebook or another page."""
    page = templates().get_template("fragment.html")
    return page.render(blocks=visible(blocks, detailed=False), heading="")
