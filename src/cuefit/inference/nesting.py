"""No model may score under one that it contains, as `causal` contains `fusion`."""

from collections.abc import Sequence
from itertools import islice, product

import numpy as np

from cuefit.inference.conditions import subject
from cuefit.inference.objective import Objective
from cuefit.inference.record import Fit
from cuefit.likelihood.accuracy import USUAL_LEVEL

SHORTFALL = 0.1  # nats
MOST_POINTS = 81


def simpler_and_better(fit: Fit, rivals: Sequence[Fit]) -> list[Fit]:
    return [other for other in rivals if other.k < fit.k and other.loglik > fit.loglik + SHORTFALL]


def nearest_point(objective: Objective, other: Fit) -> np.ndarray:
    """The best point with the other fit's estimates, and each further parameter neutral or at a bound."""
    space, defined = objective.binding.space, objective.binding.definitions
    options = []
    for slot in space.slots:
        parameter = defined.declared.get(defined.owners[slot.name])
        if known := other.estimates.get(slot.name) or other.estimates.get(subject(slot.name)):
            options.append([known.value])
        elif parameter and parameter.neutral is not None:
            options.append([parameter.neutral])
        else:
            options.append([*slot.bounds, sum(slot.starts) / 2])
    points = space.to_point(np.clip(list(islice(product(*options), MOST_POINTS)), *space.bounds))
    return np.asarray(points[objective.survey(points, USUAL_LEVEL).values.argmax()])


def may_contain(objective: Objective, fit: Fit, other: Fit) -> bool:
    """Whether the other fit's estimates do better under this fit's model than its own do."""
    point = nearest_point(objective, other)
    return bool(objective.refined(point).log_probabilities @ objective.cases.weights > fit.loglik + SHORTFALL)
