from collections.abc import Iterable, Sequence

from cuefit.observers.hypotheses import Cause, Hypothesis, cause
from cuefit.observers.observer import PRIOR_MEAN, PRIOR_SD, Observer
from cuefit.parameters import POSITION, SPREAD, Parameter, Values

CUE_PRIORS = (
    Parameter("prior_mean", POSITION, "the cue's own, when it has a cause to itself", "cue", fitted=False),
    Parameter("prior_sd", SPREAD, "the cue's own, when it has a cause to itself", "cue", fitted=False),
)


def own_causes(p: Values, cues: Iterable[str]) -> list[Cause]:
    """A cause for each cue, under the cue's own prior if the model gives it one."""
    mean, sd = p.prior_mean, p.prior_sd
    return [cause([cue], p.get("prior_mean", cue, mean), p.get("prior_sd", cue, sd)) for cue in cues]


class Segregation(Observer):
    """Each cue has its own cause, so no cue affects another."""

    parameters = (PRIOR_MEAN, PRIOR_SD, *CUE_PRIORS)
    rules = ("averaging",)
    circular = True

    def hypotheses(self, p: Values, cues: Sequence[str]) -> list[Hypothesis]:
        return [Hypothesis(own_causes(p, cues))]
