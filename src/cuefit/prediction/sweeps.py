"""The psychometric functions that a design has: what runs along each, and what is held still."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np
import pandas as pd

from cuefit.binding.binding import Binding
from cuefit.circle import mean_angle, wrapped
from cuefit.engines.cases import Cases, Group, Origins, arrange
from cuefit.engines.engine import Engine
from cuefit.engines.select import engine_for
from cuefit.parameters import Signal
from cuefit.prediction.levels import ANSWER, CUES, MOST_LEVELS, TESTED, Labels, condition_labels
from cuefit.tasks import answer_columns
from cuefit.tasks.psychometric import Psychometric
from cuefit.tasks.task import Answer
from cuefit.trials.distinct import distinct_columns
from cuefit.trials.names import of_kind
from cuefit.wording import grouped, listed

MOST_CURVES = 2 * MOST_LEVELS  # of one answer and one set of cues
ANSWER_ROWS = len(Answer._fields) + 1  # which follow the stimuli in a case, and begin with its target


@dataclass(frozen=True)
class Axis:
    """A way through the stimuli. The value along it is `weights` times the stimuli."""

    name: str
    weights: np.ndarray
    direction: np.ndarray


@dataclass(frozen=True)
class Sweep:
    """One curve. Its stimuli are `middle` + u × `reach`, and the data lie between u = −1 and 1."""

    column: str
    shape: Psychometric
    labels: Labels
    row: int  # a trial that has its conditions
    case: Group  # that trial, with the curve's answer
    axis: Axis
    columns: tuple[str, ...]  # of the stimuli
    middle: np.ndarray  # on the scale of encoding
    reach: np.ndarray
    logged: np.ndarray

    def stimuli(self, u: np.ndarray) -> np.ndarray:
        """Give the stimuli (..., columns) in the user's units."""
        encoded = self.middle + np.where(self.reach == 0, 0, u[..., None]) * self.reach
        return np.asarray(np.where(self.logged, np.exp(np.where(self.logged, encoded, 0)), encoded))

    def value(self, u: np.ndarray) -> np.ndarray:
        used = self.axis.weights != 0
        return np.asarray(self.stimuli(u)[..., used] @ self.axis.weights[used])


def sweeps_of(engine: Engine, arranged: tuple[Cases, Origins] | None = None) -> list[Sweep]:
    """Find every curve, from the cases if they are `arranged`."""
    binding, trials, defined = engine.binding, engine.binding.trials, engine.binding.definitions
    by_stimulus = of_kind([name for by in defined.split_by.values() for name in by], "stim", "test")
    # What another learner expects of a trial depends on its stimuli, which therefore cannot be moved.
    if (binding.setup.observer.learns and not binding.setup.observer.judges_order) or by_stimulus:
        return []
    sweeps: list[Sweep] = []
    separate, arranged = replace(binding.setup, joint=False), None if binding.setup.joint else arranged
    for column, task in answer_columns(trials.table.columns).items():
        shape = task.psychometric(trials, column)
        if not shape or not (is_counted := trials.table[column].to_numpy() == shape.answer).any():
            continue
        cases, origins = arranged = arranged or arrange(separate, trials, engine.contexts, engine.signature)
        mine, start = origins.columns == column, 0
        example = origins.cases[mine & is_counted[origins.trials]][0]
        answer = np.hstack([group.data[-ANSWER_ROWS:] for group in cases.groups])[:, example]
        for group in cases.groups:
            inside = mine & (origins.cases >= start) & (origins.cases < start + group.data.shape[1])
            own, rows = group.take(origins.cases[inside] - start), origins.trials[inside]
            targets, start = own.data[-ANSWER_ROWS].copy(), start + group.data.shape[1]
            own.data[1 - ANSWER_ROWS :] = answer[1:, None]
            for target in np.unique(targets):
                chosen = targets == target
                sweeps += _along(binding, column, shape, own.take(chosen), rows[chosen])
    return sweeps


