"""`hierarchical`, and its result."""

from typing import TYPE_CHECKING

from cuefit import figures
from cuefit.analyses.result import Result
from cuefit.errors import plain_validation
from cuefit.model import Model, as_model
from cuefit.optimize.options import FitOptions
from cuefit.output import PathName
from cuefit.results.hierarchy import HierarchyData
from cuefit.results.pool import fit_together
from cuefit.results.workers import Runner
from cuefit.terminal.group import hierarchy_summary
from cuefit.trials.read import Source, read_trials

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def hierarchical(
    model: Model | str,
    trials: Source,
    *,
    groups: str | None = None,
    starts: int | None = None,
    tolerance: float = FitOptions().tolerance,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = True,
    checkpoint: PathName | None = None,
) -> "Hierarchy":
    """Fit one model to all the participants together, as members of a normal population.

    groups: a column that puts each participant in a group, with means of its own.

    The other options are for `fit`, from whose estimates this one starts.
    """
    runner = Runner(workers, scheduler, progress, checkpoint)
    with plain_validation("Fitting options"):
        effort = FitOptions(starts=starts, tolerance=tolerance)
    return Hierarchy.of(fit_together(as_model(model), read_trials(trials), groups, effort, runner))


class Hierarchy(HierarchyData, Result):
    """Estimates are posterior medians, and `lo` and `hi` hold the central 95%. `print` it for a summary."""

    def figures(self) -> dict[str, "Figure"]:
        return {"shrinkage": figures.draw_shrinkage(self.table, self.individuals, self.model.label)}

    def summary(self) -> str:
        return hierarchy_summary(self)
