"""The compiled log probability of one kind of trial, and its gradient."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

import jax
import jax.numpy as jnp
import numpy as np

from cuefit.engines import normal
from cuefit.engines.gaussian.blend import log_blend, log_folded
from cuefit.engines.gaussian.forms import forms
from cuefit.engines.gaussian.judgement import log_judgement
from cuefit.engines.gaussian.mixture import log_mixture
from cuefit.observers.observer import OWN_PRIOR, P_COMMON, Scene
from cuefit.observers.rules import RULES
from cuefit.observers.scene import asked, difference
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

    def unpack(self, packed: Value) -> tuple[list[Value], list[Value]]:
        """The parameters, and the rest. A test interval has its own, as a formula may read its stimuli."""
        count = len(self.varying) * (2 if self.tested else 1)
        return list(packed[:count]), list(packed[count:])

    @property
    def is_high_dimensional(self) -> bool:
        """Whether its integrals are likely to take several dimensions of nodes."""
        return len(self.present) + len(self.tested) > 2

    def values(self, parameters: Sequence[Value]) -> Values:
        named = {**dict(self.constants), **dict(zip(self.varying, parameters, strict=False))}
        if (own := OWN_PRIOR + self.question) in named:
            named[P_COMMON.name] = named[own]
        return Values(named)

    @property
    def perceived(self) -> list[Signal]:
        return list(filter(self.setup.observer.perceives, self.tested or self.present))

    def any_values(self) -> Values:
        """For questions about the observer's structure. No two are the same object."""
        return self.values([np.float64(0.5) + 0 for _ in self.varying])

    def asking(self, tasks: tuple[Task, ...]) -> "Signature":
        return replace(self, tasks=tasks)

    def simplest(self) -> "Signature":
        """One cue usually leaves no choice to make, and then all the decision rules can share their code."""
        setup, judged = self.setup, any(task.judges for task in self.tasks)
        if len(self.present) > 1 or len(self.tested) > 1 or judged or not setup.observer.encoding:
            return self
        if setup.rule == RULES["averaging"]:
            return self
        p = self.any_values()
        if any(
            len(setup.observer.accounts(p, setup.cues, [s], True)) > 1 for s in self.present + self.tested
        ):
            return self
        return replace(self, setup=replace(setup, rule=RULES["averaging"]))

    def scene(self, parameters: Sequence[Value], stimuli: Sequence[Value], merge: bool) -> Scene:
        def interval(parameters: Sequence[Value], stimuli: Mapping[Signal, Value]) -> Scene:
            return self.setup.observer.scene(self.values(parameters), self.setup.cues, stimuli, merge)

        standard = interval(parameters, dict(zip(self.present, stimuli, strict=False)))
        if not self.tested:
            return asked(standard, self.question)
        tests = dict(zip(self.tested, stimuli[len(self.present) :], strict=False))
        return difference(interval(parameters[len(self.varying) :], tests), standard)


def log_probability_and_slopes(signature: Signature, packed: Value, depth: Value) -> list[Value]:
    """`packed` has a column for each trial: parameters, stimuli, and each `Answer` with its log guess."""
    parameters, data = signature.unpack(packed)
    value, pull_back = jax.vjp(lambda varied: log_probability(signature, varied, data, depth), parameters)
    return [value, *pull_back(jnp.ones_like(value))[0]]


def log_probability(
    signature: Signature, parameters: Sequence[Value], data: Sequence[Value], depth: Value
) -> Value:
    (answers, _), p = answers_in(signature, data), signature.values(parameters)
    events = [
        task.event(p, target_of(signature, answer), answer)
        for task, answer in zip(signature.tasks, answers, strict=True)
    ]
    merge = not any(task.judges for task in signature.tasks)
    trial = signature.scene(parameters, data[: len(signature.present) + len(signature.tested)], merge)
    subsets = meant_subsets(len(events))[1:]
    logs = [_log_integral(signature, trial, [events[i] for i in meant], depth) for meant in subsets]
    return _with_lapses(signature, data, p.lapse, p.get("pile_rate", default=0), *logs)


def answers_in(signature: Signature, data: Sequence[Value]) -> tuple[list[Answer], Sequence[Value]]:
    """Each answer, and its log probability as a guess."""
    stimuli, fields = len(signature.present) + len(signature.tested), len(Answer._fields)
    answers = [Answer(*data[start : start + fields]) for start in range(stimuli, len(data), fields + 1)]
    return answers, data[stimuli + fields :: fields + 1]


def meant_subsets(count: int) -> list[tuple[int, ...]]:
    """Each answer lapses on its own, so any subset may be the ones that were meant. The first is empty."""
    return [meant for size in range(count + 1) for meant in combinations(range(count), size)]


def with_lapses_and_slopes(signature: Signature, packed: Value) -> list[Value]:
    """For integrals that were found elsewhere. `packed` has the two rates, their logs, and the data."""
    count = 1 + len(meant_subsets(len(signature.tasks)))
    value, pull_back = jax.vjp(partial(_with_lapses, signature, list(packed[count:])), *packed[:count])
    return [value, *pull_back(jnp.ones_like(value))]


def _with_lapses(
    signature: Signature, data: Sequence[Value], lapse: Value, pile_rate: Value, *log_integrals: Value
) -> Value:
    origins = [
        task.log_origins(answer, log_guess, lapse, pile_rate)
        for task, answer, log_guess in zip(signature.tasks, *answers_in(signature, data), strict=True)
    ]
    cases = [
        sum(pair[index not in meant] for index, pair in enumerate(origins)) + log_integral
        for meant, log_integral in zip(meant_subsets(len(origins)), [0.0, *log_integrals], strict=True)
    ]
    return normal.log_total(cases, [1.0] * len(cases))


def target_of(signature: Signature, answer: Answer) -> dict[Signal, Value]:
    signals = signature.perceived
    if len(signals) == 1:
        return {signals[0]: 1.0}
    return {
        signal: jnp.where(answer.target == signature.setup.signals.index(signal), 1.0, 0.0)
        for signal in signals
    }


def _log_integral(
    signature: Signature, trial: Scene, events: Sequence[Report | Verdict], depth: Value
) -> Value:
    reports = [event for event in events if isinstance(event, Report)]
    same = next((event for event in events if not isinstance(event, Report)), None)
    found, rule = forms(trial, reports), signature.setup.rule
    if same and not reports:
        return log_judgement(found, rule, same, depth)
    if rule.blends and len(found.log_weights) > 1:
        return (log_folded if trial.folds else log_blend)(found, rule, same, depth)
    return log_mixture(found, rule, same, depth)
