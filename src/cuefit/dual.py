"""Forward-mode differentiation of NumPy arrays, by dual numbers (Griewank & Walther 2008, chapter 3).

It serves wherever JAX would have to compile again and again: in formulas, which each model has its own of,
and on grids, whose size changes with the parameters.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from itertools import pairwise
from math import log, pi
from typing import Any, TypeGuard, TypeVar, cast

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from scipy import special

from cuefit.parameters import Value

Operand = TypeVar("Operand", bound=Value)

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
    special.expit: (lambda a, y: y * (1 - y),),
    special.ndtr: (lambda a, y: np.exp(-0.5 * a * a - LOG_ROOT_2PI),),
}


class Dual(NDArrayOperatorsMixin):
    """`tangents` has the shape of `value` after a first axis, with a row for each parameter in `indices`."""

    __slots__ = ("indices", "tangents", "value")

    def __init__(self, value: np.ndarray, indices: tuple[int, ...], tangents: np.ndarray) -> None:
        self.value, self.indices, shape = value, indices, (len(indices), *value.shape)
        self.tangents = tangents if tangents.shape == shape else np.broadcast_to(tangents, shape)

    @staticmethod
    def of(value: np.ndarray, index: int, rate: np.ndarray | float = 1.0) -> np.ndarray:
        """Make a value that changes with one free parameter, at this rate."""
        return dual(value, (index,), np.asarray(rate)[None])

    @property
    def shape(self) -> tuple[int, ...]:
        return self.value.shape

    @property
    def T(self) -> "Dual":  # noqa: N802
        return Dual(self.value.mT, self.indices, self.tangents.mT)

    def reshape(self, *shape: int) -> "Dual":
        value = self.value.reshape(shape)
        return Dual(value, self.indices, self.tangents.reshape(len(self.indices), *value.shape))

    def __getitem__(self, index: Any) -> np.ndarray:
        """Parameters that do not bear on the part are dropped."""
        index = index if isinstance(index, tuple) else (index,)
        value, tangents = self.value[index], self.tangents[(slice(None), *index)]
        kept = tangents.reshape(len(tangents), -1).any(axis=1)
        indices = tuple(self.indices[row] for row in np.flatnonzero(kept))
        return dual(value, indices, tangents[kept])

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
        """These are what formulas and tables of parameters call."""
        first, *rest = arguments
        if function is np.broadcast_to:
            return chain(np.broadcast_to(self.value, *rest), (None, self))
        if function is np.where:
            return _picked([plain(first)], rest[:1], rest[1])
        return _picked(first, *rest) if function is np.select else NotImplemented

    # Values are shared between results, so none may change in place.
    __iadd__ = __isub__ = __imul__ = __itruediv__ = lambda self, other: NotImplemented


def dual(value: np.ndarray, indices: tuple[int, ...], tangents: np.ndarray) -> np.ndarray:
    """Make a `Dual` if there are any tangents. It passes for an array, by NumPy's dispatch protocols."""
    return cast(np.ndarray, Dual(value, indices, tangents)) if indices else value


def is_dual(value: object) -> TypeGuard[Dual]:
    return isinstance(value, Dual)


def plain(value: Operand) -> Operand:
    return cast(Operand, value.value) if is_dual(value) else value


def chain(value: np.ndarray, *terms: tuple[Value | None, object]) -> np.ndarray:
    """`value`, which changes with each term's operand at that term's rate. A rate of None stands for 1."""
    parts = []
    for rate, operand in terms:
        if is_dual(operand):
            tangents = _against(operand.tangents, value.ndim)
            parts.append((operand.indices, tangents if rate is None else tangents * rate))
    return _summed(value, parts)


def mapped(linear: Callable[[np.ndarray], np.ndarray], operand: np.ndarray) -> np.ndarray:
    """Apply a linear function that works on the last axes of an array."""
    if not is_dual(operand):
        return linear(operand)
    return dual(linear(operand.value), operand.indices, linear(operand.tangents))


def assembled(shape: tuple[int, ...], pieces: Sequence[tuple[tuple[Any, ...], Value]]) -> np.ndarray:
    """An array of zeros, with each piece put at its index."""
    indices = tuple(sorted({parameter for _, x in pieces if is_dual(x) for parameter in x.indices}))
    value, tangents = np.zeros(shape), np.zeros((len(indices), *shape))
    for index, piece in pieces:
        value[index] = plain(piece)
        if is_dual(piece):
            for into, own in _runs(indices, piece.indices):
                tangents[into, *index] = _against(piece.tangents[own], value[index].ndim)
    return dual(value, indices, tangents)


def _against(tangents: np.ndarray, dimensions: int) -> np.ndarray:
    """The same tangents, shaped to broadcast against a value with so many dimensions."""
    missing = dimensions + 1 - tangents.ndim
    return tangents.reshape(len(tangents), *[1] * missing, *tangents.shape[1:]) if missing else tangents


def _summed(value: np.ndarray, parts: Sequence[tuple[tuple[int, ...], np.ndarray]]) -> np.ndarray:
    if not parts:
        return value
    (indices, tangents), *others = parts
    if all(theirs == indices for theirs, _ in others):
        return dual(value, indices, sum((more for _, more in others), tangents))
    indices = tuple(sorted({parameter for theirs, _ in parts for parameter in theirs}))
    total = np.zeros((len(indices), *value.shape))
    for theirs, more in parts:
        for into, own in _runs(indices, theirs):
            total[into] += more[own]
    return dual(value, indices, total)


@lru_cache(maxsize=4096)
def _runs(indices: tuple[int, ...], some: tuple[int, ...]) -> list[tuple[slice, slice]]:
    """Where each run of `some` lies among `indices`, and among `some`. Slices are quicker than indices."""
    places = np.searchsorted(indices, some)
    cuts = [0, *(np.flatnonzero(np.diff(places) > 1) + 1), len(some)]
    return [(slice(places[a], places[b - 1] + 1), slice(a, b)) for a, b in pairwise(cuts)]


def _product(result: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Of a matrix, or several, and a matrix or vector."""
    parts = []
    if is_dual(left):
        parts.append((left.indices, left.tangents @ plain(right)))
    if is_dual(right):
        is_vector = len(right.shape) == 1
        parts.append(
            (right.indices, right.tangents @ plain(left).T if is_vector else plain(left) @ right.tangents)
        )
    return _summed(result, parts)


def _picked(conditions: Sequence[np.ndarray], choices: Sequence[Value], otherwise: Value) -> np.ndarray:
    """A choice that is not taken may be NaN, so its tangents are dropped and not multiplied by 0."""
    value, parts, taken = np.asarray(plain(otherwise)), [], np.array(False)
    for condition, choice in reversed(list(zip(conditions, choices, strict=True))):
        value = np.where(condition, plain(choice), value)
    for condition, choice in zip([*conditions, np.array(True)], [*choices, otherwise], strict=True):
        if is_dual(choice):
            parts.append(
                (choice.indices, np.where(condition & ~taken, _against(choice.tangents, value.ndim), 0))
            )
        taken = taken | condition
    return _summed(value, parts)
