"""The tables of `describe` that list the participants and the columns, and the conditions that split it."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from cuefit.errors import InputError, quoted, unknown
from cuefit.table.trials import Trials
from cuefit.trials.names import ORDER, kind_of, of_kind, tidy
from cuefit.trials.raw import Column
from cuefit.trials.spelling import TYPED
from cuefit.trials.summary import count_answers, count_stimuli, report_scales
from cuefit.wording import shorten

MOST_LISTED = 7
MOST_CONDITIONS = 48


def _condition(trials: Trials, name: str) -> Column:
    conditions = of_kind(trials.table, "condition")
    if not conditions:
        raise InputError(f'There is no column "{name}": these trials have no condition columns.')
    if tidy(name) not in conditions:
        raise unknown("condition column", name, conditions)
    return Column("", name, trials.table[tidy(name)], TYPED)


def condition_labels(trials: Trials, by: Sequence[str]) -> np.ndarray | str:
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


def stimuli_before(trials: Trials) -> pd.DataFrame:
    """The stimuli of the trial before each, which are NaN where that is not known or was not kept."""
    run = trials.as_run.table
    stimuli, owners = (
        run[of_kind(run, "stim")],
        [run["participant"].to_numpy(), run.index.get_level_values(0)],
    )
    follows = np.full(len(run), (trials.counts == 1).all())
    if ORDER in run and pd.api.types.is_numeric_dtype(run[ORDER]):
        follows &= (run[ORDER].groupby(owners).diff() == 1).to_numpy()
    before = stimuli.groupby(owners).shift().mul(np.where(follows, 1, np.nan), axis="index")
    if trials.filtered is not None:
        before = before[~before.index.duplicated()].reindex(trials.table.index)
    return before.reset_index(drop=True)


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
