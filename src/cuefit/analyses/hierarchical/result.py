"""`Hierarchy`: the population's mean and spread, and each person in the light of them."""

from collections import Counter
from itertools import combinations
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from cuefit import figures
from cuefit.analyses.result import KeptModel, KeptTrials, Result
from cuefit.analyses.summaries import diagnostics_blocks, shared_warnings
from cuefit.binding.conditions import subject
from cuefit.errors import unknown
from cuefit.model import Model, Plain
from cuefit.prediction.simulate import with_values
from cuefit.record import Estimate
from cuefit.views.blocks import Block, Drawn, Table

FEWEST_EFFECTIVE = 100
MOST_CONTRASTS = 30


def central(draws: Any, *names: str) -> dict[str, Any]:
    """The median and the central 95%."""
    return dict(zip(names, np.quantile(draws, [0.5, 0.025, 0.975]).tolist(), strict=True))


class Distribution(Plain):
    """Posterior draws of how one parameter is distributed over people."""

    scale: str  # on which it is normal: "log", "logit" or "linear"
    means: dict[str, list[float]]  # of each group, taken on that scale and turned back into values
    spread: list[float]  # the SD on that scale


class Individual(Plain):
    participant: str
    group: str
    pooled: dict[str, Estimate]
    alone: dict[str, Estimate]
    warnings: tuple[str, ...] = ()  # about their fit alone
    misfit: str = ""


class Hierarchy(Result):
    """A population and its members. Estimates are posterior medians, with central 95% intervals."""

    FILE: ClassVar = "hierarchy.json"
    model: KeptModel
    groups: str | None  # the column
    parameters: dict[str, Distribution]
    people: tuple[Individual, ...]
    left_out: dict[str, str]  # participants who could not be fitted, and why
    converged: bool
    effective_draws: float
    trials: KeptTrials

    @property
    def table(self) -> pd.DataFrame:
        """A row for each parameter and group: its `mean`, and its SD between people on its `scale`."""
        return pd.DataFrame(
            {"parameter": name, "group": group}
            | central(draws, "mean", "mean_lo", "mean_hi")
            | central(each.spread, "spread", "spread_lo", "spread_hi")
            | {"scale": each.scale}
            for name, each in self.parameters.items()
            for group, draws in each.means.items()
        )

    @property
    def individuals(self) -> pd.DataFrame:
        """Each participant's shrunken `estimate`, beside that of their fit `alone`."""
        return pd.DataFrame(
            {"participant": person.participant, "group": person.group, "parameter": name}
            | {"estimate": pooled.value, "lo": pooled.low, "hi": pooled.high}
            | {"alone": alone.value, "alone_lo": alone.low, "alone_hi": alone.high}
            for person in self.people
            for (name, pooled), alone in zip(person.pooled.items(), person.alone.values(), strict=True)
        )

    @property
    def draws(self) -> pd.DataFrame:
        """Posterior draws of the means, for contrasts of your own. With groups, a column is "group: name"."""
        return pd.DataFrame({self._label(*key): draws for key, draws in self._means.items()})

    @property
    def contrasts(self) -> pd.DataFrame:
        """Differences of means, between two levels of a parameter and between two groups."""
        rows, means = [], self._means
        for first, second in combinations(means, 2):
            if first[0] == second[0] or (subject(first[0]) == subject(second[0]) and first[1] == second[1]):
                gaps = np.subtract(means[second], means[first])
                rows.append(
                    {"contrast": f"{self._label(*second)} − {self._label(*first)}"}
                    | central(gaps, "difference", "lo", "hi")
                    | {"p_positive": (np.sign(gaps).mean() + 1) / 2}
                )
        return pd.DataFrame(rows, columns=["contrast", "difference", "lo", "hi", "p_positive"])

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {"population": self.table, "individuals": self.individuals, "contrasts": self.contrasts}

    @property
    def failures(self) -> list[str]:
        return [f'Participant "{name}" is left out. {why}' for name, why in self.left_out.items()]

    @property
    def warnings(self) -> list[str]:
        """Doubts about the pooling, and the warnings and misfits of the fits alone."""
        said = self.failures
        if not self.converged:
            said.append("The pooling did not converge. Fix the parameters that the data hardly determine.")
        if self.effective_draws < FEWEST_EFFECTIVE:
            said.append(f"The intervals rest on {self.effective_draws:.0f} draws. Free fewer parameters.")
        if missed := [person for person in self.people if person.misfit]:
            said.append(
                f"The model misses the data of {len(missed)} of {len(self.people)} participants."
                f' For "{missed[0].participant}": {missed[0].misfit}'
            )
        alone = [(text, "", person.participant) for person in self.people for text in person.warnings]
        times = Counter(text for text, _, _ in alone)
        alone.sort(key=lambda warning: -times[warning[0]])
        return said + [f"Fitted alone: {line}" for line in shared_warnings(alone)]

    def fitted_model(self, participant: object) -> Model:
        """Give a participant's shrunken estimates as a model, for `loglik`, `predict` and `simulate`.

        Parameters
        ----------
        participant : str or int
            One of the participants.

        Returns
        -------
        Model
            Every parameter is fixed.

        Examples
        --------
        >>> cf.predict(hierarchy.fitted_model("p1"), "design.csv")
        """
        people = {person.participant: person for person in self.people}
        if str(participant) not in people:
            raise unknown("participant", str(participant), people)
        model = self.model.updated(period=self.trials.period) if self.trials.period else self.model
        return with_values(model, {name: e.value for name, e in people[str(participant)].pooled.items()})

    def figures(self) -> Drawn:
        """The figure "shrinkage": each person's estimates before and after pooling."""
        return {"shrinkage": figures.draw_shrinkage(self.table, self.individuals, self.model.label)}

    def blocks(self) -> list[Block]:
        title = f"Population under {self.model.label}, from {len(self.people)} people, with 95% intervals"
        contrasts = self.contrasts
        more = " (contrasts.csv has them all)" if len(contrasts) > MOST_CONTRASTS else ""
        return [
            Table(title, self.table.drop(columns=[] if self.groups else "group")),
            Table(f"Contrasts{more}", contrasts.head(MOST_CONTRASTS), {"p_positive": ".3f"}),
            *diagnostics_blocks(
                ["The pooling converged."] if self.converged else [], self.warnings, ".warnings"
            ),
        ]

    @property
    def _means(self) -> dict[tuple[str, str], list[float]]:
        return {(name, group): x for name, each in self.parameters.items() for group, x in each.means.items()}

    def _label(self, name: str, group: str) -> str:
        return f"{group}: {name}" if self.groups else name
