"""Choosing the additions for one participant: by the design where a test would be weak, and else by BIC."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import combinations
from math import log
from typing import Literal

import numpy as np

from cuefit.analyses.fit.fit_one import answer_counts, best_fit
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
from cuefit.parallel.workers import side_by_side
from cuefit.record import Addition
from cuefit.table.trials import Trials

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


@dataclass(frozen=True)
class Rival:
    plain: Binding
    objective: Objective
    optimum: Optimum
    penalty: float  # of one parameter, and so the most that dropping one can lower the BIC
    first: tuple[Mapping[str, float], ...] = ()  # the estimates with which the choice began

    @property
    def bic(self) -> float:
        return len(self.optimum.point) * self.penalty - 2 * self.optimum.refined.loglik

    def is_at_a_floor(self, additions: Sequence[Addition]) -> bool:
        """Whether joint reports would need less motor noise than they can have."""
        binding = self.objective.binding
        lowest = np.array(binding.space.names)[self.optimum.point <= binding.space.box[0] + 0.01]
        return not motor_floors(self.plain, additions).keys().isdisjoint(lowest)

    def with_additions(self, additions: Sequence[Addition]) -> "Rival":
        space = self.objective.binding.space
        values = dict(zip(space.names, space.to_values(self.optimum.point), strict=True))
        objective = Objective(Binding(given(self.plain, additions), self.plain.trials))
        # A fit may have gone far off to stand in for an addition, and would not come back once it has it.
        optimum = resume(objective, [values, *self.first], ROUGH)
        return Rival(self.plain, objective, optimum, self.penalty, self.first or (values,))


def given(plain: Binding, additions: Sequence[Addition]) -> Model:
    """The model with those of the additions that it can take."""
    taken = [addition for addition in additions if can_take(plain, addition)]
    model = extended(plain.model, taken)
    return model.replace(params={**model.params, **motor_floors(plain, taken)})


class ForwardSelection:
    """The rivals' fits to one participant, and the additions that have been tried on them and kept."""

    def __init__(self, plain: Sequence[Binding], barred: Collection[Addition]) -> None:
        self.tried = {each.addition: each for each in _by_design(plain)}
        self.kept = [addition for addition, each in self.tried.items() if each.kept]
        self.rivals = list(filter(None, side_by_side(lambda binding: _first_fit(binding, self.kept), plain)))
        self.settled = {*self.tried, *barred}
        self.wanted: list[Addition] = []

    def try_parameters(self) -> None:
        """Try each parameter that a score test at the leader calls for, until there is none left."""
        while True:
            self.rivals.sort(key=lambda rival: rival.bic)
            leader = self.rivals[0]
            for call in ScoreTests(leader.objective, leader.optimum).calls():
                addition = call.addition
                if addition not in self.settled and is_offered(addition) and can_take(leader.plain, addition):
                    self.tried[addition] = Tried(addition=addition, kept=False, by="data")
                    self.wanted += [addition] if call.p < WORTH_FITTING else []
            if not (waiting := [each for each in self.wanted if each not in self.settled and each != JOINT]):
                return
            self.try_addition(waiting[0])

    def try_addition(self, addition: Addition) -> None:
        self.settled.add(addition)
        if better := _refitted(self.rivals, [*self.kept, addition], self.rivals[0].bic - LEAST_FALL):
            self.rivals, self.kept = better, [*self.kept, addition]

    def drop_twins(self) -> None:
        """Where every cue has a gain or a shift, none sets the scale, so try without the first of them."""
        for addition in [first for first, second in combinations(self.kept, 2) if are_twins(first, second)]:
            fewer = [each for each in self.kept if each != addition]
            to_beat = self.rivals[0].bic + LEAST_FALL
            hopeful = [rival for rival in self.rivals if rival.bic - rival.penalty < to_beat]
            if simpler := _refitted(hopeful, fewer, to_beat):
                self.rivals, self.kept = [*simpler, *self.rivals[len(hopeful) :]], fewer


def choose(models: Sequence[Model], participant: str, trials: Trials, stated_reports: bool) -> Choice:
    plain = [Binding(model, trials) for model in models]
    selection = ForwardSelection(plain, barred=[JOINT] if stated_reports else [])
    if selection.rivals:
        selection.try_parameters()
        selection.drop_twins()
    if JOINT in selection.wanted:  # joint reports come last, as they make every later fit slower
        selection.try_addition(JOINT)
        selection.try_parameters()
    tried = (each.updated(kept=key in selection.kept) for key, each in selection.tried.items())
    return Choice(participant=participant, tried=tuple(tried))


def _first_fit(plain: Binding, additions: Sequence[Addition]) -> Rival | None:
    with suppress(InputError):  # its own fit will say why
        penalty = log(max(sum(answer_counts(plain.trials).values()), 1))
        return Rival(plain, *best_fit(given(plain, additions), plain.trials, ROUGH), penalty)
    return None


def _by_design(plain: Sequence[Binding]) -> list[Tried]:
    """The model with most parameters says what the design can bear, and the others follow it."""
    richest = max(plain, key=lambda binding: len(binding.definitions.free))
    trials = richest.trials
    offered = dict.fromkeys(
        each for binding in plain for each in by_design(binding) if can_take(binding, each)
    )
    piled = [PILE] if has_pile(trials) and any(can_take(binding, PILE) for binding in plain) else []
    widest = Binding(given(richest, [*offered, *piled]), trials)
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
        close = first + side_by_side(lambda rival: rival.with_additions(additions), near[len(first) :])
        if min(rival.bic for rival in close) > to_beat:
            return None
        rest = side_by_side(
            lambda rival: rival.with_additions(additions), [] if first else rivals[len(near) :]
        )
        return sorted([*close, *rest], key=lambda rival: rival.bic)
    except InputError:  # as where a formula reads the parameter, or these answers cannot be joint
        return None
