"""Columns that are not what their names say. A fit would go through, and be wrong."""

import re
from collections.abc import Iterator

import numpy as np

from cuefit.circle import wrapped
from cuefit.errors import InputError
from cuefit.table.trials import Trials
from cuefit.tasks import answer_columns
from cuefit.tasks.choice import Choice
from cuefit.tasks.order import ForcedOrder
from cuefit.tasks.task import Origin
from cuefit.trials.codes import NINES
from cuefit.trials.names import kind_of, of_kind, subject_of, tidy
from cuefit.trials.options import ReadOptions
from cuefit.wording import listed, plural

FEWEST = 10  # rows, below which a pattern may be chance
FAR_SPANS, MOST_STRAYS, SURE = 3, 0.05, 4.0  # the last is a z score
MODALITY = re.compile(r"modal|^(mod|cues?|senses?)$")

Doubts = Iterator[tuple[str, str]]  # the column, and what is wrong and what would mend it


def refuse_misreads(trials: Trials, options: ReadOptions) -> None:
    for check in (_counter, _one_column, _of_tasks, _key_codes, _no_answer_codes, _reversed):
        for column, doubt in check(trials, options):
            if not options.confirms(column):
                raise InputError(
                    f"{trials.table.index[0][0]}: {doubt} If it is right as it is, add --as-is {column}."
                )


def _counter(trials: Trials, options: ReadOptions) -> Doubts:
    if len(trials.table) >= FEWEST and not options.yes_column and (np.diff(trials.counts) == 1).mean() > 0.7:
        yield (
            "count",
            '"count" rises by 1 on each row, so it numbers the trials, and does not say how many a row stands'
            " for. Add --drop count.",
        )


def _of_tasks(trials: Trials, options: ReadOptions) -> Doubts:
    tasks, conditions = answer_columns(trials.table), of_kind(trials.table, "condition")
    for column, task in tasks.items():
        origin = Origin(options.source_of(column), options.makes(column), len(tasks) == 1, conditions)
        yield from ((column, doubt) for doubt in task.doubts(trials, column, origin))


def _one_column(trials: Trials, options: ReadOptions) -> Doubts:
    sources = {name: tidy(source) for name, source in options.columns.items() if kind_of(name) == "stim"}
    shared = [name for name, source in sources.items() if [*sources.values()].count(source) > 1]
    for name in filter(MODALITY.search, of_kind(trials.table, "condition")) if shared else ():
        if trials.table[name].nunique() > 1:
            yield (
                name,
                f"{listed(shared)} come from one column, so every trial would have them all, whatever"
                f' "{name}"'
                " says. In place of each --column, give a formula, as in --compute"
                f' "{shared[0]}=where({name}=='
                f"'OTHER', NA, {sources[shared[0]]})\".",
            )


def _reported(trials: Trials) -> Iterator[tuple[str, np.ndarray, np.ndarray, np.ndarray]]:
    """Each column's name, its reports, their stimuli, and all the stimuli of their dimension."""
    table = trials.table
    for column in of_kind(table, "resp"):
        reports, signal = table[column].to_numpy(), subject_of(column)
        alike = trials.stimuli_like(signal)
        if (given := ~np.isnan(reports)).sum() >= FEWEST:
            ends = np.array([np.nanmin(alike), np.nanmax(alike)])
            yield column, reports[given], table[f"stim_{signal}"].to_numpy()[given], ends


def _key_codes(trials: Trials, options: ReadOptions) -> Doubts:
    for column, reports, _, (low, high) in _reported(trials):
        if max(reports.min() - high, low - reports.max()) > FAR_SPANS * (high - low) > 0:
            codes = np.unique(reports)
            digits = len(codes) <= 10 and all(code in range(ord("0"), ord("9") + 1) for code in codes)
            mapping = (
                ",".join(f"{code:g}={chr(int(code))}" for code in codes) if digits else "CODE=NUMBER,..."
            )
            yield (
                column,
                f'no report in "{column}" ({codes[0]:g} to {codes[-1]:g}) lies near any stimulus ({low:g} to'
                f' {high:g}). If they are key codes, add --values "{column}:{mapping}". If they have other'
                " units, convert them with --compute.",
            )


def _no_answer_codes(trials: Trials, options: ReadOptions) -> Doubts:
    """A few far codes are strays, which do no harm. A near one, or many, would pass for reports."""
    for column, reports, stimuli, (low, high) in _reported(trials) if not options.levels else ():
        for code in (reports.min(), reports.max()):
            coded, rest = reports == code, reports[reports != code]
            if coded.sum() < 3 or not rest.size:
                continue
            gap = abs(code - np.clip(code, min(low, rest.min()), max(high, rest.max())))
            # A true report of -1 has 0 beside it, and is rare for the highest stimuli.
            highest = coded[stimuli == stimuli.max()]
            anywhere = highest.sum() >= 2 and highest.mean() >= coded.mean() / 2
            negative = code == -1 and (gap > 1 or (gap == 1 and anywhere))
            nines = NINES.fullmatch(f"{code:.10g}") and gap > np.ptp(rest) / 2 and coded.mean() >= MOST_STRAYS
            if negative or nines:
                yield (
                    column,
                    f'"{column}" is {code:g} on {plural(coded.sum(), "trial")}, which looks like a'
                    f" code for no answer. If so, add --missing {code:g}.",
                )


def _reversed(trials: Trials, options: ReadOptions) -> Doubts:
    table = trials.table
    if trials.dimensions:
        return
    for column, task in answer_columns(table).items():
        if not isinstance(task, Choice | ForcedOrder):
            continue
        x, answers = next(iter(task.drivers(table, column).values())).to_numpy(), table[column].to_numpy()
        x = wrapped(x, trials.period)
        if trials.period and (abs(x) > trials.period / 4).any():  # behind the head, left and right swap
            continue
        given = ~np.isnan(x + answers)
        people, names = table["participant"][given].factorize()
        ranks = task.ranks(answers[given]) if isinstance(task, Choice) and task.answers else answers[given]
        z = _trend(people, x[given], ranks, trials.counts[given])
        if (against := z < -SURE).any():
            whose = "" if against.all() else f' for participant "{names[against.argmax()]}"'
            yield (
                column,
                f'"{column}" falls as the stimulus rises{whose}, so its coding looks reversed. '
                + _how_to_reverse(column, [*task.answers]),
            )


def _how_to_reverse(column: str, answers: list[str]) -> str:
    if not answers:
        return "Change its sign with --compute."
    swap = f"{column}:{answers[-1]}={answers[0]},{answers[0]}={answers[-1]}"
    return f'Swap the two answers, as in --values "{swap}" with the file\'s own codes, or use --compute.'


def _trend(people: np.ndarray, x: np.ndarray, y: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each person's correlation, as a z score (Armitage's test for a trend)."""
    sizes = np.bincount(people, counts)
    x, y = (each - (np.bincount(people, counts * each) / sizes)[people] for each in (x, y))
    xy, xx, yy = (np.bincount(people, counts * each) for each in (x * y, x * x, y * y))
    return np.asarray(xy / np.sqrt(np.maximum(xx, 1e-300)) * np.sqrt(sizes / np.maximum(yy, 1e-9)))
