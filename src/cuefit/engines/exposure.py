"""What exposure to asynchronous pairs teaches, as compiled loops over the pairs.

The learned bias is held as a mean and a variance. Each pair's pull is averaged over nodes of the noise, and
taken to be linear in the bias (statistical linearisation), which is exact for a linear rule.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeAlias, cast

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.engines.signature import Signature
from cuefit.observers.recalibration import LEARNED, Recalibration
from cuefit.parameters import Value, Values

NODES = np.linspace(-4.5, 4.5, 28)[:, None]
WEIGHTS = np.exp(-(NODES**2) / 2) / np.exp(-(NODES**2) / 2).sum()
ENDS = np.cumsum(WEIGHTS, axis=0)  # of each node's cell, as a quantile of the noise
FAR = 1e12  # in SDs of the noise

State: TypeAlias = tuple[Value, Value]  # the mean and the variance of the learned bias
Lesson: TypeAlias = Callable[[State, Value, Value], State]  # (state, asynchrony, weight) -> the next state


class Rows(NamedTuple):
    """A stretch of trials, or of single pairs."""

    parameters: np.ndarray
    stimulus: np.ndarray
    fresh: np.ndarray  # whether learning begins again here
    extra: np.ndarray  # the state from which it then begins, or in a simulation a weight and a normal draw


def _lesson(signature: Signature, p: Values) -> Lesson:
    observer, (signal,) = cast(Recalibration, signature.setup.observer), signature.present
    noise, window = observer.noise(p, signal.cue, NODES), observer.window(p, signal.cue)
    # By parts, the mean slope of the pull is its integral against minus the slope of the noise's density.
    densities = (WEIGHTS[1:] + WEIGHTS[:-1]) / 2 / jnp.diff(noise, axis=0)
    score = -jnp.diff(jnp.pad(densities, ((1, 1), (0, 0))), axis=0) / WEIGHTS

    def teach(state: State, stimulus: Value, weight: Value) -> State:
        centre, sd = observer.measured(_knowing(p, state), signal, stimulus)
        pulls, weights = observer.pull(p, signal, centre + sd * noise), jnp.asarray(WEIGHTS)
        if observer.spares_window:  # each cell loses its part inside, so that the gradient sees the edges
            edges = jnp.stack(jnp.broadcast_arrays(-FAR, *((x - centre) / sd for x in window[:2])))
            low, high = observer.masses(p, edges).cumsum(axis=0)
            weights = weights - jnp.maximum(jnp.minimum(ENDS, high) - jnp.maximum(ENDS - WEIGHTS, low), 0)
        mean, square, slope = ((weights * pulls * x).sum(axis=0) for x in (1, pulls, score / sd))
        rate, (shift, variance) = weight * p.rate, state
        variance = variance * (1 + 2 * rate * slope) + rate**2 * (square - mean**2)
        kept = observer.kept(p, signal, rate)
        return kept * (shift + rate * mean), kept**2 * jnp.maximum(variance, 0)

    return teach


def _knowing(p: Values, state: State) -> Values:
    return Values({**p.named, **dict(zip(LEARNED, state, strict=True))})


def after_pairs(signature: Signature, packed: jax.Array, most: Value) -> list[Value]:
    """Give the state after the pairs that are not rows, and its tangents. `packed` has both of each input."""

    def outcome(parameters: Sequence[Value]) -> State:
        p, zero = signature.values(parameters), jnp.zeros_like(packed[0])
        teach = _lesson(signature, p)

        def one(done: Value, state: State) -> State:
            return teach(state, p.pair_asynchrony, jnp.clip(p.pairs - done, 0, 1))

        return cast(State, jax.lax.fori_loop(0, most, one, (zero, zero)))

    inputs, changes = map(list, jnp.split(packed, 2))
    values, tangents = jax.jvp(outcome, (inputs,), (changes,))
    return [*values, *tangents]


def over_rows(signature: Signature, before: jax.Array, rows: Rows) -> tuple[jax.Array, jax.Array]:
    """Give the last state, and that before each row. A state is (value or tangent, moment, batch)."""

    def one(before: jax.Array, row: Rows) -> tuple[jax.Array, jax.Array]:
        def teach(state: jax.Array, parameters: jax.Array) -> jax.Array:
            p = signature.values(list(parameters))
            return jnp.stack(_lesson(signature, p)((state[0], state[1]), row.stimulus, p.row_weight))

        now = jnp.where(row.fresh, row.extra, before)
        return jnp.stack(jax.jvp(teach, (now[0], row.parameters[0]), (now[1], row.parameters[1]))), now

    return jax.lax.scan(one, before, rows)


def simulated(signature: Signature, before: jax.Array, rows: Rows) -> tuple[jax.Array, jax.Array]:
    """Give the last bias, and that before each pair, of one learner who meets the pairs in turn."""
    observer, (signal,) = cast(Recalibration, signature.setup.observer), signature.present

    def one(before: jax.Array, row: Rows) -> tuple[jax.Array, jax.Array]:
        p, (weight, draw) = signature.values(list(row.parameters)), row.extra
        now = jnp.where(row.fresh, 0.0, before)
        centre, sd = observer.measured(_knowing(p, (now, 0.0)), signal, row.stimulus)
        measurement, window = (
            centre + sd * observer.noise(p, signal.cue, draw),
            observer.window(p, signal.cue),
        )
        spared = observer.spares_window & (window.low < measurement) & (measurement < window.high)
        pull, rate = jnp.where(spared, 0, observer.pull(p, signal, measurement)), weight * p.rate
        return observer.kept(p, signal, rate) * (now + rate * pull), now

    return jax.lax.scan(one, before, rows)
