from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

import jax
import jax.numpy as jnp

from cuefit.errors import InputError
from cuefit.observers.encoding import assumed_noise
from cuefit.observers.hypotheses import Hypothesis, cause
from cuefit.observers.observer import P_COMMON, PRIOR_SD, Observer
from cuefit.observers.scene import Beliefs, Infer
from cuefit.parameters import DISTANCE, FINITE_SPREAD, Parameter, Signal, Value, Values

APART_SD = replace(PRIOR_SD, kind=FINITE_SPREAD, about="SD of the offset between separate causes")


class Asynchrony(Observer):
    """Judges from one measured offset whether sight and touch have one cause (Chancel et al. 2022)."""

    parameters = (
        replace(P_COMMON, between_cues=False),
        APART_SD,
    )
    example_signals = (Signal("asynchrony"),)
    example: ClassVar[Mapping[str, Sequence[float]]] = {"stim_asynchrony": (-300, -100, 0, 50, 200)}
    shapes = ()

    def hypotheses(self, p: Values, cues: Sequence[str]) -> list[Hypothesis]:
        return [
            Hypothesis([cause(cues, 0, 0)], p.p_common, common=True),
            Hypothesis([cause(cues, 0, p.prior_sd)], 1 - p.p_common),
        ]

    def perceives(self, signal: Signal) -> bool:
        return False

    def declare(self, signals: Sequence[Signal]) -> Sequence[Parameter]:
        if len(signals) != 1:
            raise InputError("it takes one stimulus column, the offset, such as stim_asynchrony")
        return self.parameters


class AsynchronyCriterion(Asynchrony):
    """Says "same" when the measured offset is below a criterion, whatever the noise (Chancel et al. 2022)."""

    parameters = (
        Parameter("criterion", DISTANCE, "largest offset that counts as none"),
        replace(APART_SD, about="if set, results give the p_common that has this criterion", fitted=False),
    )
    rules = ("selection",)
    gaussian = True

    def inference(self, p: Values, cues: Sequence[str], present: Sequence[Signal], merge: bool) -> Infer:
        (sd,) = assumed_noise(p, cues).sd.values()

        def infer(x: Mapping[Signal, Value]) -> Beliefs:
            return Beliefs(
                [(p.criterion**2 - x[present[0]] ** 2) / (2 * sd**2), 0.0], [{}, {}], [True, False]
            )

        return infer

    def derived(self, p: Values, cues: Sequence[str]) -> dict[str, Value]:
        if p.get("prior_sd") is None:
            return {}
        (sd,) = assumed_noise(p, cues).sd.values()
        widening = 1 + (p.prior_sd / sd) ** 2
        return {
            "p_common": jax.nn.sigmoid(((p.criterion / sd) ** 2 * (1 - 1 / widening) - jnp.log(widening)) / 2)
        }
