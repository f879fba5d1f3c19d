"""The blocks that several analyses share: estimates with their intervals, and warnings."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from math import isnan

import pandas as pd

from cuefit import figures
from cuefit.views.blocks import Block, Detail, Figures, Fold, Section, Table, abridged
from cuefit.wording import grouped, shown, some

NARROWEST, WIDEST_ROW = 10, 85  # a column and a row of estimates, in characters
MOST_WARNINGS, MOST_NAMED = 12, 8


def estimate_blocks(
    title: str, table: pd.DataFrame, file: str, more: Sequence[str] = (), heading: str = "parameter"
) -> list[Block]:
    """One model's estimates: one person's in full, or a group's in summary with each person's as detail.

    `table` has the columns `participant`, `parameter`, `value`, `lo`, `hi`, `determined` and `free`.
    `more` names further columns to show for one person, and `file` is where the whole table is saved.
    """
    people, open_ended = table["participant"].nunique(), ~table["determined"]
    cells = table.assign(
        estimate=[
            shown(value) + ("" if sure else "?") for value, sure in table[["value", "determined"]].values
        ],
        interval=[_interval(*row) for row in table[["lo", "hi", "free"]].values],
    )
    key = "An estimate marked ? is not determined by the data." if open_ended.any() else ""
    if people == 1:
        own = cells[["parameter", "estimate", "interval", *more]]
        own = own.rename(columns={"parameter": heading, "interval": "95% interval"})
        return [Table(title, own, {"rhat": ".3f"}), key]
    spread = table.groupby("parameter", sort=False)["value"].agg(median="median", lowest="min", highest="max")
    if key:
        counts = open_ended.groupby(table["parameter"]).sum()
        spread[""] = counts[counts > 0].map(f"(not determined for {{}} of {people})".format)
    return [
        Table(
            f"{title} across participants ({file} has each, with intervals)",
            spread.rename_axis(heading).reset_index(),
        ),
        Detail(lambda: [*by_participant(cells), key]),
    ]


def estimates_section(blocks: Callable[[pd.DataFrame], list[Block]], *tables: pd.DataFrame) -> Section:
    """The estimates of each model, from a table of each with a column `model`. Only the first is summary."""
    best, *others = tables
    if best.empty:
        return Section("Estimates", [])
    free, title = best[best["free"]], f"Estimates of {best['model'].iloc[0]}"
    drawn = Figures(lambda: {"estimates": figures.draw_estimates(free, title)})
    rest = Detail(lambda: [Fold(table["model"].iloc[0], blocks(table)) for table in others])
    return Section("Estimates", [drawn if free["participant"].nunique() > 1 else "", *blocks(best), rest])


def by_participant(cells: pd.DataFrame) -> Iterator[Table]:
    """A row for each participant, in as many tables as keep the rows narrow enough to read."""
    texts = cells.assign(text=cells["estimate"] + "\n" + cells["interval"])
    wide = texts.pivot(index="participant", columns="parameter", values="text")
    parts: list[list[str]] = []
    for name in cells["parameter"].unique():
        if not parts or sum(max(len(each), NARROWEST) + 2 for each in [*parts[-1], name]) > WIDEST_ROW:
            parts.append([])
        parts[-1].append(name)
    for names in parts:
        caption = "Each participant, with 95% intervals" if names is parts[0] else ""
        yield Table(
            caption, wide.loc[cells["participant"].unique(), names].reset_index(allow_duplicates=True)
        )


def _interval(low: float, high: float, free: bool) -> str:
    if free:
        return f"{shown(low)} to {shown(high)}"
    return "by formula" if isnan(low) else "fixed"


def shared_warnings(warnings: Iterable[tuple[str, str, str]]) -> list[str]:
    """A line for each distinct warning, from (warning, model, participant). Either name may be left empty."""
    lines = []
    for warning, owners in grouped((warning, names) for warning, *names in warnings).items():
        models = grouped((model, participant) for model, participant in owners)
        whose = [": ".join(filter(None, [model, some(who, MOST_NAMED)])) for model, who in models.items()]
        lines.append(f"{warning} [{'; '.join(whose)}]")
    return lines


def diagnostics_blocks(overall: Sequence[str], warnings: Sequence[str], whole: str) -> list[Block]:
    """Sentences on the run as a whole, and then the warnings, which are all in `whole`."""
    return abridged([*overall, *warnings], len(overall) + MOST_WARNINGS, whole, "Diagnostics")
