"""Arithmetic on angles in NumPy. With no period, each function does what is right on a line."""

from math import tau
from typing import TypeVar

import numpy as np
import pandas as pd

Angles = TypeVar("Angles", np.ndarray, pd.Series, pd.DataFrame)

SEAM = 1e-9  # of a turn: an angle this near to the opposite point counts as +180°, however it was rounded
NO_DIRECTION = 1e-9  # the mean resultant length below which angles have no mean


def wrapped(angles: Angles, period: float | None, around: np.ndarray | float = 0.0) -> Angles:
    """Move angles by whole turns to within half a turn of `around`. A gap is so taken the short way round."""
    if not period:
        return angles
    moved: Angles = angles - period * np.ceil((angles - around) / period - 0.5 - SEAM)
    return moved


def mean_angle(angles: np.ndarray, period: float, weights: np.ndarray | float = 1.0) -> np.ndarray:
    """Give the circular mean along the last axis. Angles that balance exactly give the first of them."""
    first, shares = angles[..., :1], np.broadcast_to(weights, angles.shape)
    resultant = np.average(np.exp(1j * tau / period * (angles - first)), axis=-1, weights=shares)
    return np.asarray(first[..., 0] + np.angle(resultant) * period / tau * (abs(resultant) > NO_DIRECTION))


def middle_of_arc(angles: np.ndarray, period: float) -> tuple[float, float]:
    """Give the middle and the length of the shortest arc that holds the angles. NaN is passed over."""
    around = np.unique(angles[~np.isnan(angles)] % period)
    if not len(around):
        return 0.0, 0.0
    gaps = np.diff(around, append=around[0] + period)
    widest = np.flatnonzero(gaps > gaps.max() - SEAM * period)[-1]  # even steps from 0° then stay as written
    return float((around + gaps / 2)[widest] % period - period / 2), float(period - gaps.max())
