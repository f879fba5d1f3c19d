"""Stored results from before 0.5.0, in which a condition could have a name that now marks an answer."""

import re
from typing import Any

NEW_ANSWERS = re.compile(r"order|order_forced|sure_(same|side)(_.+)?")
NAMING_COLUMNS = {"params", "reset", "groups", "spans"}  # elsewhere, a column is only named in a level


def with_conditions_renamed(content: dict[str, Any]) -> dict[str, Any]:
    """Call such a column `condition_<name>`, in the trials, the models and the names of levels."""
    trials = content.get("trials")
    if not isinstance(trials, dict) or not isinstance(columns := trials.get("order"), list):
        return content
    names = {name: f"condition_{name}" for name in map(str, columns) if NEW_ANSWERS.fullmatch(name)}
    if not names:
        return content
    either = "|".join(map(re.escape, names))
    anywhere, in_a_level = rf"(?i)\b({either})\b", rf"(?<=[\[,])({either})(?==)"

    def renamed(part: Any, pattern: str) -> Any:
        if isinstance(part, dict):
            return {
                renamed(key, pattern): renamed(value, anywhere if key in NAMING_COLUMNS else pattern)
                for key, value in part.items()
            }
        if isinstance(part, list):
            return [renamed(each, pattern) for each in part]
        return re.sub(pattern, r"condition_\1", part) if isinstance(part, str) else part

    cells = {kind: {names.get(x, x): own for x, own in trials[kind].items()} for kind in ("numbers", "words")}
    table = trials | cells | {"order": [names.get(name, name) for name in columns]}
    return {**renamed(content | {"trials": None}, in_a_level), "trials": table}
