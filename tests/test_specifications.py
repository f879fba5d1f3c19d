"""Models, formulas and config files: the right object or a clear error, never another exception."""

import contextlib
import math
import pickle

import numpy as np
import pytest
from common import DESIGN
from hypothesis import given
from hypothesis import strategies as st

import cuefit as cf
from cuefit.dual import Dual
from cuefit.formula import parse
from cuefit.options.modelling import overrides


def test_a_model_is_immutable_plain_data():
    params = {
        "prior_sd": math.inf,
        "sigma_visual": cf.Free(0.1, 30, by="noise"),
        "sigma_auditory": "2 * x",
        "x": 1,
    }
    model = cf.Model("causal-matching", params, label="mine")
    assert cf.Model.model_validate_json(model.model_dump_json()) == model
    assert pickle.loads(pickle.dumps(model)) == model
    with pytest.raises(TypeError):
        model.params["x"] = 2
    with pytest.raises(ValueError, match="frozen"):
        model.label = "other"


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: cf.Model("causal-matcing"), 'Did you mean "causal-matching"'),
        (lambda: cf.Model("fusion-matching"), 'Use "fusion"'),
        (lambda: cf.Model("fusion", report="joint"), 'Did you mean "reports"'),
        (lambda: cf.Model("fusion", {"lapse": math.nan}), "lapse"),
        (lambda: cf.Model("fusion", {"lapse": (0, 1)}), r"Free\(low, high\)"),
        (lambda: cf.Free(3, 1), "below the high bound"),
        (lambda: cf.fit(["fusion", "fusion"], DESIGN), "its own label"),
        (lambda: cf.fit("fusion", DESIGN, starts=0), "starts"),
    ],
)
def test_bad_specifications_are_named(build, message):
    with pytest.raises(cf.InputError, match=message):
        build()


@given(st.floats(0.1, 9), st.floats(0.1, 9))
def test_formulas_have_the_values_and_slopes_of_python(a, b):
    formula = parse("max(a, 0.05) * sqrt(b) - abs(-a) / exp(b) + where(b > 0, log(a) ** 2, 0)")

    def expected(a):
        return a * math.sqrt(b) - a / math.exp(b) + math.log(a) ** 2

    found = formula.evaluate({"a": Dual.of(np.array(a), 0), "b": b})
    assert found.value == pytest.approx(expected(a))
    assert found.tangents[0] == pytest.approx((expected(a + 1e-6) - expected(a - 1e-6)) / 2e-6, abs=1e-5)


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os')",
        "a.b",
        "a if b else c",
        "lambda: 1",
        "a ^ 2",
        "1 # 2",
        "sqrt(1, 2)",
        "",
        "1+" * 400 + "1",
        "a" * 3000,
    ],
)
def test_only_arithmetic_is_a_formula(text):
    with pytest.raises(cf.InputError):
        parse(text)


@given(st.text("ab1 .,+-*/()[]=<'\n_", max_size=20))
def test_any_text_is_a_formula_or_refused(text):
    with contextlib.suppress(cf.InputError):
        assert parse(text).text == text


KEYS = [
    "data",
    "read",
    "fit",
    "starts",
    "all_models",
    "models",
    "params",
    "name",
    "lapse",
    "low",
    "by",
    "levels",
    "self",
    "x",
]
VALUES = [
    "1",
    "-0.5",
    "nan",
    "inf",
    "true",
    '"fusion"',
    '"a *"',
    '""',
    "[]",
    '["a"]',
    "[1, 2]",
    "{}",
    "{low = 0}",
    '[{name = "fusion"}]',
    "2020-01-01",
]
KEY = st.lists(st.sampled_from(KEYS), min_size=1, max_size=3).map(".".join)
LINE = st.one_of(
    st.builds("{} = {}".format, KEY, st.sampled_from(VALUES)), KEY.map("[{}]".format), st.just("[[models]]")
)


