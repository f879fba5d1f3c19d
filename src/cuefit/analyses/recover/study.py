"""What a recovery study is asked, and one simulated person of it. The fields are the stored format."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field, FiniteFloat

from cuefit.analyses.compare.run import score
from cuefit.analyses.fit.fit_one import fit_one
from cuefit.binding.binding import Binding
from cuefit.circle import wrapped
from cuefit.model import Model, Names, Plain
from cuefit.observers import learns
from cuefit.optimize.options import FitOptions, Seed
from cuefit.prediction.simulate import simulate, with_values
from cuefit.record import Estimate
from cuefit.table.trials import Trials
from cuefit.tasks import questions
from cuefit.trials.designs import one_row_a_trial
from cuefit.trials.names import ORDER
from cuefit.trials.read import read_trials


class Study(Plain):
    """What was asked of `recover`, which describes the fields."""

    people: Annotated[int, Field(ge=2, le=100_000)]
    truth: dict[
        str, Annotated[tuple[FiniteFloat, FiniteFloat], AfterValidator(lambda ends: tuple(sorted(ends)))]
    ]
    repeats: Annotated[int, Field(ge=1)]
    sizes: Annotated[
        tuple[Annotated[int, Field(ge=2, le=1_000_000)], ...],
        AfterValidator(lambda sizes: tuple(sorted({*sizes}))),
    ]
    precision: dict[str, Annotated[float, Field(gt=0)]]
    correct: Annotated[float, Field(gt=0, lt=1)] | None
    tasks: Names
    true_reports: Literal["separate", "joint"] | None
    criterion: str
    effort: FitOptions
    seed: Seed
    from_fits: bool


class Person(Plain):
    model: str  # that is true
    number: int
    trials: int  # the median, where people ran their own trials
    truth: dict[str, float]
    estimates: dict[str, Estimate] = Field(default_factory=dict)  # under the true model
    undetermined: tuple[str, ...] = ()
    converged: bool = True
    scores: dict[str, float] = Field(default_factory=dict)  # of each model, in nats
    failure: str | None = None


def recover_one(
    person: Person, design: Trials, size: int, seed: Sequence[int], models: Sequence[Model], study: Study
) -> Person:
    """The `person`, with their estimates under their true model and the score of each model."""
    rng, true = np.random.default_rng(seed), next(model for model in models if model.label == person.model)
    form = design if size == design.counts.sum() else _resized(design, size, models, rng)
    truth = with_values(true, person.truth).replace(reports=study.true_reports or true.reports)
    answers = simulate(truth, form, rng, tasks=study.tasks)
    trials = read_trials(
        answers,
        response_range=form.response_range,
        levels=form.levels,
        ratings=form.ratings,
        period=form.period or true.period,
    )
    of_rivals = study.effort.updated(intervals="auto")  # only their scores are kept
    fits = {
        model.label: fit_one(model, "", trials, study.effort if model is true else of_rivals, checked=False)
        for model in models
    }
    own = fits[person.model]
    periods = {each.name: each.period for each in Binding(true, trials).space.parameters}
    return person.updated(
        estimates={
            name: _turned(own.estimates[name], value, periods.get(name))
            for name, value in person.truth.items()
            if name in own.estimates
        },
        undetermined=own.diagnostics.undetermined,
        converged=all(fit.diagnostics.converged for fit in fits.values()),
        scores={label: score(fit, study.criterion) for label, fit in fits.items()},
    )


def _turned(estimate: Estimate, truth: float, period: float | None) -> Estimate:
    """Move the estimate of an angle by whole turns, to lie beside the truth."""
    turns = float(wrapped(np.array(estimate.value), period, truth)) - estimate.value
    return estimate.updated(**{end: getattr(estimate, end) + turns for end in ("value", "low", "high")})


def _resized(design: Trials, size: int, models: Sequence[Model], rng: np.random.Generator) -> Trials:
    """Whole runs of the design, and then a part: its beginning if a model learns, or else a sample."""
    once, in_order = one_row_a_trial(design, 1).table, any(learns(model.name) for model in models)
    runs, rest = divmod(size, len(once))
    part = np.arange(rest) if in_order else np.sort(rng.choice(len(once), rest, replace=False))
    table = once.iloc[np.concatenate([np.tile(np.arange(len(once)), runs), part])]
    if in_order and size > len(once) and ORDER in table:
        table = table.assign(**{ORDER: np.arange(1.0, size + 1)})
    # Reports that were continuous must not pass for levels because they now repeat.
    continuous = [task.continuous for task in questions(design).values() if task.on_scale]
    return replace(design, table=table, levels=() if continuous and all(continuous) else design.levels)
