from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

from cuefit.observers.coupling import COUPLING_SD, Coupling
from cuefit.observers.encoding import assumed_noise, measure
from cuefit.observers.learner import Learner, State, Step
from cuefit.observers.observer import FLAT_PRIOR_SD, PRIOR_MEAN
from cuefit.parameters import DISTANCE, POSITIVE, Parameter, Signal, Value, Values

WORLD_SD = Parameter("world_sd", DISTANCE, "doubt that the two objects are alike", neutral=0, fitted=False)


class Remapping(Learner):
    """Partial fusion, whose leftover gap recalibrates the cues by a prior on bias (Ernst & Di Luca 2011)."""

    parameters: ClassVar[Sequence[Parameter]] = (
        COUPLING_SD,
        Parameter("bias_sd", POSITIVE, "SD of the prior over the cue's bias", per="cue", relative=True),
        replace(WORLD_SD, kind=POSITIVE),
        PRIOR_MEAN,
        FLAT_PRIOR_SD,
    )
    gaussian = True
    fewest_cues = 2

    def bias_sds(self, p: Values, cues: Sequence[str]) -> list[Value]:
        return [p.of("bias_sd", cue) for cue in cues]

    def shares(self, p: Values, cues: Sequence[str]) -> list[Value]:
        """How much of a discrepancy is put down to each cue's bias."""
        variances = [sd**2 for sd in self.bias_sds(p, cues)]
        return [variance / (sum(variances) + p.world_sd**2 + 1e-150) for variance in variances]

    def initial(self, p: Values, cues: Sequence[str]) -> State:
        return {f"bias_{cue}": 0.0 for cue in cues}

    def step(
        self,
        p: Values,
        cues: Sequence[str],
        state: State,
        stimuli: Mapping[Signal, Value],
        draws: Sequence[Value],
    ) -> Step:
        bias = {cue: state[f"bias_{cue}"] for cue in cues}
        corrected = {signal: x - bias[signal.cue] for signal, x in measure(p, stimuli, draws).items()}
        (integrated,) = Coupling().inference(p, cues, list(stimuli), True)(corrected).estimates
        signals = {signal: estimate + bias[signal.cue] for signal, estimate in integrated.items()}
        if len(signals) == 2:
            first, second = signals.values()
            for cue, share, gap in zip(
                cues, self.shares(p, cues), (first - second, second - first), strict=True
            ):
                bias[cue] = share * gap
        world = {signal: estimate - bias[signal.cue] for signal, estimate in signals.items()}
        return Step.certain(world, {f"bias_{cue}": bias[cue] for cue in cues})

    def derived(self, p: Values, cues: Sequence[str]) -> dict[str, Value]:
        shares = {f"bias_share_{cue}": share for cue, share in zip(cues, self.shares(p, cues), strict=True)}
        return Coupling().derived(p, cues) | shares


class ReliabilityRemapping(Remapping):
    """Partial fusion, whose leftover gap recalibrates the noisier cue most (Ghahramani et al. 1997)."""

    parameters = (COUPLING_SD, WORLD_SD, PRIOR_MEAN, FLAT_PRIOR_SD)

    def bias_sds(self, p: Values, cues: Sequence[str]) -> list[Value]:
        return list(assumed_noise(p, cues).sd.values())
