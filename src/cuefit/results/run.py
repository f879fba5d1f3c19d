"""`fit`: every model on every participant, on all cores."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from cuefit.errors import plain_validation
from cuefit.inference.binding import Binding
from cuefit.inference.effort import Effort, IntervalMethod
from cuefit.inference.fit_one import fit_one
from cuefit.inference.priors import check_priors
from cuefit.inference.record import Fit
from cuefit.model import Model, as_models
from cuefit.observers import learns
from cuefit.results.fits import Fits
from cuefit.results.workers import Folder, Runner, reason
from cuefit.trials.names import of_kind
from cuefit.trials.read import Source, read_trials
from cuefit.trials.table import Trials

USUAL = Effort()


def fit(
    models: Model | str | Sequence[Model | str],
    trials: Source,
    *,
    starts: int | None = None,
    tolerance: float = USUAL.tolerance,
    intervals: IntervalMethod = USUAL.intervals,
    resamples: int = USUAL.resamples,
    folds: int | None = None,
    blocks: bool = False,
    evidence: bool = False,
    priors: Mapping[str, str] = {},
    seed: int = USUAL.seed,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    checkpoint: Folder | None = None,
) -> Fits:
    """Fit each model to each participant by maximum likelihood.

    starts: how many starting points. By default 8, and more for as long as they disagree.
    tolerance: the gain, in nats, below which the search stops.
    intervals: "auto", "profile", or "bootstrap" with this many `resamples`.
    folds: also cross-validate. With `blocks`, or if any model learns, each fold is a run of trials.
    evidence: also integrate the likelihood over the `priors`, which are as for `sample`.
    seed: of the resamples and the folds.
    workers: how many fits run at once; by default, one on each core. It does not change the results.
    scheduler: the address of a Dask scheduler, whose workers then make the fits.
    progress: show a bar, if there is a terminal or a notebook to show it in.
    checkpoint: a folder that keeps each fit as it ends, so that the same call can go on after a break.

    A participant who cannot be fitted gets a row that says why. If nobody can, that is an `InputError`.
    """
    models, runner = as_models(models), Runner(workers, scheduler, progress, checkpoint)
    with plain_validation("Fitting options"):
        effort = Effort(
            starts=starts,
            tolerance=tolerance,
            intervals=intervals,
            resamples=resamples,
            folds=folds,
            blocks=blocks or (bool(folds) and any(learns(model.name) for model in models)),
            evidence=evidence,
            priors=dict(priors),
            seed=seed,
        )
    trials = checked(read_trials(trials), models, effort.priors)
    jobs = [(model, name, own, effort) for name, own in trials.by_participant.items() for model in models]
    outcomes = runner.run("Fitting", fit_one, jobs, Fit, models, effort.cost)
    records = [
        Fit(participant=name, model=model.label, failure=reason(found))
        if isinstance(found, Exception)
        else found
        for (model, name, *_), found in zip(jobs, outcomes, strict=True)
    ]
    return Fits(tuple(models), trials, tuple(records), effort)


def checked(trials: Trials, models: Sequence[Model], priors: Mapping[str, str]) -> Trials:
    """Refuse a model that suits nobody before any fit begins, and drop the columns that no model reads.

    Results keep their trials, and a raw file's other columns may hold names or notes.
    """
    used: set[str] = set()
    bindings = [Binding(model, trials, fitting=True) for model in models]
    for binding in bindings:
        binding.definitions.refuse_misspellings()
        used |= binding.used_columns
    check_priors(priors, bindings)
    unused = [name for name in of_kind(trials.table, "condition") if name not in used]
    return replace(trials, table=trials.table.drop(columns=unused)) if unused else trials
