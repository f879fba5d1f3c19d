"""The results folder, and the format of results.json."""

import json
import re
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from pydantic import Field

from cuefit.errors import InputError, plain_validation
from cuefit.inference.effort import Effort
from cuefit.inference.record import Fit
from cuefit.model import Model, ModelFields, Plain
from cuefit.observers import learns
from cuefit.output import staged_folder, write_csv
from cuefit.results.fits import Fits
from cuefit.trials.table import LIKERT, Range, Trials

FORMAT_VERSION = 2  # it adds fields with defaults, so format 1 is read as it is
RESULTS, REPORT = "results.json", "report.html"
FIGURES = tuple(f"figures/{kind}-*.png" for kind in ("distributions", "curves", "course", "shapes"))
STATES = "states.csv"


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
        )

    def restore(self) -> Trials:
        columns = {name: pd.Series(cells, dtype=float) for name, cells in self.numbers.items()}
        columns |= {name: pd.Series(cells, dtype="str") for name, cells in self.words.items()}
        places = [np.array(self.files, object)[self.file_of_trial], np.array(self.row_of_trial)]
        table = pd.DataFrame(columns)[self.order].set_axis(pd.MultiIndex.from_arrays(places))
        return Trials(table, self.response_range, self.levels, self.set_aside, self.ratings)


class Stored(Plain):
    format_version: int
    cuefit_version: str
    models: tuple[ModelFields, ...]
    effort: Effort
    fits: Annotated[tuple[Fit, ...], Field(min_length=1)]
    trials: StoredTrials


def _lists(table: pd.DataFrame) -> dict[str, list[Any]]:
    return {
        str(name): cells.astype(object).where(cells.notna(), None).tolist() for name, cells in table.items()
    }


def save(fits: Fits, folder: Path, overwrite: bool, figures: bool) -> None:
    from cuefit.report.document import Report

    stored = Stored(
        format_version=FORMAT_VERSION,
        cuefit_version=version("cuefit"),
        models=fits.models,
        effort=fits.effort,
        fits=fits.records,
        trials=StoredTrials.of(fits.trials),
    )
    with staged_folder(folder, overwrite=overwrite, marker=RESULTS, owned=(*FIGURES, STATES)) as staging:
        write_csv(fits.table, staging / "fits.csv")
        if learners := [model.label for model in fits.models if learns(model.name)]:
            learned = [each for each in fits.records if each.model in learners and not each.failure]
            tables = [fits.states(each.participant, each.model).assign(model=each.model) for each in learned]
            write_csv(pd.concat(tables) if tables else pd.DataFrame(), staging / STATES)
        (staging / RESULTS).write_text(stored.model_dump_json(), encoding="utf-8")
        Report(fits).write(staging / REPORT, figures, staging / "figures")


def file_stems(names: Iterable[str]) -> list[str]:
    """Parts of file names that are safe everywhere, and differ even where letter case does not count."""
    stems: dict[str, str] = {}
    for name in names:
        stem = safe = re.sub(r"[^\w-]+", "_", name)[:50]
        copy = 1
        while stem.casefold() in stems:
            copy += 1
            stem = f"{safe}~{copy}"
        stems[stem.casefold()] = stem
    return list(stems.values())


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f'"{path}" cannot be read: {error.strerror}.') from None
    except ValueError:
        raise InputError(f'"{path}" is not a file of cuefit\'s results, or is damaged.') from None


def load(path: Path) -> Fits:
    """The results.json that `cuefit fit` or `Fits.save` wrote."""
    content = read_json(path)
    if isinstance(content, dict) and content.get("format_version", 1) not in range(1, FORMAT_VERSION + 1):
        raise InputError(f'"{path}" was written by a later cuefit. Upgrade cuefit to open it.')
    with plain_validation(str(path)):
        stored = Stored.model_validate(content)
    models = tuple(Model.model_construct(**dict(fields)) for fields in stored.models)
    return Fits(models, stored.trials.restore(), stored.fits, stored.effort)
