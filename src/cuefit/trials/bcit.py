"""The .mat layout of BCIT, the MATLAB toolbox of Samad (2016, appendix A)."""

from pathlib import Path

import numpy as np
import pandas as pd

from cuefit.errors import InputError
from cuefit.trials.levels import lie_on
from cuefit.trials.names import USUAL
from cuefit.trials.options import ReadOptions
from cuefit.trials.raw import RawTable
from cuefit.trials.scale import ResponseScale
from cuefit.trials.spelling import TYPED


def read_bcit(path: Path, options: ReadOptions) -> RawTable:
    from pymatreader import read_mat

    try:
        data = read_mat(path, variable_names=["data"])["data"]
        stimuli, reports = (np.asarray(data[field], float) for field in ("stim", "resp"))
        grid = np.unique(np.asarray(data.get("space", []), float))
    except Exception:  # a damaged file fails in many ways, in SciPy, zlib or HDF5
        stimuli = reports = grid = np.empty(0)
    if stimuli.shape != reports.shape or stimuli.shape[:1] != (2,) or stimuli.ndim > 2:
        raise InputError(
            f'{path} is not in BCIT\'s layout: a struct "data" whose fields "stim" and "resp" are both '
            "2 × trials. Save other MATLAB data as CSV, with writetable."
        )
    names = list(options.header or USUAL)  # BCIT only numbers its two modalities
    if len(names) != len(USUAL):
        raise InputError(f"{path}: --header needs four names, as in {','.join(USUAL)}.")
    cells = pd.DataFrame(np.concatenate([stimuli, reports]).reshape(len(USUAL), -1).T)
    raw = RawTable.of(str(path), cells.set_axis(cells.index + 1), names, TYPED)
    # BCIT also takes continuous reports, for which the grid is only its histogram's bins.
    if len(grid) > 1 and np.isfinite(grid).all() and lie_on(reports, ResponseScale.of_levels(grid)):
        raw.levels = tuple(grid.tolist())
    return raw
