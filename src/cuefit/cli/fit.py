"""`cuefit fit`: the main job."""

import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cuefit.cli.modelling import (
    ConfigFile,
    Data,
    Fix,
    JudgedCue,
    LogScale,
    Overwrite,
    Plugins,
    Reports,
    assignment,
    config_at,
    overrides,
    read_data,
)
from cuefit.cli.reading import with_reading_options

if TYPE_CHECKING:
    from cuefit.model import Model
    from cuefit.trials.table import Trials


@with_reading_options
def fit(
    reading: dict[str, Any],
    data: Data = None,
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A model to fit. Without it: segregation, fusion and causal-*."),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where the results go.")] = Path("results"),
    overwrite: Overwrite = False,
    config: ConfigFile = None,
    plugin: Plugins = None,
    fix: Fix = None,
    free: Annotated[
        list[str] | None, typer.Option(metavar="NAME[=LO:HI]", help="Fit a parameter, within bounds.")
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=COLUMN", help="Fit one value for each level of a column."),
    ] = None,
    reports: Reports = None,
    log_scale: LogScale = False,
    judged_cue: JudgedCue = None,
    starts: Annotated[int | None, typer.Option(metavar="N", help="Starting points for each fit.")] = None,
    tolerance: Annotated[
        float | None, typer.Option(metavar="NATS", help="The gain at which to stop.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Fits at once; all cores if not given.")
    ] = None,
    figures: Annotated[bool, typer.Option(help="Draw each participant's best fit.")] = True,
) -> None:
    """Fit models to each participant, and rank them."""
    plan = config_at(config)
    changes = overrides(fix, free, reports=reports, log_scale=log_scale, judged_cue=judged_cue)
    columns: dict[str, list[str]] = {}
    for name, listed in (assignment("--by", text, "NAME=COLUMN") for text in by or ()):
        columns.setdefault(name, []).extend(listed.split(","))
    trials = read_data(data, plan, reading)
    effort = {
        name: value for name, value in [("starts", starts), ("tolerance", tolerance)] if value is not None
    }
    models = plan.build_models(trials, model or (), changes, columns)
    fit_and_save(models, trials, out, overwrite, figures, workers=workers, **dict(plan.fit) | effort)


def fit_and_save(
    models: Sequence["Model"], trials: "Trials", out: Path, overwrite: bool, figures: bool, **options: Any
) -> None:
    from cuefit.likelihood.compiled import keep_compilations
    from cuefit.output import check_folder
    from cuefit.results.run import fit
    from cuefit.results.store import RESULTS
    from cuefit.trials.summary import summarise

    check_folder(out, overwrite=overwrite, marker=RESULTS)
    keep_compilations()
    print(summarise(trials), end="\n\n", flush=True)
    place = out.resolve()
    unfinished = place / ".unfinished" if place.exists() else place.with_name(f".{place.name}.unfinished")
    if unfinished.exists():
        print("Going on from the fits that an earlier run finished.\n")
    try:
        fits = fit(models, trials, checkpoint=unfinished, **options)
        print(fits, flush=True)
        fits.save(out, overwrite=overwrite, figures=figures)
    except KeyboardInterrupt:
        print(
            "\nStopped. Finished fits are kept: run the same command to go on.", file=sys.stderr, flush=True
        )
        os._exit(130)  # a normal exit would wait for the fits that are under way
    shutil.rmtree(unfinished, ignore_errors=True)
    print(f"\nSaved fits.csv, results.json{', figures' * figures} and report.html in {out}.")
    if failures := sum(bool(record.failure) for record in fits.records):
        print(
            f"cuefit: {failures} of {len(fits.records)} fits could not be made; see above.", file=sys.stderr
        )
        raise typer.Exit(1)
