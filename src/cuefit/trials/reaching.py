"""Reaching under a rotation. Inside cuefit, a reach is the report of one cue whose stimulus is always 0."""

import numpy as np
import pandas as pd

from cuefit.errors import InputError
from cuefit.trials.names import ORDER, ROTATION, of_kind, tidy
from cuefit.trials.options import ReadOptions
from cuefit.trials.raw import RawTable
from cuefit.trials.values import numbers_in, yes_or_no

TARGET, REACH = "stim_reach", "resp_reach"


def is_reaching(table: pd.DataFrame) -> bool:
    return ROTATION in table and of_kind(table, "stim") == [TARGET] and not table[TARGET].any()


def read_reaching(raw: RawTable, options: ReadOptions, width: int | None) -> list[str]:
    """Give a reaching table its cue, and convert its own columns. Returns their names.

    `width` is how many columns the file had, if it is a file.
    """
    if ROTATION not in raw.labels or of_kind(raw.labels, "stim"):
        return []
    if (
        ORDER in raw.labels
    ):  # a clamp trial may be empty but for its number, and an instruction screen has none
        texts = raw.cells[[name for name in (ORDER, ROTATION, "reach") if name in raw.labels]]
        raw.keep(texts.notna().any(axis="columns").to_numpy(), "rows with no stimulus")
    converted = [name for name in (ROTATION, "clamp", "feedback") if name in raw.labels]
    for name in converted:
        raw.cells[name] = (yes_or_no if name == "feedback" else numbers_in)(name, raw[name], options)
    if "clamp" in raw.labels:
        both = (raw.cells["clamp"].fillna(0) != 0) & raw.cells[ROTATION].notna()
        remedy = 'It is the error shown on a trial whose rotation is empty. If not, add --drop "{column}".'
        raw["clamp"].refuse(both.to_numpy(), "stands beside a rotation", remedy)
    if width and "reach" in raw.labels and ORDER not in [*raw.labels, *map(tidy, options.drop)]:
        raw["reach"].refuse(
            raw.cells[[ROTATION, "reach"]].isna().all(axis="columns").to_numpy(),
            "beside an empty rotation may be a missed error-clamp trial, or no trial at all",
            "Name the column that numbers the trials with --column trial=NAME, or use --where.",
        )
    if width == 1 + ("reach" in raw.labels):
        _refuse_blank_lines(raw)
    raw.put(TARGET, np.zeros(len(raw.cells)), "target")
    if "reach" in raw.labels and REACH not in raw.labels:
        reach = raw.pop("reach")
        raw.put(REACH, reach.cells, reach.label)
    return converted


def _refuse_blank_lines(raw: RawTable) -> None:
    """With no other column, an unanswered clamp trial looks like a blank line, which reading skips."""
    clamped, skipped = raw.cells[ROTATION].isna().to_numpy(), np.diff(raw.cells.index) > 1
    if "reach" not in raw.labels or (skipped & (clamped[1:] | clamped[:-1])).any():
        raise InputError(
            f"{raw.file}: a blank line here could be an error-clamp trial, whose rotation is empty. Add a"
            ' column "trial" that numbers the trials.'
        )


def as_written(table: pd.DataFrame) -> pd.DataFrame:
    """A table with the reaching columns as users write them."""
    if not is_reaching(table):
        return table
    return table.drop(columns=TARGET).rename(columns={REACH: "reach"})
