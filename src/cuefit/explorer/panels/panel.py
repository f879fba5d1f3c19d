"""What a panel is, and a view: one panel at one setting, as plain data. Neither holds page code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import isnan, log
from typing import TYPE_CHECKING, ClassVar, NamedTuple, TypeAlias, TypeVar

import numpy as np
import pandas as pd

from cuefit import figures
from cuefit.binding.binding import Binding
from cuefit.binding.conditions import subject
from cuefit.binding.setup import declared_parameters, set_up
from cuefit.errors import InputError, quoted, unknown
from cuefit.explorer.sliders import Travel, along, starting_value, travel
from cuefit.figures.chart import Chart
from cuefit.model import Model
from cuefit.observers import OBSERVERS
from cuefit.observers.encoding import NOISE_SHAPE
from cuefit.observers.observer import Observer
from cuefit.observers.shapes import NEED_A_GRID, with_shapes
from cuefit.output import csv_text
from cuefit.parameters import NOBODY, Parameter, Signal, Span, suffixed
from cuefit.table.trials import Trials, split_signals
from cuefit.tasks import task_parameters
from cuefit.tasks.task import Setup
from cuefit.trials.limits import LARGEST_NUMBER
from cuefit.trials.names import tidy

if TYPE_CHECKING:
    from matplotlib.figure import Figure

CUE_COLOURS = ("#0072B2", "#D55E00", "#CC79A7", "#E69F00")
PRIOR_COLOUR = "#009E73"
ONE_ROW = pd.MultiIndex.from_tuples([("The stimuli", 1)])

FORMATS = ("png", "svg", "csv")
NUDGE = 1e-9
Entry = TypeVar("Entry")
Numbers: TypeAlias = Mapping[str, float]
Axes: TypeAlias = Mapping[str, tuple[float, ...]]
Setting: TypeAlias = tuple[Numbers, Axes]  # stimuli, and the axes that they lie on


class Example(NamedTuple):
    """One of a person's trials, on axes that cover their stimuli and reports."""

    stimuli: Numbers
    axes: Axes
    levels: tuple[float, ...]  # of the reports, unless those are continuous
    table: pd.DataFrame  # of all the person's trials
    period: float | None = None  # if the model works on a circle


class Panel:
    """A panel by default shows the percepts of one trial, whose cues may have any names."""

    title: ClassVar[str]
    about: ClassVar[str]
    model: ClassVar[str]
    stimuli: ClassVar[Numbers]
    axes: ClassVar[Axes]
    values: ClassVar[Numbers] = {}  # where sliders begin, for any model that has them
    travels: ClassVar[Mapping[str, Travel]] = {}  # of sliders that their kinds would not suit
    extras: ClassVar[Sequence[str]] = ()  # optional parameters that have a slider from the start
    toggles: ClassVar[Mapping[str, str]] = {}  # parts that can be hidden, with their labels
    shown: ClassVar[Sequence[str]] = ()
    any_cues: ClassVar[bool] = True  # whether its stimuli may have other names
    any_dimensions: ClassVar[bool] = False
    meaning: ClassVar[str] = "true value; an empty box is absent"  # of a stimulus

    def chart(self, view: "View") -> Chart:
        raise NotImplementedError

    def suits(self, observer: Observer) -> bool:
        """Observers that refuse the panel's trials are left out whatever this says."""
        return not (observer.learns or observer.judges_order) and observer.perceives(NOBODY)

    def bears_on(self, parameter: Parameter) -> bool:
        return parameter.base not in (*task_parameters(), *NEED_A_GRID, NOISE_SHAPE.name)

    def starts(self, model: str) -> Numbers:
        return self.values

    def completed(self, stimuli: Numbers) -> dict[str, float]:
        return completed(self.stimuli, stimuli, "stimulus", self.any_cues)

    def stimulus(self, view: "View", name: str) -> tuple[str, Travel]:
        """What a stimulus is, and the travel of its slider."""
        return self.meaning, along(view.ends(split_signals(tuple(view.stimuli))[name][1]))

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

    def like(self, trial: Example) -> Setting | None:
        """The stimuli and axes for one of a person's trials, if this is the panel for that experiment."""
        return None


