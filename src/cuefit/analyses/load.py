"""`load`: whatever was saved."""

from pathlib import Path
from typing import Any

from cuefit.analyses.compare.result import Comparison
from cuefit.analyses.fit.result import Fits
from cuefit.analyses.hierarchical.result import Hierarchy
from cuefit.analyses.recover.result import Recovery
from cuefit.analyses.result import Result
from cuefit.analyses.sample.result import Samples
from cuefit.output import PathName

KINDS: dict[str, type[Result]] = {
    kind.FILE: kind for kind in (Fits, Samples, Hierarchy, Recovery, Comparison)
}


def load(folder: PathName) -> Any:
    """Open saved results.

    Parameters
    ----------
    folder : path
        The folder that they were saved in. Of several results there, name one's JSON file.

    Returns
    -------
    Fits, Samples, Hierarchy, Comparison or Recovery
        The object that saved them.

    Examples
    --------
    >>> print(cf.load("results"))
    """
    path = Path(folder)
    if path.is_dir():
        path /= next((name for name in KINDS if (path / name).exists()), Fits.FILE)
    return KINDS.get(path.name, Fits).read(path)
