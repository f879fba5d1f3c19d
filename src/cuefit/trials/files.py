"""Which files to read, and what their names say."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from cuefit.errors import InputError
from cuefit.trials.formats import JSON, READERS, refuse_other_format
from cuefit.trials.options import ReadOptions
from cuefit.trials.patterns import matched

BIDS = re.compile(r"sub-[a-z0-9+]+(_[a-z]+-[a-z0-9+]+)*_(events|beh)\.\w+", re.IGNORECASE)
ENTITIES = {"ses": "session", "task": "task", "run": "run"}


def list_files(sources: Iterable[str | os.PathLike[str]], options: ReadOptions) -> tuple[list[Path], int]:
    """The files to read, and how many other files their folders hold."""
    files, others = [], 0
    for path in (Path(source).expanduser() for source in sources):
        if path.is_dir():
            inside = _inside(path, options)
            readable = _trial_files(path, inside, options)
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


def _inside(folder: Path, options: ReadOptions) -> list[Path]:
    """Subfolders are entered only in a BIDS folder, and as far as a pattern for the path reaches."""
    subjects = "**/*" if folder.resolve().name.startswith(("sub-", "ses-")) else "sub-*/**/*"
    runs = [file for file in folder.glob(subjects) if BIDS.fullmatch(file.name) and file.suffix not in JSON]
    depth = len(re.findall(r"[/\\]", options.from_path or ""))
    files = runs or [file for level in range(depth + 1) for file in folder.glob("*/" * level + "*")]
    # Names with "~$" are the lock files of an open workbook.
    return [
        file
        for file in files
        if file.is_file() and not any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)
    ]


def _trial_files(folder: Path, inside: list[Path], options: ReadOptions) -> list[Path]:
    # In BIDS, the events of a run that has a table of behaviour are the same trials again.
    copies = {
        file.with_stem(file.stem.removesuffix("_beh") + "_events")
        for file in inside
        if file.stem.endswith("_beh")
    }
    readable = [file for file in inside if file.suffix.lower() in READERS and file.stem.lower() != "readme"]
    readable = [file for file in readable if file not in copies]
    if not readable:
        for file in inside:
            refuse_other_format(file)
        raise InputError(
            f"{folder} holds no trial files ({', '.join(READERS)}). To read its subfolders, give their"
            ' layout, as in --from-path "{participant}/*".'
        )
    if options.from_path:
        readable = [file for file in readable if _fields(file, options.from_path) is not None] or readable[:1]
    # Beside other formats, JSON holds settings or a second copy.
    return [file for file in readable if file.suffix.lower() not in JSON] or readable


def path_columns(file: Path, options: ReadOptions) -> dict[str, str]:
    """What the path says of every trial in the file, by the user's pattern or by the rules of BIDS."""
    columns = {}
    if BIDS.fullmatch(file.name):
        entities = dict(part.split("-") for part in file.stem.split("_")[:-1])
        columns = {"participant": file.name.partition("_")[0]}
        columns |= {
            ENTITIES[key.lower()]: value for key, value in entities.items() if key.lower() in ENTITIES
        }
    if options.from_path is None:
        return columns
    if (stated := _fields(file, options.from_path)) is None:
        raise InputError(f'{file} does not match --from-path "{options.from_path}". A * stands for any text.')
    return columns | stated


def _fields(file: Path, pattern: str) -> dict[str, str] | None:
    """The pattern may leave out the suffix."""
    path = Path(os.path.normpath(file.absolute()))
    matches = (matched(pattern, each.as_posix()) for each in (path.with_suffix(""), path))
    return next((fields for fields in matches if fields is not None), None)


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
    return [re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.as_posix()), file.as_posix()]
