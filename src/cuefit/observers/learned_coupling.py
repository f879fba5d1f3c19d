from collections.abc import Mapping, Sequence

import jax.numpy as jnp

from cuefit.observers.coupling import Coupling, strength
from cuefit.observers.encoding import measure
from cuefit.observers.learner import Learner, State, Step
from cuefit.observers.observer import FLAT_PRIOR_SD, PRIOR_MEAN
from cuefit.parameters import NOISE, RATE, Parameter, Signal, Value, Values

LOG_WIDTH = "log_coupling_sd"


class LearnedCoupling(Learner):
    """Partial fusion whose width follows the discrepancies that were met (after Ernst 2007)."""

    parameters = (
        Parameter("coupling_sd", NOISE, "the width of the coupling before any learning"),
        Parameter("rate", RATE, "weight of the last trial in the width"),
        PRIOR_MEAN,
        FLAT_PRIOR_SD,
    )
    fewest_cues = 2

    def initial(self, p: Values, cues: Sequence[str]) -> State:
        return {LOG_WIDTH: jnp.log(p.coupling_sd)}

    def step(
        self,
        p: Values,
        cues: Sequence[str],
        state: State,
        stimuli: Mapping[Signal, Value],
        draws: Sequence[Value],
    ) -> Step:
        """One step of online EM: the variance moves toward the posterior mean of the squared gap."""
        width = jnp.exp(state[LOG_WIDTH])
        now = Values({**p.named, "coupling_sd": width})
        (percepts,) = (
            Coupling().inference(now, cues, list(stimuli), True)(measure(p, stimuli, draws)).estimates
        )
        if len(percepts) == 1:
            return Step.certain(percepts, state)
        first, second = percepts.values()
        squared_gap = (first - second) ** 2 + strength(p, cues, width) * width**2
        return Step.certain(percepts, {LOG_WIDTH: jnp.log(width**2 + p.rate * (squared_gap - width**2)) / 2})