@given(lines=st.lists(LINE, max_size=4))
def test_any_config_is_read_or_refused(tmp_path_factory, lines):
    path = tmp_path_factory.mktemp("config") / "analysis.toml"
    path.write_text("\n".join(lines))
    with contextlib.suppress(cf.InputError):
        models = cf.load_config(path).build_models(cf.read_trials(DESIGN))
        assert models
        assert all(isinstance(model, cf.Model) for model in models)


@pytest.mark.parametrize(
    "text",
    ["modles = []", "[read]\nabsnet = 0", "[fit]\nstrats = 3", '[[models]]\nname = "fusion"\nlable = "a"'],
)
def test_an_unknown_key_is_an_error(tmp_path, text):
    (tmp_path / "analysis.toml").write_text(text)
    with pytest.raises(cf.InputError, match=text.split("\n")[-1].split()[0]):
        cf.load_config(tmp_path / "analysis.toml")


def test_shared_parameters_go_to_the_models_that_have_them(tmp_path):
    (tmp_path / "analysis.toml").write_text(
        '[all_models.params]\np_common = "half"\nhalf = 0.5\nlapse = 0\n'
        '[[models]]\nname = "fusion"\nparams = {lapse = 0.1}\n[[models]]\nname = "causal"'
    )
    fusion, causal = cf.load_config(tmp_path / "analysis.toml").build_models(cf.read_trials(DESIGN))
    assert fusion.params == {"lapse": 0.1}
    assert causal.params == {"p_common": "half", "half": 0.5, "lapse": 0}


def config(tmp_path, text):
    (tmp_path / "analysis.toml").write_text(text)
    return cf.load_config(tmp_path / "analysis.toml")


def test_typed_rules_and_mappings_add_to_the_configs(tmp_path):
    plan = config(
        tmp_path,
        '[read]\nwhere = "phase=main"\nmissing = "late"\ndrop = "a"\nlevels = [1, 2]\n'
        'columns = {stim_v = "V", stim_a = "A"}\nvalues.Same = {f = 1, j = 1}\n'
        'response_column = "r"\ntasks = {V = "resp_v"}',
    )
    typed = {"where": ["rt<3", "phase=main"], "missing": ["none"], "drop": "b", "levels": [3, 4]}
    typed |= {"columns": {"Stim_A": "B"}, "values": {"same": {"j": "0"}}, "tasks": {"A": "resp_a"}}
    assert plan.reading(typed) == {
        "where": ("phase=main", "rt<3"),
        "missing": ("late", "none"),
        "drop": ("a", "b"),
        "levels": [3, 4],
        "columns": {"stim_v": "V", "Stim_A": "B"},
        "values": {"same": {"f": "1", "j": "0"}},
        "response_column": "r",
        "tasks": {"V": "resp_v", "A": "resp_a"},
    }


def test_typed_bounds_and_columns_keep_the_rest_of_a_free_parameter(tmp_path):
    plan = config(tmp_path, '[all_models.params]\nsigma_visual = {low = 1, high = 9, by = "noise"}')
    typed = overrides(None, ["sigma_visual=2:"])
    (model,) = plan.build_models(cf.read_trials(DESIGN), ["fusion"], typed, {"sigma_visual": ["task"]})
    assert model.params == {"sigma_visual": cf.Free(2, 9, by=["noise", "task"])}


def test_the_usual_models_can_answer_a_bare_side(tmp_path):
    def usual(text="", **columns):
        trials = cf.read_trials(DESIGN.assign(**columns))
        return {model.name: model for model in config(tmp_path, text).build_models(trials)}

    for columns in ({"side": 1}, {"chose_test": 1, "test_visual": 1, "test_auditory": 2}):
        assert list(usual(**columns)) == ["fusion", "switching"]
    assert usual(side=1)["fusion"].params == {"prior_mean": 0, "prior_sd": math.inf, "side_bias": cf.Free()}
    assert usual("all_models.params.prior_sd = 9", side=1)["fusion"].params["prior_sd"] == 9
    assert len(usual('all_models.judged_cue = "visual"', side=1)) == len(usual(side_visual=1)) == 5
