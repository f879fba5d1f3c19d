"""The table in which a user fixes, bounds or splits each parameter of the models to be fitted."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from bokeh.models import NumericInput, Row, Select, TextInput, Toggle

from cuefit.errors import InputError
from cuefit.explorer.widgets import LABEL, div, heading, html, stack, watch
from cuefit.parameters import Parameter

FREE, FIXED, UNUSED, MIXED, ALL_TRIALS = "free", "fixed", "not used", "as usual", "(nothing)"
WIDTHS = {"is": 100, "value or formula": 130, "lowest": 80, "highest": 80, "differs by": 130}


class Choices(NamedTuple):
    """What the user fixed, freed and split, in the form of the command's options."""

    fix: list[str]
    free: list[str]
    by: dict[str, list[str]]


class Offer(NamedTuple):
    parameter: Parameter
    default: str  # FREE, UNUSED, or MIXED if only some of the models fit it


class Settings:
    def __init__(self, changed: Callable[[], None]) -> None:
        self.changed, self.rows, self.listed = changed, dict[str, _Row](), dict[str, Offer]()
        self.conditions: list[str] = []
        self.table, self.more = stack(spacing=4), Toggle(label="More parameters", margin=(6, 0))
        titles = [
            div('<p class="hint">{}</p>', title, width=width, sizing_mode=None)
            for title, width in WIDTHS.items()
        ]
        head = Row(children=[div(), *titles], sizing_mode="stretch_width", spacing=8)
        self.root = stack(heading("Parameters"), head, self.table, self.more, max_width=980, visible=False)
        watch([self.more], "active", self._arrange)

    def offer(self, parameters: Mapping[str, Offer], conditions: Sequence[str]) -> None:
        if (parameters, conditions) != (self.listed, self.conditions):
            self.listed, self.conditions = dict(parameters), list(conditions)
            self._arrange()

    def choices(self) -> Choices:
        """Give the choices that differ from the defaults."""
        choices = Choices([], [], {})
        for row in (self.rows[name] for name in self.listed if name in self.rows):
            row.add_to(choices)
        return choices

    def _arrange(self) -> None:
        shown = []
        for name, (parameter, default) in sorted(
            self.listed.items(), key=lambda item: item[1].default == UNUSED
        ):
            changed = name in self.rows and self.rows[name].state.value != UNUSED
            if default != UNUSED or changed or self.more.active:
                if name not in self.rows or self.rows[name].default != default:
                    self.rows[name] = _Row(parameter, default, self.changed)
                self.rows[name].offer(parameter, self.conditions)
                shown.append(self.rows[name].root)
        self.table.children = shown


class _Row:
    def __init__(self, parameter: Parameter, default: str, changed: Callable[[], None]) -> None:
        self.parameter, self.default, name = parameter, default, parameter.name
        self.state = Select(
            options=list(dict.fromkeys([default, FREE, FIXED])), value=default, name=f"{name} is"
        )
        self.value = TextInput(value="" if parameter.neutral is None else f"{parameter.neutral:g}")
        self.low, self.high = (
            NumericInput(mode="float", placeholder="auto", name=f"{name} {end}")
            for end in ("lowest", "highest")
        )
        self.by = Select(value=ALL_TRIALS, name=f"{name} by")
        inputs = [self.state, self.value, self.low, self.high, self.by]
        for widget, width in zip(inputs, WIDTHS.values(), strict=True):
            widget.update(width=width, margin=0)
        self.label = div(align="center", min_width=0)
        self.root = Row(children=[self.label, *inputs], sizing_mode="stretch_width", spacing=8)
        self._enable()
        watch([self.state], "value", self._enable)
        watch(inputs, "value", changed)

    def offer(self, parameter: Parameter, conditions: Sequence[str]) -> None:
        self.label.text = html(LABEL, parameter.name, parameter.about)
        self.by.update(
            options=[ALL_TRIALS, *conditions],
            value=self.by.value if self.by.value in conditions else ALL_TRIALS,
        )

    def _enable(self) -> None:
        self.value.disabled = self.state.value != FIXED
        self.low.disabled = self.high.disabled = self.by.disabled = self.state.value != FREE

    def add_to(self, choices: Choices) -> None:
        name = self.parameter.name
        if self.state.value == FIXED:
            if not self.value.value.strip():
                raise InputError(f'"{name}" is fixed, so it needs a value.')
            choices.fix.append(f"{name}={self.value.value.strip()}")
        elif self.state.value == FREE:
            bounds = ":".join(
                "" if end.value is None else f"{end.value:.12g}" for end in (self.low, self.high)
            )
            if bounds != ":" or self.default != FREE:
                choices.free.append(f"{name}={bounds}".removesuffix("=:"))
            if self.by.value != ALL_TRIALS:
                choices.by[name] = [self.by.value]
