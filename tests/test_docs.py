"""The manual's examples run."""

import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[1]


def python_blocks(page):
    return re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(f"docs/{name}.md" for name in ("fitting", "simulating", "observers", "learning", "body")),
    ],
)
def test_the_python_in_the_docs_runs_with_warnings_as_errors(page, tmp_path):
    (tmp_path / "script.py").write_text("\n".join(python_blocks(page)), encoding="utf-8")
    done = subprocess.run(
        [sys.executable, "-W", "error", "script.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stdout.strip()


@pytest.mark.parametrize(
    ("page", "printed"),
    [("sampling", "PSIS-LOO"), ("groups", "young: p_common − old: p_common"), ("recovery", "true model")],
)
def test_the_python_in_the_docs_runs(page, printed, capsys):
    with pd.option_context("display.max_colwidth", None, "display.max_columns", None):
        exec(python_blocks(f"docs/{page}.md")[0], {})
    assert printed in capsys.readouterr().out


def test_the_observer_in_the_docs_is_the_example(examples):
    recipe = (examples / "leaky.py").read_text(encoding="utf-8")
    assert recipe.partition('"""\n\n')[2] in python_blocks("docs/observers.md")
