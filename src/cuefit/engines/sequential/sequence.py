"""A learner's trials, one after another: the loop that filtering and simulation share."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import combinations
from typing import Any, NamedTuple, cast

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.engines.percepts import decide, perceived
from cuefit.engines.signature import Signature
from cuefit.engines.xla import as_one_kernel
from cuefit.observers.learner import Learner
from cuefit.parameters import Signal, Value, Values


class Trial(NamedTuple):
    context: np.ndarray  # which row of the table of parameters it takes
    fresh: Value  # whether the state is reset before it
    pattern: Value  # which of `patterns` it shows
    stimuli: Sequence[Value]
    inputs: Mapping[str, Value]
    extra: Any  # its answers, or its random numbers


def learner_of(signature: Signature) -> Learner:
    return cast(Learner, signature.setup.observer)


def patterns(signals: Sequence[Signal]) -> list[tuple[Signal, ...]]:
    return [shown for size in range(len(signals)) for shown in combinations(signals, size + 1)]


def values_on(signature: Signature, parameters: Sequence[Value], trial: Trial) -> Values:
    return Values({**signature.values(parameters).named, **trial.inputs})


def with_stimuli(signature: Signature, trial: Trial, function: Callable[[dict[Signal, Value]], Any]) -> Any:
    """`function` of the stimuli that the trial shows."""
    stimuli = dict(zip(signature.present, trial.stimuli, strict=True))
    branches = [partial(function, {s: stimuli[s] for s in shown}) for shown in patterns(signature.present)]
    return branches[0]() if len(branches) == 1 else jax.lax.switch(trial.pattern, branches)


def scan(step: Callable[[Any, Trial], Any], state: Any, trials: Trial) -> Any:
    return as_one_kernel(partial(jax.lax.scan, step), state, trials)


def act(signature: Signature, before: Sequence[Value], table: jax.Array, trials: Trial) -> Any:
    """Simulate. Each trial's `extra` is its sensory draws, its motor noise and a uniform draw.

    Returns the last state and, for each trial, what `perceived` gives, with motor noise.
    """
    learner, cues = learner_of(signature), signature.setup.cues
    absent = dict.fromkeys(signature.present, jnp.nan)

    def one(before: Sequence[Value], trial: Trial) -> Any:
        p, (draws, slips, uniform) = values_on(signature, list(table[trial.context]), trial), trial.extra
        start = learner.initial(p, cues)
        state = {name: jnp.where(trial.fresh, start[name], x) for name, x in zip(start, before, strict=True)}

        def experience(stimuli: dict[Signal, Value]) -> list[Value]:
            step = learner.step(p, cues, state, stimuli, draws[: len(stimuli)])
            beliefs = step.beliefs._replace(
                estimates=[absent | dict(each) for each in step.beliefs.estimates]
            )
            option = decide(signature.setup.rule, beliefs, uniform)
            after = [option.blend([each[name] for each in step.states]) for name in state]
            return [
                jnp.zeros_like(uniform) + value
                for value in (*after, *perceived(option, beliefs, signature.present))
            ]

        outputs, seen = with_stimuli(signature, trial, experience), learner.per_motor_error(p)
        after = [x + seen.get(name, 0.0) * slips[0] for name, x in zip(state, outputs, strict=False)]
        reports = [percept + slip for percept, slip in zip(outputs[len(state) : -2], slips, strict=True)]
        return after, [*reports, *outputs[-2:]]

    return scan(one, before, trials)
