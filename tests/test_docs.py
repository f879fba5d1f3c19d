"""The manual's examples run, by the conventions of manual.py, and it names all that the product has."""

import ast
import inspect
import re
import tomllib
from pathlib import Path

import griffe
import pandas as pd
import pytest
import typer
from common import A8, person
from manual import blocks, commands, run_page, shows
from scipy.io import savemat

import cuefit as cf
from cuefit import extend
from cuefit.cli import app
from cuefit.observers import OBSERVERS
from cuefit.tasks import TASKS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
CLI = typer.main.get_command(app)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)


def read(*names):
    return "\n".join((ROOT / f"docs/{name}.md").read_text(encoding="utf-8") for name in names)


def parse(arguments):
    """Raises if the command or an option is unknown, or has a value of the wrong kind."""
    name, *rest = arguments
    return CLI.commands[name].make_context(name, rest).params


def cuefit(arguments):
    """In this process, which saves starting Python and compiling again."""
    if arguments[0] == "explore" and not parse(arguments)["out"]:  # it would serve until stopped
        return 0
    try:
        return app(arguments, standalone_mode=False) or 0
    except cf.InputError as error:
        print(f"cuefit: {error}")
        return 2


@pytest.fixture(scope="module")
def readers_files():
    """Writes the files that pages take the reader to have."""
    pairs = cf.factorial({"visual": [-12, 0, 12], "auditory": [-12, 0, 12]})
    design = pd.concat(pairs.assign(noise=level) for level in (1, 2))
    model = cf.Model("causal-matching", A8 | {"sigma_visual": "2 * noise", "lapse": 0.02})
    ages = {"p1": "young", "p2": "young", "p3": "old", "p4": "old"}
    group = pd.concat(design.assign(participant=name, age=age) for name, age in ages.items())
    trials, one = cf.simulate(model, group, seed=1, repeats=6), person(repeats=6)
    counting = cf.Model("causal", A8 | {"sigma_visual": 0.9, "sigma_auditory": 0.4, "prior_sd": 2})
    flashes = cf.factorial({"visual": [1, 2, 3], "auditory": [1, 2, 3]})
    legacy = cf.simulate(counting, flashes, seed=1, repeats=10, levels=range(5)).fillna(0)

    def write():
        trials.to_csv("trials.csv", index=False)
        pairs.to_csv("design.csv", index=False)
        legacy.to_csv("legacy.csv", index=False, header=False)
        savemat(
            "subject.mat", {"data": {kind: one.filter(like=kind).to_numpy().T for kind in ("stim", "resp")}}
        )
        Path("counts.csv").write_text("asynchrony_ms,yes,n_trials\n0,9,10\n200,4,10\n")
        Path("data").mkdir()
        one.rename(columns={"stim_visual": "VisPos"}).to_csv("data/p1.csv", index=False)

    return write


