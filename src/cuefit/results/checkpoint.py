"""Finished fits on disk, so that a run that is broken off can go on."""

from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from uuid import uuid4

import pandas as pd

from cuefit.inference.record import Fit
from cuefit.inference.search import Effort
from cuefit.model import Model
from cuefit.observers import is_built_in, look_up
from cuefit.trials.table import Trials


@dataclass(frozen=True)
class Checkpoint:
    folder: Path | None

    def recall_or(
        self,
        fit: Callable[[Model, str, Trials, Effort], Fit],
        model: Model,
        who: str,
        trials: Trials,
        effort: Effort,
    ) -> Fit:
        """A fit is filed under all that it depends on, so one for other data or options is never reused."""
        if self.folder is None or not is_built_in(look_up(model.name)[0]):  # a user's code may have changed
            return fit(model, who, trials, effort)
        facts = version("cuefit"), model.model_dump_json(), who, effort, trials.response_range, trials.levels
        key = sha256(repr((facts, list(trials.table))).encode())
        key.update(pd.util.hash_pandas_object(trials.table).to_numpy().tobytes())
        file = self.folder / f"{key.hexdigest()}.json"
        try:
            return Fit.model_validate_json(file.read_bytes())
        except (OSError, ValueError):  # not there yet, or cut short by a crash
            found = fit(model, who, trials, effort)
        self.folder.mkdir(parents=True, exist_ok=True)
        draft = file.with_suffix(f".{uuid4().hex}")
        draft.write_text(found.model_dump_json(), encoding="utf-8")
        draft.replace(file)
        return found
