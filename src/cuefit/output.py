"""Writing results, so that nothing is lost and nothing is left half written."""

import glob
import os
import re
import shutil
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias
from uuid import uuid4

import pandas as pd
from filelock import FileLock, Timeout

from cuefit.errors import InputError

PathName: TypeAlias = str | os.PathLike[str]

# A spreadsheet runs a cell that begins with one of these as a formula.
FORMULA_START = r"^(?=\s*[=+\-@]|[\t\r])"
RESULT_FILE = re.compile(r"(figures/)?[\w~-]+\.\w+")  # a result's list of its files cannot reach further
OLD = ".old"


def check_folder(path: Path, *, overwrite: bool, marker: str) -> None:
    """Refuse a folder that cannot be written, or whose files would be replaced unasked."""
    nearest = next(folder for folder in (path, *path.absolute().parents) if os.path.lexists(folder))
    if not nearest.is_dir():
        raise InputError(f'"{nearest}" is not a folder. Choose another place with --out.')
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f'"{nearest}" cannot be written to. Choose another place with --out.')
    if (path / marker).exists() and not overwrite:
        raise InputError(f'"{path / marker}" exists already. Choose another --out, or add --overwrite.')


@contextmanager
def staged_folder(
    path: Path, *, overwrite: bool, marker: str, earlier: Collection[str] | None = None
) -> Iterator[Path]:
    """Yield a folder to write in, whose contents appear in `path` only once all are written.

    `marker` is a file whose presence shows that `path` holds earlier results, and `earlier` lists their other
    files, if that is known. With `overwrite`, these are replaced. The user's files are never touched.
    """
    check_folder(path, overwrite=overwrite, marker=marker)
    place = path.resolve()
    exists, prefix = place.exists(), f".writing-{place.name[:50]}-"
    staging = (place if exists else place.parent) / f"{prefix}{uuid4().hex}"
    try:
        for folder in filter(Path.is_dir, (place, place.parent)):
            for left in folder.glob(f"{glob.escape(prefix)}{'?' * len(uuid4().hex)}"):
                with suppress(Timeout, OSError), _claimed(left):  # a save that was killed holds no lock
                    _put_back(left / OLD, place)
        with _claimed(staging):
            staging.mkdir(parents=True)
            yield staging
            if exists:
                _swap_in(staging, path, None if earlier is None else {marker, *earlier}, overwrite)
            else:
                staging.rename(path)
    except OSError as error:
        raise InputError(f'"{path}" cannot be written: {error.strerror or error}.') from None


@contextmanager
def _claimed(staging: Path) -> Iterator[None]:
    """Hold a staging folder's lock, and remove both afterwards."""
    lock = staging.with_name(f"{staging.name}.lock")
    with FileLock(lock, timeout=0):
        try:
            yield
        finally:
            shutil.rmtree(staging, ignore_errors=True)
            with suppress(OSError):
                lock.unlink()


def _put_back(old: Path, path: Path) -> None:
    """Earlier results that a killed save had moved aside, and not yet replaced."""
    for name in files_in(old):
        if not (path / name).exists():
            (old / name).rename(path / name)


def files_in(folder: Path) -> list[str]:
    return sorted(file.relative_to(folder).as_posix() for file in folder.rglob("*") if file.is_file())


@contextmanager
def staged_file(file: Path, overwrite: bool) -> Iterator[Path]:
    """Yield a path to write to, which becomes `file` only once it is written."""
    with staged_folder(file.parent, overwrite=overwrite, marker=file.name) as folder:
        yield folder / file.name


def _swap_in(staging: Path, path: Path, ours: Collection[str] | None, overwrite: bool) -> None:
    new = files_in(staging)
    stale = [name for name in ours or () if RESULT_FILE.fullmatch(name)]
    old = [name for name in dict.fromkeys([*new, *stale]) if os.path.lexists(path / name)]
    for name in old:
        if not overwrite or (path / name).is_dir():
            raise InputError(f'"{path / name}" exists already. Choose another --out, or add --overwrite.')
        if ours is not None and name not in ours:
            raise InputError(
                f'"{path / name}" is not from cuefit, and is in the way. Move it, or choose another --out.'
            )
    moves = [(path / name, staging / OLD / name) for name in old]
    moves += [(staging / name, path / name) for name in new]
    try:
        for source, target in moves:
            target.parent.mkdir(parents=True, exist_ok=True)
            source.rename(target)
    except BaseException:
        for source, target in reversed(moves):
            if os.path.lexists(target) and not os.path.lexists(source):
                target.rename(source)
        raise


def file_stems(names: Iterable[str]) -> list[str]:
    """Parts of file names that are safe everywhere, and differ even where letter case does not count."""
    stems: dict[str, str] = {}
    for name in names:
        stem = safe = re.sub(r"[^\w-]+", "_", name)[:50]
        copy = 1
        while stem.casefold() in stems:
            copy += 1
            stem = f"{safe}~{copy}"
        stems[stem.casefold()] = stem
    return list(stems.values())


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    _for_spreadsheets(frame).to_csv(path, index=False)


def csv_text(frame: pd.DataFrame) -> str:
    return _for_spreadsheets(frame).to_csv(index=False, lineterminator="\n")


def save_table(table: pd.DataFrame, file: Path, overwrite: bool) -> None:
    with staged_file(file, overwrite) as draft:
        write_csv(table, draft)


def _for_spreadsheets(frame: pd.DataFrame) -> pd.DataFrame:
    """A table in which text stays text when a spreadsheet opens it."""
    frame = frame.rename(columns=lambda name: re.sub(FORMULA_START, "'", str(name)))
    texts = frame.select_dtypes(exclude=["number", "bool"])
    return frame.assign(**{str(name): _as_text(cells) for name, cells in texts.items()})


def _as_text(cells: pd.Series) -> pd.Series:
    return cells.astype("str").str.replace(FORMULA_START, "'", regex=True)
