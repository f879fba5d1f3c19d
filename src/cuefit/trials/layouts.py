"""Other layouts of the answers: a column for each condition, counts of a total, one column for all tasks."""

import numpy as np
import pandas as pd

from cuefit.errors import InputError
from cuefit.table.trials import signals_of
from cuefit.tasks import answer_columns, task_of
from cuefit.trials.limits import check_limit
from cuefit.trials.names import kind_of, tidy
from cuefit.trials.options import ReadOptions
from cuefit.trials.patterns import matched
from cuefit.trials.raw import Column, RawTable
from cuefit.trials.spelling import NOTHING, TYPED
from cuefit.trials.values import whole_numbers
from cuefit.wording import listed


def lengthen(raw: RawTable, options: ReadOptions) -> None:
    """Make a row for each condition that the names of some columns spell out."""
    if not options.wide:
        return
    conditions: dict[tuple[tuple[str, str], ...], dict[str, pd.Series]] = {}
    for target, pattern in options.wide.items():
        matching = {name: fields for name, label in raw.labels.items() if (fields := matched(pattern, label))}
        if not matching:
            raise InputError(
                f'{raw.file}: no column matches --wide "{pattern}". It needs a {{field}}, and the columns are'
                f" {listed(raw.labels.values(), 20)}."
            )
        for name, fields in matching.items():
            own = conditions.setdefault(tuple(sorted(fields.items())), {})
            if target in own:
                raise InputError(
                    f'{raw.file}: two columns give the same trials under --wide "{pattern}". Add a {{field}}.'
                )
            own[target] = raw.pop(name).cells
    check_limit(raw.file, len(raw.cells) * len(conditions), "rows")
    made = pd.concat(pd.DataFrame(own | dict(fields)) for fields, own in conditions.items())
    order = np.arange(len(made)).reshape(len(conditions), -1).T.ravel()
    raw.cells = raw.cells.iloc[np.repeat(np.arange(len(raw.cells)), len(conditions))]
    for new, cells in made.items():
        raw.add(str(new), cells.to_numpy()[order])


def expand_counts(raw: RawTable, options: ReadOptions) -> None:
    """Make "7 of 10" two rows: a yes with count 7, and a no with count 3."""
    if options.yes_column is None or options.total_column is None:
        return
    yes_column, total_column = (_take(raw, name) for name in (options.yes_column, options.total_column))
    yes, total = (whole_numbers(tidy(each.label), each, options) for each in (yes_column, total_column))
    remedy = "Check --yes-column and --total-column, or leave the row out with --where."
    yes_column.refuse(np.isnan(yes), "is not a number of answers", remedy)
    total_column.refuse(np.isnan(total), "is not a number of trials", remedy)
    yes_column.refuse(yes > total, f'is more than the total in "{total_column.label}"', remedy)

    counts = np.column_stack([yes, total - yes])
    raw.keep(total > 0, "rows with a count of 0")
    rows, answers = np.nonzero(counts[total > 0])
    raw.cells = raw.cells.iloc[rows]
    answer = options.counted_answer
    codes = np.array([*answer_columns([answer])[answer].answers.values()][::-1], float)
    for name, values in {answer: codes[answers], "count": counts[counts > 0]}.items():
        _require_free(raw, name)
        raw.put(name, values, name)


def split_tasks(raw: RawTable, options: ReadOptions) -> None:
    """Move each row's response to the answer column that its task names. The task stays as a condition."""
    if options.response_column is None:
        return
    response = _take(raw, options.response_column)
    task = raw[_find(raw, options.task_column)]
    stated = {TYPED.key(value): answer for value, answer in options.tasks.items()}
    signals = signals_of(raw.cells)
    texts, which = task.distinct()
    names = [tidy(stated.get(task.spelling.key(text), text)) for text in texts]
    names = [f"resp_{name}" if name in signals else name for name in names]
    is_answer = np.array([bool(task_of(name)) for name in names])

    numbers, is_word = response.parse(dict.fromkeys(map(TYPED.key, [*options.missing, *NOTHING]), np.nan))
    task.refuse(
        ~is_answer[which] & (is_word | ~np.isnan(numbers)),
        "names no cue or answer column",
        f'Say what was asked, as in --task "{{cell}}=resp_{signals[0]}" or --task "{{cell}}=same", '
        "or leave those rows out with --where.",
    )
    for name in answer_columns(names):
        _require_free(raw, name)
        raw.put(name, response.cells.where((np.array(names) == name)[which]), response.label)


def _find(raw: RawTable, name: str) -> str:
    return tidy(name) if tidy(name) in raw.labels else raw.find(name)


def _take(raw: RawTable, name: str) -> Column:
    key = _find(raw, name)
    if kind_of(key) in ("stim", "participant"):
        raise InputError(f'{raw.file}: the options take answers from "{name}", which is read as {key}.')
    return raw.pop(key)


def _require_free(raw: RawTable, name: str) -> None:
    if name in raw.labels:
        raise InputError(
            f'{raw.file}: the options make a column "{name}", and the file has one already. '
            f'Leave the file\'s out with --drop "{raw.labels[name]}".'
        )
