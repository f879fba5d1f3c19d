"""The one error that users see, and the wording that its messages share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class InputError(ValueError):
    """Input that cuefit cannot use. The message names the place, the cause and the remedy."""


def quoted(names: Iterable[object]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest known one or else all of them."""
    choices = list(filter(None, known))
    nearest = get_close_matches(str(name), choices, n=1, cutoff=0.75)
    hint = f'Did you mean "{nearest[0]}"?' if nearest else f"Choose from {quoted(choices)}."
    return InputError(f'Unknown {kind} "{name}". {hint if choices else "There are none."}')


@contextmanager
def plain_validation(place: str) -> Iterator[None]:
    """Turn pydantic's report on `place` into one message about its first fault."""
    from pydantic import ValidationError

    try:
        yield
    except ValidationError as report:
        fault = report.errors()[0]
        key = ".".join(str(part) for part in fault["loc"])
        cause = "no such key" if fault["type"] == "extra_forbidden" else fault["msg"]
        where = f'{place}, "{key}"' if key else place
        raise InputError(f"{where}: {cause.removeprefix('Value error, ').rstrip('.')}.") from None
