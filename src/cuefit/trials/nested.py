"""Nested data, as JSON and MATLAB hold them: every table in it, and which of those has the trials."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from cuefit.errors import InputError, unknown
from cuefit.tasks import answer_columns
from cuefit.trials.frames import read_frame
from cuefit.trials.header import known_names
from cuefit.trials.limits import check_limit
from cuefit.trials.names import PERSON, of_kind, tidy
from cuefit.trials.options import ReadOptions
from cuefit.trials.patterns import matched
from cuefit.trials.raw import RawTable
from cuefit.wording import listed

TOP = "."  # the name of a table that is in no variable
RECORD = "person_no"  # numbers the records that each hold trials, and name nobody
CONTAINERS = (list, np.ndarray, pd.DataFrame)
MOST_LETTERS = 4  # in a text that has a letter for each trial, as in "LRRL"

Tables = Iterator[tuple[str, pd.DataFrame]]  # each under the dotted path that leads to it


@dataclass(frozen=True)
class Walk:
    file: str
    options: ReadOptions

    def tables(self, node: Any, path: str) -> Tables:
        match node:
            case pd.DataFrame():
                yield path, node
            case {"columns": list() as names, "data": [list() as first, *_] as rows} if len(names) == len(
                first
            ):
                yield path, pd.DataFrame(rows).set_axis(names, axis="columns")
            case dict():
                yield from self._of_fields(dict(_flat(node)), path)
            case [dict() | None, *_] if any(isinstance(each, dict) for each in node):
                yield from self._of_records([each if isinstance(each, dict) else {} for each in node], path)
            case [[dict(), *_] | np.ndarray(ndim=2) | pd.DataFrame(), *_]:
                yield from self._within([{"": each} for each in node], path)
            case [list(), *_] if all(isinstance(row, list) for row in node):
                yield path, _of_matrix(pd.DataFrame(node))
            case np.ndarray(ndim=2):
                yield path, _of_matrix(pd.DataFrame(node))

    def _of_fields(self, fields: Mapping[str, Any], path: str) -> Tables:
        """Single values, such as the participant, go on each row of the tables beside them."""
        lengths = {len(value) for value in fields.values() if isinstance(value, CONTAINERS)}
        single, vectors, nested = {}, dict[str, Any](), []
        for name, value in fields.items():
            if (
                isinstance(value, str)
                and len(value) in lengths
                and len({*value}) <= min(MOST_LETTERS, len(value) / 2)
            ):
                vectors[name] = list(value)
            elif not isinstance(value, CONTAINERS):
                single[name] = value
            elif inner := list(self.tables(value, _joined(path, name))):
                nested += inner
            elif getattr(value, "ndim", 1) == 1:
                vectors[name] = value
        for name, table in [*nested, *self._of_vectors(vectors, path)]:
            check_limit(self.file, len(table) * (table.shape[1] + len(single)), "cells")
            owner = f"{name.removeprefix(path).lstrip('.')}."
            near = {
                key.removeprefix(owner).removeprefix(owner.partition(".")[0] + "."): x
                for key, x in single.items()
            }
            constants = {key: value for key, value in near.items() if key not in table and np.isscalar(value)}
            yield name, pd.concat([table, pd.DataFrame(constants, table.index)], axis="columns")

    def _of_vectors(self, vectors: Mapping[str, Any], path: str) -> Tables:
        """Vectors of one length make a table, and so do those of them that share a field."""
        groups: dict[tuple[str | None, int], list[str]] = {}
        needed: dict[str, dict[str, int]] = {}
        for name, cells in vectors.items():
            owner, _, leaf = name.rpartition(".")
            for key in {(None, len(cells)), (owner or None, len(cells))} if len(cells) > 1 else ():
                groups.setdefault(key, []).append(name)
            if known_names([name, leaf], self.options):
                needed.setdefault(owner, {})[name] = len(cells)
        for sizes in (sizes for sizes in needed.values() if len({*sizes.values()}) > 1):
            lengths = listed(f'"{name}" has {size:,}' for name, size in sizes.items())
            raise InputError(
                f"{self.file}: the vectors differ in length: {lengths}. Each needs a value a trial."
            )
        taken = set()
        distinct = dict.fromkeys(tuple(each) for each in groups.values() if len(each) > 1)
        for names in sorted(distinct, key=len, reverse=True):
            owner = _shared_field(list(names))
            taken.add(name := names[0] if owner in taken else owner)
            yield _joined(path, name), pd.DataFrame({key.removeprefix(owner): vectors[key] for key in names})

    def _of_records(self, records: list[dict[str, Any]], path: str) -> Tables:
        """Each record is a row. It may also hold tables of its own, as a participant holds their trials."""
        rows = [dict(_flat(record)) for record in records]
        check_limit(self.file, len(rows) * len(set().union(*rows)), "cells")
        yield path, pd.DataFrame(rows)
        if lists := {name for row in rows for name, value in row.items() if _holds_many(value)}:
            # MATLAB writes a list of one record as that record.
            whole = (
                {key: [x] if key in lists and isinstance(x, dict) else x for key, x in each.items()}
                for each in records
            )
            yield from self._within([dict(_flat(each)) for each in whole], path)

    def _within(self, rows: list[dict[str, Any]], path: str) -> Tables:
        inner: dict[str, list[pd.DataFrame]] = {}
        for number, row in enumerate(rows, start=1):
            for name, table in (
                self._of_fields(row, _joined(path, "*")) if any(map(_holds_many, row.values())) else ()
            ):
                named = any(PERSON.fullmatch(tidy(label)) for label in table)
                inner.setdefault(name, []).append(table if named else table.assign(**{RECORD: number}))
        yield from ((name, pd.concat(tables)) for name, tables in inner.items())


def table_in(file: str, content: Any, options: ReadOptions) -> RawTable:
    tables = {}
    for path, table in Walk(file, options).tables(content, ""):
        if table.size:
            tables[path or TOP] = table
        if not path and not options.variable and isinstance(content, list) and _is_whole(table, options):
            break  # what lies within the trials, such as a pointer's track, may be far larger
    if not tables:
        raise InputError(f"{file} holds no table: no list of records, matrix, or vectors of one length.")
    chosen = _chosen(file, tables, options)
    table = pd.concat(_named(tables[name], options).assign(**fields) for name, fields in chosen.items())
    raw = read_frame(
        table.reset_index(drop=True), options.model_copy(update={"header": None}), file, first_row=1
    )
    raw.within = next(iter(chosen))
    if others := sum(
        not any(name == other or _is_within(name, other) for name in chosen) for other in tables
    ):
        raw.set_aside["other variables"] = others
    return raw


def _chosen(file: str, tables: Mapping[str, pd.DataFrame], options: ReadOptions) -> dict[str, dict[str, str]]:
    """The tables to read, each with the values that a pattern takes from its name."""
    if (wanted := options.variable) is None or wanted in tables:
        return {wanted or _likeliest(file, tables, options): {}}
    matching = {name: fields for name in tables if (fields := matched(wanted, name)) and name != TOP}
    if not matching:
        raise InputError(f"{file}: {unknown('variable', wanted, tables)}")
    return matching


def _named(table: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    """A header names a matrix's own columns, which may run either way."""
    numbered = np.array([isinstance(label, int) for label in table])
    if options.header is None:
        return table.rename(columns=lambda label: f"column_{label + 1}" if isinstance(label, int) else label)
    own: pd.DataFrame = table.loc[:, numbered | ~numbered.any()]
    own = own.T if own.shape[1] != len(options.header) == len(own) else own
    if own.shape[1] != len(options.header):
        raise InputError(
            f"--header has {len(options.header)} names for a table of {len(own):,} × {own.shape[1]}."
        )
    around: pd.DataFrame = table.loc[:, ~numbered & numbered.any()].drop(
        columns=list(options.header), errors="ignore"
    )
    around = around if len(around) == len(own) else around.iloc[[0] * len(own)]
    return pd.concat(
        [own.set_axis(options.header, axis="columns"), around.set_axis(own.index)], axis="columns"
    )


