"""What a task is: how its answers are read, what each says about the percept, and how one is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from math import log
from typing import ClassVar, NamedTuple

import jax.numpy as jnp
import numpy as np

from cuefit.errors import InputError, quoted
from cuefit.observers.observer import RULED_OUT, Observer, log_weight
from cuefit.observers.rules import Rule
from cuefit.parameters import JITTER, RARE, RATE, Parameter, Signal, Value, Values, unless_zero
from cuefit.tasks.events import Report, Verdict
from cuefit.trials.table import Trials

LAPSE = Parameter("lapse", RARE, "chance that an answer is a guess", per="model", neutral=0)
MOTOR_SD = Parameter("motor_sd", JITTER, "SD of the noise added to a percept", neutral=0, fitted=False)
PILE_RATE = Parameter(
    "pile_rate", RATE, "chance that a report is left where the cursor starts", "model", 0, False
)


@dataclass(frozen=True)
class Setup:
    """All that is settled before any parameter has a value: who observes, and what there is to observe."""

    name: str = field(compare=False)
    observer: Observer
    rule: Rule
    signals: tuple[Signal, ...]
    joint: bool = False
    log_dimensions: tuple[str, ...] = ()
    judged_cue: str | None = None
    # These only decide which parameters there are, so compiled code does not depend on them.
    questions: tuple[str, ...] = field(default=(), compare=False)  # of same_<question> and rating_<question>
    rating_levels: int = field(default=7, compare=False)
    rated: bool = field(default=False, compare=False)

    @property
    def cues(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(signal.cue for signal in self.signals))

    def shown(self, present: np.ndarray) -> tuple[Signal, ...]:
        return tuple(compress(self.signals, present))

    def index(self, name: str) -> int:
        return [signal.name for signal in self.signals].index(name)

    def require_percept(self, target: Value, trials: Trials, column: str) -> None:
        """`target` has the signal that each answer in `column` is about."""
        answered = np.broadcast_to(target, len(trials.table))[trials.table[column].notna().to_numpy()]
        for signal in (self.signals[index] for index in np.unique(answered)):
            if not self.observer.perceives(signal):
                raise InputError(
                    f'"{self.name}" has no percept of "{signal.name}", so it cannot answer "{column}". Use'
                    f" another model, or leave the column out with --drop {column}."
                )

    def on_log_scale(self, index: int) -> bool:
        return self.signals[index].dimension in self.log_dimensions

    def stimuli(self, trials: Trials, interval: str = "stim") -> np.ndarray:
        """Shape (signals, trials), on the scale of encoding, with NaN for absent."""
        columns = [f"{interval}_{signal.name}" for signal in self.signals]
        absent = np.full(len(trials.table), np.nan)
        values = np.array([np.asarray(trials.table.get(column, absent)) for column in columns], float)
        for index in filter(self.on_log_scale, range(len(columns))):
            for position in np.flatnonzero(values[index] <= 0):
                raise InputError(
                    f'{trials.place(position)}, column "{columns[index]}": {values[index, position]:g} has no'
                    " logarithm. Leave absent stimuli empty, or do without log_scale."
                )
            values[index] = np.log(values[index])
        return values

    def judged(self, trials: Trials, column: str, interval: str = "stim") -> np.ndarray:
        """The signal that each answer in `column` is about, when the column does not name it."""
        present = ~np.isnan(self.stimuli(trials, interval))
        names = np.array([[self.judged_cue in (signal.cue, signal.name)] for signal in self.signals])
        candidates = np.where((present & names).any(axis=0), present & names, present)
        one_percept = self.observer.one_percept and len({signal.dimension for signal in self.signals}) == 1
        unclear = (candidates.sum(axis=0) > 1) & trials.table[column].notna().to_numpy()
        if unclear.any() and not one_percept:
            raise InputError(
                f'{trials.place(unclear.argmax())}: "{self.name}" holds more than one percept here, and'
                f' "{column}" does not say which was judged. Name one of {quoted(trials.signals)} with'
                " --judged-cue (judged_cue= in Python)."
            )
        return np.asarray(candidates.argmax(axis=0))


class Answer(NamedTuple):
    """A column of answers in the likelihood's terms. Each field has a value for each trial."""

    target: Value  # the number of the signal that was asked about
    low: Value
    high: Value
    log_factor: Value = 0.0  # a change of scale, or RULED_OUT if only a lapse can give this answer
    log_pile: Value = RULED_OUT  # its probability, or density, if the cursor was left where it starts


