"""From the probabilities of answers that follow the percept to those of answers that may be lapses."""

from collections.abc import Sequence
from itertools import combinations

from cuefit.engines import normal
from cuefit.engines.signature import Signature, answers_in
from cuefit.observers.observer import log_weight
from cuefit.parameters import Value, unless_zero
from cuefit.tasks.task import PILE_RATE, Answer, Task


def unlapsed_subsets(count: int) -> list[tuple[int, ...]]:
    """Each answer lapses on its own, so any subset may be the rest. The first is empty."""
    return [unlapsed for size in range(count + 1) for unlapsed in combinations(range(count), size)]


def log_origins(
    task: Task, answer: Answer, log_guess: Value, lapse: Value, pile_rate: Value
) -> tuple[Value, Value]:
    """Give an answer's log factor if it follows the percept, and its log probability if it does not."""
    unlapsed, guessed = log_weight(1 - lapse) + answer.log_factor, log_weight(lapse) + log_guess
    if PILE_RATE not in task.parameters or unless_zero(pile_rate) is None:
        return unlapsed, guessed
    moved = log_weight(1 - pile_rate)
    return moved + unlapsed, normal.log_total(
        [moved + guessed, log_weight(pile_rate) + answer.log_pile], [1.0, 1.0]
    )


def log_factors(signature: Signature, data: Sequence[Value], lapse: Value, pile_rate: Value) -> list[Value]:
    """Give the log of the factor that multiplies the integral of each of the `unlapsed_subsets`."""
    origins = [
        log_origins(task, answer, log_guess, lapse, pile_rate)
        for task, answer, log_guess in zip(signature.tasks, *answers_in(signature, data), strict=True)
    ]
    return [
        sum(pair[index not in unlapsed] for index, pair in enumerate(origins))
        for unlapsed in unlapsed_subsets(len(origins))
    ]


def with_lapses(
    signature: Signature, data: Sequence[Value], lapse: Value, pile_rate: Value, *log_integrals: Value
) -> Value:
    terms = zip(log_factors(signature, data, lapse, pile_rate), [0.0, *log_integrals], strict=True)
    cases = [factor + log_integral for factor, log_integral in terms]
    return normal.log_total(cases, [1.0] * len(cases))
