"""What the pages share. Text from a user reaches the page only through `html`, which escapes it."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

import numpy as np
from bokeh.models import (
    Button,
    Column,
    ColumnDataSource,
    CustomJS,
    Div,
    LayoutDOM,
    NumericInput,
    RadioButtonGroup,
    Row,
    Slider,
)
from markupsafe import Markup

from cuefit.errors import InputError
from cuefit.explorer.sliders import Travel

WIDE: dict[str, Any] = {"sizing_mode": "stretch_width", "margin": 0}
LABEL = '<p class="label" title="{1}"><b>{0}</b> {1}</p>'  # a name, and what it is
SAVE = """
const link = document.createElement("a")
link.href = URL.createObjectURL(new Blob([cb_obj.data.content[0]]))
link.download = cb_obj.data.name[0]
link.click()
setTimeout(() => URL.revokeObjectURL(link.href), 60000)
"""


class Page(Protocol):
    slots: dict[str, list[LayoutDOM]]  # what it puts in each place of page.html


def html(form: str, *texts: object) -> str:
    return str(Markup(form).format(*texts))


def div(form: str = "", *texts: object, **options: Any) -> Div:
    return Div(text=html(form, *texts), **WIDE | options)


def heading(text: str) -> Div:
    return div("<h2>{}</h2>", text)


def stack(*children: LayoutDOM, **options: Any) -> Column:
    return Column(children=list(children), sizing_mode="stretch_width", **options)


def line(*children: LayoutDOM, **styles: str) -> Row:
    styles = {"flex-wrap": "wrap", "align-items": "center", "gap": "8px"} | styles
    return Row(children=list(children), sizing_mode="stretch_width", styles=styles)


def button(label: str, action: Callable[[], None], **options: Any) -> Button:
    made = Button(label=label, **{"margin": 0} | options)
    made.on_click(lambda: action())
    return made


def watch(widgets: Iterable[Any], attribute: str, action: Callable[[], object]) -> None:
    for widget in widgets:
        widget.on_change(attribute, lambda attr, old, new: action())


def starts_at_top(tabs: RadioButtonGroup) -> RadioButtonGroup:
    tabs.js_on_change("active", CustomJS(code='document.querySelector("main").scrollTo(0, 0)'))
    return tabs


def recipe(python: str, command: str) -> str:
    return html("<h2>Python</h2><pre>{}</pre><h2>Command</h2><pre>{}</pre>", python, command)


class Message:
    """One line of news, where a fault shows instead of breaking the page."""

    def __init__(self) -> None:
        self.root = div(visible=False)

    def say(self, text: str = "", kind: str = "news") -> None:
        role = "alert" if kind == "fault" else "status"
        self.root.update(text=html('<p class="{}" role="{}">{}</p>', kind, role, text), visible=bool(text))

    @contextmanager
    def faults(self, tidied: Callable[[str], str] = str) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.say(tidied(str(error)), "fault")
        except Exception as error:
            logging.getLogger(__name__).exception("The explorer met a fault.")
            self.say(tidied(f"cuefit failed with {error!r}."), "fault")


class Downloads:
    """Files go to the browser over the page's own connection, so they have no address to be fetched from."""

    def __init__(self) -> None:
        self.root = ColumnDataSource({"name": [], "content": [], "number": []}, name="downloads")
        self._sent = 0
        self.root.js_on_change("data", CustomJS(code=SAVE))

    def send(self, name: str, content: bytes) -> None:
        self._sent += 1  # the same file twice is still a change
        self.root.data = {
            "name": [name],
            "content": [np.frombuffer(content, np.uint8)],
            "number": [self._sent],
        }


class Control:
    """A slider with a number box. The box holds the value, which may lie beyond the slider's ends."""

    def __init__(
        self, name: str, about: str, travel: Travel, value: float, changed: Callable[[], None]
    ) -> None:
        self.travel, self._changed, self._following = travel, changed, False
        self.box = NumericInput(
            value=None if np.isnan(value) else value,
            mode="float",
            name=name,
            width=76,
            margin=0,
            css_classes=["small"],
        )
        self.slider = Slider(
            start=travel.low,
            end=travel.high,
            step=travel.step,
            value=self._within_reach(),
            title=None,
            show_value=False,
            css_classes=[f"slider-{name}"],
            sizing_mode="stretch_width",
            align="center",
            margin=(0, 16, 0, 8),
        )
        label = div(LABEL, name, about)
        self.root = stack(label, Row(children=[self.slider, self.box], sizing_mode="stretch_width"))
        watch([self.slider], "value", self._slid)
        watch([self.box], "value", self._typed)

    @property
    def value(self) -> float:
        return np.nan if self.box.value is None else float(self.box.value)

    def _within_reach(self) -> float:
        return float(np.clip(np.nan_to_num(self.value), self.travel.low, self.travel.high))

    def _slid(self) -> None:
        if not self._following:
            self.box.value = float(f"{self.slider.value:.10g}")

    def _typed(self) -> None:
        if not np.isclose(self.slider.value, self._within_reach(), rtol=1e-9, atol=0):
            self._following = True
            self.slider.value = self._within_reach()
            self._following = False
        self._changed()
