"""Results as tidy tables in Jupyter."""

from cuefit.report import group
from cuefit.report.blocks import Block, Fold, Table, fragment
from cuefit.report.document import KINDS, Report
from cuefit.report.fit import estimate_blocks, overview, warning_table
from cuefit.results.fits import FitsData
from cuefit.results.stored import Stored

MOST_ROWS = 30


def result_html(result: Stored) -> str:
    return _fits_html(result) if isinstance(result, FitsData) else _tables_html(result)


def _fits_html(fits: FitsData) -> str:
    best = group.by_model(fits.records, fits.ranking["model"])[0]
    shown = best[:MOST_ROWS]
    tables = [*estimate_blocks(shown), warning_table(fits, shown)]
    return fragment([*overview(fits), *tables, _rest(len(best), "participants", ".table")])


def _tables_html(result: Stored) -> str:
    reported = isinstance(result, tuple(KINDS))
    blocks: list[Block] = list(Report(result).sections["Conclusion"]) if reported else []
    for at, (name, table) in enumerate(result.tables.items()):
        rows = [Table.of("", table.head(MOST_ROWS)), _rest(len(table), "rows", f'.tables["{name}"]')]
        blocks.append(Fold(name, rows, open=at == 0))  # type: ignore[arg-type]
    return fragment([*blocks, *result.failures[:MOST_ROWS]])


def _rest(total: int, noun: str, attribute: str) -> str:
    return f"These are the first {MOST_ROWS} of {total:,} {noun}. {attribute} has them all." * (
        total > MOST_ROWS
    )
