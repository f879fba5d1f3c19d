"""Read-outs: the numbers that papers report, as one function of many sets of free values at once.

They come from the fitted psychometric functions, from the observer (`Observer.derived`), and from the
formulas in `Model.readouts`. Each has a value for every level of the conditions that it varies with.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import product
from math import floor, log10
from typing import NamedTuple, TypeAlias

import numpy as np

from cuefit.binding.conditions import Level, join_name, loose_name, matching, split_name, subject
from cuefit.engines.cases import Cases, Origins
from cuefit.engines.engine import Engine
from cuefit.errors import InputError, unknown
from cuefit.formula import parse
from cuefit.prediction.crossings import FINE_ERROR, FIRST_NODES, USUAL_ERROR, crossings
from cuefit.prediction.derived import derived_by_context, derived_rows, has_derived
from cuefit.prediction.levels import MOST_LEVELS, Labels, condition_labels, telling_levels
from cuefit.prediction.sweeps import Curves, Sweep, sweeps_of
from cuefit.wording import grouped, listed

NUDGE = 1e-6  # along a parameter's axis, for gradients by differences
# Two cells agree below these shares of their size: of a curve's values, of its gradients, and of arithmetic.
CURVE_PRECISION, SLOPE_PRECISION, EXACT_PRECISION = 3e-3, 5e-2, 1e-7
DOUBTFUL = 10  # times those, up to which a closer look is taken

Measure: TypeAlias = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
# From a curve's low, middle and high points. The text takes the chance that is the curve.
OF_A_WINDOW: Mapping[str, tuple[Measure, str]] = {
    "pss": (lambda low, _, high: (low + high) / 2, "the middle of the range in which {} is over 1/2"),
    "window": (lambda low, _, high: high - low, "the width of the range in which {} is over 1/2"),
    "window_low": (lambda low, _, __: low, "where {} rises to 1/2"),
    "window_high": (lambda _, __, high: high, "where {} falls to 1/2"),
}
OF_A_RISE: Mapping[str, tuple[Measure, str]] = {
    "pse": (lambda _, middle, __: middle, "where {} is 50%"),
    "jnd": (lambda low, _, high: (high - low) / 2, "half the distance over which {} goes from 25% to 75%"),
}


class Known:
    """What the quantities are made from, at some sets of free values (sets, nudges, parameters)."""

    def __init__(self, engine: Engine, values: np.ndarray, landmarks: np.ndarray) -> None:
        self.binding, self.values = engine.binding, values
        self.landmarks = landmarks  # (3, sets, nudges, curves)

    @cached_property
    def parameters(self) -> Mapping[str, np.ndarray]:
        shape = *self.values.shape[:-1], self.binding.contexts.max() + 1
        return {x: np.broadcast_to(value, shape) for x, value in self.binding.all_values(self.values).items()}

    @cached_property
    def derived(self) -> Mapping[str, np.ndarray]:
        return derived_by_context(self.binding, self.values)


class Quantity(NamedTuple):
    """One read-out, or one parameter, at one level."""

    base: str
    level: Level
    evaluate: Callable[[Known], np.ndarray]
    curves: frozenset[int] = frozenset()  # that it is read from

    @property
    def name(self) -> str:
        return join_name(self.base, self.level)


class Readouts:
    """The read-outs of one model for one participant. Call it on free values (sets, parameters).

    Which levels a read-out varies with is settled `near` one set of free values, from its gradients there.
    A formula that reads what this model lacks is left out, and `unmet` says why.
    """

    def __init__(
        self, engine: Engine, near: np.ndarray, arranged: tuple[Cases, Origins] | None = None
    ) -> None:
        self.engine, self.binding = engine, engine.binding
        self.quantities: list[Quantity] = []
        self.meanings: dict[str, str] = {}  # of each read-out, whatever its level
        self.unmet: dict[str, InputError] = {}
        self._sweeps, self._nodes = sweeps_of(engine, arranged), FIRST_NODES
        if not (self._sweeps or has_derived(engine) or self.binding.model.readouts):
            return
        self._curves = Curves(engine, self._sweeps) if self._sweeps else None
        point = self.binding.space.to_point(near)[None]
        self._steps = self._nudges(point)
        every, self._in_doubt = np.ones((1, len(self._sweeps)), bool), False
        self._near, self._nodes = self._known(point, self._steps, every)
        self._add_curves()
        if self._in_doubt:  # two cells may differ only by the error of interpolation, as at a kink
            self.quantities, self._near = [], self._known(point, self._steps, every, FINE_ERROR)[0]
            self._add_curves()
        self._add_derived()
        for name, text in self.binding.model.readouts.items():
            try:
                self._add_formula(name, text)
            except InputError as error:
                self.unmet[name] = error

    @property
    def names(self) -> list[str]:
        return [quantity.name for quantity in self.quantities]

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Give each read-out (sets, read-outs), in the order of `names`."""
        if not self.quantities:
            return np.zeros((len(values), 0))
        points = self.binding.space.to_point(values)
        every = np.ones((len(points), len(self._sweeps)), bool)
        return self._stacked(self._known(points, np.zeros_like(points)[:, None], every)[0])[:, 0]

    def near(self) -> tuple[np.ndarray, np.ndarray]:
        """Give the read-outs and their gradients at the values that settled the levels."""
        values, gradients = _differenced(self._stacked(self._near), self._steps)
        return values[0], gradients[0]

    def linearised(self, points: np.ndarray, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Give the read-outs at points of the search, and their gradients (points, read-outs, parameters).

        Those that are not `wanted` (points, read-outs) may be NaN, which saves the work on their curves.
        """
        reads = np.array([[at in x.curves for at in range(len(self._sweeps))] for x in self.quantities], bool)
        steps = self._nudges(points)
        return _differenced(self._stacked(self._known(points, steps, wanted @ reads)[0]), steps)

    def _nudges(self, points: np.ndarray) -> np.ndarray:
        """Give no step, and then a small one along each axis, away from the nearer bound."""
        inward = np.where(points > self.binding.space.box.mean(axis=0), -NUDGE, NUDGE)
        return np.asarray(np.eye(points.shape[1] + 1, points.shape[1], -1) * inward[:, None])

    def _known(
        self, points: np.ndarray, steps: np.ndarray, needed: np.ndarray, error: float = USUAL_ERROR
    ) -> tuple[Known, np.ndarray]:
        landmarks, nodes = np.full((3, *steps.shape[:2], len(self._sweeps)), np.nan), self._nodes
        if self._curves and len(pairs := np.argwhere(needed)):
            (places, gradients), nodes = crossings(self._curves, points, pairs, nodes, error)
            nudged = places[..., None] + gradients @ steps[pairs[:, 0]].swapaxes(1, 2)
            for curve, sweep in enumerate(self._sweeps):
                if (mine := pairs[:, 1] == curve).any():
                    landmarks[..., curve][:, pairs[mine, 0]] = sweep.value(nudged[mine]).swapaxes(0, 1)
        space = self.binding.space
        values = np.clip(space.to_values(points[:, None] + steps), *space.bounds)
        return Known(self.engine, values, landmarks), nodes

    def _stacked(self, known: Known) -> np.ndarray:
        with np.errstate(all="ignore"):
            return np.stack([quantity.evaluate(known) for quantity in self.quantities], axis=-1)

    def _at_levels(self, cells: Sequence[Quantity], labels: Sequence[Labels], size: float) -> list[Quantity]:
        """Keep one of the cells of each level. Those agree that differ by much less than `size`, if given."""
        with np.errstate(all="ignore"):
            nudged = np.stack([cell.evaluate(self._near) for cell in cells], axis=-1)
        values, gradients = _differenced(nudged, self._steps)
        traits = np.column_stack(
            [np.nan_to_num(values[0], nan=1e200, posinf=1e100, neginf=-1e100), gradients[0]]
        )
        least = size * np.array([CURVE_PRECISION, *[SLOPE_PRECISION] * gradients.shape[2]])
        least += EXACT_PRECISION * abs(traits[abs(traits) < 1e100]).max(initial=0)
        gaps = (abs(traits[:, None] - traits) / np.maximum(least, 1e-100)).max(axis=2)
        self._in_doubt |= bool(((gaps > 1) & (gaps < DOUBTFUL)).any())
        levels = telling_levels(labels, gaps <= 1)
        kept = []
        for level, cell in levels.items():
            quantity, value = cells[cell]._replace(level=level), values[0, cell]
            # No parameter moves the middle of a symmetric curve, and the error of interpolation should not.
            if size and np.isfinite(value) and (abs(traits[cell, 1:]) < CURVE_PRECISION * size).all():
                exact = round(value, 3 - floor(log10(size))) if abs(value) > least[0] else 0.0
                quantity = Quantity(quantity.base, level, partial(_constant, exact))
            kept.append(quantity)
        return kept

    def _add(self, quantities: Sequence[Quantity], meaning: str) -> None:
        """A name that the user gave to something else stays theirs."""
        taken = {*map(subject, self.binding.definitions.settings), *self.binding.model.readouts}
        if quantities and quantities[0].base not in taken:
            self.quantities += quantities
            self.meanings[quantities[0].base] = meaning

    def _add_curves(self) -> None:
        for name in dict.fromkeys([*OF_A_WINDOW, *OF_A_RISE]):
            own = {at: how for at, sweep in enumerate(self._sweeps) if (how := _measures(sweep).get(name))}
            if not own:
                continue
            cells = [
                Quantity(name, (), partial(_of_curve, measure, at), frozenset([at]))
                for at, (measure, _) in own.items()
            ]
            low, _, high = self._near.landmarks[:, 0, 0, list(own)]
            with np.errstate(invalid="ignore"):
                sizes = [x for x in (high - low) / 2 if 0 < x < np.inf]
            sweeps = [self._sweeps[at] for at in own]
            size = min(sizes, default=np.ptp(sweeps[0].value(np.array([0, 0.1]))))
            axes = grouped(
                (text.format(f"P({x.column} = {x.shape.answer:g})"), x.axis.name)
                for x, (_, text) in zip(sweeps, own.values(), strict=True)
            )
            texts = (f"{text}, along {' or '.join(dict.fromkeys(names))}" for text, names in axes.items())
            self._add(self._at_levels(cells, [x.labels for x in sweeps], size), "; ".join(texts))

    def _add_derived(self) -> None:
        if has_derived(self.engine):
            for name, rows in derived_rows(self.binding, self._near.derived).items():
                columns, pick = self.binding.definitions.used_columns, partial(_of_observer, name)
                self._add(self._by_context(name, pick, rows, columns), "")

    def _by_context(
        self, name: str, pick: Callable[[int, Known], np.ndarray], rows: np.ndarray, columns: set[str]
    ) -> list[Quantity]:
        condition, labels = condition_labels(self.binding, columns)
        contexts = self.binding.contexts[0]
        keys = np.unique((contexts * len(labels) + condition)[rows[: len(contexts)]])
        if not len(keys):
            return []
        if len(keys) > MOST_LEVELS**2:  # too many to compare in pairs, so only a constant will do
            values = np.array([pick(at, self._near) for at in np.unique(keys // len(labels))])
            constant = (values == values[0]).all()
            return [Quantity(name, (), partial(pick, keys[0] // len(labels)))] if constant else []
        cells = [Quantity(name, (), partial(pick, context)) for context in keys // len(labels)]
        return self._at_levels(cells, [labels[at] for at in keys % len(labels)], 0)

    def _add_formula(self, name: str, text: str) -> None:
        defined, formula = self.binding.definitions, parse(text)
        if name in map(subject, defined.settings) or name in defined.neutral:
            raise InputError(f'The read-out "{name}" has the name of a parameter. Choose another.')
        reads = {read: self._read(read, name) for read in formula.names}

        def evaluate(terms: Sequence[Quantity], known: Known) -> np.ndarray:
            values = {read: term.evaluate(known) for read, term in zip(reads, terms, strict=True)}
            return np.broadcast_to(formula.evaluate(values), known.values.shape[:2])

        joined = list(_agreeing(list(reads.values())))
        cells = [
            Quantity(name, (), partial(evaluate, terms), frozenset().union(*(x.curves for x in terms)))
            for terms, _ in joined
        ]
        if not (levels := cells and self._at_levels(cells, [labels for _, labels in joined], 0)):
            raise InputError(
                f'The read-out "{name}" would have no level, or over {MOST_LEVELS}. Name a level of'
                f' {listed(reads)} in its formula, as in "sigma_visual[noise=2]".'
            )
        self.quantities += levels
        self.meanings[name] = text

    def _read(self, read: str, reader: str) -> list[Quantity]:
        """Give a read-out or a parameter at each of its levels, or at the one that is named."""
        defined, (base, level) = (
            self.binding.definitions,
            split_name(read) if "==" not in read else (read, ()),
        )
        parameters = dict.fromkeys([*map(subject, defined.settings), *defined.neutral])
        if base in self.meanings:
            own = [quantity for quantity in self.quantities if quantity.base == base]
        elif base in parameters and level:
            entries = (name for name in defined.settings if subject(name) == base)
            own = [Quantity(*split_name(name), partial(_of_parameter, name, 0)) for name in entries]
        elif base in parameters:
            rows, columns = defined.plays_part(base), set(defined.columns_behind(base))
            own = self._by_context(base, partial(_of_parameter, base), rows, columns)
        else:
            raise unknown(f'name in the read-out "{reader}":', read, [*self.meanings, *parameters])
        if not level:
            return own
        names = [quantity.name for quantity in own]
        if len(meant := matching(join_name(base, level), names, loose_name)) != 1:
            raise unknown(f'level in the read-out "{reader}":', read, names)
        return [own[names.index(meant[0])]._replace(level=())]


def _measures(sweep: Sweep) -> Mapping[str, tuple[Measure, str]]:
    if sweep.shape.peaked:
        return OF_A_WINDOW
    return {"pss": OF_A_RISE["pse"], **OF_A_RISE} if sweep.shape.of_timing else OF_A_RISE


def _constant(value: float, known: Known) -> np.ndarray:
    return np.full(known.values.shape[:2], value)


def _of_curve(measure: Measure, curve: int, known: Known) -> np.ndarray:
    return measure(*known.landmarks[..., curve])


def _of_observer(name: str, context: int, known: Known) -> np.ndarray:
    return known.derived[name][..., context]


def _of_parameter(name: str, context: int, known: Known) -> np.ndarray:
    return known.parameters[name][..., context]


def _agreeing(terms: Sequence[Sequence[Quantity]]) -> Iterator[tuple[tuple[Quantity, ...], Labels]]:
    """Yield each choice of one level from every term in which no two give a column different values."""
    if not terms:
        yield (), {}
        return
    for (chosen, labels), term in product(_agreeing(terms[:-1]), terms[-1]):
        if all(labels.get(column, value) == value for column, value in term.level):
            yield (*chosen, term), labels | dict(term.level)


def _differenced(nudged: np.ndarray, steps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Turn values (sets, nudges, quantities) into the first of them, and gradients that are finite."""
    with np.errstate(invalid="ignore"):
        gradients = (nudged[:, 1:] - nudged[:, :1]).swapaxes(1, 2) / steps.sum(axis=1)[:, None]
    return nudged[:, 0], np.where(np.isfinite(gradients), gradients, 0)
