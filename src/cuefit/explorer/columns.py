"""The preview of a file, in which a user says what each column is."""

import shlex
from collections.abc import Callable
from typing import TypeAlias

from bokeh.models import CheckboxGroup, Column, Select, TextInput

from cuefit.errors import InputError, plain_validation
from cuefit.explorer.recipes import repeated
from cuefit.explorer.uploads import Upload, understood
from cuefit.explorer.widgets import div, heading, html, line, stack, watch
from cuefit.tasks import TASKS
from cuefit.trials.formats import read_file
from cuefit.trials.names import tidy
from cuefit.trials.options import ReadOptions
from cuefit.wording import shorten

PREVIEW_ROWS, MOST_COLUMNS = 4, 120
KEEP, DROP = "(as it is)", "(leave out)"
WIDTH = 126

Preview: TypeAlias = list[tuple[str, list[str]]]  # each column's name and first cells


class Columns:
    """The first cells of each column, under a choice of what the column is."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self.changed = changed
        self.roles: list[tuple[str, Select]] = []  # by the file's name for the column, which may repeat
        self._shown: Preview | None = None
        self._previews: dict[tuple[str, ...], Preview] = {}  # by the options that the file was read with
        self.cues = TextInput(title="Names of the cues", value="visual, auditory", width=220, margin=0)
        self.more = TextInput(
            title="More options, as on the command line",
            placeholder='--missing timeout --compute "stim_visual=angle-90"',
            sizing_mode="stretch_width",
            styles={"flex": "1"},
            margin=0,
        )
        self.period = TextInput(
            title="A whole turn, if angles", placeholder="none, or 360", width=150, margin=0
        )
        self.layout = CheckboxGroup(
            labels=["The file has no header row", "0 means no stimulus"], margin=0, align="end"
        )
        self.cards = line(**{"align-items": "start"})
        self.root = stack(
            heading("Columns"),
            self.cards,
            line(self.cues, self.period, self.more, self.layout, gap="16px"),
            spacing=10,
            visible=False,
        )
        watch([self.more, self.period], "value", changed)
        watch([self.layout], "active", changed)
        watch([self.cues], "value", self._offer)

    def options(self, upload: Upload) -> list[str]:
        """Show the first file, and give all that the user has said of it as words of the command."""
        self.root.visible = True
        try:
            words = shlex.split(self.more.value)
        except ValueError as error:
            raise InputError(f"More options: {error}.") from None
        if 0 in self.layout.active:
            names = (f"c{at + 1}" for at in range(len(self._preview(upload, words))))
            words = ["--header", ",".join(names), *words]
        self._show(self._preview(upload, words))
        chosen = {label: role.value for label, role in self.roles if role.value != KEEP}
        return [
            *repeated("--column", (f"{role}={label}" for label, role in chosen.items() if role != DROP)),
            *repeated("--drop", (label for label, role in chosen.items() if role == DROP)),
            *(["--absent", "0"] if 1 in self.layout.active else []),
            *(["--period", period] if (period := self.period.value.strip()) else []),
            *words,
        ]

    def clear(self) -> None:
        self.cards.children, self._shown, self._previews = [], None, {}

    def _preview(self, upload: Upload, words: list[str]) -> Preview:
        if (key := tuple(words)) not in self._previews:
            with plain_validation("More options"):
                raw = read_file(upload.paths[0], ReadOptions(**understood(words).reading))
            raw.cells = raw.cells.head(PREVIEW_ROWS)
            self._previews[key] = [(label, list(raw[name].texts())) for name, label in raw.labels.items()]
        return self._previews[key]

    def _show(self, preview: Preview) -> None:
        """A column keeps its role for as long as files have a column of that name."""
        if preview == self._shown:
            return
        before = {label: role.value for label, role in self.roles}
        self._shown, self.roles, cards = preview, [], []
        for label, cells in preview[:MOST_COLUMNS]:
            role = Select(value=before.get(label, KEEP), name=f"column {label}", width=WIDTH, margin=0)
            watch([role], "value", self.changed)
            self.roles.append((label, role))
            cards.append(_card(label, cells, role))
        self._offer()
        self.cards.children = cards

    def _offer(self) -> None:
        names = [KEEP, DROP, *_roles(self.cues.value)]
        for _, role in self.roles:
            role.options = list(dict.fromkeys([*names, role.value]))


def _roles(cues: str) -> list[str]:
    names = list(filter(None, map(tidy, cues.split(","))))
    stems = dict.fromkeys(["stim", *(task.stem for task in TASKS.values() if task.suffix == "cue"), "test"])
    roles = ["participant", *(f"{stem}_{cue}" for stem in stems for cue in names)]
    answers = [column for task in TASKS.values() for column in task.usual_columns(names)]
    return [*roles, *answers, "count", "trial", "rotation", "reach"]


def _card(label: str, cells: list[str], role: Select) -> Column:
    preview = div(width=WIDTH, sizing_mode=None)
    rows = "".join(html("<li>{}</li>", shorten(cell, 20)) for cell in cells)
    preview.text = (
        html('<p class="label" title="{0}"><b>{0}</b></p>', label) + f'<ul class="cells">{rows}</ul>'
    )
    return Column(children=[preview, role], spacing=4)
