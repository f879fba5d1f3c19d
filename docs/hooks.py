"""Puts the README, the changelog, the licence, the citation, the examples and the docstrings in the site.

Links are written for the repository, so that they work on a git host. Here they are turned to the site.
"""

import inspect
import posixpath
import re
from pathlib import Path

from mkdocs.structure.files import File

import cuefit

ROOT = Path(__file__).parents[1]
EXAMPLES = sorted(file for file in (ROOT / "examples").iterdir() if file.is_file())
PAGES = {
    "README.md": "index.md",
    "CHANGELOG.md": "changelog.md",
    "LICENSE": "licence.md",
    "CITATION.cff": "licence.md#citation",
    "examples": "examples.md",
} | {f"examples/{file.name}": f"examples.md#{file.stem}" for file in EXAMPLES}
SOURCES = {page: source for source, page in PAGES.items()}
DOCSTRINGS = "<!-- docstrings: hooks.py puts them here -->"


def result_classes():
    """The classes of cuefit's own that its public functions return, and that it does not export."""
    public = [getattr(cuefit, name) for name in cuefit.__all__]
    for function in filter(inspect.isfunction, public):
        result = function.__annotations__["return"]
        result = function.__globals__.get(result, result)  # if it is named before it is defined
        if inspect.isclass(result) and result.__module__.startswith("cuefit.") and result not in public:
            yield result


def docstrings():
    """The directives from which mkdocstrings renders the reference."""

    def entry(item, heading):
        path = f"{item.__module__}.{item.__qualname__}"
        return f"::: {path}\n    options: {{heading: {heading}, toc_label: {heading}}}"

    public = [entry(getattr(cuefit, name), f"cf.{name}") for name in sorted(cuefit.__all__, key=str.lower)]
    results = sorted({entry(result, result.__name__) for result in result_classes()})
    options = "heading: cuefit.extend, heading_level: 2, show_if_no_docstring: true"
    extend = f"::: cuefit.extend\n    options: {{{options}}}"
    return "\n\n".join([*public, "## Results", *results, extend])


def on_files(files, config):
    def read(name):
        return (ROOT / name).read_text(encoding="utf-8")

    listings = (f"## {file.stem}\n\n```{file.suffix[1:]}\n{read(file)}```" for file in EXAMPLES)
    citation = f"This is `CITATION.cff`.\n\n```yaml\n{read('CITATION.cff')}```"
    texts = {
        "index.md": read("README.md"),
        "changelog.md": read("CHANGELOG.md"),
        "licence.md": f"# Licence and citation\n\n{read('LICENSE')}\n## Citation\n\n{citation}",
        "examples.md": "\n\n".join(["# Examples", "These are the files of `examples/`.", *listings]),
    }
    for page, text in texts.items():
        files.append(File.generated(config, page, content=text))


def on_page_markdown(markdown, page, **_):
    here = page.file.src_uri
    source = SOURCES.get(here, f"docs/{here}")

    def relink(link):
        target = posixpath.normpath(posixpath.join(posixpath.dirname(source), link[0]))
        return posixpath.relpath(
            PAGES.get(target, target.removeprefix("docs/")), posixpath.dirname(here) or "."
        )

    if DOCSTRINGS in markdown:
        markdown = markdown.replace(DOCSTRINGS, docstrings())
    return re.sub(r"(?<=\]\()[\w./-]+(?=[#)])", relink, markdown)
