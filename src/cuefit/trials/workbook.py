"""Excel and OpenDocument workbooks."""

import re
from collections import Counter
from io import BytesIO
from itertools import chain
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import pandas as pd

from cuefit.errors import InputError, quoted, unknown
from cuefit.trials.header import HEAD_ROWS, find_header, trial_rows
from cuefit.trials.limits import check_limit
from cuefit.trials.options import ReadOptions
from cuefit.trials.raw import RawTable
from cuefit.trials.spelling import TYPED, Spelling

Sheet = list[list[object]]
ODS_ERROR = re.compile(rb"<table:table-cell [^>]*(?=>\s*<text:p>(?:#[A-Z/0]+[!?]|#N/A|Err:\d+)<)")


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
    from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetTypeEnum

    sheets, can_merge = {}, path.suffix.lower() != ".ods"
    try:
        with CalamineWorkbook.from_object(path if can_merge else _with_errors_as_text(path)) as workbook:
            tables = [each.name for each in workbook.sheets_metadata if each.typ == SheetTypeEnum.WorkSheet]
            if wanted is not None and wanted not in tables:
                raise InputError(f"{path}: {unknown('sheet', wanted, tables)}")
            for name in tables if wanted is None else [wanted]:
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=can_merge)
                check_limit(str(path), sheet.width, "columns")
                cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                rows: Sheet = [[c.value if isinstance(c, CellError) else c for c in row] for row in cells]
                for (top, left), (bottom, right) in (can_merge and sheet.merged_cell_ranges) or []:
                    for row in rows[top : bottom + 1]:  # a merged cell is stored in its corner alone
                        row[left : right + 1] = rows[top][left : left + 1] * len(row[left : right + 1])
                if rows:
                    sheets[name] = rows
    except (CalamineError, BadZipFile, KeyError) as error:
        raise InputError(
            f"{path} cannot be opened as a workbook ({error}). Save it again, or as CSV."
        ) from None
    return sheets


def _with_errors_as_text(path: Path) -> BytesIO:
    """An OpenDocument cell may show #DIV/0! and store the value 0, which is all that calamine would read."""
    with ZipFile(path) as old, ZipFile(copy := BytesIO(), "w") as new:
        for name in ("mimetype", "META-INF/manifest.xml", "content.xml"):
            check_limit(str(path), old.getinfo(name).file_size, "bytes")
            new.writestr(name, ODS_ERROR.sub(_as_text, old.read(name)))
    copy.seek(0)
    return copy


def _as_text(cell: re.Match[bytes]) -> bytes:
    return re.sub(rb' (office|calcext):[\w-]+="[^"]*"', b"", cell[0]) + b' office:value-type="string"'
