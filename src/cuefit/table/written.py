"""The rows and columns that the user gave, so that results for each trial can be set beside them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import pandas as pd


class WrittenFile(NamedTuple):
    cells: pd.DataFrame  # under the file's own names, indexed by row number
    people: pd.DataFrame | None  # the cells that say whose trial each row is, if some do


@dataclass(frozen=True, eq=False)
class Written:
    """Each file before anything was renamed, converted or set aside.

    Its cells may hold names or notes, so it stays in the process that read it: a pickle of it is None.
    """

    files: Mapping[str, WrittenFile]
    participant: str | None = None  # the only one whose rows are wanted

    def renamed(self, names: Mapping[str, str]) -> "Written":
        return replace(self, files={names.get(name, name): each for name, each in self.files.items()})

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()

    def __deepcopy__(self, memo: dict[int, Any]) -> "Written":
        return self
