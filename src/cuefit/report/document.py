"""`Report`: one offline page about a result."""

from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from cuefit import figures as drawing
from cuefit.errors import InputError
from cuefit.output import PathName, staged_file
from cuefit.report import REPORT
from cuefit.report.blocks import TEMPLATES, Drawn, Figures, Sections, figures_in
from cuefit.report.fit import fit_sections
from cuefit.report.recover import recovery_sections
from cuefit.report.sample import sample_sections
from cuefit.results.fits import FitsData
from cuefit.results.recovery import RecoveryData
from cuefit.results.samples import SamplesData

KINDS: dict[type, tuple[str, Callable[[Any], Sections]]] = {
    FitsData: ("Model fits", fit_sections),
    SamplesData: ("Posteriors", sample_sections),
    RecoveryData: ("Recovery study", recovery_sections),
}


class Report:
    """The report on what `fit`, `sample` or `recover` gave."""

    def __init__(self, result: object) -> None:
        if not (kind := next((kind for kind in KINDS if isinstance(result, kind)), None)):
            raise InputError("A report is made from the result of fit, sample or recover.")
        self.title, sections = KINDS[kind]
        self.sections = {heading: blocks for heading, blocks in sections(result).items() if blocks}

    @property
    def methods(self) -> str:
        """The methods paragraph."""
        return str(self.sections["Methods"][0])

    def figures(self) -> Drawn:
        """Every figure by name. One person's are named as in "curves, participant 3"."""
        return {
            _name(kind, block): figure
            for block in figures_in(chain.from_iterable(self.sections.values()))
            for kind, figure in block.draw().items()
        }

    def save(self, path: PathName = REPORT, *, overwrite: bool = False) -> None:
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

        page = TEMPLATES.get_template("report.html")
        with file.open("w", encoding="utf-8") as stream:
            stream.writelines(page.generate(report=self, pictures=pictures if figures else lambda _: ()))


def _name(kind: str, block: Figures) -> str:
    return kind if block.participant is None else f"{kind}, participant {block.participant}"
