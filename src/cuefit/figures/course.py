"""Reports and hidden states over trials."""

import pandas as pd
from matplotlib.figure import Figure

from cuefit.figures.style import COLOURS, MISFIT, Grid, plain, plain_legend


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
    key = "Points: data. Black: model, from the stimuli alone. Colours: states given past answers, ±2 SD."
    grid.caption(title, key, any(table["missed"]))
    return grid.figure
