"""Finding the table in rows of text: its header below any title, and the rows that are not trials."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from cuefit.errors import InputError
from cuefit.trials.limits import LIMITS
from cuefit.trials.names import ROTATION, kind_of, of_kind, tidy
from cuefit.trials.options import ReadOptions
from cuefit.trials.spelling import TYPED, is_blank, is_number
from cuefit.wording import plural

HEAD_ROWS = 200  # the header and the decimal mark are looked for in these
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")  # #N/A and #DIV/0! are a spreadsheet's errors

Row = Sequence[str]


@dataclass(frozen=True)
class Header:
    names: list[str]
    body: int  # how many rows lie above the first trial
    known: int  # how many of the names cuefit or the options know
    width: int  # of most rows
    set_aside: Counter[str] = field(default_factory=Counter)

    @property
    def merit(self) -> tuple[int, bool, bool]:
        """For choosing between separators."""
        return self.known, min(self.width, len(self.names)) > 1, self.width == len(self.names)


def find_header(head: list[Row], options: ReadOptions) -> Header:
    """The row with the most known names. With none, the first full row, so that a message can list it."""
    widths = Counter(len(row) for row in head if any(row) and not _is_comment(row))
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    if options.header is not None:
        body = next((at for at, row in enumerate(head) if _holds_values(row, options)), 0)
        above = Counter("title or header rows" for row in head[:body] if any(row) and not _is_comment(row))
        return Header(list(options.header), body, 0, width, above)
    wanted = {tidy(name) for name in options.columns.values()} - {""}

    def merit(row: Row) -> tuple[bool, int, bool, int]:
        # A cell with a separator in it is a line that was split at the wrong character.
        whole = {tidy(cell) for cell in row if not re.search(r"[,;|\t]", cell)}
        known = {
            name for name in whole if kind_of(name) != "condition" or name in (ROTATION, "reach")
        } | wanted & set(map(tidy, row))
        if not known and _holds_values(row, options):
            return False, 0, True, width
        # A trial's cells may look like names too ("same", "stim_3.png"), but they stand among numbers.
        names_stimuli = bool(of_kind(known, "stim") or known & {*wanted, ROTATION}) and not _numbers_in(row)
        return names_stimuli, len(known), not _is_comment(row), min(sum(map(bool, row)), width)

    merits = [merit(row[: LIMITS["columns"]]) for row in head]
    if not merits:
        return Header([], 0, 0, 0)
    at = merits.index(max(merits))
    names = [cell.strip() for cell in head[at]]
    if names[:1] == ["#"] and len(names) == width + 1:  # NumPy's savetxt writes "# a b c"
        del names[0]
    # A title has words. Rows of numbers may be an earlier table, so their loss is not left unsaid.
    above = Counter("rows of numbers above the header" for row in head[:at] if _numbers_in(row) > 1)
    return Header(names, at + 1, merits[at][1], width, above)


def _numbers_in(row: Row) -> int:
    return 0 if _is_comment(row) else sum(map(is_number, row))


def _is_comment(row: Row) -> bool:
    return bool(row and _COMMENT.match(row[0]))


def _holds_values(row: Row, options: ReadOptions) -> bool:
    if _is_comment(row):
        return False
    if len(row) > 3 and list(row) == list(map(str, range(len(row)))):  # the header pandas makes up
        return False
    words = {TYPED.key(word) for words in (options.missing, *options.values.values()) for word in words}
    return any(is_blank(cell) or is_number(cell) or TYPED.key(cell) in words for cell in row if cell)


def trial_rows(
    file: str, rows: Iterable[Row], header: Header, options: ReadOptions
) -> tuple[np.ndarray, Counter[str]]:
    """The numbers of the trials among the `rows` below the header, and a count of the others."""
    names, width = header.names, len(header.names)
    named = max((at + 1 for at, name in enumerate(names) if name), default=0)
    trials, hashed, others = [], [], Counter[str]()
    for number, row in enumerate(rows, header.body + 1):
        if len(row) == width and "#" not in row[0] and any(row) and row != names:
            trials.append(number)
        elif not "".join(row).strip():
            continue
        elif row == names:
            others["repeated header rows"] += 1
        elif _is_comment(row):
            if len(row) == width and any(row[1:]):
                hashed.append(number)
        elif len(row) < named and options.short_rows == "drop":
            others["short rows"] += 1
        elif any(row[width:]) or (len(row) < named and options.short_rows == "refuse"):
            raise _ragged(f"{file}, row {number}", len(row), width, options)
        else:
            trials.append(number)
    if not trials:  # a "#" on every row is part of the data, as in participant "#1"
        return np.array(hashed, int), others
    return np.array(trials), others + Counter({"rows commented out with #": len(hashed)})


def _ragged(place: str, cells: int, width: int, options: ReadOptions) -> InputError:
    if cells < width:
        remedy = (
            "The file may be cut short. Leave such rows out with --short-rows drop, "
            "or read their last cells as empty with --short-rows pad."
        )
    else:
        remedy = "A cell that holds the separator, such as a decimal comma, must be in double quotes."
    if options.header is not None:
        remedy = f"--header needs one name for each column. {remedy}"
    return InputError(f"{place}: {plural(cells, 'cell')} for {plural(width, 'column')}. {remedy}")
