"""Likelihood, prior and posterior over the sources of two cues, side by side (Ernst & Di Luca 2011)."""

from collections.abc import Sequence
from functools import reduce
from typing import ClassVar

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.engines.compiled import in_chunks
from cuefit.engines.select import engine_for
from cuefit.engines.signature import Signature
from cuefit.errors import InputError
from cuefit.explorer.panels.inputs import derived
from cuefit.explorer.panels.panel import PRIOR_COLOUR, Axes, Numbers, Panel, View
from cuefit.figures.chart import Chart, Plot, Series
from cuefit.observers.encoding import ENCODING, assumed_noise
from cuefit.observers.observer import Observer
from cuefit.parameters import Parameter, Value
from cuefit.values import dot

PIXELS = 121
# The measurements are given here, so how they came about plays no part.
OF_ENCODING = tuple(parameter.name for parameter in ENCODING if parameter.name not in ("sigma", "rho"))


class CouplingPrior(Panel):
    title = "Coupling"
    about = "A narrow prior along the diagonal fuses the two cues, and a wide one leaves them apart."
    model = "coupling"
    meaning = "what was measured on this trial"
    stimuli: ClassVar[Numbers] = {"visual": -7, "haptic": 8}
    axes: ClassVar[Axes] = {"": (-20, 20)}
    values: ClassVar[Numbers] = {
        "sigma_visual": 3,
        "sigma_haptic": 5,
        "coupling_sd": 5,
        "prior_sd": 15,
    }

    def suits(self, observer: Observer) -> bool:
        """An observer suits if its hypotheses are all about the sources, and none about the noise."""
        return bool(observer.shapes) and super().suits(observer)

    def bears_on(self, parameter: Parameter) -> bool:
        return super().bears_on(parameter) and parameter.base not in OF_ENCODING

    def chart(self, view: View) -> Chart:
        if (
            len(view.stimuli) != 2
            or np.isnan(measured := list(view.stimuli.values())).any()
            or view.model.log_scale
        ):
            raise InputError("This panel needs a value for each of two cues, on a plain scale.")
        binding, (low, high) = view.binding, view.ends()
        ((_, shown),) = engine_for(binding).by_signature()
        signature, p = shown.signature, binding.by_trial()
        inputs = [*(np.atleast_1d(p.named[name]) for name in signature.varying), *shown.data]
        axis, cues = np.linspace(low, high, PIXELS), binding.setup.cues
        sources = np.meshgrid(axis, axis)
        # The evidence for measurements with next to no noise is the prior over their sources.
        sharp = {f"sigma_{cue}": (axis[1] - axis[0]) / 2 for cue in cues} | {"rho": 0}
        rows = [
            np.asarray(sharp.get(name, value)) for name, value in zip(signature.varying, inputs, strict=False)
        ]
        prior = in_chunks(_beliefs, signature, [*rows, *sources], chunk=PIXELS**2)[0]
        estimate = in_chunks(_beliefs, signature, list(inputs))[1:, 0]
        misses = {cue: source - x for cue, source, x in zip(cues, sources, measured, strict=True)}
        precision = assumed_noise(binding.by_trial(), cues).precision()
        likelihood = -sum(value * misses[a] * misses[b] for (a, b), value in precision.items()) / 2

        def plot(title: str, logs: Value, colour: str, marks: Sequence[Series]) -> Plot:
            image = Series(
                "density", "image", axis, axis, colour, values=np.exp(logs - np.max(logs)), in_key=False
            )
            diagonal = Series("the cues agree", "dotted", [low, high], [low, high])
            labels = [f"{cue} source" for cue in cues]
            return Plot(
                title, labels[0], labels[1], (low, high), (low, high), [image, diagonal, *marks], square=True
            )

        seen = Series("measurements", "circle", measured[0], measured[1], "#1c2530")
        path = Series("pull", "dashed", [measured[0], estimate[0]], [measured[1], estimate[1]], in_key=False)
        plots = [
            plot("Likelihood", likelihood, "#0072B2", [seen]),
            plot("× Prior", prior, PRIOR_COLOUR, []),
            plot(
                "= Posterior",
                likelihood + prior,
                "#7b4fa0",
                [path, seen, Series("percept", "square", estimate[0], estimate[1], "#D55E00")],
            ),
        ]
        percepts = {f"{cue} percept": value for cue, value in zip(cues, estimate, strict=True)}
        return Chart(plots, percepts | derived(binding))


def _beliefs(signature: Signature, packed: jax.Array) -> list[Value]:
    """The log evidence for two measurements, up to a constant, and the percepts that they give on average."""
    parameters, measured = signature.unpack(packed)
    beliefs = signature.scene(parameters, measured, merge=False).infer([0.0, 0.0])
    chances, weights, *_ = zip(*signature.setup.rule.options(beliefs), strict=True)
    shares = [dot(chances, each) for each in zip(*weights, strict=True)]
    percepts = [dot(shares, [each[signal] for each in beliefs.estimates]) for signal in signature.present]
    return [reduce(jnp.logaddexp, beliefs.log_weights), *percepts]
