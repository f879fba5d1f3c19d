"""The part of a report that says which trials it is about."""

from dataclasses import replace
from functools import cache
from pathlib import PurePath

from cuefit.report.blocks import Block, Fold, Table, listed
from cuefit.trials.describe import column_table, participant_table
from cuefit.trials.summary import summarise
from cuefit.trials.table import Trials


def what_was_read(trials: Trials) -> list[Block]:
    # A report is passed around, and a folder's name can say more than was meant.
    trials = replace(
        trials, table=trials.table.rename(index=cache(lambda file: PurePath(file).name), level=0)
    )
    files = map(str, trials.table.index.unique(level=0))
    people = participant_table(trials).rename(columns=lambda name: name.replace("_", " "))
    return [
        *summarise(trials).splitlines(),
        Table.of(f"Columns in use, from {listed(files, 4)}", column_table(trials)),
        *[Fold("Trials of each participant", [Table.of("", people)])] * (len(people) > 1),
    ]
