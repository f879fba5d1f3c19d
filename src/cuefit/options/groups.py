"""Options that are declared once for several commands, for which Typer has no means of its own."""

from collections.abc import Callable, Sequence
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, ClassVar, NamedTuple

import typer

from cuefit.errors import InputError


class OptionGroup:
    """A command that takes one of these has each parameter of its constructor as an option."""


class Flag(NamedTuple):
    """An option that a command only parses and passes on."""

    name: str
    form: str | None
    help: str
    type: Any = str
    parse: Callable[[Any], Any] = lambda given: given
    field: str = ""  # that the library calls it, if that is not its name

    @property
    def key(self) -> str:
        return self.field or self.name.removeprefix("--").replace("-", "_")

    @property
    def parameter(self) -> Parameter:
        option = typer.Option(self.name, metavar=self.form, help=self.help)
        annotation = Annotated[self.type | None, option]  # type: ignore[name-defined]
        return Parameter(self.key, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


class Flags(dict[str, Any], OptionGroup):
    """Only those flags of `TABLE` that were typed, so that they can join a config's or the defaults."""

    TABLE: ClassVar[Sequence[Flag]]
    __signature__: ClassVar[Signature]

    def __init_subclass__(cls) -> None:
        cls.__signature__ = Signature([flag.parameter for flag in cls.TABLE])

    def __init__(self, **given: Any) -> None:
        for flag in self.TABLE:
            try:
                if given[flag.key] is not None:
                    self[flag.key] = flag.parse(given[flag.key])
            except InputError:
                raise
            except ValueError as error:
                raise InputError(f"{flag.name}: {error}. Write {flag.name} {flag.form}.") from None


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
