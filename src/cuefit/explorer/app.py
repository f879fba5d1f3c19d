"""One browser tab: a row of panels, and the places on the page that the chosen one fills."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

import bokeh
from bokeh.document import Document
from bokeh.models import Column, RadioButtonGroup
from bokeh.themes import Theme

from cuefit.explorer.panels import PANELS
from cuefit.explorer.panels.panel import View
from cuefit.explorer.simulation import SimulationPage
from cuefit.explorer.view import view
from cuefit.explorer.widgets import Downloads, Page, stack, starts_at_top, watch

FIT = "fit"
NAMES = [*PANELS, FIT]


def _text(name: str) -> str:
    return (files("cuefit") / name).read_text(encoding="utf-8")


# Each widget has a document of its own, which the page's styles do not reach.
DEFAULTS = {
    "Div": {
        "stylesheets": [_text("views/templates/blocks.css"), _text("explorer/static/text.css")],
        "disable_math": True,
    },
    "Widget": {"stylesheets": [_text("explorer/static/widgets.css")]},
}
PLACES = ("side", "message", "top", "key", "code")


class Explorer:
    def __init__(self, document: Document, first: View | None, plugins: Sequence[Path]) -> None:
        """With no `first` view, it opens on the fitting page."""
        self.document, self.plugins, self.downloads = document, plugins, Downloads()
        self.pages: dict[str, Page] = (
            {first.name: SimulationPage(document, self.downloads, first)} if first else {}
        )
        titles = [*(panel.title for panel in PANELS.values()), "Fit your data"]
        self.tabs = RadioButtonGroup(
            labels=titles,
            active=NAMES.index(first.name if first else FIT),
            name="tabs",
            css_classes=["tabs"],
            margin=0,
        )
        # Each place is laid out on its own, so a change of text does not hold up a redraw.
        self.places = {name: stack(name=name, spacing=10) for name in PLACES}
        self.places["stage"] = Column(name="stage", sizing_mode="stretch_both")
        document.title, document.template = "cuefit explorer", _text("explorer/static/page.html")
        document.template_variables.update(version=bokeh.__version__, session=document.session_context.id)
        document.theme = Theme(json={"attrs": DEFAULTS})
        self._show()
        for root in (self.tabs, *self.places.values(), self.downloads.root):
            document.add_root(root)
        watch([starts_at_top(self.tabs)], "active", self._show)

    def _show(self) -> None:
        name = NAMES[self.tabs.active or 0]
        if name not in self.pages:
            self.pages[name] = self._new_page(name)
        for place, root in self.places.items():
            root.children = list(self.pages[name].slots.get(place, ()))

    def _new_page(self, name: str) -> Page:
        if name != FIT:
            return SimulationPage(self.document, self.downloads, view(name))
        # It loads Matplotlib, which the first panel need not wait for.
        from cuefit.explorer.fitting import FittingPage

        return FittingPage(self.document, self.downloads, self.plugins, self._explore)

    def _explore(self, fitted: View, note: str) -> None:
        self.pages[fitted.name] = SimulationPage(self.document, self.downloads, fitted, note)
        self.tabs.active = NAMES.index(fitted.name)
