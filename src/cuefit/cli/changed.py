"""`cuefit changed`: the before-and-after analysis."""

from pathlib import Path
from typing import Annotated

import typer

from cuefit.cli.inputs import Data, read_data
from cuefit.cli.running import Overwrite
from cuefit.cli.screen import say, say_read
from cuefit.options.modelling import FreeModels
from cuefit.options.reading import Reading


def changed(
    *,
    data: Data = None,
    phases: Annotated[
        tuple[str, str, str],
        typer.Option(metavar="COLUMN BEFORE AFTER", help="As in --phases block pre post."),
    ],
    model: Annotated[str | None, typer.Option(metavar="NAME", help="causal-averaging if not given.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Save each person's changes.")] = None,
    overwrite: Overwrite = False,
    modelling: FreeModels,
    reading: Reading,
) -> None:
    """Ask which parameter changed between two phases, such as before and after an exposure."""
    from cuefit.analyses.changed import what_changed
    from cuefit.engines.compiled import keep_compilations
    from cuefit.output import check_folder, save_table

    plan = modelling.plan
    if out:
        check_folder(out.parent, overwrite=overwrite, marker=out.name)
    trials = read_data(data, plan, reading)
    chosen = modelling.one(trials, model or (None if plan.models else "causal-averaging"))
    keep_compilations()
    say_read(trials)
    found = what_changed(chosen, trials, *phases, **dict(plan.fit))
    if out:
        save_table(found.table, out, overwrite)
    say(found)
    for record in (record for record in found.fits.records if record.failure):
        typer.echo(f'cuefit: participant "{record.participant}" is left out. {record.failure}', err=True)
