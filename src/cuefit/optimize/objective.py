"""The log likelihood of one participant as a function of the free parameters."""

from copy import copy

import numpy as np

from cuefit.binding.binding import Binding
from cuefit.engines.accuracy import USUAL_DEPTH, Refined, refine
from cuefit.engines.cases import Cases, arrange
from cuefit.engines.nodes import FINEST
from cuefit.engines.select import engine_for
from cuefit.errors import InputError
from cuefit.optimize.bhhh import Iterates, maximise
from cuefit.optimize.condense import condensed
from cuefit.parameters import RULED_OUT
from cuefit.tasks.task import MOTOR_SD

WORTH_CONDENSING = 0.7  # the largest share of the cases that may be left


class Objective:
    def __init__(self, binding: Binding) -> None:
        self.binding, self.engine = binding, engine_for(binding)
        self.cases, self.origins = arrange(
            binding.setup, binding.trials, self.engine.contexts, self.engine.signature
        )
        self._latest: tuple[bytes, list[tuple[np.ndarray, ...]]] = b"", []
        self._tilt: tuple[np.ndarray, np.ndarray] | None = None
        for group in self.cases.groups:
            continuous = sum(task.continuous for task in group.signature.tasks)
            if binding.setup.observer.reaches or (continuous > 1 and not binding.setup.observer.always_joint):
                self._require_motor_noise("Reaches" if continuous < 2 else "Joint continuous reports")

    def on(self, cases: Cases) -> "Objective":
        """The same function of other cases, or other weights. `origins` still describe the first ones."""
        other = copy(self)
        other.cases, other._latest = cases, (b"", [])
        return other

    def tilted(self, point: np.ndarray, gradient: np.ndarray) -> "Objective":
        """The same, plus a plane through `point` with this gradient."""
        other = copy(self)
        other._tilt = point, gradient / self.cases.weights.sum()
        return other

    def condensed(self) -> tuple["Objective", np.ndarray]:
        """Nearly the same function on fewer cases, if there can be one, and which of these each replaces."""
        if not self.binding.setup.observer.learns:  # or each trial is a condition of its own
            cases, kept = condensed(self.cases, self.non_smooth)
            if kept.mean() < WORTH_CONDENSING:
                return self.on(cases), kept
        return self, np.ones(len(self.cases.weights), bool)

    @property
    def thresholds(self) -> np.ndarray:
        """The slots of the parameters that decide between hypotheses, such as `p_common`."""
        declared = [
            self.binding.definitions.declared.get(self.binding.definitions.owners[name])
            for name in self.binding.definitions.free
        ]
        return np.flatnonzero([parameter is None or parameter.between_cues for parameter in declared])

    @property
    def non_smooth(self) -> np.ndarray:
        """The cases whose density has the edges of a hard choice, with nothing to blur them."""
        return self.cases.by_group([self.engine.has_edges(group.signature) for group in self.cases.groups])

    def scores(self, points: np.ndarray, depths: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
        """Each case's log probability (points, cases) and its gradient (points, slots, cases)."""
        if len(points) > 1 or not self.engine.cheap_gradient:
            logs, slopes = self.engine.scores(points, self.cases, depths)
        else:
            every = np.ones(len(self.cases.weights), bool)
            logs, slopes = (x[None] for x in self._recalled(points[0], every, depths * every))
        if self._tilt:
            origin, slope = self._tilt
            return logs + (points - origin) @ slope[:, None], slopes + slope[:, None]
        return logs, slopes

    def value_and_gradient(self, points: np.ndarray, depths: np.ndarray | int) -> Iterates:
        return Iterates.at(points, lambda at: self.scores(at, depths), self.cases.weights)

    def maximise(
        self, depths: np.ndarray | int, starts: np.ndarray, tolerance: float, box: np.ndarray | None = None
    ) -> tuple[Iterates, np.ndarray]:
        box = self.binding.space.box if box is None else box
        return maximise(lambda at: self.scores(at, depths), self.cases.weights, starts, box, tolerance)

    def refined(self, point: np.ndarray, depths: np.ndarray | None = None, finest: int = FINEST) -> Refined:
        """Each case's log probability at one point, to the stated accuracy."""

        def logs(chosen: np.ndarray, depths: np.ndarray) -> np.ndarray:
            if not self.engine.cheap_gradient or depths[chosen].min() >= self.engine.values_from:
                return self.engine.log_probabilities(point, self.cases.take(chosen), depths[chosen])
            return np.asarray(self._recalled(point, chosen, depths)[0][chosen])

        if depths is None:
            depths = np.full(len(self.cases.weights), self.engine.first_trusted)
        return refine(self.cases, logs, depths, finest, self.engine.strictness)

    def _recalled(
        self, point: np.ndarray, chosen: np.ndarray, depths: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Refining, climbing and intervals all ask about the summit, so the last point's are kept."""
        known = self._latest[1] if self._latest[0] == point.tobytes() else []
        scores, missing = np.zeros((1 + len(point), len(chosen))), chosen.copy()
        for earlier_depths, earlier in known:
            np.copyto(scores, earlier, where=(same := missing & (earlier_depths == depths)))
            missing &= ~same
        if missing.any():
            logs, slopes = self.engine.scores(point[None], self.cases.take(missing), depths[missing])
            scores[:, slice(None) if missing.all() else missing] = np.concatenate([logs, slopes[0]])
            known.append((np.where(missing, depths, -1), scores))
        self._latest = point.tobytes(), known
        return scores[0], scores[1:]

    def lapse_chances(self, point: np.ndarray) -> np.ndarray:
        """The expected number of lapses in each case, which follows from the slope for the lapse rate."""
        lapse = np.zeros(len(self.cases.weights))
        by_trial = self.binding.by_trial(self.binding.space.to_values(point)).lapse
        lapse[self.origins.cases] = np.asarray(by_trial)[self.origins.trials]
        if lapse.max() < 1e-6:
            return lapse
        answers = self.cases.by_group([len(group.signature.tasks) for group in self.cases.groups])
        slopes = self.engine.lapse_scores(point, self.cases, USUAL_DEPTH)
        return np.asarray(lapse * (answers + (1 - lapse) * slopes))

    def first_impossible(self, log_probabilities: np.ndarray) -> str | None:
        """Where there is an answer that the model rules out, if there is one."""
        for index in np.flatnonzero(log_probabilities[self.origins.cases] < RULED_OUT / 2):
            return f'{self.binding.trials.place(self.origins.trials[index])}, "{self.origins.columns[index]}"'
        return None

    def _require_motor_noise(self, answers: str) -> None:
        for name, owner in self.binding.definitions.owners.items():
            parameter = self.binding.definitions.declared.get(owner)
            if parameter and parameter.base == MOTOR_SD.name and self.binding.definitions.settings[name] == 0:
                raise InputError(f'{answers} have no density when "{name}" is 0. Raise it, or free it.')
