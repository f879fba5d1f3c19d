"""Finished jobs on disk, so that a run that is broken off can go on."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Generic, TypeVar
from uuid import uuid4

import pandas as pd

from cuefit.errors import InputError
from cuefit.model import Plain
from cuefit.table.trials import Trials

Outcome = TypeVar("Outcome", bound=Plain)


@dataclass(frozen=True)
class Checkpoint(Generic[Outcome]):
    folder: Path
    kind: type[Outcome]

    def files(self, jobs: Sequence[tuple[object, ...]]) -> list[Path]:
        """A result is filed under all that it depends on, so one for other data or options is not reused."""
        arguments = {id(argument): argument for job in jobs for argument in job}  # jobs share most of them
        digests = {place: sha256(_contents(argument)).digest() for place, argument in arguments.items()}
        common = f"{version('cuefit')} {self.kind.__name__}".encode()
        keys = [sha256(b"".join([common, *(digests[id(argument)] for argument in job)])) for job in jobs]
        return [self.folder / f"{key.hexdigest()}.json" for key in keys]

    def recall(self, file: Path) -> Outcome | None:
        try:
            return self.kind.model_validate_json(file.read_bytes())
        except (OSError, ValueError):  # not there yet, or cut short by a crash
            return None

    def keep(self, file: Path, record: Outcome) -> None:
        draft = file.with_suffix(f".{uuid4().hex}")
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            draft.write_text(record.model_dump_json(), encoding="utf-8")
            draft.replace(file)
        except OSError as error:
            raise InputError(
                f'Finished fits cannot be kept in "{self.folder}": {error.strerror}. Mend that, and'
                " run again."
            ) from None


def _contents(argument: object) -> bytes:
    if isinstance(argument, Trials):
        rows = pd.util.hash_pandas_object(argument.table).to_numpy().tobytes()
        return (
            repr(
                (
                    argument.response_range,
                    argument.levels,
                    argument.ratings,
                    argument.period,
                    list(argument.table),
                )
            ).encode()
            + rows
        )
    return repr(argument).encode()
