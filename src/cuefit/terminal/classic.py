"""The two classic analyses: the test of optimal fusion, and what changed between two phases."""

from collections.abc import Sequence

import pandas as pd

from cuefit.results.changes import TIMES
from cuefit.terminal.layout import aligned, paragraphs
from cuefit.wording import shown


def optimality_summary(table: pd.DataFrame, cues: Sequence[str], left_out: Sequence[str]) -> str:
    medians = table.pivot_table("value", "measure", "condition", "median", sort=False)
    rows = [[str(measure), *map(shown, values)] for measure, values in medians.iterrows()]
    sections = [aligned(f"Medians across participants; weights are of {cues[0]}", [["", *medians], *rows])]
    if doubtful := (~table["determined"]).sum():
        sections.append(
            f"{doubtful} of {len(table)} values are not determined by the data; the table marks them."
        )
    for note, count in table.loc[table["note"] != "", "note"].value_counts().items():
        sections.append(
            paragraphs(f"In {count} of {(table['measure'] == 'threshold ratio').sum()} tests:", [str(note)])
        )
    if left_out:
        sections.append(aligned("Left out", [[reason] for reason in left_out]))
    return "\n\n".join(sections)


def changes_summary(ranking: pd.DataFrame) -> str:
    rows = [["changed", *TIMES, "gain", "ΔBIC", "p"]]
    for row in ranking.to_dict("records"):
        scores = [f"{row['gain']:.2f}", f"{row['delta_bic']:.2f}", f"{row['p']:.2g}"]
        rows.append([row["changed"], *(shown(row[time]) for time in TIMES), *scores])
    if ranking.empty or ranking["delta_bic"][0] >= 0:
        return aligned("By BIC, no parameter changed", rows)
    return aligned(f"By BIC, the change is in {ranking['changed'][0]}", rows)
