"""Figures of a whole study: the estimates, their shrinkage by pooling, and bias against disparity."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cuefit.figures.fit import conditions_read, few_conditions
from cuefit.figures.style import COLOURS, MARKERS, bias_axes, colours_of, label, panels, plain, plain_legend
from cuefit.model import Model
from cuefit.prediction.bias import bias_table
from cuefit.table.trials import Trials

CHARACTERS_AN_AXIS = 30


def draw_estimates(table: pd.DataFrame, title: str) -> Figure:
    """Columns: `participant`, `parameter`, `value`, `lo`, `hi` and `determined`."""
    people, parts = pd.Index(table["participant"].unique()), table.groupby("parameter", sort=False)
    grid, filled = panels(parts, None, (2.15, 1.4), (0.6, 0.75))
    for axes, (name, part) in filled:
        sure, open_ended = part[part["determined"]], part[~part["determined"]]
        for rows, colour, face in ((sure, COLOURS[0], COLOURS[0]), (open_ended, "0.6", "white")):
            x = people.get_indexer(pd.Index(rows["participant"]))
            axes.vlines(x, rows["lo"], rows["hi"], color=colour, lw=1)
            axes.plot(x, rows["value"], "o", color=colour, markerfacecolor=face, ms=3.5)
            if rows is sure and len(sure):  # an interval that runs to a bound must not flatten the others
                axes.update_datalim([(0, value) for value in part["value"]])
                axes.set_ylim(axes.get_ylim())
        name_people(axes, list(people))
        plain(axes, str(name)[:36])
    key = "A point for each participant, with its 95% interval."
    return grid.captioned(
        title, key if table["determined"].all() else f"{key} Hollow: not determined by the data."
    )


def name_people(axes: Axes, people: Sequence[str]) -> None:
    """Write as many names along the axis as there is room for."""
    names = [name if len(name) <= 10 else f"…{name[-9:]}" for name in people]
    step = ceil(len(names) * (max(map(len, names)) + 1) / CHARACTERS_AN_AXIS)
    axes.set_xticks(range(0, len(names), step), names[::step], parse_math=False)
    axes.set_xlim(-0.7, len(names) - 0.3)


def bias_figures(trials: Trials, models: Mapping[str, Model]) -> dict[str, Figure]:
    """`models` has each participant's, with its parameters fixed."""
    used = {
        column
        for name, model in models.items()
        for column in conditions_read(model, trials.by_participant[name])
    }
    table = bias_table(trials, models, few_conditions(trials, sorted(used)))
    if table.empty:
        return {}
    parts, conditions, handles = table.groupby(["cue", "toward"]), sorted(set(table["condition"])), {}
    styles = dict(zip(conditions, zip(cycle(COLOURS), cycle(MARKERS)), strict=False))
    columns = min(len(parts), 2)
    width = max(7, columns * 4.2 + 0.2 + 1.8 * any(conditions))
    grid, filled = panels(parts, columns, (3.4, 2.5), (0.8, 0.9), width, centred=False)
    for axes, ((cue, toward), part) in filled:
        for condition, rows in part.groupby("condition"):
            x, (colour, marker) = rows["disparity"], styles[str(condition)]
            axes.plot(x, rows["predicted"], color=colour, lw=1.4, marker="_" if len(rows) == 1 else "", ms=16)
            handles[str(condition)] = axes.errorbar(
                x, rows["bias"], rows["bias_se"].fillna(0), fmt=marker, ms=4, lw=0.8, color=colour
            )[0]
        bias_axes(axes, part["disparity"])
        title = f"{label(cue)} toward {label(toward)}"
        plain(axes, title, "size of the disparity", "bias, as a share of the disparity")
    if any(conditions):
        names = list(map(label, handles))
        plain_legend(
            filled[columns - 1][0], [*handles.values()], names, loc="upper left", bbox_to_anchor=(1, 1)
        )
    over = "participants" if table["participants"].max() > 1 else "trials"
    return {
        "bias": grid.captioned(
            "Bias against disparity", f"Points: data, ± SE over {over}. Lines: each person's best model."
        )
    }


def draw_shrinkage(population: pd.DataFrame, individuals: pd.DataFrame, model: str) -> Figure:
    individuals, groups = individuals.sort_values("group", kind="stable"), sorted(set(population["group"]))
    people, parts = pd.Index(individuals["participant"].unique()), population.groupby("parameter", sort=False)
    colours = colours_of(groups)
    grid, filled = panels(parts, None, (2.3, 1.7), (0.6, 0.75), least_width=9)
    for axes, (name, means) in filled:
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
    if len(groups) > 1:
        grid.legend({label(group): colour for group, colour in colours.items()})
    return grid.captioned(
        f"Hierarchical fit of {model}",
        "95% intervals: the mean (bands), each person (bars). Grey: fitted alone, × if off the scale.",
    )