class Percepts(NamedTuple):
    """What simulated trials left the observer with. Reports have shape (signals, ..., trials)."""

    reports: np.ndarray  # percepts with motor noise, on the scale of encoding
    test_reports: np.ndarray  # the same for the test interval
    same: np.ndarray
    belief: np.ndarray  # the probability of one cause
    p: Values
    rng: np.random.Generator


class Task:
    parameters: ClassVar[Sequence[Parameter]] = (MOTOR_SD,)
    continuous: ClassVar[bool] = False
    judges: ClassVar[bool] = False  # the answer is about the causes, not about a percept
    two_intervals: ClassVar[bool] = False

    def declare(self, setup: Setup) -> Sequence[Parameter]:
        return [replace(each, fitted=setup.joint) if each == MOTOR_SD else each for each in self.parameters]

    def columns(self, trials: Trials) -> list[str]:
        """The columns of the table that hold this task's answers."""
        raise NotImplementedError

    def askable(self, trials: Trials) -> dict[str, np.ndarray]:
        """The columns that a simulation could fill in, each with the rows on which it can be asked."""
        raise NotImplementedError

    def read(self, setup: Setup, trials: Trials, column: str) -> Answer:
        raise NotImplementedError

    def respond(self, setup: Setup, trials: Trials, column: str, percepts: Percepts) -> np.ndarray:
        """The answer on each trial, if it is no lapse."""
        raise NotImplementedError

    def choices(self, trials: Trials, column: str) -> Sequence[float]:
        """The possible answers, or the two ends of their range if they are continuous."""
        raise NotImplementedError

    def given(
        self, trials: Trials, column: str, meant: np.ndarray, p: Values, rng: np.random.Generator
    ) -> np.ndarray:
        """The answers that were `meant`, with some lapses in their place."""
        slips, choices = rng.random(meant.shape) < p.lapse, self.choices(trials, column)
        if self.continuous:
            return np.where(slips, rng.uniform(choices[0], choices[1], meant.shape), meant)
        return np.where(slips, rng.choice(choices, meant.shape), meant)

    def log_guess(self, trials: Trials, column: str) -> float:
        """The log probability, or density, of any one answer as a lapse."""
        choices = self.choices(trials, column)
        return -log(choices[1] - choices[0] if self.continuous else len(choices))

    def scored_as(self, trials: Trials, column: str) -> Sequence[tuple["Task", np.ndarray | bool]]:
        """The task whose `event` each row's answer is, with its rows."""
        return [(self, True)]

    def log_origins(
        self, answer: Answer, log_guess: Value, lapse: Value, pile_rate: Value
    ) -> tuple[Value, Value]:
        """The log factor of an answer that was meant, and its log probability as one that was not."""
        meant, guessed = log_weight(1 - lapse) + answer.log_factor, log_weight(lapse) + log_guess
        if PILE_RATE not in self.parameters or unless_zero(pile_rate) is None:
            return meant, guessed
        moved = log_weight(1 - pile_rate)
        return moved + meant, jnp.logaddexp(moved + guessed, log_weight(pile_rate) + answer.log_pile)

    def event(self, p: Values, target: Mapping[Signal, Value], answer: Answer) -> Report | Verdict:
        high = None if self.continuous else answer.high
        return Report(target, answer.low, high, motor_noise(p, target))


def motor_noise(p: Values, target: Mapping[Signal, Value]) -> Value | None:
    return unless_zero(picked(p, "motor_sd", target))


def picked(p: Values, name: str, target: Mapping[Signal, Value]) -> Value:
    """The value of a parameter in the dimension that was asked about."""
    values = [p.within(signal.dimension).get(name, default=0) for signal in target]
    if all(value is values[0] for value in values) or all(unless_zero(value) is None for value in values):
        return values[0]
    return sum(value * share for value, share in zip(values, target.values(), strict=True))
