"""Results that are saved and loaded, and how they keep trials and models. Fields are the stored format."""

import json
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, ConfigDict, Field, PlainSerializer, PlainValidator, model_validator

from cuefit import figures as drawing
from cuefit.analyses.migration import with_conditions_renamed
from cuefit.errors import InputError, plain_validation, quoted
from cuefit.model import Model, ModelFields, Plain
from cuefit.output import PathName, files_in, staged_folder, write_csv
from cuefit.table.trials import LIKERT, Range, Trials
from cuefit.trials.summary import ReadTrials
from cuefit.views import REPORT
from cuefit.views.blocks import Drawn
from cuefit.views.described import Described
from cuefit.views.report import Report


class StoredTrials(Plain):
    numbers: dict[str, list[float | None]]
    words: dict[str, list[str | None]]
    order: list[str]
    files: list[str]
    file_of_trial: list[int]
    row_of_trial: list[int]
    response_range: Range | None
    levels: tuple[float, ...] | None
    set_aside: dict[str, int]
    ratings: tuple[int, int] = LIKERT
    read_with: dict[str, Any] = Field(default_factory=dict)
    period: float | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        columns = self.numbers | self.words
        if missing := {"participant", *self.order} - columns.keys() or {"participant"} - {*self.order}:
            raise ValueError(f"the trials have no column {quoted(sorted(missing))}")
        if len({len(cells) for cells in [self.file_of_trial, self.row_of_trial, *columns.values()]}) > 1:
            raise ValueError("the trials' columns differ in length")
        if not {*self.file_of_trial} <= {*range(len(self.files))}:
            raise ValueError("a trial has no file")
        return self

    @classmethod
    def of(cls, trials: Trials) -> Self:
        numbers = trials.table.select_dtypes(["number", "bool"])
        words = trials.table.drop(columns=numbers.columns)
        file_of_trial, files = pd.factorize(trials.table.index.get_level_values(0))
        return cls(
            numbers=_lists(numbers.astype(float)),
            words=_lists(words.astype("str")),
            order=list(trials.table),
            files=list(files),
            file_of_trial=file_of_trial.tolist(),
            row_of_trial=trials.table.index.get_level_values(1).tolist(),
            response_range=trials.response_range,
            levels=trials.levels,
            set_aside=dict(trials.set_aside),
            ratings=trials.ratings,
            read_with=dict(trials.read_with),
            period=trials.period,
        )

    def restore(self) -> Trials:
        columns = {name: pd.Series(cells, dtype=float) for name, cells in self.numbers.items()}
        columns |= {name: pd.Series(cells, dtype="str") for name, cells in self.words.items()}
        places = [np.array(self.files, object)[self.file_of_trial], np.array(self.row_of_trial)]
        table = pd.DataFrame(columns)[self.order].set_axis(pd.MultiIndex.from_arrays(places))
        return ReadTrials(
            table,
            self.response_range,
            self.levels,
            self.set_aside,
            self.ratings,
            self.read_with,
            period=self.period,
        )


class Result(Described, Plain):
    """A result that can be printed, saved to a folder, and loaded again."""

    model_config = ConfigDict(serialize_by_alias=True, defer_build=True)
    FILE: ClassVar[str]
    FIRST_WITH_ORDER: ClassVar[int] = 3  # the format from which `order` is an answer
    format_version: int = 3  # a later format only adds fields with defaults
    cuefit_version: str = Field(default_factory=lambda: version("cuefit"))
    files: tuple[str, ...] | None = None  # that were saved with this one

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            content = json.loads(path.read_bytes())
        except OSError as error:
            raise InputError(f'"{path}" cannot be read: {error.strerror}.') from None
        except ValueError:
            raise InputError(f'"{path}" is not a file of cuefit\'s results, or is damaged.') from None
        latest = cls.model_fields["format_version"].default
        stored = content.pop("format_version", 1) if isinstance(content, dict) else latest
        if stored not in range(1, latest + 1):
            raise InputError(f'"{path}" was written by a later cuefit. Upgrade cuefit to open it.')
        if stored < cls.FIRST_WITH_ORDER:
            content = with_conditions_renamed(content)
        with plain_validation(f"{path} is damaged"):
            return cls.model_validate(content)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each table, under the name of the CSV file that it is saved as."""
        raise NotImplementedError

    @property
    def failures(self) -> list[str]:
        """What could not be done, and why."""
        return []

    def figures(self) -> Drawn:
        """The Matplotlib figures, by name."""
        raise NotImplementedError

    def save(self, folder: PathName, *, overwrite: bool = False, figures: bool = True) -> None:
        """Write the tables, the figures, any report and the file that `load` reads: all of them, or none.

        Parameters
        ----------
        folder : path
            Where they go. Other files there are left alone.
        overwrite : bool
            Replace earlier results.
        figures : bool
            Draw the figures.

        Examples
        --------
        >>> fits.save("results", overwrite=True)
        """
        earlier = _files_saved_with(Path(folder, self.FILE))
        with staged_folder(Path(folder), overwrite=overwrite, marker=self.FILE, earlier=earlier) as staging:
            self._write_tables(staging)
            if self.REPORT_TITLE:
                Report(self).write(staging / REPORT, figures, staging / "figures")
            elif figures:
                for name, figure in self.figures().items():
                    drawing.save_figure(figure, staging / "figures" / f"{name}.png")
            listed = self.updated(files=tuple(files_in(staging)))
            (staging / self.FILE).write_text(listed.model_dump_json(), encoding="utf-8")

    def _write_tables(self, folder: Path) -> None:
        for name, table in self.tables.items():
            write_csv(table, folder / f"{name}.csv")


def _files_saved_with(result: Path) -> list[str] | None:
    """The files that a saved result lists, or None if there is no such result or it is too old to."""
    try:
        return list(map(str, json.loads(result.read_bytes())["files"]))
    except (OSError, ValueError, LookupError, TypeError):
        return None


def arguments_for(options: type[Plain], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Pick a function's `arguments` that are fields of `options`, to save listing them again."""
    return {name: arguments[name] for name in options.model_fields}


def _lists(table: pd.DataFrame) -> dict[str, list[Any]]:
    return {
        str(name): cells.astype(object).where(cells.notna(), None).tolist() for name, cells in table.items()
    }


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
