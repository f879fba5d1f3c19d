"""`cuefit fit`: the main job."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from cuefit.cli.inputs import Data, read_data
from cuefit.cli.running import Out, Run, Seed, typed
from cuefit.cli.screen import say_read
from cuefit.errors import InputError
from cuefit.options.modelling import FreeModels, Models, Priors, priors
from cuefit.options.reading import Reading


def fit(
    *,
    data: Data = None,
    model: Models = None,
    extend: Annotated[
        bool | None,
        typer.Option(help="Allow for motor noise, biased cues and more. The default if no model is named."),
    ] = None,
    out: Out = Path("results"),
    modelling: FreeModels,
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
    run: Run,
    reading: Reading,
) -> None:
    """Fit models to each participant, check them against the answers, and rank them."""
    from cuefit.analyses.fit.analyse import analyse
    from cuefit.analyses.fit.result import Fits
    from cuefit.analyses.fit.run import fit

    plan = modelling.plan
    trials = read_data(data, plan, reading)
    effort = dict(plan.fit) | typed(
        starts=starts, tolerance=tolerance, intervals=intervals, resamples=resamples
    )
    effort |= typed(folds=folds, blocks=blocks, evidence=evidence, priors=priors(prior, plan), seed=seed)
    if prior and not effort["evidence"]:
        raise InputError(
            "A fit is by maximum likelihood, so --prior needs --evidence. Or use `cuefit sample`."
        )
    models = modelling.build(trials, model)
    say_read(trials)
    job = analyse if plan.extends(bool(model), extend) else fit
    run.and_save(partial(job, models=models, trials=trials, **effort), Fits, out)
