"""Compiled summaries and draws of the percept, for prediction and simulation."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import tau

import jax
import jax.numpy as jnp

from cuefit.engines.nodes import sum_over_nodes
from cuefit.engines.signature import Signature
from cuefit.observers.rules import Option, Rule, belief
from cuefit.observers.scene import Beliefs, Scene
from cuefit.observers.trigonometry import direction, unit_vector
from cuefit.parameters import Signal, Value
from cuefit.values import dot


def moments(signature: Signature, packed: jax.Array, depth: Value) -> list[Value]:
    """The mean of each percept, the SD of each, and the mean of P(yes | measurements) for each question."""
    trial, _ = _unpack(signature, packed)
    rule, size, signals = signature.setup.rule, len(trial.sources), signature.perceived
    others, logged = signature.setup.observer.questions[1:], signature.setup.log_dimensions

    def outcomes(beliefs: Beliefs) -> tuple[list[Value], list[list[Value]]]:
        """Give the chance of each option, and each signal's percept under each."""
        options, percepts = rule.options(beliefs), list[list[Value]]()
        for signal in signals:
            values = [option.blend([each[signal] for each in beliefs.estimates]) for option in options]
            percepts.append(list(map(jnp.exp, values)) if signal.dimension in logged else values)
        return [option.chance for option in options], percepts

    # Moments about the noiseless percept keep their digits, however far that is from zero.
    chances, percepts = outcomes(trial.infer([0.0] * size))
    centres, period = [dot(chances, values) for values in percepts], signature.setup.period

    def at(node: Sequence[Value], _: Value) -> list[Value]:
        chances, percepts = outcomes(beliefs := trial.infer(node))
        powers = [
            dot(chances, [_power(value - centre, power, period) for value in values])
            for power in (1, 2)
            for values, centre in zip(percepts, centres, strict=True)
        ]
        answers = [beliefs.common, *(beliefs.answers[question] for question in others)]
        return [*powers, *(belief(beliefs.log_weights, affirms) for affirms in answers)]

    count = len(signals)
    sums = sum_over_nodes(at, [packed[0]] * (2 * count + 1 + len(others)), size, depth)
    shifts, squares = sums[:count], sums[count : 2 * count]
    found = [_mean_and_sd(*pair, period) for pair in zip(shifts, squares, strict=True)]
    means = [centre + offset for centre, (offset, _) in zip(centres, found, strict=True)]
    return [*means, *(sd for _, sd in found), *sums[2 * count :]]


def _power(deviation: Value, power: int, period: float | None) -> Value:
    """Give the first or second power. On a circle, the sine and the cosine take their places."""
    return unit_vector(deviation, period)[2 - power] if period else deviation**power


def _mean_and_sd(first: Value, second: Value, period: float | None) -> tuple[Value, Value]:
    """Give them from the mean of each `_power`. The circular SD is √(−2 log R), of the resultant's length."""
    if not period:
        return first, jnp.sqrt(jnp.maximum(second - first**2, 0))
    variance = jnp.maximum(-jnp.log(first**2 + second**2), 0)
    return direction(second, first, period), jnp.sqrt(variance) * (period / tau)


def draw(signature: Signature, packed: jax.Array) -> list[Value]:
    """Give what `perceived` does. `packed` ends with a normal draw a signal, and a uniform one."""
    trial, (*noise, uniform) = _unpack(signature, packed)
    beliefs = trial.infer(noise[: len(trial.sources)])
    outputs = perceived(decide(signature.setup.rule, beliefs, uniform), beliefs, signature.perceived)
    return [value + jnp.zeros_like(uniform) for value in outputs]


def perceived(option: Option[Value], beliefs: Beliefs, signals: Sequence[Signal]) -> list[Value]:
    """Give each signal's percept on one trial, whether the answer is "same", and the belief in one cause."""
    percepts = [option.blend([each[signal] for each in beliefs.estimates]) for signal in signals]
    return [*percepts, option.same, belief(beliefs.log_weights, beliefs.common)]


def decide(rule: Rule, beliefs: Beliefs, uniform: Value) -> Option[Value]:
    """Give the option that a uniform draw picks."""
    chances, weights, same, periods = zip(*rule.options(beliefs), strict=True)
    passed = [0.0, *(1.0 * (uniform < total) for total in accumulate(chances[:-1])), 1.0]
    picked = [after - before for before, after in pairwise(passed)]
    return Option(
        1.0,
        [dot(picked, each) for each in zip(*weights, strict=True)],
        1.0 * (uniform < dot(picked, same)),
        periods[0],
    )


def _unpack(signature: Signature, packed: jax.Array) -> tuple[Scene, list[Value]]:
    parameters, data = signature.unpack(packed)
    raw = signature.scene(parameters, data, merge=False)
    return raw._replace(infer=lambda draws: raw.infer(draws).settled()), data[len(signature.present) :]
