from collections.abc import Sequence
from dataclasses import replace
from math import sqrt
from typing import ClassVar

import jax.numpy as jnp

from cuefit.observers.encoding import assumed_noise
from cuefit.observers.hypotheses import Hypothesis, cause
from cuefit.observers.observer import FLAT_PRIOR_SD, P_COMMON, PRIOR_MEAN, PRIOR_SD, Observer
from cuefit.observers.segregation import CUE_PRIORS, own_causes
from cuefit.observers.shapes import COUPLING_SHAPE
from cuefit.parameters import FINITE_SPREAD, WIDTH, Parameter, Value, Values
from cuefit.values import namespace

COUPLING_SD = Parameter(
    "coupling_sd", WIDTH, "SD of the true gap between cues of one cause", between_cues=True, unused=0
)

# In noise SDs. Wider offsets change no percept by more than rounding does, and would swamp a flat prior.
WIDEST = 1e7


def coupled(p: Values, cues: Sequence[str], coupling_sd: Value) -> Hypothesis:
    """One cause, plus a private offset for each cue."""
    noise = assumed_noise(p, cues).sd
    lesser = namespace(*noise.values()).minimum
    offsets = [cause([cue], 0, lesser(coupling_sd / sqrt(2), WIDEST * noise[cue])) for cue in cues]
    return Hypothesis([*offsets, cause(cues, p.prior_mean, p.prior_sd)], common=True)


def strength(p: Values, cues: Sequence[str], coupling_sd: Value) -> Value:
    """The share of the measured gap that integration closes (Ernst & Di Luca, equation 12.9)."""
    variance = assumed_noise(p, cues).variance_of_gap()
    return variance / (variance + coupling_sd**2)


class Coupling(Observer):
    """Partial fusion: cues share a cause, but may differ a little (Ernst & Di Luca 2011)."""

    parameters: ClassVar[Sequence[Parameter]] = (COUPLING_SD, PRIOR_MEAN, FLAT_PRIOR_SD)
    rules: ClassVar[Sequence[str]] = ("averaging",)
    shapes: ClassVar[Sequence[Parameter]] = (*Observer.shapes, COUPLING_SHAPE)

    def hypotheses(self, p: Values, cues: Sequence[str]) -> list[Hypothesis]:
        if p.get(COUPLING_SHAPE.name) is not None:  # the curve ties these causes together
            return [Hypothesis(own_causes(p, cues), common=True)]
        return [coupled(p, cues, p.coupling_sd)]

    def derived(self, p: Values, cues: Sequence[str]) -> dict[str, Value]:
        """The strength, and the direction (equation 12.8) in degrees from each cue's axis."""
        if len(cues) != 2:
            return {}
        noise = assumed_noise(p, cues)
        moves = [noise.sd[cue] ** 2 - noise.covariance() for cue in cues]
        angles = jnp.degrees(jnp.arctan2(*moves[::-1])), jnp.degrees(jnp.arctan2(*moves))
        directions = {f"direction_{cue}": angle for cue, angle in zip(cues, angles, strict=True)}
        return {"strength": strength(p, cues, p.coupling_sd), **directions}


class RobustCoupling(Coupling):
    """Partial fusion that breaks down at large conflicts: a coupling prior with tails (Roach et al. 2006)."""

    parameters = (P_COMMON, COUPLING_SD, PRIOR_MEAN, replace(PRIOR_SD, kind=FINITE_SPREAD), *CUE_PRIORS)
    rules = Observer.rules
    shapes = Observer.shapes

    def hypotheses(self, p: Values, cues: Sequence[str]) -> list[Hypothesis]:
        together = coupled(p, cues, p.coupling_sd)._replace(weight=p.p_common)
        return [together, Hypothesis(own_causes(p, cues), 1 - p.p_common)]
