"""What one panel shows at one setting, as plain data. The page, Python and the command all build this."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import isfinite, isnan, nan
from typing import TYPE_CHECKING, Any

import pandas as pd

from cuefit import figures
from cuefit.binding.binding import Binding
from cuefit.binding.conditions import subject
from cuefit.binding.setup import declared_parameters, set_up
from cuefit.errors import InputError, quoted, unknown
from cuefit.explorer.panels import PANELS
from cuefit.explorer.panels.panel import Panel, completed
from cuefit.explorer.sliders import Travel, starting_value, travel
from cuefit.figures.chart import Chart
from cuefit.model import Model, as_model
from cuefit.observers import OBSERVERS
from cuefit.observers.shapes import with_shapes
from cuefit.output import csv_text
from cuefit.parameters import Parameter, suffixed
from cuefit.table.trials import Trials
from cuefit.tasks import task_parameters

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMATS = ("png", "svg", "csv")
NUDGE = 1e-9


@dataclass(frozen=True, eq=False)
class View:
    """`table` has the numbers that are drawn, and `figure()` draws them."""

    name: str  # of the panel
    model: Model
    stimuli: Mapping[str, float]
    show: tuple[str, ...]
    axes: Mapping[str, tuple[float, ...]]

    @property
    def panel(self) -> Panel:
        return PANELS[self.name]

    @cached_property
    def trials(self) -> Trials:
        return self.panel.trials(self)

    @cached_property
    def declared(self) -> dict[str, Parameter]:
        return with_shapes(declared_parameters(set_up(self.model, self.trials)), self.model.params)

    @property
    def parameters(self) -> dict[str, Parameter]:
        """Those that bear on what the panel shows."""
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

    def travel(self, parameter: Parameter) -> Travel:
        return travel(parameter.kind, self.panel.scale(self, parameter.owner.dimension))

    def start(self, parameter: Parameter) -> float:
        """The value at which a parameter's slider begins."""
        starts = self.panel.starts(self.model.name) if self.axes == self.panel.axes else {}
        if parameter.name in starts:
            return float(starts[parameter.name])
        return starting_value(parameter, self.panel.scale(self, parameter.owner.dimension))

    def observers(self) -> list[str]:
        """All that the panel can show with these stimuli."""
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


def view(
    panel: str = "continuous",
    model: Model | str | None = None,
    stimuli: Mapping[str, Any] | None = None,
    *,
    show: Collection[str] | None = None,
    axes: Mapping[str, Sequence[Any]] | None = None,
) -> View:
    """Give what a panel of the explorer shows. Whatever is left out is as when the panel opens.

    Parameters
    ----------
    panel : str
        The name of the panel.
    model : Model or str, optional
        A model whose parameters are numbers, or its name.
    stimuli : mapping, optional
        By the names on the sliders. None or NaN is an absent cue.
    show : collection of str, optional
        The optional parts to draw, such as "encoding" and "mean".
    axes : mapping, optional
        For each dimension ("" if there is only one), the two ends of its axis, or all its levels.

    Returns
    -------
    View
        Its `table` has the numbers, and `figure()` draws them.

    Examples
    --------
    >>> cf.view("continuous", "causal-matching").figure().savefig("continuous.png")
    """
    if panel not in PANELS:
        raise unknown("panel", panel, PANELS)
    chosen = PANELS[panel]
    for name in set(show or ()) - chosen.toggles.keys():
        raise unknown("part to show", name, chosen.toggles)
    try:
        given = {name: nan if x is None else float(x) for name, x in (stimuli or {}).items()}
        ends = {name: tuple(map(float, axis)) for name, axis in (axes or {}).items()}
    except (AttributeError, TypeError, ValueError):
        raise InputError('Give numbers by name, as in {"visual": -5} or axes={"": (-40, 40)}.') from None
    for axis in ends.values():
        if len(axis) < 2 or not all(map(isfinite, axis)) or list(axis) != sorted(set(axis)):
            raise InputError("An axis needs two or more numbers, in rising order.")
    shown = tuple(name for name in chosen.toggles if name in (chosen.shown if show is None else show))
    model = as_model(model or chosen.model)
    ends = completed(chosen.axes, ends, "dimension", chosen.any_dimensions)
    return View(panel, model, chosen.completed(given), shown, ends).with_model(model)
