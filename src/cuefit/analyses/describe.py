"""`describe`: what was read, what looks wrong, and the measures that need no model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from cuefit.errors import InputError
from cuefit.table.trials import Trials
from cuefit.tasks import answer_columns
from cuefit.trials import measures
from cuefit.trials.describe import (
    across_participants,
    column_table,
    condition_labels,
    participant_table,
    phases,
    stimuli_before,
)
from cuefit.trials.illusions import illusions
from cuefit.trials.names import kind_of
from cuefit.trials.read import Source, read_trials
from cuefit.trials.summary import summarise
from cuefit.trials.suspects import find_suspects
from cuefit.views.blocks import Block, Table, Verbatim
from cuefit.views.described import Described
from cuefit.wording import plural, shorten

MOST_ROWS = 20
# By title: the table of the description, and its measures.
MEASURES = {
    "One-cue reports": ("one_cue", ["sd", "mean_error", "compression"]),
    "Cross-modal bias": ("overall_bias", ["bias"]),
    "Cross-modal bias by disparity": ("bias", ["bias"]),
    "Aftereffect": ("aftereffect", ["shift"]),
    "Trial-by-trial aftereffect": ("trial_aftereffect", ["slope"]),
    "Fission and fusion of counts": ("illusions", ["rate", "rate_alone", "d_prime"]),
    "Share of yes, right, test or an order; mean rating": ("answers", ["mean"]),
}
AS_READ = {"value": "g", "disparity": "g"}


@dataclass(frozen=True, eq=False, repr=False)
class Description(Described):
    """Tidy tables about a set of trials. A measure that the design does not allow is an empty table."""

    summary: str
    participants: pd.DataFrame
    columns: pd.DataFrame
    set_aside: pd.DataFrame
    suspects: pd.DataFrame
    one_cue: pd.DataFrame
    overall_bias: pd.DataFrame
    bias: pd.DataFrame
    answers: pd.DataFrame
    aftereffect: pd.DataFrame
    trial_aftereffect: pd.DataFrame
    illusions: pd.DataFrame
    keep_suspects: bool

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each table, under the name of the CSV file that it is saved as."""
        return {name: table for name, table in vars(self).items() if isinstance(table, pd.DataFrame)}

    def blocks(self) -> list[Block]:
        several, suspects = len(self.participants) > 1, self.suspects
        use = "counted in" if self.keep_suspects else "left out of"
        tables = {
            "Participants": self.participants,
            "Columns": self.columns,
            f"Suspicious cells ({use} the measures below)": suspects.drop(
                columns="file" if suspects["file"].nunique() == 1 else []
            ),
        }
        for title, (name, columns) in MEASURES.items():
            caption = f"{title} (means over participants)" if several else title
            tables[caption] = _means(self.tables[name], columns, several)
        blocks: list[Block] = [Verbatim(self.summary)]
        for caption, table in tables.items():
            head = table.head(MOST_ROWS).map(lambda cell: shorten(cell) if isinstance(cell, str) else cell)
            blocks.append(Table(caption, head, AS_READ))
            if len(table) > MOST_ROWS:
                blocks.append(f"… and {plural(len(table) - MOST_ROWS, 'more row')}")
        return blocks


def describe(
    trials: Source,
    *,
    by: str | Sequence[str] = (),
    aftereffect: tuple[str, object, object] | None = None,
    keep_suspects: bool = False,
) -> Description:
    """Describe the trials of each participant, with measures that need no model.

    Parameters
    ----------
    trials : path, DataFrame or Trials
        The trials, as `read_trials` takes them.
    by : str or sequence of str
        Condition columns that split the measures.
    aftereffect : tuple, optional
        A column, its value before and its value after, between which to measure a shift.
    keep_suspects : bool
        Count suspicious reports in the measures. They are left out by default, as one 999 would rule an SD.

    Returns
    -------
    Description
        What was read, what looks wrong, and the measures.

    Examples
    --------
    >>> cf.describe("trials.csv", by="noise").bias
    """
    trials = read_trials(trials)
    suspects = find_suspects(trials)
    labels = condition_labels(trials, [by] if isinstance(by, str) else by)
    table = trials.table.reset_index(drop=True).assign(count=trials.counts, condition=labels)
    before = stimuli_before(trials)
    if not keep_suspects:
        for column, cells in suspects.groupby("column")["position"]:
            # A stray stimulus spoils every answer on its trial.
            spoilt = list(answer_columns(table)) if kind_of(str(column)) == "stim" else [str(column)]
            table.loc[cells.to_numpy(), spoilt] = np.nan
            if column in before:  # and the aftereffect on the next
                before[column] = before[column].mask(before[column].isin(table[column][cells.to_numpy()]))
    never = np.zeros(len(table), bool)
    times = phases(trials, *aftereffect) if aftereffect else (never, never)
    bias = measures.cross_modal_bias(table, trials.period)
    measured = {
        "one_cue": measures.one_cue_measures(table, trials.period),
        "overall_bias": measures.overall_bias(bias),
        "bias": bias,
        "answers": measures.answer_curves(table, trials.period),
        "aftereffect": measures.aftereffect(table, *times, trials.period),
        "trial_aftereffect": measures.trial_aftereffect(table, before, trials.period),
        "illusions": illusions(table),
    }
    if aftereffect and measured["aftereffect"].empty:
        raise InputError("An aftereffect needs one-cue reports from the same participant, before and after.")
    return Description(
        summary=summarise(trials, suspects),
        participants=participant_table(trials),
        columns=column_table(trials),
        set_aside=pd.DataFrame(trials.set_aside.items(), columns=["what", "count"]),
        suspects=suspects.drop(columns="position"),
        keep_suspects=keep_suspects,
        **{name: _in_order(rows, trials) for name, rows in measured.items()},
    )


def _in_order(rows: pd.DataFrame, trials: Trials) -> pd.DataFrame:
    """Sorted by the columns before `n`, with the participants as they were read."""
    order = {name: at for at, name in enumerate(trials.by_participant)}
    keys = list(rows.loc[:, :"n"].columns[:-1])
    return rows.sort_values(
        keys, key=lambda key: key.map(order) if key.name == "participant" else key
    ).reset_index(drop=True)


def _means(rows: pd.DataFrame, names: list[str], several: bool) -> pd.DataFrame:
    """Means over participants, without the columns that would say nothing."""
    dull = {"condition": rows["condition"].nunique() == 1, "participants": not several}
    means = across_participants(rows, *names).drop(columns=[name for name in dull if dull[name]])
    return means.dropna(axis="columns", how="all")
