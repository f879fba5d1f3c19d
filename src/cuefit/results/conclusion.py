"""The verdict and the additions in words, for the terminal, the report and the notebook alike."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from math import isnan
from statistics import fmean
from typing import Any, NamedTuple

from cuefit.analyses.choose import Choice
from cuefit.checks.additions import meaning
from cuefit.checks.fit_check import advice
from cuefit.record import Addition, Fit
from cuefit.results.verdict import Verdict
from cuefit.wording import called, listed, plural


def headline(verdict: Verdict) -> str:
    if not verdict.best:
        return "The models cannot be ranked, since no participant was fitted by all of them."
    name, rival = called(verdict.best[0].model), called(verdict.rival or "")
    match verdict.doubt:
        case "misses" if rival:
            return f"No verdict: even the best model, {name}, misses the data."
        case "misses":
            return f"No conclusion can be drawn from {name}, since it misses the data."
        case "design":
            return f"No verdict: this design cannot tell {name} and {rival} apart."
        case "close":
            return f"No verdict: the data do not tell {name} from {rival}."
        case "people differ":
            return f"No verdict for the group: {name} fits best overall, but people differ."
        case _ if rival:
            return f"{name} fits best{'' if verdict.strong else ', narrowly'}."
    return f"{name} was fitted to {plural(len(verdict.best), 'participant')}."


def grounds(verdict: Verdict) -> Iterator[str]:
    """How well the best model fits, how far it leads, and what would help if that is not enough."""
    if not (best := verdict.best):
        return
    name, people = called(best[0].model), len(best)
    if checked := [fit.explained for fit in best if fit.check]:  # which older results were not
        mean = " on average" if people > 1 else ""
        yield f"{name} explains {fmean(checked):.1%}{mean} of what any model could explain."
    if verdict.rival:
        summed = f", summed over {people} participants," if people > 1 else ""
        strong = ", which is strong evidence" if verdict.strong else ""
        yield f"Its BIC{summed} is {verdict.lead:,.1f} lower than that of {called(verdict.rival)}{strong}."
        if people > 1:
            yield f"It is the best model for {verdict.wins} of the {people}."
    if verdict.doubt:
        yield _remedy(verdict)


def _remedy(verdict: Verdict) -> str:
    match verdict.doubt:
        case "misses":
            return (
                f"{common_advice(verdict.best)} It may help to try other observers, or to let a parameter"
                " differ by a condition. The figures mark the worst miss."
            ).strip()
        case "design":
            return (
                "That lead is only the penalty on parameters that the data do not determine. More kinds of"
                " trial would help: other conflicts between the cues, each cue alone, or reports of both."
            )
        case "people differ":
            return "It would help to report each person's best model, and the selection for the group."
    return "More trials or people would help, and `cuefit recover` says how many."


def common_advice(fits: Sequence[Fit]) -> str:
    """The additions that the data of half the participants or more call for."""
    calls = [call for fit in fits if fit.check for call in fit.check.calls]
    times = Counter(call.addition for call in calls)
    return advice(call for call in calls if 2 * times[call.addition] >= len(fits))


def cautions(verdict: Verdict, records: Sequence[Fit]) -> Iterator[str]:
    if failed := sum(bool(fit.failure) for fit in records):
        yield f"{failed} of {len(records)} fits could not be made."
    if stuck := sum(not fit.diagnostics.converged for fit in records):
        yield f"The search did not converge in {stuck} of {plural(len(records), 'fit')}."
    if not (best := verdict.best):
        return
    name = called(best[0].model)
    if worse := sum(fit.loglik < fit.guess_loglik for fit in best):
        yield f"For {plural(worse, 'participant')}, {name} fits worse than guessing does."
    if len(best) > 1 and (missed := sum(fit.misses for fit in best)):
        yield f"For {missed} of {len(best)} participants, {name} misses the data."
    if verdict.doubt != "misses" and (wanted := common_advice(best)):
        yield wanted
    if open_for := Counter(name for fit in best for name in fit.diagnostics.undetermined):
        names = [f"{name} for {count} of {len(best)}" for name, count in open_for.most_common()]
        yield f"The data do not determine {listed(names if len(best) > 1 else open_for, 5)}."


def misses(row: Mapping[Any, Any], several: bool) -> str:
    """A cell for a row of the ranking. It is empty for older results, which were not checked."""
    if isnan(row["explained"]):
        return ""
    return f"{row['misfits']} of {row['participants']}" if several else "yes" if row["misfits"] else "no"


class Outcome(NamedTuple):
    """Of one addition, over the participants for whom it was tried."""

    addition: Addition
    tried: int
    kept: int
    by_design: bool  # whether it is made wherever the design can bear it

    @property
    def meaning(self) -> str:
        return meaning(self.addition)


def outcomes(choices: Sequence[Choice]) -> list[Outcome]:
    """Those that were kept most often come first."""
    every = [each for choice in choices for each in choice.tried]
    kept = Counter(each.addition for each in every if each.kept)
    designed = {each.addition for each in every if each.by == "design"}
    tried = Counter(each.addition for each in every)
    found = [Outcome(each, count, kept[each], each in designed) for each, count in tried.items()]
    return sorted(found, key=lambda outcome: -outcome.kept)


def additions_in_words(choices: Sequence[Choice]) -> Iterator[str]:
    found, people = outcomes(choices), len(choices)
    kept = [
        each.meaning + (f" (for {each.kept} of {people})" if each.kept < people else "")
        for each in found
        if each.kept
    ]
    if kept:
        yield f"Kept, in every model that can have them: {listed(kept)}."
    if dropped := [each.meaning for each in found if not each.kept]:
        yield f"Tried and not kept: {listed(dropped)}."
    if choices and not found:
        yield "These trials could show none of the usual additions, so none was tried."
