"""`cuefit compare`: saved results, side by side."""

from pathlib import Path
from typing import Annotated

import typer

from cuefit.cli.modelling import Overwrite, assignment
from cuefit.cli.running import Figures, saved


def compare(
    results: Annotated[list[Path], typer.Argument(help="Folders that `fit` or `sample` wrote.")],
    criterion: Annotated[
        str | None,
        typer.Option(metavar="loo|evidence|cv|bic|aic", help="If not given, the first that is at hand."),
    ] = None,
    family: Annotated[
        list[str] | None, typer.Option(metavar="NAME=MODEL,MODEL,...", help="Compare families of models too.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Save the tables and a figure.")] = None,
    overwrite: Overwrite = False,
    figures: Figures = True,
) -> None:
    """Select among models, or families of them, for a group."""
    from cuefit.results.comparison import compare
    from cuefit.results.load import load

    families: dict[str, list[str]] = {}
    for name, listed in (assignment("--family", text, "NAME=MODEL,MODEL") for text in family or ()):
        families.setdefault(name, []).extend(label.strip() for label in listed.split(","))
    found = compare(*map(load, results), criterion=criterion, families=families)
    print(found)
    if out:
        found.save(out, overwrite=overwrite, figures=figures)
        saved([*(f"{name}.csv" for name in found.tables), found.FILE], figures, out)
