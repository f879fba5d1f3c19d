"""Angles in compiled code. A period of 360 makes them degrees.

XLA works out sines and arctangents one number at a time. These are Chebyshev interpolants, good to 1e-11,
which it can vectorise. Each has its own derivative, which also hides its branches from the search for an
observer's thresholds.
"""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from math import pi, tau
from typing import TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from cuefit.parameters import Value
from cuefit.values import dot

Tree = TypeVar("Tree")


def once(values: Tree) -> Tree:
    """Have XLA store values. It would else copy their long recipes into every loop that reads them."""
    stored: Tree = jax.lax.optimization_barrier(values)
    return stored


def interpolant(
    function: Callable[[np.ndarray], np.ndarray], degree: int, low: float, high: float
) -> Polynomial:
    """Give the polynomial that agrees with `function` at the Chebyshev points between `low` and `high`."""
    return Polynomial.cast(Chebyshev.interpolate(function, degree, [low, high]))


def horner(polynomial: Polynomial, x: Value) -> Value:
    value: Value = reduce(lambda total, term: total * x + term, polynomial.coef[::-1].tolist())
    return value


# Each is a function of the square of its argument.
_COSINE = interpolant(lambda square: np.cos(tau * np.sqrt(square)), 9, 0, 0.25)
_SINE = interpolant(lambda square: tau * np.sinc(2 * np.sqrt(square)), 9, 0, 0.25)
_ARCTANGENT = interpolant(lambda square: np.arctan(np.sqrt(square)) / np.sqrt(square) / pi, 13, 0, 1)


@partial(jax.custom_jvp, nondiff_argnums=(1,))
def short_way(gap: Value, period: float) -> Value:
    """Take whole turns off a difference of angles. That is no jump on the circle, so its slope is 1."""
    return gap - period * jnp.floor(gap * (1 / period) + 0.5)


short_way.defjvp(lambda period, primals, tangents: (short_way(primals[0], period), tangents[0]))


@partial(jax.custom_jvp, nondiff_argnums=(1,))
def unit_vector(angle: Value, period: float) -> tuple[Value, Value]:
    """Give the cosine and the sine."""
    turns = short_way(angle * (1 / period), 1.0)
    return once((horner(_COSINE, turns * turns), turns * horner(_SINE, turns * turns)))


@unit_vector.defjvp
def _unit_vector_jvp(
    period: float, primals: tuple[Value], tangents: tuple[Value]
) -> tuple[tuple[Value, Value], tuple[Value, Value]]:
    (cosine, sine), change = unit_vector(primals[0], period), tangents[0] * (tau / period)
    return (cosine, sine), (-sine * change, cosine * change)


@partial(jax.custom_jvp, nondiff_argnums=(2,))
def direction(x: Value, y: Value, period: float) -> Value:
    """Give the angle of a vector, from the tangent of half of it."""
    tangent = y / (jnp.sqrt(x * x + y * y + 1e-200) + jnp.abs(x))
    turns = tangent * horner(_ARCTANGENT, tangent * tangent)
    return once(period * jnp.where(x < 0, jnp.where(y < 0, -0.5, 0.5) - turns, turns))


@direction.defjvp
def _direction_jvp(
    period: float, primals: tuple[Value, Value], tangents: tuple[Value, Value]
) -> tuple[Value, Value]:
    (x, y), (across, up) = primals, tangents
    scale = (period / tau) / (x * x + y * y + 1e-200)
    return direction(x, y, period), once(x * scale) * up - once(y * scale) * across


def circular_mean(angles: Sequence[Value], weights: Sequence[Value], period: float) -> Value:
    """Give the direction of the weighted sum of unit vectors, within half a turn of the last angle."""
    *others, last = angles
    cosines, sines = zip(*(unit_vector(angle - last, period) for angle in others), (1.0, 0.0), strict=True)
    return last + direction(dot(weights, cosines), dot(weights, sines), period)
