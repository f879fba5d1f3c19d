"""Normal probabilities that keep their digits, and their gradients, far into the tails."""

from collections.abc import Sequence
from math import log, pi, sqrt

import jax
import jax.numpy as jnp
from jax.scipy.special import ndtri
from scipy import special

from cuefit.parameters import Value
from cuefit.tasks.events import Grade
from cuefit.values import dot, namespace, rescaled

LOG_ROOT_2PI = log(2 * pi) / 2
TINY = 1e-140  # its inverse square is still finite
UNDERFLOW = 25.0  # SDs beyond which a tail is continued by its asymptote


def log_density(z: Value) -> Value:
    return -0.5 * z * z - LOG_ROOT_2PI


def below(z: Value) -> Value:
    return 0.5 * jax.lax.erfc(z * -sqrt(0.5)) if namespace(z) is jnp else special.ndtr(z)


def between(low: Value, high: Value) -> Value:
    _, low, high = _lower_side(low, high)
    return below(high) - below(low)


def chance_of_grade(grade: Grade, belief: Value) -> Value:
    return between(grade.low - grade.slope * belief, grade.high - grade.slope * belief)


def log_between(low: Value, high: Value) -> Value:
    _, low, high = _lower_side(low, high)
    far = jnp.where(high < -UNDERFLOW, high, -UNDERFLOW)
    inward = -UNDERFLOW - far
    beyond = (UNDERFLOW**2 - far**2) / 2 - jnp.log(far / -UNDERFLOW)
    return floored_log(below(high + inward) - below(low + inward)) + beyond


def within(low: Value, high: Value, z: Value) -> Value:
    """Maps a standard normal `z` to the same quantile of a standard normal cut to (low, high)."""
    side, low, high = _lower_side(low, high)
    start = below(low)
    quantile = start + below(side * z) * (below(high) - start)
    return side * clip(_quantile(clip(quantile, TINY, 1 - 1e-15)), low, high)


def clip(value: Value, low: Value, high: Value) -> Value:
    """Like `jnp.clip`, with a simpler gradient."""
    return jnp.where(value < low, low, jnp.where(value > high, high, value))


def floored_log(value: Value) -> Value:
    xp = namespace(value)
    log: Value = xp.log(xp.where(value < TINY, TINY, value))
    return log


def log_total(logs: Sequence[Value], factors: Sequence[Value]) -> Value:
    """log Σ factor·exp(log)"""
    top, weights = rescaled(logs)
    return top + floored_log(dot(weights, factors))


def _lower_side(low: Value, high: Value) -> tuple[Value, Value, Value]:
    """The interval, mirrored if need be into the lower tail, where small probabilities are exact."""
    mirror, where = low + high > 0, namespace(low, high).where
    return where(mirror, -1.0, 1.0), where(mirror, -high, low), where(mirror, -low, high)


@jax.custom_jvp
def _quantile(probability: Value) -> Value:
    return ndtri(probability)


_quantile.defjvps(lambda change, z, _: change * jnp.exp(-log_density(z)))
