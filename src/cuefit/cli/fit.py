"""`cuefit fit`: the main job."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cuefit.cli.modelling import (
    By,
    ConfigFile,
    Data,
    Fix,
    Freed,
    JudgedCue,
    LogScale,
    Models,
    Overwrite,
    Plugins,
    Priors,
    Reports,
    Reset,
    by_columns,
    config_at,
    overrides,
    priors,
    read_data,
)
from cuefit.cli.reading import with_reading_options
from cuefit.cli.running import Out, Scheduler, Seed, Workers, resumable, typed
from cuefit.errors import InputError

if TYPE_CHECKING:
    from cuefit.model import Model
    from cuefit.trials.table import Trials


@with_reading_options
def fit(
    reading: dict[str, Any],
    data: Data = None,
    model: Models = None,
    out: Out = Path("results"),
    overwrite: Overwrite = False,
    config: ConfigFile = None,
    plugin: Plugins = None,
    fix: Fix = None,
    free: Freed = None,
    by: By = None,
    reports: Reports = None,
    log_scale: LogScale = False,
    judged_cue: JudgedCue = None,
    reset: Reset = None,
    starts: Annotated[int | None, typer.Option(metavar="N", help="Starting points for each fit.")] = None,
    tolerance: Annotated[
        float | None, typer.Option(metavar="NATS", help="The gain at which to stop.")
    ] = None,
    intervals: Annotated[
        str | None, typer.Option(metavar="auto|profile|bootstrap", help="How the 95% intervals are found.")
    ] = None,
    resamples: Annotated[
        int | None, typer.Option(metavar="N", help="For the bootstrap; 400 if not given.")
    ] = None,
    folds: Annotated[
        int | None, typer.Option(metavar="N", help="Cross-validate, with this many folds.")
    ] = None,
    blocks: Annotated[bool | None, typer.Option("--blocks", help="Make each fold a run of trials.")] = None,
    evidence: Annotated[bool | None, typer.Option("--evidence", help="Integrate over the priors.")] = None,
    prior: Priors = None,
    seed: Seed = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    figures: Annotated[bool, typer.Option(help="Draw each participant's best fit.")] = True,
) -> None:
    """Fit models to each participant, and rank them."""
    plan = config_at(config)
    changes = overrides(fix, free, reports=reports, log_scale=log_scale, judged_cue=judged_cue, reset=reset)
    trials = read_data(data, plan, reading)
    effort = dict(plan.fit) | typed(
        starts=starts, tolerance=tolerance, intervals=intervals, resamples=resamples
    )
    effort |= typed(folds=folds, blocks=blocks, evidence=evidence, priors=priors(prior, plan), seed=seed)
    if prior and not effort["evidence"]:
        raise InputError(
            "A fit is by maximum likelihood, so --prior needs --evidence. Or use `cuefit sample`."
        )
    models = plan.build_models(trials, model or (), changes, by_columns(by))
    fit_and_save(models, trials, out, overwrite, figures, workers=workers, scheduler=scheduler, **effort)


def fit_and_save(
    models: Sequence["Model"], trials: "Trials", out: Path, overwrite: bool, figures: bool, **options: Any
) -> None:
    from cuefit.results.run import fit
    from cuefit.results.store import REPORT, RESULTS
    from cuefit.trials.summary import summarise

    with resumable(out, overwrite, RESULTS, REPORT) as unfinished:
        print(summarise(trials), end="\n\n", flush=True)
        fits = fit(models, trials, checkpoint=unfinished, **options)
        print(fits, flush=True)
        fits.save(out, overwrite=overwrite, figures=figures)
    print(f"\nSaved fits.csv, results.json{', figures' * figures} and report.html in {out}.")
    if failures := sum(bool(record.failure) for record in fits.records):
        print(
            f"cuefit: {failures} of {len(fits.records)} fits could not be made; see above.", file=sys.stderr
        )
        raise typer.Exit(1)
