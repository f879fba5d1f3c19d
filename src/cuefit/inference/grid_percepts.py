"""What an observer on a grid perceives, for prediction and simulation."""

from collections.abc import Iterator, Sequence

import numpy as np

from cuefit.inference.binding import NO_POINT
from cuefit.inference.grid import Grid, in_parts
from cuefit.likelihood.cases import Group
from cuefit.likelihood.compiled import in_chunks
from cuefit.likelihood.kernel import Layout
from cuefit.likelihood.lattice import expected
from cuefit.likelihood.percepts import decide
from cuefit.likelihood.polynomial import dot
from cuefit.likelihood.tabulated import moments

DRAWING_LEVEL, HIGHEST_MOMENTS = 3, 5


def grid_moments(grid: Grid, layout: Layout, rows: np.ndarray, level: int) -> np.ndarray:
    """What `percepts.moments` gives, for these trials."""
    point, level = grid.point(NO_POINT), min(level, HIGHEST_MOMENTS)
    found = np.empty((2 * len(layout.present) + 1, len(rows)))
    for mine, shown in _by_setting(grid, layout, rows, 0):
        measured = grid.measured(point, shown)
        cells = grid.cells(point, shown, [measured], level, reach=7.0, merge=False)
        weights = cells.weights(measured)
        both = [moments(cells, weights, signal, bool(grid.setup.log_dimensions)) for signal in layout.present]
        found[:, mine] = [
            *np.concatenate(np.swapaxes(both, 0, 1)),
            expected(weights, cells.mean(cells.belief)),
        ]
    return found


def grid_draw(
    grid: Grid, layout: Layout, rows: np.ndarray, interval: int, noise: Sequence[np.ndarray]
) -> np.ndarray:
    """What `percepts.draw` gives, for these trials. Each has sums of its own, so no lattice is needed."""
    shape = noise[0].shape
    rows, noise = np.broadcast_to(rows, shape).ravel(), [draws.ravel() for draws in noise]
    point, found = grid.point(NO_POINT), np.empty((len(layout.present) + 2, len(rows)))
    for mine, shown in _by_setting(grid, layout, rows, interval):
        parts = zip(layout.present, grid.measured(point, shown), noise, strict=False)
        x = {signal: cue.mean + cue.sd * draws[mine] for signal, cue, draws in parts}
        sums = grid.sums(point, layout, shown.contexts[0, 0], merge=False)
        beliefs = sums.beliefs(x, DRAWING_LEVEL, crossed=False)
        *shares, same, belief = in_chunks(decide, layout, [*beliefs.log_weights, noise[-1][mine]])
        percepts = [dot(shares, [each[signal] for each in beliefs.estimates]) for signal in x]
        found[:, mine] = [*percepts, same, belief]
    return found.reshape(-1, *shape)


def _by_setting(
    grid: Grid, layout: Layout, rows: np.ndarray, interval: int
) -> Iterator[tuple[np.ndarray, Group]]:
    stimuli = grid.setup.stimuli(grid.binding.trials, grid.binding.conditions.intervals[interval])
    stimuli = stimuli[[grid.setup.signals.index(signal) for signal in layout.present]]
    group = Group(layout, stimuli[:, rows], grid.binding.contexts[[interval]][:, rows])
    return ((mine, group.take(mine)) for mine in in_parts(grid.settings[group.contexts[0]]))
