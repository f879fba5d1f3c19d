"""The engine for one measured asynchrony. Each answer is a set of intervals, with a closed-form chance."""

from typing import cast

import jax.numpy as jnp

from cuefit.engines import normal
from cuefit.engines.general import General
from cuefit.engines.signature import Trial
from cuefit.errors import InputError
from cuefit.observers.timing import Timing
from cuefit.parameters import Value
from cuefit.tasks.events import Judgement

FAR = 1e12  # in SDs of the noise: the open end of an interval


class Windowed(General):
    method = "the chances of timing judgements were in closed form"

    @staticmethod
    def log_integral(trial: Trial, depth: Value) -> Value:
        _, reports, verdict = trial.unpack()
        if reports and isinstance(verdict, Judgement) and verdict.sign is not None:
            raise InputError("An order cannot be scored jointly with a report. Use separate reports.")
        if reports or not isinstance(verdict, Judgement):
            return General.log_integral(trial, depth)
        negative, together, positive = _chances(trial)
        if verdict.sign is None:
            return normal.floored_log(jnp.where(verdict.same > 0, together, negative + positive))
        if verdict.guess is not None:
            negative, positive = (
                negative + together * (1 - verdict.guess),
                positive + together * verdict.guess,
            )
        named = jnp.where(verdict.sign > 0, positive, negative)
        return normal.floored_log(jnp.where(verdict.same > 0, together, named))


def _chances(trial: Trial) -> tuple[Value, Value, Value]:
    """Give the chances that the asynchrony seems negative, none and positive."""
    signature, stimulus = trial.signature, trial.data[0]
    observer, (signal,) = cast(Timing, signature.setup.observer), signature.present
    p = signature.values(trial.parameters)
    window = observer.window(p, signal.cue)
    mean, sd = observer.measured(p, signal, stimulus)
    low, high, border = ((x - mean) / sd for x in window[:3])
    # The border cuts each of three stretches in two: below the window, within it, and above it.
    turns = normal.clip(border, -FAR, low), normal.clip(border, low, high), normal.clip(border, high, FAR)
    edges = jnp.stack(jnp.broadcast_arrays(-FAR, turns[0], low, turns[1], high, turns[2], FAR))
    under, inside, over = observer.masses(p, normal.clip(edges, -FAR, FAR)).reshape(3, 2, -1)
    outside = under[0] + over[0], under[1] + over[1]
    chances = outside[0], inside[0] + inside[1], outside[1]
    if window.inverted is None:
        return chances
    mirrored = inside[0], outside[0] + outside[1], inside[1]
    negative, together, positive = (
        jnp.where(window.inverted, *x) for x in zip(mirrored, chances, strict=True)
    )
    return negative, together, positive
