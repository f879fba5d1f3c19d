"""Every model on every participant: a fit or a posterior for each pair."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from cuefit.analyses.fit_one import fit_one
from cuefit.analyses.nesting import may_contain, simpler_and_better
from cuefit.analyses.sample_one import Sample, Sampling, sample_one
from cuefit.bayes.priors import check_priors
from cuefit.binding.binding import Binding
from cuefit.checks.fit_check import among
from cuefit.model import Model
from cuefit.optimize.objective import Objective
from cuefit.optimize.options import FitOptions
from cuefit.prediction.evaluate import as_met
from cuefit.record import Fit
from cuefit.results.fits import FitsData
from cuefit.results.samples import SamplesData
from cuefit.results.workers import Runner, reason
from cuefit.trials.names import of_kind
from cuefit.trials.table import Trials

Outcome = TypeVar("Outcome", Fit, Sample)

FITS_A_SAMPLE = 100


def fit_each(models: Sequence[Model], trials: Trials, effort: FitOptions, runner: Runner) -> FitsData:
    trials = as_met(trials, models).without_folders
    kept = checked(trials, models, effort.priors)
    jobs = _jobs(models, trials, effort)  # with every column, since the check of a fit looks at them all
    records = _each("Fitting", fit_one, Fit, jobs, runner, effort.cost)

    def rivals(index: int) -> list[Fit]:
        first = index - index % len(models)
        return records[first : first + len(models)]

    again = {}
    for index, (fit, (model, _, own, _)) in enumerate(zip(records, jobs, strict=True)):
        if simpler := simpler_and_better(fit, rivals(index)):
            objective = Objective(Binding(model, own, fitting=True))
            if contained := [other for other in simpler if may_contain(objective, fit, other)]:
                again[index] = (*jobs[index], contained)
    if again:
        better = _each("Fitting again", fit_one, Fit, list(again.values()), runner, effort.cost)
        for index, fit in zip(again, better, strict=True):
            records[index] = records[index] if fit.failure else fit
    final = tuple(among(fit, rivals(index)) for index, fit in enumerate(records))
    return FitsData(models=tuple(models), effort=effort, records=final, trials=kept)


def sample_each(models: Sequence[Model], trials: Trials, sampling: Sampling, runner: Runner) -> SamplesData:
    trials = checked(as_met(trials, models), models, sampling.priors)
    records = _each("Sampling", sample_one, Sample, _jobs(models, trials, sampling), runner, FITS_A_SAMPLE)
    return SamplesData(models=tuple(models), sampling=sampling, records=tuple(records), trials=trials)


def _jobs(models: Sequence[Model], trials: Trials, options: FitOptions | Sampling) -> list[tuple[Any, ...]]:
    people = trials.by_participant.items()
    return [(model.of(name), name, own, options) for name, own in people for model in models]


def _each(
    title: str,
    function: Callable[..., Outcome],
    kind: type[Outcome],
    jobs: Sequence[tuple[Any, ...]],
    runner: Runner,
    fits_a_job: float,
) -> list[Outcome]:
    """A job that fails leaves a record that says why."""
    outcomes = runner.run(title, function, jobs, kind, list({job[0]: None for job in jobs}), fits_a_job)
    return [
        kind(participant=name, model=model.label, failure=reason(found))
        if isinstance(found, Exception)
        else found
        for (model, name, *_), found in zip(jobs, outcomes, strict=True)
    ]


def checked(trials: Trials, models: Sequence[Model], priors: Mapping[str, str]) -> Trials:
    """Refuse a model that suits nobody before any fit begins, and drop the columns that no model reads.

    Results keep their trials, and a raw file's other columns may hold names or notes.
    """
    bindings = [Binding(model, trials, fitting=True) for model in models]
    bindings += [
        Binding(model.of(name), trials.by_participant[name], fitting=True)
        for model in models
        for name in model.participants.keys() & trials.by_participant.keys()
    ]
    for binding in bindings[: len(models)]:
        binding.definitions.refuse_misspellings()
    check_priors(priors, bindings)
    used = {column for binding in bindings for column in binding.used_columns}
    unused = [name for name in of_kind(trials.table, "condition") if name not in used]
    return (replace(trials, table=trials.table.drop(columns=unused)) if unused else trials).without_folders
