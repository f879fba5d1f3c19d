"""The page of any panel: controls made from the model's own parameters, and the chart that they drive."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial

from bokeh.document import Document
from bokeh.models import CheckboxButtonGroup, MultiChoice, RadioButtonGroup, Select, Spacer

from cuefit.explorer.canvas import Canvas
from cuefit.explorer.panels.panel import FORMATS, View, require
from cuefit.explorer.recipes import view_command, view_python
from cuefit.explorer.widgets import (
    WIDE,
    Control,
    Downloads,
    Message,
    button,
    div,
    heading,
    html,
    line,
    recipe,
    stack,
    watch,
)
from cuefit.figures.chart import Chart
from cuefit.observers import OBSERVERS, look_up
from cuefit.observers.rules import RULES
from cuefit.parameters import Parameter

MERGE, SETTLE = 3, 250  # milliseconds of quiet before the chart is drawn, and before the code is written
AS_GOOD_AS_INFINITE = 1e35  # which a number box can hold


class SimulationPage:
    def __init__(self, document: Document, downloads: Downloads, first: View, note: str = "") -> None:
        self.document, self.downloads, self.first, self.view = document, downloads, first, first
        self.message, self.canvas = Message(), Canvas()
        self._turns: dict[Callable[[], object], int] = {}
        self.side, self.toolbar, self.key, self.code = stack(spacing=6), line(), div(), div()
        about = div('<p class="about">{}</p>', note or first.panel.about)
        self.slots = {
            "side": [self.side],
            "message": [self.message.root],
            "top": [about, self.toolbar],
            "stage": [self.canvas.root],
            "key": [self.key],
            "code": [self.code],
        }
        self.reset()

    def reset(self) -> None:
        """Make every control afresh, as the page began."""
        view = self.view = self.first
        observer, rule = look_up(view.model.name)
        name = next(name for name, each in OBSERVERS.items() if each is observer)
        self.observer = Select(options=view.observers(), value=name, name="observer", **WIDE)
        self.rule = RadioButtonGroup(labels=[each.capitalize() for each in observer.rules], **WIDE)
        self.rule.active = [RULES[each] for each in observer.rules].index(rule)
        usual = view.with_model(view.model.replace(params={})).model.params
        optional = [name for name in view.model.params if name not in usual]
        self.extras = MultiChoice(
            value=optional,
            options=optional,
            placeholder="More parameters…",
            sizing_mode="stretch_width",
            margin=(6, 0, 60, 0),
        )
        self.toggles = CheckboxButtonGroup(labels=list(view.panel.toggles.values()), margin=0)
        self.toggles.active = [at for at, name in enumerate(view.panel.toggles) if name in view.show]
        self.stimuli = {
            name: Control(name, *view.panel.stimulus(view, name), value, self._moved)
            for name, value in view.stimuli.items()
        }
        self.parameters: dict[str, Control] = {}
        self._starts: dict[str, float] = {}
        self.summary, self.sliders = div(), stack(spacing=4)
        self.side.children = [
            *(heading("Model"), self.observer, self.summary, self.rule),
            *(heading("Stimuli"), stack(*(control.root for control in self.stimuli.values()), spacing=4)),
            *(heading("Parameters"), self.sliders, self.extras),
        ]
        exports = [button(form.upper(), partial(self._export, form)) for form in FORMATS]
        gap = Spacer(sizing_mode="stretch_width", styles={"flex": "1"})
        self.toolbar.children = [self.toggles, gap, button("Reset", self.reset), *exports]
        watch([self.observer, self.extras], "value", self._remodel)
        watch([self.rule], "active", self._remodel)
        watch([self.toggles], "active", self._moved)
        self._remodel()

    def _remodel(self) -> None:
        """Show the sliders of the chosen model."""
        with self.message.faults():
            name, rule = self.observer.value, self.rule.labels[self.rule.active].lower()
            observer = OBSERVERS[name]
            if (labels := [each.capitalize() for each in observer.rules]) != self.rule.labels:
                rule = rule if rule in observer.rules else observer.rules[0]
                self.rule.update(labels=labels, active=observer.rules.index(rule))
            name += f"-{rule}" if len(observer.rules) > 1 else ""
            bare = self.first.with_model(self.first.model.replace(name=name, label=name, params={}))
            optional = [name for name, each in bare.parameters.items() if not bare.is_main(each)]
            asked = {n: bare.start(bare.parameters[n]) for n in self.extras.value if n in optional}
            whole = bare.with_model(bare.model.replace(params=asked))  # some parameters bring others along
            self.names = list(whole.model.params)
            for parameter in map(bare.parameters.__getitem__, self.names):
                self._provide(parameter, bare)
            self.model, self.rule.visible = bare.model, len(observer.rules) > 1
            self.summary.text = html('<p class="hint">{}</p>', observer.summary)
            self.extras.options = list(dict.fromkeys([*optional, *self.extras.value]))
            self.sliders.children = [self.parameters[name].root for name in self.names]
            self.message.say("Preparing the model…")
            self._moved()

    def _provide(self, parameter: Parameter, view: View) -> None:
        """A slider keeps its value from one model to the next, unless the panel has another for it."""
        name, start = parameter.name, view.start(parameter)
        if self._starts.get(name) != start:
            value = start if name in self._starts else self.first.model.params.get(name, start)
            finite = min(float(value), AS_GOOD_AS_INFINITE)  # type: ignore[arg-type]
            self.parameters[name] = Control(
                name, parameter.about, view.travel(parameter), finite, self._moved
            )
            self._starts[name] = start

    def _moved(self) -> None:
        self._when_quiet(self._redraw, MERGE)

    def _when_quiet(self, action: Callable[[], object], milliseconds: int) -> None:
        """Of calls that follow each other closely, only the last acts. So no backlog of redraws builds up."""
        turn = self._turns[action] = self._turns.get(action, 0) + 1
        self.document.add_timeout_callback(lambda: self._turns[action] == turn and action(), milliseconds)

    def _redraw(self) -> None:
        with self.message.faults():
            params = {name: self.parameters[name].value for name in self.names}
            require(params)
            view = replace(
                self.first,
                model=self.model.replace(params=params),
                stimuli={name: control.value for name, control in self.stimuli.items()},
                show=tuple(
                    name for at, name in enumerate(self.first.panel.toggles) if at in self.toggles.active
                ),
            )
            self.canvas.draw(view.chart)
            self.view, self.key.text = view, _key(view.chart)
            self.message.say()
            self._when_quiet(self._write_code, SETTLE)

    def _write_code(self) -> None:
        self.code.text = recipe(view_python(self.view), view_command(self.view))

    def _export(self, form: str) -> None:
        with self.message.faults():
            self.downloads.send(f"{self.view.name}.{form}", self.view.exported(form))


def _key(chart: Chart) -> str:
    swatches = [
        html('<span><i class="{}" style="color: {}"></i>{}</span>', s, c, name) for name, s, c in chart.key
    ]
    return f'<p class="key">{"".join(swatches)}</p><p class="key readings">{_readings(chart.readings)}</p>'


def _readings(readings: Mapping[str, float]) -> str:
    return "".join(
        html("<span>{} <b>{}</b></span>", name, f"{value:z.2f}".replace("-", "−"))
        for name, value in readings.items()
    )
