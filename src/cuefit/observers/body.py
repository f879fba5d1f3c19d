"""The Bayesian body hypothesis. Samad (2016) draws it in chapter 5, and the equations are cuefit's."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import ClassVar

import jax

from cuefit.errors import InputError, quoted
from cuefit.observers import body_evidence as body
from cuefit.observers.body_evidence import FELT_HAND, FELT_PLACE, SEEN_HAND, Measurements, hand, touch
from cuefit.observers.observer import Observer, log_weight
from cuefit.observers.scene import Beliefs, Scene
from cuefit.parameters import (
    FACTOR,
    FINITE_SPREAD,
    NOISE,
    OFFSET,
    PROBABILITY,
    STEP,
    Kind,
    Parameter,
    Signal,
    Span,
    Value,
    Values,
)

OWNERSHIP, REFERRAL = "ownership", "referral"
TOLERANCE = replace(NOISE, starts=(0.3, 1.5))


def _of(signal: Signal, name: str, kind: Kind, about: str, neutral: float | None = None) -> Parameter:
    base = name.removesuffix(f"_{signal.name}")
    return Parameter(name, kind, about, "signal", neutral, fitted=neutral is None, owner=signal, base=base)


SENSES = (
    _of(FELT_HAND, "sigma_body_x", NOISE, "SD of the noise in the hand's felt position"),
    _of(SEEN_HAND, "sigma_visual_x", STEP, "the same for a seen position", neutral=0),
    _of(FELT_HAND, "gain_body_x", FACTOR, "below 1, the hand is felt nearer the midline", neutral=1),
    _of(FELT_HAND, "shift_body_x", OFFSET, "offset of the hand's felt position", neutral=0),
    _of(SEEN_HAND, "coupling_sd_x", TOLERANCE, "how far one's own hand may be seen from where it is"),
    _of(SEEN_HAND, "prior_sd_x", replace(FINITE_SPREAD, starts=(2, 5)), "the same for any other object"),
    _of(FELT_PLACE, "sigma_body_skin", NOISE, "SD of the noise in a touch's felt place"),
    _of(body.SEEN_PLACE, "sigma_visual_skin", NOISE, "the same for its seen place"),
    _of(body.SEEN_PLACE, "prior_sd_skin", FINITE_SPREAD, "SD of the distance between separate touches"),
    _of(body.SEEN_TIME, "sigma_delay", NOISE, "SD of the noise in the delay between seen and felt touch"),
    _of(body.SEEN_TIME, "prior_sd_t", FINITE_SPREAD, "SD of the delay between separate touches"),
    _of(body.FORM, "sigma_form", NOISE, "SD of the noise in how like a hand the object looks"),
)
REACH_SD = _of(SEEN_HAND, "reach_sd", TOLERANCE, "how far from the hand a touch on it may be seen")


def _chance(name: str, about: str) -> Parameter:
    return Parameter(name, PROBABILITY, about, per="model", between_cues=True)


TOUCH_PRIORS = (
    _chance("p_touch", "prior probability that a touch seen on one's own hand is the one that is felt"),
    _chance("p_touch_other", "the same for a touch on any other object"),
)


class BodySingle(Observer):
    """Body ownership as one inference: every signal has a common cause, or none has (Samad 2016)."""

    parameters: ClassVar[Sequence[Parameter]] = (
        _chance("p_common", "prior probability that all the signals come from one's own hand"),
        *SENSES,
        REACH_SD,
    )
    encoding = ()
    rules = ("averaging", "matching")
    questions = (OWNERSHIP, REFERRAL)
    compares_intervals = False
    limits: ClassVar[Mapping[Signal, Span]] = {body.FORM: (0, 1)}
    example_signals = body.SIGNALS
    example: ClassVar[Mapping[str, Sequence[float]]] = {
        "stim_visual_x": (300, 240, 160, 0),
        "stim_body_x": (320, 320, 320, 320),
        "stim_visual_t": (0, 300, 0, 100),
        "stim_body_t": (0, 0, 0, 0),
    }
    gaussian = True

    def weigh(self, p: Values, x: Measurements) -> Beliefs:
        accounts = [(hand(p, x, one), touch(p, x, one)) for one in (True, False)]
        priors = log_weight(p.p_common), log_weight(1 - p.p_common)
        return Beliefs(
            [prior + a.log_evidence + b.log_evidence for prior, (a, b) in zip(priors, accounts, strict=True)],
            [{**a.estimates, **b.estimates} for a, b in accounts],
            [SEEN_HAND in x, False],
            {REFERRAL: [body.is_touched(x), False]},
        )

    def scene(self, p: Values, cues: Sequence[str], stimuli: Mapping[Signal, Value], merge: bool) -> Scene:
        sources = body.noisy(p, list(stimuli)) or list(stimuli)[:1]
        return Scene(sources, lambda draws: self.weigh(p, body.measure(p, stimuli, draws)))

    def perceives(self, signal: Signal) -> bool:
        return signal in (FELT_HAND, FELT_PLACE)

    def declare(self, signals: Sequence[Signal]) -> Sequence[Parameter]:
        if not {SEEN_HAND, FELT_HAND} <= set(signals) <= set(body.SIGNALS):
            others = quoted(f"stim_{signal.name}" for signal in body.SIGNALS[2:])
            raise InputError(f"it takes stim_visual_x and stim_body_x, with any of {others}")
        return [
            each if self._bears(each, signals) else replace(each, fitted=False) for each in self.parameters
        ]

    def _bears(self, parameter: Parameter, signals: Sequence[Signal]) -> bool:
        if parameter == REACH_SD:
            return body.AIR_GAP in signals
        return parameter.per == "model" or parameter.owner in signals


class BodyDual(BodySingle):
    """Body ownership as two inferences: which object is my hand, and then what touched it (Samad 2016)."""

    parameters = (
        _chance("p_body", "prior probability that the object is one's own hand"),
        *TOUCH_PRIORS,
        *SENSES,
        REACH_SD,
    )
    feedback: ClassVar[bool] = False

    def weigh(self, p: Values, x: Measurements) -> Beliefs:
        touched, log_weights, estimates, kinds = body.is_touched(x), [], [], []
        for mine in (True, False) if SEEN_HAND in x else (False,):
            evidence, located = hand(p, x, mine)
            evidence += log_weight(p.p_body if mine else 1 - p.p_body)
            aside, doubt = self._seen_touch(p, x, located, mine)
            apart = touch(p, x, False, aside if touched else None, doubt)
            accounts: list[tuple[bool, Value, Measurements]] = [(False, 0.0, {**located, **apart.estimates})]
            if touched:
                prior, together = p.p_touch if mine else p.p_touch_other, touch(p, x, True, aside, doubt)
                odds = log_weight(prior) - log_weight(1 - prior) + together.log_evidence - apart.log_evidence
                if self.feedback:
                    evidence += log_weight(1 - prior)
                    located = {
                        s: at + doubt / (doubt + p.reach_sd**2) * (0 if aside is None else aside)
                        for s, at in located.items()
                    }
                accounts.insert(0, (True, odds, {**located, **together.estimates}))
            for one, odds, percepts in accounts:
                log_weights.append(evidence + odds)
                estimates.append(percepts)
                kinds.append((mine and (one or not touched), one))
        owned, referred = zip(*kinds, strict=True)
        settle = _one_way if touched and not self.feedback and SEEN_HAND in x else None
        return Beliefs(log_weights, estimates, owned, {REFERRAL: referred}, settle)

    def _seen_touch(
        self, p: Values, x: Measurements, located: Measurements, mine: bool
    ) -> tuple[Value | None, Value]:
        """How far the touch on the object is from the hand as just located, and the variance of that."""
        if SEEN_HAND not in x or FELT_HAND not in x:
            return None, 0.0
        if mine:
            return 0.0, 0.0
        precision = p.sigma_body_x**-2
        if body.REAL_HAND in x:
            precision += 1 / (p.sigma_visual_x**2 + p.coupling_sd_x**2)
        return x[SEEN_HAND] - located[FELT_HAND], 1 / precision

    def _bears(self, parameter: Parameter, signals: Sequence[Signal]) -> bool:
        if parameter == REACH_SD or parameter in TOUCH_PRIORS:
            return body.is_touched(signals) or body.AIR_GAP in signals
        return super()._bears(parameter, signals)


class BodyDualFeedback(BodyDual):
    """Body ownership as two inferences, in which the touch in turn tells where the hand is (Samad 2016)."""

    feedback = True


def _one_way(log_weights: Sequence[Value]) -> list[Value]:
    """Share each account of the hand between its two accounts of the touch, so that it keeps its weight."""
    settled: list[Value] = []
    for together, apart in zip(log_weights[::2], log_weights[1::2], strict=True):
        excess = jax.nn.softplus(together - apart)
        settled += [together - excess, apart - excess]
    return settled
