"""What the fitting page is set to do, checked as the command will check it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from cuefit.binding.setup import declared_parameters, set_up
from cuefit.config import Config, usual_models
from cuefit.errors import InputError, plain_validation
from cuefit.explorer.recipes import command_line, fit_python, repeated
from cuefit.explorer.settings import FREE, MIXED, UNUSED, Choices, Offer
from cuefit.explorer.uploads import Upload, understood
from cuefit.model import Free, Model
from cuefit.optimize.options import FitOptions
from cuefit.options.modelling import overrides
from cuefit.parameters import Parameter
from cuefit.trials.read import read_trials
from cuefit.trials.summary import summarise
from cuefit.wording import listed


class ReadFiles:
    """Uploaded files, read with the options in `words`."""

    def __init__(self, upload: Upload, words: list[str]) -> None:
        self.upload, self.words, self.options = upload, words, understood(words)
        self.trials = read_trials(upload.paths, **self.options.reading)
        self.summary = upload.without_folder(summarise(self.trials))

    @cached_property
    def usual(self) -> list[str]:
        models = usual_models(self.trials, self.options.modelling.get("judged_cue"))
        return list(dict.fromkeys(model.name for model in models))

    def named(self, names: Sequence[str]) -> Sequence[str]:
        """The usual models go unnamed, and so get the settings that the command gives them."""
        if not names:
            raise InputError("Choose at least one model.")
        return () if list(names) == self.usual else names

    def models(self, names: Sequence[str], choices: Choices) -> list[Model]:
        changes = overrides(choices.fix, choices.free, **self.options.modelling)
        return Config().build_models(self.trials, self.named(names), changes, choices.by)

    def parameters(self, names: Sequence[str]) -> dict[str, Offer]:
        """Offer the parameters of all the models. One that only some of them fit says so."""
        declared: dict[str, Parameter] = {}
        fitted: dict[str, dict[str, bool]] = {}
        for model in self.models(names, Choices([], [], {})):
            for name, parameter in declared_parameters(set_up(model, self.trials)).items():
                declared[name] = parameter
                free = isinstance(model.params[name], Free) if name in model.params else parameter.fitted
                fitted.setdefault(name, {})[model.name] = free
        return {name: _offer(parameter, fitted[name]) for name, parameter in declared.items()}


def _offer(parameter: Parameter, fitted: Mapping[str, bool]) -> Offer:
    models = [name for name in fitted if fitted[name]]
    if len(models) in (0, len(fitted)):
        return Offer(parameter, FREE if models else UNUSED)
    return Offer(
        replace(parameter, about=f"(usually free only in {listed(models, 2)}) {parameter.about}"), MIXED
    )


@dataclass(frozen=True)
class Plan:
    upload: Upload
    words: list[str]  # that follow `cuefit fit`
    python: str
    jobs: int  # a fit for each participant and model, and any choice of additions for each participant

    @property
    def command(self) -> str:
        return command_line(["cuefit", "fit", *self.words, "--out", "results"])


def make_plan(
    reading: ReadFiles,
    names: Sequence[str],
    extend: bool,
    choices: Choices,
    effort: Mapping[str, Any],
    plugins: Sequence[Path],
) -> Plan:
    models, files = reading.models(names, choices), reading.upload.names
    with plain_validation("Search"):
        FitOptions(**effort)
    by_default = Config().extends(bool(reading.named(names)))
    words = [
        *files,
        *reading.words,
        *repeated("--model", reading.named(names)),
        *([] if extend == by_default else ["--extend" if extend else "--no-extend"]),
        *repeated("--fix", choices.fix),
        *repeated("--free", choices.free),
        *repeated("--by", (f"{name}={column}" for name, (column,) in choices.by.items())),
        *(f"--{name}={value}" for name, value in effort.items()),
        *repeated("--plugin", map(str, plugins)),
    ]
    python = fit_python(files, reading.options.reading, models, extend, effort)
    return Plan(reading.upload, words, python, (len(models) + extend) * len(reading.trials.by_participant))
