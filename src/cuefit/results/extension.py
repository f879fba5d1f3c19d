"""Models with the additions that each participant needs."""

from collections.abc import Sequence

from cuefit.analyses.choose import Choice, choose
from cuefit.binding.binding import Binding
from cuefit.checks.additions import JOINT, can_take, extended, motor_floors, settings
from cuefit.model import Model, Personal
from cuefit.record import Fit
from cuefit.results.workers import Runner
from cuefit.trials.table import Trials


def choose_each(models: Sequence[Model], trials: Trials, runner: Runner) -> tuple[Choice, ...]:
    """Someone whose choice fails gets no additions, and their fits then say what is wrong."""
    stated_reports = any("reports" in model.stated for model in models)
    jobs = [(models, name, own, stated_reports) for name, own in trials.by_participant.items()]
    outcomes = runner.run("Choosing additions", choose, jobs, Choice, models, len(models))
    return tuple(
        Choice(participant=name) if isinstance(found, Exception) else found
        for name, found in zip(trials.by_participant, outcomes, strict=True)
    )


def with_additions(model: Model, trials: Trials, choices: Sequence[Choice]) -> Model:
    """What everyone has goes into the model's own settings, and the rest under `participants`."""
    plain = Binding(model, trials, fitting=True)
    kept = {choice.participant: [each for each in choice.kept if can_take(plain, each)] for choice in choices}
    shared = [each for each in kept[choices[0].participant] if all(each in own for own in kept.values())]
    personal = {}
    for name, own in kept.items():
        more = [each for each in own if each not in shared]
        floors = (
            motor_floors(Binding(model, trials.by_participant[name], fitting=True), own)
            if JOINT in own
            else {}
        )
        if more or floors:
            personal[name] = Personal(
                params=settings(more) | floors, reports="joint" if JOINT in more else None
            )
    return extended(model, shared).replace(participants=personal)


def settled(records: Sequence[Fit], choices: Sequence[Choice]) -> tuple[Fit, ...]:
    """The fits, without their calls for additions that were tried."""
    tried = {choice.participant: {each.addition for each in choice.tried} for choice in choices}

    def without_calls(fit: Fit) -> Fit:
        if not fit.check:
            return fit
        calls = tuple(call for call in fit.check.calls if call.addition not in tried[fit.participant])
        return fit.model_copy(update={"check": fit.check.model_copy(update={"calls": calls})})

    return tuple(map(without_calls, records))