def _along(
    binding: Binding, column: str, shape: Psychometric, group: Group, rows: np.ndarray
) -> Iterator[Sweep]:
    """Yield the curves of trials that have the same cues, and ask about the same one."""
    setup, signature, (task,) = binding.setup, group.signature, group.signature.tasks
    shown = {"stim": signature.present, "test": signature.tested}
    columns = {f"{interval}_{signal.name}": signal for interval, own in shown.items() for signal in own}
    logged = np.array([signal.dimension in setup.log_dimensions for signal in columns.values()])
    values, target = group.data[:-ANSWER_ROWS], setup.signals[int(group.data[-ANSWER_ROWS, 0])]
    if setup.period:  # each trial's angles are laid out on a line, the short way round
        lead = wrapped(values[0], setup.period, mean_angle(values[0], setup.period))
        values = wrapped(values, setup.period, lead)
    if task.judges:
        axes = _of_judgement(columns, values)
    else:
        axes = _of_choice(columns, values, target, bool(task.subject(column) or setup.judged_cue))
    if not (ways := [(axis, _held(axis, values)) for axis in axes if np.ptp(axis.weights @ values)]):
        return
    condition, labels = condition_labels(binding, of_kind(binding.definitions.used_columns, "condition"))
    splits = [distinct_columns(np.vstack([held, condition[rows]]))[1] for _, held in ways]
    (axis, held), curve = min(zip(ways, splits, strict=True), key=lambda way: way[1].max())
    if roves := task.judges or curve.max() >= MOST_LEVELS:  # then the other stimuli are held at their mean
        held = np.average(held, 1, binding.trials.counts[rows])[:, None] + 0 * held
        curve = np.unique(condition[rows], return_inverse=True)[1]
    along, cues = axis.weights @ values, ["+".join(signal.name for signal in own) for own in shown.values()]
    middle, reach = (along.max() + along.min()) / 2 * axis.direction, np.ptp(along) / 2 * axis.direction
    examples = np.unique(curve, return_index=True)[1]
    if setup.observer.learns:  # a read-out has a value only if it is the same on the earliest and the latest
        in_time = np.lexsort((rows, curve))
        last = np.append(np.flatnonzero(np.diff(curve[in_time])), len(rows) - 1)
        examples = np.append(in_time[np.append(0, last[:-1] + 1)], in_time[last])
    for first in examples if curve.max() < MOST_CURVES else ():
        own = {ANSWER: column, CUES: cues[0], TESTED: cues[1], **labels[condition[rows[first]]]}
        case, stimuli = group.take(np.array([first])), held[:, first] + middle
        sweep = Sweep(column, shape, own, rows[first], case, axis, tuple(columns), stimuli, reach, logged)
        yield sweep if roves else replace(sweep, labels=own | _held_labels(sweep))


def _of_choice(
    columns: Mapping[str, Signal], values: np.ndarray, target: Signal, is_named: bool
) -> Iterator[Axis]:
    """Yield the ways in which the judged interval might have been varied: all its cues together, or one."""
    names, unit, tests = np.array([*columns]), np.eye(len(columns)), of_kind(columns, "test")
    movable = np.array(
        [x in (tests or columns) and columns[x].dimension == target.dimension for x in columns]
    )
    judged = movable & [signal == target for signal in columns.values()]
    if movable.sum() > 1 and is_named and judged.any():
        yield Axis(names[judged][0], 1.0 * judged, 1.0 * movable)
    elif movable.sum() > 1:
        yield Axis(f"the mean of {listed(names[movable])}", movable / movable.sum(), 1.0 * movable)
    for index in np.flatnonzero(judged if np.ptp(values[judged], axis=1).any() else movable):
        yield Axis(names[index], unit[index], unit[index])


def _of_judgement(columns: Mapping[str, Signal], values: np.ndarray) -> Iterator[Axis]:
    """Yield the one offset that varies, or the one conflict between two cues, signed as the moving cue."""
    names, unit, axes = [*columns], np.eye(len(columns)), []
    for own in grouped((signal.dimension, at) for at, signal in enumerate(columns.values())).values():
        if len(own) == 1:
            axes.append(Axis(names[own[0]], unit[own[0]], unit[own[0]]))
        elif len(own) == 2:
            first, second = own if np.ptp(values[own[1]]) else own[::-1]
            weights = unit[second] - unit[first]
            direction = weights / 2 if np.ptp(values[first]) else unit[second]
            axes.append(Axis(f"{names[second]} − {names[first]}", weights, direction))
    if len(varied := [axis for axis in axes if np.ptp(axis.weights @ values)]) == 1:
        yield from varied


