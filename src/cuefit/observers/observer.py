"""What an observer is: parameters and hypotheses, from which its inference follows."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import replace
from math import inf
from typing import ClassVar, NamedTuple, TypeAlias

import jax.numpy as jnp

from cuefit.observers.encoding import ENCODING, assumed_noise, measure, to_common_frame, to_own_frame
from cuefit.observers.hypotheses import Cause, Hypothesis, gaussian_posterior, touching
from cuefit.parameters import POSITION, PROBABILITY, SPREAD, Parameter, Signal, Span, Value, Values

PRIOR_MEAN = Parameter(
    "prior_mean", POSITION, "centre of the prior over a cause", neutral=0, width="prior_sd"
)
PRIOR_SD = Parameter("prior_sd", SPREAD, "SD of the prior over a cause")
FLAT_PRIOR_SD = replace(PRIOR_SD, neutral=inf, fitted=False)
P_COMMON = Parameter(
    "p_common", PROBABILITY, "prior probability that two cues share a cause", per="model", between_cues=True
)
OWN_PRIOR = f"{P_COMMON.name}_"  # followed by a question, it names the prior for that question

# The log weight of a hypothesis that is ruled out. It is finite, so that sums and slopes stay defined.
RULED_OUT = -1e9


Settle: TypeAlias = Callable[[Sequence[Value]], Sequence[Value]]


def settled(settle: Settle | None, log_weights: Sequence[Value]) -> Sequence[Value]:
    return settle(log_weights) if settle else log_weights


class Beliefs(NamedTuple):
    """What an observer makes of its measurements: one entry for each hypothesis."""

    log_weights: Sequence[Value]  # posterior, up to a shared constant
    estimates: Sequence[Mapping[Signal, Value]]
    common: Sequence[bool]
    answers: Mapping[str, Sequence[bool]] = {}  # the same for questions that have an answer of their own
    settle: Settle | None = None  # a last step for log weights that are not quadratic in the measurements

    def settled(self) -> "Beliefs":
        return self._replace(log_weights=settled(self.settle, self.log_weights), settle=None)


class Scene(NamedTuple):
    """A trial as the tasks and the quadrature see it: standard normal noise in, beliefs out."""

    sources: Sequence[Signal]  # the measurement that each source of noise disturbs
    infer: Callable[[Sequence[Value]], Beliefs]
    folds: bool = False


Account: TypeAlias = tuple[Hypothesis, dict[str, list[Cause]]]
Infer: TypeAlias = Callable[[Mapping[Signal, Value]], Beliefs]


class Observer:
    """Subclass this with `parameters` and `hypotheses`, and `register` it."""

    parameters: ClassVar[Sequence[Parameter]] = ()
    encoding: ClassVar[Sequence[Parameter]] = ENCODING
    rules: ClassVar[Sequence[str]] = ("averaging", "selection", "matching")  # the first is the default
    judges_sameness: ClassVar[bool] = True
    one_percept: ClassVar[bool] = False  # whether all cues always seem to be in the same place
    learns: ClassVar[bool] = False  # whether one trial bears on the next, so that their order matters
    always_joint: ClassVar[bool] = False  # whether a trial's answers must come from one measurement
    reaches: ClassVar[bool] = False  # whether it models reaching, and not the perception of cues
    compares_intervals: ClassVar[bool] = True
    questions: ClassVar[Sequence[str]] = ()  # if it tells them apart; the first is what plain "same" asks
    limits: ClassVar[Mapping[Signal, Span]] = {}  # of stimuli that have a scale of their own
    example_signals: ClassVar[tuple[Signal, ...]] = (Signal("visual"), Signal("auditory"))  # for help texts

    @property
    def summary(self) -> str:
        return (type(self).__doc__ or "").strip().partition("\n")[0]

    def hypotheses(self, p: Values, cues: Sequence[str]) -> Sequence[Hypothesis]:
        """The accounts that the observer weighs, for one dimension. Absent cues are dropped afterwards."""
        raise NotImplementedError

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

    def folds(self, p: Values, present: Sequence[Signal]) -> bool:
        """Whether the average of the estimates can fall as every one of them rises."""
        return False

    def scene(self, p: Values, cues: Sequence[str], stimuli: Mapping[Signal, Value], merge: bool) -> Scene:
        infer, present = self.inference(p, cues, list(stimuli), merge), list(stimuli)
        return Scene(present, lambda draws: infer(measure(p, stimuli, draws)), self.folds(p, present))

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
            causes = {d: touching(part.causes, shown[d]) for d, part in zip(shown, parts, strict=True)}
            key = _identity(causes) if merge else index
            earlier = accounts[key][0].weight if key in accounts else 0
            accounts[key] = parts[0]._replace(weight=parts[0].weight + earlier), causes
        return list(accounts.values())

    def inference(self, p: Values, cues: Sequence[str], present: Sequence[Signal], merge: bool) -> Infer:
        """The map from measurements to beliefs."""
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
                found = {d: explain[d](seen[d]) for d in shown}
                log_weights.append(log_prior + sum(evidence for evidence, _ in found.values()))
                estimates.append(
                    {Signal(c, d): to_own_frame(views[d], c, found[d][1][c]) for c, d in present}
                )
            return Beliefs(log_weights, estimates, [hypothesis.common for hypothesis, _ in accounts])

        return infer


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
    return jnp.where(weight > 0, jnp.log(jnp.where(weight > 0, weight, 1)), RULED_OUT)
