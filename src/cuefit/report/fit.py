"""The report on maximum-likelihood fits."""

from collections.abc import Sequence
from math import isnan
from pathlib import PurePath

from cuefit import figures
from cuefit.inference.diagnostics import warnings
from cuefit.inference.record import Fit
from cuefit.report import group
from cuefit.report.blocks import (
    Block,
    Figures,
    Fold,
    Notes,
    Sections,
    Table,
    Verdict,
    by_person,
    called,
    interval,
    signed,
)
from cuefit.report.methods import describe_models, methods, search_method
from cuefit.report.reading import bias_blocks, what_was_read
from cuefit.results.compare import beyond_bic
from cuefit.results.comparison import ComparisonData
from cuefit.results.fits import FitsData
from cuefit.wording import listed, plural

CLOSE, CLEAR = 2, 10  # differences of BIC
ADVICE = {
    "did not converge": "A search that did not converge may have stopped short. Use more starts.",
    "Not determined": "A parameter is not determined when its interval runs to a limit of the search. Its"
    " estimate says little: fix it, or add conditions that bear on it.",
    "At a bound": "An estimate at a bound would go further if it could. That is harmless for a lapse rate of"
    " 0; elsewhere, check that the bound is one that you meant.",
    "on a ridge": "Parameters on a ridge trade off, so the data pin down their combination and not each one.",
    "starts disagree": "When starts disagree, the likelihood has several peaks, and a higher one may exist.",
}


def fit_sections(fits: FitsData) -> Sections:
    comparison, people = beyond_bic(fits), group.fitted_people(fits.records)
    best, *others = group.by_model(fits.records, fits.ranking["model"])
    starts = [len(fit.diagnostics.shortfalls) for fit in fits.records if not fit.failure]
    return {
        "Conclusion": [_conclusion(fits, comparison)],
        "What was read": what_was_read(fits.trials),
        "Model comparison": [
            _ranking_table(fits),
            "A lower BIC or AIC is better: each weighs the fit against the number of free parameters. ΔBIC is"
            " the distance from the best model. R² is 0 for a model that does no better than guessing.",
            *(group.comparison_blocks(comparison) if comparison else ()),
        ],
        "Estimates": [
            *[Figures(lambda: figures.estimate_figures(best))] * (len(best) > 1),
            *estimate_blocks(best),
            *(Fold(records[0].model, estimate_blocks(records)) for records in others),
        ],
        "Bias against disparity": bias_blocks(fits.trials, people, fits.fitted_model),
        "Data against prediction": [
            "Each participant is shown with the model that fits them best by BIC.",
            *group.personal_folds(
                list(map(fits.record, people)), lambda name: figures.person_figures(fits, name), warnings
            ),
        ],
        "Diagnostics": _diagnostics(fits, best, others),
        "Methods": methods(
            [
                describe_models(fits.models, fits.trials),
                *search_method(fits.effort, starts),
                "Models were ranked by the Bayesian information criterion (BIC)." * (len(fits.models) > 1),
                group.group_method(comparison),
            ]
        ),
    }


def _conclusion(fits: FitsData, comparison: ComparisonData | None) -> Verdict:
    ranking, cautions = fits.ranking.to_dict("records"), []
    if failed := sum(bool(fit.failure) for fit in fits.records):
        cautions.append(f"{failed} of {len(fits.records)} fits could not be made.")
    if stuck := sum(not fit.diagnostics.converged for fit in fits.records):
        cautions.append(f"The search did not converge in {stuck} of {plural(len(fits.records), 'fit')}.")
    if not ranking:
        return Verdict(
            "The models cannot be ranked.", ["No participant was fitted by all of them."], cautions
        )
    best, *rivals = ranking
    name, people = called(best["model"]), best["participants"]
    mine = [fit for fit in fits.records if fit.model == best["model"]]
    if worse := sum(fit.loglik < fit.guess_loglik for fit in mine):
        cautions.append(f"For {plural(worse, 'participant')}, {name} fits worse than guessing does.")
    if open_ended := [fit for fit in mine if fit.diagnostics.undetermined]:
        names = dict.fromkeys(name for fit in open_ended for name in fit.diagnostics.undetermined)
        whose = f" for {plural(len(open_ended), 'participant')}" * (people > 1)
        cautions.append(f"The data do not determine {listed(names, 5)}{whose}.")
    quality = (
        f"Against guessing, {name} has {'a mean' if people > 1 else 'an'} R² of {signed(best['r2'], 2)}."
    )
    if not rivals:
        return Verdict(f"{name} was fitted to {plural(people, 'participant')}.", [quality], cautions)
    second, lead = called(rivals[0]["model"]), rivals[0]["delta_bic"]
    details = [
        f"The BIC of {name}{f', summed over {people} participants,' * (people > 1)} is {signed(lead, 1)}"
        f" lower than that of the runner-up, {second}. A lead below {CLOSE} means little, and one above"
        f" {CLEAR} is strong evidence.",
        f"It is the best model for {best['wins']} of the {people}." * (people > 1),
        group.group_finding(comparison) if comparison else "",
        quality,
    ]
    ending = (
        " overall, but people differ"
        if comparison and group.people_differ(comparison)
        else ", narrowly" * (lead < CLEAR)
    )
    headline = (
        f"The data do not tell {name} from {second}."
        if lead < CLOSE
        else f"Of {len(ranking)} models, {name} fits best{ending}."
    )
    return Verdict(headline, details, cautions)


