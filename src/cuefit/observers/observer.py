"""What an observer is: parameters and hypotheses, from which its inference follows."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import inf, nan
from typing import ClassVar, TypeAlias

import jax.numpy as jnp
import numpy as np
import pandas as pd

from cuefit.errors import InputError, quoted
from cuefit.observers.encoding import (
    ASSUMED_SIGMA,
    ENCODING,
    assumed_noise,
    measure,
    to_common_frame,
    to_own_frame,
)
from cuefit.observers.hypotheses import ByCue, Cause, Hypothesis, gaussian_posterior, touching
from cuefit.observers.scene import Beliefs, Infer, Scene
from cuefit.observers.shapes import PRIOR_PARTS
from cuefit.parameters import (
    POSITION,
    PROBABILITY,
    RULED_OUT,
    SPREAD,
    Parameter,
    Signal,
    Span,
    Value,
    Values,
    is_plain,
)
from cuefit.values import namespace

PRIOR_MEAN = Parameter(
    "prior_mean", POSITION, "centre of the prior over a cause", neutral=0, width="prior_sd"
)
PRIOR_SD = Parameter("prior_sd", SPREAD, "SD of the prior over a cause")
FLAT_PRIOR_SD = replace(PRIOR_SD, neutral=inf, fitted=False)
P_COMMON = Parameter(
    "p_common", PROBABILITY, "prior probability that two cues share a cause", per="model", between_cues=True
)

Account: TypeAlias = tuple[Hypothesis, dict[str, list[Cause]]]


class Observer:
    """An account of how measurements become percepts.

    Subclass it with `parameters`, and with either `hypotheses` or `percept`. Then `register` it. The first
    line of the subclass's docstring describes it in `cuefit models` and in the methods paragraph.

    Examples
    --------
    >>> class Halfway(Observer):
    ...     def percept(self, p, x):
    ...         return {cue: (own + sum(x.values()) / len(x)) / 2 for cue, own in x.items()}
    """

    parameters: ClassVar[Sequence[Parameter]] = ()
    encoding: ClassVar[Sequence[Parameter]] = ENCODING
    rules: ClassVar[Sequence[str]] = ("averaging", "selection", "matching")  # the first is the default
    judges_sameness: ClassVar[bool] = True
    judges_order: ClassVar[bool] = False  # whether it has a window on one asynchrony, as `Timing` has
    one_percept: ClassVar[bool] = False  # whether all cues always seem to be in the same place
    learns: ClassVar[bool] = False  # whether one trial bears on the next, so that their order matters
    always_joint: ClassVar[bool] = False  # whether a trial's answers must come from one measurement
    reaches: ClassVar[bool] = False  # whether it models reaching, and not the perception of cues
    compares_intervals: ClassVar[bool] = True
    questions: ClassVar[Sequence[str]] = ()  # if it tells them apart; the first is what plain "same" asks
    limits: ClassVar[Mapping[Signal, Span]] = {}  # of stimuli that have a scale of their own
    example_signals: ClassVar[tuple[Signal, ...]] = (Signal("visual"), Signal("auditory"))  # for help texts

    example: ClassVar[Mapping[str, Sequence[float]]] = {  # a few trials, on which `check_observer` runs it
        "stim_visual": (-3, 0, 6, -12, 4, nan),
        "stim_auditory": (-3, 4, -3, 8, nan, -5),
    }
    per_dimension: ClassVar[bool] = True  # whether `percept` is called for each dimension, or once for all
    # Whether its estimates are linear in normal noise, its log weights quadratic, and their average rising.
    gaussian: ClassVar[bool] = True
    # Whether its hypotheses also hold for angles, since each cue has one cause. It is not inherited.
    circular: ClassVar[bool] = False
    # The parameters that may shape its prior, if it can sum over the source, as growing noise also needs.
    shapes: ClassVar[Sequence[Parameter]] = PRIOR_PARTS

    def __init_subclass__(cls) -> None:
        """Take back those promises of the base class that new methods may break, unless they are renewed."""
        own, implied = vars(cls).keys(), dict[str, object](circular=False)
        if own & {"percept", "noise", "inference", "scene", "step", "learn"}:
            implied |= {"gaussian": False, "shapes": ()}
        if "percept" in own:  # it has nothing to decide but "same", and no belief about its noise
            encoding = [each for each in cls.encoding if each != ASSUMED_SIGMA]
            implied |= {"rules": ("matching",), "encoding": encoding}
        if cls.percept is not Observer.percept:
            implied["judges_sameness"] = cls.chance_of_same is not Observer.chance_of_same
        for name in implied.keys() - own:
            setattr(cls, name, implied[name])

    @property
    def summary(self) -> str:
        return (type(self).__doc__ or "").strip().partition("\n")[0]

    def hypotheses(self, p: Values, cues: Sequence[str]) -> Sequence[Hypothesis]:
        """Give the accounts that the observer weighs, for one dimension. Absent cues are dropped later."""
        raise InputError(f"{type(self).__name__} needs a method `hypotheses` or a method `percept`.")

    def percept(self, p: Values, x: ByCue) -> ByCue:
        """Give the percept of each cue that is present, from the measurements `x`, in place of hypotheses."""
        raise NotImplementedError

    def chance_of_same(self, p: Values, x: ByCue) -> Value:
        """Give the chance of answering "same" to these measurements, if there is a `percept`."""
        return 1.0

    def noise(self, p: Values, cue: str, z: Value) -> Value:
        """Give a cue's noise in units of its sigma, as a rising function of a standard normal draw."""
        return z

    def inputs(self, table: pd.DataFrame) -> dict[str, np.ndarray]:
        """Give what else a learner's trial consists of, by column. It is found among the parameters."""
        return {}

    def declare(self, signals: Sequence[Signal]) -> Sequence[Parameter]:
        """The parameters for an experiment with these signals. Raise `InputError` to refuse it."""
        return self.parameters

    def check(self, in_use: Collection[Parameter], cues: Sequence[str]) -> None:
        """Raise `InputError` to refuse a model that has these of the parameters."""

    def check_fit(self, settings: Mapping[str, object]) -> None:
        """Raise `InputError` to refuse to fit a model whose settings leave the observer nothing to do."""

    def derived(self, p: Values, cues: Sequence[str]) -> dict[str, Value]:
        """Quantities that follow from the parameters of one dimension, and that results should give."""
        return {}

    def perceives(self, signal: Signal) -> bool:
        """Whether it has a percept of this signal to report."""
        return True

    def folds(self, p: Values, cues: Sequence[str], present: Sequence[Signal]) -> bool:
        """Say whether the average of the estimates can fall as they all rise, as with an outlier."""
        if not self.gaussian or type(self).inference is not Observer.inference:
            return False
        accounts = self.accounts(p, cues, present, False)
        return any(cause.is_noise for _, causes in accounts for each in causes.values() for cause in each)

    def scene(self, p: Values, cues: Sequence[str], stimuli: Mapping[Signal, Value], merge: bool) -> Scene:
        infer, present = self.inference(p, cues, list(stimuli), merge), list(stimuli)
        return Scene(
            present, lambda draws: infer(measure(p, stimuli, draws, self.noise)), self.folds(p, cues, present)
        )

    def accounts(
        self, p: Values, cues: Sequence[str], present: Sequence[Signal], merge: bool
    ) -> list[Account]:
        """Each hypothesis, with its causes in each dimension as they bear on the signals that are present.

        With `merge`, hypotheses that differ only about absent cues become one, and `common` is lost.
        """
        shown = _by_dimension(present)
        listed = list(zip(*(self.hypotheses(p.within(d), cues) for d in shown), strict=True))
        accounts: dict[Hashable, Account] = {}
        for index, parts in enumerate(listed):
            causes = {
                d: touching(sorted(part.causes, key=_breadth), shown[d])
                for d, part in zip(shown, parts, strict=True)
            }
            key = _identity(causes) if merge else index
            earlier = accounts[key][0].weight if key in accounts else 0
            accounts[key] = parts[0]._replace(weight=parts[0].weight + earlier), causes
        return list(accounts.values())

    def inference(self, p: Values, cues: Sequence[str], present: Sequence[Signal], merge: bool) -> Infer:
        """Give the map from measurements to beliefs."""
        if type(self).percept is not Observer.percept:
            return partial(self._perceive, p, cues, merge)
        shown = _by_dimension(present)
        views = {dimension: p.within(dimension) for dimension in shown}
        noise = {dimension: assumed_noise(views[dimension], shown[dimension]) for dimension in shown}
        accounts = self.accounts(p, cues, present, merge)
        posteriors = [{d: gaussian_posterior(causes[d], noise[d]) for d in shown} for _, causes in accounts]
        log_priors = [log_weight(hypothesis.weight) for hypothesis, _ in accounts]

        def infer(x: Mapping[Signal, Value]) -> Beliefs:
            seen = {d: {c: to_common_frame(views[d], c, x[Signal(c, d)]) for c in shown[d]} for d in shown}
            log_weights, estimates = [], []
            for log_prior, explain in zip(log_priors, posteriors, strict=True):
                explained = {d: explain[d](seen[d]) for d in shown}
                log_weights.append(log_prior + sum(evidence for evidence, _ in explained.values()))
                estimates.append(
                    {Signal(c, d): to_own_frame(views[d], c, explained[d][1][c]) for c, d in present}
                )
            return Beliefs(log_weights, estimates, [hypothesis.common for hypothesis, _ in accounts])

        return infer

    def _perceive(self, p: Values, cues: Sequence[str], merge: bool, x: Mapping[Signal, Value]) -> Beliefs:
        """Put a percept as two hypotheses with the same estimates, weighted by its chance of "same"."""
        percepts: dict[Signal, Value] = {}
        same: Value = 1.0
        for dimension in _by_dimension(list(x)) if self.per_dimension else [""]:
            named = {s.cue if dimension else s.name: s for s in x if dimension in ("", s.dimension)}
            seen = {name: to_common_frame(p.within(s.dimension), s.cue, x[s]) for name, s in named.items()}
            given = require_each(self.percept(p.within(dimension), dict(seen)), named)
            percepts |= {
                s: to_own_frame(p.within(s.dimension), s.cue, given[name]) for name, s in named.items()
            }
            if not merge and len({s.cue for s in named.values()}) >= min(len(cues), 2):
                same = same * self.chance_of_same(p.within(dimension), seen)
        if is_plain(same, 1):
            return Beliefs([0.0], [percepts], [True])
        return Beliefs(
            [jnp.log(jnp.maximum(x, 1e-100)) for x in (same, 1 - same)], [percepts] * 2, [True, False]
        )