@dataclass(frozen=True, eq=False)
class View:
    """`table` has the numbers that are drawn, and `figure()` draws them."""

    name: str  # of the panel
    panel: Panel
    model: Model
    stimuli: Numbers
    show: tuple[str, ...]
    axes: Mapping[str, tuple[float, ...]]

    @cached_property
    def trials(self) -> Trials:
        return self.panel.trials(self)

    @cached_property
    def declared(self) -> dict[str, Parameter]:
        return with_shapes(declared_parameters(set_up(self.model, self.trials)), self.model.params)

    @property
    def parameters(self) -> dict[str, Parameter]:
        """The parameters that bear on what the panel shows."""
        return {name: each for name, each in self.declared.items() if self.panel.bears_on(each)}

    @cached_property
    def binding(self) -> Binding:
        """A value is kept just off its neutral one, where the model would be compiled anew without it."""
        params = dict(self.model.params)
        for name, parameter in self.declared.items():
            if (
                not parameter.fitted
                and (neutral := parameter.neutral) is not None
                and params.get(name) == neutral
            ):
                params[name] = neutral + (NUDGE if neutral < parameter.kind.allowed[1] else -NUDGE)
        return Binding.fixed(self.model.replace(params=params), self.trials, conditioned=False)

    @cached_property
    def chart(self) -> Chart:
        return self.panel.chart(self)

    @property
    def table(self) -> pd.DataFrame:
        return self.chart.table

    def figure(self) -> "Figure":
        stimuli = [f"{name} {'absent' if isnan(x) else f'= {x:g}'}" for name, x in self.stimuli.items()]
        parameters = [f"{name} = {value:g}" for name, value in self.model.params.items()]
        settings = ", ".join(text.replace(" ", "\N{NO-BREAK SPACE}") for text in stimuli + parameters)
        return figures.draw_chart(self.chart, f"{self.panel.title}: {self.model.name}", settings)

    def exported(self, form: str) -> bytes:
        """The figure as a 300 dpi "png" or an "svg", or the table as a "csv"."""
        if form not in FORMATS:
            raise unknown("format", form, FORMATS)
        if form == "csv":
            return csv_text(self.table).encode()
        return figures.exported(self.figure(), form, dpi=300)

    def ends(self, dimension: str = "") -> Span:
        return self.axes[dimension][0], self.axes[dimension][-1]

    def travel(self, parameter: Parameter) -> Travel:
        usual = travel(parameter.kind, self.panel.scale(self, parameter.owner.dimension))
        return self.panel.travels.get(parameter.name, usual)

    def start(self, parameter: Parameter) -> float:
        """The value at which a parameter's slider begins."""
        starts = self.panel.starts(self.model.name) if self.axes == self.panel.axes else {}
        if parameter.name in starts:
            return float(starts[parameter.name])
        return starting_value(parameter, self.panel.scale(self, parameter.owner.dimension))

    def observers(self) -> list[str]:
        """Name the observers that the panel can show with these stimuli."""
        names = []
        for name in (name for name, observer in OBSERVERS.items() if self.panel.suits(observer)):
            try:
                declared_parameters(set_up(Model(name), self.trials))
            except InputError:
                continue
            names.append(name)
        return names

    def with_model(self, model: Model) -> "View":
        """The view of another model, whose missing values are those at which the sliders begin."""
        bare = replace(self, model=model)
        if not self.panel.suits(set_up(model, bare.trials).observer):
            raise InputError(f'This panel cannot show "{model.name}". It has {quoted(bare.observers())}.')
        for name, value in model.params.items():
            if subject(name) not in bare.declared:
                raise unknown("parameter", name, bare.parameters)
            if name not in bare.parameters and bare.declared[subject(name)].base not in task_parameters():
                raise InputError(f'This panel has no slider for "{name}". Leave it out.')
            if not isinstance(value, float):
                raise InputError(f'A view needs a number for "{name}", and no formula or bounds.')
        params = {
            name: model.params[name] if name in model.params else bare.start(parameter)
            for name, parameter in bare.parameters.items()
            if name in model.params or bare.is_main(parameter)
        }
        return replace(bare, model=model.replace(params=params))

    def is_main(self, parameter: Parameter) -> bool:
        """Whether it has a slider without the user asking for one."""
        width = self.declared.get(suffixed(parameter.width, *parameter.owner)) if parameter.width else None
        idle = width is not None and not self.is_main(width)  # the centre of a flat prior
        extra = parameter.name in self.panel.extras and self.axes == self.panel.axes
        return (parameter.fitted and not idle) or extra


def completed(
    own: Mapping[str, Entry], given: Mapping[str, Entry], kind: str, any_names: bool
) -> dict[str, Entry]:
    """Some of a panel's own entries, with the rest added; or else a whole set of others."""
    for name in (name for name in given if name not in own):
        if any_names:
            return dict(given)
        raise unknown(kind, name, own)
    return {**own, **given}


def require(values: Numbers, *names: str) -> None:
    """Refuse an empty box among those named, or by default among them all."""
    for name in names or values:
        if isnan(values[name]):
            raise InputError(f'"{name}" is empty. Give it a number.')


def example(setup: Setup, own: Trials, row: int) -> Example:
    seen: dict[str, list[float]] = {}
    levels: tuple[float, ...] = ()
    for signal in setup.signals:
        values = seen.setdefault(signal.dimension, [])
        values += own.table[f"stim_{signal.name}"].dropna().tolist()
        if f"resp_{signal.name}" in own.table:
            scale = own.scale(signal.name)
            values += scale.low, scale.high
            levels = levels or scale.levels
    ends = {name: (np.nanmin(values), np.nanmax(values)) for name, values in seen.items()}
    axes = {name: (low, high) if low < high else (low - 1, high + 1) for name, (low, high) in ends.items()}
    return Example(
        {name: own.table[f"stim_{name}"].iloc[row] for name in own.signals},
        axes,
        levels,
        own.table,
        setup.period,
    )


def colour_of(setup: Setup, signal: Signal) -> str:
    return CUE_COLOURS[setup.cues.index(signal.cue)]
