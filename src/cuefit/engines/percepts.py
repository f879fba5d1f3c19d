"""Compiled summaries and draws of the percept, for prediction and simulation."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import jax.numpy as jnp

from cuefit.engines.gaussian.polynomial import dot
from cuefit.engines.nodes import sum_over_nodes
from cuefit.engines.signature import Signature
from cuefit.observers.observer import Beliefs, Scene
from cuefit.observers.rules import Rule, posterior, same_or_different
from cuefit.parameters import Signal, Value

HARD = 1e12  # with no gradient to keep, a decisive choice can be as sharp as it really is


def moments(signature: Signature, packed: Value, depth: Value) -> list[Value]:
    """The mean of each percept, the SD of each, and the mean of P(yes | measurements) for each question."""
    trial, _ = _unpack(signature, packed)
    rule, size, perceived = signature.setup.rule, len(trial.sources), signature.perceived
    others = signature.setup.observer.questions[1:]

    def outcomes(beliefs: Beliefs, signal: Signal) -> tuple[Sequence[Value], Sequence[Value]]:
        shares, values = rule.shares(beliefs, HARD), [estimates[signal] for estimates in beliefs.estimates]
        if rule.blends:
            shares, values = [1.0], [dot(shares, values)]
        return shares, [
            jnp.exp(v) if signal.dimension in signature.setup.log_dimensions else v for v in values
        ]

    # Moments about the noiseless percept keep their digits, however far that is from zero.
    centres = [dot(*outcomes(trial.infer([0.0] * size), signal)) for signal in perceived]

    def at(node: Sequence[Value], _: Value) -> list[Value]:
        beliefs = trial.infer(node)
        found = [outcomes(beliefs, signal) for signal in perceived]
        powers = [
            dot(shares, [(value - centre) ** power for value in values])
            for power in (1, 2)
            for (shares, values), centre in zip(found, centres, strict=True)
        ]
        chances, answers = posterior(beliefs.log_weights), [beliefs.answers[question] for question in others]
        return [*powers, *(dot(chances, list(map(float, yes))) for yes in [beliefs.common, *answers])]

    count = len(perceived)
    sums = sum_over_nodes(at, [packed[0]] * (2 * count + 1 + len(others)), size, depth)
    shifts, squares = sums[:count], sums[count : 2 * count]
    means = [centre + shift for centre, shift in zip(centres, shifts, strict=True)]
    sds = [jnp.sqrt(jnp.maximum(square - shift**2, 0)) for shift, square in zip(shifts, squares, strict=True)]
    return [*means, *sds, *sums[2 * count :]]


def draw(signature: Signature, packed: Value) -> list[Value]:
    """Each percept, and what `drawn` judges. `packed` ends with a normal draw a signal, and a uniform one."""
    trial, (*noise, uniform) = _unpack(signature, packed)
    beliefs = trial.infer(noise[: len(trial.sources)])
    shares, *judged = drawn(signature.setup.rule, beliefs, uniform)
    percepts = [dot(shares, [each[signal] for each in beliefs.estimates]) for signal in signature.perceived]
    return [value + jnp.zeros_like(uniform) for value in (*percepts, *judged)]


def decide(signature: Signature, packed: Value) -> list[Value]:
    """What `drawn` gives, from log weights that were found elsewhere and a uniform draw."""
    *log_weights, uniform = packed
    accounts = signature.setup.observer.accounts(
        signature.any_values(), signature.setup.cues, signature.present, False
    )
    beliefs = Beliefs(log_weights, [], [hypothesis.common for hypothesis, _ in accounts])
    shares, *judged = drawn(signature.setup.rule, beliefs, uniform)
    return [value + jnp.zeros_like(uniform) for value in (*shares, *judged)]


def drawn(rule: Rule, beliefs: Beliefs, uniform: Value) -> tuple[list[Value], Value, Value]:
    """How much each hypothesis counts on one trial, whether the answer is "same", and its probability."""
    shares, common = rule.shares(beliefs, HARD), list(map(float, beliefs.common))
    if not rule.blends:
        passed = [0.0, *(1.0 * (uniform < total) for total in accumulate(shares[:-1])), 1.0]
        shares = [after - before for before, after in pairwise(passed)]
    hard = jnp.greater(*same_or_different(beliefs.log_weights, beliefs.common))
    return shares, hard if rule.is_map else dot(shares, common), dot(posterior(beliefs.log_weights), common)


def _unpack(signature: Signature, packed: Value) -> tuple[Scene, list[Value]]:
    parameters, data = signature.unpack(packed)
    raw = signature.scene(parameters, data, merge=False)
    return raw._replace(infer=lambda draws: raw.infer(draws).settled()), data[len(signature.present) :]
