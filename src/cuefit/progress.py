"""How a long job tells whoever runs it how far it has come."""

from collections.abc import Callable
from contextvars import ContextVar

listener: ContextVar[Callable[[float], None]] = ContextVar("listener", default=lambda share: None)


def advance(share: float) -> None:
    """Another `share` of this job is done."""
    listener.get()(share)
