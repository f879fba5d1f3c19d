"""Data as points and predictions as lines: along the stimulus, or for a learner over trials."""

from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cuefit.figures.style import COLOURS, MISFIT, Grid, label, plain, plain_legend

MOST_COLUMNS = 4


def draw_curves(table: pd.DataFrame, title: str) -> Figure:
    """Conditions share a panel, unless its lines are needed for the conflict between the cues."""
    panels: list[tuple[str, pd.DataFrame, dict[Any, pd.DataFrame], str]] = []
    for (name, _), part in table.groupby(["panel", "line_label"], sort=False):
        if part["line"].nunique() == 1 or not part["line_label"].iloc[0]:
            panels.append((str(name), part, dict(list(part.groupby("condition"))), ""))
            continue
        for condition, own in part.groupby("condition"):
            lines = {_span(points): points for _, points in own.groupby("line")}
            panels.append((f"{name}\n{condition}".strip(), own, lines, own["line_label"].iloc[0]))
    columns = min(len(panels), MOST_COLUMNS if len(panels) in (4, 7, 8) or len(panels) > 9 else 3)
    beside = len(panels) == 1 and len(panels[0][2]) > 3  # a long legend gets a column to itself
    grid = Grid(
        ceil(len(panels) / columns), columns + beside, panel=(3.1, 2.4), gap=(0.8, 1.0), least_width=6.5
    )
    conditions = sorted(table["condition"].unique(), key=lambda name: (name == "", name))
    for number, (name, part, lines, line_label) in enumerate(panels):
        axes = grid.add(*divmod(number, columns))
        if line_label:
            colours = list(colormaps["viridis"](np.linspace(0, 0.85, len(lines))))
        else:
            colours = [COLOURS[conditions.index(key) % len(COLOURS)] if key else "black" for key in lines]
        _draw_lines(axes, lines, colours, line_label, beside)
        plain(axes, name, part["x_label"].iloc[0], part["y_label"].iloc[0])
        if part["is_share"].iloc[0]:
            axes.set_ylim(-0.03, 1.03)
    return grid.captioned(
        title,
        "Points: data, with standard errors. Lines: the model.",
        any(table["missed"]),
    )


def _span(points: pd.DataFrame) -> str:
    """The conflict of one line, or the range of those that it pools."""
    return " to ".join(dict.fromkeys(label(points[end].iloc[0]) for end in ("line_from", "line_to")))


def _draw_lines(
    axes: Axes, lines: dict[str, pd.DataFrame], colours: list[Any], line_label: str, beside: bool
) -> None:
    handles = []
    for points, colour in zip(lines.values(), colours, strict=True):
        if len(missed := points[points["missed"]]):
            axes.plot(missed["x"], missed["observed"], "o", ms=11, color=MISFIT, mew=0, zorder=0.5)
        axes.errorbar(points["x"], points["observed"], points["se"], fmt="o", ms=3, lw=0.8, color=colour)
        line = smooth if len(smooth := points[points["n"] == 0]) else points
        handles += axes.plot(
            line["x"], line["predicted"], color=colour, lw=1.3, marker="_" if len(line) == 1 else ""
        )
    if any(lines):
        place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.02, 1)} if beside else {}
        plain_legend(axes, handles, list(lines), size=7, title=line_label, **place)


def draw_course(table: pd.DataFrame, title: str) -> Figure:
    errors, states = (table[table["panel"] == panel] for panel in ("error", "state"))
    panels = [*(part for _, part in errors.groupby("name", sort=False)), states]
    grid = Grid(len(panels), 1, panel=(8.0, 1.9), gap=(0.8, 0.45), least_width=0)
    for row, panel in enumerate(panels):
        axes = grid.add(row, 0)
        axes.axhline(0, color="#bbbbbb", lw=0.6)
        if panel is states:
            lines = []
            for colour, (_, part) in zip(COLOURS, panel.groupby("name", sort=False), strict=False):
                x, mean, sd = (part[name].to_numpy() for name in ("position", "predicted", "sd"))
                axes.fill_between(x, mean - 2 * sd, mean + 2 * sd, color=colour, alpha=0.2, lw=0)
                lines += axes.plot(x, mean, color=colour, lw=1.1)
            plain_legend(axes, lines, list(panel["name"].unique()), size=8, ncols=len(lines))
            plain(axes, y="hidden state")
        else:
            name, known = panel["name"].iloc[0], panel.dropna(subset="predicted")
            missed = panel[panel["missed"]]
            axes.plot(missed["position"], missed["observed"], "o", ms=7, color=MISFIT, mew=0)
            axes.plot(panel["position"], panel["observed"], "o", ms=2.2, color="#777777", mew=0)
            axes.plot(
                known["position"], known["predicted"], color="black", lw=1.2 if len(panel) < 300 else 0.5
            )
            plain(axes, y=name if name == "reach" else f"{name} report − stimulus")
        axes.set_xlim(0, table["position"].max() + 1)
    axes.set_xlabel("trial, in the order run", fontsize=9)
    key = "Points: data. Black: model, from the stimuli alone. Colours: what is known of the states, ±2 SD."
    return grid.captioned(title, key, any(table["missed"]))
