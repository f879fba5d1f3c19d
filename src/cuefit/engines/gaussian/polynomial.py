"""Polynomials in the noise of a trial, with a coefficient for each trial.

Running an observer on these in place of numbers gives its estimates as linear forms and its log weights
as quadratic ones, which is all that the integrators need to know of it.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TypeAlias

import jax
import jax.numpy as jnp

from cuefit.parameters import Value, is_plain

Monomial: TypeAlias = tuple[int, ...]  # the numbers of its variables, in order: (0, 0, 1) is v₀²·v₁


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Polynomial:
    terms: Mapping[Monomial, Value]
    __array_ufunc__ = None  # so that NumPy leaves arithmetic with a polynomial to the polynomial

    @staticmethod
    def of(value: Value) -> "Polynomial":
        if isinstance(value, Polynomial):
            return value
        return Polynomial({} if is_plain(value, 0) else {(): value})

    def coefficient(self, *variables: int) -> Value:
        return self.terms.get(variables, 0.0)

    def __call__(self, values: Sequence[Value] | Mapping[int, Value]) -> Value:
        """Its value at numbers, or at other polynomials. Nesting the products keeps them few."""
        inner: dict[int, dict[Monomial, Value]] = {}
        for monomial, value in self.terms.items():
            if monomial:
                inner.setdefault(monomial[0], {})[monomial[1:]] = value
        parts = [_times(Polynomial(terms)(values), values[variable]) for variable, terms in inner.items()]
        return reduce(_plus, parts, self.coefficient())

    def powers_of(self, variable: int) -> list["Polynomial"]:
        """The factors of 1, v and v², for one variable v."""
        return [
            Polynomial(
                {
                    tuple(other for other in monomial if other != variable): value
                    for monomial, value in self.terms.items()
                    if monomial.count(variable) == power
                }
            )
            for power in range(3)
        ]

    def __add__(self, other: Value) -> "Polynomial":
        return _collect([*self.terms.items(), *Polynomial.of(other).terms.items()])

    def __mul__(self, other: Value) -> "Polynomial":
        pairs = [(a, b) for a in self.terms.items() for b in Polynomial.of(other).terms.items()]
        return _collect((tuple(sorted(a[0] + b[0])), _times(a[1], b[1])) for a, b in pairs)

    def __sub__(self, other: Value) -> "Polynomial":
        return self.__add__(_times(-1, other))

    def __rsub__(self, other: Value) -> "Polynomial":
        return (self * -1).__add__(other)

    def __truediv__(self, number: Value) -> "Polynomial":
        return self.__mul__(1 / number)

    def __pow__(self, power: int) -> "Polynomial":
        return reduce(Polynomial.__mul__, [self] * power)

    __radd__ = __add__
    __rmul__ = __mul__


def variable(number: int) -> Polynomial:
    return Polynomial({(number,): 1.0})


def dot(first: Sequence[Value], second: Sequence[Value]) -> Value:
    return reduce(_plus, (_times(a, b) for a, b in zip(first, second, strict=True)), 0.0)


def turned(direction: Sequence[Value], along: Value, across: Sequence[Value]) -> list[Value]:
    """The point that lies `along` a unit vector, and `across` it on axes at right angles (Householder)."""
    first, *rest = direction
    side = 1.0 if len(rest) < 2 else jnp.where(first < 0, -1.0, 1.0)
    lean = dot(rest, across)
    if len(rest) < 2:
        others = [first * offset for offset in across]
    else:
        scaled = lean / (1 + side * first)
        others = [offset - x * scaled for x, offset in zip(rest, across, strict=True)]
    return [x * along + offset for x, offset in zip(direction, [_times(-side, lean), *others], strict=True)]


def _collect(terms: Iterable[tuple[Monomial, Value]]) -> Polynomial:
    collected: dict[Monomial, Value] = {}
    for monomial, value in terms:
        collected[monomial] = _plus(collected.get(monomial, 0), value)
    return Polynomial(collected)


# Plain zeros and ones are folded away here, since every operation that is traced must be compiled.
def _plus(a: Value, b: Value) -> Value:
    return b if is_plain(a, 0) else a if is_plain(b, 0) else a + b


def _times(a: Value, b: Value) -> Value:
    return (
        0.0 if is_plain(a, 0) or is_plain(b, 0) else b if is_plain(a, 1) else a if is_plain(b, 1) else a * b
    )
