"""The check of absolute fit: how much a fit leaves unexplained, where, and what would mend it.

Its size is the share of the explainable log likelihood that is explained (Shen & Ma 2016).
"""

from cuefit.inference.additions import JOINT, PILE, has_pile, is_open, meaning, option
from cuefit.inference.deviance import deviance
from cuefit.inference.objective import Objective
from cuefit.inference.record import SIGNIFICANT, Call, Fit, FitCheck
from cuefit.inference.score_tests import ScoreTests
from cuefit.inference.search import Summit
from cuefit.model import Model
from cuefit.wording import listed

MANY_CASES = 6000  # with which the deviance finds any miss that matters
LEAST_GAIN = 5  # nats, for an addition to be worth naming
MOST_CALLS = 3


def check_fit(objective: Objective, summit: Summit, fitted: Model, above_guessing: float) -> FitCheck:
    found, calls = deviance(objective, fitted), []
    if found.p < SIGNIFICANT or len(objective.cases.weights) < MANY_CASES:
        calls = ScoreTests(objective, summit).calls()
    strong = [call for call in calls if call.p * len(calls) < SIGNIFICANT and call.gain > LEAST_GAIN]
    # Answers that depend on each other may each be distributed just as the model says.
    directed = [call for call in strong if call.addition != JOINT]
    excess = max([found.excess, *(call.gain for call in directed)])
    p = min([found.p, *(call.p * len(calls) for call in directed)])
    if has_pile(objective.binding.trials) and is_open(objective.binding, PILE.name):
        strong.insert(0, Call(addition=PILE, gain=found.excess, p=found.p))
    gained = max(above_guessing, 0)
    return FitCheck(
        explained=gained / (gained + excess) if excess else 1,
        p=min(1, 2 * p),
        place=found.place,
        finding=found.finding,
        calls=tuple(strong[:MOST_CALLS]),
    )


def misfit(fit: Fit) -> str:
    """Where and by how much a fit misses the data, if it does."""
    if not (fit.check and fit.check.misses):
        return ""
    p = "p < 0.001" if fit.check.p < 0.001 else f"p = {fit.check.p:.3f}"
    size = f"It explains {fit.explained:.1%} of what could be explained ({p})."
    return f"{size} It misses most {fit.check.finding}. {advice(fit)}".strip()


def advice(fit: Fit) -> str:
    calls = fit.check.calls if fit.check else ()
    wanted = [f"{meaning(call.addition)} ({option(call.addition)})" for call in calls]
    return f"The data call for {listed(wanted)}." if wanted else ""
