"""`what_changed`, and its result."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from cuefit.analyses.fit import Fits, fit
from cuefit.model import Model, as_model
from cuefit.results.changes import candidates, change_table, rank_changes
from cuefit.terminal.classic import changes_summary
from cuefit.trials.read import Source, read_trials
from cuefit.wording import for_terminal


def what_changed(
    model: Model | str, trials: Source, column: str, before: object, after: object, **options: Any
) -> "Changes":
    """Fit both phases together, letting one parameter at a time differ. Other rows are left out.

    Each cue's `shift` is free unless the model sets it, so that a lasting bias does not pass for a change.
    `options` are those of `fit`.
    """
    models, both = candidates(as_model(model), read_trials(trials), column, before, after)
    return Changes(fit(models, both, **options))


@dataclass(frozen=True, eq=False, repr=False)
class Changes:
    """`fits` has a model for each parameter, in which that one alone differs between the phases."""

    fits: Fits

    @property
    def table(self) -> pd.DataFrame:
        """A row for each participant and parameter. `gain` is in nats, over the model with no change."""
        return change_table(self.fits)

    @property
    def ranking(self) -> pd.DataFrame:
        """The same over all participants, from the likeliest change to the least likely."""
        return rank_changes(self.table)

    def __repr__(self) -> str:
        return for_terminal(changes_summary(self.ranking))
