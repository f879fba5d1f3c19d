"""`cuefit changed`: the before-and-after analysis."""

from pathlib import Path
from typing import Annotated, Any

import typer

from cuefit.cli.modelling import ConfigFile, Data, Fix, Overwrite, config_at, overrides, read_data
from cuefit.cli.reading import with_reading_options
from cuefit.errors import InputError


@with_reading_options
def changed(
    reading: dict[str, Any],
    phases: Annotated[
        tuple[str, str, str],
        typer.Option(metavar="COLUMN BEFORE AFTER", help="As in --phases block pre post."),
    ],
    data: Data = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="causal-averaging if not given.")] = None,
    config: ConfigFile = None,
    fix: Fix = None,
    free: Annotated[
        list[str] | None, typer.Option(metavar="NAME[=LO:HI]", help="Fit a parameter too.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE.csv", help="Save each person's changes.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Ask which parameter changed between two phases, such as before and after an exposure."""
    from cuefit.likelihood.compiled import keep_compilations
    from cuefit.output import check_folder, save_table
    from cuefit.results.changes import what_changed
    from cuefit.trials.summary import summarise

    plan = config_at(config)
    if not model and len(plan.models) > 1:
        raise InputError("The config has several models. Name one with --model.")
    if out:
        check_folder(out.parent, overwrite=overwrite, marker=out.name)
    trials = read_data(data, plan, reading)
    names = [model or "causal-averaging"] if model or not plan.models else []
    (chosen,) = plan.build_models(trials, names, overrides(fix, free))
    keep_compilations()
    print(summarise(trials), end="\n\n", flush=True)
    found = what_changed(chosen, trials, *phases, **dict(plan.fit))
    print(found)
    for record in (record for record in found.fits.records if record.failure):
        typer.echo(f'cuefit: participant "{record.participant}" is left out. {record.failure}', err=True)
    if out:
        save_table(found.table, out, overwrite)
