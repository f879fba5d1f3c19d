"""What an observer that learns is: a hidden state, and what one trial does with it and to it."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from cuefit.errors import InputError
from cuefit.observers.encoding import ENCODING
from cuefit.observers.observer import Beliefs, Observer, Scene
from cuefit.parameters import Parameter, Signal, Value, Values

State: TypeAlias = Mapping[str, Value]


class Step(NamedTuple):
    beliefs: Beliefs
    states: Sequence[State]  # after the trial, under each hypothesis. The rule blends or picks them too.

    @classmethod
    def certain(cls, percepts: Mapping[Signal, Value], state: State) -> "Step":
        return cls(Beliefs([0.0], [percepts], [True]), [state])


class Outlook(NamedTuple):
    """What the experimenter can expect of a trial, given the answers so far."""

    state_means: State
    state_covariance: Sequence[Sequence[Value]]  # its lower half
    percept_means: Sequence[Value]  # for each signal of the experiment; 0 if it is absent
    percept_factor: Sequence[Sequence[Value]]  # the Cholesky factor of their covariance


class Forecast(Observer):
    """Stands in for a learner on one trial, with percepts that are normal as its `Outlook` says."""

    reads_parameters: ClassVar[bool] = False  # the learner's, beside its own `values`

    def values(self, outlook: Outlook, signals: Sequence[Signal]) -> dict[str, Value]:
        found = {}
        for signal, mean, row in zip(signals, outlook.percept_means, outlook.percept_factor, strict=True):
            found[f"mean of {signal.name}"] = mean
            found |= {f"{signal.name} by {other.name}": x for other, x in zip(signals, row, strict=False)}
        return found

    def names(self, state: Sequence[str], signals: Sequence[Signal]) -> list[str]:
        """Those of its `values`."""
        covariance, factor = ([[0] * (i + 1) for i in range(len(each))] for each in (state, signals))
        return list(
            self.values(Outlook(dict.fromkeys(state, 0), covariance, [0] * len(signals), factor), signals)
        )

    def scene(self, p: Values, cues: Sequence[str], stimuli: Mapping[Signal, Value], merge: bool) -> Scene:
        def percept(signal: Signal, draws: Sequence[Value]) -> Value:
            names = [f"{signal.name} by {other.name}" for other in stimuli]
            terms = [p.named[name] * draw for name, draw in zip(names, draws, strict=True) if name in p.named]
            return sum(terms, p.named[f"mean of {signal.name}"])

        return Scene(list(stimuli), lambda z: Beliefs([0.0], [{s: percept(s, z) for s in stimuli}], [True]))


class Learner(Observer):
    """Subclass this with `parameters`, `initial` and `step`, and `register` it."""

    learns = True
    compares_intervals = False  # the trial table does not say which interval came first
    rules: ClassVar[Sequence[str]] = ("averaging",)
    judges_sameness: ClassVar[bool] = False
    always_joint: ClassVar[bool] = True
    encoding: ClassVar[Sequence[Parameter]] = [p for p in ENCODING if not p.name.startswith("frame_")]
    linear: ClassVar[bool] = False  # in the state and the noise, which makes the likelihood exact and quick
    forecast: ClassVar[Forecast] = Forecast()

    def initial(self, p: Values, cues: Sequence[str]) -> State:
        raise NotImplementedError

    def step(
        self,
        p: Values,
        cues: Sequence[str],
        state: State,
        stimuli: Mapping[Signal, Value],
        draws: Sequence[Value],
    ) -> Step:
        """One trial, given a standard normal draw for each stimulus that is present."""
        raise NotImplementedError

    def per_motor_error(self, p: Values) -> State:
        """How far each state moves for each unit of motor noise, if the observer sees what it did."""
        return {}

    def inputs(self, table: pd.DataFrame) -> dict[str, np.ndarray]:
        """What else a trial consists of, by the name of its column. `step` finds it among the parameters."""
        return {}

    def declare(self, signals: Sequence[Signal]) -> Sequence[Parameter]:
        if len(signals) != 2 or any(signal.dimension for signal in signals):
            raise InputError("it takes two cues of one dimension")
        return self.parameters
