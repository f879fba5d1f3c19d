"""Every model on every participant: a fit or a posterior for each pair."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from cuefit.inference.binding import Binding
from cuefit.inference.effort import Effort
from cuefit.inference.fit_one import fit_one
from cuefit.inference.priors import check_priors
from cuefit.inference.record import Fit
from cuefit.inference.sample_one import Sample, Sampling, sample_one
from cuefit.model import Model
from cuefit.results.fits import FitsData
from cuefit.results.samples import SamplesData
from cuefit.results.workers import Runner, reason
from cuefit.trials.names import of_kind
from cuefit.trials.table import Trials

Outcome = TypeVar("Outcome", Fit, Sample)

FITS_A_SAMPLE = 100


def fit_each(models: Sequence[Model], trials: Trials, effort: Effort, runner: Runner) -> FitsData:
    trials = checked(trials, models, effort.priors)
    records = _each("Fitting", fit_one, Fit, models, trials, effort, runner, effort.cost)
    return FitsData(models=tuple(models), effort=effort, records=records, trials=trials)


def sample_each(models: Sequence[Model], trials: Trials, sampling: Sampling, runner: Runner) -> SamplesData:
    trials = checked(trials, models, sampling.priors)
    records = _each("Sampling", sample_one, Sample, models, trials, sampling, runner, FITS_A_SAMPLE)
    return SamplesData(models=tuple(models), sampling=sampling, records=records, trials=trials)


def _each(
    title: str,
    function: Callable[..., Outcome],
    kind: type[Outcome],
    models: Sequence[Model],
    trials: Trials,
    options: Effort | Sampling,
    runner: Runner,
    fits_a_job: float,
) -> tuple[Outcome, ...]:
    """A job that fails leaves a record that says why."""
    jobs = [(model, name, own, options) for name, own in trials.by_participant.items() for model in models]
    outcomes = runner.run(title, function, jobs, kind, models, fits_a_job)
    return tuple(
        kind(participant=name, model=model.label, failure=reason(found))
        if isinstance(found, Exception)
        else found
        for (model, name, *_), found in zip(jobs, outcomes, strict=True)
    )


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
