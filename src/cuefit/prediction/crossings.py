"""Where psychometric functions cross 25%, 50% and 75%, for many sets of parameter values at once.

Each curve is evaluated at shared nodes, which are added to until they resolve it. A crossing is the root of a
quintic through the probits of the six nearest, and its gradient follows from the implicit function theorem.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from cuefit.prediction.sweeps import Curves

FIRST_NODES = np.linspace(-1.4, 1.4, 21)
FARTHEST = 12  # in half-ranges of the data. A curve that has not crossed by then is taken never to.
LARGEST_STEP = 0.8  # in probits, between neighbouring nodes near a crossing
USUAL_ERROR, FINE_ERROR = 1.5e-3, 1.5e-5  # in probits, judged by the last term of the polynomial
OPENING = np.array([-0.1, 0, 0.1])
MOST_ROUNDS, WORTH_SPLITTING = 8, 1024
QUARTILE = float(ndtri(0.75))
STENCIL = np.arange(6)


class Crossings(NamedTuple):
    """The low, middle and high point of each curve. A peaked curve has 50%, its peak, and 50% again."""

    places: np.ndarray  # (pairs, 3), with an infinity or NaN where there is none
    gradients: np.ndarray  # (pairs, 3, parameters)


def crossings(
    curves: Curves, points: np.ndarray, pairs: np.ndarray, nodes: np.ndarray, error: float
) -> tuple[Crossings, np.ndarray]:
    """Return the crossings of each pair (point, curve), and the nodes that they needed."""
    peaked = np.array([sweep.shape.peaked for sweep in curves.sweeps])[pairs[:, 1]]
    result = Crossings(np.empty((len(pairs), 3)), np.empty((len(pairs), 3, points.shape[1])))
    pending = np.arange(len(pairs))
    for _ in range(MOST_ROUNDS):
        probits, slopes = _probits(curves, points, pairs[pending], nodes)
        latest, wanted, unresolved = _located(nodes, probits, slopes, peaked[pending], error)
        result.places[pending], result.gradients[pending] = latest
        if not len(pending := pending[unresolved]):
            break
        nodes = np.union1d(nodes, wanted)
    return result, nodes


def _probits(
    curves: Curves, points: np.ndarray, pairs: np.ndarray, nodes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each pair's probits (pairs, nodes), and their gradients (pairs, parameters, nodes)."""
    (used, point), (which, curve) = (np.unique(each, return_inverse=True) for each in pairs.T)
    if (len(used) * len(which) - len(pairs)) * len(nodes) > WORTH_SPLITTING:  # one call crosses all with all
        probits, slopes = (
            np.empty((len(pairs), len(nodes))),
            np.empty((len(pairs), len(points.T), len(nodes))),
        )
        for half in (curve < len(which) // 2, curve >= len(which) // 2):
            probits[half], slopes[half] = _probits(curves, points, pairs[half], nodes)
        return probits, slopes
    logs, scores = curves.at(points[used], which, nodes)
    chances = np.exp(logs[point, curve]).clip(1e-12, 1 - 1e-12)
    probits = ndtri(chances)
    return probits, scores[point, :, curve] * (chances * np.sqrt(2 * np.pi) * np.exp(probits**2 / 2))[:, None]


def _located(
    nodes: np.ndarray, probits: np.ndarray, slopes: np.ndarray, peaked: np.ndarray, error: float
) -> tuple[Crossings, np.ndarray, np.ndarray]:
    """Return the crossings, the nodes that would resolve them better, and the pairs that need those."""
    last, index, peaked = len(nodes) - 1, np.arange(len(nodes)), peaked[:, None]
    rises = (probits[:, :-1] < 0) & (probits[:, 1:] >= 0)
    nearest_rise = np.where(rises, abs(nodes[:-1] + nodes[1:]), np.inf).argmin(axis=1, keepdims=True)
    top = probits.argmax(axis=1, keepdims=True)
    anchor, quartile = np.where(peaked, top, nearest_rise), np.where(peaked, 0, QUARTILE)
    # Each crossing lies after the node that is `before` it, which is −1 or the last if it is out of reach.
    low = np.where((probits < -quartile) & (index <= anchor), index, -1).max(axis=1, keepdims=True)
    beyond = np.where(peaked, probits < 0, probits >= quartile) & (index > anchor)
    high = np.where(beyond, index - 1, last).min(axis=1, keepdims=True)
    before = np.hstack([low, anchor, high])
    places, gradients, errors = _roots(nodes, probits, slopes, before, quartile * [-1, 0, 1])

    no_window = peaked[:, 0] & (probits.max(axis=1) < 0)
    if no_window.any():  # it has shrunk to its peak
        middles, steps = (nodes[:-1] + nodes[1:]) / 2, np.diff(nodes)
        rates = np.diff(probits[no_window]) / steps, np.diff(slopes[no_window]) / steps
        peak = top[no_window] - 1
        places[no_window], moves, _ = _roots(middles, *rates, peak, np.zeros(peak.shape))
        # It has no gradient, so it is given one toward a higher peak, which is where an interval must look.
        rise = slopes[no_window, :, top[no_window, 0]]
        gradients[no_window], errors[no_window] = moves + OPENING[:, None] * rise[:, None], 0
        before[no_window] = np.where(peak == last - 1, last, peak)
    is_sought = ~(peaked & ~no_window[:, None] & [False, True, False])
    under, over = (before < 0) & is_sought, (before == last) & is_sought
    lost = np.isnan(probits).any(axis=1) | (no_window & (under | over)[:, 0])
    never_rises = ~peaked[:, 0] & ~rises.any(axis=1)
    places = np.where(under, -np.inf, np.where(over, np.inf, places))
    places[lost | never_rises] = np.nan
    gradients[~np.isfinite(places)] = 0

    inner = before.clip(1, last - 2)
    jumps = abs(np.diff(probits))
    jump = np.max([np.take_along_axis(jumps, inner + side, axis=1) for side in (-1, 0, 1)], axis=0)
    turns = peaked & (high - low < 4)  # near a low peak, where small steps can hide much
    allowed = np.minimum(LARGEST_STEP / np.where(turns, 4, 1), np.ptp(probits, axis=1, keepdims=True) / 5)
    allowed *= np.sqrt(error / USUAL_ERROR)  # at a kink the error goes with the square of the step
    coarse = np.isfinite(places) & is_sought & ((jump > allowed) | (errors > error))
    split = np.unique(inner[coarse][:, None] + [-1, 0, 1])
    wanted = [(nodes[split, None] + np.diff(nodes)[split, None] * [1 / 3, 2 / 3]).ravel()]
    unresolved = coarse.any(axis=1)
    for out_of_reach, edge in ((under, nodes[0]), (over, nodes[-1])):
        if (short := out_of_reach.any(axis=1) | never_rises).any() and abs(edge) < FARTHEST:
            wanted.append(edge * np.geomspace(1, 3, 7)[1:])
            unresolved |= short
    return Crossings(places, gradients), np.concatenate(wanted), unresolved


def _roots(
    nodes: np.ndarray, heights: np.ndarray, slopes: np.ndarray, before: np.ndarray, levels: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return where the `levels` are met after the nodes `before` them, with gradients and errors."""
    rows, left = np.arange(len(heights))[:, None], before.clip(0, len(nodes) - 2)
    stencil = (left - len(STENCIL) // 2 + 1).clip(0, len(nodes) - len(STENCIL))[..., None] + STENCIL
    start, width = nodes[left], nodes[left + 1] - nodes[left]
    t = (nodes[stencil] - start[..., None]) / width[..., None]
    inverse = np.linalg.inv(t[..., None] ** STENCIL)
    polynomial = (inverse @ (heights[rows[..., None], stencil] - levels[..., None])[..., None])[..., 0]
    derivative = polynomial[..., 1:] * STENCIL[1:]
    with np.errstate(all="ignore"):
        root = np.fmin(np.fmax(-polynomial[..., 0] / polynomial[..., 1:].sum(axis=-1), 0), 1)
        for _ in range(3):
            powers = root[..., None] ** STENCIL
            miss, rate = (polynomial * powers).sum(axis=-1), (derivative * powers[..., :-1]).sum(axis=-1)
            root = np.where(rate == 0, root, root - miss / rate).clip(0, 1)
        weights = root[..., None, None] ** STENCIL @ inverse
        moves = (weights @ slopes[rows[..., None], :, stencil])[..., 0, :]
        errors = abs(polynomial[..., -1]) * np.sort(abs(t - root[..., None]))[..., :-1].prod(axis=-1)
        return start + width * root, moves * np.where(rate == 0, 0, -width / rate)[..., None], errors