def _is_whole(table: pd.DataFrame, options: ReadOptions) -> bool:
    names = known_names(_plain_columns(table), options)
    roles = [*names, *options.columns, *options.compute]
    return options.wanted <= names and bool(of_kind(roles, "stim") and answer_columns(roles))


def _plain_columns(table: pd.DataFrame) -> list[str]:
    """Name the columns that do not hold a vector in each cell."""
    mixed = table.select_dtypes(exclude=["number", "bool", "str"])
    firsts = {name: cells.dropna().iloc[0] for name, cells in mixed.items() if cells.notna().any()}
    return [str(name) for name in table if not _holds_many(firsts.get(name))]


def _likeliest(file: str, tables: Mapping[str, pd.DataFrame], options: ReadOptions) -> str:
    """The one with most of the wanted columns. A table within another inherits its columns, and gives way."""

    def merit(name: str, table: pd.DataFrame) -> int:
        if options.header is not None:
            return len(options.header) in (len(table), sum(isinstance(label, int) for label in table))
        own = _plain_columns(table)
        return len(known_names(own, options) | options.wanted & {tidy(f"{name}.{label}") for label in own})

    merits = {name: merit(name, table) for name, table in tables.items()}
    best = [name for name in tables if merits[name] == max(merits.values())]
    if max(merits.values()):
        best = [name for name in best if not any(_is_within(name, other) for other in best)]
    if len(best) > 1:
        sizes = (f'"{name}" ({len(tables[name]):,} × {tables[name].shape[1]})' for name in best)
        raise InputError(
            f"{file} holds several tables: {listed(sizes, 12)}. Choose one with --variable. If each is"
            " a person's,"
            f' give --variable "{_shared_field(best[-2:])}{{participant}}".'
        )
    return best[0]


def _is_within(name: str, other: str) -> bool:
    return name != other and (other == TOP or name.startswith(f"{other}."))


def _joined(path: str, name: str) -> str:
    return f"{path}.{name}".strip(".")


def _flat(record: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if not isinstance(value, dict):
            yield f"{prefix}{name}", value
        elif (
            len(value) > 1 and next(iter(value)) == "0" and all(map(str.isdecimal, value))
        ):  # as pandas writes a column
            yield f"{prefix}{name}", list(value.values())
        else:
            yield from _flat(value, f"{prefix}{name}.")


def _of_matrix(cells: pd.DataFrame) -> pd.DataFrame:
    """A first row of words is a header."""
    if cells.size and all(isinstance(cell, str) for cell in cells.iloc[0]):
        return cells.iloc[1:].set_axis(list(cells.iloc[0]), axis="columns").infer_objects()
    return cells.infer_objects()


def _shared_field(names: list[str]) -> str:
    """The dotted path with which they all begin."""
    levels = zip(*(name.split(".")[:-1] for name in names), strict=False)
    return "".join(f"{parts[0]}." for parts in takewhile(lambda parts: len(set(parts)) == 1, levels))


def _holds_many(cell: Any) -> bool:
    return isinstance(cell, CONTAINERS) and (len(cell) > 1 or any(isinstance(each, dict) for each in cell))
