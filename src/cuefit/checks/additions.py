"""What real people do that a plain model leaves out, and which of it a design could show."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from cuefit.binding.binding import Binding
from cuefit.binding.conditions import EMPTY, join_name, subject
from cuefit.binding.space import extent
from cuefit.circle import wrapped
from cuefit.model import Free, Model
from cuefit.parameters import Signal, suffixed
from cuefit.record import Addition
from cuefit.table.trials import Trials
from cuefit.tasks import answer_columns, questions
from cuefit.trials.names import ORDER, of_kind, subject_of

JOINT, PILE = Addition(name="reports"), Addition(name="pile_rate")
MOST_LEVELS, FEWEST_A_LEVEL = 8, 20  # of a condition by which a noise may differ; and trials
LEAST_JOINT_MOTOR = 0.04  # of the SD of the stimuli and reports
VISION = re.compile("v|vis|visual|vision|light|flash|flashes|seen|sight")
# Noise differs by these because they follow from the answer, which is no reason to model it so.
OUTCOME = re.compile(
    r"(^|_)(acc|accuracy|answer|choice|conf|confidence|corr|correct|err|error|excluded?|hit|key|keys|outlier"
    r"|rating|resp|response|reward|rt|score|valid)(_|$)"
)
MEANINGS = {
    "motor_sd": "motor noise{in}",
    "gain": "a gain on {}",
    "shift": "a shift of {}",
    "weber": "{} noise that grows outward",
    "sigma": "{} noise that differs by {by}",
    "reach_bias": "a bias of the reaches",
    "pile_rate": "reports that are left where the cursor starts",
    "reports": "answers that share one measurement",
}


def _parts(addition: Addition) -> tuple[str, str]:
    """Its parameter's declared name, and the cue or dimension. Results store only the two joined."""
    match = re.fullmatch(rf"({'|'.join(MEANINGS)})_?(.*)", addition.name)
    return (match[1], match[2]) if match else (addition.name, "")


def meaning(addition: Addition) -> str:
    base, owner = _parts(addition)
    return MEANINGS.get(base, base).format(owner, by=addition.by, **{"in": f" in {owner}" if owner else ""})


def option(addition: Addition) -> str:
    """Write an addition as it is typed on the command line."""
    if addition == JOINT:
        return "--reports joint"
    if not addition.by:
        return f"--free {addition.name}"
    empty = f' --free "{_empty_level(addition)}"' if addition.with_empty else ""
    return f"--by {addition.name}={addition.by}{empty}"


def settings(additions: Iterable[Addition]) -> dict[str, Any]:
    """The `params` of a model that has them."""
    params = {}
    for addition in (each for each in additions if each != JOINT):
        params[addition.name] = Free(by=addition.by) if addition.by else Free()
        if addition.with_empty:
            params[_empty_level(addition)] = Free()
    return params


def extended(model: Model, additions: Iterable[Addition]) -> Model:
    additions = list(additions)
    joint = {"reports": "joint"} if JOINT in additions else {}
    return model.replace(params={**model.params, **settings(additions)}, **joint)


def motor_floors(binding: Binding, additions: Sequence[Addition]) -> dict[str, Free]:
    """Bounds for joint reports. With no motor noise these have no density, and with little, a slow one."""
    floors = {}
    for dimension in binding.setup.dimensions:
        name = suffixed("motor_sd", dimension)
        if JOINT in additions and Addition(name=name) in additions:
            size = extent(binding.setup, binding.trials, dimension)[1]
            floors[name] = Free(low=float(f"{LEAST_JOINT_MOTOR * size:.2g}"))
    return floors


def _empty_level(addition: Addition) -> str:
    return join_name(addition.name, ((str(addition.by), EMPTY),))


def can_take(binding: Binding, addition: Addition) -> bool:
    """Whether the model could have it, and its parameters say nothing of it."""
    if addition == JOINT:
        return not binding.setup.joint
    unstated = addition.name not in map(subject, binding.model.params)
    return unstated and addition.name in (
        binding.definitions.free if addition.by else binding.definitions.neutral
    )


def are_twins(first: Addition, second: Addition) -> bool:
    """Whether they are the gains, or the shifts, of two cues."""
    return first != second and _parts(first)[0] == _parts(second)[0] in ("gain", "shift")


