"""Priors on free parameters: the defaults, and those that a user writes, such as "lognormal(3, 0.5)"."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from math import isfinite, log, pi
from typing import Any, NamedTuple, TypeVar

import numpy as np
from scipy import special

from cuefit.binding.binding import Binding
from cuefit.binding.conditions import loose_name, matching, subject
from cuefit.binding.space import FreeParameter
from cuefit.errors import InputError, unknown

Given = TypeVar("Given")


class Family(NamedTuple):
    arguments: str
    allows: Callable[[float, float], bool]  # these arguments
    support: Callable[[float, float], tuple[float, float]]
    log_density: Callable[
        [Any, float, float], Any
    ]  # of complex values too, which is how it is differentiated
    cdf: Callable[[Any, float, float], Any]


def _log_normal(x: Any, mean: float, sd: float) -> Any:
    return -(((x - mean) / sd) ** 2) / 2 - log(sd) - log(2 * pi) / 2


FAMILIES = {
    "normal": Family(
        "MEAN, SD",
        lambda mean, sd: sd > 0,
        lambda *_: (-np.inf, np.inf),
        _log_normal,
        lambda x, mean, sd: special.ndtr((x - mean) / sd),
    ),
    "lognormal": Family(
        "MEDIAN, SD_OF_LOG",
        lambda median, sd: min(median, sd) > 0,
        lambda *_: (0, np.inf),
        lambda x, median, sd: _log_normal(np.log(x), log(median), sd) - np.log(x),
        lambda x, median, sd: special.ndtr(np.log(x / median) / sd),
    ),
    "gamma": Family(
        "SHAPE, RATE",
        lambda shape, rate: min(shape, rate) > 0,
        lambda *_: (0, np.inf),
        lambda x, shape, rate: shape * np.log(rate * x) - np.log(x) - rate * x - special.gammaln(shape),
        lambda x, shape, rate: special.gammainc(shape, rate * x),
    ),
    "beta": Family(
        "A, B",
        lambda a, b: min(a, b) > 0,
        lambda *_: (0, 1),
        lambda x, a, b: (a - 1) * np.log(x) + (b - 1) * np.log(1 - x) - special.betaln(a, b),
        lambda x, a, b: special.betainc(a, b, x),
    ),
    "uniform": Family(
        "LOW, HIGH",
        lambda low, high: low < high,
        lambda low, high: (low, high),
        lambda x, low, high: 0 * x - log(high - low),
        lambda x, low, high: (x - low) / (high - low),
    ),
    "loguniform": Family(
        "LOW, HIGH",
        lambda low, high: 0 < low < high,
        lambda low, high: (low, high),
        lambda x, low, high: -np.log(x * log(high / low)),
        lambda x, low, high: np.log(x / low) / log(high / low),
    ),
}


class Prior(NamedTuple):
    """A distribution, cut off at its parameter's bounds."""

    family: str
    arguments: tuple[float, float]
    bounds: tuple[float, float]
    log_mass: float  # that lay between the bounds

    @classmethod
    def within(cls, slot: FreeParameter, family: str, arguments: tuple[float, float]) -> "Prior":
        low, high = np.clip(slot.bounds, *FAMILIES[family].support(*arguments))
        with np.errstate(divide="ignore"):
            mass = FAMILIES[family].cdf(high, *arguments) - FAMILIES[family].cdf(low, *arguments)
        prior = cls(family, arguments, (low, high), log(max(mass, 1e-300)))
        if mass < 1e-12:
            raise InputError(
                f'The prior of "{slot.name}", {prior}, leaves it no chance between its bounds,'
                f" {slot.bounds[0]:g} and {slot.bounds[1]:g}. Give it another --prior, or other bounds."
            )
        return prior

    def log_density(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(FAMILIES[self.family].log_density(values, *self.arguments) - self.log_mass)

    def __str__(self) -> str:
        return f"{self.family}({self.arguments[0]:.4g}, {self.arguments[1]:.4g})"


def priors_of(slots: Sequence[FreeParameter], given: Mapping[str, str]) -> list[Prior]:
    stated = [(slot, entry_for(slot.name, given)) for slot in slots]
    return [Prior.within(slot, *(_parse(text) if text else _default(slot))) for slot, text in stated]


def check_priors(given: Mapping[str, str], bindings: Sequence[Binding]) -> None:
    check_names(given, bindings)
    for text in given.values():
        _parse(text)


def entry_for(name: str, given: Mapping[str, Given]) -> Given | None:
    """What `given` says of this level of a parameter, or else of the whole parameter."""
    found = matching(name, list(given), loose_name)
    return given[found[0]] if found else given.get(subject(name))


def check_names(names: Iterable[str], bindings: Sequence[Binding]) -> None:
    """Each must be a parameter, or a level of one, that is free in one of the models."""
    free = [name for binding in bindings for name in binding.definitions.free]
    known = list(dict.fromkeys([*map(subject, free), *free]))
    for name in names:
        if not matching(name, known, loose_name):
            raise unknown("free parameter", name, known)


def _default(slot: FreeParameter) -> tuple[str, tuple[float, float]]:
    """Broad, around the values at which a search usually starts. A user's own parameter has only bounds."""
    if slot.usual is None:
        return "loguniform" if slot.axis == "log" else "uniform", slot.bounds
    first, last = slot.usual
    if slot.axis == "logit":
        return "beta", (1, max(1, 0.5 / last))
    if slot.axis == "log":
        return "lognormal", ((first * last) ** 0.5, max(1, log(last / first) / 2))
    return "normal", ((first + last) / 2, max(slot.unit, (last - first) / 2))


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
