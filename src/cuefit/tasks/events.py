"""What an answer says about the percept. Every task is put in these terms for the likelihood."""

from collections.abc import Mapping
from typing import NamedTuple, TypeAlias

from cuefit.parameters import Signal, Value

FAR = 1e30  # stands for the open end of an interval


class Report(NamedTuple):
    """The percept, plus motor noise, lay between `low` and `high`; with no `high`, at `low`."""

    target: Mapping[Signal, Value]  # 1 for the signal that was asked about, 0 for the others
    low: Value
    high: Value | None
    motor_sd: Value | None
    centre: Value = 0.0  # of a choice's borders. On a circle, open ends meet half a turn from it.


class Judgement(NamedTuple):
    """The observer did, or did not, take the cues to have one cause."""

    same: Value
    sign: Value | None = None  # of the asynchrony, if its order was asked
    guess: Value | None = None  # the chance of +1 for a pair that seems simultaneous, if that is no answer


class Grade(NamedTuple):
    """`slope` times the probability of one cause, plus unit normal noise, lay between `low` and `high`."""

    low: Value
    high: Value
    slope: Value
    same: Value | None = None  # the judgement that came with it, if it is one's confidence in that


Verdict: TypeAlias = Judgement | Grade
