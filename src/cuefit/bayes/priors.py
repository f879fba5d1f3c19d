"""Priors on free parameters: the defaults, and those that a user writes, such as "lognormal(3, 0.5)".

The distributions are SciPy's random variables, whose densities cost a tenth of those of its classic ones.
"""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from math import isfinite, log
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import numpy as np
import scipy  # which loads scipy.stats, a slow import, only when it is used

from cuefit.binding.binding import Binding
from cuefit.binding.conditions import loose_name, matching, subject
from cuefit.binding.space import FreeParameter
from cuefit.errors import InputError, unknown

if TYPE_CHECKING:
    from scipy.stats._distribution_infrastructure import ContinuousDistribution

Given = TypeVar("Given")


class Family(NamedTuple):
    """A family of priors: how its two arguments are written, which are valid, and their distribution."""

    arguments: str
    allows: Callable[[float, float], bool]
    distribution: Callable[[float, float], "ContinuousDistribution"]


@cache
def _variable_class(name: str) -> Callable[..., "ContinuousDistribution"]:
    """Convert one of SciPy's classic distributions, which is slow and so done once."""
    return scipy.stats.make_distribution(getattr(scipy.stats, name))


FAMILIES = {
    "normal": Family(
        "MEAN, SD", lambda mean, sd: sd > 0, lambda mean, sd: scipy.stats.Normal(mu=mean, sigma=sd)
    ),
    "lognormal": Family(
        "MEDIAN, SD_OF_LOG",
        lambda median, sd: min(median, sd) > 0,
        lambda median, sd: scipy.stats.exp(scipy.stats.Normal(mu=log(median), sigma=sd)),
    ),
    "gamma": Family(
        "SHAPE, RATE",
        lambda shape, rate: min(shape, rate) > 0,
        lambda shape, rate: _variable_class("gamma")(a=shape) / rate,
    ),
    "beta": Family("A, B", lambda a, b: min(a, b) > 0, lambda a, b: _variable_class("beta")(a=a, b=b)),
    "uniform": Family("LOW, HIGH", lambda a, b: a < b, lambda a, b: scipy.stats.Uniform(a=a, b=b)),
    "loguniform": Family(
        "LOW, HIGH", lambda a, b: 0 < a < b, lambda a, b: _variable_class("loguniform")(a=a, b=b)
    ),
}


class ParameterPrior:
    """The prior of one free parameter, truncated at its bounds."""

    def __init__(self, parameter: FreeParameter, family: str, arguments: tuple[float, float]) -> None:
        self._text = f"{family}({arguments[0]:.4g}, {arguments[1]:.4g})"
        self._distribution = FAMILIES[family].distribution(*arguments)
        low, high = np.clip(parameter.bounds, *self._distribution.support())
        self.bounds, self._mass = (low, high), self._distribution.cdf(low, high)
        if self._mass < 1e-12:
            raise InputError(
                f'The prior of "{parameter.name}", {self}, leaves it no chance between its bounds,'
                f" {parameter.bounds[0]:g} and {parameter.bounds[1]:g}."
                " Give it another --prior, or other bounds."
            )
        self._distribution.validation_policy = "skip_all"  # the checks cost more than the density

    def log_density(self, values: np.ndarray) -> np.ndarray:
        """Return the log density of values that lie within `bounds`."""
        logs = self._distribution.logpdf(values)  # type: ignore[arg-type]  # the stubs allow only a scalar
        return np.asarray(logs - log(self._mass))

    def __str__(self) -> str:
        return self._text


def priors_of(parameters: Sequence[FreeParameter], given: Mapping[str, str]) -> list[ParameterPrior]:
    """Return each parameter's prior: the one that is `given`, or else its default."""
    stated = [(each, entry_for(each.name, given)) for each in parameters]
    return [ParameterPrior(each, *(_parse(text) if text else _default(each))) for each, text in stated]


def check_priors(given: Mapping[str, str], bindings: Sequence[Binding]) -> None:
    """Raise an `InputError` if a prior is malformed, or is for no free parameter."""
    check_names(given, bindings)
    for text in given.values():
        _parse(text)


def entry_for(name: str, given: Mapping[str, Given]) -> Given | None:
    """Return what `given` says of this level of a parameter, or else of the whole parameter."""
    levels = matching(name, list(given), loose_name)
    return given[levels[0]] if levels else given.get(subject(name))


def check_names(names: Iterable[str], bindings: Sequence[Binding]) -> None:
    """Raise an `InputError` unless each name is a parameter, or a level of one, that a model leaves free."""
    free = [name for binding in bindings for name in binding.definitions.free]
    known = list(dict.fromkeys([*map(subject, free), *free]))
    for name in names:
        if not matching(name, known, loose_name):
            raise unknown("free parameter", name, known)


def _default(parameter: FreeParameter) -> tuple[str, tuple[float, float]]:
    """Choose a broad prior around the usual starts, or a flat one if the parameter has only bounds."""
    if parameter.usual is None:
        return "loguniform" if parameter.link == "log" else "uniform", parameter.bounds
    first, last = parameter.usual
    if parameter.link == "logit":
        return "beta", (1, max(1, 0.5 / last))
    if parameter.link == "log":
        return "lognormal", ((first * last) ** 0.5, max(1, log(last / first) / 2))
    return "normal", ((first + last) / 2, max(parameter.unit, (last - first) / 2))


def _parse(text: str) -> tuple[str, tuple[float, float]]:
    family, _, rest = (part.strip() for part in text.lower().partition("("))
    if family not in FAMILIES:
        raise unknown("prior", family, FAMILIES)
    try:
        first, second = map(float, re.sub(r"\)$", "", rest).split(","))
    except ValueError:
        first = second = np.nan
    if not (isfinite(first + second) and FAMILIES[family].allows(first, second)):
        raise InputError(
            f'"{text}" is no prior. Write {family}({FAMILIES[family].arguments}), with valid numbers.'
        )
    return family, (first, second)
