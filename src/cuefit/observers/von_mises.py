"""The von Mises distribution, with the concentration 1/sd², where sd is in radians.

Its quantile function has no closed form. It is tabulated once, and read through a quadratic B-spline in both
the normal quantile and the SD, so that it has a continuous gradient in each.
"""

from functools import cache
from math import pi

import jax
import jax.numpy as jnp
import numpy as np
from scipy.ndimage import spline_filter
from scipy.special import i0e, ndtri

from cuefit.observers.trigonometry import direction, horner, interpolant, once
from cuefit.parameters import Value
from cuefit.values import dot

ROWS, COLUMNS, FARTHEST = 192, 192, 9.6  # steps in arctan(sd), steps in z, and the last z
POINTS = 4000  # on which each row's distribution function is summed

# log I₀(κ) − κ + log(1 + κ)/2 is bounded, and smooth in (κ − 4)/(κ + 4).
_BESSEL = interpolant(lambda t: np.log(i0e(k := 4 * (1 + t) / (1 - t)) * np.sqrt(1 + k)), 24, -1, 1)


@jax.custom_jvp
def log_scaled_bessel(concentration: Value) -> Value:
    """Give log I₀(κ) − κ, to 1e-7."""
    return once(horner(_BESSEL, 1 - 8 / (concentration + 4)) - jnp.log(1 + concentration) / 2)


@log_scaled_bessel.defjvp
def _log_scaled_bessel_jvp(primals: tuple[Value], tangents: tuple[Value]) -> tuple[Value, Value]:
    inverse = 1 / (primals[0] + 4)
    slope = 8 * inverse**2 * horner(_BESSEL.deriv(), 1 - 8 * inverse) - 0.5 / (1 + primals[0])
    return log_scaled_bessel(primals[0]), once(slope) * tangents[0]


@jax.custom_jvp
def from_normal(z: Value, sd: Value) -> Value:
    """Map a standard normal draw to the same quantile of von Mises noise, in units of `sd`."""
    return _quantile(z, sd)[0]


@from_normal.defjvp
def _from_normal_jvp(primals: tuple[Value, Value], tangents: tuple[Value, Value]) -> tuple[Value, Value]:
    value, *slopes = _quantile(*primals)
    return value, dot(slopes, tangents)


def _quantile(z: Value, sd: Value) -> tuple[Value, Value, Value]:
    """Give the quantile, and its slopes in `z` and in `sd`."""
    size, shrink = jnp.abs(z) * (COLUMNS / FARTHEST), jax.lax.rsqrt(1 + sd * sd)
    row, down, down_slopes = _spline(direction(jnp.ones_like(sd), sd, 4.0 * ROWS))
    column, across, across_slopes = _spline(jnp.minimum(size, COLUMNS))
    table, corner = jnp.asarray(_table()), once(row * (COLUMNS + 3) + column)
    near = once(
        [[table.at[corner + (a * (COLUMNS + 3) + b)].get(mode="clip") for b in range(3)] for a in range(3)]
    )
    rows = [dot(across, each) for each in near]
    ratio, by_z = dot(down, rows), size * dot(down, [dot(across_slopes, each) for each in near])
    by_sd = dot(down_slopes, rows) * (2 * ROWS / pi) - sd * ratio
    return once((z * ratio * shrink, (ratio + by_z) * shrink, z * by_sd * shrink**3))


def _spline(place: Value) -> tuple[jax.Array, list[Value], list[Value]]:
    """Give the nearest knot; the weights of the one before it, itself and the next; and their slopes."""
    offset = place - (knot := jnp.floor(place + 0.5))
    weights: list[Value] = [(offset - 0.5) ** 2 / 2, 0.75 - offset**2, (offset + 0.5) ** 2 / 2]
    return knot.astype(jnp.int32), weights, [offset - 0.5, -2 * offset, offset + 0.5]


@cache
def _table() -> np.ndarray:
    """Give the spline's coefficients for quantile / (z·sin(arctan sd)), which is even about each edge."""
    z, ratios = np.linspace(0, FARTHEST, COLUMNS + 1), np.ones((ROWS + 1, COLUMNS + 1))
    for row, slope in zip(ratios[1:], np.linspace(0, pi / 2, ROWS + 1)[1:], strict=True):
        sd = np.tan(slope)
        x = min(pi, 2 * FARTHEST * sd) * (1 - np.linspace(1, 0, POINTS) ** 3)  # close where the tail ends
        density = np.exp(-2 * (np.sin(x / 2) / sd) ** 2)
        tails = (np.diff(x) * np.sqrt(density[1:] * density[:-1]))[::-1].cumsum()[::-1]
        row[1:] = np.interp(z[1:], -ndtri(tails / tails[0] / 2), x[:-1]) / z[1:] / np.sin(slope)
        row[0] = (4 * row[1] - row[2]) / 3
    return np.asarray(np.pad(spline_filter(ratios, 2, mode="mirror"), 1, "reflect").ravel())
