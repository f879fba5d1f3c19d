"""From stimuli to measurements: the noise that there is, and the noise that the observer assumes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import jax.numpy as jnp

from cuefit.parameters import (
    CORRELATION,
    FACTOR,
    GROWTH,
    NOISE,
    OFFSET,
    Parameter,
    Signal,
    Value,
    Values,
    unless_zero,
)
from cuefit.values import namespace

SHAPE = replace(FACTOR, bounds=(0.02, 50), starts=(1, 2))
NOISE_SHAPE = Parameter(
    "noise_shape", SHAPE, "a curve that multiplies sigma; add [at=0,5,20]", "cue", 1, False
)
SIGMA = Parameter("sigma", NOISE, "SD of the cue's sensory noise", per="cue")
GAIN = Parameter("gain", FACTOR, "slope of measurement on stimulus, unknown to the observer", "cue", 1, False)
SHIFT = Parameter("shift", OFFSET, "offset of the measurement, unknown to the observer", "cue", 0, False)
ASSUMED_SIGMA = Parameter(
    "assumed_sigma", NOISE, "the SD that the observer believes; else sigma", "cue", fitted=False
)
FRAME = (
    Parameter("frame_scale", FACTOR, "known slope of the cue's coordinates on common ones", "cue", 1, False),
    Parameter("frame_origin", OFFSET, "the common origin in the cue's own coordinates", "cue", 0, False),
)
ENCODING = (
    SIGMA,
    GAIN,
    SHIFT,
    Parameter("weber", GROWTH, "growth of the noise with |stimulus|", "cue", 0, False),
    NOISE_SHAPE,
    ASSUMED_SIGMA,
    Parameter(
        "rho", CORRELATION, "correlation of the two cues' noise", neutral=0, fitted=False, between_cues=True
    ),
    *FRAME,
)


class Noise(NamedTuple):
    """The noise that the observer assumes in one dimension, in common coordinates."""

    sd: Mapping[str, Value]  # for each cue that is present
    rho: Value | None = None

    def covariance(self) -> Value:
        """Of two cues."""
        first, second = self.sd.values()
        return 0 if self.rho is None else self.rho * first * second

    def variance_of_gap(self) -> Value:
        return sum(sd**2 for sd in self.sd.values()) - 2 * self.covariance()

    def precision(self) -> dict[tuple[str, str], Value]:
        """The entries of the inverse covariance that are not zero."""
        if self.rho is None or len(self.sd) != 2:
            return {(cue, cue): sd**-2 for cue, sd in self.sd.items()}
        scale = 1 / (1 - self.rho**2)
        return {
            (a, b): (scale if a == b else -self.rho * scale) / (self.sd[a] * self.sd[b])
            for a in self.sd
            for b in self.sd
        }


def measure(
    p: Values,
    stimuli: Mapping[Signal, Value],
    draws: Sequence[Value],
    noise: Callable[[Values, str, Value], Value] = lambda p, cue, z: z,
) -> dict[Signal, Value]:
    """Give the measurements that follow from standard normal `draws`, one for each stimulus."""
    measurements, first_draw = {}, {}
    for (signal, stimulus), draw in zip(stimuli.items(), draws, strict=True):
        own = p.within(signal.dimension)
        if signal.dimension not in first_draw:
            first_draw[signal.dimension] = draw
        elif (rho := unless_zero(own.get("rho"))) is not None:
            draw = rho * first_draw[signal.dimension] + jnp.sqrt(1 - rho**2) * draw
        measurements[signal] = true_mean(p, signal, stimulus) + true_sd(p, signal, stimulus) * noise(
            own, signal.cue, draw
        )
    return measurements


def true_mean(p: Values, signal: Signal, stimulus: Value) -> Value:
    own = p.within(signal.dimension)
    return own.get("gain", signal.cue, 1) * stimulus + own.get("shift", signal.cue, 0)


def true_sd(p: Values, signal: Signal, stimulus: Value) -> Value:
    own = p.within(signal.dimension)
    size: Value = namespace(stimulus).abs(stimulus)
    growth = own.get("noise_shape", signal.cue, 1) * (1 + own.get("weber", signal.cue, 0) * size)
    return own.of("sigma", signal.cue) * growth


def believed_sd(p: Values, signal: Signal, source: Value) -> Value:
    """The noise that an observer on a grid expects of a source."""
    assumed = p.within(signal.dimension).get("assumed_sigma", signal.cue)
    return true_sd(p, signal, source) if assumed is None else assumed


def assumed_noise(p: Values, cues: Sequence[str]) -> Noise:
    sd = {cue: p.get("assumed_sigma", cue, p.of("sigma", cue)) for cue in cues}
    return Noise({cue: sd[cue] / p.get("frame_scale", cue, 1) for cue in cues}, unless_zero(p.get("rho")))


def to_common_frame(p: Values, cue: str, position: Value) -> Value:
    return (position - p.get("frame_origin", cue, 0)) / p.get("frame_scale", cue, 1)


def to_own_frame(p: Values, cue: str, position: Value) -> Value:
    return position * p.get("frame_scale", cue, 1) + p.get("frame_origin", cue, 0)
