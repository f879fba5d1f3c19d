"""An observer's hypotheses, weighed on a circle: von Mises noise, and a von Mises or uniform prior.

Each measurement of a cause, and its prior, is a vector whose length is its concentration. The direction of
their sum z is the estimate, and the evidence is I₀(|z|)/I₀(κ of the prior), less what all hypotheses share.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import cache
from math import tau

import jax.numpy as jnp

from cuefit.observers import von_mises
from cuefit.observers.encoding import ASSUMED_SIGMA, SHIFT, SIGMA, assumed_noise
from cuefit.observers.hypotheses import Cause, Hypothesis
from cuefit.observers.observer import Observer, log_weight
from cuefit.observers.scene import Beliefs, Infer
from cuefit.observers.trigonometry import direction, short_way, unit_vector
from cuefit.parameters import Parameter, Signal, Value, Values
from cuefit.values import dot

NARROWEST, WIDEST = 1e-6, 1e30  # SDs in radians, beyond which results are the same


class Circular(Observer):
    """An observer whose every cue has one cause, put on a circle."""

    encoding = (SIGMA, SHIFT, ASSUMED_SIGMA)
    circular = True

    def __init__(self, on_line: Observer, period: float) -> None:
        self.on_line, self.period = on_line, period
        for name in ("parameters", "rules", "judges_sameness", "one_percept"):
            setattr(self, name, getattr(on_line, name))

    @property
    def summary(self) -> str:
        return self.on_line.summary

    def hypotheses(self, p: Values, cues: Sequence[str]) -> Sequence[Hypothesis]:
        return self.on_line.hypotheses(p, cues)

    def declare(self, signals: Sequence[Signal]) -> Sequence[Parameter]:
        return self.on_line.declare(signals)

    def check(self, in_use: Collection[Parameter], cues: Sequence[str]) -> None:
        self.on_line.check(in_use, cues)

    def noise(self, p: Values, cue: str, z: Value) -> Value:
        return von_mises.from_normal(z, p.of("sigma", cue) * (tau / self.period))

    def inference(self, p: Values, cues: Sequence[str], present: Sequence[Signal], merge: bool) -> Infer:
        accounts, noise = self.accounts(p, cues, present, merge), assumed_noise(p, [s.cue for s in present])
        concentrations = {cue: self._concentration(sd) for cue, sd in noise.sd.items()}

        def infer(x: Mapping[Signal, Value]) -> Beliefs:
            vectors = {signal.cue: unit_vector(x[signal], self.period) for signal in present}
            log_weights, estimates = [], []
            for hypothesis, causes in accounts:
                total, own = log_weight(hypothesis.weight), {}
                for cause in causes[""]:
                    evidence, angle = self._explain(cause, vectors, concentrations)
                    total += evidence
                    for signal in map(Signal, cause.loadings):
                        own[signal] = x[signal] + short_way(angle - x[signal], self.period)
                log_weights.append(total)
                estimates.append(own)
            common = [hypothesis.common for hypothesis, _ in accounts]
            return Beliefs(log_weights, estimates, common, period=self.period)

        return infer

    def _explain(
        self, cause: Cause, vectors: Mapping[str, tuple[Value, Value]], concentrations: Mapping[str, Value]
    ) -> tuple[Value, Value]:
        """Give the log evidence for one cause of some measurements, and its estimate."""
        prior = self._concentration(cause.sd)
        lengths = [prior, *(concentrations[cue] for cue in cause.loadings)]
        terms = [unit_vector(cause.mean, self.period), *(vectors[cue] for cue in cause.loadings)]
        x, y = (dot(lengths, parts) for parts in zip(*terms, strict=True))
        length = jnp.sqrt(x * x + y * y + 1e-100)
        scaled = von_mises.log_scaled_bessel(length) - von_mises.log_scaled_bessel(prior)
        return length - sum(lengths) + scaled, direction(x, y, self.period)

    def _concentration(self, sd: Value) -> Value:
        return jnp.clip(sd * (tau / self.period), NARROWEST, WIDEST) ** -2


@cache
def on_circle(observer: Observer, period: float) -> Circular:
    """Give the same object each time, since compiled code is kept by observer."""
    return Circular(observer, period)
