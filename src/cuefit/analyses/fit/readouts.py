"""The tables, blocks and methods text of read-outs, and of their differences between conditions."""

from collections.abc import Iterator, Sequence

import pandas as pd
from scipy.special import stdtrit

from cuefit.analyses.summaries import estimate_blocks
from cuefit.optimize.options import FitOptions
from cuefit.record import Fit
from cuefit.views.blocks import Block, Detail, Fold, Notes, Table
from cuefit.wording import listed, shown

DIFFERENCES = "differences"
COLUMNS = ["participant", "model", "readout", "level", "versus", "difference", "lo", "hi"]
MOST_READOUTS, MOST_DIFFERENCES = 24, 12  # rows in the summary


def difference_table(fits: Sequence[Fit]) -> pd.DataFrame:
    rows = [
        (
            fit.participant,
            fit.model,
            x.readout,
            x.level,
            x.versus,
            x.estimate.value,
            x.estimate.low,
            x.estimate.high,
        )
        for fit in fits
        for x in fit.differences
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def readout_blocks(table: pd.DataFrame, fits: Sequence[Fit]) -> list[Block]:
    """Describe one model's read-outs, from their rows of `estimate_table`."""
    if table.empty:
        return []
    title, names = f"Read-outs of {fits[0].model}", table["parameter"].unique()
    table = table.assign(free=table["lo"] != table["hi"])
    first = table["parameter"].isin(names[:MOST_READOUTS])
    rest = [] if first.all() else estimate_blocks(title, table[~first], "fits.csv", heading="read-out")
    meanings = {name: text for fit in fits for name, text in fit.readouts.items() if text}
    return [
        *estimate_blocks(title, table[first], "fits.csv", heading="read-out"),
        Fold(f"... and {len(names) - MOST_READOUTS:,} more, in fits.csv.", rest),
        Notes([f"{name}: {text}" for name, text in meanings.items()]),
        *_differences(difference_table(fits)),
    ]


def _differences(table: pd.DataFrame) -> Iterator[Block]:
    """One person's differences, or a group's means of them with Student's interval."""
    keys, title = ["readout", "level", "versus"], "Differences between conditions (level minus versus)"
    if table["participant"].nunique() > 1:
        title += ", as means over participants"
        finite = table[abs(table["difference"]) < float("inf")]
        means = finite.groupby(keys, sort=False)["difference"].agg(difference="mean", se="sem", people="size")
        half = means["se"] * stdtrit(means["people"] - 1, 0.975)
        table = means.assign(lo=means["difference"] - half, hi=means["difference"] + half).reset_index()
    intervals = [
        f"{shown(low)} to {shown(high)}" if low <= high else "" for low, high in table[["lo", "hi"]].values
    ]
    rows = table.filter([*keys, "difference", "people"]).assign(**{"95% interval": intervals})
    rows = rows.rename(columns={"readout": "read-out"})
    yield Table(title, rows.head(MOST_DIFFERENCES))
    more = f"... and {len(rows) - MOST_DIFFERENCES:,} more, in {DIFFERENCES}.csv."
    yield Fold(more, [Table("", rows.iloc[MOST_DIFFERENCES:])])
    if len(rows) > 1:
        yield Detail(lambda: ["These intervals are not corrected for the number of comparisons."])


def readout_method(fits: Sequence[Fit], effort: FitOptions) -> Iterator[str]:
    meanings = {name: text for fit in fits for name, text in fit.readouts.items()}
    if not meanings:
        return
    names = listed(f"{name} ({text})" if text else name for name, text in meanings.items())
    yield f"These quantities were read from each fit, with any curve including its lapses: {names}."
    if effort.intervals == "bootstrap":
        yield "Their intervals, and those of their differences, come from the same resamples."
        return
    yield "Each one's interval is its range over the parameter values that the data do not reject at 5%."
    if any(fit.differences for fit in fits):
        yield (
            "Intervals for their differences between conditions were recovered from their own intervals and"
            " their correlation (Zou & Donner 2008)."
        )
