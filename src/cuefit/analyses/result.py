"""The base of the results that are saved and loaded. A result's fields are its stored format."""

import json
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any, ClassVar, Self

import pandas as pd
from pydantic import ConfigDict, Field

from cuefit import figures as drawing
from cuefit.errors import InputError, plain_validation
from cuefit.model import Plain
from cuefit.output import PathName, files_in, staged_folder, write_csv
from cuefit.views import REPORT
from cuefit.views.blocks import Drawn
from cuefit.views.described import Described
from cuefit.views.report import Report


class Result(Described, Plain):
    """A result that can be printed, saved to a folder, and loaded again."""

    model_config = ConfigDict(serialize_by_alias=True, defer_build=True)
    FILE: ClassVar[str]
    format_version: int = 2  # a later format only adds fields with defaults, so all are read alike
    cuefit_version: str = Field(default_factory=lambda: version("cuefit"))
    files: tuple[str, ...] | None = None  # that were saved with this one

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            content = json.loads(path.read_bytes())
        except OSError as error:
            raise InputError(f'"{path}" cannot be read: {error.strerror}.') from None
        except ValueError:
            raise InputError(f'"{path}" is not a file of cuefit\'s results, or is damaged.') from None
        latest = cls.model_fields["format_version"].default
        if isinstance(content, dict) and content.pop("format_version", 1) not in range(1, latest + 1):
            raise InputError(f'"{path}" was written by a later cuefit. Upgrade cuefit to open it.')
        with plain_validation(f"{path} is damaged"):
            return cls.model_validate(content)

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Each table, under the name of the CSV file that it is saved as."""
        raise NotImplementedError

    @property
    def failures(self) -> list[str]:
        """What could not be done, and why."""
        return []

    def figures(self) -> Drawn:
        """The Matplotlib figures, by name."""
        raise NotImplementedError

    def save(self, folder: PathName, *, overwrite: bool = False, figures: bool = True) -> None:
        """Write the tables, the figures, any report and the file that `load` reads: all of them, or none.

        Parameters
        ----------
        folder : path
            Where they go. Other files there are left alone.
        overwrite : bool
            Replace earlier results.
        figures : bool
            Draw the figures.

        Examples
        --------
        >>> fits.save("results", overwrite=True)
        """
        earlier = _files_saved_with(Path(folder, self.FILE))
        with staged_folder(Path(folder), overwrite=overwrite, marker=self.FILE, earlier=earlier) as staging:
            self._write_tables(staging)
            if self.REPORT_TITLE:
                Report(self).write(staging / REPORT, figures, staging / "figures")
            elif figures:
                for name, figure in self.figures().items():
                    drawing.save_figure(figure, staging / "figures" / f"{name}.png")
            listed = self.updated(files=tuple(files_in(staging)))
            (staging / self.FILE).write_text(listed.model_dump_json(), encoding="utf-8")

    def _write_tables(self, folder: Path) -> None:
        for name, table in self.tables.items():
            write_csv(table, folder / f"{name}.csv")


def _files_saved_with(result: Path) -> list[str] | None:
    """The files that a saved result lists, or None if there is no such result or it is too old to."""
    try:
        return list(map(str, json.loads(result.read_bytes())["files"]))
    except (OSError, ValueError, LookupError, TypeError):
        return None


def arguments_for(options: type[Plain], arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a function's `arguments` that are fields of `options`, which saves listing them again."""
    return {name: arguments[name] for name in options.model_fields}
