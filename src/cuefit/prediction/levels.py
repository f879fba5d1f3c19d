"""A quantity in each cell of a design, and the fewest labels that tell its values apart."""

import re
from collections.abc import Iterable, Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd

from cuefit.binding.binding import Binding
from cuefit.binding.conditions import EMPTY, Level, spelled
from cuefit.trials.distinct import distinct_columns
from cuefit.trials.names import of_kind
from cuefit.wording import grouped

MOST_LEVELS = 24
NUMBER = re.compile(r"-?\d+(\.\d+)?(e[+-]\d+)?")
ANSWER, CUES, TESTED = "answer", "cues", "tested"  # labels of a curve that are not columns of the trials

Labels: TypeAlias = dict[str, str]


def condition_labels(binding: Binding, columns: Iterable[str]) -> tuple[np.ndarray, list[Labels]]:
    """Give the number of each trial's combination of these columns, and the labels of each combination."""
    table = binding.trials.table
    coded = {name: pd.factorize(table[name].to_numpy(), sort=True) for name in sorted(columns)}
    if not coded:
        return np.zeros(len(table), int), [{}]
    distinct, which = distinct_columns(np.array([codes for codes, _ in coded.values()]))
    words = [[*map(spelled, values.tolist()), EMPTY] for _, values in coded.values()]
    return which, [
        {name: own[code] for name, own, code in zip(coded, words, codes, strict=True)} for codes in distinct.T
    ]


def telling_levels(labels: Sequence[Labels], alike: np.ndarray) -> dict[Level, int]:
    """Give the levels that a quantity varies with, each with one of its cells; or none, if they are many.

    `alike` says for each pair of cells whether the quantity is the same function of the parameters in both.
    """
    keys = [
        key for key, own in grouped(x for each in labels for x in each.items()).items() if len({*own}) > 1
    ]

    def cells(keys: Sequence[str]) -> dict[Level, list[int]]:
        levels = (tuple((key, each[key]) for key in sorted(keys) if key in each) for each in labels)
        return grouped((level, cell) for cell, level in enumerate(levels))

    def suffice(keys: Sequence[str]) -> bool:
        return all(alike[own[0], own].all() for own in cells(keys).values())

    # The stimuli that are held go or stay together, and mean little without the cues.
    held = of_kind(keys, "stim", "test")
    for spare in [
        held,
        *([key] for key in sorted(keys, key=lambda key: (key != TESTED, key not in (ANSWER, CUES)))),
    ]:
        fewer = [key for key in keys if key not in spare]
        if not (set(held) & set(keys) and spare != held and spare[0] in (CUES, *held)) and suffice(fewer):
            keys = fewer
    levels = cells(keys)
    if len(levels) > MOST_LEVELS or not suffice(keys):
        return {}
    return {level: levels[level][0] for level in sorted(levels, key=_in_order)}


def _in_order(level: Level) -> list[tuple[str, float, str]]:
    """Numbers go by their size, and before words."""
    return [(key, float(text) if NUMBER.fullmatch(text) else np.inf, text) for key, text in level]