def _held(axis: Axis, values: np.ndarray) -> np.ndarray:
    """Give the stimuli where the axis is at 0, to ten digits, so that 0.3 − 0.2 and 0.2 − 0.1 are equal."""
    held = values - np.outer(axis.direction, axis.weights @ values)
    return np.asarray(held.round(10 - int(np.ceil(np.log10(abs(values).max())))))


def _held_labels(sweep: Sweep) -> Labels:
    """Name the stimuli that stay still, and the conflicts between any that move together."""
    values, moving = sweep.stimuli(np.zeros(())), np.flatnonzero(sweep.reach)
    held = {name: values[index] for index, name in enumerate(sweep.columns) if index not in moving}
    first, combine = moving[0], "/" if sweep.logged[moving[0]] else "-"
    for index in moving[1:]:
        gap = round((sweep.middle[index] - sweep.middle[first]) / sweep.reach[first], 9) * sweep.reach[first]
        held[f"{sweep.columns[index]}{combine}{sweep.columns[first]}"] = (
            np.exp(gap) if combine == "/" else gap
        )
    return {name: f"{value + 0:.6g}" for name, value in held.items()}


class Curves:
    """The probability of each curve's answer, by the compiled code that the likelihood uses."""

    def __init__(self, engine: Engine, sweeps: Sequence[Sweep]) -> None:
        self.engine, self.sweeps, binding = engine, sweeps, engine.binding
        self.depth = engine.first_trusted + 1
        self._follows_stimuli = bool(of_kind(binding.definitions.used_columns, "stim", "test"))

    def at(self, points: np.ndarray, which: np.ndarray, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give log probabilities (points, curves, nodes) and their gradients (points, parameters, ...)."""
        sweeps, engine, groups = [self.sweeps[at] for at in which], self.engine, []
        for signature, run in groupby(sweeps, lambda sweep: sweep.case.signature):
            own = list(run)
            data = np.hstack([sweep.case.data for sweep in own]).repeat(len(nodes), axis=1)
            data[:-ANSWER_ROWS] = np.hstack([x.middle[:, None] + x.reach[:, None] * nodes for x in own])
            contexts = np.hstack([sweep.case.contexts for sweep in own]).repeat(len(nodes), axis=1)
            groups.append(Group(signature, data, contexts))
        cases = Cases(groups, np.ones(len(which) * len(nodes)))
        if self._follows_stimuli:
            engine, cases = self._bound_afresh(sweeps, nodes, cases)
        logs, gradients = engine.scores(points, cases, self.depth)
        return logs.reshape(-1, len(which), len(nodes)), gradients.reshape(
            *points.shape, len(which), len(nodes)
        )

    def _bound_afresh(self, sweeps: Sequence[Sweep], nodes: np.ndarray, cases: Cases) -> tuple[Engine, Cases]:
        """Add the nodes to the trials, with no weight, for parameters that are formulas of a stimulus."""
        model, trials = self.engine.binding.model, self.engine.binding.trials
        parts = [trials.table.assign(count=trials.counts)]
        for sweep in sweeps:
            stimuli = dict(zip(sweep.columns, sweep.stimuli(nodes).T, strict=True))
            parts.append(parts[0].take([sweep.row] * len(nodes)).assign(count=0.0, **stimuli))
        engine = engine_for(Binding(model, trials.imagined(pd.concat(parts))))
        contexts = cases.split(engine.contexts[:, len(trials.table) :].T)
        groups = [
            x._replace(contexts=own.T[: len(x.contexts)])
            for x, own in zip(cases.groups, contexts, strict=True)
        ]
        return engine, replace(cases, groups=groups)
