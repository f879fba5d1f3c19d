"""Reports against the levels that were stated for them."""

from dataclasses import replace

import numpy as np

from cuefit.errors import InputError
from cuefit.trials.names import of_kind
from cuefit.trials.table import Trials

ROUNDING = 1e-3  # of the smallest step: 0.3333 is the level 1/3, but 2.5 is neither 2 nor 3
MOST_OFF_LEVEL = 0.05
FEW_STRAYS = 2


def settle(reports: np.ndarray, levels: tuple[float, ...]) -> np.ndarray:
    """`reports`, with those that differ from a level only by rounding made equal to it."""
    steps = np.array(levels)
    nearest = steps[np.searchsorted((steps[1:] + steps[:-1]) / 2, reports)]
    return np.where(np.abs(reports - nearest) <= ROUNDING * np.diff(steps).min(), nearest, reports)


def off_level(reports: np.ndarray, levels: tuple[float, ...]) -> np.ndarray:
    return np.asarray(~np.isnan(reports) & ~np.isin(settle(reports, levels), levels))


def lie_on(reports: np.ndarray, levels: tuple[float, ...]) -> bool:
    """Whether so few reports are off the levels that they can pass for slips."""
    strays, given = off_level(reports, levels).sum(), (~np.isnan(reports)).sum()
    return bool(strays <= max(MOST_OFF_LEVEL * given, min(FEW_STRAYS, given / 2)))


def on_levels(trials: Trials) -> Trials:
    """`trials` with rounding undone. A stray report stays as it is, and many of them are refused."""
    if not trials.levels:
        return trials
    table = trials.table.copy(deep=False)
    for name in of_kind(table, "resp"):
        reports = table[name].to_numpy()
        if not lie_on(reports, trials.levels):
            off = np.flatnonzero(off_level(reports, trials.levels))
            raise InputError(
                f'{trials.place(off[0])}, column "{name}": {reports[off[0]]:g} is not one of the levels, and '
                f"nor are {len(off) - 1:,} more reports. List every level in --levels, declare a code for "
                "no answer with --missing, or use --levels continuous."
            )
        table[name] = settle(reports, trials.levels)
    return replace(trials, table=table)
