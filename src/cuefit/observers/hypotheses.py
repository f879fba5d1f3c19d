"""Linear-Gaussian inference: the evidence for a hypothesis, and its posterior mean of the sources."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import jax.numpy as jnp

from cuefit.observers.encoding import Noise
from cuefit.parameters import Value

# SDs of 0 and infinity are held this far inside, where results are the same and gradients are finite.
SD_LIMIT = 1e60

ByCue: TypeAlias = Mapping[str, Value]
Explain: TypeAlias = Callable[[ByCue], tuple[Value, ByCue]]


class Cause(NamedTuple):
    """Something in the world, drawn from N(mean, sd²), that adds to the source of each cue it touches.

    Parameters
    ----------
    loadings : mapping
        The factor with which it adds to each cue.
    mean, sd : float or array
        Its prior. The SD may be 0 or infinite.
    is_noise : bool
        Whether it only disturbs the measurements, and is no part of what is perceived.

    Examples
    --------
    >>> Cause({"visual": 1, "auditory": 0.5}, p.prior_mean, p.prior_sd)
    """

    loadings: ByCue
    mean: Value
    sd: Value
    is_noise: bool = False


class Hypothesis(NamedTuple):
    """An account of the sources as sums of independent causes.

    Parameters
    ----------
    causes : sequence of Cause
        They must touch every cue between them.
    weight : float or array
        Its prior weight. The weights need not sum to 1.
    common : bool
        Whether it amounts to answering "same".

    Examples
    --------
    >>> Hypothesis([cause(cues, p.prior_mean, p.prior_sd)], p.p_common, common=True)
    """

    causes: Sequence[Cause]
    weight: Value = 1.0
    common: bool = False


def cause(cues: Iterable[str], mean: Value, sd: Value) -> Cause:
    """Make one cause that lies behind several cues.

    Parameters
    ----------
    cues : iterable of str
        The cues to whose sources it adds.
    mean, sd : float or array
        Its prior. The SD may be 0 or infinite.

    Returns
    -------
    Cause

    Examples
    --------
    >>> cause(["visual", "auditory"], p.prior_mean, p.prior_sd)
    """
    return Cause(dict.fromkeys(cues, 1), mean, sd)


def touching(causes: Sequence[Cause], cues: Sequence[str]) -> list[Cause]:
    """The causes as they bear on the cues that are present."""
    kept = [c._replace(loadings={cue: c.loadings[cue] for cue in cues if cue in c.loadings}) for c in causes]
    return [c for c in kept if c.loadings]


def gaussian_posterior(causes: Sequence[Cause], noise: Noise) -> Explain:
    """The map from measurements to (log evidence, estimates), less the terms that all hypotheses share.

    The causes are integrated out one at a time in precision form, so a prior of any width loses no digits.
    Only entries that are not zero are kept: the arithmetic is then as short as if written for the case.
    """
    precision = noise.precision()
    prior = [jnp.clip(c.sd, 1 / SD_LIMIT, SD_LIMIT) ** -2 for c in causes]
    joint: list[dict[int, Value]] = [defaultdict(int, {i: value}) for i, value in enumerate(prior)]
    for (a, b), value in precision.items():
        for i, first in enumerate(causes):
            for j, second in enumerate(causes[i:], i):
                if a in first.loadings and b in second.loadings:
                    joint[i][j] += first.loadings[a] * value * second.loadings[b]

    variance, regression = [], []  # of each cause, given the measurements and the later causes
    for i, row in enumerate(joint):
        variance.append(1 / row.pop(i))
        regression.append({j: value * variance[i] for j, value in row.items()})
        for j in row:
            for k in row:
                if k >= j:
                    joint[j][k] -= regression[i][j] * row[k]
    occam = sum(jnp.log(before * after) for before, after in zip(prior, variance, strict=True)) / 2

    def sources(values: Sequence[Value]) -> ByCue:
        terms = list(zip(causes, values, strict=True))
        return {cue: sum(c.loadings[cue] * v for c, v in terms if cue in c.loadings) for cue in noise.sd}

    expected = sources([c.mean for c in causes])

    def explain(x: ByCue) -> tuple[Value, ByCue]:
        surprise = {cue: x[cue] - expected[cue] for cue in noise.sd}
        pull = {a: sum(v * surprise[b] for (row, b), v in precision.items() if row == a) for a in noise.sd}
        drive = [sum(loading * pull[cue] for cue, loading in c.loadings.items()) for c in causes]
        for i, slopes in enumerate(regression):
            for j, slope in slopes.items():
                drive[j] -= slope * drive[i]
        move = [d * v for d, v in zip(drive, variance, strict=True)]
        explained = sum(d * m for d, m in zip(drive, move, strict=True))
        for i in reversed(range(len(causes))):
            move[i] -= sum(slope * move[j] for j, slope in regression[i].items())
        misfit = sum(surprise[cue] * pull[cue] for cue in noise.sd) - explained
        sizes = [0 if c.is_noise else c.mean + m for c, m in zip(causes, move, strict=True)]
        return occam - misfit / 2, sources(sizes)

    return explain
