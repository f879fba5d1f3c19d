"""Everything that a user can say about how their files are laid out."""

import re
from collections.abc import Mapping
from functools import cached_property
from math import isclose
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    field_validator,
    model_validator,
)

from cuefit.formula import parse
from cuefit.tasks import task_of
from cuefit.trials.names import PERSON, tidy
from cuefit.trials.patterns import check_pattern

RULE = re.compile(r"\A\s*([^=!<>]*[^=!<>\s])\s*(==|!=|<=|>=|=|<|>)([^=!<>]*)\Z")
DOTTED = re.compile(r"""('[^']*'|"[^"]*")|\b[^\W\d]\w*(\.\w+)+""")  # or a word in quotes, to skip it
MOST_RATINGS = 21


def _listed(given: Any) -> Any:
    return [given] if isinstance(given, str | int | float) else given


def _formula(text: str) -> str:
    """A nested field, such as pointer.x, gets the name that its column has once tidied."""
    return parse(DOTTED.sub(lambda match: match[1] or match[0].replace(".", "_"), text)).text


Ends = tuple[FiniteFloat, FiniteFloat]
Words = Annotated[tuple[str, ...], BeforeValidator(_listed)]
Pattern = Annotated[str, AfterValidator(check_pattern)]


class ReadOptions(BaseModel):
    """The options of `read_trials`, and the `[read]` table of a config file. See docs/trials.md."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    # From a file to cells
    header: Words | None = None
    sheet: str | None = None
    variable: Pattern | None = None
    encoding: str | None = None  # None: UTF-8, or what a byte order mark says
    decimal: Literal[".", ","] | None = None
    short_rows: Literal["refuse", "pad", "drop"] = "refuse"
    uneven_files: bool = False

    # Columns that the file does not have
    from_path: Pattern | None = None
    participant_from: Words = ()
    wide: dict[str, Pattern] = {}
    compute: dict[str, Annotated[str, AfterValidator(_formula)]] = {}
    previous: Words = ()

    UNWRAPS: ClassVar[bool] = True  # whether angles are moved by whole turns

    # From cells to the trial table
    where: Words = ()
    columns: dict[str, str] = {}
    drop: Words = ()
    values: dict[str, dict[str, str]] = {}
    missing: Words = ()
    absent: FiniteFloat | None = None
    period: Annotated[FiniteFloat, Field(ge=0)] | None = None  # of angles; 0: the values lie on a line
    answers_below: bool = False
    as_is: Words = ()  # columns that look misread, and are not

    # One column for the answers to several tasks
    response_column: str | None = None
    task_column: str = "task"
    tasks: dict[str, str] = {}

    # Counts of "yes" out of a total
    yes_column: str | None = None
    total_column: str | None = None
    counted_answer: str = "same"

    # Which reports were possible
    response_range: Ends | dict[str, Ends] | None = None
    levels: tuple[FiniteFloat, ...] | None = None  # None: judge from the reports; empty: continuous
    ratings: tuple[int, int] | None = None
    confidence: Words = ()  # columns, each perhaps as ANSWER=COLUMN, that say how sure an answer is

    def source_of(self, name: str) -> str:
        """The file's name for a column that the user may have called by cuefit's name."""
        return self.columns.get(tidy(name), name)

    @cached_property
    def wanted(self) -> set[str]:
        """The file's columns that the options take stimuli, answers and the like from."""
        read = (name.partition("==")[0] for text in self.compute.values() for name in parse(text).names)
        sources = [*self.columns.values(), *(self.source_of(name) for name in read if "(" not in name)]
        return set(map(tidy, sources)) - {"", *self.compute}

    def makes(self, name: str) -> bool:
        """Whether the user has given some column this name."""
        return name in {*self.columns, *self.compute, *self.wide, *map(tidy, self.tasks.values())}

    def confirms(self, name: str) -> bool:
        return not {name, tidy(self.source_of(name))}.isdisjoint(map(tidy, self.as_is))

    @property
    def participant_sources(self) -> set[str]:
        """The file's columns that the participant is taken from."""
        return set(map(tidy, [self.source_of("participant"), *self.participant_from]))

    def names_people(self, column: str) -> bool:
        return bool(PERSON.fullmatch(tidy(column))) or tidy(column) in self.participant_sources

    @property
    def impersonal(self) -> dict[str, Any]:
        """The stated options, as plain data, less those that name participants or a user's folders."""
        rest = {
            "where": tuple(rule for rule in self.where if not self.names_people(RULE.split(rule)[1])),
            "values": {column: each for column, each in self.values.items() if not self.names_people(column)},
            "from_path": self.from_path and re.sub(r"^[^{*]*[/\\]", "*/", self.from_path),
        }
        return self.model_copy(update=rest).model_dump(mode="json", exclude_defaults=True)

    def and_then(self, later: Mapping[str, Any]) -> dict[str, Any]:
        """The stated options with `later` ones. Rules and mappings add up, and any other is replaced."""
        options = self.model_dump(exclude_unset=True) | dict(later)
        for name in later.keys() & {"where", "drop", "missing", "previous", "as_is"}:
            options[name] = tuple(dict.fromkeys([*getattr(self, name), *_listed(later[name])]))
        for key in later.keys() & {"columns", "compute", "wide"}:
            typed = set(map(tidy, later[key]))
            options[key] = {
                name: old for name, old in getattr(self, key).items() if name not in typed
            } | later[key]
        if "tasks" in later:
            options["tasks"] = self.tasks | later["tasks"]
        if "values" in later:
            options["values"] = {}
            for column, mapping in [*self.values.items(), *later["values"].items()]:
                options["values"].setdefault(tidy(column), {}).update(mapping)
        return options

    @field_validator("values", mode="before")
    @classmethod
    def _spell_out(cls, values: Any) -> Any:
        """Python and TOML users write True and None, where a file has text."""
        if not isinstance(values, Mapping) or not all(isinstance(m, Mapping) for m in values.values()):
            return values
        return {
            column: {str(old): "" if new is None else str(new) for old, new in mapping.items()}
            for column, mapping in values.items()
        }

    @field_validator("columns", "compute", "wide")
    @classmethod
    def _tidy_targets(cls, columns: dict[str, str]) -> dict[str, str]:
        tidied = {tidy(target): source for target, source in columns.items()}
        if "" in tidied or len(tidied) < len(columns):
            raise ValueError("each new name must be given once, as in stim_visual=VisPos")
        return tidied

    @field_validator("where")
    @classmethod
    def _are_rules(cls, rules: tuple[str, ...]) -> tuple[str, ...]:
        for rule in rules:
            if not RULE.fullmatch(rule):
                raise ValueError(f'"{rule}" is not one comparison, such as phase=main, block!=1,2 or rt<3')
        return rules

    @field_validator("counted_answer")
    @classmethod
    def _is_binary(cls, name: str) -> str:
        if not (task := task_of(tidy(name))) or len(task.answers) != 2:
            raise ValueError("it must have two possible answers, as same, side_<cue> and chose_test have")
        return tidy(name)

    @field_validator("response_range")
    @classmethod
    def _rises(cls, ends: Ends | dict[str, Ends] | None) -> Ends | dict[str, Ends] | None:
        if ends and any(low >= high for low, high in (ends.values() if isinstance(ends, dict) else [ends])):
            raise ValueError("the low end must come first, and be below the high end")
        return ends

    @field_validator("levels")
    @classmethod
    def _differ(cls, levels: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if levels and len(set(levels)) < max(len(levels), 2):
            raise ValueError("give two or more levels, each once")
        return levels and tuple(sorted(levels))

    @field_validator("ratings")
    @classmethod
    def _span_a_scale(cls, ends: tuple[int, int] | None) -> tuple[int, int] | None:
        if ends and not 0 < ends[1] - ends[0] < MOST_RATINGS:
            raise ValueError(
                f"give the lowest and the highest of 2 to {MOST_RATINGS} ratings; bin a finer scale"
            )
        return ends

    def _is_a_turn(self, ends: Ends | dict[str, Ends]) -> bool:
        return isinstance(ends, tuple) and isclose(ends[1] - ends[0], self.period or 0, rel_tol=1e-4)

    @model_validator(mode="after")
    def _come_together(self) -> Self:
        if (self.yes_column is None) != (self.total_column is None):
            raise ValueError("counts need both yes_column and total_column")
        made = {*self.compute, *self.wide, *(["participant"] if self.participant_from else [])}
        for name in self.columns.keys() & made:
            raise ValueError(f'"{name}" is both renamed and made by another option. Keep one')
        if self.period and self.response_range and not self._is_a_turn(self.response_range):
            raise ValueError("with a period, reports may lie anywhere on the turn, so leave out their range")
        if self.period and self.levels and self.levels[-1] - self.levels[0] >= self.period:
            raise ValueError("with a period, the levels must lie within one turn, and none be given twice")
        if self.response_column is None and (self.tasks or self.task_column != "task"):
            raise ValueError("tasks need response_column, the column that holds their answers")
        return self
