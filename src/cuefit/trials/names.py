"""Column names: their one spelling, and what each holds."""

import re
import unicodedata
from collections.abc import Iterable

from cuefit.tasks import task_of

_NO_ANSWER = re.compile(r"(stim|test)_.+|(count|participant)")
USUAL = ("stim_visual", "stim_auditory", "resp_visual", "resp_auditory")  # in the order of other toolboxes
ORDER = "trial"  # numbers the trials
ROTATION = "rotation"  # in a table with no cues, it makes the trials reaches
PERSON = re.compile(
    r"(participant|subject|subj|sbj|sub|observer|obs|worker|person|patient|vp|vpn|pp|ppt|prolific|p|s)"
    r"(_?(private_|public_)?(id|pid|idx|index|nr|no|num|number|code|name|initials))?|sn|id|name"
)


def tidy(name: object) -> str:
    """Lower case, with one underscore for each run of spaces and punctuation."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", str(name)).lower()).strip("_")


def kind_of(name: str) -> str:
    """What a column holds: "stim", "test", "count", "participant", a task's stem, or else "condition"."""
    if match := _NO_ANSWER.fullmatch(name):
        return match[1] or match[2]
    return task.stem if (task := task_of(name)) else "condition"


def of_kind(names: Iterable[object], *kinds: str) -> list[str]:
    return [name for name in map(str, names) if kind_of(name) in kinds]


def subject_of(name: str) -> str:
    """What follows the prefix: "visual" of "resp_visual"."""
    return name.partition("_")[2]
