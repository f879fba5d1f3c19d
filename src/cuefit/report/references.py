"""What observers say of themselves, and the works that they cite."""

import re
import tomllib
from importlib.resources import files

from cuefit.observers.observer import Observer

REFERENCES: dict[str, str] = tomllib.loads((files("cuefit.report") / "references.toml").read_text("utf-8"))
# As in "Körding et al. 2007", "Ernst & Di Luca 2011" or "Samad (2016)".
NAME = r"[A-ZÀ-Þ][^\W\d]+"
CITATION = re.compile(rf"({NAME}(?:(?:, | & | ){NAME})*(?: et al\.)?) \(?((?:19|20)\d\d)\b")


def citations(text: str) -> list[str]:
    return [" ".join(parts) for parts in CITATION.findall(text)]


def summary_of(observer: Observer) -> str:
    """A summary that begins "The same" cannot stand alone, so it follows that of the observer it extends."""
    if not observer.summary.startswith("The same"):
        return observer.summary
    return f"{summary_of(type(observer).__mro__[1]()).rstrip('.')}; here t{observer.summary[1:]}"
