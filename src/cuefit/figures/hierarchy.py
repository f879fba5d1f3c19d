"""Each person's estimate before and after pooling, beside the population's mean."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from cuefit.figures.overview import name_people
from cuefit.figures.style import colours_of, label, panels, plain


def draw_shrinkage(population: pd.DataFrame, individuals: pd.DataFrame, model: str) -> Figure:
    individuals, groups = individuals.sort_values("group", kind="stable"), sorted(set(population["group"]))
    people, parts = pd.Index(individuals["participant"].unique()), population.groupby("parameter", sort=False)
    colours = colours_of(groups)
    grid, all_axes = panels(len(parts), None, (2.3, 1.7), (0.6, 0.75), least_width=9)
    for axes, (name, means) in zip(all_axes, parts, strict=True):
        own = individuals[individuals["parameter"] == name]
        own = own.assign(x=people.get_indexer(pd.Index(own["participant"])))
        for mean in means.to_dict("records"):
            rows, colour = own[own["group"] == mean["group"]], colours[mean["group"]]
            ends = [rows["x"].min() - 0.5, rows["x"].max() + 0.5]
            axes.fill_between(ends, mean["mean_lo"], mean["mean_hi"], color=colour, alpha=0.15, lw=0)
            axes.plot(ends, [mean["mean"]] * 2, color=colour, lw=1)
            axes.vlines(rows["x"] + 0.12, rows["lo"], rows["hi"], color=colour, lw=1)
            axes.plot(rows["x"] + 0.12, rows["estimate"], "o", ms=3.5, color=colour)
        # A fit that ran to a bound must not flatten the others.
        limits = np.array(axes.get_ylim())
        alone = own["alone"].clip(*(limits + np.ptp(limits) * np.array([-0.5, 0.5])))
        for marker, shown in [("o", alone == own["alone"]), ("x", alone != own["alone"])]:
            axes.plot(
                own["x"][shown] - 0.2, alone[shown], marker, ms=3.5, color="#777777", mfc="none", mew=0.8
            )
        name_people(axes, list(people))
        plain(axes, str(name)[:36])
    grid.caption(
        f"Hierarchical fit of {model}",
        "95% intervals: the mean (bands), each person (bars). Grey: fitted alone, × if off the scale.",
    )
    if len(groups) > 1:
        grid.legend({label(group): colour for group, colour in colours.items()})
    return grid.figure
