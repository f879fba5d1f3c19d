"""Formulas over columns and parameters. They are parsed and walked, never run as Python."""

import ast
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from cuefit.errors import InputError, unknown

MOST_CHARACTERS = 2000
MOST_PARTS = 300

LEVEL = re.compile(r"\b\w+\[[^\[\]]*\]")  # one level of a parameter: sigma_visual[noise=2]


def _comparing(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    return lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, compare(a, b))


OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Eq: _comparing(operator.eq),
    ast.NotEq: _comparing(operator.ne),
    ast.Lt: _comparing(operator.lt),
    ast.LtE: _comparing(operator.le),
    ast.Gt: _comparing(operator.gt),
    ast.GtE: _comparing(operator.ge),
}
FUNCTIONS: dict[str, tuple[int, Callable[..., Any]]] = {
    "sqrt": (1, np.sqrt),
    "exp": (1, np.exp),
    "log": (1, np.log),
    "tanh": (1, np.tanh),
    "logistic": (1, lambda x: (1 + np.tanh(x / 2)) / 2),
    "abs": (1, np.absolute),
    "min": (2, np.minimum),
    "max": (2, np.maximum),
    "where": (3, lambda test, yes, no: np.where(np.isnan(test), np.nan, np.where(test != 0, yes, no))),
    "fill": (2, lambda x, otherwise: np.where(np.isnan(x), otherwise, x)),
}

Evaluate = Callable[[Mapping[str, Any]], Any]


@dataclass(frozen=True)
class Formula:
    """`names` are what it reads: parameters, columns, `present(cue)`, and tests such as `task='a'`."""

    text: str
    names: tuple[str, ...]
    evaluate: Evaluate


@lru_cache(maxsize=1024)
def parse(text: str) -> Formula:
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"A formula has {len(text):,} characters, and the limit is {MOST_CHARACTERS:,}.")
    levels: dict[str, str] = {}
    names: list[str] = []

    def hide(level: re.Match[str]) -> str:
        levels[f"_level{len(levels)}_"] = level[0]
        return f"_level{len(levels) - 1}_"

    def read(name: str) -> Evaluate:
        names.append(name)
        return operator.itemgetter(name)

    def apply(function: Callable[..., Any], *parts: ast.expr) -> Evaluate:
        arguments = [build(part) for part in parts]
        return lambda values: function(*(argument(values) for argument in arguments))

    def build(node: ast.expr) -> Evaluate:
        match node:
            case ast.Constant(int() | float() as number):
                value = np.float64(number)
                return lambda _: value
            case ast.Name("NA"):
                return lambda _: np.float64("nan")
            case ast.Name(name):
                return read(levels.get(name, name))
            case ast.Call(ast.Name("present"), [ast.Name(cue)], []):
                return read(f"present({cue})")
            case ast.Compare(ast.Name(column), [ast.Eq()], [ast.Constant(str() as word)]):
                return read(f"{column}=={word}")
            case ast.Compare(left, [ast.NotEq()], [ast.Constant(str()) as right]):
                return apply(lambda same: 1 - same, ast.Compare(left, [ast.Eq()], [right]))
            case ast.UnaryOp(op, operand) if type(op) in OPERATORS:
                return apply(OPERATORS[type(op)], operand)
            case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]) if type(op) in OPERATORS:
                return apply(OPERATORS[type(op)], left, right)
            case ast.Call(ast.Name(name), arguments, []) if name != "present":
                if name not in FUNCTIONS:
                    raise unknown("function", name, [*FUNCTIONS, "present"])
                count, function = FUNCTIONS[name]
                if len(arguments) != count:
                    raise InputError(f'Formula "{text}": {name} takes {count}, not {len(arguments)}, values.')
                return apply(function, *arguments)
        hint = "Write powers as **." if "^" in text else "Use numbers, names, + - * / ** and functions."
        raise InputError(f'Formula "{text}": "{ast.unparse(node)}" is not allowed. {hint}')

    try:
        if "#" in text:  # Python would drop the rest as a comment
            raise SyntaxError
        tree = ast.parse(LEVEL.sub(hide, " ".join(text.split())), mode="eval").body
        if (parts := sum(isinstance(node, ast.expr) for node in ast.walk(tree))) > MOST_PARTS:
            raise InputError(f"A formula has {parts} parts, and the limit is {MOST_PARTS}.")
        evaluate = build(tree)
    except InputError:
        raise
    except (SyntaxError, ValueError, OverflowError, RecursionError, MemoryError):
        raise InputError(f'"{text}" is neither a number nor a formula, such as "base * 2".') from None
    return Formula(text, tuple(dict.fromkeys(names)), evaluate)
