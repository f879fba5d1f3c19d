"""Temporal recalibration: each pair moves the bias of the measured asynchrony (Li et al. 2025)."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf
from typing import ClassVar

import jax.numpy as jnp

from cuefit.observers.delays import SkewedDelay
from cuefit.observers.rules import posterior
from cuefit.observers.timing import Timing, TimingCausal, TimingCriterion
from cuefit.parameters import OFFSET, PROBABILITY, SPREAD, Kind, Parameter, Signal, Value, Values
from cuefit.values import dot

LEARNED = ("learned shift", "learned variance")  # what the engine adds to the parameters of each trial
MOST_PAIRS = 10_000

PAIRS = Parameter(
    "pairs",
    Kind((0, MOST_PAIRS), (1, 1000), (50, 250), "log"),
    "number of exposure pairs that came before the trial, and are not rows",
    neutral=0,
    fitted=False,
)
PAIR_ASYNCHRONY = Parameter("pair_asynchrony", OFFSET, "asynchrony of those pairs", neutral=0, fitted=False)
ROW_WEIGHT = Parameter(
    "row_weight", PROBABILITY, "how much a row teaches, beside such a pair", neutral=1, fitted=False
)
LEARNING = (
    Parameter("rate", Kind((0, 1), (1e-6, 1), (0.001, 0.03), "log"), "share of a pair's pull that stays"),
    Parameter(
        "bias_sd",
        replace(SPREAD, starts=(0.1, 1)),
        "SD of the prior over the learned bias, which draws it back",
        neutral=inf,
        fitted=False,
    ),
    PAIRS,
    PAIR_ASYNCHRONY,
    ROW_WEIGHT,
)


class Recalibration(Timing):
    """What the observers share whose timing bias follows the pairs that they meet."""

    learns = True
    spares_window: ClassVar[bool] = False  # whether a pair that seems simultaneous teaches nothing

    def pull(self, p: Values, signal: Signal, measurement: Value) -> Value:
        """Give the change of the bias that this measurement calls for, at a rate of 1."""
        raise NotImplementedError

    def kept(self, p: Values, signal: Signal, rate: Value) -> Value:
        """Give the share of the learned bias that its prior leaves, by an implicit gradient step."""
        return 1 / (1 + rate * (p.of("sigma", signal.cue) / p.bias_sd) ** 2)

    def declare(self, signals: Sequence[Signal]) -> Sequence[Parameter]:
        return (*super().declare(signals), *LEARNING)

    def measured(self, p: Values, signal: Signal, stimulus: Value) -> tuple[Value, Value]:
        """What is not known of the learned bias stretches the noise about its mean."""
        (centre, sd), (shift, variance) = super().measured(p, signal, stimulus), map(p.of, LEARNED)
        wider = jnp.sqrt(sd**2 + variance)
        return centre + shift - (wider - sd) * self.mean_noise(p), wider


class CausalRecalibration(Recalibration, TimingCausal):
    """Moves its timing bias toward the causal estimate of each pair's asynchrony (Li et al. 2025)."""

    def pull(self, p: Values, signal: Signal, measurement: Value) -> Value:
        beliefs = self.inference(p, [signal.cue], [signal], False)({signal: measurement})
        return dot(posterior(beliefs.log_weights), [each[signal] for each in beliefs.estimates]) - measurement


class CriterionRecalibration(Recalibration, TimingCriterion):
    """Cancels a share of each measured asynchrony that is beyond its criterion (Li et al. 2025)."""

    spares_window = True

    def pull(self, p: Values, signal: Signal, measurement: Value) -> Value:
        return -measurement


class ContingentRecalibration(Recalibration, TimingCriterion):
    """Cancels a measured asynchrony as far as a simultaneous pair could have given it (Li et al. 2025)."""

    def pull(self, p: Values, signal: Signal, measurement: Value) -> Value:
        noise = (measurement - p.of("shift", signal.cue)) / p.of("sigma", signal.cue)
        return -self.density(p, noise) * measurement


class SkewedCausalRecalibration(SkewedDelay, CausalRecalibration):
    """Recalibration toward the causal estimate, with exponential delays (Li et al. 2025)."""


class SkewedCriterionRecalibration(SkewedDelay, CriterionRecalibration):
    """Recalibration of asynchronies beyond a criterion, with exponential delays (Li et al. 2025)."""


class SkewedContingentRecalibration(SkewedDelay, ContingentRecalibration):
    """Recalibration of asynchronies that could be none, with exponential delays (Li et al. 2025)."""
