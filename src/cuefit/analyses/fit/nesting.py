"""No model may score under one that it contains, as `causal` contains `fusion`."""

from collections.abc import Mapping, Sequence
from itertools import islice, product

import numpy as np

from cuefit.binding.conditions import subject
from cuefit.binding.transform import NEVER
from cuefit.engines.accuracy import USUAL_DEPTH
from cuefit.model import Model
from cuefit.optimize.objective import Objective
from cuefit.prediction.evaluate import loglik
from cuefit.prediction.simulate import with_values
from cuefit.record import Fit
from cuefit.table.trials import Trials

SHORTFALL = 0.1  # nats
MOST_POINTS = 81


def simpler_and_better(fit: Fit, rivals: Sequence[Fit]) -> list[Fit]:
    return [other for other in rivals if other.k < fit.k and other.loglik > fit.loglik + SHORTFALL]


def nearest_point(objective: Objective, other: Fit) -> np.ndarray:
    """The best point with the other fit's estimates, and each further parameter neutral or at a bound."""
    space, defined = objective.binding.space, objective.binding.definitions
    options = []
    for free in space.parameters:
        parameter = defined.declared.get(defined.owners[free.name])
        if known := other.estimates.get(free.name) or other.estimates.get(subject(free.name)):
            options.append([known.value])
        elif parameter and parameter.neutral is not None:
            options.append([parameter.neutral])
        else:
            options.append([*free.bounds, sum(free.starts) / 2])
    points = space.to_point(np.clip(list(islice(product(*options), MOST_POINTS)), *space.bounds))
    return np.asarray(points[objective.value_and_gradient(points, USUAL_DEPTH).values.argmax()])


def may_contain(objective: Objective, fit: Fit, other: Fit) -> bool:
    """Whether the other fit's estimates do better under this fit's model than its own do."""
    return objective.refined(nearest_point(objective, other)).loglik > fit.loglik + SHORTFALL


def certainties(fit: Fit, model: Model, trials: Trials) -> dict[str, float]:
    """The probabilities that would do better at exactly 1, which a search cannot quite reach.

    The difference matters where a conflict is so wide that it overturns any prior short of certainty.
    """
    free = {name: each for name, each in fit.estimates.items() if each.bounds}
    sure = {name: 1.0 for name, each in free.items() if each.high == 1 and 1 - 2 * NEVER < each.value < 1}
    values = fit.free_values | sure
    return sure if sure and loglik(with_values(model, values), trials) > fit.loglik + SHORTFALL / 5 else {}


def at_its_limit(fit: Fit, limit: Fit, sure: Mapping[str, float]) -> Fit:
    """`limit`, in which the `sure` parameters were fixed, as a fit of the model that has them free."""
    freed = {name: limit.estimates[name].updated(bounds=fit.estimates[name].bounds) for name in sure}
    diagnostics = limit.diagnostics
    counts = {"rank": (diagnostics.rank or 0) + len(sure), "determined": limit.determined + len(sure)}
    return limit.updated(
        **fit.model_dump(include={"k", "log_evidence", "log_evidence_error"}),
        estimates=limit.estimates | freed,
        diagnostics=diagnostics.updated(at_bound=(*sure, *diagnostics.at_bound), **counts),
    )
