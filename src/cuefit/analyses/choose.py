"""Choosing the additions for one participant: by the design where a test would be weak, and else by BIC."""

from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import combinations
from math import log
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from cuefit.analyses.fit_one import answer_counts, best_fit
from cuefit.binding.binding import Binding
from cuefit.checks.additions import (
    JOINT,
    PILE,
    are_twins,
    by_design,
    can_take,
    extended,
    has_pile,
    is_offered,
    motor_floors,
)
from cuefit.checks.score_tests import ScoreTests
from cuefit.errors import InputError
from cuefit.model import Model, Plain
from cuefit.optimize.objective import Objective
from cuefit.optimize.options import FitOptions
from cuefit.optimize.rank import determinable
from cuefit.optimize.search import Optimum, resume
from cuefit.record import Addition
from cuefit.trials.table import Trials

Given = TypeVar("Given")
Made = TypeVar("Made")

ROUGH = FitOptions(starts=3, tolerance=0.05)
ANSWERS_A_PARAMETER = 5  # at least, for a design to bear an addition
WORTH_FITTING = 0.005  # the p of a score test
LEAST_FALL = 6  # of BIC, for an addition to be kept
CLOSE = 40  # of BIC, within which a rival might lead once it has the addition


class Tried(Plain):
    addition: Addition
    kept: bool
    by: Literal["design", "data"]


class Choice(Plain):
    """What was tried for one participant. These fields are part of the stored format."""

    participant: str
    tried: tuple[Tried, ...] = ()

    @property
    def kept(self) -> list[Addition]:
        return [each.addition for each in self.tried if each.kept]


class Rival(NamedTuple):
    plain: Binding
    objective: Objective
    optimum: Optimum
    first: tuple[Mapping[str, float], ...] = ()  # the estimates with which the choice began

    @property
    def penalty(self) -> float:
        """Of one parameter, and so the most that dropping one can lower the BIC."""
        return log(sum(answer_counts(self.plain.trials).values()))

    @property
    def bic(self) -> float:
        loglik = self.optimum.refined.log_probabilities @ self.objective.cases.weights
        return float(len(self.optimum.point) * self.penalty - 2 * loglik)

    def is_at_a_floor(self, additions: Sequence[Addition]) -> bool:
        """Whether joint reports would need less motor noise than they can have."""
        binding = self.objective.binding
        lowest = np.array(list(binding.definitions.free))[self.optimum.point <= binding.space.box[0] + 0.01]
        return not motor_floors(self.plain, additions).keys().isdisjoint(lowest)

    def with_additions(self, additions: Sequence[Addition]) -> "Rival":
        space = self.objective.binding.space
        values = dict(
            zip(self.objective.binding.definitions.free, space.to_values(self.optimum.point), strict=True)
        )
        objective = Objective(Binding(given(self.plain, additions), self.plain.trials, fitting=True))
        # A fit may have gone far off to stand in for an addition, and would not come back once it has it.
        optimum = resume(objective, [values, *self.first], ROUGH)
        return Rival(self.plain, objective, optimum, self.first or (values,))


def given(plain: Binding, additions: Sequence[Addition]) -> Model:
    """The model with those of the additions that it can take."""
    taken = [addition for addition in additions if can_take(plain, addition)]
    model = extended(plain.model, taken)
    return model.replace(params={**model.params, **motor_floors(plain, taken)})


