"""`recover`: simulate people whose model and parameters are known, and see whether the fits find them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import cycle, islice, product
from typing import Literal, NamedTuple

import numpy as np

from cuefit.analyses.compare.result import CRITERIA
from cuefit.analyses.fit.result import Fits
from cuefit.analyses.records import checked
from cuefit.analyses.recover.result import Recovery
from cuefit.analyses.recover.study import Person, Study, recover_one
from cuefit.analyses.result import arguments_for
from cuefit.bayes.priors import check_names, entry_for
from cuefit.binding.binding import Binding
from cuefit.binding.space import FreeParameter
from cuefit.errors import InputError, plain_validation, unknown
from cuefit.model import Model, as_models
from cuefit.observers import learns
from cuefit.optimize.options import FitOptions
from cuefit.output import PathName
from cuefit.parallel.workers import Runner, reason
from cuefit.prediction.form import blank_form
from cuefit.prediction.simulate import with_values
from cuefit.table.trials import Trials
from cuefit.trials.names import of_kind
from cuefit.trials.read import Source, read_trials

USUAL_FOLDS = 5
MOST_DOUBLINGS, MOST_HALVINGS = 4, 3
FEWEST_A_PARAMETER = 4  # trials, below which halving stops
MOST_TRIES = 100


class Simulated(NamedTuple):
    person: Person  # with their true model and values
    design: Trials
    participant: str  # whose settings the models have


def recover(
    models: Fits | Model | str | Sequence[Model | str],
    design: Source | None = None,
    *,
    people: int = 40,
    truth: Mapping[str, float | tuple[float, float]] = {},
    repeats: int = 1,
    sizes: Sequence[int] = (),
    precision: Mapping[str, float] = {},
    correct: float | None = None,
    tasks: str | Sequence[str] = (),
    true_reports: Literal["separate", "joint"] | None = None,
    criterion: str | None = None,
    effort: FitOptions | None = None,
    seed: int = 0,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    checkpoint: PathName | None = None,
) -> Recovery:
    """Simulate people from each model, and fit all the models to each of them.

    Parameters
    ----------
    models : Model, str, a sequence of them, or Fits
        The models as they would be fitted. The participants of `Fits` lend their estimates in turn, and their
        own trials unless there is a `design`.
    design : path, DataFrame or Trials, optional
        The trials that each person runs.
    people : int
        How many people are simulated from each model.
    truth : mapping
        A free parameter's value, or the range to draw it from, as in `{"p_common": (0.2, 0.8)}`. Without
        fits, the others are drawn from the range in which a search starts.
    repeats : int
        How many times the design is run.
    sizes : sequence of int
        Numbers of trials to try, in place of the design's own.
    precision : mapping of str to float
        A target for the half-width of a parameter's 95% interval. Sizes are added until the number of trials
        that it needs is known.
    correct : float, optional
        The same kind of target for how often each model is chosen when it is true.
    tasks : str or sequence of str
        What is asked, as for `simulate`.
    true_reports : {"separate", "joint"}, optional
        How reports are simulated, however the models score them.
    criterion : {"bic", "aic", "cv", "evidence"}, optional
        What chooses a model.
    effort : FitOptions, optional
        Options for the fits, such as a config's `.fit`. By default, those of the given fits.
    seed : int
        The same seed gives the same people.
    workers, scheduler, progress, checkpoint
        As for `fit`.

    Returns
    -------
    Recovery
        The estimates against the truth, and the chosen models against the true ones.

    Examples
    --------
    >>> cf.recover(["fusion", "causal-matching"], "design.csv", repeats=10).confusion
    """
    fits = models if isinstance(models, Fits) else None
    rivals = list(models.models) if isinstance(models, Fits) else as_models(models)
    runner = Runner(workers, scheduler, progress, checkpoint)
    source = fits.trials if fits and design is None else design
    if source is None:
        raise InputError("Give a design to simulate, or the result of `fit` in place of the models.")
    criterion, effort = _scoring(criterion, effort or (fits.effort if fits else FitOptions()), rivals)
    options = arguments_for(Study, {**locals(), "from_fits": bool(fits)})
    options["truth"] = {name: np.resize(x, 2) if np.ndim(x) == 0 else x for name, x in truth.items()}
    with plain_validation("Recovery options"):
        study = Study(**options | {"sizes": np.atleast_1d(sizes).tolist()})
    return _run_study(rivals, read_trials(source), fits, design is None, study, runner)


def _scoring(criterion: str | None, effort: FitOptions, models: Sequence[Model]) -> tuple[str, FitOptions]:
    """The criterion, and the effort that works it out and no other."""
    criterion = criterion or ("evidence" if effort.evidence else "cv" if effort.folds else "bic")
    if criterion not in (choices := [name for name in CRITERIA if name != "loo"]):
        raise unknown("criterion", criterion, choices)
    return criterion, effort.updated(
        evidence=criterion == "evidence",
        folds=(effort.folds or USUAL_FOLDS) if criterion == "cv" else None,
        blocks=effort.blocks or any(learns(model.name) for model in models),
    )


def _run_study(
    rivals: Sequence[Model],
    design: Trials,
    fits: Fits | None,
    own_trials: bool,
    study: Study,
    runner: Runner,
) -> Recovery:
    """Any `fits` lend their estimates. With `own_trials`, each runs that participant's `design`."""
    if study.correct and len(rivals) < 2:
        raise InputError("A rate of correct choice needs two models or more to choose from.")
    trials = checked(design, rivals, study.effort.priors)
    check_names([*study.truth, *study.precision], [_binding(model, trials, study) for model in rivals])
    designs = trials.by_participant
    cast = [person for model in rivals for person in _cast(model, designs, fits, own_trials, study)]
    usual = round(np.median([own.counts.sum() for own in designs.values()]) * study.repeats)

    recovery = Recovery(
        models=tuple(rivals),
        study=study,
        people=_run(cast, study.sizes or [None], usual, rivals, study, runner),
    )
    least = max(
        recovery.sizes[0] >> MOST_HALVINGS, *(FEWEST_A_PARAMETER * len(each.person.truth) for each in cast), 2
    )
    most = recovery.sizes[-1] << MOST_DOUBLINGS
    while study.precision or study.correct:
        if not recovery.meets_targets(recovery.sizes[-1]) and recovery.sizes[-1] < most:
            size = recovery.sizes[-1] * 2
        elif recovery.meets_targets(recovery.sizes[0]) and recovery.sizes[0] // 2 >= least:
            size = recovery.sizes[0] // 2
        else:
            break
        more = _run(cast, [size], usual, rivals, study, runner)
        recovery = Recovery(models=recovery.models, study=study, people=recovery.people + more)
    return recovery


