"""`cuefit compare`: saved results, side by side."""

from pathlib import Path
from typing import Annotated

import typer

from cuefit.cli.running import Figures, Overwrite, save_and_say
from cuefit.cli.screen import say
from cuefit.options.modelling import lists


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
    from cuefit.analyses.compare.run import compare
    from cuefit.analyses.load import load

    families = lists("--family", family, "NAME=MODEL,MODEL")
    found = compare(*map(load, results), criterion=criterion, families=families)
    if out:
        save_and_say(found, out, overwrite, figures)
    else:
        say(found)
