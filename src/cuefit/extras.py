"""The optional libraries."""

import re
from importlib.metadata import requires
from importlib.util import find_spec

from cuefit.errors import InputError


def require_extra(extra: str, feature: str) -> None:
    """Refuse at once, with a command that works however cuefit itself was installed."""
    lines = (line.partition(";") for line in requires("cuefit") or ())
    wanted = [package.strip() for package, _, marker in lines if extra in marker]
    if not all(find_spec(re.split(r"\W", package)[0]) for package in wanted):
        command = " ".join(f'"{package}"' for package in wanted)
        raise InputError(f"{feature} needs the extra cuefit[{extra}]. Add it with: pip install {command}")
