"""Polynomials in the noise of a trial, with a coefficient for each trial.

Running an observer on these in place of numbers gives its estimates as linear forms and its log weights
as quadratic ones, which is all that the integrators need to know of it.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import TypeAlias, cast

import jax

from cuefit.errors import InputError
from cuefit.parameters import Value, is_plain
from cuefit.values import plus, times

Monomial: TypeAlias = tuple[int, ...]  # the numbers of its variables, in order: (0, 0, 1) is v₀²·v₁


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Polynomial:
    terms: Mapping[Monomial, Value]
    __array_ufunc__ = None  # so that NumPy leaves arithmetic with a polynomial to the polynomial

    @staticmethod
    def of(value: "Value | Polynomial") -> "Polynomial":
        if isinstance(value, Polynomial):
            return value
        return Polynomial({} if is_plain(value, 0) else {(): value})

    @staticmethod
    def up_to(degree: int, value: "Value | Polynomial") -> "Polynomial":
        """Refuse higher terms, which the integrators would leave out."""
        polynomial = Polynomial.of(value)
        if max(map(len, polynomial.terms), default=0) > degree:
            raise InputError(
                "This observer says that it is Gaussian, but its estimates are not linear in the noise, or"
                " its log weights not quadratic. Take `gaussian = True` out of its class."
            )
        return polynomial

    def coefficient(self, *variables: int) -> Value:
        return self.terms.get(variables, 0.0)

    def __call__(self, values: Sequence[Value] | Mapping[int, Value]) -> Value:
        """Its value at numbers, or at other polynomials. Nesting the products keeps them few."""
        inner: dict[int, dict[Monomial, Value]] = {}
        for monomial, value in self.terms.items():
            if monomial:
                inner.setdefault(monomial[0], {})[monomial[1:]] = value
        parts = [times(Polynomial(terms)(values), values[variable]) for variable, terms in inner.items()]
        return reduce(plus, parts, self.coefficient())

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

    def __add__(self, other: "Value | Polynomial") -> "Polynomial":
        return _collect([*self.terms.items(), *Polynomial.of(other).terms.items()])

    def __mul__(self, other: "Value | Polynomial") -> "Polynomial":
        pairs = [(a, b) for a in self.terms.items() for b in Polynomial.of(other).terms.items()]
        return _collect((tuple(sorted(a[0] + b[0])), times(a[1], b[1])) for a, b in pairs)

    def __sub__(self, other: "Value | Polynomial") -> "Polynomial":
        return self + Polynomial.of(other) * -1

    def __rsub__(self, other: "Value | Polynomial") -> "Polynomial":
        return (self * -1).__add__(other)

    def __truediv__(self, number: Value) -> "Polynomial":
        return self.__mul__(1 / number)

    def __pow__(self, power: int) -> "Polynomial":
        return reduce(Polynomial.__mul__, [self] * power)

    __radd__ = __add__
    __rmul__ = __mul__


def variable(number: int) -> Value:
    """Give a polynomial that passes for a value, so that arithmetic written for values runs on it."""
    return cast(Value, Polynomial({(number,): 1.0}))


def _collect(terms: Iterable[tuple[Monomial, Value]]) -> Polynomial:
    collected: dict[Monomial, Value] = {}
    for monomial, value in terms:
        collected[monomial] = plus(collected.get(monomial, 0), value)
    return Polynomial(collected)
