"""All that it takes to write an observer of your own. See docs/observers.md."""

from cuefit.observers import register
from cuefit.observers.hypotheses import Cause, Hypothesis, cause
from cuefit.observers.observer import P_COMMON, PRIOR_MEAN, PRIOR_SD, Observer
from cuefit.parameters import (
    DISTANCE,
    FACTOR,
    NOISE,
    OFFSET,
    POSITION,
    POSITIVE,
    PROBABILITY,
    SPREAD,
    Parameter,
)

__all__ = [
    "DISTANCE",
    "FACTOR",
    "NOISE",
    "OFFSET",
    "POSITION",
    "POSITIVE",
    "PRIOR_MEAN",
    "PRIOR_SD",
    "PROBABILITY",
    "P_COMMON",
    "SPREAD",
    "Cause",
    "Hypothesis",
    "Observer",
    "Parameter",
    "cause",
    "register",
]
