"""What the results of `sample`, `hierarchical`, `compare` and `recover` share. Their fields are stored."""

from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import pandas as pd
from pydantic import BeforeValidator, Field, PlainSerializer, PlainValidator

from cuefit.model import Model, ModelFields, Plain
from cuefit.output import staged_folder, write_csv
from cuefit.results.store import REPORT, StoredTrials
from cuefit.results.workers import Folder
from cuefit.trials.table import Trials

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def _model(given: Any) -> Model:
    """A stored model can be read whether or not its observer is registered."""
    return (
        given
        if isinstance(given, Model)
        else Model.model_construct(**dict(ModelFields.model_validate(given)))
    )


def _trials(given: Any) -> Trials:
    return given if isinstance(given, Trials) else StoredTrials.model_validate(given).restore()


KeptModel = Annotated[Model, BeforeValidator(_model)]
KeptTrials = Annotated[Trials, PlainValidator(_trials), PlainSerializer(StoredTrials.of, StoredTrials)]


class Result(Plain):
    FILE: ClassVar[str]
    FIGURES: ClassVar[tuple[str, ...]]  # what the names of its figures begin with
    REPORTED: ClassVar[bool] = False  # whether `save` writes report.html

    format_version: Literal[1] = 1
    cuefit_version: str = Field(default_factory=lambda: version("cuefit"))

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each table, under the name of the CSV file that `save` writes it to."""
        raise NotImplementedError

    @property
    def failures(self) -> list[str]:
        """What could not be done, and why."""
        return []

    def summary(self) -> str:
        raise NotImplementedError

    def figures(self) -> dict[str, "Figure"]:
        raise NotImplementedError

    def save(self, folder: Folder, *, overwrite: bool = False, figures: bool = True) -> None:
        """Write the tables, the figures and the file that `load` reads: all of them, or none."""
        from cuefit.figures.style import rendered
        from cuefit.report.document import Report

        owned = tuple(f"figures/{name}*.png" for name in self.FIGURES)
        with staged_folder(Path(folder), overwrite=overwrite, marker=self.FILE, owned=owned) as staging:
            (staging / self.FILE).write_text(self.model_dump_json(), encoding="utf-8")
            for name, table in self.tables.items():
                write_csv(table, staging / f"{name}.csv")
            if self.REPORTED:
                Report(self).write(staging / REPORT, figures, staging / "figures")
            for name, figure in self.figures().items() if figures and not self.REPORTED else ():
                (staging / "figures").mkdir(exist_ok=True)
                rendered(figure).save(staging / "figures" / f"{name}.png")

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        from cuefit.report.notebook import result_html

        return result_html(self)

    __str__ = __repr__
