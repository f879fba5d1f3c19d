"""`analyse`: fits of rival models, each with the additions that the participant needs."""

from collections.abc import Sequence
from dataclasses import fields
from typing import Any

from cuefit.analyses.fit.choose import Choice, choose
from cuefit.analyses.fit.result import Fits
from cuefit.analyses.fit.run import fit_each, fit_options
from cuefit.analyses.records import checked
from cuefit.binding.binding import Binding
from cuefit.checks.additions import JOINT, can_take, extended, motor_floors, settings
from cuefit.config import usual_models
from cuefit.model import Model, Personal, as_models
from cuefit.parallel.workers import Runner
from cuefit.prediction.evaluate import as_met
from cuefit.record import Addition, Fit
from cuefit.table.trials import Trials
from cuefit.trials.read import Source, read_trials


def analyse(
    trials: Source, models: Model | str | Sequence[Model | str] | None = None, **options: Any
) -> Fits:
    """Fit rival models to each participant, allowing for what real people do.

    Motor noise, the gain and shift of a cue, the centre of a timing curve, noise that differs by a condition,
    a pile of default reports, and answers that share a measurement are added wherever the design can bear
    them and, for some, the data call for them. All the rivals get the same additions. What a model states
    is never changed.

    Parameters
    ----------
    trials : path, DataFrame or Trials
        The trials, as `read_trials` takes them.
    models : Model, str or a sequence of them, optional
        The rivals. By default, the usual ones for the answers.
    **options
        The options of `fit`.

    Returns
    -------
    Fits
        The fits of the models with their additions.

    Examples
    --------
    >>> print(cf.analyse("trials.csv"))
    """
    trials = read_trials(trials)
    plain = as_models(usual_models(trials) if models is None else models)
    runner = Runner(**{each.name: options.pop(each.name) for each in fields(Runner) if each.name in options})
    effort, trials = fit_options(plain, options), as_met(trials, plain)
    checked(trials, plain, {})
    choices = choose_each(plain, trials, runner)
    fits = fit_each([with_additions(model, trials, choices) for model in plain], trials, effort, runner)
    tried = {choice.participant: {each.addition for each in choice.tried} for choice in choices}
    records = tuple(_without_calls(fit, tried[fit.participant]) for fit in fits.records)
    return fits.updated(choices=choices, records=records)


def choose_each(models: Sequence[Model], trials: Trials, runner: Runner) -> tuple[Choice, ...]:
    """Someone whose choice fails gets no additions, and their fits then say what is wrong."""
    stated_reports = any("reports" in model.stated for model in models)
    jobs = [(models, name, own, stated_reports) for name, own in trials.by_participant.items()]
    outcomes = runner.run("Choosing additions", choose, jobs, Choice, models, len(models))
    return tuple(
        Choice(participant=name) if isinstance(choice, Exception) else choice
        for name, choice in zip(trials.by_participant, outcomes, strict=True)
    )


def with_additions(model: Model, trials: Trials, choices: Sequence[Choice]) -> Model:
    """What everyone has goes into the model's own settings, and the rest under `participants`."""
    plain = Binding(model, trials)
    kept = {choice.participant: [each for each in choice.kept if can_take(plain, each)] for choice in choices}
    shared = [each for each in kept[choices[0].participant] if all(each in own for own in kept.values())]
    personal = {}
    for name, own in kept.items():
        more = [each for each in own if each not in shared]
        floors = motor_floors(Binding(model, trials.by_participant[name]), own) if JOINT in own else {}
        if more or floors:
            personal[name] = Personal(
                params=settings(more) | floors, reports="joint" if JOINT in more else None
            )
    return extended(model, shared).replace(participants=personal)


def _without_calls(fit: Fit, tried: set[Addition]) -> Fit:
    """The fit, without its calls for additions that were tried."""
    if not fit.check:
        return fit
    calls = tuple(call for call in fit.check.calls if call.addition not in tried)
    return fit.updated(check=fit.check.updated(calls=calls))
