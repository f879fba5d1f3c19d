"""The explorer in a real browser. Its checks are subtests of one test, so they share a server and a page."""

import http.client
import io
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import zipfile
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import pandas as pd
import pytest
from common import chance, person
from PIL import Image
from playwright.sync_api import expect, sync_playwright

import cuefit as cf
from cuefit.explorer.panels import PANELS

EXPLORE = [sys.executable, "-m", "cuefit", "explore", "--no-browser"]
PATIENCE = 60_000  # milliseconds: a model may have to be compiled
MARKUP = '<img src="x" onerror="alert(1)">'
MORE = "More options, as on the command line"
PLOTTED = """kind => [...Bokeh.index.all_views()]
  .filter(view => view.model.type == "GlyphRenderer" && view.model.data_source.name == kind)
  .flatMap(({model: {data_source: {data}}}) => Array.from(data.name, (name, at) =>
    [name, ...[data.x[at], data.y[at]].map(each => each.length ? Array.from(each) : each)]))"""


@pytest.fixture
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explorer")
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(EXPLORE, env=os.environ | {"TMPDIR": str(folder)}, **options) as server:
        yield server.stdout.readline().split()[-1]
        server.send_signal(signal.SIGINT)
        assert "Traceback" not in server.communicate(timeout=60)[1]
    assert not list(folder.glob("cuefit-*")), "uploads and results must not outlast the explorer"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium: `apt-get install chromium`")
