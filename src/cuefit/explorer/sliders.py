"""How far a slider travels and where it begins, from its parameter's kind and the axis that it acts on."""

from math import floor, log10, sqrt
from typing import NamedTuple

from cuefit.parameters import Kind, Parameter, Span

WIDEST_FACTOR = 5


class Travel(NamedTuple):
    low: float
    high: float
    step: float


def along(axis: Span) -> Travel:
    """Give the travel of a place on an axis: −40 to 40 goes in steps of 1."""
    step = _step(axis[1] - axis[0], 50)
    return Travel(_on(step, axis[0]), _on(step, axis[1]), step)


def travel(kind: Kind, axis: Span) -> Travel:
    """On an axis from −40 to 40, an SD goes up to 50 in steps of 0.1."""
    if kind.unit == "place":
        return along(axis)
    half = (axis[1] - axis[0]) / 2
    reach = {"size": 1.25 * half, "per size": 4 / half, "none": min(kind.bounds[1], WIDEST_FACTOR)}[kind.unit]
    low = max(kind.allowed[0], -reach / 2)
    high = reach / 2 if kind.unit == "size" and kind.allowed[0] else reach
    if kind.unit == "none":
        low = max(kind.allowed[0], -reach)
    step = _step(high - low, 100)
    return Travel(_on(step, low + step * (low in kind.excluded)), _on(step, high), step)


def starting_value(parameter: Parameter, axis: Span) -> float:
    """The neutral value if the slider can reach it, or else one amid those at which a fit would start."""
    kind, limits, size = parameter.kind, travel(parameter.kind, axis), (axis[1] - axis[0]) / 5
    if kind.unit == "place":
        return _on(limits.step, sum(axis) / 2)
    if parameter.neutral is not None and limits.low <= parameter.neutral <= limits.high:
        return float(parameter.neutral)
    middle = sqrt(kind.starts[0] * kind.starts[1]) if kind.link == "log" else sum(kind.starts) / 2
    return _on(limits.step, middle * {"size": size, "per size": 1 / size, "none": 1}[kind.unit])


def _step(length: float, fewest: int) -> float:
    return float(10 ** floor(log10(length / fewest) + 1e-9))


def _on(step: float, value: float) -> float:
    return float(round(value, -round(log10(step))))
