"""Everything that a user can say about how their files are laid out."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    field_validator,
    model_validator,
)

from cuefit.trials.names import ANSWERS, kind_of, tidy

RULE = re.compile(r"\A\s*([^=!<>]*[^=!<>\s])\s*(==|!=|<=|>=|=|<|>)([^=!<>]*)\Z")

MOST_RATINGS = 21


def _listed(given: Any) -> Any:
    return [given] if isinstance(given, str | int | float) else given


Ends = tuple[FiniteFloat, FiniteFloat]
Words = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class ReadOptions(BaseModel):
    """The options of `read_trials`, and the `[read]` table of a config file. See docs/trials.md."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    # From a file to cells
    header: Words | None = None
    sheet: str | None = None
    encoding: str = "utf-8-sig"
    decimal: Literal[".", ","] | None = None
    short_rows: Literal["refuse", "pad", "drop"] = "refuse"
    uneven_files: bool = False

    # From cells to the trial table
    where: Words = ()
    columns: dict[str, str] = {}
    drop: Words = ()
    values: dict[str, dict[str, str]] = {}
    missing: Words = ()
    absent: FiniteFloat | None = None
    period: Annotated[FiniteFloat, Field(ge=0)] | None = None  # of angles; 0: the values lie on a line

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

    def source_of(self, name: str) -> str:
        """The file's name for a column that the user may have called by cuefit's name."""
        return self.columns.get(tidy(name), name)

    @property
    def impersonal(self) -> dict[str, Any]:
        """The stated options, as plain data, less those that name participants."""
        people = {"participant", tidy(self.source_of("participant"))}
        rest = {
            "where": tuple(rule for rule in self.where if tidy(RULE.split(rule)[1]) not in people),
            "values": {column: each for column, each in self.values.items() if tidy(column) not in people},
        }
        return self.model_copy(update=rest).model_dump(mode="json", exclude_defaults=True)

    def and_then(self, later: Mapping[str, Any]) -> dict[str, Any]:
        """The stated options with `later` ones. Rules and mappings add up, and any other is replaced."""
        options = self.model_dump(exclude_unset=True) | dict(later)
        for name in later.keys() & {"where", "drop", "missing"}:
            options[name] = tuple(dict.fromkeys([*getattr(self, name), *_listed(later[name])]))
        if "columns" in later:
            renamed = set(map(tidy, later["columns"]))
            kept = {name: source for name, source in self.columns.items() if name not in renamed}
            options["columns"] = kept | later["columns"]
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

    @field_validator("columns")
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
        if kind_of(tidy(name)) not in set(ANSWERS) - {"resp", "rating"}:
            raise ValueError("it must be same, same_<question>, side, side_<cue> or chose_test")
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

    @model_validator(mode="after")
    def _come_together(self) -> Self:
        if (self.yes_column is None) != (self.total_column is None):
            raise ValueError("counts need both yes_column and total_column")
        if self.period and (self.response_range or self.levels):
            raise ValueError("a period moves reports by whole turns, so leave out their range and levels")
        if self.response_column is None and (self.tasks or self.task_column != "task"):
            raise ValueError("tasks need response_column, the column that holds their answers")
        return self
