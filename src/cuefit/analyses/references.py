"""The works that a methods paragraph cites."""

import re
import tomllib
from importlib.resources import files

REFERENCES: dict[str, str] = tomllib.loads((files("cuefit.analyses") / "references.toml").read_text("utf-8"))
# As in "Körding et al. 2007", "Ernst & Di Luca 2011" or "Samad (2016)".
NAME = r"[A-ZÀ-Þ][^\W\d]+"
CITATION = re.compile(rf"({NAME}(?:(?:, | & | ){NAME})*(?: et al\.)?) \(?((?:19|20)\d\d)\b")


def citations(text: str) -> list[str]:
    return [" ".join(parts) for parts in CITATION.findall(text)]
