"""pandas DataFrames, from a user or a library. A user's rows are numbered from 0, as `iloc` does."""

import pandas as pd

from cuefit.errors import InputError
from cuefit.trials.header import HEAD_ROWS
from cuefit.trials.limits import check_limit
from cuefit.trials.options import ReadOptions
from cuefit.trials.raw import RawTable
from cuefit.trials.spelling import Spelling

NAME = "DataFrame"


def read_frame(frame: pd.DataFrame, options: ReadOptions, file: str = NAME, first_row: int = 0) -> RawTable:
    check_limit(file, len(frame), "rows")
    check_limit(file, frame.shape[1], "columns")
    names = list(map(str, frame.columns if options.header is None else options.header))
    if len(names) != frame.shape[1]:
        raise InputError(f"{file}: the header has {len(names)} names for {frame.shape[1]} columns.")
    cells = frame.set_axis(pd.RangeIndex(first_row, first_row + len(frame)))
    raw = RawTable.of(file, cells, names, Spelling.of(cells.head(HEAD_ROWS).to_numpy().flat, options.decimal))
    for level, name in enumerate(frame.index.names):  # such as the participant, after a groupby
        if name is not None and not raw.matches(str(name)):
            raw.put(f"index {level}", frame.index.get_level_values(level).to_numpy(), str(name))
    return raw
