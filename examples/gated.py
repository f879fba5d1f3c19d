"""An observer by its percept: cuefit fit trials.csv --plugin gated.py --model gated"""

import jax
import jax.numpy as jnp

from cuefit.extend import DISTANCE, Observer, Parameter, register


class Gated(Observer):
    """Vision pulls on hearing less as they move apart."""

    parameters = (Parameter("width", DISTANCE, "the gap at which the pull fades"),)

    def percept(self, p, x):  # x maps each cue that is present to its measurement
        if len(x) == 1:
            return x
        gap = x["visual"] - x["auditory"]
        return {"visual": x["visual"], "auditory": x["auditory"] + gap * self.chance_of_same(p, x)}

    def chance_of_same(self, p, x):
        return jax.nn.sigmoid(2 - jnp.abs(x["visual"] - x["auditory"]) / p.width)


register("gated", Gated())
