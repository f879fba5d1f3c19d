"""The signals of the body models, and the evidence in them. docs/body.md has the equations."""

from collections.abc import Collection, Mapping, Sequence
from math import inf
from typing import NamedTuple

import jax.numpy as jnp

from cuefit.observers.encoding import Noise
from cuefit.observers.hypotheses import cause, gaussian_posterior
from cuefit.parameters import Signal, Value, Values, unless_zero

SEEN_HAND, FELT_HAND, REAL_HAND = Signal("visual", "x"), Signal("body", "x"), Signal("real", "x")
SEEN_PLACE, FELT_PLACE = Signal("visual", "skin"), Signal("body", "skin")
SEEN_TIME, FELT_TIME = Signal("visual", "t"), Signal("body", "t")
FORM, AIR_GAP = Signal("visual", "form"), Signal("visual", "gap")
SIGNALS = (SEEN_HAND, FELT_HAND, SEEN_PLACE, FELT_PLACE, SEEN_TIME, FELT_TIME, FORM, AIR_GAP, REAL_HAND)

# The parameter for each measurement's noise. Only the difference of the two times counts, so one carries it.
NOISE_OF = {
    FELT_HAND: "sigma_body_x",
    SEEN_HAND: "sigma_visual_x",
    REAL_HAND: "sigma_visual_x",
    FELT_PLACE: "sigma_body_skin",
    SEEN_PLACE: "sigma_visual_skin",
    SEEN_TIME: "sigma_delay",
    FORM: "sigma_form",
}
ANY_FORM = (0.5, 1 / 12)  # the mean and variance of a foreign object's form, which lies between 0 and 1

Measurements = Mapping[Signal, Value]


class Account(NamedTuple):
    log_evidence: Value
    estimates: Measurements


def noisy(p: Values, present: Sequence[Signal]) -> list[Signal]:
    return [s for s in NOISE_OF if s in present and unless_zero(p.named[NOISE_OF[s]]) is not None]


def measure(p: Values, stimuli: Measurements, draws: Sequence[Value]) -> dict[Signal, Value]:
    x = dict(stimuli)
    if FELT_HAND in x:
        x[FELT_HAND] = p.gain_body_x * x[FELT_HAND] + p.shift_body_x
    for signal, draw in zip(noisy(p, list(stimuli)), draws, strict=False):
        x[signal] = x[signal] + p.named[NOISE_OF[signal]] * draw
    return x


def is_touched(x: Collection[Signal]) -> bool:
    """Whether a touch is both seen and felt."""
    return (SEEN_TIME in x and FELT_TIME in x) or (SEEN_PLACE in x and FELT_PLACE in x)


def hand(p: Values, x: Measurements, mine: bool) -> Account:
    """From position and form, if the seen object is, or is not, one's own hand."""
    spreads = {SEEN_HAND: p.coupling_sd_x if mine else p.prior_sd_x}
    spreads[REAL_HAND] = p.prior_sd_x if mine else p.coupling_sd_x
    position = _near(p, x, FELT_HAND, spreads)
    if FORM not in x:
        return position

    def looks(form: Value, own: bool) -> Value:
        mean, variance = (1, 0) if own else ANY_FORM
        return _log_normal(form - mean, variance + p.sigma_form**2)

    forms = looks(x[FORM], mine) + (looks(1, not mine) if REAL_HAND in x else 0)
    return position._replace(log_evidence=position.log_evidence + forms)


def touch(p: Values, x: Measurements, one: bool, aside: Value | None = None, doubt: Value = 0) -> Account:
    """From place and time, if the seen and the felt touch are, or are not, one event.

    The seen touch lies `aside` from the hand, whose place is known with variance `doubt`.
    """
    evidence, estimates = _near(
        p, x, FELT_PLACE, {SEEN_PLACE: 0 if one else p.get("prior_sd_skin", default=0)}
    )
    if SEEN_TIME in x and FELT_TIME in x:
        variance = p.sigma_delay**2 + (0 if one else p.prior_sd_t**2)
        evidence += _log_normal(x[SEEN_TIME] - x[FELT_TIME], variance)
    for distance, variance in [(aside, doubt), (x.get(AIR_GAP), 0)]:
        if distance is not None:
            evidence += _log_normal(distance, variance + p.reach_sd**2 + (0 if one else p.prior_sd_x**2))
    return Account(evidence, estimates)


def _near(p: Values, x: Measurements, felt: Signal, spreads: Measurements) -> Account:
    """One place, under a flat prior, that is felt, and about which what is seen lies with these SDs."""
    if felt not in x:
        return Account(0.0, {})
    sds = {felt.cue: p.named[NOISE_OF[felt]]}
    sds |= {s.cue: jnp.sqrt(p.named[NOISE_OF[s]] ** 2 + sd**2) for s, sd in spreads.items() if s in x}
    explain = gaussian_posterior([cause(sds, 0, inf)], Noise(sds))
    evidence, estimates = explain({cue: x[Signal(cue, felt.dimension)] for cue in sds})
    return Account(evidence - sum(map(jnp.log, sds.values())), {felt: estimates[felt.cue]})


def _log_normal(value: Value, variance: Value) -> Value:
    """Less its constant."""
    return -0.5 * value * value / variance - 0.5 * jnp.log(variance)
