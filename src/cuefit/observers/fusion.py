from collections.abc import Sequence

from cuefit.observers.hypotheses import Hypothesis, cause
from cuefit.observers.observer import PRIOR_MEAN, PRIOR_SD, Observer
from cuefit.parameters import Values


class Fusion(Observer):
    """All cues have one cause, and are weighted by their reliability (Ernst & Banks 2002)."""

    parameters = (PRIOR_MEAN, PRIOR_SD)
    rules = ("averaging",)
    one_percept = circular = True

    def hypotheses(self, p: Values, cues: Sequence[str]) -> list[Hypothesis]:
        return [Hypothesis([cause(cues, p.prior_mean, p.prior_sd)], common=True)]
