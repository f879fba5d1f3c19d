"""How results keep their trials and their models. These fields are the stored format."""

from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field, PlainSerializer, PlainValidator, model_validator

from cuefit.errors import quoted
from cuefit.model import Model, ModelFields, Plain
from cuefit.table.trials import LIKERT, Range, Trials
from cuefit.trials.summary import ReadTrials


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
        )

    def restore(self) -> Trials:
        columns = {name: pd.Series(cells, dtype=float) for name, cells in self.numbers.items()}
        columns |= {name: pd.Series(cells, dtype="str") for name, cells in self.words.items()}
        places = [np.array(self.files, object)[self.file_of_trial], np.array(self.row_of_trial)]
        table = pd.DataFrame(columns)[self.order].set_axis(pd.MultiIndex.from_arrays(places))
        return ReadTrials(
            table, self.response_range, self.levels, self.set_aside, self.ratings, self.read_with
        )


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
