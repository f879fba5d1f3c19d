"""Engines that integrate each trial's noise on nodes, in compiled code. They differ in that integral."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.binding.binding import NO_POINT, Binding, Table
from cuefit.dual import Dual, is_dual, plain
from cuefit.engines import latents, percepts
from cuefit.engines.cases import Cases, Group
from cuefit.engines.compiled import LARGE, SMALL, in_chunks
from cuefit.engines.engine import Engine
from cuefit.engines.lapses import unlapsed_subsets, with_lapses
from cuefit.engines.signature import Signature, Trial
from cuefit.observers.encoding import GAIN, SHIFT
from cuefit.parameters import Value
from cuefit.trials.distinct import distinct_columns


class Quadrature(Engine):
    def __init__(self, binding: Binding) -> None:
        super().__init__(binding)
        # With one gain or shift, all are passed in, so models that differ only in those share their code.
        defined = binding.definitions
        biases = [name for name, each in defined.declared.items() if each.base in (GAIN.name, SHIFT.name)]
        passed = {*defined.varying, *(biases if set(biases) & set(defined.varying) else ())}
        self.template = replace(
            self.template,
            varying=tuple(name for name in defined.declared if name in passed),
            constants=tuple((name, x) for name, x in defined.neutral.items() if name not in passed),
        )

    @staticmethod
    @abstractmethod
    def log_integral(trial: Trial, depth: Value) -> Value:
        """Give the log probability of the answers that are no lapses."""

    @classmethod
    def kernel(cls, signature: Signature, packed: jax.Array, depth: Value) -> list[Value]:
        """Give log probabilities and their gradients. `packed` has a column for each case.

        Each case has its own copy of the parameters, so one backward pass gives the gradient of each.
        """
        parameters, data = signature.unpack(packed)
        value, pull_back = jax.vjp(partial(cls._log_probability, signature, data, depth), parameters)
        return [value, *pull_back(jnp.ones_like(value))[0]]

    @classmethod
    def value_kernel(cls, signature: Signature, packed: jax.Array, depth: Value) -> list[Value]:
        """Give the log probabilities alone."""
        parameters, data = signature.unpack(packed)
        return [cls._log_probability(signature, data, depth, parameters)]

    @classmethod
    def _log_probability(
        cls, signature: Signature, data: Sequence[Value], depth: Value, parameters: Sequence[Value]
    ) -> Value:
        p, subsets = signature.values(parameters), unlapsed_subsets(len(signature.tasks))[1:]
        logs = [cls.log_integral(Trial(signature, each, parameters, data), depth) for each in subsets]
        return with_lapses(signature, data, p.lapse, p.get("pile_rate", default=0), *logs)

    def table(self, points: np.ndarray, cases: Cases | None = None) -> Table:
        """Give what the kernel takes (points, contexts), with its Jacobian if there are `cases` to score."""
        table = self.binding.parameters(*self.binding.at(points, differentiate=cases is not None))
        shape, neutral = table["lapse"].shape, self.binding.definitions.neutral
        return {x: table[x] if x in table else np.full(shape, neutral[x]) for x in self.template.varying}

    def scores(
        self, points: np.ndarray, cases: Cases, depths: np.ndarray | int
    ) -> tuple[np.ndarray, np.ndarray]:
        return self._evaluate(self.table(points, cases), points.shape, cases, depths)

    def log_probabilities(self, point: np.ndarray, cases: Cases, depths: np.ndarray | int) -> np.ndarray:
        if np.min(depths) < self.values_from:
            return super().log_probabilities(point, cases, depths)
        return np.asarray(self._evaluate(self.table(point[None]), (1, 0), cases, depths, False)[0][0])

    def lapse_scores(self, point: np.ndarray, cases: Cases, depth: int) -> np.ndarray:
        table = self.table(point[None])
        table["lapse"] = Dual.of(table["lapse"], 0)
        return np.asarray(self._evaluate(table, (1, 1), cases, depth)[1][0, 0])

    def moments(self, shown: Group, depth: int) -> np.ndarray:
        distinct, which = distinct_columns(self.inputs(shown))
        return in_chunks(percepts.moments, shown.signature, list(distinct), np.int32(depth))[:, which]

    def draw(self, shown: Group, noise: Sequence[np.ndarray]) -> np.ndarray:
        return in_chunks(percepts.draw, shown.signature, [*self.inputs(shown), *noise], chunk=4 * LARGE)

    def latents(self, group: Group) -> np.ndarray:
        rows = [*(row for contexts in group.contexts for row in self._fixed[:, contexts]), *group.data]
        return in_chunks(latents.kernel, group.signature, rows, latents.depth_for(group.signature))

    def inputs(self, shown: Group) -> np.ndarray:
        """Give the parameters and the stimuli of each trial, of a model with fixed values."""
        return np.concatenate([self._fixed[:, shown.contexts[0]], shown.data])

    @cached_property
    def _fixed(self) -> np.ndarray:
        return np.concatenate(list(self.table(NO_POINT[None]).values()))

    def _evaluate(
        self,
        table: Table,
        shape: tuple[int, ...],
        cases: Cases,
        depths: np.ndarray | int,
        differentiate: bool = True,
    ) -> tuple[np.ndarray, np.ndarray]:
        kernel = self.kernel if differentiate else self.value_kernel
        values = [plain(table[name]) for name in self.template.varying]
        jacobian = [
            (row, index, tangent)
            for row, name in enumerate(self.template.varying)
            if is_dual(value := table[name])
            for index, tangent in zip(value.indices, value.tangents, strict=True)
        ]
        logs, gradients = np.empty((shape[0], len(cases.weights))), np.zeros((*shape, len(cases.weights)))
        for group, depth, where in cases.batches(depths):
            signature, shared = group.signature, group.shared_contexts
            rows = [*(value[:, contexts] for contexts in shared for value in values), *group.data]
            continuous = any(task.continuous for task in signature.tasks)
            chunk = LARGE // (1 + signature.is_high_dimensional) if continuous else SMALL
            chunk = chunk if differentiate else SMALL  # few cases are left by then
            logs[:, where], *by_row = in_chunks(kernel, signature, rows, np.int32(depth), chunk=chunk)
            own = np.zeros((*shape, group.data.shape[1]))
            for interval, contexts in enumerate(shared):
                for row, index, tangent in jacobian:
                    own[:, index] += by_row[interval * len(values) + row] * tangent[:, contexts]
            gradients[..., where] = own
        logs[np.isnan([value.min(axis=1) for value in values]).any(axis=0)] = np.nan
        return logs, gradients
