"""`cuefit hierarchical`: one model, all the participants together."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from cuefit.cli import modelling as options
from cuefit.cli.reading import with_reading_options
from cuefit.cli.running import Figures, Out, Scheduler, Workers, run_and_save
from cuefit.cli.simulate import OneModel, only_model


@with_reading_options
def hierarchical(
    reading: dict[str, Any],
    data: options.Data = None,
    model: OneModel = None,
    groups: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Puts each participant in a group, to contrast them.")
    ] = None,
    out: Out = Path("hierarchy"),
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
    workers: Workers = None,
    scheduler: Scheduler = None,
    figures: Figures = True,
) -> None:
    """Estimate the group's means and spreads, shrunken individual values, and contrasts."""
    from cuefit.results.hierarchy import Hierarchy, hierarchical
    from cuefit.trials.summary import summarise

    plan = options.config_at(config)
    trials = options.read_data(data, plan, reading)
    changes = options.overrides(
        fix, free, reports=reports, log_scale=log_scale, judged_cue=judged_cue, reset=reset
    )
    (chosen,) = plan.build_models(trials, only_model(model, plan), changes, options.by_columns(by))
    print(summarise(trials), end="\n\n", flush=True)
    effort = plan.fit.model_dump(include={"starts", "tolerance"})
    job = partial(hierarchical, chosen, trials, groups=groups, workers=workers, scheduler=scheduler, **effort)
    run_and_save(job, Hierarchy, out, overwrite, figures)
