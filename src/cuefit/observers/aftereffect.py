from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod

import jax.numpy as jnp

from cuefit.observers.causal import Causal
from cuefit.observers.encoding import measure, true_sd
from cuefit.observers.kalman import RETAINED
from cuefit.observers.learner import Forecast, Learner, Outlook, State, Step
from cuefit.observers.observer import Observer
from cuefit.observers.scene import Scene
from cuefit.parameters import RATE, Parameter, Signal, Value, Values

SHIFT_RATE = Parameter("rate", RATE, "share of a trial's pull that stays as a shift", between_cues=True)


class ShiftedCausal(Causal, Forecast):
    """Causal inference on one trial. What is not known of the learned shifts adds to the true noise."""

    gaussian = True
    reads_parameters = True

    def values(self, outlook: Outlook, signals: Sequence[Signal]) -> dict[str, Value]:
        named = {"covariance of shifts": outlook.state_covariance[1][0]}
        for signal, mean, row in zip(
            signals, outlook.state_means.values(), outlook.state_covariance, strict=True
        ):
            named |= {f"mean of {signal.name}": mean, f"variance of {signal.name}": row[-1]}
        return named

    def scene(self, p: Values, cues: Sequence[str], stimuli: Mapping[Signal, Value], merge: bool) -> Scene:
        wider, sds = dict(p.named), []
        for signal, stimulus in stimuli.items():
            own = true_sd(p, signal, stimulus)
            sds.append((own, total := jnp.sqrt(own**2 + p.named[f"variance of {signal.name}"])))
            wider[f"sigma_{signal.name}"] *= total / own
            wider[f"shift_{signal.name}"] += p.named[f"mean of {signal.name}"]
        if len(sds) == 2:
            before, after = map(prod, zip(*sds, strict=True))
            wider["rho"] = (p.rho * before + p.named["covariance of shifts"]) / after
        infer = self.inference(p, cues, list(stimuli), merge)
        return Scene(list(stimuli), lambda draws: infer(measure(Values(wider), stimuli, draws)))


class Aftereffect(Learner):
    """Causal inference that shifts each cue toward its percept, for the ventriloquism aftereffect."""

    parameters = (
        *Causal.parameters,
        replace(SHIFT_RATE, stands_in=True),
        replace(SHIFT_RATE, about="the cue's own rate", per="cue", fitted=False),
        RETAINED,
    )
    rules = Observer.rules
    judges_sameness = True
    always_joint = False
    fewest_cues = 2
    forecast = ShiftedCausal()

    def pull(self, signal: Signal, x: Mapping[Signal, Value], percepts: Mapping[Signal, Value]) -> Value:
        return percepts[signal] - x[signal]

    def initial(self, p: Values, cues: Sequence[str]) -> State:
        return {f"shift_{cue}": 0.0 for cue in cues}

    def step(
        self,
        p: Values,
        cues: Sequence[str],
        state: State,
        stimuli: Mapping[Signal, Value],
        draws: Sequence[Value],
    ) -> Step:
        x = {
            signal: value + state[f"shift_{signal.cue}"]
            for signal, value in measure(p, stimuli, draws).items()
        }
        beliefs = Causal().inference(p, cues, list(x), len(x) == 1)(x)

        def after(percepts: Mapping[Signal, Value]) -> State:
            shifts = {name: p.retention * shift for name, shift in state.items()}
            for signal in x if len(x) == 2 else ():
                shifts[f"shift_{signal.cue}"] += p.get("rate", signal.cue, p.rate) * self.pull(
                    signal, x, percepts
                )
            return shifts

        return Step(beliefs, [after(percepts) for percepts in beliefs.estimates])


class DisparityAftereffect(Aftereffect):
    """Causal inference that shifts each cue toward the other's measurement, fused or not."""

    def pull(self, signal: Signal, x: Mapping[Signal, Value], percepts: Mapping[Signal, Value]) -> Value:
        return sum(x.values()) - 2 * x[signal]
