"""A panel for each condition, with the reports as bars and the prediction as a line."""

from math import ceil, sqrt
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator

from cuefit.figures.style import COLOURS, Grid, label
from cuefit.trials.names import subject_of


def draw_distributions(table: pd.DataFrame, title: str) -> Figure:
    keys = list(table.columns[: table.columns.get_loc("column")])
    colours = dict(zip(table["column"].unique(), COLOURS, strict=False))
    dimensions = table.groupby("column")["report"].agg(["min", "max"])
    panels = dict(list(table.groupby(keys, dropna=False, observed=True)))
    cells = _cells(pd.DataFrame(list(panels), columns=keys))
    rows, columns = cells.max(axis=0) + 1
    grid = Grid(
        rows, columns, panel=(1.9, 1.05), gap=(0.2, 0.2 + 0.13 * ceil(len(keys) / 2)), least_width=7.5
    )
    low, high = dimensions["min"].min(), dimensions["max"].max()
    margin = (high - low) * (0.12 if table["width"].isna().any() else 0.02)
    ticks = [
        t
        for t in MaxNLocator(5, integer=high - low > 1).tick_values(low, high)
        if low - margin < t < high + margin
    ]
    for (row, column), (key, panel) in zip(cells, panels.items(), strict=True):
        axes = grid.add(row, column)
        condition: dict[str, Any] = dict(zip(keys, key, strict=True))
        for number, (name, part) in enumerate(panel.groupby("column", sort=False)):
            _draw_reports(axes, part, colours[name], number, panel["column"].nunique())
        for name, colour in colours.items():
            stimulus = condition[f"stim_{subject_of(name)}"]
            axes.add_line(
                Line2D(
                    [stimulus],
                    [0],
                    marker="^",
                    ms=5,
                    color=colour,
                    clip_on=not low - margin < stimulus < high + margin,
                )
            )
        lowest = row == cells[cells[:, 1] == column, 0].max()
        axes.set(
            xlim=(low - margin, high + margin),
            ylim=(0, 1.08 * panel[["observed", "predicted"]].to_numpy().max()),
        )
        axes.set(xticks=ticks if lowest else [], yticks=[])
        axes.spines["left"].set_visible(False)
        words = [
            f"{name.removeprefix('stim_')} {label(value)}"
            for name, value in condition.items()
            if value == value
        ]
        lines = [", ".join(words[start : start + 2]) for start in range(0, len(words), 2)]
        axes.set_title("\n".join(lines), fontsize=8, y=1, pad=3, parse_math=False)
    handles = [Line2D([], [], color=colour) for colour in colours.values()]
    grid.caption(title, "Bars: data. Lines: model. Triangles: stimuli. Each panel has its own height scale.")
    grid.legend(handles, [f"{subject_of(name)} report" for name in colours])
    grid.figure.supxlabel("Report", fontsize=9, y=0.1 / grid.figure.get_figheight())
    return grid.figure


def _draw_reports(axes: Axes, part: pd.DataFrame, colour: str, number: int, count: int) -> None:
    x, observed, predicted = (part[name].to_numpy() for name in ("report", "observed", "predicted"))
    step = np.diff(x).min()
    continuous = part["width"].notna().all()
    half = step / 2 if continuous else 0.4 * step / count
    x = x if continuous else x + (2 * number + 1 - count) * half
    corners = np.column_stack(
        [np.add.outer(x, [-half, -half, half, half]).ravel(), np.outer(observed, [0, 1, 1, 0]).ravel()]
    )
    axes.add_artist(Polygon(corners, color=colour, alpha=0.35, linewidth=0))
    axes.add_line(Line2D(x, predicted, color=colour, linewidth=1.2, marker="" if continuous else "o", ms=3))


def _cells(conditions: pd.DataFrame) -> np.ndarray:
    """The (row, column) of each panel: a grid of one stimulus by the rest, if that leaves few holes."""
    count, (first, *rest) = len(conditions), conditions.columns
    if rest:
        rows = conditions.groupby(first, dropna=False).ngroup().to_numpy()
        columns = conditions.groupby(rest, dropna=False, observed=True).ngroup().to_numpy()
        if (rows.max() + 1) * (columns.max() + 1) <= 1.5 * count and max(rows.max(), columns.max()) < 9:
            return np.column_stack([rows, columns])
    return np.column_stack(np.divmod(np.arange(count), ceil(sqrt(count))))
