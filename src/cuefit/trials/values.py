"""From cells to values: stimuli, answers, counts, participants and conditions."""

import numpy as np
import pandas as pd

from cuefit.errors import InputError
from cuefit.tasks import task_of
from cuefit.tasks.task import YES_NO, Task
from cuefit.trials.limits import LARGEST_COUNT
from cuefit.trials.names import kind_of, tidy
from cuefit.trials.options import ReadOptions
from cuefit.trials.raw import Column, Meanings
from cuefit.trials.spelling import BLANK, NOTHING, TYPED, is_blank, is_number

MANY = 1000
SMALL_NUMBERS = [f"{number}{zero}" for number in range(1, 10) for zero in ("", ".0", ",0")]


def convert(name: str, column: Column, options: ReadOptions) -> np.ndarray | pd.api.extensions.ExtensionArray:
    kind = kind_of(name)
    if kind == "participant":
        return _participants(column, options)
    if kind == "condition" and name not in options.compute:
        return _condition(name, column, options)
    if (task := task_of(name)) and task.answers:
        return _choices(task, name, column, options)
    if kind == "count":
        counts = whole_numbers(name, column, options)
        column.refuse(np.isnan(counts), "is not a number of trials", "Leave such rows out with --where.")
        return counts
    numbers = numbers_in(name, column, options)
    if kind in ("stim", "test") and options.absent is not None and name not in options.compute:
        numbers[numbers == options.absent] = np.nan
    return numbers


def numbers_in(name: str, column: Column, options: ReadOptions) -> np.ndarray:
    return column.numbers(meanings_of(name, column, options))


def yes_or_no(name: str, column: Column, options: ReadOptions) -> np.ndarray:
    """Read a yes-or-no column that says what a trial was like, and so cannot be empty."""
    numbers, is_word = column.parse(
        dict[float | str, float](YES_NO) | dict(meanings_of(name, column, options))
    )
    column.refuse(
        is_word | ~np.isin(numbers, (0, 1)),
        "is not yes or no (1 or 0)",
        'Give the mapping, as in --values "{column}:CODE=1,CODE=0". If the column means something else,'
        ' rename it with --column NAME="{column}".',
    )
    return numbers


def whole_numbers(name: str, column: Column, options: ReadOptions) -> np.ndarray:
    counts = numbers_in(name, column, options)
    column.refuse(
        (counts < 0) | (counts % 1 > 0) | (counts > LARGEST_COUNT),
        f"is not a number of trials: a whole number from 0 to {LARGEST_COUNT:,}",
        'If the column holds something else, rename it with --column NAME="{column}".',
    )
    return counts


def _mapping(name: str, column: Column, options: ReadOptions) -> dict[str, str]:
    """The user's mapping for a column, given under the file's name for it or under cuefit's."""
    given = {tidy(key): mapping for key, mapping in options.values.items()}
    # After a swap, the file's name for this column is cuefit's name for another.
    by_label = {} if tidy(column.label) in options.columns else given.get(tidy(column.label), {})
    return by_label | given.get(name, {})


def meanings_of(name: str, column: Column, options: ReadOptions) -> Meanings:
    task = task_of(name)
    words = (
        {TYPED.key(word): code for word, code in {**task.synonyms, **task.answers}.items()} if task else {}
    )
    meanings = dict[float | str, float].fromkeys(NOTHING, np.nan) | words
    if task and not words and _are_counts(column):
        del meanings["none"]  # it may mean 0
    meanings |= dict.fromkeys(map(TYPED.key, options.missing), np.nan)
    for old, new in _mapping(name, column, options).items():
        meant = TYPED.key(new)
        if isinstance(meant, str) and meant not in ("", *words):
            raise InputError(f'--values for "{column.label}": "{old}" must become a number, and not "{new}".')
        meanings[TYPED.key(old)] = words.get(meant, np.nan) if isinstance(meant, str) else meant
    return meanings


def _are_counts(column: Column) -> bool:
    return not column.is_numeric and {*column.distinct()[0]} <= {*SMALL_NUMBERS, "", "None", "none", "NONE"}


def _choices(task: Task, name: str, column: Column, options: ReadOptions) -> np.ndarray:
    numbers, is_word = column.parse(meanings_of(name, column, options))
    for fault in task.miscoded(numbers):
        column.refuse(*fault)
    words, codes = [*task.answers][::-1], [f"{code:g}" for code in task.answers.values()][::-1]
    column.refuse(
        is_word | ~(np.isnan(numbers) | np.isin(numbers, [*task.answers.values()])),
        f"is not {' or '.join(words)} ({' or '.join(codes)})",
        f'Give the mapping of the codes, as in --values "{name}:CODE={",CODE=".join(codes)}", '
        'or, if it means no answer, add --missing "{cell}".',
    )
    return numbers


def _participants(column: Column, options: ReadOptions) -> pd.api.extensions.ExtensionArray:
    texts, which = column.distinct()
    mapping = _mapping("participant", column, options)
    names = [mapping.get(text, text) for text in texts]
    column.refuse(
        np.array([not name for name in names])[which],
        "does not say whose trial this is",
        'Leave such rows out with --where "{column}!=", or take the file\'s name with --drop "{column}".',
    )
    return pd.array(names, dtype="str").take(which)


def _condition(
    name: str, column: Column, options: ReadOptions
) -> np.ndarray | pd.api.extensions.ExtensionArray:
    """Numbers if every filled cell is one, and otherwise text."""
    renamed = {TYPED.key(old): new for old, new in _mapping(name, column, options).items()}
    if column.is_numeric and not renamed:
        return column.cells.to_numpy(float)
    # A code such as 999 is not blanked here, where it may be a trial's number.
    mapping: dict[float | str, str] = {
        key: "" for key in map(TYPED.key, options.missing) if isinstance(key, str)
    }
    for key, new in renamed.items():
        mapping[key] = new if TYPED.number(new) is None else new.replace(".", column.spelling.mark)
    if not mapping and column.cells.dtype == "str" and column.cells.head(MANY).nunique() > MANY / 2:
        stripped = column.cells.str.strip()  # such as a note on each row, which pandas tidies far quicker
        if not is_number(first := str(stripped.dropna().iloc[0])) and not is_blank(first):
            return stripped.mask(stripped.str.fullmatch(BLANK.pattern, case=False)).array
    texts, which = column.distinct()
    if mapping:
        texts = [mapping.get(column.spelling.key(text), text) for text in texts]
    filled = [None if is_blank(text) else text for text in texts]
    numbers = []
    for text in filled:
        number = np.nan if text is None else column.spelling.number(text)
        if number is None:
            return pd.array(filled, dtype="str").take(which)
        numbers.append(number)
    return np.array(numbers).take(which)
