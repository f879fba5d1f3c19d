"""Patterns such as "s{participant}_block{block}", which take values out of a path or a column's name."""

import re
from functools import lru_cache

from cuefit.trials.names import tidy

FIELD = re.compile(r"\{([^{}]*)\}")
MOST_WILDCARDS = 6  # each multiplies the ways in which a text can fail to match


def fields_of(pattern: str) -> list[str]:
    return [tidy(name) for name in FIELD.findall(pattern)]


def check_pattern(pattern: str) -> str:
    names = fields_of(pattern)
    if "" in names or len(set(names)) < len(names):
        raise ValueError(f'each {{field}} of "{pattern}" needs a name of its own')
    if len(names) + pattern.count("*") > MOST_WILDCARDS:
        raise ValueError(f"a pattern can have {MOST_WILDCARDS} fields and stars")
    return pattern


def matched(pattern: str, text: str) -> dict[str, str] | None:
    """The fields' values, if the pattern matches all of `text`, or all after one of its slashes."""
    match = _compiled(pattern).fullmatch(text)
    return match and dict(zip(fields_of(pattern), match.groups(), strict=True))


@lru_cache
def _compiled(pattern: str) -> re.Pattern[str]:
    literals = FIELD.split(pattern.replace("\\", "/"))[::2]
    parts = (re.escape(text).replace(r"\*", "[^/]*?") for text in literals)
    return re.compile("(?:.*/)?" + "([^/]+?)".join(parts), re.IGNORECASE)
