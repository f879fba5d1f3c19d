"""The blocks that describe fits: the verdict, the ranking, the estimates and the diagnostics."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import PurePath
from statistics import fmean

import pandas as pd

from cuefit.analyses.compare.result import Comparison, finding
from cuefit.analyses.fit.choose import Choice
from cuefit.analyses.fit.diagnostics import ADVICE, warnings
from cuefit.analyses.fit.methods import additions_in_words
from cuefit.analyses.fit.readouts import readout_blocks
from cuefit.analyses.fit.verdict import Verdict
from cuefit.analyses.summaries import diagnostics_blocks, estimate_blocks, shared_warnings
from cuefit.binding.conditions import subject
from cuefit.checks.fit_check import advice, misfit
from cuefit.config import REPEAT
from cuefit.record import Fit
from cuefit.views.blocks import Block, Conclusion, Detail, Fold, Notes, Table, abridged
from cuefit.wording import called, listed, plural

MOST_MISFITS, MOST_LAPSES = 3, 5
SCORES = {"loglik": "loglik", "aic": "AIC", "bic": "BIC", "delta_bic": "ΔBIC"}
RANKING_KEY = (
    "A lower BIC or AIC is better: each weighs the fit against k, the number of free parameters. ΔBIC is the"
    " distance from the best model. “Explained” is the share that a model gains over guessing, of all that"
    " any model could gain."
)
MISFIT_KEY = (
    "A model misses when it leaves more unexplained than chance would, and too much to ignore. Its estimates"
    " are then biased, and their intervals too narrow."
)


def conclusion(verdict: Verdict, records: Sequence[Fit], comparison: Comparison | None) -> Conclusion:
    group = [finding(comparison)] if comparison and not comparison.doubt else []
    return Conclusion(headline(verdict), [*grounds(verdict), *group], list(cautions(verdict, records)))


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


def ranking_blocks(ranking: pd.DataFrame, people: int) -> list[Block]:
    if ranking.empty:
        return []
    title, count = "Models, best first", ranking["participants"][0]
    table = ranking[["model", "explained", "k", *SCORES]].rename(columns=SCORES)
    misses = ranking["misfits"].map(f"{{}} of {count}".format if people > 1 else bool)
    table["misses"] = misses.astype(object).where(ranking["explained"].notna())  # older results have no check
    if people > 1:
        title += f", summed over {count} of {people} participants"
        table["best for"] = ranking["wins"].map(f"{{}} of {count}".format)
    formats = {"explained": ".1%"} | dict.fromkeys(SCORES.values(), ".2f")
    return [Table(title, table, formats), Detail(lambda: [RANKING_KEY])]


def additions_block(choices: Sequence[Choice]) -> Notes:
    repeat = f"{REPEAT} among the saved results, or .config in Python, repeats these fits."
    return Notes([*additions_in_words(choices), repeat] if choices else [], "Additions")


def estimate_table(fits: Sequence[Fit]) -> pd.DataFrame:
    """A row for each participant and parameter, as `estimate_blocks` takes them."""
    return pd.DataFrame(
        {"participant": fit.participant, "model": fit.model, "parameter": name, "free": bool(each.bounds)}
        | {"value": each.value, "lo": each.low, "hi": each.high}
        | {"determined": name not in fit.diagnostics.undetermined, "readout": subject(name) in fit.readouts}
        for fit in fits
        for name, each in fit.estimates.items()
    )


def estimates(fits: Sequence[Fit], table: pd.DataFrame) -> list[Block]:
    """The parameters and read-outs in `table`, which is about one model of those in `fits`."""
    label, read = table["model"].iloc[0], table["readout"]
    own = [fit for fit in fits if fit.model == label and not fit.failure]
    return [
        *estimate_blocks(f"Estimates of {label}", table[~read], "fits.csv"),
        *readout_blocks(table[read], own),
    ]


def doubts(fit: Fit) -> Notes:
    """Where one fit misses the data, and its warnings."""
    return Notes(list(filter(None, [misfit(fit), *warnings(fit).values()])))


def diagnostics(records: Sequence[Fit], best: Sequence[Fit], several: bool) -> list[Block]:
    """The warnings of all the fits, and the misfits and likely lapses of the `best` model's."""
    made, label = [fit for fit in records if not fit.failure], best[0].model
    overall = (
        f"{sum(fit.diagnostics.converged for fit in made)} of {len(made)} searches converged. The largest"
        f" quadrature error is {max(fit.diagnostics.quadrature_error for fit in made):.2g} nats."
    )
    urgent = sorted(records, key=lambda fit: (not fit.failure, fit.diagnostics.converged, fit.model != label))
    lines = shared_warnings(
        (text, fit.model, fit.participant if several else "")
        for fit in urgent
        for text in warnings(fit).values()
    )
    kinds = {kind for fit in made for kind in warnings(fit)}
    others = [(misfit(fit), fit.model, fit.participant) for fit in made if fit.misses and fit.model != label]
    missed = sorted((fit for fit in best if fit.misses), key=lambda fit: fit.explained)
    misfits = [f"{fit.participant}: {misfit(fit)}" if several else misfit(fit) for fit in missed]
    return [
        *diagnostics_blocks([overall], lines, "the warnings column of fits.csv"),
        Detail(lambda: [Notes([ADVICE[kind] for kind in ADVICE if kind in kinds], "What the warnings mean")]),
        *abridged(misfits, MOST_MISFITS, "the misfit column of fits.csv", f"Where {label} misses"),
        Detail(lambda: [MISFIT_KEY if misfits or others else ""]),
        Detail(lambda: [Fold("Where the other models miss", [Notes(shared_warnings(others))])]),
        _lapses(best),
    ]


def _lapses(fits: Sequence[Fit]) -> Table:
    lapses = sorted((x for fit in fits for x in fit.diagnostics.likely_lapses), key=lambda x: -x.probability)
    rows = [(f"{PurePath(x.place).name}, {x.column}", x.probability) for x in lapses[:MOST_LAPSES]]
    table = pd.DataFrame(rows, columns=["answer", "probability"])
    return Table(f"Answers most likely to be lapses, under {fits[0].model}", table, {"probability": ".2f"})
