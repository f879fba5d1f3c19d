from collections.abc import Mapping, Sequence

import jax.numpy as jnp

from cuefit.errors import InputError
from cuefit.observers.causal import Causal, Partition
from cuefit.observers.encoding import Noise, assumed_noise, to_common_frame
from cuefit.observers.observer import PRIOR_MEAN, PRIOR_SD
from cuefit.observers.scene import Beliefs, Infer
from cuefit.observers.segregation import CUE_PRIORS, Segregation
from cuefit.parameters import DISTANCE, POSITIVE, Parameter, Signal, Value, Values

PRIORS = (PRIOR_MEAN, PRIOR_SD, *CUE_PRIORS)


class FixedCriterion(Causal):
    """Fuses two cues when their measurements are closer than a criterion, whatever their noise."""

    parameters = (
        Parameter("criterion", DISTANCE, "largest distance at which the cues fuse", between_cues=True),
        *PRIORS,
    )
    rules = ("selection",)
    gaussian = True

    def squared_limit(self, p: Values, noise: Noise) -> Value:
        """The squared distance between the measurements below which they fuse."""
        return p.criterion**2

    def declare(self, signals: Sequence[Signal]) -> Sequence[Parameter]:
        if len(signals) != 2 or any(signal.dimension for signal in signals):
            raise InputError("it takes two cues of one dimension")
        return self.parameters

    def check_fit(self, settings: Mapping[str, object]) -> None:
        """Its choice does not depend on the prior, so that may be flat."""

    def weight(self, p: Values, groups: Partition) -> Value:
        return 1.0

    def inference(self, p: Values, cues: Sequence[str], present: Sequence[Signal], merge: bool) -> Infer:
        if len(present) == 1:
            return Segregation().inference(p, cues, present, merge)
        bayesian = super().inference(p, cues, present, merge)
        noise = assumed_noise(p, cues)
        limit, scale = self.squared_limit(p, noise), 2 * noise.variance_of_gap()

        def infer(x: Mapping[Signal, Value]) -> Beliefs:
            first, second = (to_common_frame(p, signal.cue, x[signal]) for signal in present)
            return bayesian(x)._replace(log_weights=[(limit - (first - second) ** 2) / scale, 0.0])

        return infer


class DPrimeCriterion(FixedCriterion):
    """Fuses two cues when d′, the distance between their measurements over its SD, is below a criterion."""

    parameters = (
        Parameter("criterion", POSITIVE, "largest d′ at which the cues fuse", between_cues=True),
        *PRIORS,
    )

    def squared_limit(self, p: Values, noise: Noise) -> Value:
        return p.criterion**2 * noise.variance_of_gap()


class DivergenceCriterion(FixedCriterion):
    """Fuses two cues when the mean KL divergence between their likelihoods is below a criterion."""

    parameters = (
        Parameter("criterion", POSITIVE, "largest divergence at which the cues fuse", between_cues=True),
        *PRIORS,
    )

    def squared_limit(self, p: Values, noise: Noise) -> Value:
        first, second = (jnp.square(sd) for sd in noise.sd.values())
        mismatch = (first / second + second / first - 2) / 4
        return 4 * (p.criterion - mismatch) / (1 / first + 1 / second)
