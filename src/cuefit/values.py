"""Arithmetic that is written once, and runs on JAX's arrays, NumPy's and plain numbers."""

from collections.abc import Sequence
from functools import reduce
from types import ModuleType

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.parameters import Value, is_plain


def namespace(*values: Value) -> ModuleType:
    """Give the module whose functions take these values: `jax.numpy` if any is JAX's, and else `numpy`."""
    return jnp if any(isinstance(value, jax.Array) for value in values) else np


def rescaled(log_weights: Sequence[Value]) -> tuple[Value, list[Value]]:
    """Give the highest of some log weights, and each weight as a share of that one."""
    xp = namespace(*log_weights)
    top = reduce(xp.maximum, log_weights)
    top = jax.lax.stop_gradient(top) if xp is jnp else top
    return top, [xp.exp(w - top) for w in log_weights]


def dot(first: Sequence[Value], second: Sequence[Value]) -> Value:
    return reduce(plus, [0.0, *(times(a, b) for a, b in zip(first, second, strict=True))])


def turned(direction: Sequence[Value], along: Value, across: Sequence[Value]) -> list[Value]:
    """The point that lies `along` a unit vector, and `across` it on axes at right angles (Householder)."""
    first, *rest = direction
    side = 1.0 if len(rest) < 2 else jnp.where(first < 0, -1.0, 1.0)
    lean = dot(rest, across)
    if len(rest) < 2:
        others = [first * offset for offset in across]
    else:
        scaled = lean / (1 + side * first)
        others = [offset - x * scaled for x, offset in zip(rest, across, strict=True)]
    return [x * along + offset for x, offset in zip(direction, [times(-side, lean), *others], strict=True)]


# Plain zeros and ones are folded away here, since every operation that is traced must be compiled.
def plus(a: Value, b: Value) -> Value:
    return b if is_plain(a, 0) else a if is_plain(b, 0) else a + b


def times(a: Value, b: Value) -> Value:
    if is_plain(a, 0) or is_plain(b, 0):
        return 0.0
    return b if is_plain(a, 1) else a if is_plain(b, 1) else a * b
