"""One simulated person: a known model answers, and every model is fitted to the answers."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cuefit.inference.effort import Effort
from cuefit.inference.fit_one import fit_one
from cuefit.inference.record import Fit
from cuefit.inference.resample import learns
from cuefit.inference.simulate import simulate
from cuefit.model import Model, Plain
from cuefit.tasks import questions
from cuefit.trials.designs import one_row_a_trial
from cuefit.trials.read import read_trials
from cuefit.trials.table import Trials


class Refits(Plain):
    fits: tuple[Fit, ...]


def recover_one(
    truth: Model,
    design: Trials,
    size: int | None,
    tasks: Sequence[str],
    seed: Sequence[int],
    models: Sequence[Model],
    effort: Effort,
) -> Refits:
    rng = np.random.default_rng(seed)
    form = _resized(design, size, rng, in_order=any(map(learns, models)))
    answers = simulate(truth, form, rng, tasks=tasks)
    trials = read_trials(
        answers, response_range=form.response_range, levels=form.levels, ratings=form.ratings
    )
    return Refits(fits=tuple(fit_one(model, "", trials, effort) for model in models))


def _resized(design: Trials, size: int | None, rng: np.random.Generator, in_order: bool) -> Trials:
    """Whole runs of the design, and then a part: its beginning if the order matters, or else a sample."""
    if size is None:
        return design
    once = one_row_a_trial(design, 1).table
    runs, rest = divmod(size, len(once))
    part = np.arange(rest) if in_order else np.sort(rng.choice(len(once), rest, replace=False))
    resized = replace(design, table=once.iloc[np.concatenate([np.tile(np.arange(len(once)), runs), part])])
    # Reports that were continuous must not pass for levels because they now repeat.
    continuous = [task.continuous for column, task in questions(design).items() if column.startswith("resp_")]
    return replace(resized, levels=()) if continuous and all(continuous) else resized
