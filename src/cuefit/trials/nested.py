"""Finding the table of trials in nested data, as JSON and MATLAB hold them."""

from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from cuefit.errors import InputError, unknown
from cuefit.trials.frames import read_frame
from cuefit.trials.header import known_names
from cuefit.trials.limits import check_limit
from cuefit.trials.names import ANSWERS, of_kind
from cuefit.trials.options import ReadOptions
from cuefit.trials.raw import RawTable
from cuefit.wording import listed

TOP = "."  # the name of a table that is in no variable
CONTAINERS = (list, np.ndarray, pd.DataFrame)

Tables = Iterator[tuple[str, pd.DataFrame]]  # each under the dotted path that leads to it


def table_in(file: str, content: Any, options: ReadOptions) -> RawTable:
    tables = {}
    for path, table in _tables(file, content, ""):
        if table.size:
            tables[path or TOP] = table
        if not options.variable and _is_all_there(table, options) and isinstance(content, list):
            break  # what lies within the trials, such as a pointer's track, may be far larger
    if not tables:
        raise InputError(f"{file} holds no table: no list of records, matrix, or vectors of one length.")
    if options.variable is not None and options.variable not in tables:
        raise InputError(f"{file}: {unknown('variable', options.variable, tables)}")
    name = options.variable or _likeliest(file, tables, options)
    table = tables[name]
    if options.header is not None:  # it names a matrix's own columns, which may run either way
        numbered = np.array([isinstance(label, int) for label in table])
        table = table.loc[:, numbered | ~numbered.any()]
        table = table.T if table.shape[1] != len(options.header) == len(table) else table
    table = table.rename(columns=lambda label: f"column_{label + 1}" if isinstance(label, int) else label)
    raw = read_frame(table.reset_index(drop=True), options, file, first_row=1)
    raw.within = name
    if others := sum(not _is_within(name, other) for other in tables if other != name):
        raw.set_aside["other variables"] = others
    return raw


def _is_all_there(table: pd.DataFrame, options: ReadOptions) -> bool:
    names = known_names(_plain_columns(table), options)
    return options.wanted <= names and bool(
        options.wanted or (of_kind(names, "stim") and of_kind(names, *ANSWERS))
    )


def _plain_columns(table: pd.DataFrame) -> list[str]:
    """Those that do not hold a vector in each cell."""
    mixed = table.select_dtypes(exclude=["number", "bool", "str"])
    firsts = {name: cells.dropna().iloc[0] for name, cells in mixed.items() if cells.notna().any()}
    return [
        str(name)
        for name in table
        if not (isinstance(cell := firsts.get(name), CONTAINERS) and len(cell) > 1)
    ]


def _likeliest(file: str, tables: Mapping[str, pd.DataFrame], options: ReadOptions) -> str:
    """The one with most of the wanted columns. A table within another inherits its columns, and gives way."""

    def merit(table: pd.DataFrame) -> int:
        if options.header is None:
            return len(known_names(_plain_columns(table), options))
        return len(options.header) in (len(table), sum(isinstance(label, int) for label in table))

    merits = {name: merit(table) for name, table in tables.items()}
    best = [name for name in tables if merits[name] == max(merits.values())]
    if max(merits.values()):
        best = [name for name in best if not any(_is_within(name, other) for other in best)]
    if len(best) > 1:
        sizes = (f'"{name}" ({len(tables[name]):,} × {tables[name].shape[1]})' for name in best)
        raise InputError(f"{file} holds several tables: {listed(sizes, 12)}. Choose one with --variable.")
    return best[0]


def _is_within(name: str, other: str) -> bool:
    return name != other and (other == TOP or name.startswith(f"{other}."))


def _tables(file: str, node: Any, path: str) -> Tables:
    match node:
        case pd.DataFrame():
            yield path, node
        case dict():
            yield from _of_fields(file, dict(_flat(node)), path)
        case [dict() | None, *_] if any(isinstance(each, dict) for each in node):
            yield from _of_records(file, [each if isinstance(each, dict) else {} for each in node], path)
        case [list(), *_] if all(isinstance(row, list) for row in node):
            yield path, _of_matrix(pd.DataFrame(node))
        case np.ndarray(ndim=2):
            yield path, _of_matrix(pd.DataFrame(node))


def _flat(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _of_matrix(cells: pd.DataFrame) -> pd.DataFrame:
    """A first row of words is a header."""
    if cells.size and all(isinstance(cell, str) for cell in cells.iloc[0]):
        return cells.iloc[1:].set_axis(list(cells.iloc[0]), axis="columns").infer_objects()
    return cells.infer_objects()


def _of_fields(file: str, fields: Mapping[str, Any], path: str) -> Tables:
    """Vectors of one length make a table. Single values, such as the participant, go on each of its rows."""
    single = {name: value for name, value in fields.items() if not isinstance(value, CONTAINERS)}
    found, by_length = [], dict[int, dict[str, Any]]()
    for name in (name for name in fields if name not in single):
        if inner := list(_tables(file, fields[name], f"{path}.{name}".lstrip("."))):
            found += inner
        elif getattr(fields[name], "ndim", 1) == 1:
            by_length.setdefault(len(fields[name]), {})[name] = fields[name]
    groups = sorted((each for size, each in by_length.items() if size > 1 and len(each) > 1), key=len)
    for vectors in groups:
        # The largest group is named by the field that holds it all, and any other by its first vector.
        owner = _shared_field(list(vectors))
        name = f"{path}.{owner if vectors is groups[-1] else next(iter(vectors))}".strip(".")
        found.append((name, pd.DataFrame({key.removeprefix(owner): cells for key, cells in vectors.items()})))
    for name, table in found:
        check_limit(file, len(table) * (table.shape[1] + len(single)), "cells")
        owner = f"{name.removeprefix(path).lstrip('.').partition('.')[0]}."
        near = {key.removeprefix(owner): value for key, value in single.items()}
        constants = {key: value for key, value in near.items() if key not in table and np.isscalar(value)}
        yield name, pd.concat([table, pd.DataFrame(constants, table.index)], axis="columns")


def _shared_field(names: list[str]) -> str:
    """The dotted path with which they all begin."""
    levels = zip(*(name.split(".")[:-1] for name in names), strict=False)
    return "".join(f"{parts[0]}." for parts in takewhile(lambda parts: len(set(parts)) == 1, levels))


def _of_records(file: str, records: list[dict[str, Any]], path: str) -> Tables:
    """Each record is a row. It may also hold tables of its own, as a participant holds their trials."""
    rows = [dict(_flat(record)) for record in records]
    check_limit(file, len(rows) * len(set().union(*rows)), "cells")
    yield path, pd.DataFrame(rows)
    inner: dict[str, list[pd.DataFrame]] = {}
    for row in rows:
        if any(isinstance(value, CONTAINERS) and len(value) > 1 for value in row.values()):
            for name, table in _of_fields(file, row, f"{path}.*".lstrip(".")):
                inner.setdefault(name, []).append(table)
    yield from ((name, pd.concat(tables)) for name, tables in inner.items())
