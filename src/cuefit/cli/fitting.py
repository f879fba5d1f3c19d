"""`cuefit fit`, `sample` and `hierarchical`: the three ways to estimate a model from trials."""

from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import cuefit as cf
from cuefit.cli.inputs import Data, read_data
from cuefit.cli.running import SEED, Out, Run
from cuefit.cli.screen import say_read
from cuefit.errors import InputError
from cuefit.options.groups import Flag, Flags
from cuefit.options.modelling import FreeModels, Models, ModelsWithReadouts, OneModel, Priors, priors
from cuefit.options.reading import Reading


class Effort(Flags):
    TABLE = (
        Flag("--starts", "N", "Starting points for each fit.", int),
        Flag("--tolerance", "NATS", "The gain at which to stop.", float),
        Flag("--intervals", "auto|profile|bootstrap", "How the 95% intervals are found."),
        Flag("--resamples", "N", "For the bootstrap; 400 if not given.", int),
        Flag("--folds", "N", "Cross-validate, with this many folds.", int),
        Flag("--blocks", None, "Make each fold a run of trials.", bool),
        Flag("--evidence", None, "Integrate over the priors.", bool),
        SEED,
    )


class Sampler(Flags):
    TABLE = (
        Flag("--chains", "N", "4 if not given.", int),
        Flag("--draws", "N", "For each chain; 500 if not given.", int),
        Flag("--warmup", "N", "Draws that tune the step; 150.", int),
        Flag("--acceptance", "RATE", "Raise it from 0.85 if there are divergences.", float),
        Flag("--simulations", "N", "Experiments for the predictive checks; 200.", int),
        SEED,
    )


def fit(
    *,
    data: Data = None,
    model: Models = None,
    extend: Annotated[
        bool | None,
        typer.Option(help="Allow for motor noise, biased cues and more. The default if no model is named."),
    ] = None,
    latents: Annotated[
        bool | None, typer.Option(help="Also write each trial's estimates and posterior to latents.csv.")
    ] = None,
    out: Out = Path("results"),
    modelling: ModelsWithReadouts,
    typed: Effort,
    prior: Priors = None,
    run: Run,
    reading: Reading,
) -> None:
    """Fit models to each participant, check them against the answers, and rank them."""

    plan = modelling.plan
    trials = read_data(data, plan, reading)
    typed["priors"] = priors(prior, plan)
    effort = dict(plan.fit) | typed
    if prior and not effort["evidence"]:
        raise InputError(
            "A fit is by maximum likelihood, so --prior needs --evidence. Or use `cuefit sample`."
        )
    models = modelling.build(trials, model)
    say_read(trials)
    job = cf.analyse if plan.extends(bool(model), extend) else cf.fit

    def fitted(**running: Any) -> "cf.Fits":
        fits = job(models=models, trials=trials, **effort, **running)
        return fits.with_latents() if (plan.latents if latents is None else latents) else fits

    run.and_save(fitted, cf.Fits, out)


def sample(
    *,
    data: Data = None,
    model: Models = None,
    out: Out = Path("samples"),
    modelling: FreeModels,
    prior: Priors = None,
    typed: Sampler,
    run: Run,
    reading: Reading,
) -> None:
    """Sample each participant's posterior, check it against the data, and compare models by LOO."""
    from cuefit.analyses.sample.result import Samples

    trials = read_data(data, modelling.plan, reading)
    models = modelling.build(trials, model)
    typed["priors"] = priors(prior, modelling.plan)
    say_read(trials)
    run.and_save(partial(cf.sample, models, trials, **typed), Samples, out)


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

    trials = read_data(data, modelling.plan, reading)
    chosen = modelling.one(trials, model)
    effort = modelling.plan.fit.model_dump(include={"starts", "tolerance"})
    say_read(trials)
    run.and_save(partial(cf.hierarchical, chosen, trials, groups=groups, **effort), Hierarchy, out)
