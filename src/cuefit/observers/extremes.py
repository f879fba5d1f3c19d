"""Which of an observer's hypotheses fuses the cues, and which keeps them all apart."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cuefit.observers.hypotheses import Cause
from cuefit.observers.observer import Observer
from cuefit.parameters import Signal, Values


class Extremes(NamedTuple):
    """The numbers of those hypotheses, or None for one that the observer does not have."""

    fused: int | None = None
    segregated: int | None = None


def extremes(observer: Observer, p: Values, cues: Sequence[str], signals: Sequence[Signal]) -> Extremes:
    """Find them from the causes that each hypothesis gives to the `signals` of the whole experiment."""
    if type(observer).hypotheses is Observer.hypotheses or not observer.judges_sameness:
        return Extremes()
    accounts = list(enumerate(observer.accounts(p, cues, signals, merge=False)))
    return Extremes(
        next((at for at, (each, causes) in accounts if each.common and _has_one_source(causes)), None),
        next((at for at, (each, causes) in accounts if not each.common and _shares_nothing(causes)), None),
    )


def _has_one_source(causes: Mapping[str, Sequence[Cause]]) -> bool:
    return all(sum(not cause.is_noise for cause in each) == 1 for each in causes.values())


def _shares_nothing(causes: Mapping[str, Sequence[Cause]]) -> bool:
    return all(len(cause.loadings) == 1 for each in causes.values() for cause in each)