def overview(fits: FitsData) -> list[Block]:
    """What a notebook and the explorer show first."""
    return [_conclusion(fits, beyond_bic(fits)), _ranking_table(fits)]


def _ranking_table(fits: FitsData) -> Table:
    rows, several = [], len(fits.trials.by_participant) > 1
    for row in fits.ranking.to_dict("records"):
        scores = {"log likelihood": "loglik", "AIC": "aic", "BIC": "bic", "ΔBIC": "delta_bic"}
        rows.append(
            {"model": row["model"], "free parameters": row["k"]}
            | {heading: signed(row[name], 1) for heading, name in scores.items()}
            | {"R²": signed(row["r2"], 3)}
            | ({"best for": f"{row['wins']} of {row['participants']}"} if several else {})
        )
    return Table(f"Models, best first{', summed over participants' * several}", rows)


def estimate_blocks(records: Sequence[Fit]) -> list[Block]:
    """One model's estimates: a row for each parameter of one person, or for each person of a group."""
    cells = {fit.participant: {name: _estimate(fit, name) for name in fit.estimates} for fit in records}
    doubts = any(fit.diagnostics.undetermined for fit in records)
    return [
        *by_person(f"Estimates of {records[0].model}, with 95% intervals", cells),
        "An estimate marked ? is not determined by the data." * doubts,
    ]


def _estimate(fit: Fit, name: str) -> tuple[str, str]:
    found = fit.estimates[name]
    value = signed(found.value) + "?" * (name in fit.diagnostics.undetermined)
    if found.bounds:
        return value, interval(found.low, found.high)
    return value, "by formula" if isnan(found.low) else "fixed"


def _diagnostics(fits: FitsData, best: Sequence[Fit], others: Sequence[Sequence[Fit]]) -> list[Block]:
    made = [fit for fit in fits.records if not fit.failure]
    error = max(fit.diagnostics.quadrature_error for fit in made)
    said = " ".join(warning for fit in made for warning in warnings(fit))
    lapses = sorted((x for fit in best for x in fit.diagnostics.likely_lapses), key=lambda x: -x.probability)
    rows = [
        {"where": PurePath(x.place).name, "answer": x.column, "chance of a lapse": x.probability}
        for x in lapses[:10]
    ]
    return [
        f"{sum(fit.diagnostics.converged for fit in made)} of {len(made)} searches converged. The largest"
        f" numerical error in a log likelihood is estimated at {error:.2g} nats."
        + ("" if said else " No fit has a warning."),
        group.failure_table(fits.records),
        warning_table(fits, best),
        Notes([advice for sign, advice in ADVICE.items() if sign in said]),
        *(Fold(table.caption, [table]) for records in others if (table := warning_table(fits, records)).rows),
        *[Fold("Answers most likely to be lapses", [Table(f"Under {best[0].model}", rows)])] * bool(rows),
    ]


def warning_table(fits: FitsData, records: Sequence[Fit]) -> Table:
    whose: dict[str, list[str]] = {}
    for fit in records:
        for warning in warnings(fit):
            whose.setdefault(warning, []).append(fit.participant)
    several = len(fits.trials.by_participant) > 1
    rows = [
        {"warning": text} | ({"participants": listed(who, 12)} if several else {})
        for text, who in whose.items()
    ]
    return Table(f"Warnings about {records[0].model}", rows)
