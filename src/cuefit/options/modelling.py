"""The options that describe a model, shared by the commands that take one."""

import re
import runpy
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cuefit.errors import InputError, plain_validation
from cuefit.options.groups import OptionGroup

if TYPE_CHECKING:
    from cuefit.config import Config
    from cuefit.model import Model, ModelOptions
    from cuefit.table.trials import Trials

Fix = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=VALUE", help="Fix a parameter at a number, or tie it with a formula."),
]
Freed = Annotated[
    list[str] | None, typer.Option(metavar="NAME[=LO:HI]", help="Fit a parameter, within bounds.")
]
By = Annotated[
    list[str] | None, typer.Option(metavar="NAME=COLUMN", help="Fit one value for each level of a column.")
]
Readout = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=FORMULA", help="Also give a formula of the parameters, with its interval."),
]
Models = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="A model to fit. Without it: the usual ones for the answers."),
]
OneModel = Annotated[str | None, typer.Option(metavar="NAME", help="The model, or its label in the config.")]
Priors = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=PRIOR", help='A prior, as in "sigma_visual=lognormal(2, 0.5)".'),
]
Reports = Annotated[
    str | None,
    typer.Option(metavar="separate|joint", help="Whether a trial's answers share one measurement."),
]
LogScale = Annotated[bool, typer.Option("--log-scale", help="Encode the logarithm of the stimuli.")]
JudgedCue = Annotated[
    str | None, typer.Option(metavar="CUE", help="The cue that side and chose_test are about.")
]
Reset = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="Learning begins afresh whenever this column changes.")
]
ConfigFile = Annotated[Path | None, typer.Option(metavar="FILE.toml", help="An analysis written down.")]


def _run_plugins(files: list[Path] | None) -> list[Path] | None:
    for file in files or ():
        if not file.is_file():
            raise InputError(f'--plugin "{file}": there is no such file.')
        runpy.run_path(str(file))
    return files


Plugins = Annotated[
    list[Path] | None,
    typer.Option(
        metavar="FILE.py", callback=_run_plugins, help="Run a file that registers your own observer or task."
    ),
]


@dataclass(frozen=True)
class FixedModels(OptionGroup):
    """The model options of the commands that fit nothing."""

    config: ConfigFile = None
    plugin: Plugins = None
    fix: Fix = None
    log_scale: LogScale = False
    judged_cue: JudgedCue = None
    reset: Reset = None

    @cached_property
    def plan(self) -> "Config":
        from cuefit.config import Config, load_config

        return load_config(self.config) if self.config else Config()

    def one(self, trials: "Trials", name: str | None, **more: Any) -> "Model":
        if not name and len(self.plan.models) != 1:
            raise InputError("Name one model, as in --model causal-matching. `cuefit models` lists them.")
        return self.build(trials, [name] if name else [], **more)[0]

    def build(self, trials: "Trials", names: Sequence[str] | None, **more: Any) -> list["Model"]:
        """What was typed wins over the config."""
        typed = {field.name: getattr(self, field.name) for field in fields(self)} | more
        del typed["config"], typed["plugin"]
        by = lists("--by", typed.pop("by", None), "NAME=COLUMN")
        return self.plan.build_models(trials, names or (), overrides(**typed), by)


@dataclass(frozen=True)
class FreeModels(FixedModels):
    free: Freed = None
    by: By = None
    reports: Reports = None


@dataclass(frozen=True)
class ModelsWithReadouts(FreeModels):
    readout: Readout = None


def assignment(option: str, text: str, form: str) -> tuple[str, str]:
    """The two sides of NAME=VALUE. The name may hold an "=" too, as `sigma_visual[noise=2]` does."""
    match = re.fullmatch(r"\s*([^=\[\s]+(?:\[[^\]]*\])?)\s*=\s*(\S.*)", text)
    if not match:
        raise InputError(f'{option} "{text}": write {option} {form}.')
    return match[1], match[2].strip()


def lists(option: str, texts: list[str] | None, form: str) -> dict[str, list[str]]:
    """Each NAME=A,B,... A name that is given twice gets both lists."""
    by_name: dict[str, list[str]] = {}
    for name, listed in (assignment(option, text, form) for text in texts or ()):
        by_name.setdefault(name, []).extend(part.strip() for part in listed.split(","))
    return by_name


def priors(given: list[str] | None, plan: "Config") -> dict[str, str]:
    return plan.fit.priors | dict(assignment("--prior", text, '"NAME=normal(0, 5)"') for text in given or ())


def overrides(
    fix: list[str] | None, free: list[str] | None = None, readout: list[str] | None = None, **options: Any
) -> "ModelOptions":
    from cuefit.model import ModelOptions

    settings: list[tuple[str, Any]] = [assignment("--fix", text, "NAME=VALUE") for text in fix or ()]
    settings += map(_freed, free or ())
    names = [name for name, _ in settings]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f'"{name}" is set twice by --fix and --free. Keep one.')
    options["readouts"] = dict(assignment("--readout", text, "NAME=FORMULA") for text in readout or ())
    with plain_validation("Model options"):
        return ModelOptions(
            params=dict(settings), **{name: value for name, value in options.items() if value}
        )


def _freed(text: str) -> tuple[str, dict[str, str]]:
    if re.fullmatch(r"\w+(\[[^\]]*\])?", text):
        return text, {}
    name, bounds = assignment("--free", text, "NAME or NAME=LO:HI")
    if bounds.count(":") != 1:
        raise InputError(f'--free "{text}": write the bounds as LO:HI, as in --free {name}=0.5:20.')
    return name, {end: value for end, value in zip(("low", "high"), bounds.split(":"), strict=True) if value}
