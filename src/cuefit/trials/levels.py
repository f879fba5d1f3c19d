"""Reports against the levels that were stated for them."""

from dataclasses import replace

import numpy as np

from cuefit.circle import wrapped
from cuefit.errors import InputError
from cuefit.table.heaping import MOST_JITTER
from cuefit.table.scale import ResponseScale
from cuefit.table.trials import Trials
from cuefit.trials.names import of_kind

MOST_OFF_LEVEL = 0.05
FEW_STRAYS = 2


def lie_on(reports: np.ndarray, scale: ResponseScale) -> bool:
    """Whether so few reports are off the levels that they can pass for slips."""
    strays, given = scale.off_level(reports).sum(), (~np.isnan(reports)).sum()
    return bool(strays <= max(MOST_OFF_LEVEL * given, min(FEW_STRAYS, given / 2)))


def on_levels(trials: Trials) -> Trials:
    """`trials` with rounding and jitter undone. A stray report stays as it is, and many are refused."""
    if not trials.levels:
        return trials
    table, exact = trials.table.copy(deep=False), ResponseScale.of_levels(trials.levels)
    exact = replace(exact, period=trials.period)
    clicked = replace(exact, jitter=2 * MOST_JITTER * np.diff(exact.levels).min())
    for name in of_kind(table, "resp"):
        reports = table[name].to_numpy()
        scale = exact if lie_on(reports, exact) else clicked
        if not lie_on(reports, scale):
            off = np.flatnonzero(exact.off_level(reports))
            raise InputError(
                f'{trials.place(off[0])}, column "{name}": {reports[off[0]]:g} is not one of the levels, and '
                f"nor are {len(off) - 1:,} more reports. List every level in --levels, declare a code for "
                "no answer with --missing, or use --levels continuous."
            )
        table[name] = wrapped(scale.settled(reports), trials.period, reports)
    return replace(trials, table=table)
