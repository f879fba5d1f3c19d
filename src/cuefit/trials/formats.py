"""Which reader takes which file, and the formats that a library turns straight into a table."""

import json
from collections.abc import Callable
from pathlib import Path

from cuefit.errors import InputError
from cuefit.trials.delimited import read_delimited, text_of
from cuefit.trials.frames import read_frame
from cuefit.trials.limits import check_limit
from cuefit.trials.matlab import read_matlab
from cuefit.trials.nested import table_in
from cuefit.trials.options import ReadOptions
from cuefit.trials.raw import RawTable
from cuefit.trials.workbook import read_workbook

JSON = (".json", ".jsonl", ".ndjson")
DECODER = json.JSONDecoder()
NOT_READ = {
    "E-Prime's own data file. Export it from E-DataAid as text": (
        ".edat",
        ".edat2",
        ".edat3",
        ".emrg2",
        ".emrg3",
    ),
    "a PsychoPy pickle. Use the CSV file that PsychoPy saved beside it": (".psydat",),
    "an R data file. Save it with write.csv": (".rds", ".rda", ".rdata"),
    "a Stata or SAS file. Export it as CSV": (".dta", ".sas7bdat"),
    "a Python file. Load it yourself, and pass the DataFrame": (
        ".pkl",
        ".pickle",
        ".npy",
        ".npz",
        ".feather",
    ),
    "an HDF5 file or a database. Export the trials as CSV": (".h5", ".hdf5", ".db", ".sqlite"),
    "a recording of signals. Export the trials as CSV": (".edf", ".bdf", ".xdf", ".fif"),
    "an archive. Unpack it first": (".zip", ".gz", ".tar", ".7z", ".rar"),
    "a document. Copy its table into a spreadsheet": (".pdf", ".doc", ".docx", ".html", ".xml", ".numbers"),
}


def read_json(path: Path, options: ReadOptions) -> RawTable:
    """One value, or one on each line."""
    check_limit(str(path), path.stat().st_size, "bytes of JSON")
    text, values, end = text_of(path, options).strip(), [], 0
    try:
        while end < len(text):
            value, end = DECODER.raw_decode(text, end)
            values.append(value)
            while text[end : end + 1].isspace():
                end += 1
        return table_in(str(path), values[0] if len(values) == 1 else values, options)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {error.lineno}: not valid JSON ({error.msg}). It may be cut short."
        ) from None
    except RecursionError:
        raise InputError(f"{path} is nested too deeply to be a file of trials.") from None


def read_spss(path: Path, options: ReadOptions) -> RawTable:
    import pyreadstat

    try:
        about = pyreadstat.read_sav(path, metadataonly=True)[1]
        check_limit(str(path), (about.number_rows or 0) * len(about.column_names), "cells")
        frame = pyreadstat.read_sav(path)[0]
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise InputError(
            f"{path} cannot be opened as an SPSS file ({error}). Save it again, or as CSV."
        ) from None
    return read_frame(frame, options, str(path), first_row=1)


def read_parquet(path: Path, options: ReadOptions) -> RawTable:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    try:
        with ParquetFile(path) as file:
            check_limit(str(path), file.metadata.num_rows * file.metadata.num_columns, "cells")
            frame = file.read().flatten().to_pandas(ignore_metadata=True)
    except pyarrow.ArrowException as error:
        raise InputError(f"{path} cannot be opened as Parquet ({error}). Save it again, or as CSV.") from None
    return read_frame(frame, options, str(path), first_row=1)


READERS: dict[str, Callable[[Path, ReadOptions], RawTable]] = {
    **dict.fromkeys([".csv", ".tsv", ".txt", ".dat", ".xpd"], read_delimited),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], read_workbook),
    **dict.fromkeys(JSON, read_json),
    **dict.fromkeys([".sav", ".zsav"], read_spss),
    ".parquet": read_parquet,
    ".mat": read_matlab,
}


def read_file(path: Path, options: ReadOptions) -> RawTable:
    refuse_other_format(path)
    check_limit(str(path), path.stat().st_size, "bytes")
    reader = READERS.get(path.suffix.lower(), read_delimited)
    with path.open("rb") as stream:  # JATOS saves JSON as .txt
        is_json = reader is read_delimited and stream.read(3).startswith((b'[{"', b'{"'))
    return (read_json if is_json else reader)(path, options)


def refuse_other_format(path: Path) -> None:
    for what, suffixes in NOT_READ.items():
        if path.suffix.lower() in suffixes:
            raise InputError(f"{path} is in a format that cuefit does not read: it is {what}.")
