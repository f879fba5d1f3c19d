"""Files that a user drops on the page, and the naming of their columns."""

import shlex
import shutil
import tempfile
import weakref
from collections.abc import Callable, Iterator
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import typer
from bokeh.models import CheckboxGroup, Column, Select, TextInput

from cuefit.cli.modelling import JudgedCue, LogScale, Reports, Reset
from cuefit.cli.reading import with_reading_options
from cuefit.errors import InputError, plain_validation
from cuefit.explorer.recipes import repeated
from cuefit.explorer.widgets import div, heading, html, line, stack, watch
from cuefit.trials.files import READERS, read_file
from cuefit.trials.names import tidy
from cuefit.trials.options import ReadOptions
from cuefit.trials.raw import RawTable, shorten

PREVIEW_ROWS, MOST_COLUMNS = 4, 120
KEEP, DROP = "(as it is)", "(leave out)"


def private_folder(owner: object) -> Path:
    """A folder that goes when its owner does, or when the explorer ends."""
    folder = tempfile.mkdtemp(prefix="cuefit-")
    weakref.finalize(owner, shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


class Upload:
    def __init__(self, files: list[tuple[str, bytes]]) -> None:
        self.folder = private_folder(self)
        # A name must stay inside the folder, and must not pass for an option of the command.
        self.names = [PureWindowsPath(name).name.lstrip("-~. ") for name, _ in files]
        for name, (given, content) in zip(self.names, files, strict=True):
            if Path(name).suffix.lower() not in READERS:
                raise InputError(f"{shorten(given)} is not a file of trials. Choose {', '.join(READERS)}.")
            if (self.folder / name).exists():
                raise InputError(f"Two files are called {name}. Rename one of them.")
            (self.folder / name).write_bytes(content)

    @property
    def paths(self) -> list[Path]:
        return [self.folder / name for name in self.names]

    def without_folder(self, text: str) -> str:
        return text.replace(str(self.folder / "_")[:-1], "")


class Options(NamedTuple):
    reading: dict[str, Any]
    modelling: dict[str, Any]


def understood(words: list[str]) -> Options:
    """Options as the command line takes them. Only those about reading and modelling are let in."""
    found: list[Options] = []

    def collect(
        reading: dict[str, Any],
        reports: Reports = None,
        log_scale: LogScale = False,
        judged_cue: JudgedCue = None,
        reset: Reset = None,
    ) -> None:
        modelling = {"reports": reports, "log_scale": log_scale, "judged_cue": judged_cue, "reset": reset}
        found.append(Options(reading, modelling))

    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(add_help_option=False)(with_reading_options(collect))
    try:
        typer.main.get_command(app).main(words, standalone_mode=False)
    except typer.TyperException as error:
        raise InputError(f"More options: {error.format_message()}") from None
    return found[0]


class Columns:
    """The first cells of each column, under a choice of what the column is."""

    def __init__(self, changed: Callable[[], None]) -> None:
        self.changed, self.roles, self._shown = changed, dict[str, Select](), dict[str, list[str]]()
        self.cues = TextInput(title="Names of the cues", value="visual, auditory", width=220, margin=0)
        self.more = TextInput(
            title="More options, as on the command line",
            placeholder="--range -45 45 --missing timeout",
            sizing_mode="stretch_width",
            styles={"flex": "1"},
            margin=0,
        )
        self.layout = CheckboxGroup(
            labels=["The file has no header row", "0 means no stimulus"], margin=0, align="end"
        )
        self.cards = line(**{"align-items": "start"})
        self.root = stack(
            heading("Columns"), self.cards, line(self.cues, self.more, self.layout, gap="16px"), spacing=10
        )
        watch([self.more], "value", changed)
        watch([self.layout], "active", changed)
        watch([self.cues], "value", self._offer)

    def options(self, upload: Upload) -> list[str]:
        """Show the first file, and give all that the user has said of it as words of the command."""
        try:
            words = shlex.split(self.more.value)
        except ValueError as error:
            raise InputError(f"More options: {error}.") from None
        raw = _cells(upload, words)
        if 0 in self.layout.active:
            words = ["--header", ",".join(f"c{at + 1}" for at in range(len(raw.labels))), *words]
            raw = _cells(upload, words)
        self._show(raw)
        chosen = {label: role.value for label, role in self.roles.items() if role.value != KEEP}
        return [
            *repeated("--column", (f"{role}={label}" for label, role in chosen.items() if role != DROP)),
            *repeated("--drop", (label for label, role in chosen.items() if role == DROP)),
            *["--absent", "0"] * (1 in self.layout.active),
            *words,
        ]

    def clear(self) -> None:
        self.cards.children, self._shown = [], {}

    def _show(self, raw: RawTable) -> None:
        """A column keeps its role for as long as files have a column of that name."""
        raw.cells = raw.cells.head(PREVIEW_ROWS)
        cells = {label: list(raw[name].texts()) for name, label in list(raw.labels.items())[:MOST_COLUMNS]}
        if cells == self._shown:
            return
        roles = {label: self.roles[label].value if label in self.roles else KEEP for label in cells}
        self._shown = cells
        self.roles = {
            label: Select(value=role, name=f"column {label}", width=150, margin=0)
            for label, role in roles.items()
        }
        self._offer()
        self.cards.children = [_card(label, cells[label], role) for label, role in self.roles.items()]
        watch(self.roles.values(), "value", self.changed)

    def _offer(self) -> None:
        names = [KEEP, DROP, *_roles(self.cues.value)]
        for role in self.roles.values():
            role.options = list(dict.fromkeys([*names, role.value]))


def _cells(upload: Upload, words: list[str]) -> RawTable:
    with plain_validation("More options"):
        options = ReadOptions(**understood(words).reading)
    return read_file(upload.paths[0], options)


def _roles(cues: str) -> Iterator[str]:
    yield "participant"
    for kind in ("stim", "resp", "side", "test"):
        yield from (f"{kind}_{cue}" for cue in map(tidy, cues.split(",")) if cue)
    yield from ("same", "side", "chose_test", "count", "trial", "rotation", "reach")


def _card(label: str, cells: list[str], role: Select) -> Column:
    preview = div(width=150, sizing_mode="fixed")
    rows = "".join(html("<li>{}</li>", shorten(cell, 20)) for cell in cells)
    preview.text = (
        html('<p class="label" title="{0}"><b>{0}</b></p>', label) + f'<ul class="cells">{rows}</ul>'
    )
    return Column(children=[preview, role], spacing=4)
