"""Puts the README, the changelog, the licence, the citation and the examples in the MkDocs site.

Links are written for the repository, so that they work on a git host. Here they are turned to the site.
"""

import posixpath
import re
from pathlib import Path

from mkdocs.structure.files import File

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

    return re.sub(r"(?<=\]\()[\w./-]+(?=[#)])", relink, markdown)
