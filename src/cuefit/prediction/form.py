"""Which questions to put to a model on each row of a design."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cuefit.errors import InputError, unknown
from cuefit.tasks import TASKS, questions
from cuefit.trials.designs import without_answers
from cuefit.trials.names import kind_of, tidy
from cuefit.trials.table import Trials


def blank_form(trials: Trials, asked: str | Sequence[str]) -> Trials:
    """The trials with a number wherever an answer is wanted. `asked` names tasks or answer columns."""
    names = [asked] if isinstance(asked, str) else list(map(str, asked))
    answered = bool(questions(trials))
    if "level" in names and not (trials.levels or answered):
        raise InputError('The task "level" needs the possible reports, as in --levels 0,1,2,3,4.')
    offered = {name: task.askable(trials) for name, task in TASKS.items()}
    offered |= {column: {column: rows} for columns in offered.values() for column, rows in columns.items()}
    wanted: dict[str, np.ndarray] = {}
    for name in names:
        if kind_of(name) in ("same", "rating") and name == tidy(name):  # any question
            offered[name] = {name: offered["same"]["same"]}
        if name not in offered:
            raise unknown("task", name, offered)
        if not any(rows.any() for rows in offered[name].values()):
            raise InputError(f'No row of the design has the stimuli that "{name}" needs.')
        wanted |= {column: np.where(rows, 1.0, np.nan) for column, rows in offered[name].items()}
    table = without_answers(trials).table.assign(**wanted)
    return trials.imagined(table) if answered else replace(trials, table=table, levels=trials.levels or ())
