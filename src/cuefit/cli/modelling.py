"""The options that describe a model, shared by the commands that take one."""

import re
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cuefit.errors import InputError, plain_validation

if TYPE_CHECKING:
    from pathlib import Path

    from cuefit.config import Config, Shared

Fix = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME=VALUE", help="Fix a parameter at a number, or tie it with a formula."),
]
Reports = Annotated[
    str | None,
    typer.Option(metavar="separate|joint", help="Whether a trial's answers share one measurement."),
]
LogScale = Annotated[bool, typer.Option("--log-scale", help="Encode the logarithm of the stimuli.")]
JudgedCue = Annotated[
    str | None, typer.Option(metavar="CUE", help="The cue that side and chose_test are about.")
]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace earlier results.")]


def config_at(path: "Path | None") -> "Config":
    from cuefit.config import Config, load_config

    return load_config(path) if path else Config()


def assignment(option: str, text: str, form: str) -> tuple[str, str]:
    """The two sides of NAME=VALUE. The name may hold an "=" too, as `sigma_visual[noise=2]` does."""
    match = re.fullmatch(r"\s*([^=\[\s]+(?:\[[^\]]*\])?)\s*=\s*(\S.*)", text)
    if not match:
        raise InputError(f'{option} "{text}": write {option} {form}.')
    return match[1], match[2].strip()


def overrides(fix: list[str] | None, free: list[str] | None, **options: Any) -> "Shared":
    from cuefit.config import Shared

    settings: list[tuple[str, Any]] = [assignment("--fix", text, "NAME=VALUE") for text in fix or ()]
    settings += map(_freed, free or ())
    names = [name for name, _ in settings]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f'"{name}" is set twice by --fix and --free. Keep one.')
    with plain_validation("Model options"):
        return Shared(params=dict(settings), **{name: value for name, value in options.items() if value})


def _freed(text: str) -> tuple[str, dict[str, str]]:
    if re.fullmatch(r"\w+(\[[^\]]*\])?", text):
        return text, {}
    name, bounds = assignment("--free", text, "NAME or NAME=LO:HI")
    if bounds.count(":") != 1:
        raise InputError(f'--free "{text}": write the bounds as LO:HI, as in --free {name}=0.5:20.')
    return name, {end: value for end, value in zip(("low", "high"), bounds.split(":"), strict=True) if value}
