"""The log likelihood of one participant as a function of the free parameters."""

from copy import copy

import numpy as np

from cuefit.errors import InputError
from cuefit.inference.binding import Binding
from cuefit.inference.climb import Climbers, climb
from cuefit.inference.grid import Grid
from cuefit.inference.on_nodes import OnNodes
from cuefit.likelihood.accuracy import USUAL_LEVEL, Refined, refine
from cuefit.likelihood.cases import Cases, arrange
from cuefit.likelihood.condense import condensed
from cuefit.likelihood.nodes import FINEST
from cuefit.observers.observer import RULED_OUT
from cuefit.tasks.task import MOTOR_SD

WORTH_CONDENSING = 0.7  # the largest share of the cases that may be left


class Objective:
    def __init__(self, binding: Binding) -> None:
        self.binding, self.integrator = binding, Grid(binding) if binding.on_grid else OnNodes(binding)
        self.cases, self.origins = arrange(binding.setup, binding.trials, binding.contexts, binding.layout)
        self._latest: tuple[bytes, list[tuple[np.ndarray, ...]]] = b"", []
        self._tilt: tuple[np.ndarray, np.ndarray] | None = None
        for group in self.cases.groups:
            continuous = sum(task.continuous for task in group.layout.tasks)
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
        if not self.binding.history:  # or each trial is a condition of its own
            cases, kept = condensed(self.cases, self.edged)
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
    def edged(self) -> np.ndarray:
        """The cases whose density has the edges of a hard choice, with nothing to blur them."""
        edged = [
            layout.setup.rule.decisive
            and not layout.setup.rule.blends
            and not self.binding.on_grid
            and len(layout.present) <= 2
            and any(task.continuous for task in layout.tasks)
            and not any(name.startswith(MOTOR_SD.name) for name in layout.varying)
            for layout, _, _ in self.cases.groups
        ]
        return self.cases.by_group(edged)

    def scores(self, points: np.ndarray, levels: np.ndarray | int) -> tuple[np.ndarray, np.ndarray]:
        """Each case's log probability (points, cases) and its gradient (points, slots, cases)."""
        if len(points) > 1 or self.binding.on_grid:
            logs, slopes = self.integrator.scores(points, self.cases, levels)
        else:
            every = np.ones(len(self.cases.weights), bool)
            logs, slopes = (x[None] for x in self._recalled(points[0], every, levels * every))
        if self._tilt:
            origin, slope = self._tilt
            return logs + (points - origin) @ slope[:, None], slopes + slope[:, None]
        return logs, slopes

    def survey(self, points: np.ndarray, levels: np.ndarray | int) -> Climbers:
        return Climbers.at(points, lambda at: self.scores(at, levels), self.cases.weights)

    def climb(
        self, levels: np.ndarray | int, starts: np.ndarray, tolerance: float, box: np.ndarray | None = None
    ) -> tuple[Climbers, np.ndarray]:
        box = self.binding.space.box if box is None else box
        return climb(lambda at: self.scores(at, levels), self.cases.weights, starts, box, tolerance)

    def refined(self, point: np.ndarray, levels: np.ndarray | None = None, finest: int = FINEST) -> Refined:
        """Each case's log probability at one point, to the stated accuracy."""

        def logs(chosen: np.ndarray, levels: np.ndarray) -> np.ndarray:
            if isinstance(self.integrator, Grid):
                return self.integrator.logs(point, self.cases.take(chosen), levels[chosen])
            return np.asarray(self._recalled(point, chosen, levels)[0][chosen])

        if levels is None:
            levels = np.full(len(self.cases.weights), self.integrator.first_trusted)
        return refine(self.cases, logs, levels, finest, self.integrator.margin)

    def _recalled(
        self, point: np.ndarray, chosen: np.ndarray, levels: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Refining, climbing and intervals all ask about the summit, so the last point's are kept."""
        known = self._latest[1] if self._latest[0] == point.tobytes() else []
        found, missing = np.zeros((1 + len(point), len(chosen))), chosen.copy()
        for earlier_levels, earlier in known:
            np.copyto(found, earlier, where=(same := missing & (earlier_levels == levels)))
            missing &= ~same
        if missing.any():
            logs, slopes = self.integrator.scores(point[None], self.cases.take(missing), levels[missing])
            found[:, slice(None) if missing.all() else missing] = np.concatenate([logs, slopes[0]])
            known.append((np.where(missing, levels, -1), found))
        self._latest = point.tobytes(), known
        return found[0], found[1:]

    def lapse_chances(self, point: np.ndarray) -> np.ndarray:
        """The expected number of lapses in each case, which follows from the slope for the lapse rate."""
        lapse = np.zeros(len(self.cases.weights))
        by_trial = self.binding.by_trial(self.binding.space.to_values(point)).lapse
        lapse[self.origins.cases] = by_trial[self.origins.trials]
        if lapse.max() < 1e-6:
            return lapse
        answers = self.cases.by_group([len(group.layout.tasks) for group in self.cases.groups])
        slopes = self.integrator.lapse_slopes(point, self.cases, USUAL_LEVEL)
        return np.asarray(lapse * (answers + (1 - lapse) * slopes))

    def first_impossible(self, log_probabilities: np.ndarray) -> str | None:
        """Where there is an answer that the model rules out, if there is one."""
        for index in np.flatnonzero(log_probabilities[self.origins.cases] < RULED_OUT / 2):
            return f'{self.binding.trials.place(self.origins.trials[index])}, "{self.origins.columns[index]}"'
        return None

    def _require_motor_noise(self, answers: str) -> None:
        for name, owner in self.binding.definitions.owners.items():
            if owner.startswith("motor_sd") and self.binding.definitions.settings[name] == 0:
                raise InputError(f'{answers} have no density when "{name}" is 0. Raise it, or free it.')
