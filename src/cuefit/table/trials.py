"""The checked trial table that everything downstream reads."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import permutations
from pathlib import PurePath
from typing import Any, cast

import numpy as np
import pandas as pd

from cuefit.circle import wrapped
from cuefit.table.heaping import Reports
from cuefit.table.scale import ResponseScale, circular_scales, infer_scales
from cuefit.table.written import Written

Range = tuple[float, float] | dict[str, tuple[float, float]]  # for every dimension, or for each
LIKERT = (-3, 3)


@dataclass(frozen=True, eq=False)
class Trials:
    """Trials in the order run, under cuefit's column names. `read_trials` makes them.

    Attributes
    ----------
    table : pandas.DataFrame
        It always has `participant` (text). Stimuli and answers are float64 with NaN for absent; sides are
        −1/+1, and `same` and `chose_test` are 0/1. Its index is (file, row): where each trial was read,
        with the row as an editor or spreadsheet numbers it.
    set_aside : mapping of str to int
        What was left out and why, with counts.

    Examples
    --------
    >>> trials = cf.read_trials("trials.csv")
    >>> trials.by_participant["1"].table.head()
    """

    table: pd.DataFrame
    response_range: Range | None = None
    levels: tuple[float, ...] | None = None  # None: judge from the reports; empty: they are continuous
    set_aside: Mapping[str, int] = field(default_factory=dict)
    ratings: tuple[int, int] = LIKERT  # the ends of the scale of rating_<question>
    read_with: Mapping[str, Any] = field(default_factory=dict)  # the options, less any that name people
    filtered: pd.DataFrame | None = None  # trials that were run and then filtered out, without their answers
    written: Written | None = field(default=None, repr=False, kw_only=True)  # the files as they were
    period: float | None = None  # a whole turn, if the stimuli and reports are angles
    real: "Trials | None" = None  # if these are imagined: the trials that show which answers were allowed

    @cached_property
    def signals(self) -> tuple[str, ...]:
        """What follows `stim_` in each stimulus column: a cue, or a cue and a dimension."""
        return signals_of(self.table)

    @property
    def dimensions(self) -> list[str]:
        """The names of the dimensions, or none if there is only one."""
        return [*dict.fromkeys(name for _, name in split_signals(self.signals).values() if name)]

    @cached_property
    def by_participant(self) -> dict[str, "Trials"]:
        groups = self.table.groupby("participant", sort=False, observed=True)
        return {
            str(name): replace(
                self,
                table=rows,
                set_aside={},
                filtered=None,
                written=self.written and replace(self.written, participant=str(name)),
            )
            for name, rows in groups
        }

    @cached_property
    def as_run(self) -> "Trials":
        """The trials with the `filtered` ones in their places, since they teach an observer that learns."""
        if self.filtered is None:
            return self
        both = pd.concat([self.table, self.filtered.reindex(columns=self.table.columns)])
        both = both.astype(self.table.dtypes[self.table.dtypes == "str"].to_dict())
        files, rows = (both.index.get_level_values(level) for level in (0, 1))
        return replace(self, table=both.iloc[np.lexsort((rows, pd.factorize(files)[0]))], filtered=None)

    @cached_property
    def without_folders(self) -> "Trials":
        """Results are passed around, and a folder's name can say more than was meant."""
        index, times, names = cast(pd.MultiIndex, self.table.index), Counter[str](), []
        for name in (PurePath(file).name for file in index.levels[0]):
            times[name] += 1
            names.append(name if times[name] == 1 else f"{name} ({times[name]})")
        if names == list(index.levels[0]):
            return self
        written = self.written and self.written.renamed(dict(zip(index.levels[0], names, strict=True)))
        table = self.table.set_axis(index.set_levels(names, level=0))
        return replace(self, table=table, filtered=None, written=written)

    @property
    def counts(self) -> np.ndarray:
        """How many identical trials each row stands for."""
        return self.table["count"].to_numpy(float) if "count" in self.table else np.ones(len(self.table))

    def stimuli_like(self, signal: str) -> np.ndarray:
        """The stimuli of every cue in the dimension of `signal`, with shape (trials, cues)."""
        return self.table[[f"stim_{name}" for name in same_dimension(signal, self.signals)]].to_numpy(float)

    def scale(self, signal: str) -> ResponseScale:
        """The possible reports of `signal`. Ask it of one participant's trials, not of a group's."""
        if signal not in self._scales:
            dimension, alike = split_signals(self.signals)[signal][1], same_dimension(signal, self.signals)
            reports = self.table.reindex(columns=[f"resp_{name}" for name in alike]).to_numpy(float)
            stated = self.response_range
            stated = stated.get(dimension) if isinstance(stated, dict) else stated
            given = Reports(reports, self.stimuli_like(signal), self.counts, may_be_clicks=signal != "reach")
            if self.period:
                scales = circular_scales(given, self.period, self.levels)
            else:
                scales = infer_scales(given, stated, self.levels)
            self._scales.update(zip(alike, scales, strict=True))
        return self._scales[signal]

    def imagined(self, table: pd.DataFrame) -> "Trials":
        """Other trials, whose reports have the same scales as these."""
        other = Trials(
            table,
            self.response_range,
            self.levels,
            period=self.period,
            ratings=self.ratings,
            real=self.real or self,
        )
        other._scales.update({name: self.scale(name) for name in self.signals})
        return other

    @cached_property
    def _scales(self) -> dict[str, ResponseScale]:
        return {}

    def _repr_html_(self) -> str:
        return self.table.rename_axis(["file", "row"]).to_html(max_rows=10, na_rep="", show_dimensions=True)

    def place(self, position: int | np.integer) -> str:
        """Where the trial at `position` was read, for messages."""
        file, row = self.table.index[int(position)]
        return f"{file}, row {row}"


