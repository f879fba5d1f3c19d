"""The general engine, for any percept of any noise: a sum over cells of each trial's noise.

The noise is split into a node of a quasi-random rule and a small normal cell about it. Sigma points (Julier &
Uhlmann 1997) give the moments of the percept in each cell. That is exact where the percept is linear, and
the cells shrink as the nodes grow.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.engines import normal
from cuefit.engines.cells import ball_variance, component, conditions, given_reports, reported, sigma_points
from cuefit.engines.nodes import expectation, node_count, rule
from cuefit.engines.quadrature import Quadrature
from cuefit.engines.signature import Trial
from cuefit.engines.wrapping import unbroken
from cuefit.engines.xla import split_at_thresholds
from cuefit.errors import InputError
from cuefit.observers.rules import Threshold
from cuefit.observers.scene import Beliefs, Scene
from cuefit.parameters import Value
from cuefit.values import turned

FINER = 2  # doublings of the nodes, over those of the Gaussian engine at the same depth
MOST_THRESHOLDS = 4
NARROWEST = 1e-6  # SD of a component, as a share of the percept's
PROBES, PROBE_WIDTH = 24, 1.4  # points at which its shape is judged, and how widely they are spread


class Frame(NamedTuple):
    """How a trial's noise is cut into cells, and what its percepts are measured against."""

    is_ridge: Value  # whether the percept is linear across the first axis, which then alone needs nodes
    direction: list[Value]  # of the first axis
    variances: list[Value]  # of a cell, along each axis
    origins: list[Value]  # a typical percept for each report, so that variances keep their digits
    least: Value  # variance of a percept


class General(Quadrature):
    method = "likelihoods were sums over small normal cells of the sensory noise"
    strictness, values_from = 3, 6

    @staticmethod
    def log_integral(trial: Trial, depth: Value) -> Value:
        frame = _frame(trial, depth + FINER)
        size = len(frame.direction)
        return normal.floored_log(expectation(_in_cell, (trial, frame), size, depth + FINER, _both_rules))


def _both_rules(dimensions: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Give a rule for a line and one for all the dimensions side by side, each with its weights."""
    return np.column_stack([*rule(1, count), *rule(dimensions, count)]), np.ones(count)


def _in_cell(terms: tuple[Trial, Frame], row: Sequence[Value], _: Value) -> Value:
    """Give the probability that the noise lies in one cell, and leads to the answers."""
    (trial, frame), (on_line, line_weight, *node, weight) = terms, row
    frame, (offsets, weights) = jax.lax.stop_gradient(frame), sigma_points(len(node))
    node[0], weight = (
        jnp.where(frame.is_ridge, on_line, node[0]),
        jnp.where(frame.is_ridge, line_weight, weight),
    )
    (scene, reports, verdict), period = trial.unpack(), trial.signature.setup.period
    along, *across = (
        jnp.sqrt(1 - variance) * x + jnp.sqrt(variance) * offset
        for x, offset, variance in zip(node, offsets, frame.variances, strict=True)
    )

    def cell_mean(value: Value) -> Value:
        return (weights * value).sum(axis=0) if jnp.ndim(value) > 1 else value

    total: Value = jnp.zeros_like(frame.least)
    for beliefs, thresholds in _branches(scene, turned(frame.direction, along, across)):
        for option in trial.signature.setup.rule.exact_options(beliefs):
            percepts = [
                unbroken(reported(report, option, beliefs), period) - x
                for report, x in zip(reports, frame.origins, strict=True)
            ]
            given = [*thresholds, *conditions(option, beliefs, verdict)]
            mass, moments = component(cell_mean, percepts, given, frame.least)
            total += mass * jnp.exp(given_reports(reports, frame.origins, moments, frame.least, period)[0])
    return weight * total


def _frame(trial: Trial, depth: Value) -> Frame:
    """Turn the first axis to the direction in which the percept bends most, which is often the only one.

    That is the leading eigenvector of the covariance of its gradient (Constantine 2015).
    """
    scene, reports, _ = jax.lax.stop_gradient(trial).unpack()
    size = len(scene.sources)

    def outputs(draws: Sequence[Value]) -> jax.Array:
        """Give the percepts, and then all else that the answers turn on, on each branch."""
        rows: list[Value] = []
        for beliefs, thresholds in _branches(scene, draws):
            options = trial.signature.setup.rule.options(beliefs, sharpness=1.0)
            rows += [reported(report, option, beliefs) for option in options for report in reports]
            rows += [(weight - beliefs.log_weights[0]) ** 2 for weight in beliefs.log_weights[1:]]
            rows += [margin**2 for (margin,) in thresholds]
        return jnp.stack(jnp.broadcast_arrays(*rows, draws[0] + trial.data[0] * 0))

    probes = list(PROBE_WIDTH * rule(size, PROBES)[0].T[..., None])
    values, linear = jax.linearize(outputs, probes)
    spreads = values.var(axis=1)
    gradients = jax.vmap(linear)(list(np.eye(size)[..., None, None] * np.ones((PROBES, 1))))
    bends = (gradients - gradients.mean(axis=2, keepdims=True)) / jnp.sqrt(spreads[:, None] + 1e-100)
    strengths, axes = jnp.linalg.eigh(jnp.einsum("ivpt,jvpt->tij", bends, bends))
    is_ridge, count = strengths[:, :-1].sum(axis=1) < 1e-12, node_count(size, depth)
    # These are the least variances at which cells bridge the gaps between the nodes.
    slab, ball = jnp.minimum(140 / count / count, 0.7), ball_variance(size, depth)
    return Frame(
        is_ridge,
        list(axes[..., -1].T * jnp.where(axes[:, 0, -1] < 0, -1, 1)),
        [jnp.where(is_ridge, slab, ball), *[jnp.where(is_ridge, 1.0, ball)] * (size - 1)],
        list(values[: len(reports)].mean(axis=1)),
        NARROWEST**2 * spreads[: len(reports)].sum(axis=0) + 1e-100,
    )


def _branches(scene: Scene, draws: Sequence[Value]) -> Iterator[tuple[Beliefs, list[Threshold]]]:
    """Follow each side of any comparison in the observer's code, since on nodes a jump has no gradient."""
    beliefs = scene.infer(draws).settled()
    count, follow = split_at_thresholds(lambda draws: scene.infer(draws).settled()[:2], draws)
    if count > MOST_THRESHOLDS:
        raise InputError(
            f"This observer compares its measurements {count} times on a trial, and the limit is"
            f" {MOST_THRESHOLDS}. Use smooth gates, such as jax.nn.sigmoid, or minimum and maximum."
        )
    for sides in product((1, -1), repeat=count):
        (log_weights, estimates), margins = follow(sides) if count else (beliefs[:2], [])
        yield beliefs._replace(log_weights=log_weights, estimates=estimates), list(map(Threshold, margins))
