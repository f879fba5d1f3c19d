"""Choosing the additions for one participant: by the design where a test would be weak, and else by BIC."""

from collections.abc import Sequence
from contextlib import suppress
from math import log
from typing import Literal, NamedTuple

from cuefit.errors import InputError
from cuefit.inference.additions import (
    JOINT,
    PILE,
    are_twins,
    by_design,
    can_take,
    extended,
    has_pile,
    is_offered,
)
from cuefit.inference.binding import Binding
from cuefit.inference.effort import Effort
from cuefit.inference.fit_one import answer_counts, best_fit
from cuefit.inference.objective import Objective
from cuefit.inference.rank import determinable
from cuefit.inference.record import Addition
from cuefit.inference.score_tests import ScoreTests
from cuefit.inference.search import Summit, resume
from cuefit.model import Model, Plain
from cuefit.trials.table import Trials

ROUGH = Effort(starts=3, tolerance=0.05)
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
    summit: Summit

    @property
    def bic(self) -> float:
        answers = sum(answer_counts(self.plain.trials).values())
        loglik = self.summit.refined.log_probabilities @ self.objective.cases.weights
        return float(len(self.summit.point) * log(answers) - 2 * loglik)

    def with_additions(self, additions: Sequence[Addition]) -> "Rival":
        space = self.objective.binding.space
        values = dict(
            zip(self.objective.binding.definitions.free, space.to_values(self.summit.point), strict=True)
        )
        objective = Objective(Binding(given(self.plain, additions), self.plain.trials, fitting=True))
        return Rival(self.plain, objective, resume(objective, values, ROUGH))


def given(plain: Binding, additions: Sequence[Addition]) -> Model:
    """The model with those of the additions that it can take."""
    return extended(plain.model, [addition for addition in additions if can_take(plain, addition)])


def choose(models: Sequence[Model], participant: str, trials: Trials, stated_reports: bool) -> Choice:
    plain = [Binding(model, trials, fitting=True) for model in models]
    tried = {each.addition: each for each in _by_design(plain)}
    kept = [addition for addition, each in tried.items() if each.kept]
    rivals = []
    for binding in plain:
        with suppress(InputError):  # its own fit will say why
            rivals.append(Rival(binding, *best_fit(given(binding, kept), trials, ROUGH)))
    settled = set(tried) | ({JOINT} if stated_reports else set())
    while rivals:
        rivals.sort(key=lambda rival: rival.bic)
        leader = rivals[0]
        calls = [
            call
            for call in ScoreTests(leader.objective, leader.summit).calls()
            if call.addition not in settled
            and is_offered(call.addition)
            and can_take(leader.plain, call.addition)
        ]
        tried |= {call.addition: Tried(addition=call.addition, kept=False, by="data") for call in calls}
        # Joint reports come last, as they make every later fit slower.
        wanted = [call.addition for call in calls if call.p < WORTH_FITTING]
        if not (addition := min(wanted, key=JOINT.__eq__, default=None)):
            break
        settled.add(addition)
        if not (better := _refitted(rivals, [*kept, addition], leader.bic - LEAST_FALL)):
            continue
        rivals, kept = better, [*kept, addition]
        tried[addition] = Tried(addition=addition, kept=True, by="data")
        # With a gain or a shift for every cue, none would set the scale. Perhaps the other one should.
        if twins := [each for each in kept if are_twins(each, addition)]:
            fewer = [each for each in kept if each != twins[0]]
            if simpler := _refitted(rivals, fewer, rivals[0].bic + LEAST_FALL):
                rivals, kept = simpler, fewer
                tried[twins[0]] = Tried(addition=twins[0], kept=False, by="data")
    return Choice(participant=participant, tried=tuple(tried.values()))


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
        close = [rival.with_additions(additions) for rival in rivals if rival.bic < rivals[0].bic + CLOSE]
        if min(rival.bic for rival in close) > to_beat:
            return None
        rest = [] if JOINT in additions else rivals[len(close) :]  # which are slow, and cannot lead
        return sorted(
            [*close, *(each.with_additions(additions) for each in rest)], key=lambda rival: rival.bic
        )
    except InputError:  # as where a formula reads the parameter, or these answers cannot be joint
        return None
