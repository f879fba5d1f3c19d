"""`describe`: what was read, what looks wrong, and the measures that need no model."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from html import escape

import numpy as np
import pandas as pd

from cuefit.errors import InputError, quoted, unknown
from cuefit.tasks import answer_columns
from cuefit.trials import measures
from cuefit.trials.names import kind_of, of_kind, tidy
from cuefit.trials.raw import Column
from cuefit.trials.read import Source, read_trials
from cuefit.trials.spelling import TYPED
from cuefit.trials.summary import count_answers, count_stimuli, report_scales, summarise
from cuefit.trials.suspects import find_suspects
from cuefit.trials.table import Trials
from cuefit.wording import for_terminal, shorten

MOST_LISTED = 7
MOST_CONDITIONS = 48


@dataclass(frozen=True, eq=False, repr=False)
class Description:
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

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {field.name: getattr(self, field.name) for field in fields(self) if field.name != "summary"}

    def __repr__(self) -> str:
        return for_terminal(
            f"{self.summary}\nTables: {', '.join(name for name, rows in self.tables.items() if len(rows))}."
        )

    def _repr_html_(self) -> str:
        tables = (
            f"<details{' open' * (name == 'participants')}><summary>{name}</summary>"
            f"{rows.to_html(index=False, max_rows=60, na_rep='', float_format='{:.4g}'.format)}</details>"
            for name, rows in self.tables.items()
            if len(rows)
        )
        return f"<p>{escape(self.summary)}</p>{''.join(tables)}"


def describe(
    trials: Source,
    *,
    by: str | Sequence[str] = (),
    aftereffect: tuple[str, object, object] | None = None,
    keep_suspects: bool = False,
) -> Description:
    """Describe `trials`, each participant apart.

    `by` names condition columns that split the measures. `aftereffect` is (column, value before, value
    after). The measures leave suspicious reports out unless `keep_suspects`, since one 999 would rule an SD.
    """
    trials = read_trials(trials)
    suspects = find_suspects(trials)
    labels = _labels(trials, [by] if isinstance(by, str) else by)
    table = trials.table.reset_index(drop=True).assign(count=trials.counts, condition=labels)
    if not keep_suspects:
        for column, cells in suspects.groupby("column")["position"]:
            # A stray stimulus spoils every answer on its trial.
            spoilt = list(answer_columns(table)) if kind_of(str(column)) == "stim" else [str(column)]
            table.loc[cells.to_numpy(), spoilt] = np.nan
    never = np.zeros(len(table), bool)
    times = phases(trials, *aftereffect) if aftereffect else (never, never)
    bias = measures.cross_modal_bias(table)
    found = {
        "one_cue": measures.one_cue_measures(table),
        "overall_bias": measures.overall_bias(bias),
        "bias": bias,
        "answers": measures.answer_curves(table),
        "aftereffect": measures.aftereffect(table, *times),
    }
    if aftereffect and found["aftereffect"].empty:
        raise InputError("An aftereffect needs one-cue reports from the same participant, before and after.")
    return Description(
        summary=summarise(trials, suspects),
        participants=participant_table(trials),
        columns=column_table(trials),
        set_aside=pd.DataFrame(trials.set_aside.items(), columns=["what", "count"]),
        suspects=suspects.drop(columns="position"),
        **{name: _in_order(rows, trials) for name, rows in found.items()},
    )


def _in_order(rows: pd.DataFrame, trials: Trials) -> pd.DataFrame:
    """Sorted by the columns before `n`, with the participants as they were read."""
    order = {name: at for at, name in enumerate(trials.by_participant)}
    keys = list(rows.loc[:, :"n"].columns[:-1])
    return rows.sort_values(
        keys, key=lambda key: key.map(order) if key.name == "participant" else key
    ).reset_index(drop=True)


def _condition(trials: Trials, name: str) -> Column:
    conditions = of_kind(trials.table, "condition")
    if not conditions:
        raise InputError(f'There is no column "{name}": these trials have no condition columns.')
    if tidy(name) not in conditions:
        raise unknown("condition column", name, conditions)
    return Column("", name, trials.table[tidy(name)], TYPED)


def _labels(trials: Trials, by: Sequence[str]) -> np.ndarray | str:
    """Each trial's condition, such as "noise=2, hand=left"."""
    if not by:
        return "all"
    texts = {tidy(name): _condition(trials, name).texts() for name in by}
    first, *others = (f"{name}=" + np.where(text == "", "NA", text) for name, text in texts.items())
    labels = np.asarray(sum((", " + other for other in others), first))
    if (count := len(set(labels))) > MOST_CONDITIONS:
        raise InputError(
            f"Splitting by {quoted(by)} gives {count:,} conditions. The limit is {MOST_CONDITIONS}."
        )
    return labels


def phases(trials: Trials, name: str, before: object, after: object) -> tuple[np.ndarray, np.ndarray]:
    texts, which = _condition(trials, name).distinct()
    keys = np.array([TYPED.key(text) for text in texts], object)
    early, late = (TYPED.key(TYPED.text(value)) for value in (before, after))
    for value, key in ((before, early), (after, late)):
        if key not in keys[:-1].tolist():
            raise unknown(f'value of "{name}"', str(value), texts[:-1][:MOST_CONDITIONS])
    if early == late:
        raise InputError(f'An aftereffect needs two different values of "{name}": before, and after.')
    return (keys == early)[which], (keys == late)[which]


def participant_table(trials: Trials) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "participant": name,
            "trials": int(own.counts.sum()),
            "stimulus_conditions": count_stimuli(own),
            "answers": count_answers(own),
            "reports": report_scales(own),
        }
        for name, own in trials.by_participant.items()
    )


def column_table(trials: Trials) -> pd.DataFrame:
    rows = []
    for name, cells in trials.table.drop(columns="participant").items():
        values = cells.dropna().drop_duplicates().sort_values().tolist()
        words = [
            shorten(v, 20) if isinstance(v, str) else f"{v:g}" for v in values[:MOST_LISTED] + values[-1:]
        ]
        listed = ", ".join(words[:-1]) if len(values) <= MOST_LISTED else f"{words[0]} to {words[-1]}"
        rows.append(
            (name, kind_of(str(name)), int(trials.counts @ cells.notna().to_numpy()), len(values), listed)
        )
    return pd.DataFrame(rows, columns=["column", "kind", "trials", "distinct", "values"])


def across_participants(rows: pd.DataFrame, *names: str) -> pd.DataFrame:
    """The mean over participants of the measures `names`, each with its standard error as `<name>_se`.

    With one participant, the standard error is the one over that person's trials, where there is one.
    """
    groups = rows.groupby(list(rows.loc[:, "condition":"n"].columns[:-1]))
    means = groups.agg(participants=("n", "size"), n=("n", "sum"))
    for name in names:
        means[name], means[f"{name}_se"] = groups[name].mean(), groups[name].sem()
        if "se" in rows and rows["participant"].nunique() == 1:
            means[f"{name}_se"] = groups["se"].first()
    return means.reset_index()
