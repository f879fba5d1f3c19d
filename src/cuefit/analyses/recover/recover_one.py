"""One simulated person: a known model answers, and every model is fitted to the answers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cuefit.analyses.compare.run import score
from cuefit.analyses.fit.fit_one import fit_one
from cuefit.analyses.recover.study import Person, Study
from cuefit.model import Model
from cuefit.observers import learns
from cuefit.prediction.simulate import simulate, with_values
from cuefit.table.trials import Trials
from cuefit.tasks import questions
from cuefit.trials.designs import one_row_a_trial
from cuefit.trials.names import ORDER
from cuefit.trials.read import read_trials


def recover_one(
    person: Person, design: Trials, size: int, seed: Sequence[int], models: Sequence[Model], study: Study
) -> Person:
    """The `person`, with their estimates under their true model and the score of each model."""
    rng, true = np.random.default_rng(seed), next(model for model in models if model.label == person.model)
    form = design if size == design.counts.sum() else _resized(design, size, models, rng)
    truth = with_values(true, person.truth).replace(reports=study.true_reports or true.reports)
    answers = simulate(truth, form, rng, tasks=study.tasks)
    trials = read_trials(
        answers, response_range=form.response_range, levels=form.levels, ratings=form.ratings
    )
    of_rivals = study.effort.model_copy(update={"intervals": "auto"})  # only their scores are kept
    fits = {
        model.label: fit_one(model, "", trials, study.effort if model is true else of_rivals, checked=False)
        for model in models
    }
    own = fits[person.model]
    learned = {
        "estimates": {name: own.estimates[name] for name in person.truth if name in own.estimates},
        "undetermined": own.diagnostics.undetermined,
        "converged": all(fit.diagnostics.converged for fit in fits.values()),
        "scores": {label: score(fit, study.criterion) for label, fit in fits.items()},
    }
    return person.model_copy(update=learned)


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
