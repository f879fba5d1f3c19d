"""Runs a page of the manual from top to bottom, as a reader would. It needs nothing but an installed cuefit:

    python tests/manual.py docs/tutorial.md

- `python` blocks share one namespace, and the `cuefit` commands of `sh` blocks are run.
- A block that begins with a comment such as `# analysis.toml` is saved under that name.
- A `text` block straight after one of these is part of its output, in which `...` stands for anything.
- `<!-- not run: why -->` on the line before a block leaves it out.
"""

import io
import re
import shlex
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import chdir, redirect_stdout
from pathlib import Path
from typing import NamedTuple

BLOCK = re.compile(
    r"^(<!-- not run: [^\n]+ -->\n)?```(\w*)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?",
    re.DOTALL | re.MULTILINE,
)
NUMBER = re.compile(r"-?\d+(\.\d+)?")


class Block(NamedTuple):
    not_run: str
    language: str
    code: str
    output: str


def blocks(page):
    return [Block(*found) for found in BLOCK.findall(page.read_text(encoding="utf-8"))]


def commands(code):
    """The arguments of each `cuefit` command in some lines of shell."""
    lines = (
        shlex.split(line.removeprefix("./dev "), comments=True)
        for line in code.replace("\\\n", "").split("\n")
    )
    return [words[1:] for words in lines if words[:1] == ["cuefit"]]


def shows(shown, printed):
    """Whether the words that a page shows were printed, in that order. Decimals may differ a little."""
    words, start = printed.split(), 0
    for passage in map(str.split, shown.split("...")):
        places = range(start, len(words) - len(passage) + 1)
        found = next((at for at in places if all(map(_alike, passage, words[at : at + len(passage)]))), None)
        if found is None:
            return False
        start = found + len(passage)
    return True


def _alike(shown, printed):
    if not (NUMBER.fullmatch(shown) and NUMBER.fullmatch(printed) and "." in shown + printed):
        return shown == printed
    last_digit = 10.0 ** -len(shown.partition(".")[2])
    return abs(float(shown) - float(printed)) <= max(2 * last_digit, min(0.03 * abs(float(shown)), 1))


def run_page(page, cuefit):
    """Yields what each block prints. `cuefit` runs a command's arguments, and returns its exit status."""
    namespace = {"__name__": "__main__"}
    for block in blocks(page):
        if block.not_run:
            continue
        if named := re.match(r"# ([\w-]+\.(?:toml|py))\n", block.code):
            Path(named[1]).write_text(block.code, encoding="utf-8")
        with redirect_stdout(io.StringIO()) as stream:
            if block.language == "python":
                exec(compile(block.code, f"a block of {page.name}", "exec"), namespace)
            statuses = [cuefit(words) for words in commands(block.code)] if block.language == "sh" else []
        printed, refusal = stream.getvalue(), block.output.startswith("cuefit: ")
        assert set(statuses) <= {2 if refusal else 0}, f"{block.code}\nexited with {statuses}:\n{printed}"
        assert shows(block.output, printed), f"{block.code}\nprinted:\n{printed}\nand not:\n{block.output}"
        yield printed


def installed_cuefit(arguments):
    program = Path(sysconfig.get_path("scripts")) / "cuefit"
    done = subprocess.run([program, *arguments], capture_output=True, text=True)
    print(done.stdout, done.stderr, sep="")
    return done.returncode


if __name__ == "__main__":
    page = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for output in run_page(page, installed_cuefit):
            print(output, end="", flush=True)
    print(f"{page.name} ran, and printed what it shows.")
