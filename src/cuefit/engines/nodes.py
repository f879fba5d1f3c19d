"""Quasi-Monte Carlo integrals over normal noise, on Kronecker and Korobov lattices (Sloan & Joe 1994).

Each depth has twice the nodes of the last.
"""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, TypeAlias, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from scipy.special import ndtri

from cuefit.kronecker import golden_steps
from cuefit.parameters import Value

FINEST, MOST_DOUBLINGS = 10, 12  # the depth of error control, and of the table of nodes

Tree = TypeVar("Tree")
Rule: TypeAlias = Callable[[int, int], tuple[np.ndarray, np.ndarray]]
# (terms, the coordinates of one node, sharpness) -> a value for each trial
Integrand: TypeAlias = Callable[[Any, Sequence[Value], Value], Value]


def rule(dimensions: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Nodes (size, dimensions) and their weights, exact for polynomials up to the third degree.

    The nodes fill a cube evenly, and are mapped to a normal that is wider than the standard one. The
    weights then fall smoothly to zero at the cube's faces, so sums of smooth functions converge quickly.
    """
    width = min(0.8 + 0.45 * np.log2(size) / dimensions, 3.5)
    many = dimensions >= 4 and size >= 96  # where a lattice that was searched for does several times better
    steps = _lattice(dimensions, size) if many else np.array([1 / size, *golden_steps(dimensions - 1)])
    cube = ((np.arange(size // 2)[:, None] + 0.5) * steps + 0.5) % 1
    half = width * ndtri(cube)
    nodes = np.concatenate([half, -half])
    weights = np.exp((nodes**2).sum(axis=1) * (width**-2 - 1) / 2)
    weights /= weights.sum()
    spread = np.linalg.cholesky(nodes.T @ (weights[:, None] * nodes))
    return np.linalg.solve(spread, nodes.T).T, weights


def expectation(integrand: Integrand, terms: Any, dimensions: int, depth: Value, nodes: Rule = rule) -> Value:
    """The mean of `integrand` over standard normal coordinates.

    `terms` is a tree of all that it reads, with a value for each trial. The depth is a run-time value, so
    one compilation serves every accuracy.
    """
    if dimensions == 0:
        return integrand(terms, [], _sharpness(0, depth))
    shape = jnp.broadcast_shapes(*map(jnp.shape, jax.tree.leaves(terms)))
    terms = jax.tree.map(lambda leaf: jnp.broadcast_to(leaf, shape).astype(float), terms)
    return _expectation(integrand, dimensions, nodes, terms, depth)


def rounding(dimensions: int, depth: Value) -> Value:
    """How far, in SDs, the edge of a region of choice is eased, so that the nodes can follow it."""
    return jnp.exp2(-depth * (2, 1, 0.5)[min(dimensions, 2)]) / 2


def _sharpness(dimensions: int, depth: Value) -> Value:
    """The steepest soft threshold that the nodes can follow. It stands in for a hard one."""
    return 2 * jnp.exp2(depth * (2, 1, 0.6)[min(dimensions, 2)])


def sum_over_nodes(
    function: Callable[..., Any], like: Tree, dimensions: int, depth: Value, nodes: Rule = rule
) -> Tree:
    table, fewest = _table(nodes, dimensions), node_count(dimensions, 0)
    size, sharpness = node_count(dimensions, depth), _sharpness(dimensions, depth)

    def add(index: Value, total: Any) -> Any:
        weight, *node = jax.lax.dynamic_index_in_dim(table, index, keepdims=False)
        return jax.tree.map(lambda so_far, new: so_far + weight * new, total, function(node, sharpness))

    total: Tree = jax.lax.fori_loop(size - fewest, 2 * size - fewest, add, jax.tree.map(jnp.zeros_like, like))
    return total


@partial(jax.custom_vjp, nondiff_argnums=(0, 1, 2))
def _expectation(integrand: Integrand, dimensions: int, nodes: Rule, terms: Any, depth: Value) -> Value:
    like: Value = jax.tree.leaves(terms)[0]
    return sum_over_nodes(partial(integrand, terms), like, dimensions, depth, nodes)


def _with_gradient(integrand: Integrand, dimensions: int, nodes: Rule, terms: Any, depth: Value) -> Any:
    """Trials are independent, so their gradients can be summed along with their values, in the same pass."""

    def at(node: Sequence[Value], sharpness: Value) -> Any:
        value, pull_back = jax.vjp(lambda terms: integrand(terms, node, sharpness), terms)
        return value, pull_back(jnp.ones_like(value))[0]

    return sum_over_nodes(at, (jax.tree.leaves(terms)[0], terms), dimensions, depth, nodes)


_expectation.defvjp(
    _with_gradient, lambda _, __, ___, saved, up: (jax.tree.map(lambda x: x * up, saved), None)
)


def node_count(dimensions: int, depth: Value) -> Value:
    return 6 * min(dimensions, 4) * 2**depth


@cache
def _table(nodes: Rule, dimensions: int) -> np.ndarray:
    """The rules of all depths, end to end. Each row is a weight and its node."""
    rules = [nodes(dimensions, int(node_count(dimensions, depth))) for depth in range(MOST_DOUBLINGS + 1)]
    return np.concatenate([np.column_stack([weights, points]) for points, weights in rules])


def _lattice(dimensions: int, size: int) -> np.ndarray:
    """Powers of an odd number, over `size` (Korobov). Of some tries, it has the least worst-case error."""
    tries = np.unique(np.arange(1, 300_000 // size + 20) * 0.618034 % 1 * size // 4).astype(int) * 2 + 1
    powers = np.array([[pow(int(each), n, 2 * size) for n in range(dimensions)] for each in tries])
    places = np.arange(size) / size
    roughness = 1 + 14 * (places * places - places + 1 / 6)  # a Bernoulli polynomial
    errors = [
        roughness[np.outer(each, np.arange(size // 2 + 1)) % size].prod(axis=0).sum() for each in powers
    ]
    return np.asarray(powers[np.argmin(errors)] / size)
