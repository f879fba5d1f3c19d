"""What the long commands share: where they run, and how they stop and go on."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

if TYPE_CHECKING:
    from cuefit.results.result import Result

Out = Annotated[Path, typer.Option(metavar="DIR", help="Where the results go.")]
Figures = Annotated[bool, typer.Option(help="Draw the figures.")]
Seed = Annotated[int | None, typer.Option(metavar="N", help="The same seed gives the same numbers.")]
Workers = Annotated[int | None, typer.Option(metavar="N", help="Jobs at once; all cores if not given.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
]


def typed(**options: Any) -> dict[str, Any]:
    """The options that were given, so that the others keep the config's values or the library's."""
    return {name: value for name, value in options.items() if value is not None}


@contextmanager
def resumable(out: Path, overwrite: bool, *markers: str) -> Iterator[Path]:
    """Yields a folder for finished jobs, which outlasts anything but success."""
    from cuefit.likelihood.compiled import keep_compilations
    from cuefit.output import check_folder

    for marker in markers:
        check_folder(out, overwrite=overwrite, marker=marker)
    keep_compilations()
    place = out.resolve()
    inside, beside = place / ".unfinished", place.with_name(f".{place.name}.unfinished")
    unfinished = inside if place.exists() and not beside.exists() else beside
    if unfinished.exists():
        print("Going on from the fits that an earlier run finished.\n")
    try:
        yield unfinished
    except KeyboardInterrupt:
        print(
            "\nStopped. Finished fits are kept: run the same command to go on.", file=sys.stderr, flush=True
        )
        os._exit(130)  # a normal exit would wait for the fits that are under way
    shutil.rmtree(unfinished, ignore_errors=True)


def run_and_save(
    job: Callable[..., "Result"], kind: type["Result"], out: Path, overwrite: bool, figures: bool
) -> None:
    from cuefit.results.store import REPORT

    files = [kind.FILE, *[REPORT] * kind.REPORTED]
    with resumable(out, overwrite, *files) as unfinished:
        result = job(checkpoint=unfinished)
        print(result, flush=True)
        result.save(out, overwrite=overwrite, figures=figures)
    saved([*(f"{name}.csv" for name in result.tables), *files], figures, out)
    if failures := len(result.failures):
        print(f"cuefit: {failures} fit(s) could not be made; see above.", file=sys.stderr)
        raise typer.Exit(1)


def saved(files: Sequence[str], figures: bool, out: Path) -> None:
    print(f"\nSaved {', '.join(files)}{' and figures' * figures} in {out}.")