def _binding(model: Model, design: Trials, study: Study) -> Binding:
    """Some parameters are free only if their task is asked. Blank reports must not set the scale, though."""
    if study.tasks:
        form = blank_form(design, study.tasks)
        design = replace(form, table=form.table.drop(columns=of_kind(form.table, "resp")))
    return Binding(model, design)


def _cast(
    model: Model, designs: Mapping[str, Trials], fits: Fits | None, own_trials: bool, study: Study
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
        lent = donor.free_values if donor else None
        truth = _draw(bindings[key], lent, study, rng)
        person = Person(model=model.label, number=number + 1, trials=0, truth=truth)
        cast.append(Simulated(person, designs[name], like))
    return cast


def _draw(
    binding: Binding, lent: Mapping[str, float] | None, study: Study, rng: np.random.Generator
) -> dict[str, float]:
    def one(free: FreeParameter) -> float:
        stated = entry_for(free.name, study.truth)
        if stated is None and lent is not None:
            if free.name not in lent:
                raise unknown("level in the fits:", free.name, lent)
            return lent[free.name]
        low, high = stated or free.starts
        share = rng.random()
        return float(
            low * (high / low) ** share if free.link == "log" and low > 0 else low + share * (high - low)
        )

    for _ in range(MOST_TRIES):  # a formula may rule some combinations out
        values = {free.name: one(free) for free in binding.space.parameters}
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
    # A job's checkpoint holds for a study with more people, or with other sizes and targets.
    procedure = study.updated(people=0, sizes=(), precision={}, correct=None)
    jobs = []
    for size, (person, design, participant) in product(sizes, cast):
        seed = [study.seed, person.number, size or 0, *person.model.encode()]
        own_size = size or round(design.counts.sum()) * study.repeats
        own_models = [model.of(participant) for model in models]
        jobs.append((person.updated(trials=size or usual), design, own_size, seed, own_models, procedure))
    title = f"Recovering at {', '.join(f'{size or usual:,}' for size in sizes)} trials"
    outcomes = runner.run(title, recover_one, jobs, Person, models, len(models) * study.effort.cost)
    return tuple(
        person.updated(failure=reason(outcome)) if isinstance(outcome, Exception) else outcome
        for (person, *_), outcome in zip(jobs, outcomes, strict=True)
    )
