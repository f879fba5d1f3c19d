"""`cuefit describe` and the reading options, as a user types them."""

import shlex
import sys
from pathlib import Path

import pandas as pd
import pytest
import typer

from cuefit import InputError
from cuefit.cli import main
from cuefit.options.groups import with_groups
from cuefit.options.reading import FLAGS, Reading
from cuefit.trials.options import ReadOptions

ROWS = "participant,V,A,Report\n" + "[bold]=x,0,10,4\n[bold]=x,0,10,6\n=cmd(),,10,9\n=cmd(),,10,11\n"
COLUMNS = "--column stim_visual=V --column stim_auditory=A --column resp_auditory=Report"


@pytest.fixture
def cuefit(monkeypatch, capsys, tmp_path):
    def run(line):
        monkeypatch.setattr(sys, "argv", ["cuefit", *shlex.split(line)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr())

    monkeypatch.chdir(tmp_path)
    return run


def typed(line):
    app, seen = typer.Typer(), []

    @app.command()
    @with_groups
    def command(reading: Reading):
        seen.append(reading)

    app(shlex.split(line), standalone_mode=False)
    return seen[0]


def test_every_option_has_a_flag_and_a_line_in_the_docs():
    assert FLAGS.keys() == ReadOptions.model_fields.keys()
    docs = (Path(__file__).parents[2] / "docs/trials.md").read_text("utf-8")
    assert [field for field, flag in FLAGS.items() if flag.name not in docs or f"`{field}" not in docs] == []


def test_only_the_options_that_were_typed_are_passed():
    assert typed("") == {}
    assert typed("--levels continuous --absent 0") == {"levels": [], "absent": 0}
    assert typed("--range -45 45 --levels -1,1 --header 'a, b' --values same:f=1,j=0 --values same:x=") == {
        "response_range": (-45, 45),
        "levels": [-1, 1],
        "header": ["a", "b"],
        "values": {"same": {"f": "1", "j": "0", "x": ""}},
    }


@pytest.mark.parametrize("line", ["--column V", "--column a=V --column a=A", "--levels 1,x", "--values 1=0"])
def test_a_malformed_option_shows_its_form(line):
    with pytest.raises(InputError, match=f"Write {line.split()[0]} "):
        typed(line)


def test_describe_prints_names_as_they_are(cuefit, write):
    write(ROWS)
    status, output = cuefit(f"describe trials.csv {COLUMNS}")
    assert status == 0
    assert output.startswith("Read 2 participants; cues visual, auditory; 4 trials")
    assert "[bold]=x" in output
    assert ["auditory", "visual", "1", "2", "0.5"] in [line.split() for line in output.splitlines()]


def test_describe_refuses_an_unmapped_file(cuefit, write):
    write(ROWS)
    status, output = cuefit("describe trials.csv")
    assert status == 2
    assert '"V", "A", "Report"' in output


def test_describe_saves_but_overwrites_only_when_told(cuefit, write):
    write(ROWS)
    line = f"describe trials.csv {COLUMNS} --out seen"
    assert cuefit(line)[0] == 0
    assert pd.read_csv("seen/bias.csv")["bias"].tolist() == [0.5]
    assert Path("seen/measures.png").read_bytes().startswith(b"\x89PNG")
    assert "\n=cmd" not in Path("seen/participants.csv").read_text("utf-8")
    assert cuefit(line)[0] == 2
    assert cuefit(f"{line} --overwrite")[0] == 0


def test_typed_options_override_the_config(cuefit, write):
    write(ROWS)
    write('[read]\nabsent = 10\ncolumns = { stim_visual = "V", stim_auditory = "A" }\n', "study.toml")
    assert "2 trials" in cuefit("describe trials.csv --config study.toml")[1]
    assert "4 trials" in cuefit("describe trials.csv --config study.toml --absent 0")[1]