def is_offered(addition: Addition) -> bool:
    """Whether `analyse` would make it. Growing noise needs a grid, which is far slower."""
    return _parts(addition)[0] != "weber"


def is_open(binding: Binding, name: str) -> bool:
    """Whether a parameter is at its neutral value, stated or not."""
    return name in binding.definitions.neutral


def reports_finely(binding: Binding, dimension: str) -> bool:
    """Whether some cue of this dimension is pointed at, on a continuous scale or among many buttons."""
    trials, asked = binding.trials, questions(binding.trials)
    return any(
        signal.dimension == dimension and f"resp_{signal.name}" in asked and trials.scale(signal.name).is_fine
        for signal in binding.setup.signals
    )


def has_pile(trials: Trials) -> bool:
    return any(trials.scale(subject_of(name)).pile is not None for name in of_kind(questions(trials), "resp"))


def by_design(binding: Binding) -> Iterator[Addition]:
    """Yield the additions that a test would seldom find, though their absence would spoil the intervals."""
    signals = binding.setup.signals
    for dimension in dict.fromkeys(signal.dimension for signal in signals):
        alike = [signal for signal in signals if signal.dimension == dimension]
        if reports_finely(binding, dimension):
            yield Addition(name=suffixed("motor_sd", dimension))
            for signal in (signal for signal in alike if signal != _standard(binding.trials, alike)):
                yield from (Addition(name=f"{kind}_{signal.name}") for kind in ("gain", "shift"))
    if len(signals) == 1 and all(task.judges for task in questions(binding.trials).values()):
        yield Addition(name=f"shift_{signals[0].name}")
    yield Addition(name="reach_bias")


def _standard(trials: Trials, signals: list[Signal]) -> Signal:
    """The cue that sets the scale, as gains, noise and the prior's width would otherwise trade off."""

    def error(signal: Signal) -> float:
        table = trials.table.reindex(columns=[f"resp_{signal.name}", f"stim_{signal.name}"]).dropna()
        return (
            float(abs(wrapped(table.iloc[:, 0] - table.iloc[:, 1], trials.period)).median())
            if len(table)
            else np.inf
        )

    return min(signals, key=lambda signal: (not VISION.fullmatch(signal.cue), error(signal)))


def noise_conditions(binding: Binding, signal: Signal) -> Iterator[tuple[str, np.ndarray, bool]]:
    """Columns by which this noise could differ: the name, each level's trials, and whether one is empty."""
    trials, table = binding.trials, binding.trials.table
    shown = binding.conditions.present(*signal).reshape(-1, len(table)).any(axis=0)
    for column in of_kind(table, "condition"):
        if column == ORDER or OUTCOME.search(column):
            continue
        codes, values = pd.factorize(table[column].to_numpy()[shown], use_na_sentinel=False, sort=False)
        if not 2 <= len(values) <= MOST_LEVELS:
            continue
        sizes = np.bincount(codes, trials.counts[shown])
        if sizes.min() >= FEWEST_A_LEVEL and not _follows_from_trial(
            table.iloc[np.flatnonzero(shown)], codes
        ):
            levels = np.zeros((len(values), len(table)))
            levels[np.argsort(np.argsort(-sizes, kind="stable"))[codes], np.flatnonzero(shown)] = 1
            yield column, levels, bool(pd.isna(values).any())


def _follows_from_trial(table: pd.DataFrame, codes: np.ndarray) -> bool:
    """Whether the levels only restate the stimuli, which the observer must not know, or the answers."""
    stimuli, answers = of_kind(table, "stim", "test"), list(answer_columns(table))
    several = "count" in table  # then each row stands for many trials, and need not repeat
    for columns in (stimuli, stimuli + answers):
        cell = table.groupby(columns, dropna=False).ngroup().to_numpy()
        repeats = cell.max() < len(table) / 2 or (several and columns is stimuli)
        if repeats and len(np.unique(cell * MOST_LEVELS + codes)) == cell.max() + 1:
            return True
    for column in of_kind(table, "resp"):
        errors = abs(table[column] - table[f"stim_{subject_of(column)}"])
        spans = errors.groupby(codes).agg(["min", "max"]).dropna().sort_values("min").to_numpy()
        if len(spans) > 1 and (spans[1:, 0] >= spans[:-1, 1]).all():
            return True
    return False
