"""The check of absolute fit: how much a fit leaves unexplained, where, and what would mend it.

Its size is the share of the explainable log likelihood that is explained (Shen & Ma 2016). With thousands of
answers any model fails a test, so a fit misses only if the size is beyond a tolerance too.
"""

from collections.abc import Iterable, Sequence

from cuefit.checks.additions import JOINT, PILE, has_pile, is_offered, is_open, meaning, option
from cuefit.checks.course_test import course_deviance
from cuefit.checks.deviance import deviance
from cuefit.checks.score_tests import ScoreTests
from cuefit.model import Model
from cuefit.optimize.objective import Objective
from cuefit.optimize.search import Optimum
from cuefit.record import Call, Fit, FitCheck
from cuefit.wording import listed

SIGNIFICANT = 0.01
# The shares that may go unexplained: in all, in a learner's curve, and for want of one addition. The last is
# the least, as the other parameters stand in for what is missing, and so are biased.
TOLERANCE, OF_A_COURSE, OF_AN_ADDITION = 0.09, 0.05, 0.005
MANY_CASES = 6000  # beyond which additions are tested only if the deviance finds a miss
LEAST_GAIN = 5  # nats, for an addition to be worth naming
MOST_CALLS = 3


def check_fit(objective: Objective, optimum: Optimum, fitted: Model, loglik: float, guess: float) -> FitCheck:
    binding, worst, calls = objective.binding, deviance(objective, fitted), []
    tests = [(worst.excess, worst.p, TOLERANCE)]
    if worst.p < 0.5 or len(objective.cases.weights) < MANY_CASES:
        calls = ScoreTests(objective, optimum).calls()
    strong = [call for call in calls if call.p * len(calls) < SIGNIFICANT and call.gain > LEAST_GAIN]
    if has_pile(binding.trials) and is_open(binding, PILE.name):
        strong.insert(0, Call(addition=PILE, gain=worst.excess, p=worst.p))
    for call in strong:
        if call.addition != JOINT:  # answers that depend on each other may each be as the model says
            allowed = OF_AN_ADDITION if is_offered(call.addition) else TOLERANCE
            tests.append((call.gain, call.p * len(calls), allowed))
    if course := course_deviance(binding, fitted, loglik, guess):
        tests.append((course.excess, course.p, OF_A_COURSE))
        worst = min(worst, course, key=lambda each: each.p)

    def share(excess: float) -> float:
        return excess / (max(loglik - guess, 0) + excess) if excess > 0 else 0

    return FitCheck(
        explained=1 - max(share(excess) for excess, _, _ in tests),
        p=min(p for _, p, _ in tests),
        misses=any(p < SIGNIFICANT and share(excess) > allowed for excess, p, allowed in tests),
        place=worst.place,
        finding=worst.finding,
        calls=tuple(strong[:MOST_CALLS]),
    )


def among(fit: Fit, rivals: Sequence[Fit]) -> Fit:
    """Lower the share that a fit explains, if a better fit shows that more could be explained."""
    gain = fit.loglik - fit.guess_loglik
    better = [other for other in rivals if other.loglik > fit.loglik and other.check]
    if not (fit.check and better and gain > 0):
        return fit
    most = min(other.explained * gain / (other.loglik - other.guess_loglik) for other in better)
    return fit.updated(check=fit.check.updated(explained=min(fit.explained, most)))


def misfit(fit: Fit) -> str:
    """Where and by how much a fit misses the data, if it does."""
    if not (fit.check and fit.check.misses):
        return ""
    p = "p < 0.001" if fit.check.p < 0.001 else f"p = {fit.check.p:.3f}"
    size = f"It explains {fit.explained:.1%} of what could be explained ({p})."
    return f"{size} It misses most in {fit.check.finding}. {advice(fit.check.calls)}".strip()


def advice(calls: Iterable[Call]) -> str:
    wanted = dict.fromkeys(f"{meaning(call.addition)} ({option(call.addition)})" for call in calls)
    return f"The data call for {listed(wanted)}." if wanted else ""
