"""`cuefit sample`: posteriors."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from cuefit.cli import modelling as options
from cuefit.cli.reading import with_reading_options
from cuefit.cli.running import Figures, Out, Scheduler, Seed, Workers, run_and_save, typed


@with_reading_options
def sample(
    reading: dict[str, Any],
    data: options.Data = None,
    model: options.Models = None,
    out: Out = Path("samples"),
    overwrite: options.Overwrite = False,
    config: options.ConfigFile = None,
    plugin: options.Plugins = None,
    fix: options.Fix = None,
    free: options.Freed = None,
    by: options.By = None,
    reports: options.Reports = None,
    log_scale: options.LogScale = False,
    judged_cue: options.JudgedCue = None,
    reset: options.Reset = None,
    prior: options.Priors = None,
    chains: Annotated[int | None, typer.Option(metavar="N", help="4 if not given.")] = None,
    draws: Annotated[int | None, typer.Option(metavar="N", help="For each chain; 500 if not given.")] = None,
    warmup: Annotated[int | None, typer.Option(metavar="N", help="Draws that tune the step; 150.")] = None,
    acceptance: Annotated[
        float | None, typer.Option(metavar="RATE", help="Raise it from 0.85 if there are divergences.")
    ] = None,
    simulations: Annotated[
        int | None, typer.Option(metavar="N", help="Experiments for the predictive checks; 200.")
    ] = None,
    seed: Seed = None,
    workers: Workers = None,
    scheduler: Scheduler = None,
    figures: Figures = True,
) -> None:
    """Sample each participant's posterior, check it against the data, and compare models by LOO."""
    from cuefit.results.samples import Samples, sample
    from cuefit.trials.summary import summarise

    plan = options.config_at(config)
    trials = options.read_data(data, plan, reading)
    changes = options.overrides(
        fix, free, reports=reports, log_scale=log_scale, judged_cue=judged_cue, reset=reset
    )
    models = plan.build_models(trials, model or (), changes, options.by_columns(by))
    print(summarise(trials), end="\n\n", flush=True)
    given = typed(
        chains=chains, draws=draws, warmup=warmup, acceptance=acceptance, simulations=simulations, seed=seed
    )
    job = partial(
        sample,
        models,
        trials,
        priors=options.priors(prior, plan),
        workers=workers,
        scheduler=scheduler,
        **given,
    )
    run_and_save(job, Samples, out, overwrite, figures)
