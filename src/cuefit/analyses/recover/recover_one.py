"""One simulated person: a known model answers, and every model is fitted to the answers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cuefit.analyses.fit.fit_one import fit_one
from cuefit.model import Model, Plain
from cuefit.observers import learns
from cuefit.optimize.options import FitOptions
from cuefit.prediction.simulate import simulate
from cuefit.record import Fit
from cuefit.tasks import questions
from cuefit.trials.designs import one_row_a_trial
from cuefit.trials.names import ORDER
from cuefit.trials.read import read_trials
from cuefit.trials.table import Trials


class Refits(Plain):
    fits: tuple[Fit, ...]


def recover_one(
    truth: Model,
    design: Trials,
    size: int,
    tasks: Sequence[str],
    seed: Sequence[int],
    models: Sequence[Model],
    effort: FitOptions,
) -> Refits:
    rng = np.random.default_rng(seed)
    form = design if size == design.counts.sum() else _resized(design, size, models, rng)
    answers = simulate(truth, form, rng, tasks=tasks)
    trials = read_trials(
        answers, response_range=form.response_range, levels=form.levels, ratings=form.ratings
    )
    of_rivals = effort.model_copy(update={"intervals": "auto"})  # only their scores are kept
    fits = [
        fit_one(model, "", trials, effort if model.label == truth.label else of_rivals, checked=False)
        for model in models
    ]
    return Refits(fits=tuple(fits))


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
