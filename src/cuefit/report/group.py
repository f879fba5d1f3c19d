"""What the reports on fits and on samples share: the comparison of models, and a part for each person."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import TypeVar

from cuefit import figures
from cuefit.output import file_stems
from cuefit.report.blocks import Block, Drawn, Figures, Fold, Notes, Table, signed
from cuefit.results.comparison import ComparisonData
from cuefit.results.records import Record
from cuefit.wording import called, listed

Kind = TypeVar("Kind", bound=Record)

SETTLED = 0.95  # protected exceedance probability
MOST_OPEN = 3  # participants whose figures show without a click


def group_finding(comparison: ComparisonData) -> str:
    best, meaning = comparison.table.iloc[0], comparison.meaning
    if len(comparison.scores) == 1:
        return (
            f"By {meaning}, {called(best['model'])} leads by {signed(comparison.table['delta'][1], 1)} nats."
        )
    by = f" by {meaning}" * (comparison.criterion != "bic")
    settled = (
        "" if best["protected_exceedance"] >= SETTLED else f", short of the {SETTLED} that would settle it"
    )
    return (
        f"If people may differ in their model, {called(best['model'])} is the commonest{by}, with a"
        f" protected exceedance probability of {best['protected_exceedance']:.2f}{settled}."
    )


def people_differ(comparison: ComparisonData) -> bool:
    table = comparison.table
    return bool((table["wins"] > 0).sum() > 1 and table["protected_exceedance"].max() < SETTLED)


def comparison_blocks(comparison: ComparisonData) -> list[Block]:
    meaning, count = comparison.meaning, len(comparison.scores)
    rows = []
    for row in comparison.table.to_dict("records"):
        rows.append(
            {"model": row["model"], meaning: signed(row["score"], 1), "behind": signed(row["delta"], 1)}
        )
        if count > 1:
            rows[-1] |= {
                "SE": signed(row["delta_se"], 1),
                "best for": f"{row['wins']} of {count}",
                "frequency": signed(row["frequency"], 2),
                "protected exceedance": signed(row["protected_exceedance"], 2),
            }
    if count == 1:
        return [Table(f"Models by {meaning}, best first", rows)]
    return [
        Table("Group selection, with random effects", rows),
        comparison.doubt,
        "Frequency is the estimated share of the population that follows a model. Protected exceedance is the"
        " probability that it is the commonest, allowing that all may be equally common, which has a"
        f" probability of {comparison.omnibus_risk:.2f}."
        + f" Left out, since a fit failed: {listed(comparison.left_out, 8)}."
        * bool(comparison.left_out),
        Figures(lambda: {"comparison": figures.draw_comparison(comparison)}),
    ]


def group_method(comparison: ComparisonData | None) -> str:
    if not comparison or len(comparison.scores) == 1:
        return ""
    return (
        f"Across participants, models were compared by random-effects selection on"
        f" {comparison.meaning}, from the exact posterior under a uniform Dirichlet prior (Stephan et al."
        " 2009), with protected exceedance probabilities (Rigoux et al. 2014)."
    )


def by_model(records: Sequence[Kind], order: Iterable[str]) -> list[list[Kind]]:
    """The records that did not fail. The models named in `order` come first."""
    found: dict[str, list[Kind]] = {name: [] for name in order}
    for record in records:
        if not record.failure:
            found.setdefault(record.model, []).append(record)
    return [own for own in found.values() if own]


def personal_folds(
    best: Sequence[Kind],
    draw: Callable[[str], Drawn],
    warnings: Callable[[Kind], list[str]],
    first: Callable[[str], Drawn] = lambda _: {},
) -> list[Fold]:
    """Each participant's figures and warnings, from their best model. Those of `first` get no files."""
    people = [record.participant for record in best]
    return [
        Fold(
            f"Participant {name}: {record.model}",
            [
                Figures(partial(first, name), name),
                Figures(partial(draw, name), name, file_suffix=f"-{stem}"),
                Notes(warnings(record)),
            ],
            open=record is best[0] or len(best) <= MOST_OPEN,
        )
        for record, name, stem in zip(best, people, file_stems(people), strict=True)
    ]


def fitted_people(records: Iterable[Record]) -> list[str]:
    return list(dict.fromkeys(record.participant for record in records if not record.failure))


def failure_table(records: Iterable[Record]) -> Table:
    rows = [
        {"participant": r.participant, "model": r.model, "reason": r.failure} for r in records if r.failure
    ]
    return Table("What could not be fitted", rows)
