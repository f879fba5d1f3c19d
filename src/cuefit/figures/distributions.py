"""A panel for each condition, with the reports as bars and the prediction as a line."""

from collections.abc import Mapping
from math import ceil, sqrt
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from cuefit.figures.style import MISFIT, Grid, colours_of, label
from cuefit.trials.names import subject_of

WIDTH, HEIGHT = 1.9, 1.05  # of a panel, in inches


def draw_distributions(table: pd.DataFrame, title: str) -> Figure:
    """A column of panels is one Axes, whose y is in inches, since each Axes is slow to make and to draw."""
    keys = list(table.columns[: table.columns.get_loc("column")])
    colours = colours_of(table["column"].unique())
    panels = table.groupby(keys, dropna=False, observed=True)
    conditions, which = panels.size().index.to_frame(index=False), panels.ngroup().to_numpy()
    rows, columns = _cells(conditions).T
    gap = 0.2 + 0.13 * ceil(len(keys) / 2)
    grid = Grid(rows.max() + 1, columns.max() + 1, (WIDTH, HEIGHT), (0.2, gap), least_width=7.5)
    floors = -rows * (HEIGHT + gap)
    peaks = panels[["observed", "predicted"]].max().max(axis="columns").to_numpy()
    table = table.assign(floor=floors[which], stretch=HEIGHT / 1.08 / peaks[which])
    low, high = table["report"].min(), table["report"].max()
    levels = np.unique(table.loc[table["width"].isna(), "report"])
    margin = np.diff(levels).min() / 2 if len(levels) else 0.02 * (high - low)
    ticks = MaxNLocator(5, integer=high - low > 1).tick_values(low, high)
    low, high = low - margin, high + margin
    for column in np.unique(columns):
        mine = columns == column
        axes = grid.add(rows[mine].max(), column, rows=rows[mine].max() + 1)
        axes.set(xticks=ticks, yticks=[], xlim=(low, high), ylim=(floors[mine].min(), HEIGHT))
        axes.spines["left"].set_visible(False)
        axes.hlines(floors[mine], low, high, color="black", linewidth=0.8, zorder=2.5, clip_on=False)
        for floor in floors[mine & panels["missed"].any().to_numpy()]:
            axes.axhspan(floor, floor + HEIGHT, color=MISFIT, alpha=0.35, lw=0, zorder=0)
        _draw_reports(axes, table[mine[which]], colours)
        for name, colour in colours.items():
            stimuli = conditions[f"stim_{subject_of(name)}"].to_numpy()
            seen = mine & (stimuli > low) & (stimuli < high)
            axes.plot(stimuli[seen], floors[seen], "^", ms=5, color=colour, clip_on=False)
        for floor, condition in zip(floors[mine], conditions[mine].to_dict("records"), strict=True):
            place = (low + high) / 2, floor + HEIGHT + 0.04
            axes.text(*place, _title(condition), fontsize=8, ha="center", parse_math=False)
    key = "Bars: data. Lines: model. Triangles: stimuli. Each panel has its own height."
    grid.legend({f"{subject_of(name)} report": colour for name, colour in colours.items()})
    grid.figure.supxlabel("Report", fontsize=9, y=0.1 / grid.figure.get_figheight())
    return grid.captioned(title, key, any(table["missed"]))


def _draw_reports(axes: Axes, table: pd.DataFrame, colours: dict[str, str]) -> None:
    numbers = table[["report", "observed", "predicted", "width", "floor", "stretch"]].to_numpy(float)
    names, bars, fills = table["column"].to_numpy(), [], []
    for panel in table.groupby("floor").indices.values():
        reported = list(dict.fromkeys(names[panel]))
        for number, name in enumerate(reported):
            x, observed, predicted, width, floor, stretch = numbers[panel][names[panel] == name].T
            step, continuous = np.diff(x).min(), not np.isnan(width).any()
            half = step / 2 if continuous else 0.4 * step / len(reported)
            x = x if continuous else x + (2 * number + 1 - len(reported)) * half
            corners = np.add.outer(x, [-half, -half, half, half]), np.outer(stretch * observed, [0, 1, 1, 0])
            bars.append(np.column_stack([corners[0].ravel(), floor[0] + corners[1].ravel()]))
            fills.append(colours[name])
            marker = "" if continuous else "o"
            axes.add_artist(Line2D(x, floor + stretch * predicted, lw=1.2, c=fills[-1], marker=marker, ms=3))
    axes.add_collection(PolyCollection(bars, facecolors=fills, alpha=0.35, linewidths=0, snap=False), False)


def _title(condition: Mapping[Any, Any]) -> str:
    words = [f"{name.removeprefix('stim_')} {label(x)}" for name, x in condition.items() if x == x]
    return "\n".join(", ".join(words[start : start + 2]) for start in range(0, len(words), 2))


def _cells(conditions: pd.DataFrame) -> np.ndarray:
    """The (row, column) of each panel: a grid of one stimulus by the rest, if that leaves few holes."""
    count, (first, *rest) = len(conditions), conditions.columns
    if rest:
        rows = conditions.groupby(first, dropna=False).ngroup().to_numpy()
        columns = conditions.groupby(rest, dropna=False, observed=True).ngroup().to_numpy()
        if (rows.max() + 1) * (columns.max() + 1) <= 1.5 * count and max(rows.max(), columns.max()) < 9:
            return np.column_stack([rows, columns])
    return np.column_stack(np.divmod(np.arange(count), ceil(sqrt(count))))
