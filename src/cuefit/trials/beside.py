"""Results for each trial, set beside the rows and columns that the user gave."""

from collections.abc import Collection, Sequence
from pathlib import PurePath

import numpy as np
import pandas as pd

from cuefit.table.trials import Trials
from cuefit.table.written import WrittenFile
from cuefit.trials.frames import NAME as FRAME
from cuefit.trials.names import tidy
from cuefit.trials.options import ReadOptions
from cuefit.trials.raw import RawTable
from cuefit.trials.reaching import as_written


def written_file(raw: RawTable, options: ReadOptions) -> WrittenFile:
    """Keep a file's cells as they are before any step of reading."""
    cells = raw.cells.set_axis(list(raw.labels.values()), axis="columns")
    if len(cells):
        rows = pd.RangeIndex(cells.index.min(), cells.index.max() + 1).difference(list(raw.blank_lines))
        cells = cells if len(rows) == len(cells) or cells.index.has_duplicates else cells.reindex(rows)
    named = [at for at, label in enumerate(cells.columns) if tidy(label) in options.participant_sources]
    return WrittenFile(cells, cells.iloc[:, named] if named else None)


def beside(trials: Trials, results: pd.DataFrame) -> pd.DataFrame:
    """Give the user's rows and columns with `results`, which has a row for each row of `trials.table`.

    A row that is no trial has empty results. Where the user's rows are not at hand, or each holds several
    trials, the table's own stand in, with the number of the row that each came from.
    """
    table, written = trials.table, trials.written
    files = table.index.get_level_values(0)
    if written is None or table.index.has_duplicates:
        given = _apart(as_written(table), ["row", *results.columns]).reset_index(drop=True)
        given.insert(0, "row", table.index.get_level_values(1))
        return _joined(given, results.reset_index(drop=True), list(files))
    whose = table["participant"]
    results, parts = results.set_axis(table.index), []
    for file, (cells, people) in written.files.items():
        own, mine = results[files == file].droplevel(0), whose[files == file].droplevel(0)
        if written.participant is not None:
            cells = cells[_of_participant(cells.index, people, mine.index)]
        if file != FRAME and "participant" not in map(tidy, cells.columns):
            known = mine.iloc[0] if people is None and mine.nunique() == 1 else mine.reindex(cells.index)
            cells = pd.concat([pd.Series(known, cells.index, "str", "participant"), cells], axis="columns")
        if len(cells):
            parts.append((file, _apart(cells, results.columns), own.reindex(cells.index)))
    return _joined(
        pd.concat([cells for _, cells, _ in parts], ignore_index=True),
        pd.concat([own for _, _, own in parts], ignore_index=True),
        [file for file, cells, _ in parts for _ in range(len(cells))],
    )


def _of_participant(rows: pd.Index, people: pd.DataFrame | None, kept: pd.Index) -> np.ndarray:
    """Choose the rows of the person whose trials are `kept`. A row with no name goes with the one above."""
    if people is None:
        return np.full(len(rows), len(kept) > 0)
    names = pd.MultiIndex.from_frame(people.astype("str").replace("", None).ffill().bfill())
    return np.asarray(names.isin(names[rows.isin(kept)]))


def _apart(cells: pd.DataFrame, taken: Collection[str]) -> pd.DataFrame:
    """Rename the columns whose names are taken, by a result or by an earlier column."""
    names: list[str] = []
    for name in cells.columns:
        while name in taken or name in names:
            name = f"original_{name}"
        names.append(name)
    return cells.set_axis(names, axis="columns")


def _joined(given: pd.DataFrame, results: pd.DataFrame, files: Sequence[str]) -> pd.DataFrame:
    if len(paths := set(files)) > 1:
        short = {path: PurePath(path).name for path in paths}
        names = list(map(short.get, files)) if len(set(short.values())) == len(paths) else files
        given.insert(0, "source_file" if "file" in given else "file", names, allow_duplicates=True)
    return pd.concat([given, results], axis="columns")
