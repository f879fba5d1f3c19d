"""A trial as every engine sees it: standard normal noise in, and beliefs out."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from cuefit.parameters import Signal, Value

Settle: TypeAlias = Callable[[Sequence[Value]], Sequence[Value]]


def settled(settle: Settle | None, log_weights: Sequence[Value]) -> Sequence[Value]:
    return settle(log_weights) if settle else log_weights


class Beliefs(NamedTuple):
    """What an observer makes of its measurements: one entry for each hypothesis."""

    log_weights: Sequence[Value]  # posterior, up to a shared constant
    estimates: Sequence[Mapping[Signal, Value]]
    common: Sequence[bool]
    answers: Mapping[str, Sequence[bool]] = {}  # the same for questions that have an answer of their own
    settle: Settle | None = None  # a last step for log weights that are not quadratic in the measurements
    period: float | None = None  # a whole turn, if the estimates are angles

    def settled(self) -> "Beliefs":
        return self._replace(log_weights=settled(self.settle, self.log_weights), settle=None)


class Scene(NamedTuple):
    sources: Sequence[Signal]  # the measurement that each source of noise disturbs
    infer: Callable[[Sequence[Value]], Beliefs]
    folds: bool = False  # whether the average of the estimates can fall as every one of them rises


Infer: TypeAlias = Callable[[Mapping[Signal, Value]], Beliefs]


def asked(scene: Scene, question: str) -> Scene:
    """The scene in which "same" means yes to this question."""

    def infer(draws: Sequence[Value]) -> Beliefs:
        beliefs = scene.infer(draws)
        return beliefs._replace(common=beliefs.answers.get(question, beliefs.common))

    return scene._replace(infer=infer)


def counterpart(tested: Signal, standard: Collection[Signal]) -> Signal:
    """Give the signal of the standard that is compared with one of the test: the same, or its only one."""
    return tested if tested in standard else next(iter(standard))


def difference(test: Scene, standard: Scene) -> Scene:
    """Two intervals as one scene, whose percept is that of the test less that of the standard."""
    split = len(test.sources)

    def infer(draws: Sequence[Value]) -> Beliefs:
        first, second = test.infer(draws[:split]), standard.infer(draws[split:])
        pairs = [(a, b) for a in first.estimates for b in second.estimates]
        return Beliefs(
            [a + b for a in first.log_weights for b in second.log_weights],
            [{signal: a[signal] - b[counterpart(signal, b)] for signal in a} for a, b in pairs],
            [a and b for a in first.common for b in second.common],
            period=first.period,
        )

    return Scene([*test.sources, *standard.sources], infer, test.folds or standard.folds)
