"""`optimal_fusion`, and its result."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from cuefit import figures
from cuefit.report.blocks import Notes, Table, fragment
from cuefit.results.optimality import measure_optimality
from cuefit.terminal.classic import optimality_summary
from cuefit.trials.read import Source, read_trials
from cuefit.wording import for_terminal

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def optimal_fusion(
    trials: Source, *, by: str | Sequence[str] = (), log_scale: bool = False
) -> "OptimalFusion":
    """Thresholds and weights predicted from the one-cue trials, beside those of the two-cue trials.

    `by` names conditions, such as a level of noise. A trial on which one is empty counts in all its levels.
    """
    trials = read_trials(trials)
    table, left_out = measure_optimality(trials, [by] if isinstance(by, str) else by, log_scale)
    return OptimalFusion(table, trials.signals, left_out)


@dataclass(frozen=True, eq=False, repr=False)
class OptimalFusion:
    """`table` has a row for each participant, condition and measure, with `value`, `lo` and `hi` (95%).

    The measures are each cue's threshold (the SD of its percept), the predicted and the observed threshold
    of both together, their ratio, and the predicted and the observed weight of the first cue.
    """

    table: pd.DataFrame
    cues: tuple[str, ...]
    left_out: tuple[str, ...]  # why any participant or condition has no rows

    def figure(self) -> "Figure":
        return figures.draw_optimality(self.table, self.cues)

    def __repr__(self) -> str:
        return for_terminal(optimality_summary(self.table, self.cues, self.left_out))

    def _repr_html_(self) -> str:
        return fragment([Table.of("The test of optimal fusion", self.table), Notes(self.left_out)])
