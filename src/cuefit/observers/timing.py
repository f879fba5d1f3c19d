"""Observers of one asynchrony, who judge simultaneity and order by a window on its measurement."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar, NamedTuple

import jax.numpy as jnp

from cuefit.errors import InputError
from cuefit.observers.delays import NormalDelay, SkewedDelay
from cuefit.observers.encoding import ASSUMED_SIGMA, SHIFT, SIGMA, assumed_noise, true_mean, true_sd
from cuefit.observers.hypotheses import Hypothesis, cause
from cuefit.observers.observer import P_COMMON, Observer, log_weight
from cuefit.observers.scene import Beliefs, Infer, Scene
from cuefit.parameters import DISTANCE, FINITE_SPREAD, OFFSET, Parameter, Signal, Value, Values

CENTRE = replace(SHIFT, about="offset of the measured asynchrony; the PSS is near minus this", fitted=True)
CRITERION = Parameter(
    "criterion", replace(DISTANCE, starts=(0.2, 1)), "largest measured asynchrony that seems simultaneous"
)


class Window(NamedTuple):
    """The measurements that seem simultaneous, and the one at which the judged order turns."""

    low: Value
    high: Value
    border: Value = 0.0
    inverted: Value | None = None  # where true, it is those outside the window that seem simultaneous


class Timing(NormalDelay, Observer):
    """What the observers share that cut one measured asynchrony into answers."""

    encoding: ClassVar[Sequence[Parameter]] = (SIGMA, CENTRE)  # a gain would only rescale the others
    rules = ("selection",)
    judges_order = True
    compares_intervals = False
    gaussian = False
    shapes = ()
    example_signals = (Signal("asynchrony"),)
    example: ClassVar[Mapping[str, Sequence[float]]] = {"stim_asynchrony": (-300, -100, 0, 50, 200)}

    def window(self, p: Values, cue: str) -> Window:
        raise NotImplementedError

    def measured(self, p: Values, signal: Signal, stimulus: Value) -> tuple[Value, Value]:
        """Give the measurement when the noise is zero, and the SD of the noise."""
        return true_mean(p, signal, stimulus), true_sd(p, signal, stimulus)

    def scene(self, p: Values, cues: Sequence[str], stimuli: Mapping[Signal, Value], merge: bool) -> Scene:
        ((signal, stimulus),) = stimuli.items()
        infer, (centre, sd) = self.inference(p, cues, [signal], merge), self.measured(p, signal, stimulus)
        return Scene(
            [signal], lambda draws: infer({signal: centre + sd * self.noise(p, signal.cue, draws[0])})
        )

    def declare(self, signals: Sequence[Signal]) -> Sequence[Parameter]:
        if len(signals) != 1:
            raise InputError(
                "it takes one stimulus column, the asynchrony. Make it from two onsets with --compute, as in"
                ' "stim_asynchrony = onset_auditory - onset_visual"'
            )
        return (*self.parameters, *self.delay_parameters)

    def check(self, in_use: Collection[Parameter], cues: Sequence[str]) -> None:
        if any(each.base == "motor_sd" for each in in_use):
            raise InputError('its answers have no motor noise. Leave "motor_sd" at 0')

    def derived(self, p: Values, cues: Sequence[str]) -> dict[str, Value]:
        return self.time_constants(p, cues[0])


class TimingCriterion(Timing):
    """Says "simultaneous" within a criterion of no measured asynchrony, and else names the order."""

    parameters: ClassVar[Sequence[Parameter]] = (CRITERION,)

    def window(self, p: Values, cue: str) -> Window:
        return Window(-p.criterion, p.criterion)

    def inference(self, p: Values, cues: Sequence[str], present: Sequence[Signal], merge: bool) -> Infer:
        def infer(x: Mapping[Signal, Value]) -> Beliefs:
            margin = (p.criterion**2 - x[present[0]] ** 2) / (2 * p.of("sigma", cues[0]) ** 2)
            return Beliefs([margin, 0.0], [x, x], [True, False])

        return infer


class TimingCausal(Timing):
    """Says "simultaneous" when one cause is the likelier, and else names the order (Magnotti et al. 2013)."""

    parameters: ClassVar[Sequence[Parameter]] = (
        replace(P_COMMON, between_cues=False),
        Parameter("common_sd", DISTANCE, "SD of the asynchronies of one cause (w₁)", neutral=0, fitted=False),
        Parameter("prior_sd", FINITE_SPREAD, "SD of the asynchronies of two causes (w₂)"),
        Parameter("prior_mean", OFFSET, "mean asynchrony of two causes (μ₂)", neutral=0, fitted=False),
    )
    encoding: ClassVar[Sequence[Parameter]] = (*Timing.encoding, ASSUMED_SIGMA)

    def hypotheses(self, p: Values, cues: Sequence[str]) -> list[Hypothesis]:
        return [
            Hypothesis([cause(cues, 0, p.common_sd)], p.p_common, common=True),
            Hypothesis([cause(cues, p.prior_mean, p.prior_sd)], 1 - p.p_common),
        ]

    def window(self, p: Values, cue: str) -> Window:
        """Solve for where twice the log odds of one cause, c − 2bm − am², is zero."""
        noise = assumed_noise(p, [cue]).sd[cue] ** 2
        one, two = noise + p.common_sd**2, noise + p.prior_sd**2
        a, b = 1 / one - 1 / two, p.prior_mean / two
        a = jnp.where(jnp.abs(a * one) < 1e-9, 1e-9 / one, a)
        c = 2 * (log_weight(p.p_common) - log_weight(1 - p.p_common)) + jnp.log(two / one) + b * p.prior_mean
        square = b**2 + a * c
        half = jnp.where(square > 0, jnp.sqrt(jnp.where(square > 0, square, 1)) / jnp.abs(a), 0)
        # The order is the sign of the estimate under two causes.
        return Window(-b / a - half, -b / a + half, -p.prior_mean * noise / p.prior_sd**2, a < 0)


class SkewedTimingCriterion(SkewedDelay, TimingCriterion):
    """A timing criterion with exponential delays in each sense (Alcalá-Quintana & García-Pérez)."""


class SkewedTimingCausal(SkewedDelay, TimingCausal):
    """Causal inference about timing with exponential delays, which the observer takes for normal noise."""
