"""What the fitting page is set to do, checked as the command will check it."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cuefit.config import Config
from cuefit.errors import InputError, plain_validation
from cuefit.explorer.recipes import fit_python, repeated
from cuefit.explorer.settings import Choices
from cuefit.explorer.uploads import Upload, understood
from cuefit.inference.effort import Effort
from cuefit.inference.setup import declared_parameters, set_up
from cuefit.model import Model
from cuefit.options.modelling import overrides
from cuefit.parameters import Parameter
from cuefit.trials.read import read_trials
from cuefit.trials.summary import summarise
from cuefit.wording import listed


class Reading:
    """Uploaded files, read with the options in `words`."""

    def __init__(self, upload: Upload, words: list[str]) -> None:
        self.upload, self.words, self.options = upload, words, understood(words)
        self.trials = read_trials(upload.paths, **self.options.reading)
        self.summary = upload.without_folder(summarise(self.trials))

    def models(self, names: Sequence[str], choices: Choices) -> list[Model]:
        if not names:
            raise InputError("Choose at least one model.")
        changes = overrides(choices.fix, choices.free, **self.options.modelling)
        return Config().build_models(self.trials, names, changes, choices.by)

    def parameters(self, names: Sequence[str]) -> dict[str, Parameter]:
        """Those of any of the models. One that only some of them fit says so."""
        models = self.models(names, Choices([], [], {}))
        declared = {model.name: declared_parameters(set_up(model, self.trials)) for model in models}
        found = {name: parameter for own in declared.values() for name, parameter in own.items()}
        for name, parameter in found.items():
            fits = {model: own[name].fitted for model, own in declared.items() if name in own}
            if len(set(fits.values())) > 1:
                note = f"(by default only in {listed(filter(fits.get, fits), 2)})"
                found[name] = replace(parameter, fitted=True, about=f"{note} {parameter.about}")
        return found


@dataclass(frozen=True)
class Plan:
    upload: Upload
    words: list[str]  # that follow `cuefit fit`
    python: str
    fits: int

    @property
    def command(self) -> str:
        return shlex.join(["cuefit", "fit", *self.words, "--out", "results"])


def make_plan(
    reading: Reading,
    names: Sequence[str],
    choices: Choices,
    effort: Mapping[str, Any],
    plugins: Sequence[Path],
) -> Plan:
    models, files = reading.models(names, choices), reading.upload.names
    with plain_validation("Search"):
        Effort(**effort)
    words = [
        *files,
        *reading.words,
        *repeated("--model", names),
        *repeated("--fix", choices.fix),
        *repeated("--free", choices.free),
        *repeated("--by", (f"{name}={column}" for name, (column,) in choices.by.items())),
        *(f"--{name}={value}" for name, value in effort.items()),
        *repeated("--plugin", map(str, plugins)),
    ]
    python = fit_python(files, reading.options.reading, models, effort)
    return Plan(reading.upload, words, python, len(models) * len(reading.trials.by_participant))
