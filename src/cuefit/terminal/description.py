"""What was read, what looks wrong, and the measures that need no model."""

import pandas as pd

from cuefit.trials.describe import Description, across_participants
from cuefit.wording import plural, shorten

MOST_ROWS = 20
# By title: the table of the description, and its measures.
MEASURES = {
    "One-cue reports": ("one_cue", ["sd", "mean_error", "compression"]),
    "Cross-modal bias": ("overall_bias", ["bias"]),
    "Cross-modal bias by disparity": ("bias", ["bias"]),
    "Aftereffect": ("aftereffect", ["shift"]),
    "Share of yes, right or test; mean rating": ("answers", ["mean"]),
}


def description_summary(description: Description, keep_suspects: bool) -> str:
    people = len(description.participants)
    suspects = description.suspects
    if suspects["file"].nunique() == 1:
        suspects = suspects.drop(columns="file")
    sections = {
        "Participants": description.participants,
        "Columns": description.columns,
        f"Suspicious cells ({'counted in' if keep_suspects else 'left out of'} the measures below)": suspects,
    }
    for title, (table, names) in MEASURES.items():
        sections[title + " (means over participants)" * (people > 1)] = _means(
            description.tables[table], names, people
        )
    shown = [f"{title}\n{_lay_out(table)}" for title, table in sections.items() if len(table)]
    return "\n\n".join([description.summary, *shown])


def _means(rows: pd.DataFrame, names: list[str], people: int) -> pd.DataFrame:
    """Means over participants to three figures, without the columns that would say nothing."""
    means = across_participants(rows, *names)
    for name in [*names, *(f"{name}_se" for name in names)]:
        means[name] = [float(f"{value:.3g}") for value in means[name]]
    dull = {"condition": rows["condition"].nunique() == 1, "participants": people == 1}
    return means.drop(columns=[name for name in dull if dull[name]]).dropna(axis="columns", how="all")


def _lay_out(table: pd.DataFrame) -> str:
    """Plain aligned text: nothing in a user's labels is read as markup or as a terminal code."""
    columns = []
    for name, cells in table.head(MOST_ROWS).items():
        is_text = cells.dtype.kind not in "if"
        texts = [
            shorten(c) if is_text else "" if c != c else f"{c:g}" if isinstance(c, float) else str(c)
            for c in cells
        ]
        width = max(map(len, [str(name), *texts]))
        columns.append([text.ljust(width) if is_text else text.rjust(width) for text in [str(name), *texts]])
    lines = ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]
    if len(table) > MOST_ROWS:
        lines.append(f"… and {plural(len(table) - MOST_ROWS, 'more row')}")
    return "\n".join(f"  {line}" for line in lines)