@pytest.mark.slow
@each_page
def test_the_examples_run(page, readers_files, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    if page.stem == "README":  # whose checked analyses run for long
        request.getfixturevalue("optimised")
    if page.stem != "tutorial":  # which begins in an empty folder
        readers_files()
    registered = set(OBSERVERS)
    try:
        list(run_page(page, cuefit))
    finally:
        for name in set(OBSERVERS) - registered:
            del OBSERVERS[name]


def test_a_page_fails_if_its_command_or_its_output_is_wrong(tmp_path):
    page = tmp_path / "page.md"
    for text in ("```sh\ncuefit models nonsense\n```\n", "```python\nprint(1.5)\n```\n\n```text\n2.5\n```\n"):
        page.write_text(text)
        with pytest.raises(AssertionError):
            list(run_page(page, cuefit))
    assert shows("a 1.50 ... c", "a 1.51 b c d")
    assert not shows("c ... a", "a b c")
    assert not shows("-10610.26", "-10615.26")


@each_page
def test_what_is_not_run_is_still_valid(page, tmp_path):
    text = page.read_text(encoding="utf-8")
    assert text.count("```") == sum(4 if block.output else 2 for block in blocks(page))
    for block in blocks(page):
        assert block.language in {"python", "sh", "toml", "text"}
        if block.language == "toml":
            (tmp_path / "config.toml").write_text(block.code, encoding="utf-8")
            cf.load_config(tmp_path / "config.toml")
        if block.not_run and block.language == "sh":
            assert all(map(parse, commands(block.code)))
        if block.not_run and block.language == "python":
            for call in ast.walk(ast.parse(block.code)):
                if isinstance(call, ast.Call) and ast.unparse(call.func).startswith("cf."):
                    keywords = dict.fromkeys(keyword.arg for keyword in call.keywords)
                    inspect.signature(getattr(cf, call.func.attr)).bind(*call.args, **keywords)
    assert set(re.findall(r"\bcf\.(\w+)", text)) <= set(cf.__all__)
    for name, rest in re.findall(r"`cuefit ([a-z]+)([^`]*)`", text):
        assert set(re.findall(r"--[\w-]+", rest)) <= options(CLI.commands[name])


def options(command):
    return {flag for each in command.params for flag in (*each.opts, *each.secondary_opts) if flag[0] == "-"}


def test_the_commands_in_the_example_configs_parse(examples):
    for file in examples.glob("*.toml"):
        cf.load_config(file)
        lines = re.findall(r"^# +(cuefit .*)", file.read_text(encoding="utf-8"), re.MULTILINE)
        assert [parse(words) for words in commands("\n".join(lines))]


@pytest.mark.parametrize("file", ["leaky.py", "gated.py", "sticky.py"])
def test_the_observer_in_the_docs_is_the_example(examples, file):
    recipe = (examples / file).read_text(encoding="utf-8")
    assert recipe.partition('"""\n\n')[2] in read("observers")


def test_every_observer_preset_rule_and_task_is_described(capsys):
    cuefit(["models"])
    listed = re.findall(r"^  ([\w-]+)", capsys.readouterr().out, re.MULTILINE)
    text = read("models", "tasks")
    assert set(OBSERVERS) < set(listed)
    assert [name for name in [*listed, *TASKS] if f"`{name}`" not in text] == []
    rows = re.findall(r"^\| \[`([\w-]+)`\]\(.*?\) \| .*? \| (.*?) \|(.*)\|$", text, re.MULTILINE)
    assert {name: rules for name, rules, _ in rows} == {
        name: ", ".join(observer.rules) for name, observer in OBSERVERS.items()
    }
    for name, _, source in rows:
        for author, year in re.findall(r"\((?:after )?(\w+)[^()]* (\d{4})\)", OBSERVERS[name].summary):
            assert author in source
            assert re.search(rf"^- {author},.*\({year}\)", text, re.MULTILINE)


@pytest.mark.parametrize("name", list(OBSERVERS))
def test_every_parameter_is_described(name, capsys):
    cuefit(["models", name])
    parameters = re.findall(r"^  (\w+)", capsys.readouterr().out, re.MULTILINE)
    named = set(re.findall(r"[\w<>]+", read("models", "tasks", "shapes", "learning", "timing", "body")))

    def spellings(parameter):
        general = re.sub(r"_(visual|auditory|asynchrony)$", "_<cue>", parameter)
        return {parameter, general, re.sub(r"_(x|skin)$", "", parameter), re.sub(r"_\d+$", "_2", parameter)}

    assert parameters
    assert [parameter for parameter in parameters if not spellings(parameter) & named] == []


def test_every_command_and_option_is_described():
    assert set(re.findall(r"^\| \[?`cuefit (\w+)`", read("reference"), re.MULTILINE)) == set(CLI.commands)
    named = set(re.findall(r"--[\w-]+", "".join(page.read_text(encoding="utf-8") for page in PAGES)))
    offered = set().union(*map(options, CLI.commands.values()))
    assert {flag for flag in offered - named if f"--no-{flag[2:]}" not in named} == set()


def test_every_function_is_listed():
    assert set(re.findall(r"`cf\.(\w+)", read("reference"))) == set(cf.__all__)


@pytest.mark.parametrize("module", [cf, extend], ids=lambda module: module.__name__)
def test_every_public_name_has_a_numpy_docstring_with_its_parameters(module):
    public = {name: getattr(module, name) for name in module.__all__}
    faults = {name: docstring_fault(item) for name, item in public.items() if callable(item)}
    assert {name: fault for name, fault in faults.items() if fault} == {}


def docstring_fault(item):
    """A class that users do not make themselves may describe its attributes in place of its parameters."""
    if not item.__doc__:
        return "no docstring"
    parsed = griffe.Docstring(item.__doc__).parse("numpy", warnings=False)
    sections = {section.kind.value: section.value for section in parsed}
    is_result = inspect.isclass(item) and "attributes" in sections and "parameters" not in sections
    if is_result or (inspect.isclass(item) and issubclass(item, Exception)):
        return None
    described = {each.name.lstrip("*") for each in sections.get("parameters", [])}
    return sorted(described ^ set(inspect.signature(item).parameters))


def test_every_key_of_the_config_is_described(tmp_path):
    (tmp_path / "empty.toml").touch()
    config = cf.load_config(tmp_path / "empty.toml")
    keys = {key for part in (type(config), type(config.fit), cf.Model, cf.Free) for key in part.model_fields}
    first_cells = " ".join(re.findall(r"^\| (`.*?) \|", read("config"), re.MULTILINE))
    assert set(re.findall(r"\w+", first_cells)) == keys


def test_the_citation_and_the_changelog_have_this_version():
    current = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    assert f"\nversion: {current}\n" in (ROOT / "CITATION.cff").read_text(encoding="utf-8")
    assert f"\n## {current}\n" in (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")
