from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import inf

import jax.numpy as jnp

from cuefit.errors import InputError
from cuefit.observers.encoding import assumed_noise, to_common_frame, to_own_frame
from cuefit.observers.fusion import Fusion
from cuefit.observers.observer import PRIOR_MEAN, PRIOR_SD
from cuefit.observers.scene import Beliefs, Infer
from cuefit.parameters import Parameter, Signal, Value, Values


class Switching(Fusion):
    """Goes by one cue on each trial, chosen in proportion to its reliability."""

    parameters = (PRIOR_MEAN, replace(PRIOR_SD, neutral=inf))
    rules = ("matching",)
    judges_sameness = False
    gaussian = True

    def declare(self, signals: Sequence[Signal]) -> Sequence[Parameter]:
        if any(signal.dimension for signal in signals):
            raise InputError("it takes stimuli of one dimension")
        return self.parameters

    def inference(self, p: Values, cues: Sequence[str], present: Sequence[Signal], merge: bool) -> Infer:
        noise = assumed_noise(p, [signal.cue for signal in present])
        alone = {signal: Fusion().inference(p, cues, [signal], merge) for signal in present}
        log_weights = [-2 * jnp.log(sd) for sd in noise.sd.values()]

        def infer(x: Mapping[Signal, Value]) -> Beliefs:
            chosen = [to_common_frame(p, s.cue, alone[s](x).estimates[0][s]) for s in present]
            estimates = [{s: to_own_frame(p, s.cue, estimate) for s in present} for estimate in chosen]
            return Beliefs(log_weights, estimates, [True] * len(present))

        return infer
