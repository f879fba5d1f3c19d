"""The log likelihood of one participant as a function of the free parameters."""

from functools import cached_property, partial

import numpy as np

from cuefit.errors import InputError
from cuefit.inference.binding import Binding
from cuefit.inference.climb import Climbers, climb
from cuefit.inference.grid import Grid
from cuefit.likelihood.accuracy import USUAL_LEVEL, Refined, refine
from cuefit.likelihood.cases import Cases, arrange, evaluate_group
from cuefit.likelihood.lattice import FIRST_TRUSTED, MARGIN
from cuefit.likelihood.nodes import FINEST
from cuefit.observers.observer import RULED_OUT
from cuefit.tasks.task import MOTOR_SD


class Objective:
    def __init__(self, binding: Binding) -> None:
        self.binding = binding
        self.cases, self.origins = arrange(binding.setup, binding.trials, binding.contexts, binding.layout)
        self.grid = Grid(binding) if binding.on_grid else None
        for group in self.cases.groups:
            continuous = sum(task.continuous for task in group.layout.tasks)
            if binding.setup.observer.reaches or (continuous > 1 and not binding.setup.observer.always_joint):
                self._require_motor_noise("Reaches" if continuous < 2 else "Joint continuous reports")

    @property
    def thresholds(self) -> np.ndarray:
        """The slots of the parameters that decide between hypotheses, such as `p_common`."""
        declared = [
            self.binding.definitions.declared.get(self.binding.definitions.owners[name])
            for name in self.binding.definitions.free
        ]
        return np.flatnonzero([parameter is None or parameter.between_cues for parameter in declared])

    @cached_property
    def edged(self) -> np.ndarray:
        """The cases whose density has the edges of a hard choice, with nothing to blur them."""
        edged = [
            layout.setup.rule.decisive
            and not layout.setup.rule.blends
            and not self.grid
            and len(layout.present) <= 2
            and any(task.continuous for task in layout.tasks)
            and not any(name.startswith(MOTOR_SD.name) for name in layout.varying)
            for layout, _, _ in self.cases.groups
        ]
        return np.repeat(edged, [group.data.shape[1] for group in self.cases.groups])

    def scores(
        self, points: np.ndarray, cases: Cases, levels: np.ndarray | int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each case's log probability (points, cases) and its gradient (points, slots, cases)."""
        if self.grid:
            return self.grid.scores(points, cases, levels)
        count = points.shape[1]
        table, rates = self.binding.table_and_rates(points)
        chain = [(row, slot, rate) for row, name in enumerate(table) for slot, rate in rates[name].items()]
        logs = np.empty((len(points), len(cases.weights)))
        gradients = np.zeros((len(points), count, len(cases.weights)))
        for group, level, where in cases.batches(levels):
            logs[:, where], *slopes = evaluate_group(group, table, level)
            for interval, contexts in enumerate(group.contexts):
                for row, slot, rate in chain:
                    gradients[:, slot, where] += slopes[interval * len(table) + row] * rate[:, contexts]
        logs[np.isnan([value.min(axis=1) for value in table.values()]).any(axis=0)] = np.nan
        return logs, gradients

    def survey(self, points: np.ndarray, levels: np.ndarray | int) -> Climbers:
        return Climbers.at(points, lambda at: self.scores(at, self.cases, levels), self.cases.weights)

    def climb(
        self,
        cases: Cases,
        levels: np.ndarray | int,
        starts: np.ndarray,
        tolerance: float,
        box: np.ndarray | None = None,
    ) -> tuple[Climbers, np.ndarray]:
        box = self.binding.space.box if box is None else box
        return climb(lambda at: self.scores(at, cases, levels), cases.weights, starts, box, tolerance)

    def refined(self, point: np.ndarray, levels: np.ndarray | None = None, finest: int = FINEST) -> Refined:
        """Each case's log probability at one point, to the stated accuracy."""
        if levels is None:
            levels = np.full(len(self.cases.weights), FIRST_TRUSTED if self.grid else USUAL_LEVEL)
        if self.grid:
            return refine(self.cases, partial(self.grid.logs, point), levels, finest, MARGIN)
        return refine(self.cases, lambda *part: self.scores(point[None], *part)[0][0], levels, finest)

    def lapse_chances(self, point: np.ndarray) -> np.ndarray:
        """The expected number of lapses in each case, which follows from the slope for the lapse rate."""
        table = self.binding.table(self.binding.space.to_values(point[None]))
        expected = np.zeros(len(self.cases.weights))
        for group, level, where in self.cases.batches(USUAL_LEVEL) if table["lapse"].max() > 1e-6 else ():
            lapse = table["lapse"][0, group.contexts[0]]
            if self.grid:
                slope = self.grid.lapse_slopes(point, Cases([group], self.cases.weights[where]), level)
            else:
                slope = evaluate_group(group, table, level)[1 + list(table).index("lapse"), 0]
            expected[where] = lapse * (len(group.layout.tasks) + (1 - lapse) * slope)
        return expected

    def first_impossible(self, log_probabilities: np.ndarray) -> str | None:
        """Where there is an answer that the model rules out, if there is one."""
        for index in np.flatnonzero(log_probabilities[self.origins.cases] < RULED_OUT / 2):
            return f'{self.binding.trials.place(self.origins.trials[index])}, "{self.origins.columns[index]}"'
        return None

    def _require_motor_noise(self, answers: str) -> None:
        for name, owner in self.binding.definitions.owners.items():
            if owner.startswith("motor_sd") and self.binding.definitions.settings[name] == 0:
                raise InputError(f'{answers} have no density when "{name}" is 0. Raise it, or free it.')
