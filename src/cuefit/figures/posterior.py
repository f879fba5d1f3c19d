"""Posterior draws, and predictive checks."""

from itertools import combinations

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cuefit.figures.style import COLOURS, Grid, panels, plain

MOST_FOR_PAIRS = 10
MOST_DOTS = 1000


def draw_posterior(draws: pd.DataFrame, title: str) -> Figure:
    """Each parameter's histogram, with a line for each chain, and each pair's draws if they are few."""
    count, names = draws.shape[1], list(draws.columns)
    if pairs := count <= MOST_FOR_PAIRS:
        grid = Grid(count, count, panel=(1.15, 1.05), gap=(0.45, 0.3), least_width=7, margin=0.4)
        for number in range(count):
            grid.add(number, number)
    else:
        grid = panels(names, 6, panel=(1.7, 1.2), gap=(0.4, 0.7))[0]
    own, limits = grid.figure.axes, draws.quantile([0.002, 0.998])
    for axes, name in zip(own, names, strict=True):
        edges = np.histogram_bin_edges(limits[name], 24)
        axes.hist(draws[name], edges.tolist(), density=True, color=COLOURS[0], alpha=0.3)
        for _, chain in draws[name].groupby("chain"):
            axes.stairs(np.histogram(chain, edges, density=True)[0], edges, color=COLOURS[0], lw=0.5)
        axes.plot(
            draws[name].quantile([0.025, 0.975]),
            [0, 0],
            color="black",
            lw=3,
            clip_on=False,
            solid_capstyle="butt",
        )
        axes.set(yticks=[], xlim=edges[[0, -1]])
        axes.spines["left"].set_visible(False)
        axes.locator_params(axis="x", nbins=3)
        axes.tick_params(labelsize=7)
        plain(axes, x=_broken(name) if not pairs or name == names[-1] else "", size=8)
    dots = draws.iloc[:: -(-len(draws) // MOST_DOTS)]
    for column, row in combinations(range(count * pairs), 2):
        axes, x, y = grid.add(row, column), names[column], names[row]
        axes.plot(dots[x], dots[y], ".", ms=2, alpha=0.4, mew=0, color=COLOURS[0])
        axes.set(xlim=own[column].get_xlim(), ylim=own[row].get_xlim())
        axes.locator_params(nbins=3)
        axes.tick_params(labelsize=7)
        plain(axes, x=_broken(x) if row == count - 1 else "", y=_broken(y) if column == 0 else "", size=8)
    return grid.captioned(title, "The posterior. Thin lines: the chains. Bars: 95% intervals.")


def _broken(name: str) -> str:
    return name.replace("[", "\n[")


def draw_checks(checks: pd.DataFrame, title: str) -> Figure:
    parts = list(checks.groupby(["column", "statistic"], sort=False))
    grid, filled = panels(parts, 2 if len(parts) == 4 else 3, panel=(3.4, 2.4), gap=(0.9, 0.9))
    for axes, ((column, statistic), own) in filled:
        own = own.sort_values("predicted")
        x, outside = np.arange(1, len(own) + 1), ~own["observed"].between(own["low"], own["high"])
        axes.vlines(
            x,
            own["low"] - own["predicted"],
            own["high"] - own["predicted"],
            color="#c8c8c8",
            lw=min(4, 150 / len(x)),
        )
        axes.scatter(
            x,
            own["observed"] - own["predicted"],
            10,
            np.where(outside, COLOURS[1], COLOURS[0]).tolist(),
            zorder=3,
        )
        axes.axhline(0, color="#777777", lw=0.6)
        plain(
            axes,
            f"{column}: {statistic}",
            f"conditions, in order of predicted {statistic}",
            "observed − predicted",
        )
    return grid.captioned(
        title,
        "Bars: 95% of the experiments simulated from the posterior. Points: the data, orange if outside.",
    )
