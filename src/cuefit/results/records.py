"""Finding one participant's record of one model."""

from collections.abc import Callable, Iterable
from typing import Generic, Protocol, TypeVar

from cuefit.errors import InputError, quoted, unknown
from cuefit.model import Model


class Record(Protocol):
    @property
    def participant(self) -> str: ...
    @property
    def model(self) -> str: ...
    @property
    def failure(self) -> str | None: ...


Kind = TypeVar("Kind", bound=Record)


def model_of(models: Iterable[Model], record: Record) -> Model:
    return next(model for model in models if model.label == record.model).of(record.participant)


def failures_of(records: Iterable[Record]) -> list[str]:
    return [f"{r.model}, participant {r.participant}: {r.failure}" for r in records if r.failure]


class Records(Generic[Kind]):
    def __init__(self, records: Iterable[Kind], badness: Callable[[Kind], float]) -> None:
        self.people: dict[str, dict[str, Kind]] = {}
        self.badness = badness
        for record in records:
            self.people.setdefault(record.participant, {})[record.model] = record

    def find(self, participant: object, model: Model | str | None) -> Kind:
        """By default it is of the only participant, and of their best model."""
        people, model = self.people, model.label if isinstance(model, Model) else model
        if participant is None and len(people) > 1:
            raise InputError(f"Name one of the participants: {quoted(list(people)[:20])}.")
        name = next(iter(people)) if participant is None else str(participant)
        if name not in people:
            raise unknown("participant", name, people)
        if model is not None and model not in people[name]:
            raise unknown("model", model, people[name])
        own = people[name]
        found = own[model] if model else min(own.values(), key=lambda r: (bool(r.failure), self.badness(r)))
        if found.failure:
            raise InputError(f'"{found.model}" was not fitted to participant "{name}". {found.failure}')
        return found
