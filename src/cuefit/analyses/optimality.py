"""`optimal_fusion`: the classic test of whether two cues together behave as each alone predicts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import inf, sqrt
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from cuefit import figures
from cuefit.analyses.fit.run import fit_each
from cuefit.binding.angles import require_arc
from cuefit.binding.conditions import Conditions
from cuefit.binding.setup import set_up
from cuefit.binding.space import extent
from cuefit.errors import InputError
from cuefit.model import Free, Model
from cuefit.optimize.options import FitOptions
from cuefit.parallel.workers import Runner
from cuefit.record import Fit
from cuefit.table.trials import Trials
from cuefit.tasks import answer_columns, questions
from cuefit.trials.names import of_kind
from cuefit.trials.read import Source, read_trials
from cuefit.views.blocks import Block, Notes, Table
from cuefit.views.described import Described

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOTOR_NOISE = (
    "The ratio is above 1, but optimal fusion with motor noise would give the same. Estimates cannot decide"
    " between these; a two-interval or a left/right task can."
)


@dataclass(frozen=True, eq=False, repr=False)
class OptimalFusion(Described):
    """The test of optimal fusion. `table` has a row for each participant, condition and measure.

    The measures are each cue's threshold (the SD of its percept), the predicted and the observed threshold
    of both together, their ratio, and the predicted and the observed weight of the first cue. Each has a
    `value`, and `lo` and `hi` hold its 95% interval.
    """

    table: pd.DataFrame
    cues: tuple[str, ...]
    left_out: tuple[str, ...]  # why any participant or condition has no rows

    def figure(self) -> "Figure":
        """Draw the observed thresholds and weights against the predicted ones."""
        return figures.draw_optimality(self.table, self.cues)

    def blocks(self) -> list[Block]:
        table, tests = self.table, (self.table["measure"] == "threshold ratio").sum()
        medians = table.pivot_table("value", "measure", "condition", "median", sort=False).reset_index()
        blocks: list[Block] = [Table(f"Medians across participants; weights are of {self.cues[0]}", medians)]
        if doubtful := (~table["determined"]).sum():
            blocks.append(
                f"{doubtful} of {len(table)} values are not determined by the data; the table marks them."
            )
        for note, count in table.loc[table["note"] != "", "note"].value_counts().items():
            blocks.append(Notes([str(note)], f"In {count} of {tests} tests:"))
        return [*blocks, Notes(self.left_out, "Left out")]


def optimal_fusion(trials: Source, *, by: str | Sequence[str] = (), log_scale: bool = False) -> OptimalFusion:
    """Predict thresholds and weights from the one-cue trials, and set them beside those of two cues.

    Parameters
    ----------
    trials : path, DataFrame or Trials
        The trials, as `read_trials` takes them.
    by : str or sequence of str
        Conditions to test apart, such as a level of noise. A trial on which one is empty counts in all its
        levels.
    log_scale : bool
        Encode the logarithm of the stimuli.

    Returns
    -------
    OptimalFusion
        Each participant's measures, with 95% intervals.

    Examples
    --------
    >>> cf.optimal_fusion("trials.csv", by="noise").table
    """
    trials = read_trials(trials)
    judgements = [column for column, task in answer_columns(trials.table).items() if task.judges]
    trials = replace(trials, table=trials.table.drop(columns=judgements))
    if len(trials.signals) != 2:
        raise InputError(f"The test of optimal fusion takes two cues, and there are {len(trials.signals)}.")
    rows, left_out = [], []
    for participant, own in trials.by_participant.items():
        for condition, part in _conditions(own, [by] if isinstance(by, str) else by):
            try:
                measures = _measures(part, log_scale)
                rows += [{"participant": participant, "condition": condition, **row} for row in measures]
            except InputError as error:
                where = f", {condition}" if condition else ""
                left_out.append(f'Participant "{participant}"{where}: {error}')
    if not rows:
        raise InputError(left_out[0])
    return OptimalFusion(pd.DataFrame(rows), trials.signals, tuple(left_out))


def _conditions(trials: Trials, by: Sequence[str]) -> Iterator[tuple[str, Trials]]:
    if not by:
        yield "", trials
        return
    conditions = Conditions(set_up(Model("fusion"), trials), trials)
    levels, codes = conditions.levels(by, conditions.present(""))
    codes = codes[: len(trials.table)]
    for number, level in enumerate(levels):
        mine = trials.table[(codes == number) | (codes < 0)]
        yield ", ".join(f"{column} {value}" for column, value in level), trials.imagined(mine)


def _measures(trials: Trials, log_scale: bool) -> list[dict[str, Any]]:
    if trials.period:
        require_arc("the test of optimal fusion", trials, trials.period)
        trials = replace(trials, period=None)
    first, second = trials.signals
    setup = set_up(Model("fusion", log_scale=log_scale), trials)
    answered = trials.table[list(questions(trials))].notna().any(axis="columns").to_numpy()
    stimuli = np.concatenate([setup.stimuli(trials, name)[:, answered] for name in ("stim", "test")], axis=1)
    shown = ~np.isnan(stimuli)
    for name, kind in [(f"{first} alone", [1, 0]), (f"{second} alone", [0, 1]), ("both cues", [1, 1])]:
        if not (kind == shown.T).all(axis=1).any():
            raise InputError(f"there are no answered trials with {name}.")
    mean, size = extent(setup, trials, "")
    conflicts = np.unique(np.round(np.subtract(*stimuli[:, shown.all(axis=0)]) / size, 6))
    has_conflict = bool(conflicts.any())
    threshold, weight = Free(size / 1000, size * 30), Free(0.001, 0.999)
    shared = _descriptive_params(trials, mean, size, free_bias=len(conflicts) > 1 or not has_conflict)
    shared["weight"] = weight if has_conflict else 0.5

    # The same model in two sets of terms, so that every measure is a parameter with its own interval.
    observed: dict[str, Any] = {"first": threshold, "second": threshold, "both": threshold}
    predicted: dict[str, Any] = {
        "optimal": threshold,
        "optimal_weight": weight,
        "ratio": Free(0.03, 30),
        "first": "optimal / sqrt(optimal_weight)",
        "second": "optimal / sqrt(1 - optimal_weight)",
        "both": "optimal * ratio",
    }
    models = [
        Model("fusion", shared | terms, label=label, log_scale=log_scale)
        for label, terms in [("observed", observed), ("predicted", predicted)]
    ]
    needed = trials.table.drop(columns=of_kind(trials.table, "condition"))
    fits = fit_each(models, trials.imagined(needed), FitOptions(), Runner(progress=False))
    seen, foreseen = fits.record(model="observed"), fits.record(model="predicted")
    rows = [
        _row(f"threshold {first}", seen, "first"),
        _row(f"threshold {second}", seen, "second"),
        _row("threshold predicted", foreseen, "optimal"),
        _row("threshold observed", seen, "both"),
        _row("threshold ratio", foreseen, "ratio"),
        _row("weight predicted", foreseen, "optimal_weight"),
    ]
    if any(task.on_scale for task in questions(trials).values()):
        _allow_for_motor_noise(*rows)
    return rows + ([_row("weight observed", seen, "weight")] if has_conflict else [])


def _allow_for_motor_noise(*rows: dict[str, Any]) -> None:
    """Motor noise adds one variance to all three thresholds, and estimates cannot tell it from sensory noise.

    Where some such variance would make a ratio above 1 optimal, the intervals take in that case.
    """
    first, second, _, both, ratio, weight = rows
    if ratio["value"] <= 1 or both["lo"] > min(first["hi"], second["hi"]):
        return
    # The motor variance at which fusion is optimal is both² less the geometric mean of these two.
    gains = [max(cue["value"] ** 2 - both["value"] ** 2, 0) for cue in (first, second)]
    if sum(gains):
        optimal = sqrt(gains[1]) / (sqrt(gains[0]) + sqrt(gains[1]))
        weight.update(lo=min(weight["lo"], optimal), hi=max(weight["hi"], optimal))
    if ratio["lo"] > 1:
        ratio.update(lo=1.0, determined=False, note=MOTOR_NOISE)


def _descriptive_params(trials: Trials, mean: float, size: float, free_bias: bool) -> dict[str, Any]:
    """Fusion made descriptive: the weight and the noise of two cues are free of those of each alone."""
    first, second = trials.signals
    tasks = questions(trials).values()

    def by_kind(name: str) -> str:
        return f"where(present({first}), where(present({second}), {name}both, {name}first), {name}second)"

    params: dict[str, Any] = {
        "prior_mean": 0,
        "prior_sd": inf,
        "slope": by_kind("slope_"),
        "bias": by_kind("bias_"),
    }
    for kind in ("first", "second", "both"):
        params[f"slope_{kind}"] = Free(0.1, 10) if any(task.on_scale for task in tasks) else 1
        cancels = all(task.two_intervals for task in tasks) and kind != "both"  # it is in both intervals
        params[f"bias_{kind}"] = (
            0 if cancels or (kind == "both" and not free_bias) else Free(-2 * size, 2 * size, start=0)
        )
    spread = f"where(present({first}) * present({second}), sqrt(weight**2 + (1 - weight)**2), 1)"
    for cue, share in [(first, "weight"), (second, "(1 - weight)")]:
        params[f"sigma_{cue}"] = f"slope * {by_kind('')} / {spread}"
        params[f"assumed_sigma_{cue}"] = f"{size!r} / sqrt({share})"
        params[f"gain_{cue}"] = "slope"
        params[f"shift_{cue}"] = f"bias + (1 - slope) * {mean!r}"
    return params


def _row(measure: str, fit: Fit, name: str) -> dict[str, Any]:
    estimate = fit.estimates[name]
    determined = fit.diagnostics.converged and name not in fit.diagnostics.undetermined
    return {
        "measure": measure,
        "value": estimate.value,
        "lo": estimate.low,
        "hi": estimate.high,
        "determined": determined,
        "note": "",
    }
