"""Reports beside a fitted model's distribution of them, as a table that a figure has only to draw."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cuefit.model import Model
from cuefit.prediction.curves import Missed, most_missed
from cuefit.prediction.evaluate import chances
from cuefit.table.scale import ResponseScale
from cuefit.table.trials import Trials
from cuefit.tasks import questions
from cuefit.trials.names import of_kind, subject_of

MOST_PANELS = 64
BINS = 45
POINTS_A_BIN = 4


def distributions(model: Model, trials: Trials, by: Sequence[str], missed: Missed) -> pd.DataFrame:
    """For each condition and reported cue: the share of reports at each level, or their density.

    Columns: the stimuli and `by`, then `column`, `report`, `width` (of a bin; NaN for levels), `observed`,
    `predicted` and `missed`. It is empty if there are too many conditions for a panel each.
    """
    keys = [*of_kind(trials.table, "stim"), *by]
    asked = {column: task for column, task in questions(trials).items() if task.on_scale}
    reported = trials.table[list(asked)].notna().any(axis="columns")
    if not 0 < (~trials.table[reported].duplicated(keys)).sum() <= MOST_PANELS:
        return pd.DataFrame()
    parts = []
    for column, task in asked.items():
        given = trials.table[column].notna().to_numpy()
        rows, counts, choices = trials.table[given], trials.counts[given], task.choices(trials, column)
        condition = rows.groupby(keys, dropna=False, observed=True).ngroup().to_numpy()
        conditions = rows.iloc[np.unique(condition, return_index=True)[1]]
        scale = trials.scale(subject_of(column))
        if task.continuous:
            edges = _edges(scale)
            fine = np.linspace(edges[0], edges[-1], 2 * (len(edges) - 1) * POINTS_A_BIN + 1)[1::2]
            width, each = edges[1] - edges[0], POINTS_A_BIN
        else:
            fine, width, each = np.array(choices), np.nan, 1
            edges = np.concatenate([fine[:1], scale.borders, fine[-1:]])
        seen = np.histogram2d(
            condition,
            scale.settled(rows[column].to_numpy()),
            [np.arange(len(conditions) + 1) - 0.5, edges],
            weights=counts,
        )[0]
        shares = seen / np.bincount(condition, counts)[:, None] / np.nan_to_num(width, nan=1)
        grid = conditions.iloc[np.repeat(np.arange(len(conditions)), len(fine))]
        reports = np.tile(fine, len(conditions))
        predicted = chances(model, trials, grid, column, reports).reshape(len(conditions), -1, each)
        for heap in scale.heaps if task.continuous else ():  # its whole chance falls in one bin
            at = np.clip(np.searchsorted(edges, heap, "right") - 1, 0, len(edges) - 2)
            predicted[:, at] += (
                chances(model, trials, conditions, column, heap)[:, None] * scale.width / width
            )
        worst = np.bincount(condition, counts * missed[column][given]) if column in missed else 0
        panels = {
            "report": reports,
            "width": width,
            "observed": np.repeat(shares, each),
            "predicted": predicted.ravel(),
            "missed": np.repeat(worst / np.bincount(condition, counts), len(fine)),
        }
        shown = {name: scale.on_turn(grid[name].to_numpy()) for name in of_kind(keys, "stim")}
        parts.append(grid[keys].assign(**shown, column=column, **panels))
    return most_missed(pd.concat(parts, ignore_index=True))


def _edges(scale: ResponseScale) -> np.ndarray:
    """Give the edges of the bins. Each holds equally many of the steps of a rounded scale."""
    if not scale.rounded:
        return np.linspace(scale.low, scale.high, BINS + 1)
    width = scale.width * np.ceil((scale.high - scale.low) / scale.width / BINS)
    return np.arange(scale.low - scale.width / 2, scale.high + width, width)
