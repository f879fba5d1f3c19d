"""`cuefit fit`, `sample` and `hierarchical`: the three ways to estimate a model from trials."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from cuefit.cli.inputs import Data, read_data
from cuefit.cli.running import Out, Run, Seed, typed
from cuefit.cli.screen import say_read
from cuefit.errors import InputError
from cuefit.options.modelling import FreeModels, Models, OneModel, Priors, priors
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
    from cuefit.optimize.options import FitOptions

    plan = modelling.plan
    trials = read_data(data, plan, reading)
    effort = dict(plan.fit) | typed(FitOptions, locals(), priors=priors(prior, plan))
    if prior and not effort["evidence"]:
        raise InputError(
            "A fit is by maximum likelihood, so --prior needs --evidence. Or use `cuefit sample`."
        )
    models = modelling.build(trials, model)
    say_read(trials)
    job = analyse if plan.extends(bool(model), extend) else fit
    run.and_save(partial(job, models=models, trials=trials, **effort), Fits, out)


def sample(
    *,
    data: Data = None,
    model: Models = None,
    out: Out = Path("samples"),
    modelling: FreeModels,
    prior: Priors = None,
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
    run: Run,
    reading: Reading,
) -> None:
    """Sample each participant's posterior, check it against the data, and compare models by LOO."""
    from cuefit.analyses.sample.result import Samples
    from cuefit.analyses.sample.run import sample
    from cuefit.analyses.sample.sample_one import Sampling

    trials = read_data(data, modelling.plan, reading)
    models = modelling.build(trials, model)
    given = typed(Sampling, locals(), priors=priors(prior, modelling.plan))
    say_read(trials)
    run.and_save(partial(sample, models, trials, **given), Samples, out)


def hierarchical(
    *,
    data: Data = None,
    model: OneModel = None,
    groups: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Puts each participant in a group, to contrast them.")
    ] = None,
    out: Out = Path("hierarchy"),
    modelling: FreeModels,
    run: Run,
    reading: Reading,
) -> None:
    """Estimate the group's means and spreads, shrunken individual values, and contrasts."""
    from cuefit.analyses.hierarchical.result import Hierarchy
    from cuefit.analyses.hierarchical.run import hierarchical

    trials = read_data(data, modelling.plan, reading)
    chosen = modelling.one(trials, model)
    effort = modelling.plan.fit.model_dump(include={"starts", "tolerance"})
    say_read(trials)
    run.and_save(partial(hierarchical, chosen, trials, groups=groups, **effort), Hierarchy, out)
