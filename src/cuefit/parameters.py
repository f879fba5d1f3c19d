"""What a parameter is: its kind, its name for each cue, and how an observer looks it up."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import TYPE_CHECKING, Literal, NamedTuple, TypeAlias, Union, overload

import numpy as np

if TYPE_CHECKING:
    import jax

Value: TypeAlias = Union["jax.Array", np.ndarray, float]  # an array's last axis runs over trials
Span: TypeAlias = tuple[float, float]

# The log probability of what cannot happen. It is finite, so that sums and gradients stay defined.
RULED_OUT = -1e9


class Signal(NamedTuple):
    """One measurement: a cue, in one of its dimensions if it has several."""

    cue: str
    dimension: str = ""

    @property
    def name(self) -> str:
        return suffixed(self.cue, self.dimension)


NOBODY = Signal("")


def is_plain(value: object, number: float) -> bool:
    """Whether a value is known to be `number` before anything is compiled, as a neutral parameter is."""
    return isinstance(value, int | float) and value == number


def unless_zero(value: Value | None) -> Value | None:
    return None if is_plain(value, 0) else value


def suffixed(*parts: str) -> str:
    return "_".join(part for part in parts if part)


@dataclass(frozen=True)
class Kind:
    """The values that a parameter can take, and where a fit looks for it by default.

    `bounds` and `starts` count in `unit`s: "size" is the SD of the participant's stimuli and reports, and
    "place" is the same measured from their mean. That is why the units of the data do not matter.
    """

    allowed: Span
    bounds: Span
    starts: Span
    link: Literal["linear", "log", "logit"] = "linear"
    unit: Literal["size", "place", "per size", "none"] = "none"
    excluded: tuple[float, ...] = (-inf, inf)  # ends of `allowed` that are not themselves allowed

    def allows(self, value: Value) -> Value:
        inside = (value >= self.allowed[0]) & (value <= self.allowed[1])
        for end in self.excluded:
            inside &= value != end
        return inside

    @property
    def requirement(self) -> str:
        low, high = self.allowed
        limits = [f"{'above' if low in self.excluded else 'at least'} {low:g}"] if low > -inf else []
        if high < inf:
            limits.append(f"{'below' if high in self.excluded else 'at most'} {high:g}")
        elif high in self.excluded:
            limits.append("finite")
        return " and ".join(limits)


PROBABILITY = Kind((0, 1), (0, 1), (0.1, 0.9), "logit")
RARE = Kind((0, 1), (0, 0.5), (0.01, 0.05), "logit")
RATE = replace(PROBABILITY, starts=(0.02, 0.3))
RETENTION = replace(PROBABILITY, starts=(0.7, 0.99))
MINOR_SHARE = Kind((0, 0.5), (0, 0.5), (0.05, 0.35), "logit")
NOISE = Kind((0, inf), (0.001, 30), (0.05, 0.8), "log", "size", excluded=(0, inf))
JITTER = Kind((0, inf), (0.005, 3), (0.03, 0.2), "log", "size")
SPREAD = Kind((0, inf), (0.01, 100), (0.5, 3), "log", "size", excluded=(0,))
DISTANCE = Kind((0, inf), (0.001, 30), (0.2, 2), "log", "size")
FINITE_SPREAD = replace(SPREAD, excluded=(0, inf))
WIDTH = replace(DISTANCE, starts=(0.1, 1), excluded=())
STEP = replace(DISTANCE, starts=(0.15, 0.4))
POSITION = Kind((-inf, inf), (-10, 10), (-0.7, 0.7), unit="place")
OFFSET = Kind((-inf, inf), (-10, 10), (-0.1, 0.1), unit="size")
FACTOR = Kind((0, inf), (0.05, 20), (0.8, 1.25), "log", excluded=(0, inf))
POSITIVE = Kind((0, inf), (0.001, 1000), (0.3, 3), "log")
GROWTH = Kind((0, inf), (0, 20), (0.02, 0.5), unit="per size")
CORRELATION = Kind((-1, 1), (-0.95, 0.95), (-0.3, 0.3), excluded=(-1, 1))


@dataclass(frozen=True)
class Parameter:
    """A parameter as an observer or a task declares it.

    Parameters
    ----------
    name : str
        As in `p.name`. A cue or a dimension is added to it where there is one for each.
    kind : Kind
        Such as `DISTANCE`. It sets the allowed values, the default bounds and the starts.
    about : str
        What it is, for help texts and the methods paragraph.
    per : {"model", "dimension", "cue", "signal"}
        What has a value of its own. With "signal" it has its `owner` already.
    neutral : float, optional
        Its value when a model leaves it out and it is not fitted.
    fitted : bool
        Whether a fit frees it when the model leaves it out.
    between_cues : bool
        Whether it plays no part on a trial with one cue.
    width : str
        A parameter that, when infinite, leaves this one nothing to do.
    only_with : str
        A column that, when 0, does the same.
    unused : float
        Its value where it has no part to play, and its formula or level gives none.
    stands_in : bool
        Whether it serves the cues that have no value of their own, and so is unused if all have.
    relative : bool
        Whether only its ratios between cues count, so that the first cue's is 1 unless set.
    owner, question, base
        These are filled in for you: its cue or dimension, the question for which it takes the place of its
        base, and its name as declared.

    Examples
    --------
    >>> Parameter("width", DISTANCE, "the gap at which the pull fades")
    """

    name: str
    kind: Kind
    about: str
    per: Literal["model", "dimension", "cue", "signal"] = "dimension"
    neutral: float | None = None
    fitted: bool = True
    between_cues: bool = False
    width: str = ""
    only_with: str = ""
    unused: float = 0.5
    stands_in: bool = False
    relative: bool = False
    owner: Signal = NOBODY
    question: str = ""
    base: str = ""

    def __post_init__(self) -> None:
        object.__setattr__(self, "base", self.base or self.name)

    def expanded(self, signals: Sequence[Signal]) -> Iterator["Parameter"]:
        """One parameter for each cue or dimension: `sigma` becomes `sigma_visual`, `sigma_auditory`."""
        if self.per == "signal":
            yield self
            return
        owners = {
            "model": [NOBODY],
            "dimension": [Signal("", signal.dimension) for signal in signals],
            "cue": signals,
        }[self.per]
        for owner in dict.fromkeys(owners):
            yield replace(self, name=suffixed(self.name, *owner), owner=owner)


@dataclass(frozen=True)
class Values:
    """Parameter values as seen from one dimension: in time, `p.prior_sd` is `prior_sd_t`."""

    named: Mapping[str, Value]
    dimension: str = ""

    @overload
    def get(self, name: str, cue: str = "") -> Value | None: ...
    @overload
    def get(self, name: str, cue: str = "", default: Value = ...) -> Value: ...
    def get(self, name: str, cue: str = "", default: Value | None = None) -> Value | None:
        shared = self.named.get(suffixed(name, cue), default)
        return self.named.get(suffixed(name, cue, self.dimension), shared)

    def of(self, name: str, cue: str = "") -> Value:
        if (value := self.get(name, cue)) is None:
            raise AttributeError(f'"{suffixed(name, cue)}" is not among the declared parameters')
        return value

    def __getattr__(self, name: str) -> Value:
        return self.of(name)

    def within(self, dimension: str) -> "Values":
        return Values(self.named, dimension)
