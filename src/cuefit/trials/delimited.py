"""Text files whose cells are separated by tabs, semicolons, bars, commas or spaces."""

import csv
import io
import json
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pandas as pd

from cuefit.errors import InputError
from cuefit.trials.header import FOOTERS, HEAD_ROWS, Header, Row, find_header, trial_rows, with_row_names
from cuefit.trials.limits import check_limit
from cuefit.trials.names import tidy
from cuefit.trials.options import ReadOptions
from cuefit.trials.raw import RawTable
from cuefit.trials.spelling import BLANKS, Spelling

SEPARATORS = "\t;|, "  # the first wins a tie: commas and spaces also occur inside cells
FOOTER_BYTES = 20_000


def read_delimited(path: Path, options: ReadOptions) -> RawTable:
    """`csv` checks the rows, since pandas pads a short one in silence; pandas then converts them fast."""
    file, data = str(path), text_of(path, options).encode().rstrip(b"\n") + b"\n"
    if data[:20].lower().startswith(b"*** header start"):
        raise InputError(f"{file} is E-Prime's own log, which is no table. Export it from E-DataAid as text.")
    check_limit(file, data.count(b"\n") - 1, "rows")
    heads = {mark: list(islice(_rows(file, data, mark), HEAD_ROWS)) for mark in SEPARATORS}
    headers = {mark: find_header(head, options) for mark, head in heads.items()}
    separator = max(headers, key=lambda mark: headers[mark].merit)
    header = headers[separator]
    if not any(header.names):
        raise InputError(f"{file} is empty, or is not a table.")
    check_limit(file, len(header.names), "columns")
    header = with_row_names(file, header, heads[separator][header.body :], options)
    spelling = Spelling.of(chain.from_iterable(heads[separator][header.body :]), options.decimal)

    body = data[_offset(data, separator, header.body) :]
    if _is_plain(body, separator, header):
        lengths = np.diff(np.flatnonzero(np.frombuffer(body, np.uint8) == ord("\n")), prepend=-1)
        filled = lengths > len(header.names)  # the others have nothing but separators
        numbers, set_aside = np.flatnonzero(filled) + header.body + 1, Counter[str]()
    else:
        rows = _rows(file, body, separator, above=header.body, strict=True)
        numbers, set_aside = trial_rows(file, rows, header, options)
    cells = _convert(body, separator, numbers - header.body, header, spelling, options)
    raw = RawTable.of(file, cells.set_axis(pd.Index(numbers)), header.names, spelling)
    raw.set_aside += set_aside + header.set_aside
    if (np.diff(numbers) > 1).any():
        lines = enumerate(_rows(file, body, separator), header.body + 1)
        raw.blank_lines = [number for number, row in lines if len(row) < min(2, len(header.names))]
    return raw


def text_of(path: Path, options: ReadOptions) -> str:
    """The file with one kind of line end."""
    with path.open("rb") as stream:
        # By a byte order mark alone: zero bytes are as likely to be damage.
        encoding = options.encoding or json.detect_encoding(stream.read(3).replace(b"\0", b" "))
    remedy = "Save it as CSV UTF-8, or name its encoding, as in --encoding cp1252."
    try:
        text = path.read_text(encoding)
    except LookupError:
        raise InputError(f'Unknown encoding "{encoding}". {remedy}') from None
    except ValueError:
        raise InputError(f"{path} is not {encoding.removesuffix('-sig').upper()} text. {remedy}") from None
    if "\0" in text:
        raise InputError(f"{path} holds zero bytes, so it is damaged or is not plain text. {remedy}")
    return text


def _is_plain(body: bytes, separator: str, header: Header) -> bool:
    """Whether every line is one trial or empty. This is several times quicker than parsing them to see."""
    line = separator.encode() * (len(header.names) - 1) + b"\n"
    skeleton = body.translate(None, bytes(set(range(256)) - set(f'{separator}\n"#'.encode())))
    return (
        separator != " "
        and skeleton.replace(b'""', b"") == line * skeleton.count(b"\n")
        and max(header.names, key=len).encode().lower() not in body.lower()
        and not any(mark in body[-FOOTER_BYTES:].lower() for mark in map(str.encode, FOOTERS))
    )


def _convert(
    body: bytes, separator: str, rows: np.ndarray, header: Header, spelling: Spelling, options: ReadOptions
) -> pd.DataFrame:
    """The `rows` of `body`, counted from 1. Columns of plain numbers become numbers, except participants."""
    is_verbatim = {str(at): tidy(name) in options.participant_sources for at, name in enumerate(header.names)}
    skipped = np.ones(rows.max(initial=0) + 1, bool)
    skipped[0] = skipped[rows] = False
    return pd.read_csv(
        io.BytesIO(separator.join(is_verbatim).encode() + b"\n" + body),
        sep=separator,
        usecols=list(is_verbatim),
        index_col=False,
        skiprows=np.flatnonzero(skipped).tolist(),
        nrows=len(rows),
        skip_blank_lines=False,
        skipinitialspace=True,
        decimal=spelling.mark,
        dtype={at: "str" for at, verbatim in is_verbatim.items() if verbatim},
        na_values={at: () if verbatim else BLANKS for at, verbatim in is_verbatim.items()},
        keep_default_na=False,
        low_memory=False,
    )


def _lines(data: bytes) -> io.TextIOWrapper:
    return io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="\n")


def _rows(file: str, data: bytes, separator: str, above: int = 0, strict: bool = False) -> Iterator[Row]:
    number = above + 1
    try:
        for row in csv.reader(_lines(data), delimiter=separator, skipinitialspace=True, strict=strict):
            yield row
            number += 1
    except csv.Error:
        if strict:
            raise InputError(
                f"{file}, row {number}: a cell opens a double quote and does not end with one, or is over "
                f"{csv.field_size_limit():,} characters long. The file may be cut short. "
                "A quote inside a quoted cell must be written twice."
            ) from None


def _offset(data: bytes, separator: str, rows: int) -> int:
    """Where the first `rows` rows end. A row may span several lines."""
    reader = csv.reader(_lines(data), delimiter=separator, skipinitialspace=True)
    list(islice(reader, rows))
    return sum(map(len, islice(io.BytesIO(data), reader.line_num)))
