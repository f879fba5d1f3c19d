"""`load`: whatever a command saved."""

from pathlib import Path
from typing import Any

from cuefit.errors import InputError, plain_validation
from cuefit.results import store
from cuefit.results.comparison import Comparison
from cuefit.results.hierarchy import Hierarchy
from cuefit.results.recovery import Recovery
from cuefit.results.result import Result
from cuefit.results.samples import Samples
from cuefit.results.workers import Folder

KINDS: dict[str, type[Result]] = {kind.FILE: kind for kind in (Samples, Hierarchy, Recovery, Comparison)}


def load(folder: Folder) -> Any:
    """The results in `folder`, as the object that saved them. Of several there, name one's JSON file."""
    path = Path(folder)
    if path.is_dir():
        names = [name for name in (store.RESULTS, *KINDS) if (path / name).exists()]
        path /= names[0] if names else store.RESULTS
    if path.name not in KINDS:
        return store.load(path)
    content = store.read_json(path)
    if isinstance(content, dict) and content.get("format_version", 1) != 1:
        raise InputError(f'"{path}" was written by a later cuefit. Upgrade cuefit to open it.')
    with plain_validation(str(path)):
        return KINDS[path.name].model_validate(content)
