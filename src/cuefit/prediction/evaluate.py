"""The probability of answers under a model whose parameters are all fixed."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from math import inf

import numpy as np
import pandas as pd

from cuefit.binding.angles import as_angles
from cuefit.binding.binding import NO_POINT, Binding
from cuefit.binding.conditions import read_by, subject
from cuefit.engines.normal import TINY
from cuefit.engines.select import engine_for
from cuefit.model import Model, as_model
from cuefit.observers import learns, look_up
from cuefit.optimize.objective import Objective
from cuefit.table.trials import Trials
from cuefit.tasks import answer_columns, questions
from cuefit.trials.names import subject_of, tidy
from cuefit.trials.read import Source, read_angles

DRAWING_DEPTH = 3  # finer than the eye


def loglik(model: Model, trials: Source) -> float:
    """Give the log likelihood of all the answers.

    Parameters
    ----------
    model : Model
        A model whose parameters are all fixed.
    trials : path, DataFrame or Trials
        The trials, as `read_trials` takes them.

    Returns
    -------
    float
        In nats. It is −inf if the model rules an answer out.

    Examples
    --------
    >>> cf.loglik(fits.fitted_model("p1"), "held-out.csv")
    """
    model = as_model(model)
    people = list(prepared(model, as_met(read_angles(trials, model.period), [model])).by_participant.values())
    total = 0.0
    for own in [own for own in people if questions(own)] or people:
        objective = Objective(Binding.fixed(model, own))
        refined = objective.refined(NO_POINT)
        total += -inf if objective.first_impossible(refined.log_probabilities) else refined.loglik
    return total


def chances(
    model: Model,
    like: Trials,
    table: pd.DataFrame,
    column: str,
    answers: np.ndarray | float,
    depth: int = DRAWING_DEPTH,
) -> np.ndarray:
    """The probability, or density, of one imagined answer on each row of `table`, on the scales of `like`."""
    imagined = like.imagined(table.drop(columns=list(answer_columns(table))).assign(**{column: answers}))
    objective = Objective(Binding.fixed(model, imagined, conditioned=False))
    logs = objective.scores(NO_POINT[None], depth)[0][0]
    by_row = np.full(len(table), np.nan)
    by_row[objective.origins.trials] = np.exp(logs[objective.origins.cases])
    return np.where(by_row < 10 * TINY, 0, by_row)


def as_met(trials: Trials, models: Sequence[Model]) -> Trials:
    """If any model learns, the trials include those that were run and then filtered out."""
    for model in models:  # rivals are compared on the same terms, so one's period holds for all
        trials = as_angles(model, trials)
    return trials.as_run if any(learns(model.name) for model in models) else trials


def prepared(model: Model, trials: Trials) -> Trials:
    """The trials for a model with fixed values, once its spelling is checked against them.

    A cue that the model gives a noise, and the trials lack, is added as absent, unless it looks misspelt.
    """
    trials, read = as_angles(model, trials), read_by(model.params.values())
    named = dict.fromkeys(subject(name) for name in model.params if name.startswith("sigma_"))
    encodes = bool(look_up(model.name)[0].encoding)
    for signal in (subject_of(name) for name in named if encodes and name not in read):
        other_cues = [
            name for name in trials.signals if name.rpartition("_")[0] != (signal.rpartition("_")[0] or "?")
        ]
        if (
            signal == tidy(signal)
            and signal not in trials.signals
            and not get_close_matches(signal, other_cues, cutoff=0.7)
        ):
            trials = replace(trials, table=trials.table.assign(**{f"stim_{signal}": np.nan}))
    engine_for(Binding(model, trials, fitting=False)).binding.definitions.refuse_misspellings()
    return trials
