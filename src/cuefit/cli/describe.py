"""`cuefit describe`: what was read, what looks wrong, and the measures that need no model."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cuefit.cli.modelling import ConfigFile, Data, config_at, read_data
from cuefit.cli.reading import with_reading_options

if TYPE_CHECKING:
    import pandas as pd

    from cuefit.trials.describe import Description

MOST_ROWS = 20
MARKER = "description.txt"
# By title: the table of the description, and its measures.
MEASURES = {
    "One-cue reports": ("one_cue", ["sd", "mean_error", "compression"]),
    "Cross-modal bias": ("overall_bias", ["bias"]),
    "Cross-modal bias by disparity": ("bias", ["bias"]),
    "Aftereffect": ("aftereffect", ["shift"]),
    "Share of yes, right or test; mean rating": ("answers", ["mean"]),
}


@with_reading_options
def describe(
    reading: dict[str, Any],
    data: Data = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Save the tables and the figure here.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an earlier description in DIR.")
    ] = False,
    by: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Split the measures by a condition.")
    ] = None,
    aftereffect: Annotated[
        tuple[str, str, str] | None,
        typer.Option(
            metavar="COLUMN BEFORE AFTER", help="Measure the shift between two phases, as in: phase pre post."
        ),
    ] = None,
    keep_suspects: Annotated[
        bool, typer.Option("--keep-suspects", help="Count suspicious reports in the measures.")
    ] = False,
    config: ConfigFile = None,
) -> None:
    """Show what was read, suspicious rows, and measures such as cross-modal bias."""
    from cuefit.trials.describe import describe as describe_trials

    trials = read_data(data, config_at(config), reading)
    description = describe_trials(trials, by=by or (), aftereffect=aftereffect, keep_suspects=keep_suspects)
    text = _as_text(description, keep_suspects)
    if out:
        _save(description, text, out, overwrite)
    print(text)
    print(
        f"\nSaved the tables and measures.png in {out}."
        if out
        else "\nAdd --out DIR for the whole tables and a figure."
    )


def _save(description: "Description", text: str, out: Path, overwrite: bool) -> None:
    from cuefit.figures.measures import save_measures
    from cuefit.output import staged_folder, write_csv

    with staged_folder(out, overwrite=overwrite, marker=MARKER) as folder:
        (folder / MARKER).write_text(text + "\n", encoding="utf-8")
        for name, table in description.tables.items():  # empty ones too, so that none is left from before
            write_csv(table, folder / f"{name}.csv")
        save_measures(description, folder / "measures.png")


def _as_text(description: "Description", keep_suspects: bool) -> str:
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


def _means(rows: "pd.DataFrame", names: list[str], people: int) -> "pd.DataFrame":
    """Means over participants to three figures, without the columns that would say nothing."""
    from cuefit.trials.describe import across_participants

    means = across_participants(rows, *names)
    for name in [*names, *(f"{name}_se" for name in names)]:
        means[name] = [float(f"{value:.3g}") for value in means[name]]
    dull = {"condition": rows["condition"].nunique() == 1, "participants": people == 1}
    return means.drop(columns=[name for name in dull if dull[name]]).dropna(axis="columns", how="all")


def _lay_out(table: "pd.DataFrame") -> str:
    """Plain aligned text: nothing in a user's labels is read as markup or as a terminal code."""
    from cuefit.trials.raw import plural, shorten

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
