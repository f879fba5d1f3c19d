"""What an experimenter can know of a learner's state, from the answers so far.

The state is held as a normal distribution. Each trial gives the means and covariances of the next state and
the percepts, and each answer then corrects them. With a linear learner, continuous answers and no lapse,
that is the Kalman filter, and exact. Otherwise it is an assumed-density filter.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import jax
import jax.numpy as jnp

from cuefit.engines.gaussian.polynomial import Polynomial, variable
from cuefit.engines.lapses import log_origins
from cuefit.engines.moments import Moments, Triangle, surprise
from cuefit.engines.nodes import rule
from cuefit.engines.sequential.sequence import Trial, learner_of, scan, values_on, with_stimuli
from cuefit.engines.signature import Signature, target_of
from cuefit.observers.learner import Outlook
from cuefit.parameters import Signal, Value, Values
from cuefit.tasks.events import Report
from cuefit.values import dot

NODES, OPEN_NODES = 48, 384  # within a step that is not linear: with answers to fit, and without
TRACE = 1e-100
SHARPNESS = 4.0  # of the soft choice that stands in for a hard one, on the few nodes of one step

Outcomes: TypeAlias = Callable[
    [Sequence[Value]], list[tuple[Value, list[Value]]]
]  # draws -> (chance, values)


def track(signature: Signature, before: Any, table: jax.Array, trials: Trial) -> Any:
    """Filter a stretch of trials. `table` has shape (contexts, 2, parameters, tangents): values and slopes.

    Returns the last state and, for each trial, the values of the learner's forecast and the state's means
    and variances. All come as pairs of values and slopes.
    """

    def one(before: Any, trial: Trial) -> Any:
        values, slopes = map(list, table[trial.context])
        differentiated = jax.jvp(
            lambda state, parameters: _advance(signature, state, parameters, trial),
            (before[0], values),
            (before[1], slopes),
        )
        after, outputs = zip(*differentiated, strict=True)
        return after, outputs

    few_nodes = learner_of(signature).gaussian or bool(signature.tasks)
    return (scan if few_nodes else jax.lax.scan)(one, before, trials)


def _advance(signature: Signature, before: Moments, parameters: Sequence[Value], trial: Trial) -> Any:
    learner, p, zero = (
        learner_of(signature),
        values_on(signature, parameters, trial),
        jnp.zeros_like(before.means[0]),
    )
    start = learner.initial(p, signature.setup.cues)
    names, count = list(start), len(start)
    state = Moments(
        [jnp.where(trial.fresh, start[name], mean) for name, mean in zip(names, before.means, strict=True)],
        [[jnp.where(trial.fresh, 0.0, x) for x in row] for row in before.covariance],
    )

    def expect(stimuli: dict[Signal, Value]) -> Moments:
        outcomes, size = _outcomes(signature, p, names, state, stimuli), count + len(stimuli)
        moments = (
            _exact_moments(outcomes, size)
            if learner.gaussian
            else _summed_moments(outcomes, size, NODES if signature.tasks else OPEN_NODES, zero)
        )
        return Moments(*jax.tree.map(lambda x: x + zero, tuple(moments)))

    joint = with_stimuli(signature, trial, expect)
    percepts = slice(count, count + len(signature.present))
    outlook = Outlook(
        dict(zip(names, state.means, strict=True)),
        state.covariance,
        joint.means[percepts],
        _cholesky([row[percepts] for row in joint.covariance[percepts]]),
    )
    joint = _after_answers(signature, p, names, joint, trial.extra)
    variances = {name: row[-1] for name, row in zip(names, state.covariance, strict=True)}
    outputs = learner.forecast.values(outlook, signature.present), outlook.state_means, variances
    return Moments(joint.means[:count], joint.covariance[:count]), outputs


def _outcomes(
    signature: Signature, p: Values, names: Sequence[str], state: Moments, stimuli: dict[Signal, Value]
) -> Outcomes:
    """The values are the next state, the percepts and, if that is asked, the chance of "same"."""
    decision, factor = signature.setup.rule, _cholesky(state.covariance)

    def outcomes(draws: Sequence[Value]) -> list[tuple[Value, list[Value]]]:
        now = [mean + dot(row, draws[: len(row)]) for mean, row in zip(state.means, factor, strict=True)]
        step = learner_of(signature).step(
            p, signature.setup.cues, dict(zip(names, now, strict=True)), stimuli, draws[len(names) :]
        )
        beliefs, judged = step.beliefs, any(task.judges for task in signature.tasks)
        rows = [
            *([after[name] for after in step.states] for name in names),
            *([each.get(signal, 0.0) for each in beliefs.estimates] for signal in signature.present),
        ]
        return [
            (option.chance, [*map(option.blend, rows), *([option.same] if judged else [])])
            for option in decision.options(beliefs, SHARPNESS)
        ]

    return outcomes


def _exact_moments(outcomes: Outcomes, size: int) -> Moments:
    ((_, values),) = outcomes([variable(number) for number in range(size)])
    forms = [Polynomial.up_to(1, value) for value in values]
    slopes = [[form.coefficient(number) for number in range(size)] for form in forms]
    covariance = [[dot(row, other) for other in slopes[: i + 1]] for i, row in enumerate(slopes)]
    return Moments([form.coefficient() for form in forms], covariance)


def _summed_moments(outcomes: Outcomes, size: int, count: int, zero: Value) -> Moments:
    """The first axis runs over `count` nodes."""
    nodes, weights = rule(size, count)
    chances, values = zip(*outcomes(list(nodes.T[..., None])), strict=True)
    chances = tuple(chance * weights[:, None] + zero for chance in chances)
    means: list[Value] = [
        jnp.asarray(dot(chances, each) + 0 * chances[0]).sum(axis=0) for each in zip(*values, strict=True)
    ]
    gaps = [[value - mean for value in each] for mean, *each in zip(means, *values, strict=True)]
    weighted = [[chance * gap for chance, gap in zip(chances, each, strict=True)] for each in gaps]
    return Moments(
        means,
        [[jnp.sum(dot(row, other), axis=0) for other in gaps[: i + 1]] for i, row in enumerate(weighted)],
    )


def filled(size: int, value: Value) -> Moments:
    return Moments([value] * size, [[value] * (i + 1) for i in range(size)])


def _after_answers(
    signature: Signature, p: Values, names: Sequence[str], joint: Moments, answers: Any
) -> Moments:
    """Each of `answers` is whether it was given, the `Answer`, and the log probability of a guess."""
    seen = learner_of(signature).per_motor_error(p)
    slip = [seen.get(name, 0.0) for name in names] + [0.0] * (len(joint.means) - len(names))
    joint = joint.updated(slip, 0.0, -(p.motor_sd**2)) if seen else joint
    for task, (given, answer, log_guess) in zip(signature.tasks, answers, strict=True):
        event = task.event(p, target_of(signature, answer), answer)
        if isinstance(event, Report):
            shares, places = (
                list(event.target.values()),
                slice(len(names), len(names) + len(signature.present)),
            )
            motor = 0.0 if event.motor_sd is None else event.motor_sd**2
            columns = [joint.column(j) for j in range(places.start, places.stop)]
            column = [dot([*shares, g], [*row, motor]) for g, *row in zip(slip, *columns, strict=True)]
            variance = jnp.where(given, dot(shares, column[places]) + motor, 1.0)
            unlapsed, lapsed = log_origins(task, answer, log_guess, p.lapse, p.get("pile_rate", default=0))
            own = surprise(event, dot(shares, joint.means[places]), variance)
            share = jax.nn.sigmoid(unlapsed - lapsed + own.log_probability)  # that it was no lapse
            score: Value
            curvature: Value
            score, curvature = share * own.score, share * (own.curvature - (1 - share) * own.score**2)
        else:  # regression on a yes or no gives the exact mean
            assert event.same is not None
            column, chance = joint.column(len(slip) - 1), (1 - p.lapse) * joint.means[-1] + p.lapse / 2
            scale = (1 - p.lapse) / (chance * (1 - chance) + 1e-3)
            score, curvature = scale * (event.same - chance), scale * (1 - p.lapse)
        joint = joint.updated(column, jnp.where(given, score, 0.0), jnp.where(given, curvature, 0.0))
    return joint


def _cholesky(matrix: Triangle) -> Triangle:
    """It may be singular, as when one error moves two states. A trace of noise keeps the slopes finite."""
    factor: Triangle = []
    for i, row in enumerate(matrix):
        entries: list[Value] = []
        for j in range(i):
            entries.append((row[j] - dot(entries, factor[j][:j])) / (factor[j][j] + TRACE))
        rest = row[i] - dot(entries, entries)
        factor.append(
            [*entries, jnp.sqrt(jnp.where(rest > 1e-13 * jnp.abs(row[i]), rest, 0) + TRACE**2) - TRACE]
        )
    return factor
