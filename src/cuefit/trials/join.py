"""From each file's table to one: the checks that need all the files, and the answers that cannot count."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from cuefit.errors import InputError, quoted, unknown
from cuefit.table.trials import Trials
from cuefit.tasks import answer_columns
from cuefit.trials.angles import unwrapped, with_period
from cuefit.trials.codes import refuse_codes
from cuefit.trials.computed import with_previous
from cuefit.trials.misreads import refuse_misreads
from cuefit.trials.names import of_kind, tidy
from cuefit.trials.options import ReadOptions
from cuefit.trials.people import refuse_pooled_or_split
from cuefit.trials.raw import RawTable
from cuefit.trials.reaching import signed_angles
from cuefit.trials.spelling import TYPED
from cuefit.trials.summary import ReadTrials


def join_files(tables: list[RawTable], options: ReadOptions) -> Trials:
    set_aside = Counter[str]()
    for raw in tables:
        set_aside.update(raw.set_aside)
    filled = [raw for raw in tables if len(raw.cells)]
    if not filled:
        reasons = "; ".join(f"{reason}: {count:,}" for reason, count in set_aside.items())
        raise InputError(f"{tables[0].file}: no trials are left. Set aside were {reasons}.")
    _check_mapped_columns(tables, options)
    _check_alike(filled, options)
    _check_for_copies(filled)

    table = _stack({raw.file: raw.cells for raw in filled})
    trials = Trials(table, levels=filled[0].levels)
    for name, task in answer_columns(table).items():
        void = table[name].notna().to_numpy() & ~task.answerable(table, name)
        if void.any():
            table[name] = np.where(void, np.nan, table[name])
            set_aside["answers about an absent cue"] += int(trials.counts[void].sum())
    trials = ReadTrials(table, levels=trials.levels, set_aside=dict(set_aside))
    refuse_pooled_or_split(trials, all(raw.named_by_file for raw in filled), options)
    refuse_codes(trials, options)
    unscored = {raw.file: raw.unscored for raw in filled if raw.unscored is not None and len(raw.unscored)}
    as_run = replace(trials, filtered=_stack(unscored) if unscored else None).as_run
    whole = signed_angles(as_run)
    whole = with_previous(unwrapped(whole, options.period) if options.UNWRAPS else whole, options)
    whole = whole if whole.dimensions and options.UNWRAPS else with_period(whole, options.period)
    if unscored:
        kept = whole.table.index.isin(table.index)
        filtered = whole.table[~kept].drop(columns=list(answer_columns(table)))
        whole = replace(whole, table=whole.table[kept], filtered=filtered)
    refuse_misreads(whole, options)
    return whole


def _stack(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    table = pd.concat(tables.values(), ignore_index=True)
    for name in table.columns[table.dtypes == np.dtype(object)]:  # numbers in one file, words in another
        table[name] = table[name].map(TYPED.text, na_action="ignore").astype("str")
    if "count" in table:
        table["count"] = table["count"].fillna(1)
    rows = np.concatenate([cells.index for cells in tables.values()])
    files = np.repeat(np.arange(len(tables)), [len(cells) for cells in tables.values()])
    # The levels have no names, which would clash with conditions called "file" or "row".
    table.index = pd.MultiIndex([list(tables), range(rows.max() + 1)], [files, rows])  # type: ignore[list-item]
    return table[["participant", *table.columns.drop("participant")]]


def _check_mapped_columns(tables: list[RawTable], options: ReadOptions) -> None:
    """A value mapping for a misspelt column would otherwise do nothing, in silence."""
    names = [name for raw in tables for pair in raw.labels.items() for name in pair]
    names += [*options.tasks.values(), options.yes_column or "", options.total_column or ""]
    known = dict.fromkeys(filter(None, map(tidy, names)))
    for name in options.values:
        if tidy(name) not in known:
            raise InputError(f"{tables[0].file}, --values: {unknown('column', name, known)}")


def _check_alike(tables: list[RawTable], options: ReadOptions) -> None:
    """A column that is misspelt in one file would turn its two-cue trials into one-cue trials."""
    first = tables[0]
    for other in tables[1:]:
        for has, lacks in ((first, other), (other, first)):
            # With a task column, each file has the answer columns of the tasks that it holds.
            answers = answer_columns(has.labels) if options.response_column is None else ()
            needed = [*of_kind(has.labels, "stim", "test"), *answers]
            lacking = [has.labels[name] for name in needed if name not in lacks.labels]
            if lacking and not options.uneven_files:
                raise InputError(
                    f"{lacks.file} has no column {quoted(lacking)}, which {has.file} has. "
                    "If that is as it should be, add --uneven-files to read the column as empty there."
                )
        if other.levels != first.levels and options.levels is None:
            raise InputError(
                f"{first.file} and {other.file} have different response grids. "
                "Read them one at a time, or use --levels continuous."
            )


def _check_for_copies(tables: list[RawTable]) -> None:
    """The same person's trials in two files, such as a backup or an export, would count twice."""
    seen: dict[tuple[str, int], list[RawTable]] = {}
    for raw in tables:
        alike = seen.setdefault((raw.cells["participant"].iloc[0], len(raw.cells)), [])
        for other in alike:
            if raw.cells.reset_index(drop=True).equals(other.cells.reset_index(drop=True)):
                raise InputError(
                    f"{other.file} and {raw.file} hold the very same trials. Give only one of them."
                )
        alike.append(raw)
