"""The reading options of the command line, declared once for every command that takes trial files."""

from collections.abc import Callable
from dataclasses import dataclass
from inspect import Parameter, Signature
from typing import Annotated, Any

import typer

from cuefit.errors import InputError
from cuefit.options.groups import OptionGroup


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


@dataclass(frozen=True)
class Flag:
    name: str
    form: str | None
    help: str
    type: Any = str
    parse: Callable[[Any], Any] = lambda given: given

    def parameter(self, name: str) -> Parameter:
        option = typer.Option(self.name, metavar=self.form, help=self.help)
        annotation = Annotated[self.type | None, option]  # type: ignore[name-defined]
        return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


# By the field of `ReadOptions` that each one sets.
FLAGS = {
    "columns": Flag(
        "--column", "NAME=YOURS", "Give a column cuefit's name, as in stim_visual=VisPos.", list[str], _pairs
    ),
    "header": Flag("--header", "NAME,NAME,...", "Column names for a file that has none.", str, _commas),
    "compute": Flag(
        "--compute",
        "NAME=FORMULA",
        "Make a column from others, as in stim_visual=angle-90.",
        list[str],
        _pairs,
    ),
    "from_path": Flag(
        "--from-path", "PATTERN", "Take columns from the path, as in {participant}_block{block}."
    ),
    "participant_from": Flag(
        "--participant-from", "COLUMN,...", "The columns that together name a person.", str, _commas
    ),
    "wide": Flag(
        "--wide",
        "NAME=PATTERN",
        "A trial from each matching column, as in same=yes_{stim_delay}.",
        list[str],
        _pairs,
    ),
    "previous": Flag(
        "--previous", "COLUMN", "Add previous_COLUMN, its value on the trial before.", list[str]
    ),
    "answers_below": Flag("--answers-below", None, "Each answer is on a row below its stimulus.", bool),
    "as_is": Flag(
        "--as-is", "COLUMN", "Confirm a column that is refused because it looks misread.", list[str]
    ),
    "absent": Flag("--absent", "NUMBER", "The stimulus value that means no stimulus, such as 0.", float),
    "period": Flag("--period", "NUMBER", "A whole turn, such as 360, if the stimuli are angles.", float),
    "response_range": Flag("--range", "LO HI", "The range of possible reports.", tuple[float, float]),
    "levels": Flag("--levels", "0,1,2,...", 'The possible reports, or "continuous".', str, _levels),
    "ratings": Flag("--ratings", "LO HI", "The ends of the rating scale, if not -3 3.", tuple[int, int]),
    "missing": Flag("--missing", "WORD", "A word or code that means no value, such as timeout.", list[str]),
    "values": Flag(
        "--values",
        "COLUMN:OLD=NEW,...",
        "Translate words or key codes, as in same:f=1,j=0.",
        list[str],
        _mappings,
    ),
    "where": Flag("--where", "RULE", 'Keep only the rows that pass, as in phase=main or "rt<3".', list[str]),
    "drop": Flag("--drop", "COLUMN", "Leave a column out.", list[str]),
    "response_column": Flag("--response-column", "COLUMN", "The one column with the answers to all tasks."),
    "task_column": Flag("--task-column", "COLUMN", 'The column that says what was asked, if not "task".'),
    "tasks": Flag(
        "--task", "VALUE=ANSWER", "What a task asks for, as in A=resp_auditory.", list[str], _pairs
    ),
    "yes_column": Flag("--yes-column", "COLUMN", 'The column that counts "yes" answers.'),
    "total_column": Flag("--total-column", "COLUMN", "The column with the number of trials they are out of."),
    "counted_answer": Flag("--counted-answer", "ANSWER", 'The answer that is counted, if not "same".'),
    "sheet": Flag("--sheet", "NAME", "The sheet of a workbook."),
    "variable": Flag("--variable", "NAME", "The table to read, in a MATLAB or JSON file that has several."),
    "decimal": Flag("--decimal", "MARK", 'The decimal mark, "." or ",", where a file leaves it in doubt.'),
    "encoding": Flag("--encoding", "NAME", "The encoding of text that is not UTF-8, such as cp1252."),
    "short_rows": Flag("--short-rows", "pad|drop", "What to do with rows that have too few cells."),
    "uneven_files": Flag("--uneven-files", None, "Read a column that some files lack as empty there.", bool),
}


class Reading(dict[str, Any], OptionGroup):
    """Only the options that were typed, as `read_trials` takes them, so that they can join a config's."""

    __signature__ = Signature([flag.parameter(field) for field, flag in FLAGS.items()])

    def __init__(self, **given: Any) -> None:
        for field, flag in FLAGS.items():
            try:
                if given[field] is not None:
                    self[field] = flag.parse(given[field])
            except ValueError as error:
                raise InputError(f"{flag.name}: {error}. Write {flag.name} {flag.form}.") from None
