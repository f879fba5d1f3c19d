"""Excel and OpenDocument workbooks."""

from collections import Counter
from itertools import chain
from pathlib import Path

import pandas as pd

from cuefit.errors import InputError, quoted, unknown
from cuefit.trials.header import HEAD_ROWS, find_header, trial_rows
from cuefit.trials.limits import check_limit
from cuefit.trials.options import ReadOptions
from cuefit.trials.raw import RawTable
from cuefit.trials.spelling import TYPED, Spelling

Sheet = list[list[object]]


def read_workbook(path: Path, options: ReadOptions) -> RawTable:
    check_limit(str(path), path.stat().st_size, "bytes of workbook")
    sheets = _filled_sheets(path, options.sheet)
    headers = {
        name: find_header([list(map(TYPED.text, row)) for row in sheet[:HEAD_ROWS]], options)
        for name, sheet in sheets.items()
    }
    tables = [name for name, header in headers.items() if header.known > 1] or list(sheets)
    if not tables:
        raise InputError(f"{path} has no trials: there is nothing on the sheet.")
    if len(tables) > 1:
        raise InputError(f"{path} has several sheets: {quoted(tables)}. Choose one with --sheet.")
    header = headers[tables[0]]
    body = sheets[tables[0]][header.body :]
    spelling = Spelling.of(chain.from_iterable(body[:HEAD_ROWS]), options.decimal)
    rows = [list(map(spelling.text, row)) for row in body]
    numbers, set_aside = trial_rows(str(path), rows, header, options)
    cells = pd.DataFrame([rows[number - header.body - 1] for number in numbers], numbers, dtype="str")
    cells = cells.mask(cells == "")
    raw = RawTable.of(str(path), cells.reindex(columns=range(len(header.names))), header.names, spelling)
    raw.set_aside += set_aside + header.set_aside + Counter({"other sheets": len(sheets) - 1})
    return raw


def _filled_sheets(path: Path, wanted: str | None) -> dict[str, Sheet]:
    from python_calamine import CalamineError, CalamineWorkbook, CellError

    sheets, can_merge = {}, path.suffix.lower() != ".ods"
    try:
        with CalamineWorkbook.from_path(path) as workbook:
            if wanted is not None and wanted not in workbook.sheet_names:
                raise InputError(f"{path}: {unknown('sheet', wanted, workbook.sheet_names)}")
            for name in workbook.sheet_names if wanted is None else [wanted]:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=can_merge)
                check_limit(str(path), sheet.width, "columns")
                cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                rows: Sheet = [[c.value if isinstance(c, CellError) else c for c in row] for row in cells]
                for (top, left), (bottom, right) in (can_merge and sheet.merged_cell_ranges) or []:
                    for row in rows[top : bottom + 1]:  # a merged cell is stored in its corner alone
                        row[left : right + 1] = rows[top][left : left + 1] * len(row[left : right + 1])
                if rows:
                    sheets[name] = rows
    except CalamineError as error:
        raise InputError(
            f"{path} cannot be opened as a workbook ({error}). Save it again, or as CSV."
        ) from None
    return sheets
