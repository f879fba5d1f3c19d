"""All that it takes to write an observer, a learner or a task of your own. See docs/observers.md."""

from cuefit.errors import InputError
from cuefit.observers import register_observer
from cuefit.observers.hypotheses import Cause, Hypothesis, cause
from cuefit.observers.learner import Learner
from cuefit.observers.observer import P_COMMON, PRIOR_MEAN, PRIOR_SD, Observer
from cuefit.parameters import (
    DISTANCE,
    FACTOR,
    NOISE,
    OFFSET,
    POSITION,
    POSITIVE,
    PROBABILITY,
    RATE,
    RETENTION,
    SPREAD,
    Parameter,
)
from cuefit.tasks import register_task
from cuefit.tasks.choice import Choice
from cuefit.tasks.task import Task

__all__ = [
    "DISTANCE",
    "FACTOR",
    "NOISE",
    "OFFSET",
    "POSITION",
    "POSITIVE",
    "PRIOR_MEAN",
    "PRIOR_SD",
    "PROBABILITY",
    "P_COMMON",
    "RATE",
    "RETENTION",
    "SPREAD",
    "Cause",
    "Choice",
    "Hypothesis",
    "Learner",
    "Observer",
    "Parameter",
    "Task",
    "cause",
    "register",
]


def register(name: str, plugin: Observer | Task) -> None:
    """Make your own observer, learner or task available by name.

    Parameters
    ----------
    name : str
        An observer becomes `Model(name)`, and `Model(f"{name}-{rule}")` for each of its rules. A task can be
        asked for by this name, and its columns are read as answers.
    plugin : Observer or Task
        An instance of your class.

    Examples
    --------
    >>> register("gated", Gated())
    """
    if isinstance(plugin, Task):
        register_task(name, plugin)
    elif isinstance(plugin, Observer):
        register_observer(name, plugin)
    else:
        raise InputError(f'Register an instance of an Observer or a Task, as in register("{name}", Mine()).')
