"""`Report`: all the blocks of a result, with the figures, as one offline page."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from cuefit import figures as drawing
from cuefit.errors import InputError
from cuefit.output import PathName, staged_file
from cuefit.views import REPORT
from cuefit.views.blocks import Block, Drawn, Figures, Fold, Section, visible
from cuefit.views.described import Described
from cuefit.views.html import templates


class Report:
    """The report on a result: one page that opens offline, with the figures and a methods paragraph.

    Parameters
    ----------
    result : Fits, Samples or Recovery
        What `fit`, `analyse`, `sample` or `recover` gave.

    Examples
    --------
    >>> report = cf.Report(fits)
    >>> print(report.methods)
    """

    def __init__(self, result: Described) -> None:
        if not (isinstance(result, Described) and result.REPORT_TITLE):
            raise InputError("A report is made from the result of fit, sample or recover.")
        self.title = result.REPORT_TITLE
        self.sections = {
            section.heading: blocks
            for section in result.blocks()
            if isinstance(section, Section) and (blocks := list(visible(section.blocks, detailed=True)))
        }

    @property
    def methods(self) -> str:
        """The methods paragraph."""
        return str(self.sections["Methods"][0])

    def figures(self) -> Drawn:
        """Draw every figure of the report.

        Returns
        -------
        dict of str to Figure
            One person's are named as in "curves, participant 3".

        Examples
        --------
        >>> cf.Report(fits).figures()["bias"].savefig("bias.pdf")
        """
        return {
            _name(kind, block): figure
            for block in _figures_in(chain.from_iterable(self.sections.values()))
            for kind, figure in block.draw().items()
        }

    def save(self, path: PathName = REPORT, *, overwrite: bool = False) -> None:
        """Write the page.

        Parameters
        ----------
        path : path
            The HTML file.
        overwrite : bool
            Replace the file if it exists.

        Examples
        --------
        >>> cf.Report(fits).save("copy.html")
        """
        with staged_file(Path(path), overwrite) as draft:
            self.write(draft)

    def write(self, file: Path, figures: bool = True, folder: Path | None = None) -> None:
        """Figures that belong in a results folder go into `folder` as they are drawn."""

        def pictures(block: Figures) -> Iterator[dict[str, object]]:
            for kind, figure in block.draw().items():
                image = drawing.rendered(figure)
                if folder and block.file_suffix is not None:
                    folder.mkdir(exist_ok=True)
                    image.save(folder / f"{kind}{block.file_suffix}.png", compress_level=2)
                width = round(100 * figure.get_figwidth())
                yield {"name": _name(kind, block), "address": drawing.embedded(image), "width": width}

        page = templates().get_template("report.html")
        with file.open("w", encoding="utf-8") as stream:
            stream.writelines(page.generate(report=self, pictures=pictures if figures else lambda _: ()))


def _figures_in(blocks: Iterable[Block]) -> Iterator[Figures]:
    for block in blocks:
        if isinstance(block, Figures):
            yield block
        elif isinstance(block, Fold):
            yield from _figures_in(block.blocks)


def _name(kind: str, block: Figures) -> str:
    return kind if block.participant is None else f"{kind}, participant {block.participant}"
