"""The exact chance that a hard choice goes one way, along a line on which log weights are quadratic."""

from collections.abc import Sequence
from functools import reduce
from typing import NamedTuple

import jax
import jax.numpy as jnp

from cuefit.engines.normal import below, clip
from cuefit.parameters import Value


class Region(NamedTuple):
    """Within `reach` of `centre`, or else beyond it."""

    centre: Value
    reach: Value
    inside: Value


def where_positive(quadratic: Sequence[Value], sign: Value, rounding: Value) -> Region:
    """Where sign·(c + b·t + a·t²) > 0, given (c, b, a).

    As the roots part, the gap grows like a square root, whose infinite slope would upset a search.
    `rounding` is the gap over which that start is eased.
    """
    constant, linear, square = quadratic
    inverse = 1 / jnp.where(jnp.abs(square) < 1e-9, -1e-9, square)
    centre = -0.5 * linear * inverse
    reach = centre**2 - constant * inverse
    reach = jnp.where(reach > 0, reach * jax.lax.rsqrt(jnp.sqrt(reach**2 + rounding**4)), 0)
    return Region(centre, reach, sign * inverse < 0)


def chance_of_all(regions: Sequence[Region]) -> Value:
    """That a standard normal t lies in every one of the regions."""
    if len(regions) == 1:  # by tails alone, which keeps the digits of a tiny chance
        centre, reach, inside = regions[0]
        centre, flip = -jnp.abs(centre), jnp.where(inside, 1.0, -1.0)
        return below(flip * (centre + reach)) - flip * below(centre - reach)

    # In quantiles of t: the regions that are intervals leave one interval, and the others cut holes in it.
    spans = [(below(centre - reach), below(centre + reach), inside) for centre, reach, inside in regions]
    start = reduce(jnp.maximum, [jnp.where(inside, low, 0) for low, _, inside in spans])
    stop = reduce(jnp.minimum, [jnp.where(inside, high, 1) for _, high, inside in spans])
    stop = jnp.where(stop < start, start, stop)
    holes = [
        (clip(low, start, stop), jnp.where(inside, start, clip(high, start, stop)))
        for low, high, inside in spans
    ]
    chance = stop - start
    for number, (low, high) in enumerate(holes):
        fresh = low  # where this hole begins to cover what no hole that opens earlier does
        for index, (other_low, other_high) in enumerate(holes):
            if index != number:
                earlier = other_low <= low if index < number else other_low < low
                fresh = jnp.where(earlier & (other_high > fresh), other_high, fresh)
        chance -= jnp.where(high > fresh, high - fresh, 0)
    return chance
