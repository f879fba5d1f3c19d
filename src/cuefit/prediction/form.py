"""Which questions to put to a model on each row of a design."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cuefit.errors import InputError, unknown
from cuefit.table.trials import Trials
from cuefit.tasks import TASKS, answer_columns, questions, task_of
from cuefit.trials.designs import without_answers
from cuefit.trials.names import tidy


def blank_form(trials: Trials, asked: str | Sequence[str]) -> Trials:
    """The trials with a number wherever an answer is wanted. `asked` names tasks or answer columns."""
    names = [asked] if isinstance(asked, str) else list(map(str, asked))
    answered = bool(questions(trials))
    if "level" in names and not (trials.levels or answered):
        raise InputError('The task "level" needs the possible reports, as in --levels 0,1,2,3,4.')
    wanted: dict[str, np.ndarray] = {}
    for name in names:
        columns = answer_columns(_columns(name, trials.signals))
        askable = {column: task.askable(trials.table, column) for column, task in columns.items()}
        if not any(rows.any() for rows in askable.values()):
            raise InputError(f'No row of the design has the stimuli that "{name}" needs.')
        wanted |= {column: np.where(rows, 1.0, np.nan) for column, rows in askable.items()}
    table = without_answers(trials).table.assign(**wanted)
    return trials.imagined(table) if answered else replace(trials, table=table, levels=trials.levels or ())


def _columns(name: str, signals: Sequence[str]) -> list[str]:
    """The columns that the name of a task, or of one column, asks for."""
    if name in TASKS:
        return TASKS[name].usual_columns(signals)
    known = [column for task in TASKS.values() for column in task.usual_columns(signals)]
    for task in (task for task in TASKS.values() if task.suffix == "cue"):
        known += [f"{task.stem}_{signal}" for signal in signals]
    if name in known or (name == tidy(name) and (owner := task_of(name)) and owner.question(name)):
        return [name]
    raise unknown("task", name, dict.fromkeys([*TASKS, *known]))
