"""From percepts to answers. Each task is one file, and one line in `TASKS`."""

from cuefit.tasks.estimate import Estimate
from cuefit.tasks.level import Level
from cuefit.tasks.rating import Rating
from cuefit.tasks.same import Same
from cuefit.tasks.side import Side
from cuefit.tasks.task import Task
from cuefit.tasks.two_interval import TwoInterval
from cuefit.trials.table import Trials

TASKS: dict[str, Task] = {
    "estimate": Estimate(),
    "level": Level(),
    "side": Side(),
    "same": Same(),
    "rating": Rating(),
    "two-interval": TwoInterval(),
}


def questions(trials: Trials) -> dict[str, Task]:
    """Each column in which one participant gave any answer, with its task."""
    found = {column: task for task in TASKS.values() for column in task.columns(trials)}
    return {column: task for column, task in found.items() if trials.table[column].notna().any()}
