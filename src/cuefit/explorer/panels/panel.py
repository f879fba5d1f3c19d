"""What a panel is: a design, and a chart of what a model makes of it. It holds no page code."""

from collections.abc import Mapping, Sequence
from math import log
from typing import TYPE_CHECKING, ClassVar, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from cuefit.errors import InputError, quoted, unknown
from cuefit.explorer.sliders import Travel, along
from cuefit.figures.chart import Chart
from cuefit.observers.encoding import NOISE_SHAPE
from cuefit.observers.observer import Observer
from cuefit.observers.shapes import NEED_A_GRID
from cuefit.parameters import NOBODY, Parameter, Signal, Span
from cuefit.table.trials import Trials, split_signals
from cuefit.tasks import task_parameters
from cuefit.tasks.task import Setup
from cuefit.trials.limits import LARGEST_NUMBER
from cuefit.trials.names import tidy

if TYPE_CHECKING:
    from cuefit.explorer.view import View

CUE_COLOURS = ("#0072B2", "#D55E00", "#CC79A7", "#E69F00")
PRIOR_COLOUR = "#009E73"
ONE_ROW = pd.MultiIndex.from_tuples([("The stimuli", 1)])

Entry = TypeVar("Entry")
Axes: TypeAlias = Mapping[str, tuple[float, ...]]


class Panel:
    """By default, its stimuli are the cues of one trial, under any names, and it shows percepts."""

    title: ClassVar[str]
    about: ClassVar[str]
    model: ClassVar[str]
    stimuli: ClassVar[Mapping[str, float]]
    axes: ClassVar[Axes]
    values: ClassVar[Mapping[str, float]] = {}  # where sliders begin, for any model that has them
    extras: ClassVar[Sequence[str]] = ()  # optional parameters that have a slider from the start
    toggles: ClassVar[Mapping[str, str]] = {}  # parts that can be hidden, with their labels
    shown: ClassVar[Sequence[str]] = ()
    any_cues: ClassVar[bool] = True  # whether its stimuli may have other names
    any_dimensions: ClassVar[bool] = False

    def chart(self, view: "View") -> Chart:
        raise NotImplementedError

    def suits(self, observer: Observer) -> bool:
        """Observers that refuse the panel's trials are left out whatever this says."""
        return not observer.learns and observer.perceives(NOBODY)

    def bears_on(self, parameter: Parameter) -> bool:
        return parameter.base not in (*task_parameters(), *NEED_A_GRID, NOISE_SHAPE.name)

    def starts(self, model: str) -> Mapping[str, float]:
        return self.values

    def completed(self, stimuli: Mapping[str, float]) -> dict[str, float]:
        return completed(self.stimuli, stimuli, "stimulus", self.any_cues)

    def stimulus(self, view: "View", name: str) -> tuple[str, Travel]:
        """What a stimulus is, and the travel of its slider."""
        axis = view.axes[split_signals(tuple(view.stimuli))[name][1]]
        return "true value; an empty box is absent", along((axis[0], axis[-1]))

    def scale(self, view: "View", dimension: str) -> Span:
        """The stretch of a dimension that parameters are measured against."""
        low, *_, high = view.axes.get(dimension) or next(iter(view.axes.values()))
        return (
            (log(low if low > 0 else high / 100), log(high))
            if view.model.log_scale and high > 0
            else (low, high)
        )

    def trials(self, view: "View") -> Trials:
        dimensions = dict.fromkeys(part for _, part in split_signals(tuple(view.stimuli)).values())
        for name, value in view.stimuli.items():
            if not name or name != tidy(name):
                raise unknown("stimulus", name, [tidy(name)])
            if abs(value) > LARGEST_NUMBER:
                raise InputError(f'"{name}" is infinite, or too large to work with.')
        if len(dimensions) != len(self.axes) or dimensions.keys() != view.axes.keys():
            raise InputError(
                f"This panel needs stimuli like {quoted(self.stimuli)}, and an axis for each dimension."
            )
        if np.isnan(list(view.stimuli.values())).all():
            raise InputError("Every cue is absent. Give one of them a value.")
        # Not `read_trials`, which would take a fifth of a redraw.
        row = {"participant": "1"} | {f"stim_{name}": x for name, x in view.stimuli.items()}
        return Trials(pd.DataFrame(row, ONE_ROW))

    def like(self, setup: Setup, own: Trials, row: int) -> tuple[dict[str, float], Axes] | None:
        """The stimuli and axes for one of a person's trials, if this is the panel for that experiment."""
        return None


def completed(
    own: Mapping[str, Entry], given: Mapping[str, Entry], kind: str, any_names: bool
) -> dict[str, Entry]:
    """Some of a panel's own entries, with the rest added; or else a whole set of others."""
    for name in (name for name in given if name not in own):
        if any_names:
            return dict(given)
        raise unknown(kind, name, own)
    return {**own, **given}


def require(view: "View", *names: str) -> None:
    for name in (name for name in names if np.isnan(view.stimuli[name])):
        raise InputError(f'"{name}" is empty. Give it a number.')


def stimuli_and_axes(setup: Setup, own: Trials, row: int) -> tuple[dict[str, float], Axes]:
    """The cues of one trial, on axes that cover the person's stimuli and reports."""
    seen: dict[str, list[float]] = {}
    for signal in setup.signals:
        values = seen.setdefault(signal.dimension, [])
        values += own.table[f"stim_{signal.name}"].dropna().tolist()
        if f"resp_{signal.name}" in own.table:
            values += own.scale(signal.name).low, own.scale(signal.name).high
    axes = {name: (np.nanmin(values), np.nanmax(values)) for name, values in seen.items()}
    return (
        {name: own.table[f"stim_{name}"].iloc[row] for name in own.signals},
        {name: (low, high) if low < high else (low - 1, high + 1) for name, (low, high) in axes.items()},
    )


def colour_of(setup: Setup, signal: Signal) -> str:
    return CUE_COLOURS[setup.cues.index(signal.cue)]
