"""Kinds of trial that share compiled code, and how the numbers of one are packed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.observers.scene import Scene, asked, difference
from cuefit.parameters import Signal, Value, Values
from cuefit.tasks.events import Report, Verdict
from cuefit.tasks.task import Answer, Setup, Task


@dataclass(frozen=True)
class Signature:
    """What trials must share to share compiled code. It also says how their numbers are packed."""

    setup: Setup
    varying: tuple[str, ...]  # parameters that are passed in
    constants: tuple[tuple[str, float], ...]  # parameters left at their neutral values
    present: tuple[Signal, ...]
    tasks: tuple[Task, ...] = ()  # one for each answer that is scored together
    tested: tuple[Signal, ...] = ()  # present in the test interval
    question: str = ""  # what a judgement is about, if that makes a difference
    stand_ins: tuple[tuple[str, str], ...] = ()  # parameters, each with the one that this question has for it

    def unpack(self, packed: jax.Array) -> tuple[list[Value], list[Value]]:
        """The parameters, and the rest. A test interval has its own, as a formula may read its stimuli."""
        count = len(self.varying) * (2 if self.tested else 1)
        return list(packed[:count]), list(packed[count:])

    @property
    def is_high_dimensional(self) -> bool:
        """Whether its integrals are likely to take several dimensions of nodes."""
        return len(self.present) + len(self.tested) > 2

    def values(self, parameters: Sequence[Value]) -> Values:
        named = {**dict(self.constants), **dict(zip(self.varying, parameters, strict=False))}
        return Values(named | {base: named[own] for base, own in self.stand_ins})

    @property
    def perceived(self) -> list[Signal]:
        return list(filter(self.setup.observer.perceives, self.tested or self.present))

    def any_values(self) -> Values:
        """For questions about the observer's structure. No two are the same object."""
        return self.values([np.float64(0.5) + 0 for _ in self.varying])

    def scene(self, parameters: Sequence[Value], stimuli: Sequence[Value], merge: bool) -> Scene:
        def interval(parameters: Sequence[Value], stimuli: Mapping[Signal, Value]) -> Scene:
            return self.setup.observer.scene(self.values(parameters), self.setup.cues, stimuli, merge)

        standard = interval(parameters, dict(zip(self.present, stimuli, strict=False)))
        if not self.tested:
            return asked(standard, self.question)
        tests = dict(zip(self.tested, stimuli[len(self.present) :], strict=False))
        return difference(interval(parameters[len(self.varying) :], tests), standard)


def answers_in(signature: Signature, data: Sequence[Value]) -> tuple[list[Answer], Sequence[Value]]:
    """Each answer, and its log probability as a guess."""
    stimuli, fields = len(signature.present) + len(signature.tested), len(Answer._fields)
    answers = [Answer(*data[start : start + fields]) for start in range(stimuli, len(data), fields + 1)]
    return answers, data[stimuli + fields :: fields + 1]


def target_of(signature: Signature, answer: Answer) -> dict[Signal, Value]:
    signals = signature.perceived
    if len(signals) == 1:
        return {signals[0]: 1.0}
    return {
        signal: jnp.where(answer.target == signature.setup.signals.index(signal), 1.0, 0.0)
        for signal in signals
    }


@jax.tree_util.register_dataclass
@dataclass(frozen=True)
class Trial:
    """The numbers of some trials of one signature, and which of their answers are no lapses."""

    signature: Signature = field(metadata={"static": True})
    unlapsed: tuple[int, ...] = field(metadata={"static": True})
    parameters: Sequence[Value]
    data: Sequence[Value]

    def unpack(self) -> tuple[Scene, list[Report], Verdict | None]:
        merge = not any(task.judges for task in self.signature.tasks)
        return self.signature.scene(self.parameters, self.data, merge), *self.events()

    def events(self) -> tuple[list[Report], Verdict | None]:
        signature, (answers, _) = self.signature, answers_in(self.signature, self.data)
        p = signature.values(self.parameters)
        events = [
            signature.tasks[i].event(p, target_of(signature, answers[i]), answers[i]) for i in self.unlapsed
        ]
        return split_events(events)


def split_events(events: Sequence[Report | Verdict]) -> tuple[list[Report], Verdict | None]:
    verdicts = [event for event in events if not isinstance(event, Report)]
    return [event for event in events if isinstance(event, Report)], verdicts[0] if verdicts else None
