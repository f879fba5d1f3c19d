from collections.abc import Collection, Sequence

from cuefit.errors import InputError
from cuefit.observers.hypotheses import Cause, Hypothesis, cause
from cuefit.observers.observer import FLAT_PRIOR_SD, PRIOR_MEAN, Observer
from cuefit.parameters import FINITE_SPREAD, PROBABILITY, Parameter, Signal, Values, is_plain


class RobustLikelihood(Observer):
    """One cause, but one cue may be an outlier, and is then discounted (Knill 2007)."""

    parameters = (
        Parameter("p_outlier", PROBABILITY, "prior probability that the named cue is an outlier", "model"),
        Parameter(
            "outlier_sd", FINITE_SPREAD, "an outlier's added noise; set one cue's", "cue", fitted=False
        ),
        PRIOR_MEAN,
        FLAT_PRIOR_SD,
    )
    one_percept = True
    shapes = ()

    def hypotheses(self, p: Values, cues: Sequence[str]) -> list[Hypothesis]:
        source = cause(cues, p.prior_mean, p.prior_sd)
        errors = [Cause({cue: 1}, 0, p.of("outlier_sd", cue), is_noise=True) for cue in _named(p, cues)]
        return [
            Hypothesis([source], 1 - p.p_outlier, common=True),
            Hypothesis([*errors, source], p.p_outlier, common=True),
        ]

    def check(self, in_use: Collection[Parameter], cues: Sequence[str]) -> None:
        if len({each.owner.cue for each in in_use if each.base == "outlier_sd"}) != 1:
            raise InputError(
                f"it needs one cue that can be an outlier. Name it by setting or freeing outlier_sd_{cues[0]}"
                " or the like, for that cue alone"
            )

    def folds(self, p: Values, cues: Sequence[str], present: Sequence[Signal]) -> bool:
        """Alone and far from a prior, the cue is taken for an outlier, and the percept turns back."""
        (cue, dimension), *others = present
        own = p.within(dimension)
        alone = all(other.cue == cue for other in others)
        return alone and bool(_named(own, [cue])) and not is_plain(own.prior_sd, float("inf"))


def _named(p: Values, cues: Sequence[str]) -> list[str]:
    return [cue for cue in cues if p.get("outlier_sd", cue) is not None]
