"""The parts of a report that describe the trials."""

from collections.abc import Callable

from cuefit import figures
from cuefit.model import Model
from cuefit.report.blocks import Block, Figures, Fold, Table
from cuefit.results.bias import has_bias
from cuefit.trials.describe import column_table, participant_table
from cuefit.trials.summary import summarise
from cuefit.trials.table import Trials
from cuefit.wording import listed


def what_was_read(trials: Trials) -> list[Block]:
    trials = trials.without_folders  # which older results had
    files = map(str, trials.table.index.unique(level=0))
    people = participant_table(trials).rename(columns=lambda name: name.replace("_", " "))
    return [
        *summarise(trials).splitlines(),
        Table.of(f"Columns in use, from {listed(files, 4)}", column_table(trials)),
        *[Fold("Trials of each participant", [Table.of("", people)])] * (len(people) > 1),
    ]


def bias_blocks(trials: Trials, people: list[str], fitted: Callable[[str], Model]) -> list[Block]:
    meaning = (
        "Bias is how far the report of one cue is drawn toward the other, as a share of the gap between them."
        " Fusion keeps it the same at every disparity, and causal inference lets it fall."
    )
    drawn = Figures(lambda: figures.bias_figures(trials, {name: fitted(name) for name in people}))
    return [meaning, drawn] if has_bias(trials) else []
