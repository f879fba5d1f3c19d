"""`fit`: every model on every participant, by maximum likelihood."""

from collections.abc import Mapping, Sequence
from typing import Any

from cuefit.analyses.fit.fit_one import fit_one
from cuefit.analyses.fit.measure import require_readouts
from cuefit.analyses.fit.nesting import may_contain, simpler_and_better
from cuefit.analyses.fit.result import Fits
from cuefit.analyses.records import checked, jobs_for, run_each
from cuefit.analyses.result import arguments_for
from cuefit.binding.binding import Binding
from cuefit.checks.fit_check import among
from cuefit.errors import plain_validation
from cuefit.model import Model, as_models
from cuefit.observers import learns
from cuefit.optimize.objective import Objective
from cuefit.optimize.options import FitOptions, IntervalMethod
from cuefit.output import PathName
from cuefit.parallel.workers import Runner
from cuefit.prediction.evaluate import as_met
from cuefit.record import Fit
from cuefit.table.trials import Trials
from cuefit.trials.read import Source, read_trials

USUAL = FitOptions()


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
    checkpoint: PathName | None = None,
) -> Fits:
    """Fit each model to each participant by maximum likelihood, as it is named, and check each fit.

    Parameters
    ----------
    models : Model, str or a sequence of them
        The models, or their names.
    trials : path, DataFrame or Trials
        The trials, as `read_trials` takes them.
    starts : int, optional
        How many starting points. By default 8, and more for as long as they disagree.
    tolerance : float
        The gain, in nats, below which the search stops.
    intervals : {"auto", "profile", "bootstrap"}
        How the 95% intervals are found.
    resamples : int
        How many resamples the bootstrap takes.
    folds : int, optional
        Also cross-validate, with this many folds.
    blocks : bool
        Make each fold a run of trials. It always is if any model learns.
    evidence : bool
        Also integrate the likelihood over the priors.
    priors : mapping of str to str
        Priors for the evidence, as for `sample`.
    seed : int
        The seed of the resamples and the folds.
    workers : int, optional
        How many fits run at once. By default, one on each core. It does not change the results.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then make the fits.
    progress : bool
        Show a bar, if there is a terminal or a notebook to show it in.
    checkpoint : path, optional
        A folder that keeps each fit as it ends, so that the same call can go on after a break.

    Returns
    -------
    Fits
        A participant who cannot be fitted gets a row that says why.

    Raises
    ------
    InputError
        If nobody can be fitted.

    Examples
    --------
    >>> fits = cf.fit(["fusion", "causal-matching"], "trials.csv")
    >>> fits.save("results")
    """
    options = arguments_for(FitOptions, locals())
    models, runner = as_models(models), Runner(workers, scheduler, progress, checkpoint)
    effort = fit_options(models, options)
    return fit_each(models, as_met(read_trials(trials), models), effort, runner)


def fit_options(models: Sequence[Model], options: Mapping[str, Any]) -> FitOptions:
    """Check the options of a fit. The folds of a model that learns are always runs of trials."""
    if options.get("folds") and any(learns(model.name) for model in models):
        options = {**options, "blocks": True}
    with plain_validation("Fitting options"):
        return FitOptions(**options)


def fit_each(models: Sequence[Model], trials: Trials, effort: FitOptions, runner: Runner) -> Fits:
    """Fit each pair, and again where a model scored under one that it contains. `trials` are `as_met`."""
    trials = trials.without_folders
    kept = checked(trials, models, effort.priors)
    require_readouts(models, trials)
    jobs = jobs_for(models, trials, effort)  # with every column, since the check of a fit looks at them all
    records = run_each("Fitting", fit_one, Fit, jobs, runner, effort.cost)

    def rivals(index: int) -> list[Fit]:
        first = index - index % len(models)
        return records[first : first + len(models)]

    again = {}
    for index, (fit, (model, _, own, _)) in enumerate(zip(records, jobs, strict=True)):
        if simpler := simpler_and_better(fit, rivals(index)):
            objective = Objective(Binding(model, own))
            if contained := [other for other in simpler if may_contain(objective, fit, other)]:
                again[index] = (*jobs[index], contained)
    if again:
        better = run_each("Fitting again", fit_one, Fit, list(again.values()), runner, effort.cost)
        for index, fit in zip(again, better, strict=True):
            records[index] = records[index] if fit.failure else fit
    final = tuple(among(fit, rivals(index)) for index, fit in enumerate(records))
    return Fits(models=tuple(models), effort=effort, records=final, trials=kept)
