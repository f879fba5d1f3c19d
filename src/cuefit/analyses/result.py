"""What the results of `fit`, `sample`, `hierarchical`, `compare` and `recover` can all do."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self

from cuefit.output import PathName, files_in, staged_folder, write_csv
from cuefit.report import REPORT
from cuefit.results.stored import Stored
from cuefit.wording import for_terminal

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Result(Stored):
    """Reports and figures are imported when they are asked for, since many a script needs neither."""

    REPORTED: ClassVar[bool] = False  # whether `save` writes report.html

    @classmethod
    def of(cls, data: Stored) -> Self:
        return cls(**{name: getattr(data, name) for name in cls.model_fields})

    def summary(self) -> str:
        raise NotImplementedError

    def figures(self) -> dict[str, "Figure"]:
        raise NotImplementedError

    def save(self, folder: PathName, *, overwrite: bool = False, figures: bool = True) -> None:
        """Write the tables, the figures, any report and the file that `load` reads: all of them, or none."""
        earlier = _files_saved_with(Path(folder, self.FILE))
        with staged_folder(Path(folder), overwrite=overwrite, marker=self.FILE, earlier=earlier) as staging:
            self._write_tables(staging)
            if self.REPORTED:
                from cuefit.report.document import Report

                Report(self).write(staging / REPORT, figures, staging / "figures")
            elif figures:
                from cuefit.figures import save_figure

                for name, figure in self.figures().items():
                    save_figure(figure, staging / "figures" / f"{name}.png")
            listed = self.model_copy(update={"files": tuple(files_in(staging))})
            (staging / self.FILE).write_text(listed.model_dump_json(), encoding="utf-8")

    def _write_tables(self, folder: Path) -> None:
        for name, table in self.tables.items():
            write_csv(table, folder / f"{name}.csv")

    def __repr__(self) -> str:
        return for_terminal(self.summary())

    __str__ = __repr__

    def _repr_html_(self) -> str:
        from cuefit.report.notebook import result_html

        return result_html(self)


def _files_saved_with(result: Path) -> list[str] | None:
    """None if there is no such result, or if it is from before results listed their files."""
    try:
        return list(map(str, json.loads(result.read_bytes())["files"]))
    except (OSError, ValueError, LookupError, TypeError):
        return None
