"""Mean answers beside a fitted model's predictions, as a table that a figure has only to draw."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from cuefit.binding.binding import Binding
from cuefit.circle import wrapped
from cuefit.model import Model
from cuefit.parameters import Signal
from cuefit.prediction.evaluate import chances
from cuefit.prediction.predict import percept_moments
from cuefit.prediction.simulate import replicates
from cuefit.table.trials import Trials
from cuefit.tasks import questions
from cuefit.tasks.task import Task
from cuefit.trials.angles import near_stimuli
from cuefit.trials.names import of_kind, subject_of
from cuefit.wording import as_typed

MOST_POINTS, MOST_LINES = 15, 5
DRAWS, SMOOTH_POINTS = 300, 101

Missed: TypeAlias = Mapping[str, np.ndarray]  # for the column with the worst misfit, the rows that have it


def curves(
    model: Model, trials: Trials, by: Sequence[str], columns: Sequence[str], missed: Missed
) -> pd.DataFrame:
    """Mean answers, observed and predicted on the same trials, along the stimulus that matters most.

    Columns: `panel`, `x_label`, `y_label`, `is_share`, `condition`, `line_label`, `line`, `line_from`,
    `line_to`, `x`, `observed`, `se`, `predicted`, `n` and `missed`.
    Rows with an `n` of 0 trace a smooth curve.
    """
    binding, table = Binding.fixed(model, trials, conditioned=False), trials.table
    conditions = np.array(
        [
            ", ".join(f"{k} {as_typed(v)}" for k, v in zip(by, row, strict=True) if v == v)
            for row in table[list(by)].to_numpy()
        ],
        object,
    )
    parts, asked = [], questions(trials)
    is_whole = not binding.setup.observer.learns and {*of_kind(binding.used_columns, "condition")} <= {*by}
    for column, word, task, predicted in _each_curve(binding, columns):
        observed = task.plotted(table[column].to_numpy(float))
        worst = missed.get(column, np.zeros(len(table), bool))
        if asked[column].on_scale:  # a stray code would carry its whole bin away
            observed = np.where(trials.scale(subject_of(column)).outside(observed), np.nan, observed)
            observed = near_stimuli(observed, table, subject_of(column), trials.period)
        for labels, rows, x, line, baseline in _views(binding, column, ~np.isnan(observed)):
            for condition in dict.fromkeys(conditions[rows]):
                mine = rows & (conditions == condition)
                answers = (observed - baseline)[mine], (predicted - baseline)[mine], worst[mine]
                means = _means(x[mine], line[mine], *answers, trials.counts[mine])
                if is_whole and (smooth := _smooth(binding, column, task, mine, x)) is not None:
                    means = pd.concat([means, means.iloc[[0] * SMOOTH_POINTS].assign(**smooth)])
                own = labels | {"condition": condition}
                if word and by:
                    own |= {"panel": f"{column}: {word}", "y_label": task.axis}
                elif word:  # with no conditions to tell apart, the answers share a panel
                    own |= {"condition": word, "y_label": "share of answers"}
                parts.append(means.assign(is_share=bool(task.counted), **own))
    return most_missed(pd.concat(parts, ignore_index=True))


def _each_curve(binding: Binding, columns: Sequence[str]) -> Iterator[tuple[str, str, Task, np.ndarray]]:
    """Give each curve's column, its name if the column has several, the task that plots it, and its means."""
    asked = questions(binding.trials)
    for column, predicted in expected_answers(binding, columns):
        for word, task in asked[column].curves(binding.trials.table[column].to_numpy()).items():
            same = task.counted == asked[column].counted
            yield column, word, task, predicted if same else _expected_choice(binding, column, task)


def _smooth(
    binding: Binding, column: str, task: Task, rows: np.ndarray, x: np.ndarray
) -> dict[str, Any] | None:
    """Give the curve between the stimuli that were shown, if one stimulus is all that varies in `rows`."""
    trials, first = binding.trials, int(rows.argmax())
    varied = [
        name for name in of_kind(trials.table, "stim", "test") if trials.table[name][rows].nunique() > 1
    ]
    by_level = {name for names in binding.definitions.split_by.values() for name in names}
    if len(varied) != 1 or varied[0] in by_level or task.on_scale:
        return None
    shown = trials.table[varied[0]].to_numpy()[rows]
    if trials.period and not np.isclose(np.ptp(shown), np.ptp(x[rows])):  # x has wrapped along the way
        return None
    stimuli = np.linspace(shown.min(), shown.max(), SMOOTH_POINTS)
    table = trials.table.take([first] * SMOOTH_POINTS).assign(**{varied[0]: stimuli})
    predicted = _expected_choice(Binding.fixed(binding.model, trials.imagined(table)), column, task)
    along = np.linspace(x[rows][shown.argmin()], x[rows][shown.argmax()], SMOOTH_POINTS)
    return {"x": along, "predicted": predicted, "observed": np.nan, "se": np.nan, "n": 0, "missed": 0}


def most_missed(table: pd.DataFrame) -> pd.DataFrame:
    """`missed` has the share of each row's answers that are in the worst misfit. It becomes a mark."""
    return table.assign(missed=table["missed"] > table["missed"].max() / 2)


def expected_answers(binding: Binding, columns: Sequence[str]) -> Iterator[tuple[str, np.ndarray]]:
    """For each column, the mean on each trial of what its task plots."""
    trials, asked = binding.trials, questions(binding.trials)
    on_line = not trials.period and any(asked[column].continuous for column in columns)
    means = percept_moments(binding, 6) if on_line else {}
    for column in columns:
        task, choices = asked[column], np.array(asked[column].choices(trials, column), float)
        if (task.on_scale and trials.period) or (task.continuous and trials.scale(subject_of(column)).heaps):
            draws = replicates(binding, DRAWS, np.random.default_rng(0))[column]
            yield column, near_stimuli(draws, trials.table, subject_of(column), trials.period).mean(axis=0)
        elif task.continuous:
            lapse = binding.by_trial().lapse
            yield column, (1 - lapse) * means[f"mean_{subject_of(column)}"] + lapse * choices.mean()
        else:
            yield column, _expected_choice(binding, column, task)


