"""What a set of fits supports: a winner, or the reason why there is none."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import log
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from cuefit.record import Fit
from cuefit.wording import grouped

CLOSE, CLEAR = 2, 10  # differences of BIC

Doubt: TypeAlias = Literal["unranked", "misses", "design", "close", "people differ"]


@dataclass(frozen=True)
class Verdict:
    doubt: Doubt | None
    best: tuple[Fit, ...] = ()  # the fits of the model with the lowest BIC, to those whom all models fitted
    rival: str | None = None  # that the doubt is about, or else the runner-up
    lead: float = np.inf  # over it, in summed BIC
    wins: int = 0
    strong: bool = False  # whether the lead is large, and holds over people

    @property
    def winner(self) -> str | None:
        return None if self.doubt else self.best[0].model


def judge(records: Sequence[Fit]) -> Verdict:
    made = [fit for fit in records if not fit.failure]
    bic = _by_person(made, lambda fit: fit.bic)
    fair = _by_person(made, lambda fit: fit.determined * log(fit.n) - 2 * fit.loglik)
    if bic.empty:
        return Verdict("unranked")
    leader = str(bic.sum().idxmin())
    best = tuple(fit for fit in made if fit.model == leader and fit.participant in bic.index)
    wins = bic.eq(bic.min(axis="columns"), axis="index").sum()
    leads, fair_leads = (each.sub(each[leader], axis="index").drop(columns=leader) for each in (bic, fair))
    rivals = list(leads.sum().sort_values(kind="stable").index)

    def verdict(doubt: Doubt | None, rival: str | None) -> Verdict:
        return Verdict(doubt, best, rival, leads[rival].sum() if rival else np.inf, int(wins[leader]))

    if 2 * sum(fit.misses or fit.loglik < fit.guess_loglik for fit in best) > len(best):
        return verdict("misses", rivals[0] if rivals else None)
    for rival in rivals:
        if leads[rival].sum() < CLOSE:
            return verdict("close", rival)
    for rival in rivals:  # a lead that is only the penalty on undetermined parameters is no evidence
        if fair_leads[rival].sum() < max(CLOSE, 0.1 * leads[rival].sum()):
            return verdict("design", rival)
    patchy = [rival for rival in rivals if not _is_consistent(leads[rival].to_numpy())]
    for rival in patchy:
        if leads[rival].min() < -CLEAR:
            return verdict("people differ", rival)
        if leads[rival].sum() < CLEAR:
            return verdict("close", rival)
    clear = verdict(None, rivals[0] if rivals else None)
    return replace(clear, strong=clear.lead > CLEAR and not patchy)


def _by_person(fits: Sequence[Fit], score: Callable[[Fit], float]) -> pd.DataFrame:
    """A column for each model, and a row for each participant whom all of them fitted."""
    scores = grouped((fit.model, (fit.participant, score(fit))) for fit in fits)
    return pd.DataFrame({model: dict(own) for model, own in scores.items()}).dropna()


def _is_consistent(leads: np.ndarray) -> bool:
    """Whether a lead holds over people: for nearly all, or for most and by two standard errors."""
    ahead = (leads > 0).mean()
    return bool(ahead > 0.8 or (ahead > 0.5 and leads.mean() > 2 * leads.std(ddof=1) / np.sqrt(len(leads))))