def signals_of(table: pd.DataFrame) -> tuple[str, ...]:
    return tuple(name.removeprefix("stim_") for name in map(str, table.columns) if name.startswith("stim_"))


def stimuli_in(table: pd.DataFrame, interval: str = "stim") -> pd.DataFrame:
    """The stimuli of the standard ("stim") or the "test" interval, with a column for each signal it has."""
    signals = [signal for signal in signals_of(table) if f"{interval}_{signal}" in table]
    return table[[f"{interval}_{signal}" for signal in signals]].set_axis(signals, axis="columns")


def same_dimension(signal: str, signals: tuple[str, ...]) -> list[str]:
    """The signals that share a dimension with `signal`, itself included."""
    parts = split_signals(signals)
    return [name for name in signals if parts[name][1] == parts[signal][1]]


def signal_pairs(signals: tuple[str, ...]) -> list[tuple[str, str]]:
    """The ordered pairs of signals that share a dimension."""
    return [(a, b) for a, b in permutations(signals, 2) if b in same_dimension(a, signals)]


def disparity(table: pd.DataFrame, a: str, b: str, period: float | None = None) -> pd.Series:
    """The stimulus of `a` less that of `b`, to ten digits, so that 0.3 − 0.2 and 0.2 − 0.1 are equal."""
    size = np.fmax.reduce(table[[f"stim_{a}", f"stim_{b}"]].abs().to_numpy(), axis=None, initial=1e-100)
    return wrapped(table[f"stim_{a}"] - table[f"stim_{b}"], period).round(10 - int(np.ceil(np.log10(size))))


def split_signals(signals: tuple[str, ...]) -> dict[str, tuple[str, str]]:
    """Each signal's (cue, dimension). Suffixes are dimensions only if some cue has several of them."""
    parts = {signal: signal.rpartition("_")[::2] for signal in signals}
    cues = [cue for cue, _ in parts.values()]
    if all(cues) and len(set(cues)) < len(cues) and len({last for _, last in parts.values()}) < len(cues):
        return parts
    return {signal: (signal, "") for signal in signals}
