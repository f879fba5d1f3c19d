"""Which model suits each person, and how frequent each is in the population."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cuefit.figures.style import COLOURS, Grid, label, plain


def draw_comparison(table: pd.DataFrame, scores: pd.DataFrame, criterion: str) -> Figure:
    """`table` has a row for each model, and `scores` a column for each, with a row for each participant."""
    models, rows = list(table["model"]), np.arange(len(table))
    gaps = scores.rsub(scores.max(axis="columns"), axis="index")
    grid = Grid(1, 3, panel=(2.6, 0.4 * len(models) + 0.5), gap=(0.45, 0.5), least_width=7, margin=1.5)
    people, frequency, exceedance = (grid.add(0, column) for column in range(3))
    jitter = 0.5 * ((np.arange(len(gaps)) + 0.5) / len(gaps) - 0.5)
    for row, model in enumerate(models):
        people.plot(gaps[model], row + jitter, "o", ms=3.5, alpha=0.7, mew=0, color=COLOURS[0], clip_on=False)
    people.set_xscale("symlog", linthresh=1, linscale=0.4)
    people.set_xlim(0, max(10, 1.5 * gaps.to_numpy().max()))
    people.xaxis.set_major_formatter("{x:g}")
    plain(people, x="nats below each person's best")
    for axes, column, name in [
        (frequency, "frequency", "expected frequency"),
        (exceedance, "protected_exceedance", "protected exceedance probability"),
    ]:
        axes.bar_label(
            axes.barh(rows, table[column], 0.6, color=COLOURS[0]), fmt="%.2f", fontsize=8, padding=2
        )
        axes.axvline(1 / len(models), color="#777777", lw=0.8, ls=":", zorder=0)
        axes.set_xlim(0, 1.13)
        plain(axes, x=name)
    for axes in (people, frequency, exceedance):
        axes.set_ylim(len(models) - 0.4, -0.6)
        axes.set_yticks(rows, [label(model) if axes is people else "" for model in models], parse_math=False)
    return grid.captioned(f"Models compared by {criterion}", "Points: participants. Dotted lines: chance.")
