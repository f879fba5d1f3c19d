"""From percepts to answers. Each task is one file, and one line in `TASKS`."""

from typing import NamedTuple

import numpy as np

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


class Scored(NamedTuple):
    """The answers of one column that are one kind of event."""

    column: str
    task: Task
    rows: np.ndarray  # true where there is such an answer


def scored_parts(trials: Trials) -> list[Scored]:
    parts = (
        Scored(column, kind, rows & trials.table[column].notna().to_numpy())
        for column, task in questions(trials).items()
        for kind, rows in task.scored_as(trials, column)
    )
    return [part for part in parts if part.rows.any()]
