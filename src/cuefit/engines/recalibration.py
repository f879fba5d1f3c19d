"""The engine for temporal recalibration: closed-form chances, at the bias that exposure is expected to leave.

Pairs that are not rows are followed once for each condition. The bias is not corrected by earlier answers.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import jax
import numpy as np
import pandas as pd

from cuefit.binding.binding import NO_POINT, Binding, Table
from cuefit.binding.order import in_order
from cuefit.dual import dual, is_dual, plain
from cuefit.engines import exposure, percepts
from cuefit.engines.cases import Cases
from cuefit.engines.compiled import LARGE, compiled, in_chunks
from cuefit.engines.exposure import Rows
from cuefit.engines.window import Windowed
from cuefit.observers.recalibration import LEARNED, PAIR_ASYNCHRONY, PAIRS, ROW_WEIGHT
from cuefit.tasks.task import Percepts

STRETCH, WIDTH = 256, 8  # rows and tangents of one compiled call


class Recalibrating(Windowed):
    method = (
        "the mean and variance of the learned timing bias were followed from pair to pair, and answers were"
        " scored as independent given those"
    )

    def __init__(self, binding: Binding) -> None:
        super().__init__(binding)
        self._learner = self.template
        self.template = replace(self.template, varying=(*self.template.varying, *LEARNED))
        self._rows_teach = binding.definitions.settings.get(ROW_WEIGHT.name) != 0
        if self._rows_teach:
            self.contexts = np.arange(binding.contexts.size)[None]

    def table(self, points: np.ndarray, cases: Cases | None = None) -> Table:
        own = self._own(points, cases is not None)
        indices = tuple(sorted({i for x in own.values() if is_dual(x) for i in x.indices}))
        # (value or tangent, parameter, free parameter, point, context)
        batch = np.zeros((2, len(own), max(len(indices), 1), *own["lapse"].shape))
        for row, value in enumerate(own.values()):
            batch[0, row] = plain(value)
            if is_dual(value):
                batch[1, row, np.searchsorted(indices, value.indices)] = value.tangents
        state = self._after_pairs(batch, own)
        if self._rows_teach:
            state = self._over_rows(batch, state, own)
            own = {name: value[:, self.binding.contexts[0]] for name, value in own.items()}
        learned = zip(LEARNED, *state, strict=True)
        return own | {name: dual(values[0], indices, tangents) for name, values, tangents in learned}

    def states(self) -> dict[str, np.ndarray]:
        shift, variance = self._fixed[-len(LEARNED) :, self.contexts[0]]
        return {"state_shift": shift, "state_shift_sd": np.sqrt(variance)}

    def run(self, rng: np.random.Generator, question: str) -> Percepts:
        own, contexts, p = self._own(NO_POINT[None], False), self.binding.contexts[0], self.binding.by_trial()
        values, (order, fresh) = np.concatenate(list(own.values())), self._sequence(own)
        pairs, adaptor, weight = (
            np.broadcast_to(p.of(each.name), len(order)) for each in (PAIRS, PAIR_ASYNCHRONY, ROW_WEIGHT)
        )
        # Each row that begins afresh is repeated, to stand first for its pairs and then for itself.
        lengths = 1 + np.where(fresh, np.ceil(pairs[order]), 0).astype(int)
        row, ends = np.repeat(order, lengths), np.cumsum(lengths) - 1
        done = np.arange(len(row)) - np.repeat(ends + 1 - lengths, lengths)
        stimuli, weights, draws = (
            adaptor[row],
            np.clip(pairs[row] - done, 0, 1),
            rng.standard_normal(len(row)),
        )
        stimuli[ends], weights[ends] = self._stimuli[order], weight[order]
        starts = np.repeat(fresh, lengths) & (done == 0)
        steps = Rows(values.T[contexts[row]], stimuli, starts, np.column_stack([weights, draws]))
        places = ends[np.argsort(order)]
        shifts = self._scan(exposure.simulated, np.zeros(()), steps)[places]
        inputs = [
            *values[:, contexts],
            shifts,
            0 * shifts,
            self._stimuli,
            draws[places],
            rng.random(len(order)),
        ]
        signature = self.signature(self.setup.signals, question=question)
        *reports, same, belief = in_chunks(percepts.draw, signature, inputs, chunk=4 * LARGE)
        return Percepts(np.array(reports), np.array(reports), same, belief, p, rng)

    def _own(self, points: np.ndarray, differentiate: bool) -> Table:
        table = self.binding.parameters(*self.binding.at(points, differentiate))
        shape, neutral = table["lapse"].shape, self.binding.definitions.neutral
        return {x: table[x] if x in table else np.full(shape, neutral[x]) for x in self._learner.varying}

    def _after_pairs(self, batch: np.ndarray, own: Table) -> np.ndarray:
        state = np.zeros((2, len(LEARNED), *batch.shape[2:]))
        pairs = np.nan_to_num(plain(own[PAIRS.name])).max(axis=0) if PAIRS.name in own else np.zeros(1)
        if (exposed := pairs > 0).any():
            rows, most = list(np.concatenate(batch[..., exposed])), np.int32(np.ceil(pairs.max()))
            outcome = in_chunks(exposure.after_pairs, self._learner, rows, most, chunk=4 * WIDTH)
            state[..., exposed] = outcome.reshape(2, len(LEARNED), *outcome.shape[1:])
        return state

    def _over_rows(self, batch: np.ndarray, start: np.ndarray, own: Table) -> np.ndarray:
        (order, fresh), count = self._sequence(own), batch.shape[2] * batch.shape[3]
        contexts, parts = self.binding.contexts[0, order], []
        table, begun = (np.moveaxis(x.reshape(*x.shape[:2], count, -1), -1, 0) for x in (batch, start))
        for first in range(0, count, WIDTH):
            some = np.arange(first, first + WIDTH) % count
            rows = Rows(table[..., some][contexts], self._stimuli[order], fresh, begun[..., some][contexts])
            parts.append(self._scan(exposure.over_rows, np.zeros((2, len(LEARNED), WIDTH)), rows))
        states = np.concatenate(parts, axis=-1)[np.argsort(order), ..., :count]
        return np.moveaxis(states, 0, -1).reshape(*start.shape[:-1], -1)

    def _scan(self, function: Callable[..., object], state: np.ndarray, rows: Rows) -> np.ndarray:
        program, size, outputs = compiled(function, self._learner, STRETCH), len(rows.fresh), []
        for stretch in np.resize(np.arange(size), (-(-size // STRETCH), STRETCH)):
            state, output = program(state, jax.tree.map(lambda column, at=stretch: column[at], rows))
            outputs.append(output)
        return np.concatenate(outputs)[:size]

    def _sequence(self, own: Table) -> tuple[np.ndarray, np.ndarray]:
        """Give the rows in the order run, and whether each begins afresh, as it does after new pairs."""
        order, fresh = self._runs
        for name in {PAIRS.name, PAIR_ASYNCHRONY.name} & own.keys():
            by_row = plain(own[name])[0, self.binding.contexts[0, order]]
            fresh = fresh | (np.diff(by_row, prepend=by_row[0]) != 0)
        return order, fresh

    @cached_property
    def _runs(self) -> tuple[np.ndarray, np.ndarray]:
        conditions, reset = self.binding.conditions, self.binding.model.reset
        if self._rows_teach:
            return in_order(conditions, reset)
        runs = [pd.factorize(conditions.column(name))[0] for name in ("participant", reset) if name]
        return np.arange(len(runs[0])), np.asarray(np.diff(runs, prepend=-2).any(axis=0))

    @cached_property
    def _stimuli(self) -> np.ndarray:
        return np.asarray(self.setup.stimuli(self.binding.trials)[0])
