"""Observed against predicted thresholds and weights. Optimal fusion lies on the diagonal."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cuefit.figures.style import Grid, colours_of, label, plain


def draw_optimality(table: pd.DataFrame, cues: Sequence[str]) -> Figure:
    weights = "weight observed" in set(table["measure"])
    grid = Grid(1, 2 + weights, panel=(3.1, 3.1), gap=(0.85, 0.9), least_width=7)
    overview, thresholds, *rest = (grid.add(0, column) for column in range(2 + weights))
    kinds = [*cues, "predicted", "observed"]
    conditions = table["condition"].unique()
    colours = colours_of(conditions)
    for number, (condition, colour) in enumerate(colours.items()):
        wide = table[table["condition"] == condition].pivot(index="participant", columns="measure")
        for place, kind in enumerate(kinds):
            centre = place + 0.8 * ((number + 0.5) / len(conditions) - 0.5)
            x = centre + 0.5 / len(conditions) * ((np.arange(len(wide)) + 0.5) / len(wide) - 0.5)
            value, errors = _with_errors(wide, f"threshold {kind}")
            overview.errorbar(x, value, errors, fmt="o", ms=3, lw=0.7, color=colour)
        for axes, measure in zip([thresholds, *rest], ["threshold", "weight"], strict=False):
            if ("value", f"{measure} observed") in wide:
                (x, across), (y, up) = (_with_errors(wide, f"{measure} {kind}") for kind in kinds[2:])
                axes.errorbar(x, y, up, across, fmt="o", ms=4, lw=0.7, color=colour)

    highest = table.groupby("measure")["value"].max()

    def span(shown: Sequence[str]) -> tuple[float, float]:
        return 0, 1.25 * max(highest[f"threshold {kind}"] for kind in shown)

    overview.set(ylim=span(kinds), ylabel="threshold (SD of the percept)")
    overview.set_xticks(
        range(4), [*map(label, cues), "both,\npredicted", "both,\nobserved"], parse_math=False
    )
    _square(thresholds, span(kinds[2:]), "threshold of both cues")
    for axes in rest:
        _square(axes, (-0.02, 1.02), f"weight of {label(cues[0])}")
    if conditions.any():
        grid.legend(colours, marker="o", ls="")
    return grid.captioned("The test of optimal fusion", "A point for each participant, with 95% intervals.")


def _with_errors(wide: pd.DataFrame, measure: str) -> tuple[np.ndarray, np.ndarray]:
    value, low, high = (wide[part, measure].to_numpy(float) for part in ("value", "lo", "hi"))
    return value, np.array([value - low, high - value])


def _square(axes: Axes, limits: tuple[float, float], title: str) -> None:
    axes.plot(limits, limits, color="#999999", lw=1, zorder=0)
    axes.set(xlim=limits, ylim=limits)
    plain(axes, title, "predicted from each cue alone", "observed", size=10)
