"""A Gaussian observer, bound to one participant's trials. `Grid` does the same for the others."""

import numpy as np

from cuefit.binding.binding import Binding
from cuefit.engines.accuracy import USUAL_DEPTH
from cuefit.engines.cases import Cases, evaluate_group


class OnNodes:
    first_trusted, margin = USUAL_DEPTH, 1  # the level from which, and how strictly, its error is judged

    def __init__(self, binding: Binding) -> None:
        self.binding = binding

    def scores(
        self, points: np.ndarray, cases: Cases, depths: np.ndarray | int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each case's log probability (points, cases) and its gradient (points, slots, cases)."""
        table, rates = self.binding.table_and_rates(points, max(x.contexts.max() for x in cases.groups))
        chain = [(row, slot, rate) for row, name in enumerate(table) for slot, rate in rates[name].items()]
        logs = np.empty((len(points), len(cases.weights)))
        gradients = np.zeros((*points.shape, len(cases.weights)))
        for group, depth, where in cases.batches(depths):
            logs[:, where], *slopes = evaluate_group(group, table, depth)
            own = np.zeros((*points.shape, group.data.shape[1]))
            for interval, contexts in enumerate(group.shared_contexts):
                for row, slot, rate in chain:
                    own[:, slot] += slopes[interval * len(table) + row] * rate[:, contexts]
            gradients[..., where] = own
        logs[np.isnan([value.min(axis=1) for value in table.values()]).any(axis=0)] = np.nan
        return logs, gradients

    def lapse_slopes(self, point: np.ndarray, cases: Cases, depth: int) -> np.ndarray:
        table = self.binding.table(self.binding.space.to_values(point[None]))
        row = 1 + list(table).index("lapse")
        return np.concatenate([evaluate_group(group, table, depth)[row, 0] for group in cases.groups])
