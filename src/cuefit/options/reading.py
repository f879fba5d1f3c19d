"""The reading options of the command line, declared once for every command that takes trial files."""

from cuefit.options.groups import Flag, Flags


def _commas(text: str) -> list[str]:
    return [part.strip() for part in text.split(",")]


def _pairs(texts: list[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts:
        key, equals, value = (part.strip() for part in text.partition("="))
        if not equals:
            raise ValueError(f'"{text}" has no "="')
        if pairs.setdefault(key, value) != value:
            raise ValueError(f'"{key}" is given twice')
    return pairs


def _mappings(texts: list[str]) -> dict[str, dict[str, str]]:
    pairs: dict[str, list[str]] = {}
    for text in texts:
        column, colon, mapping = text.partition(":")
        if not colon:
            raise ValueError(f'"{text}" names no column')
        pairs.setdefault(column.strip(), []).extend(_commas(mapping))
    return {column: _pairs(mapping) for column, mapping in pairs.items()}


def _levels(text: str) -> list[float]:
    try:
        return [] if text == "continuous" else [float(level) for level in _commas(text)]
    except ValueError:
        raise ValueError(f'"{text}" is not a list of numbers') from None


class Reading(Flags):
    """The reading options that were typed, as `read_trials` takes them."""

    TABLE = (
        Flag(
            "--column",
            "NAME=YOURS",
            "Give a column cuefit's name, as in stim_visual=VisPos.",
            list[str],
            _pairs,
            field="columns",
        ),
        Flag("--header", "NAME,NAME,...", "Column names for a file that has none.", str, _commas),
        Flag(
            "--compute",
            "NAME=FORMULA",
            "Make a column from others, as in stim_visual=angle-90.",
            list[str],
            _pairs,
        ),
        Flag("--from-path", "PATTERN", "Take columns from the path, as in {participant}_block{block}."),
        Flag("--participant-from", "COLUMN,...", "The columns that together name a person.", str, _commas),
        Flag(
            "--wide",
            "NAME=PATTERN",
            "A trial from each matching column, as in same=yes_{stim_delay}.",
            list[str],
            _pairs,
        ),
        Flag("--previous", "COLUMN", "Add previous_COLUMN, its value on the trial before.", list[str]),
        Flag("--answers-below", None, "Each answer is on a row below its stimulus.", bool),
        Flag("--as-is", "COLUMN", "Confirm a column that is refused because it looks misread.", list[str]),
        Flag("--absent", "NUMBER", "The stimulus value that means no stimulus, such as 0.", float),
        Flag("--period", "NUMBER", "A whole turn, such as 360, if the stimuli are angles.", float),
        Flag(
            "--range", "LO HI", "The range of possible reports.", tuple[float, float], field="response_range"
        ),
        Flag("--levels", "0,1,2,...", 'The possible reports, or "continuous".', str, _levels),
        Flag("--ratings", "LO HI", "The ends of the rating scale, if not -3 3.", tuple[int, int]),
        Flag(
            "--confidence",
            "[ANSWER=]COLUMN",
            "Score this column as the confidence in same or side.",
            list[str],
        ),
        Flag("--missing", "WORD", "A word or code that means no value, such as timeout.", list[str]),
        Flag(
            "--values",
            "COLUMN:OLD=NEW,...",
            "Translate words or key codes, as in same:f=1,j=0.",
            list[str],
            _mappings,
        ),
        Flag("--where", "RULE", 'Keep only the rows that pass, as in phase=main or "rt<3".', list[str]),
        Flag("--drop", "COLUMN", "Leave a column out.", list[str]),
        Flag("--response-column", "COLUMN", "The one column with the answers to all tasks."),
        Flag("--task-column", "COLUMN", 'The column that says what was asked, if not "task".'),
        Flag(
            "--task",
            "VALUE=ANSWER",
            "What a task asks for, as in A=resp_auditory.",
            list[str],
            _pairs,
            field="tasks",
        ),
        Flag("--yes-column", "COLUMN", 'The column that counts "yes" answers.'),
        Flag("--total-column", "COLUMN", "The column with the number of trials they are out of."),
        Flag("--counted-answer", "ANSWER", 'The answer that is counted, if not "same".'),
        Flag("--sheet", "NAME", "The sheet of a workbook."),
        Flag("--variable", "NAME", "The table to read, in a MATLAB or JSON file that has several."),
        Flag("--decimal", "MARK", 'The decimal mark, "." or ",", where a file leaves it in doubt.'),
        Flag("--encoding", "NAME", "The encoding of text that is not UTF-8, such as cp1252."),
        Flag("--short-rows", "pad|drop", "What to do with rows that have too few cells."),
        Flag("--uneven-files", None, "Read a column that some files lack as empty there.", bool),
    )


FLAGS = {flag.key: flag for flag in Reading.TABLE}
