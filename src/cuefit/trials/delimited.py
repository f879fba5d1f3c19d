"""Text files whose cells are separated by tabs, semicolons, bars, commas or spaces."""

import csv
import io
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from cuefit.errors import InputError
from cuefit.trials.grid import HEAD_ROWS, Row, find_header, trial_rows
from cuefit.trials.limits import check_limit
from cuefit.trials.names import tidy
from cuefit.trials.options import ReadOptions
from cuefit.trials.raw import RawTable
from cuefit.trials.spelling import BLANKS, Spelling

SEPARATORS = "\t;|, "  # the first wins a tie: commas and spaces also occur inside cells


def read_delimited(path: Path, options: ReadOptions) -> RawTable:
    """`csv` checks the rows, since pandas pads a short one in silence; pandas then converts them fast."""
    file, data = str(path), _as_utf8(path, options.encoding)
    check_limit(file, data.count(b"\n") - 1, "rows")
    heads = {mark: list(islice(_rows(file, data, mark), HEAD_ROWS)) for mark in SEPARATORS}
    headers = {mark: find_header(head, options) for mark, head in heads.items()}
    separator = max(headers, key=lambda mark: headers[mark].merit)
    header = headers[separator]
    spelling = Spelling.of(chain.from_iterable(heads[separator][header.body :]), options.decimal)

    body = data[_offset(data, separator, header.body) :]
    rows = _rows(file, body, separator, above=header.body, strict=True)
    numbers, set_aside = trial_rows(file, rows, header, options)
    index = np.array(numbers, int)
    is_trial = np.zeros(index.max(initial=header.body) + 1, bool)
    is_trial[index] = True

    positions = [str(at) for at in range(len(header.names) or 1)]
    participant = tidy(options.source_of("participant"))
    verbatim = [at for at, name in zip(positions, header.names, strict=False) if tidy(name) == participant]
    cells = pd.read_csv(
        io.BytesIO(separator.join(positions).encode() + b"\n" + body),
        sep=separator,
        usecols=positions,
        index_col=False,
        skiprows=set((np.flatnonzero(~is_trial[header.body + 1 :]) + 1).tolist()),
        nrows=len(index),
        skip_blank_lines=False,
        skipinitialspace=True,
        decimal=spelling.mark,
        dtype=dict.fromkeys(verbatim, "category"),
        na_values={at: [] if at in verbatim else list(BLANKS) for at in positions},
        keep_default_na=False,
        low_memory=False,
    )
    raw = RawTable.of(file, cells.set_axis(pd.Index(index)), header.names or [""], spelling)
    raw.set_aside.update(set_aside)
    return raw


def _as_utf8(path: Path, encoding: str) -> bytes:
    remedy = "Save it as CSV UTF-8, or name its encoding, as in --encoding cp1252 or --encoding utf-16."
    try:
        data = path.read_text(encoding).encode()
    except LookupError:
        raise InputError(f'Unknown encoding "{encoding}". {remedy}') from None
    except ValueError:
        raise InputError(f"{path} is not {encoding.removesuffix('-sig').upper()} text. {remedy}") from None
    if b"\0" in data:
        raise InputError(f"{path} holds zero bytes, so it is damaged or is not plain text. {remedy}")
    return data


def _lines(data: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="\n")


def _rows(file: str, data: bytes, separator: str, above: int = 0, strict: bool = False) -> Iterator[Row]:
    reader = csv.reader(_lines(data), delimiter=separator, skipinitialspace=True, strict=strict)
    read = 0
    try:
        for read, row in enumerate(reader, 1):  # noqa: B007
            yield row
    except csv.Error:
        if strict:
            raise InputError(
                f"{file}, row {above + read + 1}: a cell opens a double quote and does not end with one. "
                "The file may be cut short. A quote inside a quoted cell must be written twice."
            ) from None


def _offset(data: bytes, separator: str, rows: int) -> int:
    """Where the first `rows` rows end. A row may span several lines."""
    reader = csv.reader(_lines(data), delimiter=separator, skipinitialspace=True)
    list(islice(reader, rows))
    return sum(map(len, islice(io.BytesIO(data), reader.line_num)))
