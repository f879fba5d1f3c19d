"""An observer on a grid, bound to one participant's trials."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from math import log, sqrt
from typing import Any, NamedTuple, cast

import numpy as np

from cuefit.binding.binding import NO_POINT, Binding
from cuefit.binding.space import extent
from cuefit.dual import Dual, assembled, is_dual, plain
from cuefit.engines import latents
from cuefit.engines.cases import Cases, Group
from cuefit.engines.compiled import in_chunks
from cuefit.engines.engine import Engine, Shape
from cuefit.engines.grid import interpolated
from cuefit.engines.grid.lattice import FIRST_TRUSTED, MARGIN, Measured, expected, lattice
from cuefit.engines.grid.requirements import (
    believed_noise,
    distinct_conditions,
    reads_of_setting,
    reads_of_stimulus,
    settings,
)
from cuefit.engines.grid.sums import Sums
from cuefit.engines.grid.tables import Cells
from cuefit.engines.grid.tabulated import Interval, log_chance, log_difference, moments
from cuefit.engines.lapses import unlapsed_subsets, with_lapses
from cuefit.engines.normal import TINY
from cuefit.engines.percepts import decide, perceived
from cuefit.engines.signature import Signature, answers_in
from cuefit.errors import InputError, quoted
from cuefit.observers.encoding import believed_sd, true_mean, true_sd
from cuefit.observers.rules import belief
from cuefit.observers.shapes import FLATTENS
from cuefit.parameters import Signal, Value, Values
from cuefit.tasks import task_parameters
from cuefit.tasks.events import Report
from cuefit.tasks.task import Answer
from cuefit.trials.distinct import distinct_columns

MOST_SETTINGS = 200
DRAWING_DEPTH, DEEPEST_MOMENTS = 3, 5
CASES_AT_ONCE = 2000  # which bounds the memory


class Point(NamedTuple):
    """One set of free values."""

    free: Mapping[str, np.ndarray]
    table: Mapping[str, np.ndarray]  # each parameter in each context

    @property
    def has_tangents(self) -> bool:
        return any(is_dual(value) for value in self.free.values())


class Job(NamedTuple):
    """Cases of one batch that share their settings, and all of their answers but continuous reports."""

    batch: int
    rows: np.ndarray  # in the batch
    group: Group


class Grid(Engine):
    """Contexts that differ only in the true measurements share a setting, and so one table of beliefs."""

    method = "the observer's evidence and estimates were sums over a grid of sources"
    is_shaped = True
    first_trusted, strictness, cheap_gradient = FIRST_TRUSTED, MARGIN, False

    def __init__(self, binding: Binding) -> None:
        super().__init__(binding)
        self.defined = binding.definitions
        self.origin, self.unit = extent(self.setup, binding.trials, "")
        self._noise = {
            x: (
                reads_of_stimulus(self.defined, x),
                self.defined.steps.behind(believed_noise(self.defined, x)),
            )
            for x in self.setup.signals
        }
        self.settings = settings(binding)
        if self.settings.max() >= MOST_SETTINGS:
            raise InputError(
                f'"{binding.model.label}" needs a grid for each of {self.settings.max() + 1:,} values of'
                f" {quoted(reads_of_setting(self.defined))}, and the limit is {MOST_SETTINGS}."
                " Use fewer levels."
            )

    def point(self, position: np.ndarray, differentiate: bool = False) -> Point:
        free = self.binding.at(position, differentiate)
        known = self.binding.all_values(*free)
        return Point({name: known[name][0] for name in self.defined.free}, self.binding.parameters(*free))

    def scores(
        self, points: np.ndarray, cases: Cases, depths: np.ndarray | int
    ) -> tuple[np.ndarray, np.ndarray]:
        depths = np.max(depths)  # tables take most of the time, and one fine one costs less than several
        logs = np.empty((len(points), len(cases.weights)))
        tangents = np.zeros((*points.shape, len(cases.weights)))
        for number, own in enumerate(self._evaluate([self.point(x, True) for x in points], cases, depths)):
            logs[number] = plain(own)
            if is_dual(own):
                tangents[number, list(own.indices)] = own.tangents
        return logs, tangents

    def log_probabilities(self, point: np.ndarray, cases: Cases, depths: np.ndarray | int) -> np.ndarray:
        return np.asarray(next(self._evaluate([self.point(point)], cases, depths)))

    def lapse_scores(self, point: np.ndarray, cases: Cases, depth: int) -> np.ndarray:
        free, table = self.point(point)
        varied = Point(free, {**table, "lapse": Dual.of(table["lapse"], 0)})
        logs = next(self._evaluate([varied], cases, depth))
        assert is_dual(logs)
        return np.asarray(logs.tangents[0])

    def moments(self, shown: Group, depth: int) -> np.ndarray:
        point, present = self.point(NO_POINT), shown.signature.present
        outputs = np.empty((2 * len(present) + 1, shown.data.shape[1]))
        for rows in in_parts(self.settings[shown.contexts[0]]):
            measured = self.measured(point, part := shown.take(rows))
            cells = self.cells(point, part, [measured], min(depth, DEEPEST_MOMENTS), reach=7.0, merge=False)
            weights, beliefs = cells.weights(measured), cells.beliefs
            both = [moments(cells, weights, signal, bool(self.setup.log_dimensions)) for signal in present]
            common = expected(weights, cells.mean(belief(beliefs.log_weights, beliefs.common)))
            outputs[:, rows] = [*np.concatenate(np.swapaxes(both, 0, 1)), common]
        return outputs

    def draw(self, shown: Group, noise: Sequence[np.ndarray]) -> np.ndarray:
        """Each trial has sums of its own, so no lattice is needed."""
        point, present, shape = self.point(NO_POINT), shown.signature.present, noise[0].shape
        shown, noise = shown.take(np.indices(shape)[-1].ravel()), [draws.ravel() for draws in noise]
        outputs = np.empty((len(present) + 2, len(noise[0])))
        for rows in in_parts(self.settings[shown.contexts[0]]):
            cues = zip(present, self.measured(point, part := shown.take(rows)), noise, strict=False)
            x = {signal: cue.mean + cue.sd * draws[rows] for signal, cue, draws in cues}
            sums = self.sums(point, part.signature, part.contexts[0, 0], merge=False)
            beliefs = sums.beliefs(x, DRAWING_DEPTH, crossed=False)
            option = decide(self.setup.rule, beliefs, noise[-1][rows])
            outputs[:, rows] = np.broadcast_arrays(*perceived(option, beliefs, present))
        return outputs.reshape(-1, *shape)

    def latents(self, group: Group) -> np.ndarray:
        point, signature = self.point(NO_POINT), group.signature
        outputs = np.empty((1 + 2 * len(latents.latents_of(signature)), group.data.shape[1]))
        for rows in in_parts(distinct_columns(self.settings[group.contexts])[1]):
            part, tables = group.take(rows), []
            for at, view in latents.views(signature):
                shown = Group(view, part.data[at * len(signature.present) :], part.contexts[[at]])
                sums = self.sums(point, view, shown.contexts[0, 0], merge=False)
                tables.append(interpolated.Tabulated.of(sums, view.present, self.measured(point, shown)))
            inputs = [*(point.table[x][at] for at in part.contexts for x in signature.varying), *part.data]
            depth = latents.depth_for(signature)
            outputs[:, rows] = in_chunks(interpolated.kernel, signature, inputs, depth, tables)
        return outputs

    def shapes(self, point: np.ndarray) -> Iterator[Shape]:
        stimuli, at = self.setup.stimuli(self.binding.trials), self.point(point, differentiate=True)
        for row, condition in distinct_conditions(self.binding):
            signature = self.signature(self.setup.shown(~np.isnan(stimuli[:, row])))
            sums = self.sums(at, signature, self.contexts[0, row], merge=True)
            yield from (
                Shape(condition, *each) for each in sums.curves(np.nanmin(stimuli), np.nanmax(stimuli))
            )

    def _evaluate(
        self, points: Sequence[Point], cases: Cases, depths: np.ndarray | int
    ) -> Iterator[np.ndarray]:
        """Each case's log probability at each point. Jobs that can share a table of beliefs do."""
        batches = list(cases.batches(depths))
        shared: dict[Any, list[Job]] = defaultdict(list)
        for number, (group, depth, _) in enumerate(batches):
            signature = group.signature
            for rows in self._alike(group):
                settings = tuple(self.settings[group.contexts[:, rows[0]]])
                key = signature.present, signature.tested, signature.question, settings, depth
                shared[key].append(Job(number, rows, group.take(rows)))
        for point in points:
            if any(np.isnan(plain(value)).any() for value in point.table.values()):
                yield np.full(len(cases.weights), np.nan)
                continue
            pieces: list[list[Any]] = [[] for _ in batches]
            for (_, tested, _, _, depth), jobs in shared.items():
                integrate = self._two_intervals if tested else self._one_interval
                for job, logs in zip(jobs, integrate(point, jobs, depth), strict=True):
                    pieces[job.batch] += [((subset, job.rows), value) for subset, value in enumerate(logs)]
            parts = zip(batches, pieces, strict=True)
            by_batch = [((where,), _with_lapses(point, group, own)) for (group, _, where), own in parts]
            yield assembled(cases.weights.shape, by_batch)

    def sums(self, point: Point, signature: Signature, context: int, merge: bool) -> Sums:
        """The observer in one context."""
        inputs = {name: column[context] for name, column in self.binding.columns.items()} | dict(point.free)
        bare = {name: plain(value) for name, value in inputs.items()}

        def noise(signal: Signal, sources: np.ndarray, differentiate: bool) -> np.ndarray:
            stimuli = np.exp(np.minimum(sources, 700)) if self.setup.log_dimensions else sources
            reads, steps = self._noise[signal]
            given = (inputs if differentiate else bare) | dict.fromkeys(reads, stimuli)
            with np.errstate(all="ignore"):
                sd = believed_sd(Values(self.defined.steps.evaluate(given, steps)), signal, sources)
            return np.broadcast_to(sd, sources.shape)

        priors = self.defined.knots.keys() & FLATTENS.keys()
        heights = self.defined.steps.evaluate(inputs, self.defined.steps.behind(priors) - priors)
        curves = {name: self.defined.curve(name, heights) for name in priors}
        p = signature.values([point.table[name][context] for name in signature.varying])
        noises = {signal: partial(noise, signal) for signal in signature.present}
        return Sums(self.setup.observer, p, self.setup.cues, noises, curves, merge)

    def _one_interval(self, point: Point, jobs: Sequence[Job], depth: int) -> Iterator[list[Value]]:
        """For each job, the log probability of each subset of its answers."""
        measured = [self.measured(point, job.group) for job in jobs]
        merge = not any(task.judges for job in jobs for task in job.group.signature.tasks)
        cells = self.cells(point, jobs[0].group, measured, depth, _reach(point, depth), merge)
        for job, cues in zip(jobs, measured, strict=True):
            weights, events = cells.weights(cues), self._events(point, job.group)
            yield [
                log_chance(cells, weights, [events[i] for i in unlapsed])
                for unlapsed in unlapsed_subsets(len(events))[1:]
            ]

    def _two_intervals(self, point: Point, jobs: Sequence[Job], depth: int) -> Iterator[list[Value]]:
        for _, _, group in jobs:
            signature, count, intervals = group.signature, len(group.signature.present), []
            for number, signals in enumerate((signature.present, signature.tested)):
                stimuli = group.data[number * count :][: len(signals)]
                distinct, which = distinct_columns(np.concatenate([group.contexts[[number]], stimuli]))
                shown = Group(self.signature(signals), distinct[1:], distinct[:1].astype(int))
                measured = self.measured(point, shown)
                cells = self.cells(point, shown, [measured], depth, _reach(point, depth), merge=True)
                intervals.append(Interval(cells, cells.weights(measured), which))
            (report,) = self._events(point, group)
            yield [log_difference(intervals[0], intervals[1], report, depth)]

    def cells(
        self,
        point: Point,
        shown: Group,
        measured: Sequence[list[Measured]],
        depth: int,
        reach: float,
        merge: bool,
    ) -> Cells:
        present, lattices = (
            shown.signature.present,
            lattice(measured, self.unit, depth, reach, point.has_tangents),
        )
        # Trials take windows of the rows, which saves most on the longer axis.
        axes = dict(sorted(zip(present, lattices, strict=True), key=lambda pair: -len(pair[1].nodes)))
        sums = self.sums(point, shown.signature, shown.contexts[0, 0], merge)
        beliefs = sums.beliefs({signal: axis.nodes for signal, axis in axes.items()}, depth, crossed=True)
        return Cells(self.signature(present), beliefs, axes, self.origin, self.unit)

    def measured(self, point: Point, shown: Group) -> list[Measured]:
        names = [name for name in shown.signature.varying if self.defined.declared[name].owner.cue]
        p = Values({name: point.table[name][shown.contexts[0]] for name in names})
        cues = []
        for signal, stimuli in zip(shown.signature.present, shown.data, strict=False):
            mean, sd = (cast(np.ndarray, of(p, signal, stimuli)) for of in (true_mean, true_sd))
            believed = p.get("assumed_sigma", signal.cue, sd)
            cues.append(Measured(mean, sd, np.minimum(plain(sd), plain(believed))))
        return cues

    def _events(self, point: Point, group: Group) -> list[Any]:
        signature = group.signature
        names = [name for name in signature.varying if self.defined.declared[name].base in task_parameters()]
        p = Values(
            dict(signature.constants) | {name: point.table[name][group.contexts[0, 0]] for name in names}
        )
        events = []
        for task, answer in zip(signature.tasks, answers_in(signature, list(group.data))[0], strict=True):
            target, low, high, *_ = np.array(answer)[:, 0]
            own = Answer(0, answer.low if task.continuous else low, high)
            events.append(task.event(p, {self.setup.signals[int(target)]: 1.0}, own))
        reports = [event for event in events if isinstance(event, Report)]
        if len(reports) > 2 or len({report.high is None for report in reports}) > 1:
            raise InputError(
                f'"{self.binding.model.label}" is on a grid, which scores up to two reports jointly, both'
                " continuous or neither. Use separate reports, or --levels continuous."
            )
        return events

    def _alike(self, group: Group) -> Iterator[np.ndarray]:
        keys = list(self.settings[group.contexts])
        answers, _ = answers_in(group.signature, list(group.data))
        for task, answer in zip(group.signature.tasks, answers, strict=True):
            keys += [answer.target] if task.continuous else [answer.target, answer.low]
        return in_parts(distinct_columns(np.array(keys))[1])


def in_parts(labels: np.ndarray) -> Iterator[np.ndarray]:
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        yield from np.array_split(rows, 1 + len(rows) // CASES_AT_ONCE)


def _reach(point: Point, depth: int) -> float:
    """In SDs. What lies beyond is far less likely than a lapse."""
    lapse = max(plain(point.table["lapse"]).min(), 1e-30 if point.has_tangents else TINY)
    return sqrt(2 * (8 + depth / 2 - log(lapse)))


def _with_lapses(point: Point, group: Group, pieces: Sequence[tuple[Any, np.ndarray]]) -> Value:
    rates = [point.table[x][group.contexts[0]] if x in point.table else 0.0 for x in ("lapse", "pile_rate")]
    count = len(unlapsed_subsets(len(group.signature.tasks))) - 1
    logs = assembled((count, group.data.shape[1]), pieces)
    return with_lapses(group.signature, list(group.data), *rates, *(logs[row] for row in range(count)))
