"""The report on maximum-likelihood fits."""

from collections.abc import Sequence
from math import isnan
from pathlib import PurePath

from cuefit import figures
from cuefit.analyses.diagnostics import warnings
from cuefit.checks.fit_check import misfit
from cuefit.record import Fit
from cuefit.report import group
from cuefit.report.blocks import (
    Block,
    Code,
    Figures,
    Fold,
    Notes,
    Sections,
    Table,
    Verdict,
    by_person,
    interval,
    signed,
)
from cuefit.report.methods import additions_method, check_method, describe_models, methods, search_method
from cuefit.report.reading import bias_blocks, what_was_read
from cuefit.results.compare import beyond_bic
from cuefit.results.comparison import ComparisonData
from cuefit.results.conclusion import additions_in_words, cautions, grounds, headline, misses
from cuefit.results.fits import FitsData
from cuefit.wording import listed, share

ADVICE = {
    "misses most": "A model misses when it leaves more unexplained than chance would, and too much to ignore."
    " Its estimates are then biased, and their intervals too narrow.",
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
            "A lower BIC or AIC is better: each weighs the fit against k, the number of free parameters. ΔBIC"
            " is the distance from the best model. “Explained” is the share that a model gains over"
            " guessing, of all that any model could gain.",
            *_additions(fits),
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
                list(map(fits.record, people)), lambda name: figures.person_figures(fits, name), doubts
            ),
        ],
        "Diagnostics": _diagnostics(fits, best, others),
        "Methods": [
            *methods(
                [
                    describe_models(fits.models, fits.trials),
                    *additions_method(fits.choices),
                    *search_method(fits.effort, starts),
                    check_method(fits.records),
                    "Models were ranked by the Bayesian information criterion (BIC)."
                    * (len(fits.models) > 1),
                    group.group_method(comparison),
                ]
            ),
            Fold("The config that repeats these fits", [Code(fits.config)]),
        ],
    }


def doubts(fit: Fit) -> list[str]:
    return list(filter(None, [misfit(fit), *warnings(fit)]))


def _conclusion(fits: FitsData, comparison: ComparisonData | None) -> Verdict:
    details = list(grounds(fits.verdict))
    if comparison and not comparison.doubt:
        details.append(group.group_finding(comparison))
    return Verdict(headline(fits.verdict), details, list(cautions(fits.verdict, fits.records)))


def _additions(fits: FitsData) -> list[Block]:
    return (
        [Fold("Additions", [Notes(list(additions_in_words(fits.choices)))], open=True)]
        if fits.choices
        else []
    )


def overview(fits: FitsData) -> list[Block]:
    """What a notebook and the explorer show first."""
    return [_conclusion(fits, beyond_bic(fits)), _ranking_table(fits), *_additions(fits)]


def _ranking_table(fits: FitsData) -> Table:
    rows, several = [], len(fits.trials.by_participant) > 1
    for row in fits.ranking.to_dict("records"):
        scores = {"loglik": "loglik", "AIC": "aic", "BIC": "bic", "ΔBIC": "delta_bic"}
        rows.append(
            {"model": row["model"], "explained": share(row["explained"]), "k": row["k"]}
            | {heading: signed(row[name], 1) for heading, name in scores.items()}
            | {"misses": misses(row, several)}
            | ({"best for": f"{row['wins']} of {row['participants']}"} if several else {})
        )
    return Table(f"Models, best first{', summed over participants' * several}", rows)


def estimate_blocks(records: Sequence[Fit]) -> list[Block]:
    """One model's estimates: a row for each parameter of one person, or for each person of a group."""
    cells = {fit.participant: {name: _estimate(fit, name) for name in fit.estimates} for fit in records}
    any_open = any(fit.diagnostics.undetermined for fit in records)
    return [
        *by_person(f"Estimates of {records[0].model}, with 95% intervals", cells),
        "An estimate marked ? is not determined by the data." * any_open,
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
    said = " ".join(warning for fit in made for warning in doubts(fit))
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
        for warning in doubts(fit):
            whose.setdefault(warning, []).append(fit.participant)
    several = len(fits.trials.by_participant) > 1
    rows = [
        {"warning": text} | ({"participants": listed(who, 12)} if several else {})
        for text, who in whose.items()
    ]
    return Table(f"Warnings about {records[0].model}", rows)
