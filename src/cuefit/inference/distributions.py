"""Reports beside a fitted model's distribution of them, as a table that a figure has only to draw."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cuefit.inference.evaluate import chances
from cuefit.model import Model
from cuefit.tasks import questions
from cuefit.trials.names import of_kind
from cuefit.trials.table import Trials

MOST_PANELS = 64
BINS = 45
POINTS_A_BIN = 4


def distributions(model: Model, trials: Trials, by: Sequence[str]) -> pd.DataFrame:
    """For each condition and reported cue: the share of reports at each level, or their density.

    Columns: the stimuli and `by`, then `column`, `report`, `width` (of a bin; NaN for levels), `observed`
    and `predicted`. It is empty if there are too many conditions for a panel each.
    """
    keys = [*of_kind(trials.table, "stim"), *by]
    asked = {column: task for column, task in questions(trials).items() if column.startswith("resp_")}
    reported = trials.table[list(asked)].notna().any(axis="columns")
    if not 0 < (~trials.table[reported].duplicated(keys)).sum() <= MOST_PANELS:
        return pd.DataFrame()
    parts = []
    for column, task in asked.items():
        given = trials.table[column].notna().to_numpy()
        rows, counts, choices = trials.table[given], trials.counts[given], task.choices(trials, column)
        condition = rows.groupby(keys, dropna=False, observed=True).ngroup().to_numpy()
        conditions = rows.iloc[np.unique(condition, return_index=True)[1]]
        if task.continuous:
            edges = np.linspace(choices[0], choices[1], BINS + 1)
            fine = np.linspace(choices[0], choices[1], 2 * BINS * POINTS_A_BIN + 1)[1::2]
            width, each = edges[1] - edges[0], POINTS_A_BIN
        else:
            fine, width, each = np.array(choices), np.nan, 1
            edges = np.concatenate([fine[:1], (fine[1:] + fine[:-1]) / 2, fine[-1:]])
        seen = np.histogram2d(
            condition, rows[column], [np.arange(len(conditions) + 1) - 0.5, edges], weights=counts
        )[0]
        shares = seen / np.bincount(condition, counts)[:, None] / np.nan_to_num(width, nan=1)
        grid, reports = (
            conditions.iloc[np.repeat(np.arange(len(conditions)), len(fine))],
            np.tile(fine, len(conditions)),
        )
        predicted = chances(model, trials, grid, column, reports)
        found = {
            "report": reports,
            "width": width,
            "observed": np.repeat(shares, each),
            "predicted": predicted,
        }
        parts.append(grid[keys].assign(column=column, **found))
    return pd.concat(parts, ignore_index=True)
