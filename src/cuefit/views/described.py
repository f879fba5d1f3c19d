"""The base of everything that shows itself as blocks."""

from collections.abc import Sequence
from typing import ClassVar

from cuefit.views.blocks import Block
from cuefit.views.html import as_html
from cuefit.views.terminal import as_text
from cuefit.wording import for_terminal


class Described:
    """Subclasses define `blocks`, and so get their text for `print` and their tables in a notebook."""

    REPORT_TITLE: ClassVar[str] = ""  # if it has a report

    def blocks(self) -> Sequence[Block]:
        """The description. The terminal and a notebook show its summary, and the report shows it all."""
        raise NotImplementedError

    def __repr__(self) -> str:
        return for_terminal(as_text(self.blocks()))

    __str__ = __repr__

    def _repr_html_(self) -> str:
        return as_html(self.blocks())
