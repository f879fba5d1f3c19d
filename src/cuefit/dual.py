"""NumPy arrays that carry their slopes along (forward differentiation).

The grids of an observer change size with its parameters, and JAX would compile anew for each size.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from math import log, pi
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from scipy import special

from cuefit.parameters import Value

LOG_ROOT_2PI = log(2 * pi) / 2

# The slope of each function for each argument, from the arguments and the result. None stands for 1.
PARTIALS: dict[Any, Sequence[Callable[..., Any]]] = {
    np.add: (lambda a, b, y: None, lambda a, b, y: None),
    np.subtract: (lambda a, b, y: None, lambda a, b, y: -1.0),
    np.multiply: (lambda a, b, y: b, lambda a, b, y: a),
    np.divide: (lambda a, b, y: 1 / b, lambda a, b, y: -y / b),
    np.power: (
        lambda a, b, y: b * np.where((a == 0) & (b < 1), np.inf, a) ** (b - 1.0),
        lambda a, b, y: y * np.log(np.where(a == 0, 1, a)),
    ),
    np.maximum: (lambda a, b, y: a >= b, lambda a, b, y: a < b),
    np.minimum: (lambda a, b, y: a <= b, lambda a, b, y: a > b),
    np.negative: (lambda a, y: -1.0,),
    np.positive: (lambda a, y: None,),
    np.absolute: (lambda a, y: np.sign(a),),
    np.square: (lambda a, y: 2 * a,),
    np.sqrt: (lambda a, y: 0.5 / np.where(y == 0, np.inf, y),),
    np.exp: (lambda a, y: y,),
    np.log: (lambda a, y: 1 / a,),
    np.tanh: (lambda a, y: 1 - y * y,),
    special.ndtr: (lambda a, y: np.exp(-0.5 * a * a - LOG_ROOT_2PI),),
}


class Dual(NDArrayOperatorsMixin):
    """`slopes` has the shape of `value` after a first axis, with a row for each slot that bears on it."""

    __slots__ = ("slopes", "slots", "value")

    def __init__(self, value: np.ndarray, slots: tuple[int, ...], slopes: np.ndarray) -> None:
        self.value, self.slots, shape = value, slots, (len(slots), *value.shape)
        self.slopes = slopes if slopes.shape == shape else np.broadcast_to(slopes, shape)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.value.shape

    @property
    def T(self) -> "Dual":  # noqa: N802
        return Dual(self.value.mT, self.slots, self.slopes.mT)

    def reshape(self, *shape: int) -> "Dual":
        value = self.value.reshape(shape)
        return Dual(value, self.slots, self.slopes.reshape(len(self.slots), *value.shape))

    def __getitem__(self, index: Any) -> Value:
        """Slots that do not bear on the part are dropped."""
        index = index if isinstance(index, tuple) else (index,)
        value, slopes = self.value[index], self.slopes[(slice(None), *index)]
        kept = slopes.reshape(len(slopes), -1).any(axis=1)
        slots = tuple(self.slots[row] for row in np.flatnonzero(kept))
        return Dual(value, slots, slopes[kept]) if slots else value

    def __array_ufunc__(self, function: Any, method: Any, *operands: Any, **options: Any) -> Any:
        values = list(map(plain, operands))
        result = function(*values)
        if function is np.matmul:
            return _product(result, *operands)
        if function is np.sign or result.dtype == bool:
            return result
        pairs = zip(PARTIALS[function], operands, strict=True)
        return chain(result, *[(slope(*values, result), x) for slope, x in pairs if type(x) is Dual])

    def __array_function__(self, function: Any, types: Any, arguments: Any, options: Any) -> Any:
        """What formulas and tables of parameters call. As with an imaginary step, `real` drops the slopes."""
        first, *rest = arguments
        if function is np.real:
            return self.value
        if function is np.broadcast_to:
            return chain(np.broadcast_to(self.value, *rest), (None, self))
        if function is np.where:
            return _picked([plain(first)], rest[:1], rest[1])
        return _picked(first, *rest) if function is np.select else NotImplemented

    # Values are shared between results, so none may change in place.
    __iadd__ = __isub__ = __imul__ = __itruediv__ = lambda self, other: NotImplemented


def plain(value: Value) -> Value:
    return value.value if isinstance(value, Dual) else value


def chain(value: Value, *terms: tuple[Value, Value]) -> Value:
    """`value`, which changes with each term's operand at that term's rate. A rate of None stands for 1."""
    parts = []
    for rate, operand in terms:
        if isinstance(operand, Dual):
            slopes = _against(operand.slopes, value.ndim)
            parts.append((operand.slots, slopes if rate is None else slopes * rate))
    return _summed(value, parts)


def mapped(linear: Callable[[np.ndarray], np.ndarray], operand: Value) -> Value:
    """Apply a linear function that works on the last axes of an array."""
    if not isinstance(operand, Dual):
        return linear(operand)
    return Dual(linear(operand.value), operand.slots, linear(operand.slopes))


def assembled(shape: tuple[int, ...], pieces: Sequence[tuple[tuple[Any, ...], Value]]) -> Value:
    """An array of zeros, with each piece put at its index."""
    slots = tuple(sorted({slot for _, x in pieces if isinstance(x, Dual) for slot in x.slots}))
    value, slopes = np.zeros(shape), np.zeros((len(slots), *shape))
    for index, piece in pieces:
        value[index] = plain(piece)
        for into, own in _runs(slots, piece.slots) if isinstance(piece, Dual) else ():
            slopes[into, *index] = _against(piece.slopes[own], value[index].ndim)
    return Dual(value, slots, slopes) if slots else value


def _against(slopes: np.ndarray, dimensions: int) -> np.ndarray:
    """The same slopes, shaped to broadcast against a value with so many dimensions."""
    missing = dimensions + 1 - slopes.ndim
    return slopes.reshape(len(slopes), *[1] * missing, *slopes.shape[1:]) if missing else slopes


def _summed(value: np.ndarray, parts: Sequence[tuple[tuple[int, ...], np.ndarray]]) -> Value:
    if not parts:
        return value
    (slots, slopes), *others = parts
    if all(theirs == slots for theirs, _ in others):
        return Dual(value, slots, sum((more for _, more in others), slopes))
    slots = tuple(sorted({slot for theirs, _ in parts for slot in theirs}))
    total = np.zeros((len(slots), *value.shape))
    for theirs, more in parts:
        for into, own in _runs(slots, theirs):
            total[into] += more[own]
    return Dual(value, slots, total)


@lru_cache(maxsize=4096)
def _runs(slots: tuple[int, ...], some: tuple[int, ...]) -> list[tuple[slice, slice]]:
    """Where each run of `some` lies among `slots`, and among `some`. Slices are quicker than indices."""
    places = np.searchsorted(slots, some)
    cuts = [0, *(np.flatnonzero(np.diff(places) > 1) + 1), len(some)]
    return [(slice(places[a], places[b - 1] + 1), slice(a, b)) for a, b in pairwise(cuts)]


def _product(result: np.ndarray, left: Value, right: Value) -> Value:
    """Of a matrix, or several, and a matrix or vector."""
    parts = []
    if isinstance(left, Dual):
        parts.append((left.slots, left.slopes @ plain(right)))
    if isinstance(right, Dual):
        is_vector = len(right.shape) == 1
        parts.append((right.slots, right.slopes @ plain(left).T if is_vector else plain(left) @ right.slopes))
    return _summed(result, parts)


def _picked(conditions: Sequence[np.ndarray], choices: Sequence[Value], otherwise: Value) -> Value:
    """A choice that is not taken may be NaN, so its slopes are dropped and not multiplied by 0."""
    value, parts = plain(otherwise), []
    taken: Value = np.False_
    for condition, choice in reversed(list(zip(conditions, choices, strict=True))):
        value = np.where(condition, plain(choice), value)
    for condition, choice in zip([*conditions, np.array(True)], [*choices, otherwise], strict=True):
        if isinstance(choice, Dual):
            parts.append((choice.slots, np.where(condition & ~taken, _against(choice.slopes, value.ndim), 0)))
        taken = taken | condition
    return _summed(value, parts)
