"""Decision rules: from the posterior over hypotheses to a percept, and to the answer "same".

Every engine takes its decisions from here, in JAX or in NumPy. The rules are those of Wozny, Beierholm &
Shams (2010).
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Generic, NamedTuple, TypeAlias, TypeVar

import jax
import jax.numpy as jnp
from scipy.special import expit

from cuefit.observers.scene import Beliefs
from cuefit.observers.trigonometry import circular_mean
from cuefit.parameters import Value
from cuefit.values import dot, namespace, rescaled

HARD = 1e12  # the sharpness of a choice that needs no gradient


class Threshold(NamedTuple):
    """A hard choice, which is made wherever its margin is positive."""

    margin: Value


Condition: TypeAlias = Value | Threshold
Chance = TypeVar("Chance")


class Option(NamedTuple, Generic[Chance]):
    """One way in which a decision can go."""

    chance: Chance
    weights: Sequence[Value]  # of each hypothesis's estimate in the percept
    same: Chance | float  # the chance of then answering "same"
    period: float | None = None  # a whole turn, if the percept is a circular mean

    def blend(self, estimates: Sequence[Value]) -> Value:
        if self.period and len(estimates) > 1:
            return circular_mean(estimates, self.weights, self.period)
        return dot(self.weights, estimates)


class Rule(NamedTuple):
    about: str
    blends: bool  # the percept is a blend of the hypotheses' estimates, not one of them
    is_map: bool  # a choice goes to the most probable option, not to one drawn from the posterior

    def chances(self, log_weights: Sequence[Value], sharpness: Value) -> list[Value]:
        """Give the chance of choosing each option. The MAP choice is the limit of infinite `sharpness`."""
        return posterior([sharpness * w for w in log_weights] if self.is_map else log_weights)

    def options(self, beliefs: Beliefs, sharpness: Value = HARD) -> list[Option[Value]]:
        return self._options(beliefs, partial(self.chances, sharpness=sharpness))

    def exact_options(self, beliefs: Beliefs) -> list[Option[Condition]]:
        """Give the options with each hard choice left as a threshold, for an engine to integrate."""
        return self._options(beliefs, _thresholds if self.is_map else posterior)

    def _options(
        self, beliefs: Beliefs, choose: Callable[[Sequence[Value]], Sequence[Chance]]
    ) -> list[Option[Chance]]:
        log_weights, common = beliefs.log_weights, beliefs.common
        same: Sequence[Chance | float] = list(map(float, common))
        # With two hypotheses, or under matching, the choice of a percept settles the judgement too.
        if len(set(common)) > 1 and (self.blends or (self.is_map and len(common) > 2)):
            same = [choose(same_or_different(log_weights, common))[0]] * len(common)
        if self.blends:
            return [Option(choose([0.0])[0], posterior(log_weights), same[0], beliefs.period)]
        return [
            Option(chance, [1.0 * (other == own) for other in range(len(common))], same[own])
            for own, chance in enumerate(choose(log_weights))
        ]


RULES = {
    "averaging": Rule("the estimates, weighted by posterior probability", blends=True, is_map=True),
    "selection": Rule("the estimate of the most probable hypothesis", blends=False, is_map=True),
    "matching": Rule("the estimate of a hypothesis drawn from the posterior", blends=False, is_map=False),
}


def posterior(log_weights: Sequence[Value]) -> list[Value]:
    if len(log_weights) == 1:
        return [1.0]
    if len(log_weights) == 2:  # the usual case needs one exponential, not two
        log_odds = log_weights[0] - log_weights[1]
        return list(_either(log_odds) if namespace(log_odds) is jnp else (expit(log_odds), expit(-log_odds)))
    _, weights = rescaled(log_weights)
    scale = 1 / sum(weights)
    return [weight * scale for weight in weights]


def belief(log_weights: Sequence[Value], affirms: Sequence[bool]) -> Value:
    """Give the posterior probability of the hypotheses that affirm something, such as one cause."""
    return dot(posterior(log_weights), list(map(float, affirms)))


def same_or_different(log_weights: Sequence[Value], common: Sequence[bool]) -> list[Value]:
    """Give the log weights of one cause, and of all the other accounts together."""
    pooled = []
    for answer in (True, False):
        members = [w for w, is_common in zip(log_weights, common, strict=True) if is_common == answer]
        if len(members) > 1:
            top, weights = rescaled(members)
            members = [top + namespace(top).log(sum(weights))]
        pooled.append(members[0] if members else -jnp.inf)
    return pooled


def _thresholds(log_weights: Sequence[Value]) -> list[Condition]:
    if len(log_weights) == 1:
        return [1.0]
    maximum = namespace(*log_weights).maximum
    return [
        Threshold(weight - reduce(maximum, [*log_weights[:own], *log_weights[own + 1 :]]))
        for own, weight in enumerate(log_weights)
    ]


@jax.custom_jvp
def _either(log_odds: Value) -> tuple[Value, Value]:
    odds = jnp.exp(jnp.minimum(log_odds, 600.0))
    against = 1 / (1 + odds)
    return odds * against, against


@_either.defjvp
def _either_jvp(
    primals: tuple[Value], tangents: tuple[Value]
) -> tuple[tuple[Value, Value], tuple[Value, Value]]:
    first, second = _either(*primals)
    change = first * second * tangents[0]
    return (first, second), (change, -change)
