"""Simulate people whose model and parameters are known, and see whether the fits find them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from cuefit.analyses.recover_one import Refits, recover_one
from cuefit.bayes.priors import check_names, entry_for
from cuefit.binding.binding import Binding
from cuefit.binding.space import FreeParameter
from cuefit.errors import InputError, unknown
from cuefit.model import Model
from cuefit.prediction.form import blank_form
from cuefit.prediction.simulate import with_values
from cuefit.results.compare import score
from cuefit.results.fits import FitsData
from cuefit.results.recovery import Person, RecoveryData, Study
from cuefit.results.run import checked
from cuefit.results.workers import Runner, reason
from cuefit.trials.names import of_kind
from cuefit.trials.table import Trials

MOST_DOUBLINGS, MOST_HALVINGS = 4, 3
FEWEST_A_PARAMETER = 4  # trials, below which halving stops
MOST_TRIES = 100


class Simulated(NamedTuple):
    model: Model
    number: int
    values: dict[str, float]
    design: Trials
    participant: str  # whose settings the models have


def run_study(
    rivals: Sequence[Model],
    design: Trials,
    fits: FitsData | None,
    own_trials: bool,
    study: Study,
    runner: Runner,
) -> RecoveryData:
    """Any `fits` lend their estimates. With `own_trials`, each runs that participant's `design`."""
    if study.correct and len(rivals) < 2:
        raise InputError("A rate of correct choice needs two models or more to choose from.")
    trials = checked(design, rivals, study.effort.priors)
    check_names([*study.truth, *study.precision], [_binding(model, trials, study) for model in rivals])
    designs = trials.by_participant
    cast = [person for model in rivals for person in _cast(model, designs, fits, own_trials, study)]
    usual = round(np.median([own.counts.sum() for own in designs.values()]) * study.repeats)

    found = RecoveryData(
        models=tuple(rivals),
        study=study,
        people=_run(cast, study.sizes or [None], usual, rivals, study, runner),
    )
    least = max(
        found.sizes[0] >> MOST_HALVINGS, *(FEWEST_A_PARAMETER * len(person.values) for person in cast), 2
    )
    most = found.sizes[-1] << MOST_DOUBLINGS
    while study.precision or study.correct:
        if not found.meets_targets(found.sizes[-1]) and found.sizes[-1] < most:
            size = found.sizes[-1] * 2
        elif found.meets_targets(found.sizes[0]) and found.sizes[0] // 2 >= least:
            size = found.sizes[0] // 2
        else:
            break
        more = _run(cast, [size], usual, rivals, study, runner)
        found = RecoveryData(models=found.models, study=study, people=found.people + more)
    return found


def _binding(model: Model, design: Trials, study: Study) -> Binding:
    """Some parameters are free only if their task is asked. Blank reports must not set the scale, though."""
    if study.tasks:
        form = blank_form(design, study.tasks)
        design = replace(form, table=form.table.drop(columns=of_kind(form.table, "resp")))
    return Binding(model, design, fitting=True)


def _cast(
    model: Model, designs: Mapping[str, Trials], fits: FitsData | None, own_trials: bool, study: Study
) -> list[Simulated]:
    """The people of whom `model` is true."""
    donors = [fit for fit in fits.records if fit.model == model.label and not fit.failure] if fits else []
    if fits and not donors:
        raise InputError(f'"{model.label}" was fitted to nobody, so it has no estimates to simulate from.')
    rng, cast, bindings = np.random.default_rng([study.seed, *model.label.encode()]), [], {}
    for number, name in enumerate(islice(cycle(designs), study.people)):
        donor = donors[number % len(donors)] if donors else None
        name = donor.participant if donor and own_trials else name
        like = donor.participant if donor else name
        if (key := (name, own := model.of(like))) not in bindings:
            bindings[key] = _binding(own, designs[name], study)
        lent = {slot: each.value for slot, each in donor.estimates.items() if each.bounds} if donor else None
        cast.append(Simulated(own, number + 1, _draw(bindings[key], lent, study, rng), designs[name], like))
    return cast


def _draw(
    binding: Binding, lent: Mapping[str, float] | None, study: Study, rng: np.random.Generator
) -> dict[str, float]:
    def one(slot: FreeParameter) -> float:
        stated = entry_for(slot.name, study.truth)
        if stated is None and lent is not None:
            if slot.name not in lent:
                raise unknown("level in the fits:", slot.name, lent)
            return lent[slot.name]
        low, high = stated or slot.starts
        share = rng.random()
        return float(
            low * (high / low) ** share if slot.axis == "log" and low > 0 else low + share * (high - low)
        )

    for _ in range(MOST_TRIES):  # a formula may rule some combinations out
        values = {slot.name: one(slot) for slot in binding.space.slots}
        table = binding.parameters(np.array([[*values.values()]]))
        if not any(np.isnan(each).any() for each in table.values()):
            return values
    Binding.fixed(with_values(binding.model, values), binding.trials)  # says which value is not allowed
    return values


def _run(
    cast: Sequence[Simulated],
    sizes: Sequence[int | None],
    usual: int,
    models: Sequence[Model],
    study: Study,
    runner: Runner,
) -> tuple[Person, ...]:
    runs, jobs = [(person, size) for size in sizes for person in cast], []
    for person, size in runs:
        truth = with_values(person.model, person.values).replace(
            reports=study.true_reports or person.model.reports
        )
        seed = [study.seed, person.number, size or 0, *person.model.label.encode()]
        own_size = size or round(person.design.counts.sum()) * study.repeats
        rivals = [model.of(person.participant) for model in models]
        jobs.append((truth, person.design, own_size, study.tasks, seed, rivals, study.effort))
    title = f"Recovering at {', '.join(f'{size or usual:,}' for size in sizes)} trials"
    outcomes = runner.run(title, recover_one, jobs, Refits, models, len(models) * study.effort.cost)
    people = []
    for (person, size), found in zip(runs, outcomes, strict=True):
        known = Person(
            model=person.model.label, number=person.number, trials=size or usual, truth=person.values
        )
        if isinstance(found, Exception):
            people.append(known.model_copy(update={"failure": reason(found)}))
            continue
        own = next(fit for fit in found.fits if fit.model == known.model)
        learned = {
            "estimates": {name: own.estimates[name] for name in person.values if name in own.estimates},
            "undetermined": own.diagnostics.undetermined,
            "converged": all(fit.diagnostics.converged for fit in found.fits),
            "scores": {fit.model: score(fit, study.criterion) for fit in found.fits},
        }
        people.append(known.model_copy(update=learned))
    return tuple(people)
