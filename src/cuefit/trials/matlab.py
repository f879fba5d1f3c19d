"""MATLAB files: matrices, vectors, struct arrays, tables, and the layout of BCIT (Samad 2016)."""

import warnings
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cuefit.errors import InputError
from cuefit.table.scale import ResponseScale
from cuefit.trials.levels import lie_on
from cuefit.trials.limits import check_limit
from cuefit.trials.names import USUAL
from cuefit.trials.nested import table_in
from cuefit.trials.options import ReadOptions
from cuefit.trials.raw import RawTable
from cuefit.trials.spelling import TYPED


def read_matlab(path: Path, options: ReadOptions) -> RawTable:
    variables = _variables(path, options.variable)
    data = variables.get("data")
    if isinstance(data, dict) and all(_has_two_rows(data.get(field)) for field in ("stim", "resp")):
        return _bcit(path, data, options)
    return table_in(str(path), variables, options)


def _variables(path: Path, wanted: str | None) -> dict[str, Any]:
    try:
        with warnings.catch_warnings(action="ignore"):  # mat-io warns on import, and of figures
            from matio import load_from_mat, whosmat

            shapes = {name: shape for name, (shape, _) in whosmat(str(path)).items()}
            named = [name for name in shapes if name == (wanted or "").partition(".")[0]]
            names = [name for name in shapes if not named or name in named or shapes[name][0] == 1]
            check_limit(str(path), sum(prod(shapes[name]) for name in names), "cells")
            return {
                name: _plain(each) for name, each in load_from_mat(str(path), variable_names=names).items()
            }
    except (InputError, PermissionError):
        raise
    except Exception:  # a damaged file fails in many ways, in SciPy, zlib or HDF5
        raise InputError(f"{path} cannot be opened as a MATLAB file. Save it again, or as CSV.") from None


def _plain(value: Any) -> Any:
    """MATLAB has only matrices. These become single values, vectors, and dicts or lists of them."""
    if isinstance(value, pd.Categorical):
        value = np.asarray(value, object)
    if not isinstance(value, np.ndarray):
        return value
    if value.dtype.names:
        records = [{name: _plain(each[name]) for name in value.dtype.names} for each in value.ravel("F")]
        return records[0] if len(records) == 1 else records
    if value.size <= 1:
        return _plain(value.item()) if value.size else None
    value = value.squeeze()
    if value.dtype != object:
        return value
    cells = np.frompyfunc(_plain, 1, 1)(value)
    return list(cells) if cells.ndim == 1 else cells


def _has_two_rows(field: Any) -> bool:
    return isinstance(field, np.ndarray) and field.dtype.kind in "fiu" and len(field) == 2 and field.ndim <= 2


def _bcit(path: Path, data: dict[str, Any], options: ReadOptions) -> RawTable:
    stimuli, reports = (np.asarray(data[field], float) for field in ("stim", "resp"))
    if stimuli.shape != reports.shape:
        raise InputError(f'{path}: in BCIT\'s layout, "stim" and "resp" must both be 2 × trials.')
    names = list(options.header or USUAL)  # BCIT only numbers its two modalities
    if len(names) != len(USUAL):
        raise InputError(f"{path}: --header needs four names, as in {','.join(USUAL)}.")
    cells = pd.DataFrame(np.concatenate([stimuli, reports]).reshape(len(USUAL), -1).T)
    raw = RawTable.of(str(path), cells.set_axis(cells.index + 1), names, TYPED)
    # BCIT also takes continuous reports, for which the grid is only its histogram's bins.
    grid = np.unique(pd.to_numeric(np.ravel(data.get("space", [])), errors="coerce"))
    if len(grid) > 1 and np.isfinite(grid).all() and lie_on(reports, ResponseScale.of_levels(grid)):
        raw.levels = tuple(grid.tolist())
    return raw
