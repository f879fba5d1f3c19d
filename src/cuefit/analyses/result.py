"""What the results of `fit`, `sample`, `hierarchical`, `compare` and `recover` can all do."""

from pathlib import Path
from typing import TYPE_CHECKING, ClassVar, Self

from cuefit.output import PathName, staged_folder, write_csv
from cuefit.report import REPORT
from cuefit.results.stored import Stored

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Result(Stored):
    """Reports and figures are imported when they are asked for, since many a script needs neither."""

    OWNS: ClassVar[tuple[str, ...]]  # files of an earlier result, which must not outlast it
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
        with staged_folder(Path(folder), overwrite=overwrite, marker=self.FILE, owned=self.OWNS) as staging:
            (staging / self.FILE).write_text(self.model_dump_json(), encoding="utf-8")
            self._write_tables(staging)
            if self.REPORTED:
                from cuefit.report.document import Report

                Report(self).write(staging / REPORT, figures, staging / "figures")
            elif figures:
                from cuefit.figures import save_figure

                for name, figure in self.figures().items():
                    save_figure(figure, staging / "figures" / f"{name}.png")

    def _write_tables(self, folder: Path) -> None:
        for name, table in self.tables.items():
            write_csv(table, folder / f"{name}.csv")

    def __repr__(self) -> str:
        return self.summary()

    __str__ = __repr__

    def _repr_html_(self) -> str:
        from cuefit.report.notebook import result_html

        return result_html(self)
