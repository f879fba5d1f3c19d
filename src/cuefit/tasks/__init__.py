"""From percepts to answers. Each task is one file, and one entry in `TASKS`."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from cuefit.errors import InputError, unknown
from cuefit.table.trials import Trials
from cuefit.tasks.choice import Choice
from cuefit.tasks.confidence import SureOfSame, SureOfSide
from cuefit.tasks.estimate import Estimate
from cuefit.tasks.level import Level
from cuefit.tasks.order import FORCED, Order
from cuefit.tasks.rating import Rating
from cuefit.tasks.same import Same
from cuefit.tasks.side import Side
from cuefit.tasks.task import LAPSE, Task
from cuefit.tasks.two_interval import TwoInterval

TASKS: dict[str, Task] = {
    "estimate": Estimate(),
    "level": Level(),
    "side": Side(),
    "same": Same(),
    "order": Order(),
    "order-forced": FORCED,
    "rating": Rating(),
    "two-interval": TwoInterval(),
    "sure_same": SureOfSame(),
    "sure_side": SureOfSide(),
}
_BUILT_IN = frozenset(TASKS)
NO_ANSWERS = {"stim", "test", "count", "participant", "condition", "trial", "rotation", "reach"}


def register_task(name: str, task: Task) -> None:
    """Make the columns of `task` answers, from reading a file to the report."""
    if name in _BUILT_IN:
        raise InputError(f'"{name}" is one of cuefit\'s own tasks. Choose another name.')
    if not re.fullmatch("[a-z][a-z0-9]*", task.stem):
        raise InputError(f'The task "{name}" needs a stem: one word in lower case, which names its column.')
    others = {other.stem.partition("_")[0] for key, other in TASKS.items() if key != name}
    if task.stem in NO_ANSWERS | others:
        raise InputError(f'The task "{name}" has the stem "{task.stem}", which is taken. Choose another.')
    if (task.answers or isinstance(task, Choice)) and len(set(task.answers.values())) < max(
        len(task.answers), 2
    ):
        raise InputError(f'The task "{name}" needs two or more answers, each with a number of its own.')
    if task.counted and task.counted not in task.answers:
        raise unknown(f'counted answer of "{name}":', task.counted, task.answers)
    TASKS[name] = task


def plugin_tasks() -> dict[str, Task]:
    """The registered tasks that are not cuefit's own, and so exist only in this process."""
    return {name: task for name, task in TASKS.items() if name not in _BUILT_IN}


def task_parameters() -> set[str]:
    """The declared names of the parameters that belong to tasks, and not to observers."""
    return {LAPSE.base, *(parameter.base for task in TASKS.values() for parameter in task.all_parameters)}


def task_of(column: str) -> Task | None:
    """The task that reads a column of this name. Only `questions` tells levels from continuous reports."""
    return next((task for task in TASKS.values() if task.owns(column)), None)


def answer_columns(names: Iterable[object]) -> dict[str, Task]:
    """Those of the columns that hold answers, going by their names, each with its task."""
    return {name: task for name in map(str, names) if (task := task_of(name))}


def questions(trials: Trials) -> dict[str, Task]:
    """Each column in which one participant gave any answer, with the task that scores it."""
    scored = {column: task for task in TASKS.values() for column in task.columns(trials)}
    return {column: task for column, task in scored.items() if trials.table[column].notna().any()}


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
