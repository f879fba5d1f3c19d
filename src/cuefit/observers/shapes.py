"""Priors that are not Gaussian, and curves of a free form."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, reduce
from math import inf
from operator import add
from typing import NamedTuple

import numpy as np

from cuefit.dual import LOG_ROOT_2PI, plain
from cuefit.observers.hypotheses import SD_LIMIT
from cuefit.parameters import FINITE_SPREAD, POSITION, PROBABILITY, Kind, Parameter, Value, Values
from cuefit.values import dot

SHARE = replace(PROBABILITY, starts=(0.2, 0.7))
NARROW = replace(FINITE_SPREAD, starts=(0.1, 0.6))
HEIGHT = Kind((0, inf), (1e-6, 1e3), (0.2, 0.6), "log", excluded=(0, inf))


def _optional(name: str, kind: Kind, about: str, neutral: float | None = None) -> Parameter:
    return Parameter(name, kind, about, "model", neutral, fitted=False)


FURTHER_GAUSSIANS = ("prior2", "prior3")
PRIOR_SHAPE = _optional("prior_shape", HEIGHT, "the prior as a curve; add [at=0,5,20]")
COUPLING_SHAPE = replace(
    _optional("coupling_shape", HEIGHT, "the coupling prior as a curve; add [at=0,5,20]"),
    between_cues=True,
)
PRIOR_PARTS = (
    _optional("laplace_weight", SHARE, "share of a Laplace distribution in the prior", 0),
    _optional("laplace_scale", NARROW, "its mean distance from prior_mean"),
    *(
        parameter
        for part in FURTHER_GAUSSIANS
        for parameter in (
            _optional(f"{part}_weight", SHARE, "share of a further Gaussian in the rest of the prior", 0),
            _optional(f"{part}_sd", NARROW, "its SD"),
            _optional(f"{part}_mean", POSITION, "its centre; else prior_mean"),
        )
    ),
    PRIOR_SHAPE,
)
NEED_A_GRID = {parameter.name for parameter in (*PRIOR_PARTS, COUPLING_SHAPE)}
FLATTENS = {PRIOR_SHAPE.name: "prior_sd", COUPLING_SHAPE.name: "coupling_sd"}


def with_shapes(declared: Mapping[str, Parameter], named: Collection[str]) -> dict[str, Parameter]:
    """A part of the prior that a model names comes whole, and a curve takes the place of its Gaussian."""
    amended = dict(declared)
    in_use = {name.partition("_")[0] for name in named if name in NEED_A_GRID - FLATTENS.keys()}
    for name in NEED_A_GRID & declared.keys():
        if name.partition("_")[0] in in_use and not name.endswith("_mean"):
            amended[name] = replace(amended[name], fitted=True, neutral=None)
        if name in named and FLATTENS.get(name) in declared:
            amended[FLATTENS[name]] = replace(amended[FLATTENS[name]], fitted=False, neutral=inf)
    return amended


class Curve(NamedTuple):
    """A cubic spline through the logs of its heights. It is mirrored if its first knot is 0."""

    knots: tuple[float, ...]
    heights: Sequence[Value]
    level_ends: bool = False  # whether it has no slope, rather than no bend, at its first and last knot

    @property
    def mirrored(self) -> bool:
        return self.knots[0] == 0

    @property
    def span(self) -> tuple[float, float]:
        return -self.knots[-1] if self.mirrored else self.knots[0], self.knots[-1]

    def __call__(self, places: np.ndarray) -> np.ndarray:
        """Beyond its span it keeps its last height."""
        inside = np.clip(abs(places) if self.mirrored else places, self.knots[0], self.knots[-1])
        shares = np.moveaxis(_spline(self.knots, self.level_ends)(inside), -1, 0)
        curve: np.ndarray = np.exp(dot(list(shares), list(map(np.log, self.heights))))
        return curve


@cache
def _spline(knots: tuple[float, ...], level_ends: bool) -> Callable[[np.ndarray], np.ndarray]:
    from scipy.interpolate import CubicSpline

    return CubicSpline(knots, np.eye(len(knots)), bc_type="clamped" if level_ends else "natural")


class Part(NamedTuple):
    weight: Value
    centre: Value
    scale: Value
    is_laplace: bool = False

    def density(self, sources: np.ndarray) -> np.ndarray:
        z = (sources - self.centre) / self.scale
        fall = abs(z) + np.log(2) if self.is_laplace else 0.5 * np.square(z) + LOG_ROOT_2PI
        density: np.ndarray = np.exp(-np.minimum(fall, 300)) * (self.weight / self.scale)
        return density


class Prior:
    """Over a cause. Each further part takes its share of what the earlier ones leave to the Gaussian."""

    def __init__(self, p: Values, mean: Value, sd: Value, curve: Curve | None) -> None:
        self.curve, self.parts = curve, []
        left: Value = 1.0
        for name, width in [("laplace", "scale"), *((name, "sd") for name in FURTHER_GAUSSIANS)]:
            if (scale := p.get(f"{name}_{width}")) is not None:
                share, centre = p.of(f"{name}_weight"), p.get(f"{name}_mean", default=mean)
                self.parts.append(Part(left * share, centre, scale, name == "laplace"))
                left = left * (1 - share)
        self.parts.append(Part(left, mean, np.minimum(sd, SD_LIMIT)))

    def density(self, sources: np.ndarray) -> np.ndarray:
        """With a curve it is 0 beyond the last knots."""
        if not self.curve:
            return self._shaped(sources)
        low, high = self.curve.span
        return np.where((sources >= low) & (sources <= high), self._shaped(sources) / self._total, 0)

    @property
    def peaks(self) -> list[tuple[float, float]]:
        """The centre and the width of each of its features."""
        features = [(float(plain(part.centre)), float(plain(part.scale))) for part in self.parts]
        if self.curve:
            knots = np.array(self.curve.knots)
            between = list(zip((knots[1:] + knots[:-1]) / 2, np.diff(knots) / 2, strict=True))
            features += between + [(-centre, width) for centre, width in between if self.curve.mirrored]
        return features

    @property
    def corners(self) -> list[float]:
        """Where it is not smooth, other than at 0."""
        centres = [float(plain(part.centre)) for part in self.parts if part.is_laplace]
        return [*centres, *(self.curve.span if self.curve else ())]

    def _shaped(self, sources: np.ndarray) -> np.ndarray:
        total = reduce(add, (part.density(sources) for part in self.parts))
        return total * self.curve(sources) if self.curve else total

    @cached_property
    def _total(self) -> Value:
        assert self.curve
        marks = [centre + width * step for centre, width in self.peaks for step in (-6, -1, 0, 1, 6)]
        sources, widths = panels(np.unique(np.clip([*marks, *self.curve.span], *self.curve.span)))
        total: Value = self._shaped(sources) @ widths
        return total


NODES, WEIGHTS = np.polynomial.legendre.leggauss(8)


def panels(edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Gauss–Legendre nodes between each edge and the next, and their weights."""
    half = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + half * (1 + NODES)).ravel(), (half * WEIGHTS).ravel()