def require_each(percepts: ByCue, cues: Collection[str]) -> ByCue:
    if not isinstance(percepts, Mapping) or not percepts.keys() >= set(cues):
        raise InputError(f"An observer must give a dict with a percept of each cue present: {quoted(cues)}.")
    return percepts


def _breadth(cause: Cause) -> tuple[int, bool]:
    """A cue's own offset comes before the source that it is an offset from."""
    return len(cause.loadings), not is_plain(cause.mean, 0)


def _by_dimension(signals: Sequence[Signal]) -> dict[str, list[str]]:
    cues: dict[str, list[str]] = {}
    for cue, dimension in signals:
        cues.setdefault(dimension, []).append(cue)
    return cues


def _identity(causes: Mapping[str, Sequence[Cause]]) -> Hashable:
    """Equal for accounts that are built from the very same values, whatever those turn out to be."""
    return tuple(
        (dimension, id(c.mean), id(c.sd), *((cue, id(value)) for cue, value in c.loadings.items()))
        for dimension, listed in causes.items()
        for c in sorted(listed, key=lambda c: list(c.loadings))
    )


def log_weight(weight: Value) -> Value:
    xp = namespace(weight)
    log: Value = xp.where(weight > 0, xp.log(xp.where(weight > 0, weight, 1)), RULED_OUT)
    return log
