"""The descriptive measures as one figure: participants as faint marks, and their mean with its error."""

from collections.abc import Callable, Mapping
from functools import partial
from itertools import cycle
from math import ceil
from typing import Any, Protocol

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from cuefit.figures.style import COLOURS, MARKERS, bias_axes
from cuefit.tasks import answer_columns
from cuefit.trials.describe import across_participants
from cuefit.wording import shorten

MOST_PANELS = 12
MOST_FAINT_LINES = 60  # more would hide the means
MOST_IN_LEGEND = 12


class Description(Protocol):
    @property
    def tables(self) -> Mapping[str, pd.DataFrame]: ...


def draw_measures(description: Description) -> Figure:
    """A panel for each measure that the design allows."""
    panels = _panels(description.tables)[:MOST_PANELS]
    across = min(len(panels), 2 if len(panels) == 4 else 3) or 1
    down = ceil(len(panels) / across) or 1
    figure = Figure(figsize=(4.4 * across, 3.6 * down + 0.3), dpi=150, layout="constrained")
    for at, draw in enumerate(panels, 1):
        axes = figure.add_subplot(down, across, at)
        axes.spines[["top", "right"]].set_visible(False)
        draw(axes)
        legend = axes.get_legend()
        for text in [axes.title, axes.xaxis.label, axes.yaxis.label, *(legend.get_texts() if legend else [])]:
            text.set_parse_math(False)  # a "$" in a user's label is a dollar
    people = len(description.tables["participants"])
    note = (
        f"Mean ± SE over {people} participants"
        if people > 1
        else "One participant. Bars, where shown, are ± SE over trials"
    )
    figure.supxlabel(
        note if panels else "These trials have no answers to draw.", fontsize="small", color="0.35"
    )
    return figure


def _panels(tables: Mapping[str, pd.DataFrame]) -> list[Callable[[Axes], None]]:
    bias, one_cue = tables["bias"], tables["one_cue"]
    serial, illusions = (
        tables["trial_aftereffect"],
        _named(tables["illusions"], "{cue}, {counts}: {illusion}"),
    )
    # With several conditions, all the pairs of cues would crowd one panel.
    pairs = bias.groupby(["cue", "toward"] if bias["condition"].nunique() > 1 else "condition")
    dots = {
        "sd": (one_cue, "One-cue precision", "SD of reports"),
        "compression": (one_cue, "Compression", "slope of error on position"),
        "shift": (tables["aftereffect"], "Aftereffect", "shift of one-cue reports"),
        "slope": (
            _named(serial, "{cue} toward {toward}"),
            "Trial-by-trial aftereffect",
            "share of the last disparity",
        ),
        "rate": (illusions.dropna(subset="rate"), "Fission and fusion", "share of trials"),
        "d_prime": (illusions.dropna(subset="d_prime"), "Telling the counts apart", "d′"),
    }
    return [
        *(partial(_bias, rows) for _, rows in pairs),
        *(partial(_dots, name, *dots[name]) for name in dots if dots[name][0][name].notna().any()),
        *(partial(_answers, rows) for _, rows in tables["answers"].groupby(["answer", "versus"])),
    ]


def _named(rows: pd.DataFrame, pattern: str) -> pd.DataFrame:
    """The rows, with a `cue` that tells them all apart."""
    return rows.assign(cue=[pattern.format(**dict(row)) for _, row in rows.iterrows()])


def _bias(rows: pd.DataFrame, axes: Axes) -> None:
    pairs = rows["cue"] + " toward " + rows["toward"]
    _curves(axes, rows, _series(rows, pairs), "disparity", "bias")
    bias_axes(axes, rows["disparity"])
    title = f"Bias of {shorten(pairs.iloc[0], 36)}" if pairs.nunique() == 1 else "Cross-modal bias"
    axes.set(title=title, xlabel="size of the disparity", ylabel="share of the disparity")


def _answers(rows: pd.DataFrame, axes: Axes) -> None:
    answer, versus = rows[["answer", "versus"]].iloc[0]
    _curves(axes, rows, _series(rows, rows["cues"]), "value", "mean")
    column, _, word = answer.partition(": ")
    task = answer_columns([column])[column]
    axes.set(
        title=shorten(answer, 40), xlabel=shorten(versus, 40), ylabel=f"P({word})" if word else task.axis
    )
    if task.counted:
        axes.set_ylim(-0.03, 1.03)


def _series(rows: pd.DataFrame, names: pd.Series) -> pd.Series:
    """A label for each row's curve, with only the parts that tell the curves apart."""
    if rows["condition"].nunique() == 1:
        return names
    return rows["condition"] if names.nunique() == 1 else names + ", " + rows["condition"]


def _curves(axes: Axes, rows: pd.DataFrame, series: pd.Series, x: str, y: str) -> None:
    faint = (
        rows["participant"].nunique() > 1
        and rows["participant"].nunique() * series.nunique() <= MOST_FAINT_LINES
    )
    for (label, own), colour, marker in zip(rows.groupby(series), cycle(COLOURS), cycle(MARKERS)):
        for _, person in own.groupby("participant") if faint else ():
            # Added as bare artists, so that one wild participant does not set the axes' limits.
            axes.add_artist(Line2D(person[x], person[y], color=colour, alpha=0.18, linewidth=0.8))
        means = across_participants(own, y)
        style: dict[str, Any] = {
            "color": colour,
            "marker": marker,
            "markersize": 4,
            "label": shorten(str(label)),
        }
        axes.errorbar(means[x], means[y], means[f"{y}_se"].fillna(0), **style)
    if 1 < series.nunique() <= MOST_IN_LEGEND:
        axes.legend(fontsize="x-small", frameon=False)


def _dots(name: str, rows: pd.DataFrame, title: str, label: str, axes: Axes) -> None:
    groups = rows.groupby(["cue", "condition"])
    colours = dict(zip(sorted(set(rows["cue"])), cycle(COLOURS)))
    for at, (_, own) in enumerate(groups):
        colour, means = colours[own["cue"].iloc[0]], across_participants(own, name)
        if len(own) > 1:
            axes.plot(at + np.linspace(-0.2, 0.2, len(own)), own[name], ".", color=colour, alpha=0.3)
        axes.errorbar([at], means[name], means[f"{name}_se"].fillna(0), color=colour, marker="o")
    names = [shorten(text, 30) for text in _series(rows, rows["cue"]).groupby(groups.ngroup()).first()]
    slant: dict[str, Any] = {"rotation": 30, "ha": "right"} if sum(map(len, names)) > 36 else {}
    axes.set_xticks(range(len(names)), names, parse_math=False, fontsize="small", **slant)
    axes.axhline(0, color="0.6", linewidth=0.8, zorder=0)
    axes.set(title=title, ylabel=label, xlim=(-0.6, len(names) - 0.4))
