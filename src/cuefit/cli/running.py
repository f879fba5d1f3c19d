"""What the long commands share: where they run, and how they stop and go on."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cuefit.cli.screen import complain, say, say_saved
from cuefit.errors import InputError
from cuefit.options.groups import Flag, OptionGroup
from cuefit.views import REPORT
from cuefit.wording import plural

if TYPE_CHECKING:
    from cuefit.analyses.result import Result


Out = Annotated[Path, typer.Option(metavar="DIR", help="Where the results go.")]
SEED = Flag("--seed", "N", "The same seed gives the same numbers.", int)
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results.")]
Figures = Annotated[bool, typer.Option(help="Draw the figures.")]


@dataclass(frozen=True)
class Run(OptionGroup):
    overwrite: Overwrite = False
    figures: Figures = True
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Jobs at once; all cores if not given.")
    ] = None
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
    ] = None

    def and_save(self, analysis: Callable[..., "Result"], kind: type["Result"], out: Path) -> None:
        with _resumable(out, self.overwrite, *_named_files(kind)) as unfinished:
            result = analysis(workers=self.workers, scheduler=self.scheduler, checkpoint=unfinished)
            save_and_say(result, out, self.overwrite, self.figures)
        if failures := len(result.failures):
            complain(f"cuefit: {plural(failures, 'fit')} could not be made; see above.")
            raise typer.Exit(1)


def save_and_say(result: "Result", out: Path, overwrite: bool, figures: bool) -> None:
    result.save(out, overwrite=overwrite, figures=figures)
    say(result)
    tables = [f"{name}.csv" for name in result.tables]
    stored, *report = _named_files(type(result))
    say_saved([*tables, stored, *(["figures"] if figures else []), *report], out)


def _named_files(kind: type["Result"]) -> list[str]:
    return [kind.FILE, REPORT] if kind.REPORT_TITLE else [kind.FILE]


@contextmanager
def _resumable(out: Path, overwrite: bool, *markers: str) -> Iterator[Path]:
    """Yields a folder for finished jobs, which outlasts anything but success."""
    from cuefit.output import check_folder

    for marker in markers:
        check_folder(out, overwrite=overwrite, marker=marker)
    place = out.resolve()
    inside, beside = place / ".unfinished", place.with_name(f".{place.name}.unfinished")
    unfinished = inside if place.exists() and not beside.exists() else beside
    with _alone_in(unfinished, out):
        if any(unfinished.glob("*.json")):
            say("Going on from the fits that an earlier run finished.\n")
        try:
            yield unfinished
        except KeyboardInterrupt:
            complain("\nStopped. Finished fits are kept: run the same command to go on.")
            os._exit(130)  # a normal exit would wait for the fits that are under way
    shutil.rmtree(unfinished, ignore_errors=True)


@contextmanager
def _alone_in(unfinished: Path, out: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    lock = FileLock(unfinished / "lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f'Another run is writing to "{out}". Wait for it, or choose another --out.'
        ) from None
    except OSError as error:
        raise InputError(
            f'"{unfinished}" cannot be written: {error.strerror}. Choose another --out.'
        ) from None
    try:
        yield
    finally:
        lock.release()
        if not any(unfinished.glob("*.json")):
            shutil.rmtree(unfinished, ignore_errors=True)