def _expected_choice(binding: Binding, column: str, task: Task) -> np.ndarray:
    trials = binding.trials
    choices, given = (
        np.array(task.choices(trials, column), float),
        np.where(trials.table[column].notna(), 1, np.nan),
    )
    terms = [
        worth * chances(binding.model, trials, trials.table, column, choice * given)
        for choice, worth in zip(choices, task.plotted(choices), strict=True)
        if worth
    ]
    return np.asarray(np.sum(terms, axis=0))


View = tuple[dict[str, str], np.ndarray, np.ndarray, np.ndarray, np.ndarray]


def _views(binding: Binding, column: str, answered: np.ndarray) -> Iterator[View]:
    """For each set of cues: labels, rows, what runs along x, what parts the lines, and a baseline for y."""
    table, signals = binding.trials.table, binding.setup.signals
    stimuli = {signal: table[f"stim_{signal.name}"].to_numpy() for signal in signals}
    task, period = questions(binding.trials)[column], binding.trials.period
    targets = np.broadcast_to(task.read(binding.setup, binding.trials, column).target, len(table))
    kinds = np.array([*(~np.isnan(values) for values in stimuli.values()), targets]).T.astype(int)
    for kind in np.unique(kinds[answered], axis=0):
        rows, present = answered & (kinds == kind).all(axis=1), binding.setup.shown(kind[:-1])
        target = signals[kind[-1]]
        own = target if target in present else present[0]
        conflicts = {signal: _conflict(signal, present, stimuli, period) for signal in present}
        # A judgement is about no one signal, so it goes by whichever conflicts vary most.
        varied = sorted(
            {s.dimension: s for s in present[::-1]}.values(), key=lambda s: -len(set(conflicts[s][0][rows]))
        )
        own = varied[0] if task.judges and len(varied) > 1 else own
        others = [signal for signal in present if signal != own and signal.dimension == own.dimension]
        gap, gap_label = conflicts[own] if others else (np.zeros(len(table)), "")
        x, x_label, line, line_label, baseline = stimuli[own], own.name, gap, gap_label, np.zeros(len(table))
        y_label = task.axis
        if task.two_intervals:
            x = wrapped(table[f"test_{target.name}"].to_numpy() - stimuli[own], period)
            x_label = f"test {target.name} − {own.name}"
        elif others and (task.judges or task.on_scale):
            x, x_label, line, line_label = gap, gap_label, np.zeros(len(table)), ""
            if task.on_scale:
                baseline, y_label = stimuli[own], f"{task.axis} − stimulus"
        if task.judges and len(varied) > 1 and len(set(conflicts[varied[1]][0][rows])) > 1:
            line, line_label = conflicts[varied[1]]
        panel = f"{column}: {' + '.join(dict.fromkeys(signal.cue for signal in present))}"
        if len(dimensions := dict.fromkeys(s.dimension for s in present)) < len(
            {s.dimension for s in signals}
        ):
            panel += f", in {', '.join(dimensions)} only"
        yield (
            {"panel": panel, "x_label": x_label, "y_label": y_label, "line_label": line_label},
            rows,
            x,
            line,
            baseline,
        )


def _conflict(
    own: Signal, present: Sequence[Signal], stimuli: Mapping[Signal, np.ndarray], period: float | None
) -> tuple[np.ndarray, str]:
    """How far the next cue in its dimension is from `own`, or else its own stimulus; with a label."""
    for other in (signal for signal in present if signal != own and signal.dimension == own.dimension):
        return wrapped(stimuli[other] - stimuli[own], period), f"{other.name} − {own.name}"
    return stimuli[own], own.name


def _means(
    x: np.ndarray,
    line: np.ndarray,
    observed: np.ndarray,
    predicted: np.ndarray,
    missed: np.ndarray,
    counts: np.ndarray,
) -> pd.DataFrame:
    lines = _bins(line, max(1, min(MOST_LINES, int(counts.sum()) // 150)))
    cell = np.zeros(len(x), int)
    for number in range(lines.max() + 1):
        mine = lines == number
        cell[mine] = number * MOST_POINTS + _bins(
            x[mine], max(7, min(MOST_POINTS, int(counts[mine].sum()) // 20))
        )
    cells, cell = np.unique(cell, return_inverse=True)
    n = np.bincount(cell, counts)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(cell, values * counts) / n

    centres = np.bincount(lines, line * counts) / np.bincount(lines, counts)
    spread = mean((observed - predicted - mean(observed - predicted)[cell]) ** 2)
    points = {"x": mean(x), "observed": mean(observed), "se": np.sqrt(spread / np.maximum(n - 1, 1))}
    spans, own = pd.Series(line).groupby(lines).agg(["min", "max"]).to_numpy().T, cells // MOST_POINTS
    lined = {"line": centres[own], "line_from": spans[0, own], "line_to": spans[1, own]}
    return pd.DataFrame({**lined, **points, "predicted": mean(predicted), "n": n, "missed": mean(missed)})


def _bins(values: np.ndarray, most: int) -> np.ndarray:
    """A bin for each distinct value if they are few, and otherwise bins of about equal size."""
    values = np.round(values / (np.abs(values).max() or 1), 9)
    if len(np.unique(values)) > most:
        values = np.searchsorted(np.quantile(values, np.arange(1, most) / most), values)
    return np.unique(values, return_inverse=True)[1]
