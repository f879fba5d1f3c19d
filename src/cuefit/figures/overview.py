"""Figures of a whole study: the comparison of models, the estimates, and bias against disparity."""

from collections.abc import Sequence
from itertools import cycle
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from cuefit.figures.fit import few_conditions
from cuefit.figures.style import COLOURS, MARKERS, Grid, label
from cuefit.inference.record import Fit
from cuefit.results.bias import bias_table
from cuefit.results.fits import Fits
from cuefit.trials.names import of_kind


def comparison_figures(table: pd.DataFrame) -> dict[str, Figure]:
    """From `Fits.table`."""
    bic = table.pivot_table("bic", "participant", "model", sort=False)
    behind = bic.sub(bic.min(axis="columns"), axis="index")
    grid = Grid(1, 1, panel=(7, 2.7), gap=(0.8, 0.5), least_width=10.2, centred=False)
    axes, handles = grid.add(0, 0), []
    for at, (name, colour, marker) in enumerate(zip(behind, cycle(COLOURS), cycle(MARKERS))):
        x = np.arange(len(behind)) + 0.5 * ((at + 0.5) / behind.shape[1] - 0.5)
        handles += axes.plot(x, behind[name], marker, color=colour, ms=5 if len(behind) < 40 else 2.5)
    axes.set_yscale("symlog", linthresh=10, linscale=0.7)
    axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
    axes.set_ylim(-1.5, max(12, 1.5 * behind.max().max()))
    axes.set_ylabel("ΔBIC from the person's best model", fontsize=9)
    axes.grid(axis="y", color="0.92")
    name_people(axes, list(behind.index))
    axes.set_xlabel("participant", fontsize=9)
    grid.caption("Model comparison for each participant", "The model at 0 is the best one for that person.")
    grid.legend_beside(axes, handles, list(map(label, behind)))
    return {"comparison": grid.figure}


def estimate_figures(records: Sequence[Fit]) -> dict[str, Figure]:
    """One model's free parameters across participants."""
    rows = [
        (fit.participant, name, found.value, found.low, found.high, name not in fit.diagnostics.undetermined)
        for fit in records
        for name, found in fit.estimates.items()
        if found.bounds
    ]
    table = pd.DataFrame(rows, columns=["participant", "parameter", "value", "lo", "hi", "determined"])
    return {"estimates": draw_estimates(table, f"Estimates of {records[0].model}")} if rows else {}


def draw_estimates(table: pd.DataFrame, title: str) -> Figure:
    """Columns: `participant`, `parameter`, `value`, `lo`, `hi` and `determined`."""
    people, panels = pd.Index(table["participant"].unique()), table.groupby("parameter", sort=False)
    columns = min(len(panels), 3 if len(panels) in (5, 6, 9) else 4)
    grid = Grid(ceil(len(panels) / columns), columns, panel=(2.15, 1.4), gap=(0.6, 0.75), least_width=7)
    for number, (name, part) in enumerate(panels):
        axes = grid.add(*divmod(number, columns))
        sure, open_ended = part[part["determined"]], part[~part["determined"]]
        for rows, colour, face in ((sure, COLOURS[0], COLOURS[0]), (open_ended, "0.6", "white")):
            x = people.get_indexer(pd.Index(rows["participant"]))
            axes.vlines(x, rows["lo"], rows["hi"], color=colour, lw=1)
            axes.plot(x, rows["value"], "o", color=colour, markerfacecolor=face, ms=3.5)
            if rows is sure and len(sure):  # an interval that runs to a bound must not flatten the others
                axes.update_datalim([(0, value) for value in part["value"]])
                axes.set_ylim(axes.get_ylim())
        name_people(axes, list(people), room=30)
        axes.set_title(str(name)[:36], fontsize=9, parse_math=False)
    key = "A point for each participant, with its 95% interval."
    grid.caption(title, key + " Hollow: not determined by the data." * (not table["determined"].all()))
    return grid.figure


def name_people(axes: Axes, people: Sequence[str], room: int = 90) -> None:
    """As many names along the axis as fit in `room` characters."""
    names = [name if len(name) <= 10 else f"…{name[-9:]}" for name in people]
    step = ceil(len(names) * (max(map(len, names)) + 1) / room)
    axes.set_xticks(range(0, len(names), step), names[::step], parse_math=False)
    axes.set_xlim(-0.7, len(names) - 0.3)


def bias_figures(fits: Fits) -> dict[str, Figure]:
    table = bias_table(fits, few_conditions(fits.trials, of_kind(fits.trials.table, "condition")))
    if table.empty:
        return {}
    panels, conditions = table.groupby(["cue", "toward"]), sorted(set(table["condition"]))
    columns, styles = (
        min(len(panels), 2),
        dict(zip(conditions, zip(cycle(COLOURS), cycle(MARKERS)), strict=False)),
    )
    width = columns * 4.2 + 0.2 + 1.8 * any(conditions)
    grid = Grid(ceil(len(panels) / columns), columns, (3.4, 2.5), (0.8, 0.9), max(width, 7), centred=False)
    handles = {}
    for number, ((cue, toward), part) in enumerate(panels):
        axes = grid.add(*divmod(number, columns))
        for condition, rows in part.groupby("condition"):
            x, (colour, marker) = rows["disparity"], styles[str(condition)]
            axes.plot(x, rows["predicted"], color=colour, lw=1.4, marker="_" * (len(rows) == 1), ms=16)
            handles[str(condition)] = axes.errorbar(
                x, rows["bias"], rows["bias_se"].fillna(0), fmt=marker, ms=4, lw=0.8, color=colour
            )[0]
        axes.axhline(0, color="0.8", lw=0.8, zorder=0)
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.set_xlim(0, 1.08 * part["disparity"].max())
        axes.set_title(f"{label(cue)} toward {label(toward)}", fontsize=9, parse_math=False)
        axes.set_xlabel("size of the disparity", fontsize=9)
        axes.set_ylabel("bias, as a share of the disparity", fontsize=9)
    if any(conditions):
        grid.legend_beside(grid.figure.axes[columns - 1], list(handles.values()), list(map(label, handles)))
    over = "participants" if table["participants"].max() > 1 else "trials"
    grid.caption(
        "Bias against disparity", f"Points: data, ± SE over {over}. Lines: each person's best model."
    )
    return {"bias": grid.figure}
