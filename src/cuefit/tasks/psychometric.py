"""What a task says of its psychometric function, so that read-outs can be taken from it."""

from typing import NamedTuple


class Psychometric(NamedTuple):
    """The answer whose probability is the curve, and whether that has a peak or rises throughout."""

    answer: float
    peaked: bool = False
    of_timing: bool = False  # whether the 50% point of a rising curve is also the `pss`
