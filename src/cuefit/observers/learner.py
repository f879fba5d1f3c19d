"""What an observer that learns is: a hidden state, and what one trial does with it and to it."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple, TypeAlias

from cuefit.errors import InputError
from cuefit.observers.encoding import ENCODING, FRAME, measure
from cuefit.observers.hypotheses import ByCue
from cuefit.observers.observer import Observer, require_each
from cuefit.observers.scene import Beliefs, Scene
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

    gaussian = True
    reads_parameters: ClassVar[bool] = False  # the learner's, beside its own `values`

    def values(self, outlook: Outlook, signals: Sequence[Signal]) -> dict[str, Value]:
        named = {}
        for signal, mean, row in zip(signals, outlook.percept_means, outlook.percept_factor, strict=True):
            named[f"mean of {signal.name}"] = mean
            named |= {f"{signal.name} by {other.name}": x for other, x in zip(signals, row, strict=False)}
        return named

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
    """An observer with a hidden state, which each trial changes.

    Subclass it with `parameters`, `initial` and `learn`, and `register` it. One that weighs hypotheses
    defines `step` in place of `learn`.

    Examples
    --------
    >>> class Sticky(Learner):
    ...     def initial(self, p, cues):
    ...         return {"last": 0.0}
    ...
    ...     def learn(self, p, state, x):
    ...         percepts = {cue: 0.8 * own + 0.2 * state["last"] for cue, own in x.items()}
    ...         return percepts, {"last": sum(x.values()) / len(x)}
    """

    learns = True
    compares_intervals = False  # the trial table does not say which interval came first
    rules: ClassVar[Sequence[str]] = ("averaging",)
    judges_sameness: ClassVar[bool] = False
    always_joint: ClassVar[bool] = True
    encoding: ClassVar[Sequence[Parameter]] = [p for p in ENCODING if p not in FRAME]
    gaussian: ClassVar[bool] = (
        False  # true if it is linear in state and noise, and then its likelihood is exact
    )
    fewest_cues: ClassVar[int] = 1
    forecast: ClassVar[Forecast] = Forecast()

    def initial(self, p: Values, cues: Sequence[str]) -> State:
        """Give the value of each part of the state before any trial."""
        raise NotImplementedError

    def learn(self, p: Values, state: State, x: ByCue) -> tuple[ByCue, State]:
        """Give the percept of each cue that is present, from the measurements `x`, and the next state."""
        raise NotImplementedError

    def step(
        self,
        p: Values,
        cues: Sequence[str],
        state: State,
        stimuli: Mapping[Signal, Value],
        draws: Sequence[Value],
    ) -> Step:
        """Run one trial, given a standard normal draw for each stimulus that is present."""
        x = {signal.cue: value for signal, value in measure(p, stimuli, draws, self.noise).items()}
        percepts, after = self.learn(p, state, dict(x))
        return Step.certain({s: require_each(percepts, x)[s.cue] for s in stimuli}, {**state, **after})

    def per_motor_error(self, p: Values) -> State:
        """How far each state moves for each unit of motor noise, if the observer sees what it did."""
        return {}

    def declare(self, signals: Sequence[Signal]) -> Sequence[Parameter]:
        if not self.fewest_cues <= len(signals) <= 2 or any(signal.dimension for signal in signals):
            raise InputError(
                f"it takes {'two' if self.fewest_cues > 1 else 'one or two'} cues of one dimension"
            )
        return self.parameters
