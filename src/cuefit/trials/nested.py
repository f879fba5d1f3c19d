"""Choosing the table of trials in nested data, as JSON and MATLAB hold them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from cuefit.errors import InputError, unknown
from cuefit.tasks import answer_columns
from cuefit.trials.frames import read_frame
from cuefit.trials.header import known_names
from cuefit.trials.names import of_kind, tidy
from cuefit.trials.options import ReadOptions
from cuefit.trials.patterns import matched
from cuefit.trials.raw import RawTable
from cuefit.trials.walk import Walk, holds_many, shared_field
from cuefit.wording import listed

TOP = "."  # the name of a table that is in no variable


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
    """Those that do not hold a vector in each cell."""
    mixed = table.select_dtypes(exclude=["number", "bool", "str"])
    firsts = {name: cells.dropna().iloc[0] for name, cells in mixed.items() if cells.notna().any()}
    return [str(name) for name in table if not holds_many(firsts.get(name))]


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
            f' give --variable "{shared_field(best[-2:])}{{participant}}".'
        )
    return best[0]


def _is_within(name: str, other: str) -> bool:
    return name != other and (other == TOP or name.startswith(f"{other}."))
