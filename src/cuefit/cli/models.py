"""`cuefit models`: what can be fitted, from the observers' own definitions."""

from typing import Annotated

import typer

from cuefit.cli.screen import say
from cuefit.options.modelling import Plugins


def models(
    name: Annotated[str | None, typer.Argument(help="A model whose parameters to list.")] = None,
    plugin: Plugins = None,
) -> None:
    """List the models, or one model's parameters."""
    say(_parameters(name) if name else _catalogue())


def _catalogue() -> str:
    from cuefit.observers import OBSERVERS
    from cuefit.observers.rules import RULES
    from cuefit.presets import PRESETS
    from cuefit.tasks import TASKS

    observers = {
        f"{name}[-RULE]" if len(observer.rules) > 1 else name: observer.summary
        for name, observer in OBSERVERS.items()
    }
    parts = {
        "Observers": observers,
        "Presets, with every parameter fixed": {model.label: model.name for model in PRESETS},
        "Rules: the percept is ...": {name: rule.about for name, rule in RULES.items()},
        "Tasks": {name: task.description for name, task in TASKS.items()},
    }
    lines = []
    for title, entries in parts.items():
        lines += [title, *(f"  {name:<29} {about}".rstrip() for name, about in entries.items()), ""]
    return "\n".join(
        [*lines, "`cuefit models NAME` lists a model's parameters, as in: cuefit models causal-matching"]
    )


def _parameters(name: str) -> str:
    from cuefit.binding.setup import declared_parameters
    from cuefit.observers import look_up
    from cuefit.tasks.task import Setup

    observer, rule = look_up(name)
    cues = observer.example_signals
    declared = declared_parameters(Setup(name, observer, rule, cues, observer.always_joint))
    named = f", for {', '.join(dict.fromkeys(signal.cue for signal in cues))}"
    lines = [f"{name}: {observer.summary}", "", f"Parameters{named}"]
    for parameter in declared.values():
        neutral = "unused" if parameter.neutral is None else f"{parameter.neutral:g}"
        lines.append(f"  {parameter.name:<24} {'free' if parameter.fitted else neutral:<7} {parameter.about}")
    return "\n".join(
        [*lines, "", "Change one with --fix NAME=VALUE, --free NAME[=LO:HI] or --by NAME=COLUMN."]
    )
