"""Compiled summaries and draws of the percept, for prediction and simulation."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import jax.numpy as jnp

from cuefit.likelihood.kernel import Layout
from cuefit.likelihood.nodes import sum_over_nodes
from cuefit.likelihood.polynomial import dot
from cuefit.observers.observer import Beliefs, Scene
from cuefit.observers.rules import Rule, posterior, same_or_different
from cuefit.parameters import Signal, Value

HARD = 1e12  # with no gradient to keep, a decisive choice can be as sharp as it really is


def moments(layout: Layout, packed: Value, level: Value) -> list[Value]:
    """The mean of each percept, then the SD of each, then the mean of P(one cause | measurements)."""
    trial, _ = _unpack(layout, packed)
    rule, size = layout.setup.rule, len(layout.present)

    def outcomes(beliefs: Beliefs, signal: Signal) -> tuple[Sequence[Value], Sequence[Value]]:
        shares, values = rule.shares(beliefs, HARD), [estimates[signal] for estimates in beliefs.estimates]
        if rule.blends:
            shares, values = [1.0], [dot(shares, values)]
        return shares, [jnp.exp(v) if signal.dimension in layout.setup.log_dimensions else v for v in values]

    # Moments about the noiseless percept keep their digits, however far that is from zero.
    centres = [dot(*outcomes(trial.infer([0.0] * size), signal)) for signal in layout.present]

    def at(node: Sequence[Value], _: Value) -> list[Value]:
        beliefs = trial.infer(node)
        found = [outcomes(beliefs, signal) for signal in layout.present]
        powers = [
            dot(shares, [(value - centre) ** power for value in values])
            for power in (1, 2)
            for (shares, values), centre in zip(found, centres, strict=True)
        ]
        return [*powers, dot(posterior(beliefs.log_weights), [float(c) for c in beliefs.common])]

    *powers, common = sum_over_nodes(at, [packed[0]] * (2 * size + 1), size, level)
    shifts, squares = powers[:size], powers[size:]
    means = [centre + shift for centre, shift in zip(centres, shifts, strict=True)]
    sds = [jnp.sqrt(jnp.maximum(square - shift**2, 0)) for shift, square in zip(shifts, squares, strict=True)]
    return [*means, *sds, common]


def draw(layout: Layout, packed: Value) -> list[Value]:
    """Each percept, and whether it seemed one cause. `packed` ends with normal draws and a uniform one."""
    trial, (*noise, uniform) = _unpack(layout, packed)
    beliefs = trial.infer(noise)
    shares, same = drawn(layout.setup.rule, beliefs, uniform)
    percepts = [
        dot(shares, [estimates[signal] for estimates in beliefs.estimates]) for signal in layout.present
    ]
    return [*percepts, same + jnp.zeros_like(uniform)]


def drawn(rule: Rule, beliefs: Beliefs, uniform: Value) -> tuple[list[Value], Value]:
    """How much each hypothesis counts on one trial, and whether the answer is "same"."""
    shares = rule.shares(beliefs, HARD)
    if not rule.blends:
        passed = [0.0, *(1.0 * (uniform < total) for total in accumulate(shares[:-1])), 1.0]
        shares = [after - before for before, after in pairwise(passed)]
    if rule.decisive:
        return shares, jnp.greater(*same_or_different(beliefs.log_weights, beliefs.common))
    return shares, dot(shares, [float(common) for common in beliefs.common])


def _unpack(layout: Layout, packed: Value) -> tuple[Scene, list[Value]]:
    parameters, data = layout.unpack(packed)
    return layout.scene(parameters, data, merge=False), data[len(layout.present) :]
