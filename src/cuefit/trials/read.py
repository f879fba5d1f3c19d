"""`read_trials`: from what the user has to the checked trial table."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, ClassVar

import pandas as pd

from cuefit.errors import InputError, plain_validation, quoted, unknown
from cuefit.output import PathName
from cuefit.table.trials import Trials
from cuefit.table.written import Written, WrittenFile
from cuefit.trials.angles import with_period
from cuefit.trials.beside import written_file
from cuefit.trials.columns import match_answers, rename_columns, require_stimuli
from cuefit.trials.computed import compute_columns
from cuefit.trials.confidence import with_confidence
from cuefit.trials.files import list_files, participant_names, path_columns
from cuefit.trials.filters import drop_summary_rows, filter_rows, were_run
from cuefit.trials.formats import read_file
from cuefit.trials.frames import NAME as FRAME
from cuefit.trials.frames import read_frame
from cuefit.trials.join import join_files
from cuefit.trials.layouts import expand_counts, lengthen, split_tasks
from cuefit.trials.levels import on_levels
from cuefit.trials.limits import check_limit
from cuefit.trials.names import of_kind
from cuefit.trials.options import ReadOptions
from cuefit.trials.people import label_rows
from cuefit.trials.raw import CellError, RawTable
from cuefit.trials.reaching import read_reaching
from cuefit.trials.screens import join_answers, keep_one_row_a_trial, keep_shown, with_filter
from cuefit.trials.values import convert

Source = PathName | Iterable[PathName] | pd.DataFrame | Trials


def read_trials(source: Source, **options: Any) -> Trials:
    """Read and check trials from a file, a folder, a list of either, or a DataFrame.

    Whatever cannot be read for certain raises `InputError`.

    Parameters
    ----------
    source : path, list of paths, pandas.DataFrame or Trials
        Where the trials are. A DataFrame is never changed.
    **options
        How the files are laid out, as the manual's page on reading trials lists. The commonest are
        `columns={"stim_visual": "VisPos"}`, `absent=0`, `response_range=(-45, 45)`, `levels=[0, 1, 2]`
        and `header=[...]`.

    Returns
    -------
    Trials
        The checked table. Whatever was left out is counted in its `set_aside`.

    Examples
    --------
    >>> trials = cf.read_trials("data/", columns={"stim_visual": "VisPos"}, missing=["timeout"])
    """
    return _read(source, ReadOptions, options)


class AsWritten(ReadOptions):
    """Options under which angles keep the values that they were given."""

    UNWRAPS: ClassVar[bool] = False


def read_angles(source: Source, period: float | None, **options: Any) -> Trials:
    """Read trials for a model that may have a period of its own. A design then comes back as it was given."""
    if period and isinstance(source, Trials):
        source = with_period(source, period)
    elif period:
        return _read(source, AsWritten, {**options, "period": period})
    return read_trials(source, **options)


def _read(source: Source, kind: type[ReadOptions], options: Mapping[str, Any]) -> Trials:
    for name in options.keys() - ReadOptions.model_fields.keys():
        raise unknown("reading option", name, ReadOptions.model_fields)
    with plain_validation("Reading options"):
        checked = kind(**options)
    trials = _as_trials(source, checked)
    trials = trials if isinstance(source, Trials) else with_confidence(trials, checked)
    if isinstance(checked.response_range, dict):
        for name in checked.response_range.keys() - set(trials.dimensions):
            raise unknown("dimension", name, trials.dimensions)
    stated = checked.model_dump(include={"response_range", "levels", "ratings"}, exclude_none=True)
    if trials is source and not stated:
        return trials
    return on_levels(replace(trials, **stated, read_with={**trials.read_with, **checked.impersonal}))


def _as_trials(source: Source, options: ReadOptions) -> Trials:
    if isinstance(source, Trials):
        if late := options.model_dump(exclude_defaults=True, exclude={"response_range", "levels", "ratings"}):
            raise InputError(f"These trials are already read, so {quoted(late)} cannot be applied to them.")
        return source
    if isinstance(source, pd.DataFrame):
        raw = read_frame(source, options)
        whole = Written({raw.file: written_file(raw, options)})
        return replace(join_files([_understand(raw, "1", {}, options)], options), written=whole)
    paths = list(source) if isinstance(source, Iterable) and not isinstance(source, str) else [source]
    if not all(isinstance(path, str | os.PathLike) for path in paths) or isinstance(source, dict):
        raise InputError("Trials are read from a path, a list of paths, or one pandas DataFrame.")
    tables: list[RawTable] = []
    written: dict[str, WrittenFile] = {}
    try:
        files, other_files = list_files(paths, options)
        for file, participant in zip(files, participant_names(files), strict=True):
            raw = read_file(file, options)
            written[raw.file] = written_file(raw, options)
            drop_summary_rows(raw)
            tables.append(_understand(raw, participant, path_columns(file, options), options))
            check_limit(f"Up to {file}", sum(len(raw.cells) for raw in tables), "rows")
    except OSError as error:
        raise InputError(f"{error.filename or 'A file'} cannot be read: {error.strerror or error}.") from None
    tables[0].set_aside.update(+Counter({"files of other types": other_files}))
    return replace(join_files(tables, options), written=Written(written))


def _understand(
    raw: RawTable, participant: str, from_path: Mapping[str, str], options: ReadOptions
) -> RawTable:
    """Take one file's cells to cuefit's names and values."""
    width = None if raw.file == FRAME else len(raw.labels)
    if not (options.wide or options.compute or options.from_path):
        require_stimuli(raw, options)
    if raw.cells.empty:
        raise InputError(f"{raw.file} has no trials below its header.")
    label_rows(raw, participant, from_path, options)
    lengthen(raw, options)
    if options.answers_below:
        compute_columns(named := raw.copy(), options)
        _name_columns(named, participant, options)
        join_answers(raw, named, options)
    compute_columns(raw, options)
    require_stimuli(raw, options)
    left_out = filter_rows(raw, options)
    _name_columns(raw, participant, options)

    reaching = read_reaching(raw, options, width)
    # Stimuli come first: an instruction screen has none, and may have anything in its other cells.
    stimuli = of_kind(raw.labels, "stim")
    _convert(raw, [] if reaching else stimuli, options)
    keep_shown(raw, options)
    expand_counts(raw, options)
    split_tasks(raw, options)
    match_answers(raw)
    _convert(raw, [name for name in raw.labels if name not in stimuli + reaching], options)

    if "count" in raw.labels:
        raw.keep(raw.cells["count"].to_numpy() > 0, "rows with a count of 0")
    elif not options.wide:
        keep_one_row_a_trial(raw)
        if len(left_out.cells) and len(raw.cells):
            _name_columns(left_out, participant, options)
            raw.unscored = were_run(left_out, raw, options)
    return raw


def _name_columns(raw: RawTable, participant: str, options: ReadOptions) -> None:
    rename_columns(raw, options)
    if "participant" not in raw.labels:
        raw.put("participant", participant, "participant")


def _convert(raw: RawTable, names: list[str], options: ReadOptions) -> None:
    converted = {}
    for name in names:
        try:
            converted[name] = convert(name, raw[name], options)
        except CellError as error:
            raise with_filter(error, raw, name) from None
    raw.update(converted)
