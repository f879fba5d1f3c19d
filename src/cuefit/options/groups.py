"""Options that are declared once for several commands, for which Typer has no means of its own."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from typing import Any


class OptionGroup:
    """A command that takes one of these has each parameter of its constructor as an option."""


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer must see it."""
    own = signature(command).parameters
    groups = {
        name: signature(each.annotation).parameters
        for name, each in own.items()
        if isinstance(each.annotation, type) and issubclass(each.annotation, OptionGroup)
    }

    def run(**given: Any) -> None:
        for name, options in groups.items():
            given[name] = own[name].annotation(**{option: given.pop(option) for option in options})
        command(**given)

    flat = [each for name in own for each in groups.get(name, {name: own[name]}).values()]
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__signature__ = Signature([each.replace(kind=Parameter.KEYWORD_ONLY) for each in flat])  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in flat}
    return run
