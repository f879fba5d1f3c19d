"""The figures of one fit: data against prediction, and the prior and noise that it implies."""

import pandas as pd
from matplotlib.figure import Figure

from cuefit.binding.binding import Binding
from cuefit.checks.deviance import rows_at
from cuefit.figures.curves import draw_course, draw_curves
from cuefit.figures.distributions import draw_distributions
from cuefit.figures.style import COLOURS, panels, plain, plain_legend
from cuefit.model import Model
from cuefit.observers import learns
from cuefit.prediction.curves import curves
from cuefit.prediction.distributions import distributions
from cuefit.prediction.states import course
from cuefit.record import Place
from cuefit.table.trials import Trials, split_signals
from cuefit.tasks import questions
from cuefit.trials.names import of_kind
from cuefit.trials.reaching import is_reaching

MOST_CONDITIONS = 8
LABELS = {
    "prior": ("source", "density"),
    "noise": ("source", "SD that the observer assumes"),
    "coupling": ("discrepancy", "relative height"),
}


def fit_figures(model: Model, trials: Trials, title: str, misfit: Place | None = None) -> dict[str, Figure]:
    """Distributions of reports where conditions repeat, and curves of the mean for all other answers."""
    missed = {misfit.column: rows_at(misfit, trials)} if misfit else {}
    model = model.replace(reports="separate")  # one answer's distribution is the same either way
    by = conditions_read(model, trials)
    figures, left = {}, list(questions(trials))
    if learns(model.name):
        figures["course"] = draw_course(course(model, trials, missed), title)
        left = [] if is_reaching(trials.table) else left
    elif len(table := distributions(model, trials, by, missed)):
        dimensions = {f"resp_{name}": part[1] for name, part in split_signals(trials.signals).items()}
        for dimension, part in table.groupby(table["column"].map(dimensions), sort=False):
            figures[f"distributions-{dimension}".strip("-")] = draw_distributions(part, title)
        drawn = set(table["column"].unique())
        left = [column for column in left if column not in drawn]
    if left:
        figures["curves"] = draw_curves(
            curves(model, trials, few_conditions(trials, by), left, missed), title
        )
    return figures


def conditions_read(model: Model, trials: Trials) -> list[str]:
    return sorted(of_kind(Binding.fixed(model, trials).definitions.used_columns, "condition"))


def few_conditions(trials: Trials, columns: list[str]) -> list[str]:
    """Keep the columns whose levels can each have a line. Those with most levels give way first."""
    by = list(columns)
    while by and (~trials.table.duplicated(by)).sum() > MOST_CONDITIONS:
        by.remove(max(by, key=lambda name: trials.table[name].nunique()))
    return by


def draw_shapes(table: pd.DataFrame, title: str) -> Figure:
    grid, filled = panels(table.groupby("curve", sort=False), 2, panel=(3.7, 2.5), gap=(0.8, 0.85))
    for panel, (name, curve) in filled:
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
    return grid.captioned(title, "What the fitted observer believes. Bands: 95% at each point.")
