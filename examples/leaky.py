"""An observer of your own: cuefit fit trials.csv --plugin leaky.py --model leaky-matching"""

from cuefit.extend import (
    DISTANCE,
    P_COMMON,
    PRIOR_MEAN,
    PRIOR_SD,
    Hypothesis,
    Observer,
    Parameter,
    cause,
    register,
)


class Leaky(Observer):
    """Causal inference in which cues from one cause may still lie a little apart."""

    parameters = (
        P_COMMON,
        Parameter("leak_sd", DISTANCE, "SD of each cue's offset from a shared cause"),
        PRIOR_MEAN,
        PRIOR_SD,
    )

    def hypotheses(self, p, cues):
        shared = cause(cues, p.prior_mean, p.prior_sd)
        offsets = [cause([cue], 0, p.leak_sd) for cue in cues]
        separate = [cause([cue], p.prior_mean, p.prior_sd) for cue in cues]
        return [
            Hypothesis([shared, *offsets], weight=p.p_common, common=True),
            Hypothesis(separate, weight=1 - p.p_common),
        ]


register("leaky", Leaky())
