"""Every table in nested data: lists of records, vectors of one length, and matrices."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np
import pandas as pd

from cuefit.errors import InputError
from cuefit.trials.header import known_names
from cuefit.trials.limits import check_limit
from cuefit.trials.names import PERSON, tidy
from cuefit.trials.options import ReadOptions
from cuefit.wording import listed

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
        """Those of one length make a table, and so do those of them that share a field."""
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
            owner = shared_field(list(names))
            taken.add(name := names[0] if owner in taken else owner)
            yield _joined(path, name), pd.DataFrame({key.removeprefix(owner): vectors[key] for key in names})

    def _of_records(self, records: list[dict[str, Any]], path: str) -> Tables:
        """Each record is a row. It may also hold tables of its own, as a participant holds their trials."""
        rows = [dict(_flat(record)) for record in records]
        check_limit(self.file, len(rows) * len(set().union(*rows)), "cells")
        yield path, pd.DataFrame(rows)
        if lists := {name for row in rows for name, value in row.items() if holds_many(value)}:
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
                self._of_fields(row, _joined(path, "*")) if any(map(holds_many, row.values())) else ()
            ):
                named = any(PERSON.fullmatch(tidy(label)) for label in table)
                inner.setdefault(name, []).append(table if named else table.assign(**{RECORD: number}))
        yield from ((name, pd.concat(tables)) for name, tables in inner.items())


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


def shared_field(names: list[str]) -> str:
    """The dotted path with which they all begin."""
    levels = zip(*(name.split(".")[:-1] for name in names), strict=False)
    return "".join(f"{parts[0]}." for parts in takewhile(lambda parts: len(set(parts)) == 1, levels))


def holds_many(cell: Any) -> bool:
    return isinstance(cell, CONTAINERS) and (len(cell) > 1 or any(isinstance(each, dict) for each in cell))
