"""The ranking, the estimates and the diagnostics of fits."""

from collections.abc import Sequence
from math import isnan

import pandas as pd

from cuefit.analyses.diagnostics import warnings
from cuefit.checks.fit_check import misfit
from cuefit.record import Fit
from cuefit.results.compare import beyond_bic
from cuefit.results.conclusion import additions_in_words, cautions, grounds, headline, misses
from cuefit.results.fits import FitsData
from cuefit.results.repeat import REPEAT
from cuefit.terminal.group import comparison_summary
from cuefit.terminal.layout import MOST_WARNINGS, aligned, paragraphs
from cuefit.wording import share, shown, some

MOST_MISFITS = 3


def fits_summary(fits: FitsData) -> str:
    ranking, people = fits.ranking, len(fits.trials.by_participant)
    verdict, best = fits.verdict, list(fits.verdict.best)
    sections = [paragraphs(headline(verdict), [*grounds(verdict), *cautions(verdict, fits.records)])]
    if best:
        sections.append(_ranking(ranking, people))
    if comparison := beyond_bic(fits):
        sections.append(comparison_summary(comparison))
    if fits.choices:
        repeat = f"{REPEAT} among the saved results, or .config in Python, repeats these fits."
        sections.append(paragraphs("Additions", [*additions_in_words(fits.choices), repeat]))
    if best:
        sections += [_estimates(best[0]) if people == 1 else _group_estimates(best), _misfits(best, people)]
    sections.append(_diagnostics(fits.records, people, list(ranking["model"][:1])))
    if best:
        sections.append(_lapses(best))
    return "\n\n".join(filter(None, sections))


def _ranking(ranking: pd.DataFrame, people: int) -> str:
    count = ranking["participants"][0]
    rows = [["model", "explained", "k", "loglik", "AIC", "BIC", "ΔBIC", "misses", "best for"]]
    for row in ranking.to_dict("records"):
        scores = [f"{row[name]:.2f}" for name in ("loglik", "aic", "bic", "delta_bic")]
        scores.append(misses(row, people > 1))
        rows.append(
            [row["model"], share(row["explained"]), str(row["k"]), *scores, f"{row['wins']} of {count}"]
        )
    if people == 1:
        return aligned("Models, best first", [row[:-1] for row in rows])
    return aligned(f"Models, best first, summed over {count} of {people} participants", rows)


def _misfits(fits: Sequence[Fit], people: int) -> str:
    missed = sorted((fit for fit in fits if fit.misses), key=lambda fit: fit.explained)
    lines = [
        f"{fit.participant}: {misfit(fit)}" if people > 1 else misfit(fit) for fit in missed[:MOST_MISFITS]
    ]
    if len(missed) > MOST_MISFITS:
        lines.append(f"... and {len(missed) - MOST_MISFITS} more, in the misfit column of fits.csv.")
    return paragraphs(f"Where {fits[0].model} misses", lines) if lines else ""


def _estimates(fit: Fit) -> str:
    rows = [["parameter", "estimate", "95% interval"]]
    for name, estimate in fit.estimates.items():
        interval = f"{shown(estimate.low)} to {shown(estimate.high)}"
        note = "(not determined)" if name in fit.diagnostics.undetermined else ""
        kind = interval if estimate.bounds else "by formula" if isnan(estimate.low) else "fixed"
        rows.append([name, shown(estimate.value), kind, note])
    return aligned(f"Estimates of {fit.model}", rows)


def _group_estimates(fits: Sequence[Fit]) -> str:
    values = pd.DataFrame(
        [{name: estimate.value for name, estimate in fit.estimates.items()} for fit in fits]
    )
    rows = [["parameter", "median", "lowest", "highest"]]
    for name, column in values.items():
        open_for = sum(name in fit.diagnostics.undetermined for fit in fits)
        numbers = map(shown, (column.median(), column.min(), column.max()))
        rows.append(
            [str(name), *numbers, f"(not determined for {open_for} of {len(fits)})" if open_for else ""]
        )
    return aligned(
        f"Estimates of {fits[0].model} across participants (fits.csv has each, with intervals)", rows
    )


def _diagnostics(fits: Sequence[Fit], people: int, best: Sequence[str]) -> str:
    """Failures come first, and then the best model. Fits that share a warning share a line."""
    named: dict[str, dict[str, list[str]]] = {}
    for fit in sorted(
        fits, key=lambda fit: (not fit.failure, fit.diagnostics.converged, fit.model not in best)
    ):
        for warning in warnings(fit):
            named.setdefault(warning, {}).setdefault(fit.model, []).append(fit.participant)
    lines = []
    for warning, models in list(named.items())[:MOST_WARNINGS]:
        whose = [model if people == 1 else f"{model}: {some(who)}" for model, who in models.items()]
        lines.append(f"{warning} [{'; '.join(whose)}]")
    if len(named) > MOST_WARNINGS:
        lines.append(f"... and {len(named) - MOST_WARNINGS} more, in the warnings column of fits.csv.")
    error = max(fit.diagnostics.quadrature_error for fit in fits)
    settled = "Every search converged. " * all(fit.diagnostics.converged for fit in fits)
    lines.append(f"{settled}The largest quadrature error is {error:.2g} nats.")
    return aligned("Diagnostics", [[line] for line in lines])


def _lapses(fits: Sequence[Fit]) -> str:
    lapses = sorted(
        (lapse for fit in fits for lapse in fit.diagnostics.likely_lapses), key=lambda x: -x.probability
    )
    rows = [[f"{lapse.place}, {lapse.column}", f"P = {lapse.probability:.2f}"] for lapse in lapses[:5]]
    return aligned(f"Answers most likely to be lapses, under {fits[0].model}", rows) if rows else ""
