"""`cuefit optimality` and `changed`: the two classic analyses."""

from pathlib import Path
from typing import Annotated

import typer

import cuefit as cf
from cuefit.cli.inputs import Data, read_data
from cuefit.cli.running import Out, Overwrite
from cuefit.cli.screen import complain, say, say_read, say_saved
from cuefit.options.modelling import ConfigFile, FixedModels, FreeModels, LogScale, Plugins
from cuefit.options.reading import Reading

TABLE, FIGURE = "optimality.csv", "optimality.png"


def optimality(
    *,
    data: Data = None,
    by: Annotated[list[str] | None, typer.Option(metavar="COLUMN", help="Test each level apart.")] = None,
    log_scale: LogScale = False,
    out: Out = Path("results"),
    overwrite: Overwrite = False,
    config: ConfigFile = None,
    plugin: Plugins = None,
    reading: Reading,
) -> None:
    """Compare two-cue thresholds and weights with those that one-cue trials predict."""

    from cuefit.figures import save_figure
    from cuefit.output import check_folder, staged_folder, write_csv

    plan = FixedModels(config).plan
    trials = read_data(data, plan, reading)
    check_folder(out, overwrite=overwrite, marker=TABLE)
    say_read(trials)
    test = cf.optimal_fusion(trials, by=by or (), log_scale=log_scale or bool(plan.all_models.log_scale))
    with staged_folder(out, overwrite=overwrite, marker=TABLE) as folder:
        write_csv(test.table, folder / TABLE)
        save_figure(test.figure(), folder / FIGURE)
    say(test)
    say_saved([f"{TABLE}, with each participant's 95% intervals,", FIGURE], out)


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
    from cuefit.output import check_folder, save_table

    plan = modelling.plan
    if out:
        check_folder(out.parent, overwrite=overwrite, marker=out.name)
    trials = read_data(data, plan, reading)
    chosen = modelling.one(trials, model or (None if plan.models else "causal-averaging"))
    say_read(trials)
    changes = cf.what_changed(chosen, trials, *phases, **dict(plan.fit))
    if out:
        save_table(changes.table, out, overwrite)
    say(changes)
    for failure in changes.fits.failures:
        complain(f"cuefit: left out: {failure}")
