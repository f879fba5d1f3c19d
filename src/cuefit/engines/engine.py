"""What every engine does. `select.engine_for` chooses one, and no other code asks which it is."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import inf
from typing import ClassVar, NamedTuple

import numpy as np

from cuefit.binding.binding import Binding
from cuefit.engines.accuracy import USUAL_DEPTH
from cuefit.engines.cases import Cases, Group
from cuefit.engines.signature import Signature
from cuefit.observers.scene import counterpart
from cuefit.parameters import Signal
from cuefit.tasks.task import Percepts, Task
from cuefit.trials.distinct import distinct_columns


class Shape(NamedTuple):
    condition: dict[str, str]
    name: str
    places: np.ndarray
    heights: np.ndarray  # or a `Dual`


class Engine(ABC):
    """One model's likelihood, moments and draws on one participant's trials.

    A point is a position in the binding's space, and a depth says how finely a case is integrated.
    """

    method: ClassVar[str] = ""  # for the methods text, if it is not the usual one
    is_shaped: ClassVar[bool] = False  # whether priors or noise are curves, so no Gaussian formula holds
    first_trusted: ClassVar[int] = USUAL_DEPTH  # the depth from which its error is judged
    strictness: ClassVar[float] = 1  # by which the tolerance of that error is divided
    cheap_gradient: ClassVar[bool] = True  # whether `scores` costs no more than `log_probabilities`

    values_from: ClassVar[float] = inf  # the depth from which leaving out the gradient repays a compilation

    def __init__(self, binding: Binding) -> None:
        self.binding, self.setup, defined = binding, binding.setup, binding.definitions
        self.contexts = binding.contexts  # (intervals, trials): trials of one context share their parameters
        self.template = Signature(
            self.setup, defined.varying, (*defined.neutral.items(),), self.setup.signals
        )

    @abstractmethod
    def scores(
        self, points: np.ndarray, cases: Cases, depths: np.ndarray | int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give each case's log probability (points, cases) and its gradient (points, parameters, cases)."""

    def log_probabilities(self, point: np.ndarray, cases: Cases, depths: np.ndarray | int) -> np.ndarray:
        return np.asarray(self.scores(point[None], cases, depths)[0][0])

    @abstractmethod
    def lapse_scores(self, point: np.ndarray, cases: Cases, depth: int) -> np.ndarray:
        """Give the derivative of each case's log probability by its lapse rate, free or not."""

    @abstractmethod
    def moments(self, shown: Group, depth: int) -> np.ndarray:
        """Give the mean of each percept, the SD of each, and the mean belief for each question."""

    @abstractmethod
    def draw(self, shown: Group, noise: Sequence[np.ndarray]) -> np.ndarray:
        """Give each percept, the answer "same" and the belief. `noise` is normal, and its last is uniform."""

    @abstractmethod
    def latents(self, group: Group) -> np.ndarray:
        """Give what `latents.kernel` does: the observer's inner quantities, given each case's answers."""

    def states(self) -> dict[str, np.ndarray]:
        """Give the mean and SD of each hidden state as each trial begins."""
        return {}

    def shapes(self, point: np.ndarray) -> Iterator[Shape]:
        """Give each prior and noise that is a curve, with its derivatives."""
        yield from ()

    def has_edges(self, signature: Signature) -> bool:
        """Say whether a density has the edges of a hard choice, with nothing to blur them."""
        return False

    def signature(
        self,
        present: tuple[Signal, ...],
        tasks: tuple[Task, ...] = (),
        tested: tuple[Signal, ...] = (),
        question: str = "",
    ) -> Signature:
        key = self.binding.question_key(question)
        stand_ins = tuple(self.binding.definitions.by_question.get(key, {}).items())
        return replace(
            self.template, present=present, tasks=tasks, tested=tested, question=key, stand_ins=stand_ins
        )

    def by_signature(self, interval: int = 0, question: str = "") -> Iterator[tuple[np.ndarray, Group]]:
        """Give the rows on which each set of signals is shown together, and their stimuli."""
        stimuli = self.setup.stimuli(self.binding.trials, self.binding.conditions.intervals[interval])
        patterns, pattern = distinct_columns(~np.isnan(stimuli))
        for number, shown in enumerate(patterns.T):
            if shown.any():
                rows = np.flatnonzero(pattern == number)
                signature = self.signature(self.setup.shown(shown), question=question)
                yield rows, Group(signature, stimuli[shown][:, rows], self.contexts[[interval]][:, rows])

    def run(self, rng: np.random.Generator, question: str) -> Percepts:
        """Simulate the experiment once, from its first trial to its last."""
        return self.sample(rng, question)

    def sample(self, rng: np.random.Generator, question: str, times: tuple[int, ...] = ()) -> Percepts:
        """Simulate each trial so many `times`, as it stands after the real trials before it."""
        signals, shape, p = self.setup.signals, (*times, self.contexts.shape[1]), self.binding.by_trial()
        reports, (same, belief) = np.full((2, len(signals), *shape), np.nan), np.full((2, 2, *shape), np.nan)
        for interval in range(len(self.contexts)):
            for rows, shown in self.by_signature(interval, question):
                size = (*times, len(rows))
                noise = [*rng.standard_normal((len(shown.data), *size)), rng.random(size)]
                *percepts, same[interval][..., rows], belief[interval][..., rows] = self.draw(shown, noise)
                for signal, percept in zip(shown.signature.perceived, percepts, strict=True):
                    reports[interval, signals.index(signal)][..., rows] = percept
            for index, signal in enumerate(signals):
                motor_sd = p.within(signal.dimension).get("motor_sd", default=0)
                reports[interval, index] += motor_sd * rng.standard_normal(shape)
        for rows, shown in self.by_signature() if len(self.contexts) > 1 else ():
            standards = [signals.index(counterpart(signal, shown.signature.present)) for signal in signals]
            reports[1][..., rows] -= reports[0, standards][..., rows]
        return Percepts(reports[0], reports[1], same[0], belief[0], p, rng)
