"""Estimates against the truth, chosen models against true ones, and what more trials would give."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cuefit.figures.style import COLOURS, colours_of, label, panels, plain


def draw_recovery(table: pd.DataFrame, title: str) -> Figure:
    grid, filled = panels(table.groupby("parameter", sort=False), None, panel=(2.1, 2.1), gap=(0.75, 0.85))
    for axes, (name, own) in filled:
        held = own["truth"].between(own["lo"], own["hi"])
        ends = np.array([own["truth"].min(), own["truth"].max(), *own["estimate"].quantile([0.15, 0.85])])
        limits = np.array([ends.min(), ends.max()]) + np.array([-0.25, 0.25]) * (np.ptp(ends) or 1)
        estimates = own["estimate"].clip(*limits)
        colours = np.where(held, COLOURS[0], COLOURS[1])
        if own["truth"].nunique() == 1:
            axes.hist(estimates, 20, color=COLOURS[0], alpha=0.6)
            axes.axvline(own["truth"].iloc[0], color="#777777", lw=1)
            labels = "estimate", "people"
        else:
            axes.plot(limits, limits, color="#777777", lw=1, zorder=0)
            for marker, rows in [("o", estimates == own["estimate"]), ("x", estimates != own["estimate"])]:
                axes.scatter(
                    own["truth"][rows],
                    estimates[rows],
                    10,
                    colours[rows].tolist(),
                    marker=marker,
                    alpha=0.7,
                    lw=0.8 * (marker == "x"),
                    clip_on=False,
                )
            axes.set(xlim=limits, ylim=limits)
            labels = "truth", "estimate"
        plain(axes, f"{name!s}\nintervals hold {held.mean():.0%}", *labels)
    return grid.captioned(
        title, "Grey: the truth. Orange: the 95% interval misses it. Crosses: off the scale."
    )


def draw_confusion(confusion: pd.DataFrame, criterion: str) -> Figure:
    parts, names = list(confusion.groupby("trials")), list(map(label, confusion.columns))
    side = max(2.0, 0.5 * len(names))
    grid, filled = panels(
        parts, 3, panel=(side, side), gap=(0.5, 1.4 if len(parts) > 3 else 0.6), margin=1.4, foot=0.6
    )
    for number, (axes, (size, shares)) in enumerate(filled):
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        for (row, column), share in np.ndenumerate(shares.to_numpy()):
            colour = "white" if share > 0.55 else "black" if share else "#999999"
            axes.text(column, row, f"{share:.0%}", ha="center", va="center", fontsize=8, color=colour)
        axes.set_xticks(
            range(len(names)), names, rotation=35, ha="right", rotation_mode="anchor", parse_math=False
        )
        axes.set_yticks(
            range(len(names)), [name if number % 3 == 0 else "" for name in names], parse_math=False
        )
        axes.spines[:].set_visible(False)
        plain(axes, format(size, ",") + " trials", "chosen", "true" if number % 3 == 0 else "")
    return grid.captioned(
        "Model recovery", f"The share of simulated people for whom {criterion} chose each model."
    )


def draw_targets(targets: pd.DataFrame) -> Figure:
    colours = colours_of(targets["model"].unique())
    grid, filled = panels(
        targets.groupby("target", sort=False), 3, panel=(3.0, 2.4), gap=(0.85, 0.9), least_width=9
    )
    for axes, (target, own) in filled:
        for model, line in own.groupby("model"):
            axes.semilogx(line["trials"], line["reached"], "o-", ms=3, lw=1.2, color=colours[str(model)])
        axes.axhline(own["wanted"].iloc[0], color="#777777", lw=1, ls=":")
        sizes = own["trials"].unique()
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
        axes.minorticks_off()
        axes.set_ylim(bottom=0)
        plain(
            axes,
            str(target),
            "trials",
            "share of people" if target == "correct choice" else "half-width of the 95% interval",
        )
    grid.legend({label(model): colour for model, colour in colours.items()})
    return grid.captioned("Trials needed", "Dotted lines: the targets.")
