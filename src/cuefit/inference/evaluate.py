"""The probability of answers under a model whose parameters are all fixed."""

from math import inf

import numpy as np
import pandas as pd

from cuefit.inference.binding import Binding
from cuefit.inference.objective import Objective
from cuefit.model import Model, as_model
from cuefit.tasks import questions
from cuefit.trials.names import ANSWERS, of_kind
from cuefit.trials.read import Source, read_trials
from cuefit.trials.table import Trials

NO_POINT = np.zeros(0)
DRAWING_LEVEL = 3  # finer than the eye


def loglik(model: Model, trials: Source) -> float:
    """The log likelihood of all the answers, in nats. It is −inf if the model rules one of them out."""
    people = list(read_trials(trials).by_participant.values())
    total = 0.0
    for own in [own for own in people if questions(own)] or people:
        objective = Objective(Binding.fixed(as_model(model), own))
        logs = objective.refined(NO_POINT).log_probabilities
        total += -inf if objective.first_impossible(logs) else float(logs @ objective.cases.weights)
    return total


def chances(
    model: Model,
    like: Trials,
    table: pd.DataFrame,
    column: str,
    answers: np.ndarray | float,
    level: int = DRAWING_LEVEL,
) -> np.ndarray:
    """The probability, or density, of one imagined answer on each row of `table`, on the scales of `like`."""
    imagined = like.imagined(table.drop(columns=of_kind(table, *ANSWERS)).assign(**{column: answers}))
    objective = Objective(Binding.fixed(model, imagined))
    logs = objective.scores(NO_POINT[None], objective.cases, level)[0][0]
    found = np.full(len(table), np.nan)
    found[objective.origins.trials] = np.exp(logs[objective.origins.cases])
    return found
