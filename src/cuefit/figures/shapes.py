"""The prior and the noise that a fit implies."""

import pandas as pd
from matplotlib.figure import Figure

from cuefit.figures.style import COLOURS, panels, plain, plain_legend

LABELS = {
    "prior": ("source", "density"),
    "noise": ("source", "SD that the observer assumes"),
    "coupling": ("discrepancy", "relative height"),
}


def draw_shapes(table: pd.DataFrame, title: str) -> Figure:
    curves = table.groupby("curve", sort=False)
    grid, axes = panels(curves.ngroups, 2, panel=(3.7, 2.5), gap=(0.8, 0.85))
    for panel, (name, curve) in zip(axes, curves, strict=True):
        lines, names = [], []
        for colour, (condition, line) in zip(COLOURS, curve.groupby("condition", sort=False), strict=False):
            panel.fill_between(line["x"], line["low"], line["high"], color=colour, alpha=0.2, lw=0)
            lines += panel.plot(line["x"], line["value"], color=colour, lw=1.3)
            names.append(str(condition))
        kind = str(name).split()[0]
        top = min(curve["high"].max(), 2 * curve["value"].max())
        if kind != "noise":  # a log scale shows the tails
            panel.set_yscale("log")
            panel.set_ylim(max(curve["low"].min(), curve["value"].min() / 10, top * 1e-6), 1.3 * top)
        else:
            panel.set_ylim(0, top * (1.05 + 0.13 * (len(lines) // 2)))
        if len(lines) > 1:
            plain_legend(panel, lines, names, loc="upper center", ncols=2, columnspacing=0.8, handlelength=1)
        plain(panel, str(name), *LABELS[kind])
    grid.caption(title, "What the fitted observer believes. Bands: 95% at each point.")
    return grid.figure
