"""Judgements of whether the cues had one cause."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
import pandas as pd

from cuefit.errors import InputError, quoted
from cuefit.parameters import Signal, Value, Values
from cuefit.table.trials import Trials, disparity, signal_pairs, signals_of, split_signals, stimuli_in
from cuefit.tasks.events import Judgement
from cuefit.tasks.psychometric import Psychometric
from cuefit.tasks.task import YES_NO, Answer, Percepts, Setup, Task


class AboutCauses(Task):
    """What the tasks share whose answer comes from the observer's belief in one cause."""

    suffix = "question"
    judges = True

    def askable(self, table: pd.DataFrame, column: str) -> np.ndarray:
        """One cue alone is enough only where it is the offset between two, as an asynchrony is."""
        cues = np.array([cue for cue, _ in split_signals(signals_of(table)).values()])
        shown = stimuli_in(table).notna().to_numpy()
        return np.asarray(
            sum(shown[:, cues == cue].any(axis=1) for cue in set(cues)) >= min(2, len(set(cues)))
        )

    def drivers(self, table: pd.DataFrame, column: str) -> dict[str, pd.Series]:
        signals = signals_of(table)
        pairs = [(a, b) for a, b in signal_pairs(signals) if signals.index(a) < signals.index(b)]
        conflicts = {f"{a} minus {b}": disparity(table, a, b) for a, b in pairs}
        return conflicts or {signal: table[f"stim_{signal}"] for signal in signals}

    def require_judge(self, setup: Setup, column: str) -> None:
        if not setup.observer.judges_sameness:
            raise InputError(
                f'"{setup.name}" has no belief about a common cause, so it cannot answer "{column}".'
                f" Use another model, or leave the column out with --drop {column}."
            )
        if setup.observer.questions and self.question(column) not in ("", "same", *setup.observer.questions):
            known = [f"{self.stem}_{question}" for question in setup.observer.questions]
            raise InputError(
                f'"{setup.name}" cannot answer "{column}". It answers {quoted(known)}. Rename the column with'
                " --column, or leave it out with --drop."
            )


class Same(AboutCauses):
    """One source or more: the observer's judgement of whether all the cues had one cause."""

    stem = "same"
    answers: ClassVar = {"no": 0, "yes": 1}
    synonyms = YES_NO | {"same": 1, "different": 0}
    tells_verdict = True

    def answerable(self, table: pd.DataFrame, column: str) -> np.ndarray:
        return self.askable(table, column)

    def psychometric(self, trials: Trials, column: str) -> Psychometric:
        return Psychometric(self.answers["yes"], peaked=True)

    def read(self, setup: Setup, trials: Trials, column: str) -> Answer:
        self.require_judge(setup, column)
        return Answer(0, trials.table[column].to_numpy(float), 0.0)

    def event(self, p: Values, target: Mapping[Signal, Value], answer: Answer) -> Judgement:
        return Judgement(answer.low)

    def respond(self, setup: Setup, trials: Trials, column: str, percepts: Percepts) -> np.ndarray:
        self.require_judge(setup, column)
        return percepts.same
