"""Finding the table in rows of text: its header below any title, and the rows that are not trials."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from cuefit.errors import InputError
from cuefit.trials.limits import LIMITS
from cuefit.trials.names import ROTATION, kind_of, of_kind, tidy
from cuefit.trials.options import ReadOptions
from cuefit.trials.patterns import matched
from cuefit.trials.spelling import TYPED, is_blank, is_number
from cuefit.wording import plural

HEAD_ROWS = 200  # the header and the decimal mark are looked for in these
_COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?])")  # #N/A and #DIV/0! are a spreadsheet's errors
_COUNTER = re.compile(r"trial|index|row|count|num|^(n|nr|no|i|t)$", re.IGNORECASE)
FOOTERS = ("extrainfo", "end of file")  # with which PsychoPy and Gorilla begin theirs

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
        """The score by which a separator is chosen."""
        return self.known, min(self.width, len(self.names)) > 1, self.width == len(self.names)


def find_header(head: list[Row], options: ReadOptions) -> Header:
    """The row with the most known names. With none, the first full row, so that a message can list it."""
    widths = Counter(len(row) for row in head if any(row) and not _is_comment(row))
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    if options.header is not None:
        body = next((at for at, row in enumerate(head) if _holds_values(row, options)), 0)
        above = Counter("title or header rows" for row in head[:body] if any(row) and not _is_comment(row))
        return Header(list(options.header), body, 0, width, above)
    wanted = options.wanted

    def merit(row: Row) -> tuple[bool, int, bool, int]:
        known = known_names(row, options)
        if not known and _holds_values(row, options):
            return False, 0, True, 0
        # A trial's cells may look like names too ("same", "stim_3.png"), but they stand among numbers.
        names_stimuli = bool(of_kind(known, "stim") or known & {*wanted, ROTATION}) and not _numbers_in(row)
        # Rows of types, which E-Prime puts above the names, repeat their words.
        return names_stimuli, len(known), not _is_comment(row), min(len({*row} - {""}), width)

    merits = [merit(row[: LIMITS["columns"]]) for row in head]
    if not merits:
        return Header([], 0, 0, 0)
    at = merits.index(max(merits))
    if not merits[at][1] and merits[at][3] < width / 2:  # no row has names, so the first trial is shown
        at = next((at for at, row in enumerate(head) if _holds_values(row, options)), at)
    names = [cell.strip() for cell in head[at]]
    if names[:1] == ["#"] and len(names) == width + 1:  # NumPy's savetxt writes "# a b c"
        del names[0]
    # A title has words. Rows of numbers may be an earlier table, so their loss is not left unsaid.
    above = Counter("rows of numbers above the header" for row in head[:at] if _numbers_in(row) > 1)
    return Header(names, at + 1, merits[at][1], width, above)


def known_names(cells: Iterable[str], options: ReadOptions) -> set[str]:
    """Give the cells that are cuefit's names for columns, or that the options ask for."""
    names = {cell: tidy(cell) for cell in cells}
    # A cell with a separator in it is a line that was split at the wrong character.
    whole = {name for cell, name in names.items() if not re.search(r"[,;|\t]", cell)}
    own = {name for name in whole if kind_of(name) != "condition" or name in (ROTATION, "reach")}
    wide = {
        name for cell, name in names.items() if any(matched(each, cell) for each in options.wide.values())
    }
    return own | wide | options.wanted & {*names.values()}


def with_row_names(file: str, header: Header, rows: list[Row], options: ReadOptions) -> Header:
    """R's write.table numbers the rows in a first column, and gives that no name."""
    rows, names = [row for row in rows if any(row)], header.names
    if options.header is not None or len(rows) < 3 or {*map(len, rows)} != {len(names) + 1}:
        return header
    first, second = (_rises([row[at] for row in rows]) for at in (0, 1))
    if not first or (_COUNTER.search(names[0]) and not second):
        return header
    if not any(row[-1] for row in rows):
        raise InputError(
            f"{file}: each row has one cell more than the header, and ends with an empty one. If its first is"
            f' a row name, as R writes, add --header "row,{",".join(names)}". If it only ends with a'
            f' separator, add --header "{",".join(names)}".'
        )
    return replace(header, names=["row", *names] if "row" not in names else ["row name", *names])


def _rises(cells: list[str]) -> bool:
    return all(map(str.isdecimal, cells)) and all(a < b for a, b in pairwise(map(int, cells)))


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
    lower = [name.lower() for name in names]
    named = max((at + 1 for at, name in enumerate(names) if name), default=0)
    trials, hashed, others, labels = [], [], Counter[str](), {*lower} - {""}
    in_footer = False
    spelt = {case(name) for name in names if name for case in (str, str.lower, str.upper, str.title)}
    for number, row in enumerate(rows, header.body + 1):
        if len(row) == width and "#" not in row[0] and row[-1] and row[0] not in spelt:
            trials.append(number)
        elif not "".join(row).strip():
            continue
        elif (cells := [cell.lower() for cell in row]) == lower:
            others["repeated header rows"] += 1
        elif len(labels.intersection(cells)) > max(1, len(labels) / 2):
            raise InputError(
                f"{file}, row {number}: this is a second header, whose columns differ from the first's. Give"
                " the parts as separate files, and their columns are matched by name."
            )
        elif cells[0] in FOOTERS and not any(row[1:]):
            others["rows of the footer"] += 1
            in_footer = True
        elif in_footer and not any(row[2:]):
            others["rows of the footer"] += 1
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