def test_in_a_browser(address, subtests, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page, faults = browser.new_page(viewport={"width": 1366, "height": 768}), []
        own = (address, address.replace("http", "ws"), "data:", f"blob:{address}")
        page.set_default_timeout(PATIENCE)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        for event in ("request", "websocket"):
            page.on(event, lambda request: request.url.startswith(own) or faults.append(request.url))
        page.goto(address)
        for name in [name for name in globals() if name.startswith("check_")]:
            with subtests.test(name):
                globals()[name](page)
        browser.close()
    assert not faults, "the console has no errors, nothing runs, and no request goes elsewhere"


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def box(page, name):
    return page.locator(f"[name='{name}']").or_(page.get_by_label(name, exact=True))


def enter(page, name, value):
    box(page, name).fill(str(value))
    box(page, name).press("Enter")


def slide(page, name, share):
    """Drag a slider to a share of its length, and give the value that its box then shows."""
    before, track = box(page, name).input_value(), page.locator(f".slider-{name} .noUi-base")
    size = track.bounding_box()
    track.get_by_role("slider").drag_to(track, target_position={"x": share * size["width"], "y": 2})
    expect(box(page, name)).not_to_have_value(before)
    return float(box(page, name).input_value())


def plotted(page, kind, name, expected, pick, **tolerance):
    """Wait for the page to draw the expected numbers."""
    deadline = time.monotonic() + PATIENCE / 1000
    while True:
        found = [
            pick(np.array(x, float), np.array(y, float))
            for each, x, y in page.evaluate(PLOTTED, kind)
            if each == name
        ]
        if found[:1] and found[0] == pytest.approx(expected, nan_ok=True, **tolerance):
            return
        assert time.monotonic() < deadline, f"{name} is {found}, not {expected}"
        page.wait_for_timeout(100)


def download(page, label):
    with page.expect_download() as started:
        press(page, label)
    return io.BytesIO(Path(started.value.path()).read_bytes())


def upload(page, **files):
    press(page, "Fit your data")
    chosen = [
        {"name": f"{name}.csv", "mimeType": "text/csv", "buffer": text.encode()}
        for name, text in files.items()
    ]
    page.locator("input[type=file]").set_input_files(chosen)


def opened(page, panel, changes):
    """Open a panel and move sliders. Gives the model, and the stimuli, that the page should then show."""
    press(page, PANELS[panel].title)
    expect(page.get_by_text(PANELS[panel].about)).to_be_visible()
    first, moved = cf.view(panel), {name: slide(page, name, share) for name, share in changes.items()}
    params = {name: moved.get(name, value) for name, value in first.model.params.items()}
    return first.model.replace(params=params), {name: moved.get(name, x) for name, x in first.stimuli.items()}


def design(stimuli):
    return pd.DataFrame([stimuli]).add_prefix("stim_")


def check_continuous(page):
    model, stimuli = opened(page, "continuous", {"auditory": 0.65, "sigma_auditory": 0.15})
    assert stimuli["auditory"] == 12
    press(page, "Matching")
    model = model.replace(name="causal-matching")
    cells = [{"stim_visual": -5, "stim_auditory": 12, "resp_auditory": x} for x in (-4, 10)]
    densities = [chance(model, each, levels=[], response_range=(-40, 40)) for each in cells]
    plotted(
        page, "lines", "auditory response", densities, lambda x, y: list(np.interp([-4, 10], x, y)), rel=2e-3
    )
    mean = cf.predict(model, design(stimuli))["mean_auditory"][0]
    plotted(page, "marks", "auditory mean", mean, lambda x, y: x, abs=0.005)

    table = pd.read_csv(download(page, "CSV"))
    assert table.query("series == 'mean' and cue == 'auditory'")["x"].item() == pytest.approx(mean, abs=0.005)
    assert Image.open(download(page, "PNG")).info["dpi"] == pytest.approx((300, 300), abs=0.01)
    assert b"<svg" in download(page, "SVG").read()
    expect(page.locator("pre").last).to_contain_text(
        "--model causal-matching --stim visual=-5 --stim auditory=12"
    )


def check_a_bad_value_gives_a_message_and_reset_undoes_all(page):
    press(page, "Continuous")
    enter(page, "sigma_visual", -2)
    expect(page.get_by_role("alert")).to_contain_text('"sigma_visual" must be above 0')
    enter(page, "sigma_visual", 80)  # beyond the slider's end
    plotted(page, "lines", "visual encoding", 1 / 80 / np.sqrt(2 * np.pi), lambda x, y: y.max())
    expect(page.get_by_role("alert")).to_have_count(0)
    press(page, "Encoding")
    expect(page.locator(".key").first).not_to_contain_text("encoding")
    page.get_by_placeholder("More parameters").click()
    page.get_by_role("option", name="gain_visual").click()
    enter(page, "gain_visual", 2)
    expect(page.locator("pre").last).to_contain_text("--fix gain_visual=2")
    press(page, "Reset")
    plotted(page, "lines", "visual encoding", 1 / 2 / np.sqrt(2 * np.pi), lambda x, y: y.max())
    expect(box(page, "sigma_visual")).to_have_value("2")


def check_discrete(page):
    model, stimuli = opened(page, "discrete", {"auditory": 0.75, "p_common": 0.9})
    found = cf.predict(model, cf.read_trials(design(stimuli), levels=range(5)), tasks="level")
    chances = [found[f"p_resp_visual_{level}"][0] for level in range(5)]
    plotted(page, "shapes", "visual response", chances, lambda x, y: list(y[1::4]), abs=1e-3)


def check_space_and_time(page):
    model, stimuli = opened(page, "space-time", {"auditory_t": 0.6})
    means = cf.predict(model, design(stimuli)).loc[0, ["mean_auditory_x", "mean_auditory_t"]].tolist()
    plotted(page, "marks", "auditory mean", means, lambda x, y: [x, y], abs=0.02)


def check_coupling(page):
    model, stimuli = opened(page, "coupling", {"coupling_sd": 0.4})
    means = cf.predict(model, design(stimuli)).loc[0, ["mean_visual", "mean_haptic"]].tolist()
    plotted(page, "marks", "percept", means, lambda x, y: [x, y])


def check_adaptation(page):
    model, _ = opened(page, "adaptation", {"sigma_feedback": 0.3})
    rotations = pd.DataFrame({"rotation": np.repeat([0, 30, -30, np.nan], [10, 100, 10, 40])})
    plotted(page, "lines", "reach", cf.predict(model, rotations)["mean_reach"].to_numpy(), lambda x, y: y)


def check_remapping(page):
    model, _ = opened(page, "remapping", {"bias_sd_auditory": 0.3})
    trials = pd.DataFrame(
        {"stim_visual": np.repeat([0, 12, np.nan, 0], [10, 60, 20, 40]), "stim_auditory": 0}
    )
    states = cf.predict(model, trials)["state_bias_auditory"].to_numpy()
    plotted(page, "lines", "auditory bias_auditory", states, lambda x, y: y)


def check_rubber_hand(page):
    _, stimuli = opened(page, "rubber-hand", {"distance": 0.66})
    found = cf.illusion(cf.rubber_hand(), cf.hand_design(stimuli["distance"]))
    assert 0.2 < found["ownership"][0] < 0.8
    plotted(page, "marks", "ownership", found["ownership"][0], lambda x, y: y, abs=0.005)


def check_body(page):
    _, stimuli = opened(page, "body", {"form": 0.6})
    touch = {"stim_visual_skin": 0, "stim_body_skin": 0, "stim_visual_gap": 0}
    found = cf.illusion(cf.body_model(), cf.hand_design(stim_visual_form=stimuli["form"], **touch))
    plotted(page, "marks", "referral of touch", found["referral"][0], lambda x, y: y, abs=0.005)
    plotted(page, "marks", "drift", -found["drift"][0], lambda x, y: y, rel=0.02)


def check_timing(page):
    model, stimuli = opened(page, "timing", {"sigma_asynchrony": 0.3})
    plotted(page, "marks", "chance of “yes”", cf.predict(model, design(stimuli))["p_same"][0], lambda x, y: y)


def check_order(page):
    model, stimuli = opened(page, "order", {"criterion": 0.3})
    chance = cf.predict(model, design(stimuli), tasks="order")["p_order_0"][0]
    plotted(page, "marks", "simultaneous", chance, lambda x, y: y)


def check_a_bad_file_gives_a_message(page):
    upload(page, broken="stim_visual,resp_visual\n1,2\n3,6.5deg\n")
    expect(page.get_by_role("alert")).to_contain_text(
        re.compile(r'^broken.csv, row 3, .*"6.5deg" is not a number')
    )
    expect(page.get_by_role("button", name="Fit", exact=True)).to_be_disabled()
    enter(page, MORE, "--missing 6.5deg")
    expect(page.get_by_text("Read 1 participant")).to_be_visible()
    enter(page, MORE, "")
    upload(page, broken="\0\1")
    expect(page.get_by_role("alert")).to_contain_text("not plain text")


def check_a_fit_can_be_cancelled(page):
    upload(page, long=person().to_csv(index=False))
    expect(page.get_by_text("420 trials")).to_be_visible()
    enter(page, "starts", 1000)
    expect(page.locator("pre").last).to_contain_text("--starts=1000")
    press(page, "Fit")
    expect(page.get_by_text(re.compile(r"\d of 6 steps"))).to_be_visible()
    press(page, "Cancel")
    expect(page.get_by_role("status")).to_have_text("The fit was cancelled.")
    expect(page.get_by_role("button", name="Fit", exact=True)).to_be_enabled()
    enter(page, "starts", "")


def check_upload_map_fit_download_and_explore(page):
    people = {"a": person(1, 4).assign(participant=MARKUP), "b": person(2, 4).assign(participant="two")}
    files = {
        name: each.rename(columns={"stim_visual": MARKUP}).to_csv(index=False)
        for name, each in people.items()
    }
    upload(page, **files)
    expect(page.get_by_role("alert")).to_contain_text("there is no stim_visual")
    expect(page.locator(".label b", has_text=MARKUP)).to_be_visible()
    box(page, f"column {MARKUP}").select_option("stim_visual")
    expect(page.get_by_text("Read 2 participants")).to_be_visible()
    for name in ("fusion", "causal-averaging", "causal-selection", "causal-matching"):
        page.get_by_role("button", name=f"Remove item: '{name}'").click()
    box(page, "prior_mean is").select_option("fixed")
    enter(page, "prior_sd lowest", 50)
    enter(page, "prior_sd highest", 5)
    expect(page.get_by_role("alert")).to_contain_text("must be below the high bound")
    enter(page, "prior_sd highest", 90)
    expect(page.locator("pre").last).to_contain_text("segregation --fix prior_mean=0 --free prior_sd=50:90")
    press(page, "Fit")
    expect(page.get_by_text("segregation was fitted to 2 participants.")).to_be_visible()
    expect(box(page, "participant")).to_have_value(MARKUP)
    expect(page.locator(".person img")).to_be_visible()

    zipfile.ZipFile(download(page, "Download the results")).extractall("downloaded")
    saved = cf.load("downloaded/results").table
    assert list(saved["participant"]) == [MARKUP, "two"]
    assert saved["prior_sd"].between(50, 90).all()
    assert b"<h2>Methods</h2>" in download(page, "Download the report").read()
    for name, text in files.items():
        Path(f"{name}.csv").write_text(text)
    exec(page.locator("pre").first.text_content(), found := {})
    pd.testing.assert_frame_equal(found["fits"].table, saved)

    press(page, "Load into the sliders")
    expect(page.get_by_text(f"Participant {MARKUP}, as fitted by segregation.")).to_be_visible()
    page.reload()
    assert float(box(page, "sigma_visual").input_value()) == pytest.approx(saved["sigma_visual"][0], rel=1e-3)
    plotted(
        page, "lines", "prior", 1 / saved["prior_sd"][0] / np.sqrt(2 * np.pi), lambda x, y: y.max(), rel=2e-3
    )
    assert page.locator("img[src=x]").count() == 0


def test_other_origins_and_a_port_in_use_are_refused(address):
    """The names are only text in headers. Every request goes to the server that this test started."""
    server = urlsplit(address)
    assert server.hostname == "127.0.0.1"
    for path, headers, status in [
        ("/metadata", {}, 200),
        ("/", {"Host": "example.org"}, 403),
        ("/autoload.js?bokeh-autoload-element=a", {"Origin": "http://example.org"}, 403),
        ("/", {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}, 403),
        ("/ws", {"Origin": "http://127.0.0.1:1", "Upgrade": "websocket", "Connection": "Upgrade"}, 403),
    ]:
        with closing(http.client.HTTPConnection(server.netloc, timeout=60)) as connection:
            connection.request("GET", path, headers=headers)
            assert connection.getresponse().status == status, headers
    done = subprocess.run([*EXPLORE, f"--port={server.port}"], capture_output=True, text=True, timeout=120)
    assert (done.returncode, "cannot be used" in done.stderr) == (2, True)
