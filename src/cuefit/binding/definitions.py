"""What each parameter of a model is: a number, a free value, a formula, or one of these for each level."""

from collections.abc import Mapping
from difflib import get_close_matches
from operator import itemgetter
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from cuefit.binding.conditions import (
    EMPTY,
    Conditions,
    Level,
    join_name,
    loose_name,
    matching,
    read_by,
    spelled,
    split_name,
    subject,
)
from cuefit.binding.defaults import default
from cuefit.binding.setup import declared_parameters, refusal_by
from cuefit.binding.steps import Steps
from cuefit.errors import InputError, quoted, unknown
from cuefit.formula import parse
from cuefit.model import KNOT, Free, Model
from cuefit.observers.encoding import NOISE_SHAPE
from cuefit.observers.shapes import COUPLING_SHAPE, FLATTENS, Curve, with_shapes
from cuefit.tasks import TASKS, answer_columns, questions
from cuefit.trials.names import tidy

MOST_FREE = 200

Setting: TypeAlias = float | Free | str


class Definitions:
    """Every parameter, and every level of one, as a step that reads columns and earlier steps."""

    def __init__(self, model: Model, conditions: Conditions, *, fitting: bool) -> None:
        self.model, self.conditions, self.fitting = model, conditions, fitting
        self.setup, self.trials = conditions.setup, conditions.trials
        given = _by_parameter(model.params)
        self.declared = with_shapes(declared_parameters(self.setup), given)
        self.settings: dict[str, Setting] = {}  # by parameter or level, with defaults filled in
        self.steps = Steps()  # they take the `columns` and the `free` values
        self.neutral = self.steps.constants  # optional parameters that are not in use
        self.owners: dict[str, str] = {}  # the parameter of each entry in `settings`
        self.columns: dict[str, np.ndarray] = {}  # what the steps read from the trials
        self.split_by: dict[str, tuple[str, ...]] = {}  # the columns that give a parameter its levels
        self.knots: dict[str, dict[float, str]] = {}  # of each curve, in order, with their entries
        self._entries: dict[str, list[str]] = {}  # the levels of each parameter that has them
        self._unmatched: dict[str, str] = {}  # levels that the model names and no trial has
        self._partly_stated: set[str] = set()

        read = read_by(model.params.values())
        for name in given:
            if name not in self.declared and name not in read:
                if name == "rho":
                    raise InputError('"rho" is for exactly two cues; with dimensions it is rho_<dimension>.')
                raise unknown("parameter", name, self.declared)
        self._names = list(dict.fromkeys([*self.declared, *given]))
        for name, settings in given.items():
            (self._find_knots if self._is_curve(name, settings) else self._find_levels)(name, settings)
        for name in self._names:
            self._add_parameter(name, given.get(name, {}))
        self.varying = tuple(name for name in self.declared if name in self.steps)
        self.by_question: dict[str, dict[str, str]] = {}  # for each question, what takes the place of what
        for parameter in (self.declared[name] for name in self.varying if self.declared[name].question):
            self.by_question.setdefault(parameter.question, {})[parameter.base] = parameter.name
        with refusal_by(self.setup):
            self.setup.observer.check([self.declared[name] for name in self.varying], self.setup.cues)
        self._refuse_unasked(strictly=False)
        for name in self.steps.order:
            if subject(name) in self._names and name not in self.steps and name not in self.neutral:
                raise InputError(
                    f'A formula reads "{name}", which has no value in this model and these trials.'
                )
        self.free = {name: setting for name, setting in self.settings.items() if isinstance(setting, Free)}
        if fitting:
            with refusal_by(self.setup):
                self.setup.observer.check_fit(self.settings)
        if len(self.free) > MOST_FREE:
            raise InputError(
                f'"{model.label}" has {len(self.free)} free parameters; the limit is {MOST_FREE}.'
            )

    def curve(self, name: str, known: Mapping[str, Any]) -> Curve:
        return Curve(tuple(self.knots[name]), [known[entry] for entry in self.knots[name].values()])

    @property
    def used_columns(self) -> set[str]:
        return {column for name in self.varying for column in self.columns_behind(name)}

    def refuse_misspellings(self) -> None:
        """Of levels and words, given all the trials. A design may lack some, if no harm can come of it."""
        for key, name in self._unmatched.items():
            if self.fitting or name in self._partly_stated:
                raise unknown("level", key, self._entries[name])
        self._refuse_unasked(strictly=self.fitting)
        for read, values in self.columns.items():
            column, is_test, word = read.partition("==")
            if is_test and not (values == 1).any():
                words = list(map(spelled, self.conditions.column(column).dropna().unique()))
                if self.fitting or get_close_matches(word, words, cutoff=0.7):
                    raise unknown(f'value of "{column}":', word, words)

    def _refuse_unasked(self, strictly: bool) -> None:
        """Refuse a prior for a question that is not asked; unless `strictly`, only if it looks misspelt."""
        posed = {task.question(column) for column, task in answer_columns(self.trials.table).items()}
        asked = [name for name, each in self.declared.items() if each.question and each.question in posed]
        unset = [name for name in asked if name not in self.varying]
        for name in (name for name in self.varying if self.declared[name].question and name not in asked):
            if strictly or get_close_matches(name, unset, cutoff=0.9):
                raise unknown("parameter", name, [*asked, *(self.declared.keys() - {name})])

    def _find_levels(self, name: str, given: Mapping[Level, Setting]) -> None:
        by = {tuple(column for column, _ in level) for level in given if level}
        if isinstance(whole := given.get(()), Free) and whole.by:
            by.add(tuple(sorted(set(map(tidy, whole.by)))))
        if len(by) > 1:
            raise InputError(f'The levels of "{name}" must all name the same columns.')
        for columns in by:
            with_empty = any(value == EMPTY for level in given for _, value in level)
            levels, numbers = self.conditions.levels(columns, self.plays_part(name), with_empty)
            self.columns[f"level of {name}"] = numbers
            self._entries[name] = [join_name(name, level) for level in levels]
            self.split_by[name] = columns

    def _is_curve(self, name: str, given: Mapping[Level, Setting]) -> bool:
        """Noise may have a shape of any other kind too, such as a formula."""
        base = self.declared[name].base if name in self.declared else None
        return base in FLATTENS or (base == NOISE_SHAPE.name and any(KNOT in dict(level) for level in given))

    def _find_knots(self, name: str, given: Mapping[Level, Setting]) -> None:
        places = pd.to_numeric(
            [dict(level).get(KNOT) if len(level) == 1 else None for level in given], "coerce"
        )
        if not np.isfinite(places).all() or len(set(places)) < max(len(given), 2):
            raise InputError(
                f'"{name}" is a curve. Give it two or more different knots, as in "{name}[at=0,5,20]".'
            )
        if name == COUPLING_SHAPE.name and places.min() > 0:
            raise InputError(f'The knots of "{name}" must begin at a discrepancy of 0, or below.')
        entries = {float(x): join_name(name, level) for x, level in zip(places, given, strict=True)}
        self.knots[name] = dict(sorted(entries.items()))

    def _entry(self, name: str, level: Level) -> str:
        """The name of the level that a user means, as the trials spell it."""
        key = join_name(name, level)
        matches = matching(key, self._entries.get(name, []), loose_name)
        if len(matches) > 1:
            raise InputError(f'"{key}" could be any of {quoted(matches)}. Spell it as one of those.')
        return matches[0] if matches else key

    def _add_parameter(self, name: str, given: Mapping[Level, Setting]) -> None:
        parameter = self.declared.get(name)
        usual = (
            default(parameter, self.declared, self.model, self.setup.cues, self.fitting)
            if parameter
            else None
        )
        whole = given.get((), usual)
        if name in self.knots:
            self._add_curve(name, {join_name(name, level): setting for level, setting in given.items()})
        elif name in self._entries:
            self._add_levels(name, Free() if whole is None and self.fitting else whole, given)
        elif parameter and not parameter.fitted and whole == parameter.neutral:
            self.neutral.update({} if parameter.neutral is None else {name: parameter.neutral})
        else:
            self._add_step(name, name, whole)

    def _add_levels(self, name: str, whole: Setting | None, given: Mapping[Level, Setting]) -> None:
        entries, stated = self._entries[name], {}
        for level in filter(None, given):
            if (entry := self._entry(name, level)) in stated:
                raise InputError(f'"{entry}" is given twice.')
            stated[entry] = given[level]
        self._unmatched |= dict.fromkeys(stated.keys() - set(entries), name)
        if set(entries) - stated.keys():
            self._partly_stated.add(name)
        for entry in entries:
            self._add_step(entry, name, stated.get(entry, whole))

        def choose(known: Mapping[str, Any]) -> Any:
            places = [known[f"level of {name}"] == number for number in range(len(entries))]
            return np.select(places, [known[entry] for entry in entries], np.nan)

        self.steps.add(name, choose if entries else lambda _: np.nan, [*entries, *self.split_by[name]])

    def _add_curve(self, name: str, given: Mapping[str, Setting]) -> None:
        """Noise follows its stimulus. A prior has no one height on a trial, and gives its first."""
        for entry in self.knots[name].values():
            self._add_step(entry, name, given[entry])
        signal = self.declared[name].owner.name
        column = self._source(f"stim_{signal}", name) if signal else ""
        self.steps.add(
            name,
            lambda known: self.curve(name, known)(known.get(column, min(self.knots[name]))),
            {*given, column} - {""},
        )

    def _add_step(self, name: str, owner: str, setting: Setting | None) -> None:
        if setting is None or (isinstance(setting, Free) and not self.fitting):
            raise InputError(f'"{name}" needs a value here, as in params={{"{name}": 1}} or --fix {name}=1.')
        self.settings[name], self.owners[name] = setting, owner
        if isinstance(setting, Free):
            self.steps.add(name, itemgetter(name))
        elif isinstance(setting, str):
            formula = parse(setting)
            sources = {read: self._source(read, name) for read in formula.names}
            self.steps.add(
                name,
                lambda known: formula.evaluate({read: known[key] for read, key in sources.items()}),
                sources.values(),
            )
        elif owner in self.declared and not self.declared[owner].kind.allows(setting):
            raise InputError(
                f'"{name}" must be {self.declared[owner].kind.requirement}, and it is {setting:g}.'
            )
        else:
            self.steps.add(name, lambda _: setting)

    def _source(self, read: str, reader: str) -> str:
        """The key under which a formula finds what it calls `read`."""
        base, level = split_name(read) if "==" not in read else (read, ())
        is_column = tidy(base) in self.trials.table
        if base in self._names and is_column:
            raise InputError(
                f'The formula of "{reader}" reads "{base}", which is both a parameter and a column.'
            )
        if base in self._names:
            return self._entry(base, level)
        if base.isidentifier() and not is_column:
            raise unknown(
                f'name in the formula of "{reader}":', read, [*self._names, *self.trials.table.columns]
            )
        self.columns[read] = self.conditions.numbers(read)
        return read

    def columns_behind(self, name: str) -> list[str]:
        columns = {
            tidy(read.partition("==")[0]) for read in self.steps.behind([name]) if read not in self.steps
        }
        return sorted(columns & set(self.trials.table.columns))

    def plays_part(self, name: str) -> np.ndarray:
        parameter = self.declared.get(name)
        if parameter is None:
            return self.conditions.present("")
        rows = self.conditions.present(*parameter.owner)
        if parameter.between_cues:
            rows = rows & (sum(self.conditions.present(cue) for cue in self.setup.cues) > 1)
        if parameter.only_with in self.trials.table:
            rows = rows & (self.conditions.numbers(parameter.only_with) != 0)
        if self.setup.observer.learns:  # unanswered trials teach too
            return rows
        users = [task for task in TASKS.values() if parameter.base in (p.base for p in task.all_parameters)]
        if users and (asked := questions(self.trials)):
            columns = [column for column, task in asked.items() if task in users]
            answered = self.trials.table[columns].notna().to_numpy().any(axis=1)
            rows = rows & np.tile(answered, len(self.conditions.intervals))
        return rows


def _by_parameter(params: Mapping[str, Setting]) -> dict[str, dict[Level, Setting]]:
    given: dict[str, dict[Level, Setting]] = {}
    for key, setting in params.items():
        name, level = split_name(key)
        if level in given.setdefault(name, {}):
            raise InputError(f'"{join_name(name, level)}" is given twice.')
        if level and isinstance(setting, Free) and setting.by:
            raise InputError(f'"{key}" is one level already, so it cannot have by=.')
        given[name][level] = setting
    return given
