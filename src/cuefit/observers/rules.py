"""Decision rules: from the posterior over hypotheses to a percept, and to the answer "same"."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import jax
import jax.numpy as jnp

from cuefit.observers.observer import Beliefs
from cuefit.parameters import Value


class Rule(NamedTuple):
    about: str
    blends: bool  # the percept is a blend of the hypotheses' estimates, not one of them
    is_map: bool  # a choice goes to the most probable option, not to one drawn from the posterior

    def chances(self, log_weights: Sequence[Value], sharpness: Value) -> list[Value]:
        """The chance of choosing each option. A decisive choice is the limit of infinite `sharpness`."""
        return posterior([sharpness * w for w in log_weights] if self.is_map else log_weights)

    def shares(self, beliefs: Beliefs, sharpness: Value) -> list[Value]:
        """How much each hypothesis's estimate counts toward the percept, on average."""
        return posterior(beliefs.log_weights) if self.blends else self.chances(beliefs.log_weights, sharpness)


RULES = {
    "averaging": Rule("the estimates, weighted by posterior probability", blends=True, is_map=True),
    "selection": Rule("the estimate of the most probable hypothesis", blends=False, is_map=True),
    "matching": Rule("the estimate of a hypothesis drawn from the posterior", blends=False, is_map=False),
}


def posterior(log_weights: Sequence[Value]) -> list[Value]:
    if len(log_weights) == 2:  # the usual case needs one exponential, not two
        return list(_either(log_weights[0] - log_weights[1]))
    _, weights = _rescaled(log_weights)
    scale = 1 / sum(weights)
    return [weight * scale for weight in weights]


def same_or_different(log_weights: Sequence[Value], common: Sequence[bool]) -> list[Value]:
    """The log weights of one cause, and of all the other accounts together."""
    pooled = []
    for answer in (True, False):
        members = [w for w, is_common in zip(log_weights, common, strict=True) if is_common == answer]
        if len(members) > 1:
            top, weights = _rescaled(members)
            members = [top + jnp.log(sum(weights))]
        pooled.append(members[0] if members else -jnp.inf)
    return pooled


def _rescaled(log_weights: Sequence[Value]) -> tuple[Value, list[Value]]:
    top = jax.lax.stop_gradient(reduce(jnp.maximum, log_weights))
    return top, [jnp.exp(w - top) for w in log_weights]


@jax.custom_jvp
def _either(log_odds: Value) -> tuple[Value, Value]:
    odds = jnp.exp(jnp.minimum(log_odds, 600.0))
    against = 1 / (1 + odds)
    return odds * against, against


@_either.defjvp
def _either_slope(primals: tuple[Value], tangents: tuple[Value]) -> tuple[Value, Value]:
    first, second = _either(*primals)
    change = first * second * tangents[0]
    return (first, second), (change, -change)
