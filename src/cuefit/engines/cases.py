"""One participant's answers, arranged so that their probabilities can be computed quickly."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple, TypeAlias

import numpy as np

from cuefit.engines.signature import Signature
from cuefit.errors import InputError, quoted
from cuefit.table.trials import Trials
from cuefit.tasks import Scored, questions, scored_parts
from cuefit.tasks.task import Setup
from cuefit.trials.distinct import distinct_columns

MOST_JOINT_ANSWERS = 4

SignatureFor: TypeAlias = Callable[..., Signature]  # (present, tasks, tested, question) -> the layout


class Group(NamedTuple):
    """The distinct cases of one layout. A case is one answer, or with joint reports one trial."""

    signature: Signature
    data: np.ndarray  # (stimuli and answer fields, cases)
    contexts: np.ndarray  # (intervals, cases): which column of the parameter table each case takes

    def take(self, cases: np.ndarray) -> "Group":
        return Group(self.signature, self.data[:, cases], self.contexts[:, cases])

    @property
    def shared_contexts(self) -> np.ndarray:
        """The same, or one for all if they agree, which saves copying the parameters for each case."""
        return self.contexts[:, :1] if (self.contexts == self.contexts[:, :1]).all() else self.contexts


@dataclass(frozen=True)
class Cases:
    groups: Sequence[Group]
    weights: np.ndarray  # how often each case occurred, through all groups in order

    def split(self, values: np.ndarray) -> list[np.ndarray]:
        return np.split(values, np.cumsum([group.data.shape[1] for group in self.groups])[:-1])

    def by_group(self, values: Sequence[float]) -> np.ndarray:
        """From a value for each group to one for each case."""
        return np.repeat(values, [group.data.shape[1] for group in self.groups])

    def take(self, chosen: np.ndarray) -> "Cases":
        if chosen.all():
            return self
        parts = zip(self.groups, self.split(chosen), strict=True)
        return Cases([group.take(part) for group, part in parts if part.any()], self.weights[chosen])

    def batches(self, depths: np.ndarray | int) -> Iterator[tuple[Group, int, slice | np.ndarray]]:
        """The cases that share both a layout and a level, and where they are among all the cases."""
        start = 0
        for group, mine in zip(
            self.groups, self.split(np.broadcast_to(depths, len(self.weights))), strict=True
        ):
            if mine.min() == mine.max():
                yield group, mine[0], slice(start, start + len(mine))
            else:
                for depth in np.unique(mine):
                    yield group.take(mine == depth), depth, start + np.flatnonzero(mine == depth)
            start += len(mine)

    def thinned(self, size: int) -> "Cases":
        """About `size` cases, at even steps through the sorted answers, weighted to stand for them all."""
        if len(self.weights) <= size:
            return self
        step = self.weights.sum() / size
        hits = np.diff(np.floor(np.cumsum(self.weights) / step + 0.5), prepend=0)
        return replace(self, weights=hits * step).take(hits > 0)


class Origins(NamedTuple):
    """For each answer (or joint trial): its trial, its case, and its column or columns."""

    trials: np.ndarray
    cases: np.ndarray
    columns: np.ndarray


def arrange(
    setup: Setup, trials: Trials, contexts: np.ndarray, signature_for: SignatureFor
) -> tuple[Cases, Origins]:
    """Sort the answers into groups of distinct cases. `contexts` has shape (intervals, trials)."""
    asked = questions(trials)
    if not asked:
        raise InputError(
            "There are no answers to score. They go in resp_<cue>, side, same, chose_test or the like."
        )
    answers = {
        column: np.array(
            np.broadcast_arrays(*task.read(setup, trials, column), task.log_guess(trials, column)), float
        )
        for column, task in asked.items()
    }
    standard, test = setup.stimuli(trials), setup.stimuli(trials, "test")
    parts: dict[Signature, list[tuple[np.ndarray, np.ndarray, str]]] = {}
    for together, rows in _scored_together(setup, trials):
        columns, tasks = [part.column for part in together], tuple(part.task for part in together)
        question = "".join(asked[column].question(column) for column in columns)
        intervals = 1 + tasks[0].two_intervals
        stimuli = np.concatenate([standard, test][:intervals])[:, rows]
        patterns, pattern = distinct_columns(~np.isnan(stimuli))
        for number, shown in enumerate(patterns.T):
            present, *tested = map(setup.shown, np.split(shown, intervals))
            mine = rows[pattern == number]
            fields = [contexts[:intervals, mine], stimuli[shown][:, pattern == number]]
            fields += [answers[column][:, mine] for column in columns]
            signature = signature_for(present, tasks, *tested, question=question)
            parts.setdefault(signature, []).append((np.concatenate(fields), mine, " and ".join(columns)))

    groups, origins, total = [], [], 0
    for signature, pieces in parts.items():
        cases, case = distinct_columns(np.concatenate([fields for fields, _, _ in pieces], axis=1))
        intervals = 1 + bool(signature.tested)
        groups.append(Group(signature, cases[intervals:], cases[:intervals].astype(int)))
        names = np.concatenate([np.full(len(rows), name, object) for _, rows, name in pieces])
        origins.append((np.concatenate([rows for _, rows, _ in pieces]), case + total, names))
        total += cases.shape[1]
    where = Origins(*map(np.concatenate, zip(*origins, strict=True)))
    return Cases(groups, np.bincount(where.cases, trials.counts[where.trials])), where


def _scored_together(setup: Setup, trials: Trials) -> Iterator[tuple[list[Scored], np.ndarray]]:
    """Each set of answers that is scored as one, with the trials on which it is."""
    parts = scored_parts(trials)
    if not setup.joint:
        yield from (([part], np.flatnonzero(part.rows)) for part in parts)
        return
    patterns, pattern = distinct_columns(np.array([part.rows for part in parts]))
    for number, given in enumerate(patterns.T):
        together, rows = list(compress(parts, given)), np.flatnonzero(pattern == number)
        columns, tasks = [part.column for part in together], [part.task for part in together]
        if len(tasks) > 1 and (
            len(tasks) > MOST_JOINT_ANSWERS
            or any(task.two_intervals for task in tasks)
            or sum(task.judges for task in tasks) > 1
        ):
            raise InputError(
                f"{trials.place(rows[0])}: {quoted(columns)} cannot be scored jointly. That takes up to"
                f' {MOST_JOINT_ANSWERS} answers about one interval, with one "same". Use separate reports.'
            )
        if together:
            yield together, rows
