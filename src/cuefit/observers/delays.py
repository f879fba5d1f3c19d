"""The noise of a measured asynchrony, in units of its SD: normal, or the difference of two delays.

Two exponential delays with means a and v give an asymmetric Laplace distribution (Alcalá-Quintana &
García-Pérez). It is written with its SD, √(a² + v²), and its skew, (a − v)/(a + v), so that the noise has
the same name in every model.
"""

from collections.abc import Sequence
from math import sqrt
from typing import ClassVar

import jax
import jax.numpy as jnp

from cuefit.parameters import Kind, Parameter, Value, Values

SKEW = Parameter(
    "skew",
    Kind((-1, 1), (-0.999, 0.999), (-0.3, 0.3), excluded=(-1, 1)),
    "(a − v)/(a + v), for mean delays a and v that make an asynchrony seem larger and smaller",
)


class NormalDelay:
    delay_parameters: ClassVar[Sequence[Parameter]] = ()

    def tail(self, p: Values, distance: Value, upper: Value) -> Value:
        """Give the chance that the noise passes this `distance` from zero, upward or downward."""
        return 0.5 * jax.lax.erfc(distance * sqrt(0.5))

    def density(self, p: Values, noise: Value) -> Value:
        """Give the density of the noise, as a share of its peak."""
        return jnp.exp(-(noise**2) / 2)

    def mean_noise(self, p: Values) -> Value:
        return 0.0

    def time_constants(self, p: Values, cue: str) -> dict[str, Value]:
        return {}

    def masses(self, p: Values, edges: Value) -> jax.Array:
        """Give the chance that the noise lies between each edge and the next, along the first axis."""
        upper = jnp.greater_equal(edges, 0)
        tails = self.tail(p, jnp.where(upper, edges, -edges), upper)
        # The whole part of the distribution function is kept apart, so that small chances keep their digits.
        return jnp.diff(1.0 * upper, axis=0) + jnp.diff(jnp.where(upper, -tails, tails), axis=0)


class SkewedDelay(NormalDelay):
    delay_parameters = (SKEW,)

    def noise(self, p: Values, cue: str, z: Value) -> Value:
        up, down = _mean_delays(p)
        under, over = (jnp.log(jax.lax.erfc(sign * sqrt(0.5) * jnp.asarray(z)) / 2) for sign in (-1, 1))
        falling = down * (under - jnp.log(down / (up + down)))
        return jnp.where(falling < 0, falling, -up * (over - jnp.log(up / (up + down))))

    def tail(self, p: Values, distance: Value, upper: Value) -> Value:
        up, down = _mean_delays(p)
        mean = jnp.where(upper, up, down)
        return mean / (up + down) * jnp.exp(-distance / mean)

    def density(self, p: Values, noise: Value) -> Value:
        up, down = _mean_delays(p)
        return jnp.exp(jnp.where(noise > 0, -noise / up, noise / down))

    def mean_noise(self, p: Values) -> Value:
        up, down = _mean_delays(p)
        return up - down

    def time_constants(self, p: Values, cue: str) -> dict[str, Value]:
        up, down = _mean_delays(p)
        return {"tau_positive": up * p.of("sigma", cue), "tau_negative": down * p.of("sigma", cue)}


def _mean_delays(p: Values) -> tuple[Value, Value]:
    scale = (2 + 2 * p.skew**2) ** -0.5
    return (1 + p.skew) * scale, (1 - p.skew) * scale
