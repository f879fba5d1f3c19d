"""Files that a user drops on the page, and the options that they are read with."""

import shutil
import tempfile
import weakref
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import typer

from cuefit.errors import InputError
from cuefit.options.groups import with_groups
from cuefit.options.modelling import JudgedCue, LogScale, Readout, Reports, Reset
from cuefit.options.reading import Reading
from cuefit.trials.formats import READERS, refuse_other_format
from cuefit.wording import shorten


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
            refuse_other_format(Path(name))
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
    parsed: list[Options] = []

    def collect(
        reading: Reading,
        reports: Reports = None,
        log_scale: LogScale = False,
        judged_cue: JudgedCue = None,
        reset: Reset = None,
        readout: Readout = None,
    ) -> None:
        modelling = {"reports": reports, "log_scale": log_scale, "judged_cue": judged_cue, "reset": reset}
        parsed.append(Options(reading, modelling | {"readout": readout}))

    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(add_help_option=False)(with_groups(collect))
    try:
        typer.main.get_command(app).main(words, standalone_mode=False)
    except typer.TyperException as error:
        raise InputError(f"More options: {error.format_message()}") from None
    return parsed[0]
