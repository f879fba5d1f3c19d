"""Trials that were run and then filtered out. They are not scored, but they teach an observer that learns."""

import numpy as np
import pandas as pd

from cuefit.trials.names import ORDER, of_kind
from cuefit.trials.options import ReadOptions
from cuefit.trials.raw import CellError, RawTable
from cuefit.trials.reaching import REACH, read_reaching
from cuefit.trials.screens import raw_answers
from cuefit.trials.values import convert, meanings_of


def were_run(left_out: RawTable, kept: RawTable, options: ReadOptions) -> pd.DataFrame:
    """Those of one file's filtered rows that are trials, as values and without their answers.

    A filter may also be there to drop instruction screens, or a trial's other rows. So a row counts only if
    it can be read, and has a number of its own among the trials or, if these have no numbers, an answer.
    """
    answers = raw_answers(left_out, options)
    answered = left_out.cells[answers].notna().any(axis="columns")
    # `previous` may ask for them. They are blanked once it has them.
    numbers = {
        name: left_out[name].parse(meanings_of(name, left_out[name], options))[0]
        for name in answers
        if options.previous
    }
    given = pd.DataFrame(numbers, left_out.cells.index)
    for name in [name for name in left_out.labels if name in answers or name not in kept.labels]:
        left_out.pop(name)
    table = _readable(left_out, options).join(given.rename(columns={"reach": REACH}))
    table = table[table["participant"].isin(kept.cells["participant"].unique())]
    for name in table.columns.intersection(kept.cells.select_dtypes("number").columns):
        table[name] = pd.to_numeric(table[name], errors="coerce")
    table = table.dropna(subset=of_kind(table, "stim"), how="all")
    if ORDER in table and kept[ORDER].is_numeric:
        return table.loc[_in_sequence(table, kept.cells)]
    return table[answered[table.index]]


def _readable(raw: RawTable, options: ReadOptions) -> pd.DataFrame:
    while True:
        attempt = raw.copy()
        try:
            done = read_reaching(attempt, options, width=None)
            attempt.update(
                {name: convert(name, attempt[name], options) for name in attempt.labels if name not in done}
            )
            return attempt.cells
        except CellError as bad:
            raw.cells = raw.cells.drop(bad.rows)


def _in_sequence(left_out: pd.DataFrame, kept: pd.DataFrame) -> np.ndarray:
    """The rows that fill gaps in a run of rising trial numbers, of which some trial is kept."""
    parts = [part[["participant", ORDER]].assign(kept=part is kept) for part in (kept, left_out)]
    both = pd.concat(parts).dropna().sort_index()
    falls = both.groupby("participant")[ORDER].diff() < 0
    both["run"] = falls.groupby(both["participant"]).cumsum()
    both = both[both.groupby(["participant", "run"])["kept"].transform("any")]
    once = both.sort_values("kept", ascending=False, kind="stable").drop_duplicates(
        ["participant", "run", ORDER]
    )
    return np.sort(once.index[~once["kept"]].to_numpy())
