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
    """The results in `folder`, as the object that saved them. Of several there, name one's JSON file."""
    path = Path(folder)
    if path.is_dir():
        path /= next((name for name in KINDS if (path / name).exists()), Fits.FILE)
    return KINDS.get(path.name, Fits).read(path)
