"""`sample`: every model's posterior for every participant."""

from collections.abc import Mapping, Sequence

from cuefit.analyses.records import checked, jobs_for, run_each
from cuefit.analyses.result import arguments_for
from cuefit.analyses.sample.result import Samples
from cuefit.analyses.sample.sample_one import Sample, Sampling, sample_one
from cuefit.errors import plain_validation
from cuefit.extras import require_extra
from cuefit.model import Model, as_models
from cuefit.output import PathName
from cuefit.parallel.workers import Runner
from cuefit.prediction.evaluate import as_met
from cuefit.trials.read import Source, read_trials

USUAL = Sampling()
FITS_A_SAMPLE = 100


def sample(
    models: Model | str | Sequence[Model | str],
    trials: Source,
    *,
    priors: Mapping[str, str] = {},
    chains: int = USUAL.chains,
    draws: int = USUAL.draws,
    warmup: int = USUAL.warmup,
    acceptance: float = USUAL.acceptance,
    simulations: int = USUAL.simulations,
    seed: int = USUAL.seed,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    checkpoint: PathName | None = None,
) -> Samples:
    """Draw from each participant's posterior under each model, with NUTS.

    Parameters
    ----------
    models : Model, str or a sequence of them
        The models, or their names.
    trials : path, DataFrame or Trials
        The trials, as `read_trials` takes them.
    priors : mapping of str to str
        Priors in place of the defaults, as in `{"sigma_visual": "lognormal(2, 0.5)"}`.
    chains, draws, warmup : int
        Each chain gives `draws`, after `warmup` more that tune its step.
    acceptance : float
        The rate that the step is tuned for. Raise it if there are divergences.
    simulations : int
        How many experiments the predictive checks simulate.
    seed : int
        The same seed gives the same draws.
    workers, scheduler, progress, checkpoint
        As for `fit`.

    Returns
    -------
    Samples
        The draws, with their diagnostics and predictive checks.

    Examples
    --------
    >>> samples = cf.sample("causal-matching", "trials.csv", priors={"lapse": "beta(1, 30)"})
    >>> samples.table
    """
    require_extra("sampling", "Sampling")
    models, runner = as_models(models), Runner(workers, scheduler, progress, checkpoint)
    with plain_validation("Sampling options"):
        sampling = Sampling(**arguments_for(Sampling, locals()))
    trials = checked(as_met(read_trials(trials), models), models, sampling.priors)
    jobs = jobs_for(models, trials, sampling)
    records = run_each("Sampling", sample_one, Sample, jobs, runner, FITS_A_SAMPLE)
    return Samples(models=tuple(models), sampling=sampling, records=tuple(records), trials=trials)
