"""What a task is: its columns, how they are read and drawn, and what each answer says about the percept.

Reading a file asks the tasks, so nothing here may import JAX until a likelihood is wanted.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from math import log
from typing import TYPE_CHECKING, ClassVar, Literal, NamedTuple

import numpy as np
import pandas as pd

from cuefit.errors import InputError, quoted
from cuefit.parameters import JITTER, RARE, RATE, RULED_OUT, Parameter, Signal, Value, Values, unless_zero
from cuefit.table.trials import Trials, signals_of, split_signals, stimuli_in
from cuefit.tasks.events import Report, Verdict
from cuefit.tasks.psychometric import Psychometric

if TYPE_CHECKING:
    from cuefit.observers.observer import Observer
    from cuefit.observers.rules import Rule

LAPSE = Parameter("lapse", RARE, "chance that an answer is a guess", per="model", neutral=0)
MOTOR_SD = Parameter("motor_sd", JITTER, "SD of the noise added to a percept", neutral=0, fitted=False)
PILE_RATE = Parameter(
    "pile_rate", RATE, "chance that a report is left where the cursor starts", "model", 0, False
)
YES_NO = {"true": 1, "false": 0, "yes": 1, "no": 0, "y": 1, "n": 0}


@dataclass(frozen=True)
class Setup:
    """All that is settled before any parameter has a value: who observes, and what there is to observe."""

    name: str = field(compare=False)
    observer: "Observer"
    rule: "Rule"
    signals: tuple[Signal, ...]
    joint: bool = False
    log_dimensions: tuple[str, ...] = ()
    judged_cue: str | None = None
    period: float | None = None  # a whole turn, if the observer works on a circle
    # These only decide which parameters there are, so compiled code does not depend on them.
    questions: tuple[str, ...] = field(default=(), compare=False)  # as in same_<question>
    task_parameters: tuple[Parameter, ...] = field(default=(), compare=False)

    @property
    def cues(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(signal.cue for signal in self.signals))

    @property
    def dimensions(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(signal.dimension for signal in self.signals))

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
        one_percept = self.observer.one_percept and len(self.dimensions) == 1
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
    differences: np.ndarray  # the same for the test interval, less those of the standard
    same: np.ndarray
    belief: np.ndarray  # the probability of one cause
    p: Values
    rng: np.random.Generator


class Origin(NamedTuple):
    """Where a column of answers came from, and what stands beside it."""

    label: str  # the file's name for it
    stated: bool  # whether the user gave it cuefit's name
    alone: bool  # whether the table has no other answers
    conditions: Sequence[str]


class Task:
    """One kind of answer. `Choice` is the shorter way to write one that sorts a percept into categories.

    The first line of a subclass's docstring is its sentence in the methods text.

    Attributes
    ----------
    stem : str
        The name of its column, or the word that the names of its columns begin with.
    suffix : {"cue", "question", None}
        What may follow the stem, after an underscore.
    bare : bool
        Whether the stem alone names a column.
    answers : mapping of str to float
        The word for each possible answer, and the number that stands for it. It is empty if the answers
        are numbers on a scale.
    synonyms : mapping of str to float
        Further words that a file may have.
    parameters : sequence of Parameter
        Its own parameters. They are fitted only to trials that have its answers.
    """

    stem: ClassVar[str] = ""
    suffix: ClassVar[Literal["cue", "question"] | None] = "cue"
    bare: ClassVar[bool] = True
    answers: ClassVar[Mapping[str, float]] = {}
    synonyms: ClassVar[Mapping[str, float]] = {}
    parameters: ClassVar[Sequence[Parameter]] = ()
    usually_free: ClassVar[Sequence[Parameter]] = ()  # optional ones that the usual psychometric models fit
    on_scale: ClassVar[bool] = False  # the answer is a report, in the units of the stimuli
    continuous: ClassVar[bool] = False
    judges: ClassVar[bool] = False  # the answer is about the causes, not about a percept
    tells_verdict: ClassVar[bool] = False  # and it is the observer's very judgement, which a learner acts on
    two_intervals: ClassVar[bool] = False

    # Its columns

    def owns(self, column: str) -> bool:
        """Whether a column of this name holds answers of this task."""
        if column == self.stem:
            return self.bare
        stem, _, subject = column.partition("_")
        return bool(stem == self.stem and subject and self.suffix)

    def columns(self, trials: Trials) -> list[str]:
        """The columns of the table that this task scores."""
        return list(filter(self.owns, trials.table.columns))

    def usual_columns(self, signals: Sequence[str]) -> list[str]:
        """The columns that a simulation fills in when it is asked for this task by name."""
        return [self.stem] if self.bare else [f"{self.stem}_{signal}" for signal in signals]

    def subject(self, column: str) -> str:
        """The cue or the question that follows the stem, if any does."""
        return column[len(self.stem) + 1 :]

    def question(self, column: str) -> str:
        return self.subject(column) if self.suffix == "question" else ""

    def signals_asked(self, signals: tuple[str, ...], column: str) -> list[str]:
        """The signals that the column's name says it is about. Only a report must name the dimension."""
        subject, parts = self.subject(column) if self.suffix == "cue" else "", split_signals(signals)
        return [name for name in signals if subject in (name, name if self.on_scale else parts[name][0])]

    def answerable(self, table: pd.DataFrame, column: str) -> np.ndarray:
        """The rows that have the stimuli which the question is about. Other answers are set aside."""
        named = self.signals_asked(signals_of(table), column)
        shown = stimuli_in(table)[named].notna().any(axis="columns")
        return shown.to_numpy() if named else np.ones(len(table), bool)

    def askable(self, table: pd.DataFrame, column: str) -> np.ndarray:
        """The rows on which a simulation asks the question."""
        return self.answerable(table, column)

    # Its checks on reading

    def miscoded(self, numbers: np.ndarray) -> Iterator[tuple[np.ndarray, str, str]]:
        """For each known fault: its cells, its wording, and its remedy, where {column} is the label."""
        return iter(())

    def doubts(self, trials: Trials, column: str, origin: Origin) -> Iterator[str]:
        """Reasons to think that the column is not what its name says, each with its remedy."""
        return iter(())

    # Its labels and its curve

    @property
    def description(self) -> str:
        return (type(self).__doc__ or self.stem).strip().partition("\n")[0]

    @property
    def counted(self) -> str | None:
        """The answer whose share the curve shows. With None it shows the mean of the answers."""
        return next(reversed([*self.answers]), None)

    @property
    def axis(self) -> str:
        return f"P({self.counted})" if self.counted else f"mean {'report' if self.on_scale else self.stem}"

    def plotted(self, answers: np.ndarray) -> np.ndarray:
        """What each answer adds to the curve, which is the mean of these."""
        if not self.counted:
            return answers
        return np.where(np.isnan(answers), np.nan, answers == self.answers[self.counted])

    def curves(self, answers: np.ndarray) -> Mapping[str, "Task"]:
        """The task that plots each curve of these answers. If there are several, each has a name."""
        return {"": self}

    def drivers(self, table: pd.DataFrame, column: str) -> dict[str, pd.Series]:
        """The stimuli that drive the answer, by their labels. `describe` draws a curve along each."""
        stimuli, named = stimuli_in(table), self.signals_asked(signals_of(table), column)
        return {name: stimuli[name] for name in named} or {"mean stimulus": stimuli.mean(axis="columns")}

    def psychometric(self, trials: Trials, column: str) -> Psychometric | None:
        """The curve from which read-outs such as `pse` or `window` are taken, if the answers have one."""
        is_two_way = len(self.answers) == 2 and not self.judges
        return Psychometric(self.choices(trials, column)[1]) if is_two_way else None

    def outcomes(self, trials: Trials, column: str) -> dict[str, float]:
        """The answers whose chances `predict` gives, by name. Of two words, the second is enough."""
        choices = () if self.continuous else self.choices(trials, column)
        return {column: choices[1]} if len(self.answers) == 2 else {f"{column}_{x:g}": x for x in choices}

    # Its likelihood and its simulation

    @property
    def all_parameters(self) -> Sequence[Parameter]:
        """Its own parameters, after the motor noise that every answer about a percept has."""
        return self.parameters if self.judges else (MOTOR_SD, *self.parameters)

    def declare(self, setup: Setup, trials: Trials) -> Sequence[Parameter]:
        """The parameters that it has with this observer and these trials."""
        return [
            replace(each, fitted=setup.joint) if each == MOTOR_SD else each for each in self.all_parameters
        ]

    def read(self, setup: Setup, trials: Trials, column: str) -> Answer:
        raise NotImplementedError

    def respond(self, setup: Setup, trials: Trials, column: str, percepts: Percepts) -> np.ndarray:
        """The answer on each trial, if it is no lapse."""
        raise NotImplementedError

    def choices(self, trials: Trials, column: str) -> Sequence[float]:
        """The possible answers, or the two ends of their range if they are continuous."""
        return tuple(self.answers.values())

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

    def event(self, p: Values, target: Mapping[Signal, Value], answer: Answer) -> Report | Verdict:
        high = None if self.continuous else answer.high
        return Report(target, answer.low, high, motor_noise(p, target))


def motor_noise(p: Values, target: Mapping[Signal, Value]) -> Value | None:
    sds = [p.within(signal.dimension).get("motor_sd", default=0) for signal in target]
    return unless_zero(picked(sds, target))


def picked(values: Sequence[Value], target: Mapping[Signal, Value]) -> Value:
    """Of a value for each signal in `target`, the one for the signal that was asked about."""
    if all(value is values[0] for value in values) or all(unless_zero(value) is None for value in values):
        return values[0]
    return sum(value * share for value, share in zip(values, target.values(), strict=True))
