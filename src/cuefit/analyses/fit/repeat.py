"""The config that repeats some fits."""

from collections.abc import Sequence
from typing import Any

import tomli_w

from cuefit.model import Model
from cuefit.optimize.options import FitOptions
from cuefit.table.trials import Trials

REPEAT = "repeat.toml"
HEADING = (
    f"# Repeats the fits: cuefit fit YOUR_FILES --config {REPEAT}\n"
    "# Reading options that name participants are left out, so give any such again.\n\n"
)


def config_text(models: Sequence[Model], effort: FitOptions, trials: Trials) -> str:
    own = [model.model_dump(exclude_defaults=True) for model in models]
    shared = {name: value for name, value in own[0].items() if all(each.get(name) == value for each in own)}
    shared = {name: value for name, value in shared.items() if name not in ("name", "label")}
    content: dict[str, Any] = {
        "read": dict(trials.read_with),
        "fit": effort.model_dump(exclude_defaults=True),
        "all_models": shared,
        "models": [
            {
                name: value
                for name, value in each.items()
                if name not in shared and value != {} and (name, value) != ("label", each["name"])
            }
            for each in own
        ],
    }
    return HEADING + tomli_w.dumps({name: part for name, part in content.items() if part})
