"""Judgements of temporal order, with or without the answer "simultaneous"."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd

from cuefit.errors import InputError
from cuefit.parameters import PROBABILITY, Parameter, Signal, Value, Values
from cuefit.table.trials import Trials, stimuli_in
from cuefit.tasks.events import Judgement
from cuefit.tasks.psychometric import Psychometric
from cuefit.tasks.task import Answer, Origin, Percepts, Setup, Task
from cuefit.wording import as_typed

GUESS_BIAS = Parameter(
    "guess_bias",
    replace(PROBABILITY, starts=(0.3, 0.7)),
    "chance of answering +1 when a pair seems simultaneous, and that is no answer",
    "model",
    neutral=0.5,
)
FEWEST, MOST_LEVELS = 20, 8  # answers that show a coding; and levels of a column that could name the task
FEWEST_MISSED = 30  # answers of "simultaneous" that a level would have had, if it were allowed
NO_ANSWER = "If the column is no answer, rename it, as in --column sequence=order."


class ForcedOrder(Task):
    """Which came first: the sign of the judged asynchrony, or a biased guess if it seems to be none."""

    stem, suffix = "order_forced", None
    answers: ClassVar[Mapping[str, float]] = {"negative": -1, "positive": 1}
    parameters = (GUESS_BIAS,)
    judges = True

    def declare(self, setup: Setup, trials: Trials) -> Sequence[Parameter]:
        if not setup.observer.judges_order:
            return []
        guesses = FORCED.stem in trials.table or 0 not in Order().choices(trials, Order.stem)
        return [replace(GUESS_BIAS, fitted=guesses)]

    def require_judge(self, setup: Setup, column: str) -> None:
        if not setup.observer.judges_order:
            raise InputError(
                f'"{setup.name}" does not judge temporal order, so it cannot answer "{column}". Use'
                ' "timing-criterion" or "timing-causal", with one stimulus column for the asynchrony. If the'
                f" column is no answer, rename it with --column, or add --drop {column}."
            )

    def drivers(self, table: pd.DataFrame, column: str) -> dict[str, pd.Series]:
        return {str(name): values for name, values in stimuli_in(table).items()}

    def psychometric(self, trials: Trials, column: str) -> Psychometric:
        three_way = 0 in self.choices(trials, column)
        return Psychometric(0, peaked=True) if three_way else Psychometric(1, of_timing=True)

    def read(self, setup: Setup, trials: Trials, column: str) -> Answer:
        self.require_judge(setup, column)
        return Answer(0, trials.table[column].to_numpy(float), 0.0)

    def event(self, p: Values, target: Mapping[Signal, Value], answer: Answer) -> Judgement:
        return Judgement(0.0, answer.low, p.guess_bias)

    def respond(self, setup: Setup, trials: Trials, column: str, percepts: Percepts) -> np.ndarray:
        self.require_judge(setup, column)
        signs = np.where(percepts.reports[0] > 0, 1.0, -1.0)
        if 0 in self.choices(trials, column):
            return np.where(percepts.same > 0, 0.0, signs)
        guesses = np.where(percepts.rng.random(signs.shape) < percepts.p.guess_bias, 1.0, -1.0)
        return np.where(percepts.same > 0, guesses, signs)


FORCED = ForcedOrder()


class Order(ForcedOrder):
    """Which came first, or neither: "simultaneous", if that was allowed, or the sign of the asynchrony."""

    stem = "order"
    answers: ClassVar[Mapping[str, float]] = {"negative": -1, "simultaneous": 0, "positive": 1}
    synonyms: ClassVar[Mapping[str, float]] = {"same": 0, "sync": 0, "synchronous": 0}

    def __init__(self, counted: str = "positive") -> None:
        self._counted = counted

    @property
    def counted(self) -> str:
        return self._counted

    def curves(self, answers: np.ndarray) -> Mapping[str, Task]:
        return {word: Order(word) for word in self.answers} if (answers == 0).any() else {"": self}

    def miscoded(self, numbers: np.ndarray) -> Iterator[tuple[np.ndarray, str, str]]:
        yield (
            numbers > 1,
            "is not −1, 0 or +1, the sign of a judged asynchrony",
            f'Give the mapping of the codes, as in --values "order:1=-1,2=0,3=1". {NO_ANSWER}',
        )

    def doubts(self, trials: Trials, column: str, origin: Origin) -> Iterator[str]:
        table = trials.table[trials.table[column].notna()]
        if len(table) >= FEWEST and set(table[column]) == {0, 1}:
            yield (
                '"order" has only 0 and 1, and 0 means "simultaneous". If these are the two orders, add'
                f' --values "order:0=-1". {NO_ANSWER}'
            )
        for name in (name for name in origin.conditions if table[name].nunique() <= MOST_LEVELS):
            if (level := _forced_level(table, name)) is not None:
                yield (
                    f'"order" is never 0 where {name} is {as_typed(level)}, so that looks like a forced'
                    " choice. Put those answers in a column order_forced, and leave them out of order."
                )

    def choices(self, trials: Trials, column: str) -> Sequence[float]:
        """Someone who never said "simultaneous" is taken to have had no such answer."""
        real = (trials.real or trials).table
        given = real[column].to_numpy() if column in real else np.zeros(1)
        return (-1, 1) if (given == -1).any() and not (given == 0).any() else (-1, 0, 1)

    def scored_as(self, trials: Trials, column: str) -> Sequence[tuple[Task, np.ndarray | bool]]:
        return [(self if 0 in self.choices(trials, column) else FORCED, True)]

    def event(self, p: Values, target: Mapping[Signal, Value], answer: Answer) -> Judgement:
        return Judgement(1.0 * (answer.low == 0), answer.low)


def _forced_level(table: pd.DataFrame, condition: str) -> object | None:
    """Give a level with no "simultaneous", where the same people often said so of the same stimuli."""
    table = table.reset_index(drop=True)
    zero, cells = table[Order.stem] == 0, [values for _, values in stimuli_in(table).items()]
    expected = zero.groupby([table["participant"], *cells]).transform("mean")
    levels = pd.DataFrame({"seen": zero, "expected": expected}).groupby(table[condition]).sum()
    return next(iter(levels.index[(levels["seen"] == 0) & (levels["expected"] >= FEWEST_MISSED)]), None)
