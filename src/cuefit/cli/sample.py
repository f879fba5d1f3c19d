"""`cuefit sample`: posteriors."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from cuefit.cli.inputs import Data, read_data
from cuefit.cli.running import Out, Run, Seed, typed
from cuefit.cli.screen import say_read
from cuefit.options.modelling import FreeModels, Models, Priors, priors
from cuefit.options.reading import Reading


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

    trials = read_data(data, modelling.plan, reading)
    models = modelling.build(trials, model)
    given = typed(chains=chains, draws=draws, warmup=warmup, acceptance=acceptance, simulations=simulations)
    given |= typed(priors=priors(prior, modelling.plan), seed=seed)
    say_read(trials)
    run.and_save(partial(sample, models, trials, **given), Samples, out)
