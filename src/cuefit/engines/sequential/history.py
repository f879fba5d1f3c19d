"""A learner's trials as a sequence: what each one's past says of it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import jax
import numpy as np

from cuefit.binding.binding import Binding, Table
from cuefit.binding.order import in_order
from cuefit.dual import dual, is_dual, plain
from cuefit.engines.compiled import compiled
from cuefit.engines.sequential.filter import filled, track
from cuefit.engines.sequential.sequence import Trial, act, learner_of, patterns
from cuefit.engines.signature import Signature
from cuefit.parameters import Value
from cuefit.tasks import questions, scored_parts
from cuefit.tasks.task import Answer

# Compiled code takes a fixed number of trials and of tangents, so one compilation serves data of any size.
# A tangent is one point with its derivative by one free parameter.
STRETCH, TANGENTS, FEW_TANGENTS = 256, 16, 4
FEW_CONTEXTS = 16


class History:
    def __init__(self, signature: Signature, binding: Binding) -> None:
        self.signature, self.trials, self.setup = signature, binding.trials, signature.setup
        self.conditioned, (contexts,) = binding.conditioned, binding.contexts
        self.order, fresh = in_order(binding.conditions, binding.model.reset)
        stimuli, signals = self.setup.stimuli(self.trials), self.setup.signals
        shown = np.array([[s in pattern for s in signals] for pattern in patterns(signals)])
        pattern = (shown[..., None] == ~np.isnan(stimuli)).all(axis=1).argmax(axis=0).astype(np.int32)
        inputs = self.setup.observer.inputs(self.trials.table)
        self._trials = Trial(
            contexts, fresh[np.argsort(self.order)], pattern, list(np.nan_to_num(stimuli)), inputs, None
        )
        self._few_contexts = contexts.max() < FEW_CONTEXTS

    def forecast(self, table: Table, last: int | None) -> Table:
        """Give the values of the learner's forecast on each trial, up to `last` at least."""
        indices = tuple(sorted({i for x in table.values() if is_dual(x) for i in x.indices}))
        points, contexts = table["lapse"].shape
        batch = np.zeros((contexts, 2, len(table), max(len(indices), 1), points))
        for row, value in enumerate(table.values()):
            batch[:, 0, row] = plain(value).T[:, None]
            if is_dual(value):
                batch[:, 1, row, np.searchsorted(indices, value.indices)] = value.tangents.transpose(2, 0, 1)
        (values, *_), (tangents, *_) = self._track(batch.reshape(*batch.shape[:3], -1), 1, last)
        return {
            name: dual(x[:points], indices, tangents[name].reshape(-1, points, x.shape[1]))
            for name, x in values.items()
        }

    def states(self, table: Table) -> dict[str, np.ndarray]:
        """The mean and SD of each state as each trial begins, at the first point of `table`."""
        values = np.array([value[0] for value in table.values()]).T
        (_, means, variances), _ = self._track(
            np.stack([values, np.zeros_like(values)], axis=1)[..., None], 3
        )
        columns: dict[str, np.ndarray] = {}
        for name in self.state_names:
            columns |= {
                f"state_{name}": means[name][0],
                f"state_{name}_sd": np.sqrt(variances[name][0].clip(0)),
            }
        return columns

    def simulate(self, table: Table, motor_sd: Value, rng: np.random.Generator) -> np.ndarray:
        """Each signal's percept with motor noise, then whether they seemed one, and how surely."""
        size = len(self.setup.signals), len(self.order)
        noise = (
            list(rng.standard_normal(size)),
            list(motor_sd * rng.standard_normal(size)),
            rng.random(size[1]),
        )
        values = np.array([value[0] for value in table.values()]).T
        start = [np.zeros(())] * len(self.state_names)
        outputs = self._scan(act, self.signature, start, values, self._stretches(noise))
        return np.array([self._by_trial(parts) for parts in zip(*outputs, strict=True)])

    def _track(self, batch: np.ndarray, wanted: int, last: int | None = None) -> Any:
        """The first `wanted` outputs of the filter and their tangents, each with shape (batch, trials)."""
        signature, stretches = self._answered
        if last is not None and isinstance(self._places, slice):
            stretches = stretches[: 1 + last // STRETCH]
        count = batch.shape[-1]
        width = FEW_TANGENTS if count <= FEW_TANGENTS and learner_of(signature).gaussian else TANGENTS
        width = width if signature.tasks else 1  # a prediction is for one point, and has many nodes
        start = (filled(len(self.state_names), np.zeros(width)),) * 2
        padded = batch[..., np.arange(-(-count // width) * width) % count]
        outputs = [
            (values[:wanted], tangents[:wanted])
            for first in range(0, count, width)
            for values, tangents in self._scan(
                track, signature, start, padded[..., first : first + width], stretches
            )
        ]

        def joined(*parts: np.ndarray) -> np.ndarray:
            each = len(stretches)
            return np.concatenate(
                [self._by_trial(parts[i : i + each]).T for i in range(0, len(parts), each)]
            )[:count]

        return jax.tree.map(joined, *outputs)

    def _scan(
        self,
        function: Callable[..., Any],
        signature: Signature,
        state: Any,
        table: np.ndarray,
        stretches: Sequence[Trial],
    ) -> list[Any]:
        outputs, few = [], table[np.arange(FEW_CONTEXTS) % len(table)]
        for stretch in stretches:
            rows = few if self._few_contexts else table[stretch.context]
            trials = stretch if self._few_contexts else stretch._replace(context=np.arange(STRETCH))
            state, output = compiled(function, signature, rows.size)(state, rows, trials)
            outputs.append(output)
        return outputs

    def _by_trial(self, parts: Sequence[np.ndarray]) -> np.ndarray:
        return np.concatenate(parts)[self._places]

    @cached_property
    def _places(self) -> np.ndarray | slice:
        """Where each trial comes in the sequence."""
        in_place = (np.diff(self.order) > 0).all()
        return slice(len(self.order)) if in_place else np.argsort(self.order)

    def _stretches(self, extra: Any) -> list[Trial]:
        padded = np.resize(self.order, (-(-len(self.order) // STRETCH), STRETCH))
        trials = self._trials._replace(extra=extra)
        return [jax.tree.map(lambda column, rows=rows: column[rows], trials) for rows in padded]

    @cached_property
    def _answered(self) -> tuple[Signature, list[Trial]]:
        """Judgements come first, while the filter's moments are still those of the whole trial."""
        asked, parts = questions(self.trials), scored_parts(self.trials) if self.conditioned else []
        judgements = [part for part in parts if part.task.tells_verdict][:1]
        parts = [*judgements, *(part for part in parts if not part.task.judges)]
        answers = []
        for column, _, given in parts:
            task = asked[column]
            fields = [np.where(given, field, 0.0) for field in task.read(self.setup, self.trials, column)]
            answers.append((given, Answer(*fields), given * task.log_guess(self.trials, column)))
        return replace(self.signature, tasks=tuple(part.task for part in parts)), self._stretches(answers)

    @cached_property
    def state_names(self) -> list[str]:
        return list(learner_of(self.signature).initial(self.signature.any_values(), self.setup.cues))
