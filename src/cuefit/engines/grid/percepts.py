"""What an observer on a grid perceives, for prediction and simulation."""

from collections.abc import Iterator, Sequence

import numpy as np

from cuefit.binding.binding import NO_POINT
from cuefit.engines.cases import Group
from cuefit.engines.compiled import in_chunks
from cuefit.engines.gaussian.polynomial import dot
from cuefit.engines.grid.engine import Grid, in_parts
from cuefit.engines.grid.lattice import expected
from cuefit.engines.grid.tabulated import moments
from cuefit.engines.percepts import decide
from cuefit.engines.signature import Signature

DRAWING_DEPTH, HIGHEST_MOMENTS = 3, 5


def grid_moments(grid: Grid, signature: Signature, rows: np.ndarray, depth: int) -> np.ndarray:
    """What `percepts.moments` gives, for these trials."""
    point, depth = grid.point(NO_POINT), min(depth, HIGHEST_MOMENTS)
    found = np.empty((2 * len(signature.present) + 1, len(rows)))
    for mine, shown in _by_setting(grid, signature, rows, 0):
        measured = grid.measured(point, shown)
        cells = grid.cells(point, shown, [measured], depth, reach=7.0, merge=False)
        weights = cells.weights(measured)
        both = [
            moments(cells, weights, signal, bool(grid.setup.log_dimensions)) for signal in signature.present
        ]
        found[:, mine] = [
            *np.concatenate(np.swapaxes(both, 0, 1)),
            expected(weights, cells.mean(cells.belief)),
        ]
    return found


def grid_draw(
    grid: Grid, signature: Signature, rows: np.ndarray, interval: int, noise: Sequence[np.ndarray]
) -> np.ndarray:
    """What `percepts.draw` gives, for these trials. Each has sums of its own, so no lattice is needed."""
    shape = noise[0].shape
    rows, noise = np.broadcast_to(rows, shape).ravel(), [draws.ravel() for draws in noise]
    point, found = grid.point(NO_POINT), np.empty((len(signature.present) + 2, len(rows)))
    for mine, shown in _by_setting(grid, signature, rows, interval):
        parts = zip(signature.present, grid.measured(point, shown), noise, strict=False)
        x = {signal: cue.mean + cue.sd * draws[mine] for signal, cue, draws in parts}
        sums = grid.sums(point, signature, shown.contexts[0, 0], merge=False)
        beliefs = sums.beliefs(x, DRAWING_DEPTH, crossed=False)
        *shares, same, belief = in_chunks(decide, signature, [*beliefs.log_weights, noise[-1][mine]])
        percepts = [dot(shares, [each[signal] for each in beliefs.estimates]) for signal in x]
        found[:, mine] = [*percepts, same, belief]
    return found.reshape(-1, *shape)


def _by_setting(
    grid: Grid, signature: Signature, rows: np.ndarray, interval: int
) -> Iterator[tuple[np.ndarray, Group]]:
    stimuli = grid.setup.stimuli(grid.binding.trials, grid.binding.conditions.intervals[interval])
    stimuli = stimuli[[grid.setup.signals.index(signal) for signal in signature.present]]
    group = Group(signature, stimuli[:, rows], grid.binding.contexts[[interval]][:, rows])
    return ((mine, group.take(mine)) for mine in in_parts(grid.settings[group.contexts[0]]))
