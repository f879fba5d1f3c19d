"""report.html, and tables in a notebook."""

import base64
import io
from html.parser import HTMLParser
from importlib.metadata import version
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from common import NORMAL, normal_trials, person
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from PIL import Image

import cuefit as cf
from cuefit.analyses.methods import REFERENCES, citations
from cuefit.analyses.summaries import by_participant
from cuefit.observers import OBSERVERS
from cuefit.observers.fusion import Fusion
from cuefit.prediction.bias import bias_table
from cuefit.tasks import TASKS
from cuefit.tasks.choice import Choice
from cuefit.views.blocks import Conclusion, Detail, Figures, Fold, Notes, Section, Table
from cuefit.views.described import Described
from cuefit.views.html import as_html
from cuefit.views.terminal import as_text

MARKUP = "<script>alert(1)</script>"
PEOPLE = [MARKUP, "山田 $\\frac$", "3"]


class Page(HTMLParser):
    """What a browser would find: the tags, the text, and the addresses that are loaded or linked to."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.addresses = [], [], []
        self.feed(html)
        self.text = " ".join(self.texts)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture(scope="module")
def fits():
    people = [person(seed, 6).assign(participant=name) for seed, name in enumerate(PEOPLE)]
    matching = cf.Model("causal-matching", {"prior_mean": 0, "prior_sd": cf.Free(2, 80)}, label="<b>mine")
    return cf.fit(["fusion", matching], pd.concat(people))


def changed(fits, **fields):
    return cf.Fits(**{name: getattr(fits, name) for name in cf.Fits.model_fields} | fields)


def words(result, tmp_path):
    cf.Report(result).write(tmp_path / "words.html", figures=False)
    return Page((tmp_path / "words.html").read_text(encoding="utf-8")).text


def test_the_report_is_one_offline_page_in_which_text_stays_text(fits, tmp_path):
    fits.save(tmp_path)
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert not {"script", "b"} & set(page.tags)
    assert MARKUP in page.texts
    assert all(address.startswith(("data:", "#")) for address in page.addresses)
    pictures = [address.partition(",")[2] for address in page.addresses if address.startswith("data:image")]
    assert len(pictures) == 3 + len(PEOPLE)
    assert min(Image.open(io.BytesIO(base64.b64decode(picture))).width for picture in pictures) > 800
    assert page.text.index("<b>mine fits best.") < page.text.index("Read 3 participants")
    assert f"{fits.ranking['delta_bic'][1]:.2f}" in page.texts
    found = fits.record("3").estimates["sigma_visual"]
    assert {f"{found.value:.3g}", f"{found.low:.3g} to {found.high:.3g}"} <= set(page.texts)


def test_every_figure_is_available_from_python(fits):
    figures = cf.Report(fits).figures()
    personal = [f"distributions, participant {name}" for name in PEOPLE]
    assert list(figures) == ["comparison", "estimates", "bias", *personal]
    assert all(isinstance(figure, Figure) for figure in figures.values())


def test_bias_is_that_of_the_reports_and_of_the_predictions(fits):
    row = (
        bias_table(fits.trials, {name: fits.fitted_model(name) for name in PEOPLE}, [])
        .query("cue == 'auditory' and disparity == 12")
        .iloc[0]
    )
    seen, predicted = [], []
    for name, own in fits.trials.by_participant.items():
        table = own.table.reset_index(drop=True).query("abs(stim_visual - stim_auditory) == 12")
        gap, means = table.eval("stim_visual - stim_auditory"), cf.predict(fits.fitted_model(name), table)
        seen.append(np.mean((table["resp_auditory"] - table["stim_auditory"]) / gap))
        predicted.append(np.mean((means["mean_auditory"] - table["stim_auditory"]) / gap))
    assert row["bias"] == pytest.approx(np.mean(seen))
    assert row["predicted"] == pytest.approx(np.mean(predicted), abs=0.005)


def test_the_terminal_counts_the_people_for_whom_a_parameter_is_open(fits):
    first = fits.record(PEOPLE[0], fits.ranking["model"][0])
    diagnostics = first.diagnostics.model_copy(update={"undetermined": ("sigma_visual",)})
    records = [
        fit.model_copy(update={"diagnostics": diagnostics}) if fit is first else fit for fit in fits.records
    ]
    assert f"(not determined for 1 of {len(PEOPLE)})" in str(changed(fits, records=records))


def test_long_names_get_fewer_columns():
    def tables(name):
        cells = [(who, f"{name}{n}", "1", "0 to 2") for n in range(6) for who in "ab"]
        columns = ["participant", "parameter", "estimate", "interval"]
        return list(by_participant(pd.DataFrame(cells, columns=columns)))

    assert (len(tables("sigma")), len(tables("sigma_visual[coherence=0.2]"))) == (1, 3)


def test_methods_say_what_was_run(fits):
    methods = cf.Report(fits).methods
    for fact in [
        "1,080 answers on 630 trials from 3 participants",
        "Ernst & Banks 2002",
        "drawn from the posterior",
        "prior_mean = 0",
        "prior_sd (SD of the prior over a cause, from 2 up to 80)",
        f"cuefit {version('cuefit')}",
        f"JAX {version('jax')}",
    ]:
        assert fact in methods
    assert "most probable hypothesis" not in methods


def test_a_new_observer_gets_its_methods_and_a_lost_one_costs_no_report(fits, tmp_path, monkeypatch):
    class Mine(Fusion):
        """Takes everything as one (Someone & Other 2031)."""

    monkeypatch.setitem(OBSERVERS, "mine", Mine())
    renamed = changed(fits, models=(cf.Model("mine", label="fusion"), fits.models[1]))
    text = words(renamed, tmp_path)
    assert "(takes everything as one; Someone & Other 2031)" in text
    assert text.count("Someone & Other 2031") == 2
    assert REFERENCES["Körding et al. 2007"] in text
    monkeypatch.delitem(OBSERVERS, "mine")
    assert "The models were fusion and <b>mine." in words(renamed, tmp_path)


def test_a_new_task_gets_its_methods_and_a_lost_one_is_missed(monkeypatch):
    class Height(Choice):
        """Below or above the horizon."""

        stem = "height"
        answers: ClassVar = {"below": 0, "above": 1}

        def borders(self, p):
            return [0]

    def fitted(label, above):
        table = pd.DataFrame(
            {"stim_x": [-1.0, 1.0] * 10, "height": np.resize(above, 20), "resp_x": np.arange(20) / 10}
        )
        return cf.fit(NORMAL.replace(label=label), table)

    monkeypatch.setitem(TASKS, "height", Height())
    first, second = fitted("first", [0, 1, 0]), fitted("second", [0, 1, 1])
    methods = cf.Report(first).methods
    assert "height (below or above the horizon)" in methods
    assert "The percept was" not in methods  # fusion has one rule
    monkeypatch.delitem(TASKS, "height")
    first, second = changed(first), changed(second)
    assert "Estimates of first" in str(first)
    for job in (lambda: cf.compare(first, second), lambda: cf.Report(first), first.figures):
        with pytest.raises(cf.InputError, match="not registered"):
            job()


def test_every_observers_citation_has_a_reference():
    cited = {citation for observer in OBSERVERS.values() for citation in citations(observer.summary)}
    assert "Körding et al. 2007" in cited
    assert cited <= REFERENCES.keys()


def test_failures_and_close_calls_are_in_the_conclusion(fits, tmp_path):
    first, second, *others = fits.records
    stuck = first.diagnostics.model_copy(update={"converged": False})
    twin = second.model_copy(update={"model": "fusion", "loglik": second.loglik - 0.5, "diagnostics": stuck})
    lost = [type(fit)(participant=fit.participant, model=fit.model, failure="No good.") for fit in others]
    text = words(changed(fits, records=(twin, second, *lost)), tmp_path)
    assert "No verdict: the data do not tell <b>mine from fusion." in text
    assert "4 of 6 fits could not be made." in text
    assert "The search did not converge in 1 of 6 fits." in text
    assert "No good." in text


def test_stored_results_get_a_report_that_replaces_nothing_unasked(tmp_path):
    report = cf.Report(cf.load(Path(__file__).parent / "stored/format-1"))
    (tmp_path / "mine.html").write_text("mine")
    with pytest.raises(cf.InputError, match="exists already"):
        report.save(tmp_path / "mine.html")
    report.save(tmp_path / "mine.html", overwrite=True)
    assert "img" in Page((tmp_path / "mine.html").read_text(encoding="utf-8")).tags
    with pytest.raises(cf.InputError, match="result of fit"):
        cf.Report("results")


def test_the_group_result_and_the_options_are_reported(fits, tmp_path):
    text = words(fits, tmp_path)
    assert (
        f"protected exceedance probability of {fits.compare().table['protected_exceedance'][0]:.2f}" in text
    )
    assert REFERENCES["Rigoux et al. 2014"] in text
    effort = fits.effort.model_copy(update={"intervals": "bootstrap", "resamples": 250})
    assert "250 bootstrap resamples" in cf.Report(changed(fits, effort=effort)).methods


@pytest.mark.slow
def test_the_report_on_samples(tmp_path):
    wrong = NORMAL.replace(label=MARKUP, params={**NORMAL.params, "shift_x": 4})
    samples = cf.sample([NORMAL, wrong], normal_trials(30), chains=2, draws=50, warmup=40, simulations=20)
    samples.save(tmp_path)
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert f"Of 2 models, {NORMAL.label} predicts best." in page.text
    assert "The sampler did not converge for 2 of 2 posteriors." in page.text
    assert "2 chains of 50 draws after 40 of warm-up" in page.text
    assert f"{samples.table['lo'][0]:.3g} to {samples.table['hi'][0]:.3g}" in page.texts
    assert (page.tags.count("img"), page.tags.count("script")) == (3, 0)
    assert "table" in Page(samples._repr_html_()).tags


def test_the_report_on_recovery(tmp_path):
    wrong = NORMAL.replace(label=MARKUP, params={**NORMAL.params, "shift_x": 4})
    recovery = cf.recover(
        [NORMAL, wrong], cf.factorial({"x": [0]}), people=4, sizes=[60], truth={"sigma_x": (1, 3)}
    )
    recovery.save(tmp_path)
    page = Page((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert "With 60 trials, the true model was chosen for 100% of people." in page.text
    assert "4 people were simulated on 60 trials. Their true values were sigma_x from 1 to 3" in page.text
    assert page.tags.count("img") == len(list((tmp_path / "figures").iterdir())) == 3
    assert "script" not in page.tags + Page(recovery._repr_html_()).tags


def test_results_are_tables_in_a_notebook(fits):
    for result in (fits, fits.trials, cf.describe(fits.trials)):
        page = Page(result._repr_html_())
        assert "table" in page.tags
        assert "script" not in page.tags
        assert MARKUP in page.text


def test_one_description_has_three_renderings(tmp_path):
    made = []

    class Mine(Described):
        REPORT_TITLE = "Mine"

        def blocks(self):
            table = Table("Sizes", pd.DataFrame({"name": ["a", "bb"], "size": [-1.0, 20.0]}), {"size": ".1f"})
            detail = Detail(lambda: made.append("detail") or ["Small print."])
            figures = Figures(lambda: made.append("figures") or {"blank": Figure()})
            return [Section("Part", [table, detail, figures]), Section("Empty", [Notes([], "None")])]

    assert str(Mine()) == "Sizes\n  name  size\n  a     -1.0\n  bb    20.0"
    assert Page(Mine()._repr_html_()).text.split() == ["Sizes", "name", "size", "a", "−1.0", "bb", "20.0"]
    assert made == []
    text = words(Mine(), tmp_path)
    assert "Small print." in text
    assert "−1.0" in text
    assert "Empty" not in text
    assert made == ["detail"]
    assert list(cf.Report(Mine()).figures()) == ["blank"]


def test_no_text_is_read_as_a_terminal_code():
    text = "\x1b[2J"
    blocks = [Conclusion(text, [text]), Table(text, pd.DataFrame({text: [text]})), Notes([text], text), text]
    assert as_text(blocks).count("[2J") == 8
    assert "\x1b" not in as_text(blocks)


@given(st.text(st.sampled_from("<>&\"'/ab; =!-"), min_size=1))
def test_no_text_adds_a_tag(text):
    def tags(text):
        table = Table(text, pd.DataFrame([{text: text, "pair": f"{text}\n{text}"}]))
        return Page(
            as_html([text, Conclusion(text, [text], [text]), Fold(text, [table, Notes([text], text)])])
        ).tags

    assert tags(text) == tags("plain")