def choose(models: Sequence[Model], participant: str, trials: Trials, stated_reports: bool) -> Choice:
    plain = [Binding(model, trials, fitting=True) for model in models]
    tried = {each.addition: each for each in _by_design(plain)}
    kept = [addition for addition, each in tried.items() if each.kept]
    fitted = _side_by_side(lambda binding: _first_fit(binding, kept), plain)
    rivals = [rival for rival in fitted if rival]
    settled = set(tried) | ({JOINT} if stated_reports else set())
    wanted: list[Addition] = []
    while rivals:
        rivals.sort(key=lambda rival: rival.bic)
        leader = rivals[0]
        for call in ScoreTests(leader.objective, leader.optimum).calls():
            if (
                call.addition not in settled
                and is_offered(call.addition)
                and can_take(leader.plain, call.addition)
            ):
                tried[call.addition] = Tried(addition=call.addition, kept=False, by="data")
                wanted += [call.addition] if call.p < WORTH_FITTING else []
        # Joint reports come last, as they make every later fit slower.
        if not (
            addition := min((each for each in wanted if each not in settled), key=JOINT.__eq__, default=None)
        ):
            break
        if addition == JOINT:
            rivals, kept = _without_twins(rivals, kept)
        settled.add(addition)
        if better := _refitted(rivals, [*kept, addition], rivals[0].bic - LEAST_FALL):
            rivals, kept = better, [*kept, addition]
    if JOINT not in settled or stated_reports:
        _, kept = _without_twins(rivals, kept)
    outcomes = (each.model_copy(update={"kept": addition in kept}) for addition, each in tried.items())
    return Choice(participant=participant, tried=tuple(outcomes))


def _first_fit(plain: Binding, additions: Sequence[Addition]) -> Rival | None:
    with suppress(InputError):  # its own fit will say why
        return Rival(plain, *best_fit(given(plain, additions), plain.trials, ROUGH))
    return None


def _side_by_side(function: Callable[[Given], Made], each: Sequence[Given]) -> list[Made]:
    """One person's choice is one job, which would leave the other cores idle."""
    with ThreadPoolExecutor(max(len(each), 1)) as threads:
        return list(threads.map(function, each))


def _without_twins(rivals: list[Rival], kept: list[Addition]) -> tuple[list[Rival], list[Addition]]:
    """With a gain or a shift for every cue, none sets the scale. Perhaps the one that had it first should."""
    for addition in [first for first, second in combinations(kept, 2) if are_twins(first, second)]:
        fewer = [each for each in kept if each != addition]
        to_beat = rivals[0].bic + LEAST_FALL
        hopeful = [rival for rival in rivals if rival.bic - rival.penalty < to_beat]
        if simpler := _refitted(hopeful, fewer, to_beat):
            rivals, kept = [*simpler, *rivals[len(hopeful) :]], fewer
    return rivals, kept


def _by_design(plain: Sequence[Binding]) -> list[Tried]:
    """The model with most parameters says what the design can bear, and the others follow it."""
    richest = max(plain, key=lambda binding: len(binding.definitions.free))
    trials = richest.trials
    offered = dict.fromkeys(
        each for binding in plain for each in by_design(binding) if can_take(binding, each)
    )
    piled = [PILE] if has_pile(trials) and any(can_take(binding, PILE) for binding in plain) else []
    widest = Binding(given(richest, [*offered, *piled]), trials, fitting=True)
    borne: list[str] = []
    if offered and sum(answer_counts(trials).values()) >= ANSWERS_A_PARAMETER * len(widest.definitions.free):
        own = [each.name for each in offered if can_take(richest, each)]
        borne = [
            *determinable(Objective(widest), own),
            *(each.name for each in offered if each.name not in own),
        ]
    return [
        *(Tried(addition=each, kept=each.name in borne, by="design") for each in offered),
        *(Tried(addition=each, kept=True, by="data") for each in piled),
    ]


def _refitted(rivals: Sequence[Rival], additions: Sequence[Addition], to_beat: float) -> list[Rival] | None:
    """The rivals with these additions, best first, if one then has a BIC under `to_beat`."""
    try:
        # The leader goes first with joint reports, which are slow, and then those that cannot lead are left.
        first = [rivals[0].with_additions(additions)] if JOINT in additions else []
        if any(rival.is_at_a_floor(additions) for rival in first):
            return None
        near = [rival for rival in rivals if rival.bic < rivals[0].bic + CLOSE]
        close = first + _side_by_side(lambda rival: rival.with_additions(additions), near[len(first) :])
        if min(rival.bic for rival in close) > to_beat:
            return None
        rest = _side_by_side(
            lambda rival: rival.with_additions(additions), [] if first else rivals[len(near) :]
        )
        return sorted([*close, *rest], key=lambda rival: rival.bic)
    except InputError:  # as where a formula reads the parameter, or these answers cannot be joint
        return None
