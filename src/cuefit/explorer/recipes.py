"""The Python and the command that do what the page did."""

import json
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from math import isinf, isnan
from typing import Any

from cuefit.explorer.panels.panel import View
from cuefit.model import Free, Model


def view_python(view: View) -> str:
    options = {"show": list(view.show) if view.panel.toggles else None}
    options |= {"axes": None if view.axes == view.panel.axes else view.axes}  # type: ignore[dict-item]
    return (
        f"import cuefit as cf\n\nmodel = {literal(view.model)}\n"
        f"view = {call('cf.view', [view.name, Name('model'), view.stimuli], options)}\n"
        f'view.figure().savefig("{view.name}.png", dpi=300)\nprint(view.table)'
    )


def view_command(view: View) -> str:
    words = ["cuefit", "explore", "--panel", view.name, "--model", view.model.name]
    words += repeated(
        "--stim", (f"{name}={'' if isnan(x) else literal(x)}" for name, x in view.stimuli.items())
    )
    words += repeated("--fix", (f"{name}={value:.12g}" for name, value in view.model.params.items()))
    if view.panel.toggles:
        words += ["--show", ",".join(view.show)]
    if view.axes != view.panel.axes:
        axes = (f"{name}={','.join(map(literal, axis))}" for name, axis in view.axes.items())
        words += (f"--axis={axis.removeprefix('=')}" for axis in axes)
    return command_line([*words, "--log-scale"] if view.model.log_scale else words)


def fit_python(
    files: list[str], reading: Mapping[str, Any], models: list[Model], extend: bool, effort: Mapping[str, Any]
) -> str:
    listed = "".join(f"    {literal(model)},\n" for model in models)
    function, names = ("cf.analyse", ["trials", "models"]) if extend else ("cf.fit", ["models", "trials"])
    return (
        f"import cuefit as cf\n\ntrials = {call('cf.read_trials', [files], reading)}\nmodels = [\n{listed}]\n"
        f"fits = {call(function, map(Name, names), effort)}\n"
        'print(fits)\nfits.save("results")'
    )


def command_line(words: Iterable[str]) -> str:
    """Double quotes suit every shell, Windows' too. A word that bash would expand gets single ones."""

    def quoted(word: str) -> str:
        if re.fullmatch(r"[\w@+=:./-]+", word):
            return word
        return shlex.quote(word) if re.search(r'["$`\\]|!(?!=)', word) else f'"{word}"'

    return " ".join(map(quoted, words))


def repeated(option: str, values: Iterable[str]) -> Iterator[str]:
    for value in values:
        yield from (option, value)


class Name(str):
    """A variable, as opposed to a text."""


def call(function: str, arguments: Iterable[Any], options: Mapping[str, Any]) -> str:
    named = [f"{name}={literal(value)}" for name, value in options.items() if value is not None]
    return f"{function}({', '.join([*map(literal, arguments), *named])})"


def literal(value: Any) -> str:
    """Source code for a value."""
    match value:
        case Name():
            return value
        case Model():
            options = value.model_dump(exclude_defaults=True, exclude={"name", "label", "params"})
            options |= {"reports": value.reports} if "reports" in value.stated else {}  # `analyse` keeps it
            return call("cf.Model", [value.name, value.params] if value.params else [value.name], options)
        case Free():
            return call("cf.Free", [], value.model_dump(exclude_defaults=True))
        case Mapping():
            return f"{{{', '.join(f'{literal(key)}: {literal(each)}' for key, each in value.items())}}}"
        case list() | tuple():
            return f"[{', '.join(map(literal, value))}]"
        case float():
            return "None" if isnan(value) else f'float("{value}")' if isinf(value) else f"{value:.12g}"
    return json.dumps(value, ensure_ascii=False) if isinstance(value, str) else repr(value)
