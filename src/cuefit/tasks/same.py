from collections.abc import Mapping, Sequence
from typing import ClassVar

import numpy as np

from cuefit.errors import InputError, quoted
from cuefit.parameters import Parameter, Signal, Value, Values
from cuefit.tasks.events import Judgement, Verdict
from cuefit.tasks.task import Answer, Percepts, Setup, Task
from cuefit.trials.names import kind_of, subject_of
from cuefit.trials.table import Trials, split_signals


class Same(Task):
    """One source or more: the observer's judgement of whether all the cues had one cause."""

    parameters: ClassVar[Sequence[Parameter]] = ()
    judges = True

    def columns(self, trials: Trials) -> list[str]:
        return [name for name in trials.table.columns if name == "same" or name.startswith("same_")]

    def askable(self, trials: Trials) -> dict[str, np.ndarray]:
        cues = [cue for cue, _ in split_signals(trials.signals).values()]
        shown = trials.table[[f"stim_{name}" for name in trials.signals]].notna().T
        return {"same": shown.groupby(np.array(cues)).any().sum().to_numpy() >= min(2, len(set(cues)))}

    def choices(self, trials: Trials, column: str) -> tuple[float, ...]:
        return 0, 1

    def read(self, setup: Setup, trials: Trials, column: str) -> Answer:
        require_judge(setup, column)
        return Answer(0, trials.table[column].to_numpy(float), 0.0)

    def event(self, p: Values, target: Mapping[Signal, Value], answer: Answer) -> Verdict:
        return Judgement(answer.low)

    def respond(self, setup: Setup, trials: Trials, column: str, percepts: Percepts) -> np.ndarray:
        require_judge(setup, column)
        return percepts.same


def require_judge(setup: Setup, column: str) -> None:
    if not setup.observer.judges_sameness:
        raise InputError(
            f'"{setup.name}" has no belief about a common cause, so it cannot answer "{column}". Use another'
            f" model, or leave the column out with --drop {column}."
        )
    if setup.observer.questions and subject_of(column) not in ("", "same", *setup.observer.questions):
        kind = kind_of(column)
        known = [f"{kind}_{question}" for question in setup.observer.questions]
        raise InputError(
            f'"{setup.name}" cannot answer "{column}". It answers {quoted(known)}. Rename the column with'
            " --column, or leave it out with --drop."
        )
