"""What panels draw of one trial: the encoding of each cue, and the prior."""

from math import isfinite, isnan, tau
from typing import NamedTuple

import numpy as np
from scipy.special import i0e

from cuefit.binding.binding import NO_POINT, Binding
from cuefit.engines.select import engine_for
from cuefit.observers.encoding import measure
from cuefit.observers.shapes import Prior
from cuefit.parameters import Signal, Value, Values
from cuefit.prediction.predict import percept_moments
from cuefit.prediction.readouts import Readouts

MOMENTS_LEVEL = 8


class Normal(NamedTuple):
    mean: float
    sd: float
    logged: bool  # it is the logarithm that is normal
    period: float | None = None  # with which it is von Mises

    def at(self, z: np.ndarray) -> np.ndarray:
        """The values that lie `z` SDs from the mean."""
        return np.asarray(np.exp(self.mean + self.sd * z) if self.logged else self.mean + self.sd * z)

    def density(self, x: np.ndarray, shape: Prior | None = None) -> Value:
        """`shape` may add further parts to it."""
        if self.period:
            concentration, angles = (self.sd * tau / self.period) ** -2, (x - self.mean) * tau / self.period
            return np.asarray(np.exp(concentration * (np.cos(angles) - 1)) / i0e(concentration) / self.period)
        shape = shape or Prior(Values({}), self.mean, self.sd, None)
        with np.errstate(all="ignore"):
            return np.nan_to_num(shape.density(np.log(x)) / x) if self.logged else shape.density(x)


def encodings(binding: Binding) -> dict[Signal, Normal]:
    """The distribution of the measurement of each signal that is present."""
    setup, normals = binding.setup, {}
    for signal, (stimulus,) in zip(setup.signals, setup.stimuli(binding.trials), strict=True):
        if not np.isnan(stimulus):
            mean, above = np.asarray(measure(_values(binding), {signal: stimulus}, [np.arange(2)])[signal])
            normals[signal] = Normal(
                mean, above - mean, signal.dimension in setup.log_dimensions, setup.period
            )
    return normals


def prior(binding: Binding, dimension: str) -> Normal | None:
    """Give the prior in one dimension, or None if it is flat."""
    p = _values(binding).within(dimension)
    sd = float(p.get("prior_sd", default=np.inf))
    logged = dimension in binding.setup.log_dimensions
    return (
        Normal(float(p.get("prior_mean", default=0)), sd, logged, binding.setup.period)
        if isfinite(sd)
        else None
    )


def prior_density(binding: Binding, gaussian: Normal, x: np.ndarray) -> Value:
    """Give the prior's density in one dimension, with any Laplace or further Gaussian parts."""
    return gaussian.density(x, Prior(_values(binding), gaussian.mean, gaussian.sd, None))


def moments(binding: Binding) -> tuple[dict[str, float], dict[str, float]]:
    """The moments of the percepts under the names that `predict` gives them, and the chart's readings."""
    predicted = {name: values[0] for name, values in percept_moments(binding, MOMENTS_LEVEL).items()}
    compares = binding.setup.observer.judges_sameness and len({s.cue for s in encodings(binding)}) > 1
    return predicted, {"mean P(one cause | measurements)": predicted["posterior_common"]} if compares else {}


def derived(binding: Binding) -> dict[str, float]:
    """What the observer says follows from its parameters, as readings."""
    readouts = Readouts(engine_for(binding), NO_POINT)
    values = zip(readouts.names, readouts(NO_POINT[None])[0], strict=True)
    return {name.replace("_", " "): value for name, value in values if not isnan(value)}


def _values(binding: Binding) -> Values:
    return Values(binding.all_values(NO_POINT))
