from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

import jax.numpy as jnp
import numpy as np
import pandas as pd

from cuefit.observers.learner import Learner, State, Step
from cuefit.parameters import (
    JITTER,
    MINOR_SHARE,
    NOISE,
    OFFSET,
    RETENTION,
    STEP,
    Parameter,
    Signal,
    Value,
    Values,
    unless_zero,
)

# A search that begins with too little noise is slow, as every reach then looks like an outlier.
GENEROUS = (0.3, 0.8)
REACH_NOISE = Parameter("motor_sd", replace(JITTER, starts=GENEROUS), "SD of the noise in a reach", neutral=0)
GAIN = (
    Parameter("mapping_sd", STEP, "the observer's doubt about the mapping", only_with="feedback"),
    Parameter(
        "sigma_feedback",
        replace(NOISE, starts=GENEROUS),
        "SD of the noise in the error that is seen",
        only_with="feedback",
    ),
    Parameter("drift_sd", STEP, "step of a random walk in the mapping", neutral=0, fitted=False),
)
RETAINED = Parameter("retention", RETENTION, "share of what was learned that lasts one trial", neutral=1)
REACH_BIAS = Parameter(
    "reach_bias", OFFSET, "how far reaches miss before any learning", neutral=0, fitted=False
)


class Kalman(Learner):
    """Reaching that corrects a share of each error, by the gain of a Kalman filter (Burge et al. 2008)."""

    parameters: ClassVar[Sequence[Parameter]] = (
        *GAIN,
        replace(RETAINED, fitted=False),
        REACH_BIAS,
        REACH_NOISE,
    )
    encoding = ()
    gaussian = True
    reaches = True
    example_signals = (Signal("reach"),)
    example: ClassVar[Mapping[str, Sequence[float]]] = {"rotation": (0, 20, 20, 20, -10, 0)}

    def memories(self, p: Values) -> dict[str, tuple[Value, Value]]:
        """Each state, with its retention and its share of a correction. Their sum estimates the rotation."""
        return {"discrepancy": (p.retention, 1.0)}

    def initial(self, p: Values, cues: Sequence[str]) -> State:
        return dict.fromkeys(self.memories(p), 0.0)

    def step(
        self,
        p: Values,
        cues: Sequence[str],
        state: State,
        stimuli: Mapping[Signal, Value],
        draws: Sequence[Value],
    ) -> Step:
        reach = p.reach_bias - sum(state.values())
        error = p.follows_hand * (reach + p.rotation) + p.clamp + p.sigma_feedback * draws[0]
        correction = p.feedback * gain(p) * error  # equation 12.10
        after = {
            name: kept * state[name] + share * correction for name, (kept, share) in self.memories(p).items()
        }
        return Step.certain(dict.fromkeys(stimuli, reach), after)

    def per_motor_error(self, p: Values) -> State:
        seen = p.feedback * p.follows_hand * gain(p)
        return {name: share * seen for name, (_, share) in self.memories(p).items()}

    def inputs(self, table: pd.DataFrame) -> dict[str, np.ndarray]:
        rotation, clamp, feedback = table.reindex(columns=["rotation", "clamp", "feedback"]).to_numpy(float).T
        return {
            "rotation": np.nan_to_num(rotation),
            "follows_hand": 1.0 * ~np.isnan(rotation),
            "clamp": np.nan_to_num(clamp) * np.isnan(rotation),
            "feedback": np.nan_to_num(feedback, nan=1),
        }

    def derived(self, p: Values, cues: Sequence[str]) -> dict[str, Value]:
        return {"kalman_gain": gain(p), "adaptation_rate": -jnp.log1p(-gain(p))}  # equation 12.13

    def declare(self, signals: Sequence[Signal]) -> Sequence[Parameter]:
        return self.parameters


class TwoStateKalman(Kalman):
    """Reaching that corrects each error in a fast and a slow state, so that old learning can rebound."""

    parameters = (
        *GAIN,
        RETAINED,
        Parameter("slow_share", MINOR_SHARE, "the slow state's share of each correction"),
        Parameter("slow_retention", RETENTION, "the same, for the slow state", neutral=1),
        REACH_BIAS,
        REACH_NOISE,
    )

    def memories(self, p: Values) -> dict[str, tuple[Value, Value]]:
        return {"fast": (p.retention, 1 - p.slow_share), "slow": (p.slow_retention, p.slow_share)}


def gain(p: Values) -> Value:
    """Equation 12.12. A drift is added to the random walk whose steady state `mapping_sd` stands for."""
    mapping, noise = p.mapping_sd**2, p.sigma_feedback**2
    if (drift := unless_zero(p.drift_sd)) is not None:
        walk = mapping**2 / (mapping + noise) + drift**2
        mapping = walk / 2 + jnp.sqrt(walk * (walk / 4 + noise) + 1e-200)
    return mapping / (mapping + noise)
