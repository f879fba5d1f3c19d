"""Reaching under a rotation. Inside cuefit, a reach is the report of one cue whose stimulus is always 0."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from cuefit.errors import InputError
from cuefit.table.trials import Trials
from cuefit.trials.names import ORDER, ROTATION, of_kind, tidy
from cuefit.trials.options import ReadOptions
from cuefit.trials.raw import RawTable
from cuefit.trials.values import numbers_in, yes_or_no

TARGET, REACH = "stim_reach", "resp_reach"
FAR_OFF = 30  # degrees by which no usual cursor misses without a rotation


def is_reaching(table: pd.DataFrame) -> bool:
    return ROTATION in table and of_kind(table, "stim") == [TARGET] and not table[TARGET].any()


def read_reaching(raw: RawTable, options: ReadOptions, width: int | None) -> list[str]:
    """Give a reaching table its cue, and convert its own columns. Returns their names.

    `width` is how many columns the file had, if it is a file.
    """
    if ROTATION not in raw.labels or of_kind(raw.labels, "stim"):
        return []
    # A clamp trial may be empty but for its number, and an instruction screen has none.
    if ORDER in raw.labels:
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


def signed_angles(trials: Trials) -> Trials:
    """Angles that a participant's rows code from 0° to 360° become −180° to 180°, and are counted."""
    if not is_reaching(trials.table) or REACH not in trials.table:
        return trials
    names = [name for name in (REACH, ROTATION, "clamp") if name in trials.table]
    angles, people = trials.table[names], trials.table["participant"].to_numpy()
    if not (angles.to_numpy() > 180).any():
        return trials

    def count(low: float, high: float) -> pd.DataFrame:
        return ((angles > low) & (angles <= high)).groupby(people).transform("sum")

    wrapped = (count(-90, -1e-9) == 0) & (count(270, 360) > count(90, 270))
    # Where any of the angles are large in another way, the unit is not the degree.
    small = count(-90, 90) >= 0.9 * count(-np.inf, np.inf)
    turned = wrapped & (angles > 180) & (angles <= 360)
    turned[~(wrapped | small).all(axis="columns")] = False
    if not (total := int(turned.to_numpy().sum())):
        return trials
    table = trials.table.assign(**{name: angles[name] - 360 * turned[name] for name in names})
    return replace(trials, table=table, set_aside={**trials.set_aside, "360° from angles above 180°": total})


def reaching_doubts(table: pd.DataFrame) -> Iterator[str]:
    """Codings that cannot be undone for certain."""
    rotation, reach = table[[ROTATION, REACH]].dropna().to_numpy(float).T
    if len(reach) < 3:
        return
    if np.cov(rotation, reach)[0, 1] > 0.3 * rotation.std() * reach.std() > 0:
        yield "The reaches follow the rotation, but a reach of 30 must cancel a rotation of −30."
    elif np.median(abs(reach + rotation)) > max(FAR_OFF, 1.5 * abs(rotation).max()):
        yield "The reaches lie far from 0, but each must be a deviation from its target, and not a direction."


def as_written(table: pd.DataFrame) -> pd.DataFrame:
    """A table with the reaching columns as users write them."""
    if not is_reaching(table):
        return table
    return table.drop(columns=TARGET).rename(columns={REACH: "reach"})
