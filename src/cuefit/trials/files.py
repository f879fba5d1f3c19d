"""Which files a path stands for, who each belongs to, and which reader opens it."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

from cuefit.errors import InputError
from cuefit.trials.bcit import read_bcit
from cuefit.trials.delimited import read_delimited
from cuefit.trials.limits import check_limit
from cuefit.trials.options import ReadOptions
from cuefit.trials.raw import RawTable
from cuefit.trials.workbook import read_workbook

READERS: dict[str, Callable[[Path, ReadOptions], RawTable]] = {
    **dict.fromkeys([".csv", ".tsv", ".txt", ".dat"], read_delimited),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_workbook),
    ".mat": read_bcit,
}


def read_file(path: Path, options: ReadOptions) -> RawTable:
    check_limit(str(path), path.stat().st_size, "bytes")
    return READERS.get(path.suffix.lower(), read_delimited)(path, options)


def list_files(sources: Iterable[str | os.PathLike[str]]) -> tuple[list[Path], int]:
    """The files to read, and how many files of other types their folders hold."""
    files, others = [], 0
    for path in (Path(source).expanduser() for source in sources):
        if path.is_dir():
            # Names with "~$" are the lock files of an open workbook.
            inside = [
                file for file in path.iterdir() if file.is_file() and not file.name.startswith((".", "~$"))
            ]
            readable = [file for file in inside if file.suffix.lower() in READERS]
            if not readable:
                raise InputError(
                    f"{path} holds no trial files ({', '.join(READERS)}). Subfolders are not read."
                )
            files += sorted(readable, key=_natural_order)
            others += len(inside) - len(readable)
        elif path.is_file():
            files.append(path)
        else:
            raise InputError(
                f"{path}: {'not an ordinary file' if path.exists() else 'no such file or folder'}."
            )
    if not files:
        raise InputError("No files were given to read.")
    for file, times in Counter(file.resolve() for file in files).items():
        if times > 1:
            raise InputError(f"{file} is given {times} times, which would repeat its trials. Give it once.")
    return files, others


def participant_names(files: list[Path]) -> list[str]:
    """Each file's stem, with as much of its folder, or its suffix, as tells it from the others."""
    paths = [Path(os.path.normpath(file.absolute())) for file in files]
    stems = Counter(path.with_suffix("") for path in paths)
    parts = [(path if stems[path.with_suffix("")] > 1 else path.with_suffix("")).parts for path in paths]
    names = [""] * len(files)
    for depth in range(max(map(len, parts)), 0, -1):
        endings = ["/".join(path[-depth:]) for path in parts]
        times = Counter(endings)
        names = [ending if times[ending] == 1 else name for ending, name in zip(endings, names, strict=True)]
    return names


def _natural_order(file: Path) -> list[str]:
    """p2 before p10."""
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.name), file.name]
