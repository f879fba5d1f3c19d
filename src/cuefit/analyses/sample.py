"""`sample`, and its result."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, ClassVar

from cuefit import figures
from cuefit.analyses.result import Result
from cuefit.analyses.sample_one import Sampling
from cuefit.errors import plain_validation
from cuefit.extras import require_extra
from cuefit.model import Model, as_models
from cuefit.output import PathName
from cuefit.results.run import sample_each
from cuefit.results.samples import SamplesData
from cuefit.results.workers import Runner
from cuefit.terminal.samples import samples_summary
from cuefit.trials.read import Source, read_trials

if TYPE_CHECKING:
    from matplotlib.figure import Figure

USUAL = Sampling()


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
) -> "Samples":
    """Draw from each participant's posterior under each model, with NUTS.

    priors: in place of the defaults, as in {"sigma_visual": "lognormal(2, 0.5)", "lapse": "beta(1, 30)"}.
    chains, draws, warmup: each chain gives `draws`, after `warmup` more that tune its step.
    acceptance: the rate that the step is tuned for. Raise it if there are divergences.
    simulations: how many experiments the predictive checks simulate.

    The other options are those of `fit`.
    """
    require_extra("sampling", "Sampling")
    models, runner = as_models(models), Runner(workers, scheduler, progress, checkpoint)
    with plain_validation("Sampling options"):
        sampling = Sampling(
            chains=chains,
            draws=draws,
            warmup=warmup,
            acceptance=acceptance,
            simulations=simulations,
            priors=priors,
            seed=seed,
        )
    return Samples.of(sample_each(models, read_trials(trials), sampling, runner))


class Samples(SamplesData, Result):
    """Each model's posterior for each participant, with the trials. `print` it for a summary."""

    REPORTED: ClassVar = True

    def figures(self, participant: object = None, model: Model | str | None = None) -> dict[str, "Figure"]:
        """The "posterior" of each parameter and of each pair, and the predictive "checks"."""
        return figures.posterior_figures(self, participant, model)

    def summary(self) -> str:
        return samples_summary(self)
