"""How soon the explorer is usable, and how quickly each panel follows a slider, in headless Chromium.

./dev python benchmarks/explorer.py [PANEL[:OBSERVER] ...]
"""

import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from cuefit.explorer.panels import PANELS

MOVES = 15
DRAWN = "[...Bokeh.index.all_views()].some(view => view.model.type == 'Figure' && view.has_finished())"
# The time from the last key or mouse event to the end of the last repaint that follows it.
WATCH = """() => {
  window.times = {}
  for (const kind of ["keydown", "mousemove"])
    addEventListener(kind, event => times = {moved: event.timeStamp}, true)
  for (const view of Bokeh.index.all_views())
    if (view.model.type == "Figure")
      view.repainted.connect(() => times.painted = performance.now())
}"""
SETTLED = """() => new Promise((done, fail) => {
  const quiet = () => performance.now() - times.painted > 100
  const look = () => quiet() ? done(times.painted - times.moved) : setTimeout(look, 50)
  setTimeout(look, 100)
  setTimeout(() => fail("Nothing was drawn."), 5000)
})"""


@contextmanager
def explorer(browser, cache):
    """The page, and the seconds from typing the command to its first chart. The browser is open already."""
    page, start = browser.new_page(viewport={"width": 1366, "height": 768}), time.perf_counter()
    command = [sys.executable, "-m", "cuefit", "explore", "--no-browser"]
    environment = os.environ | {"JAX_COMPILATION_CACHE_DIR": cache}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            page.goto(server.stdout.readline().split()[-1])
            page.wait_for_function(DRAWN, polling=30)
            yield page, time.perf_counter() - start
        finally:
            page.close()
            server.send_signal(signal.SIGINT)


def follow(page, panel, observer):
    """Milliseconds for each of many single steps of a slider, and the lag at the end of a quick drag."""
    page.get_by_role("button", name=PANELS[panel].title, exact=True).click()
    if observer:
        page.locator("[name=observer]", has_text=observer).select_option(observer)
    # The command is written once the chart is drawn.
    expect(page.locator("pre").last).to_contain_text(f"--panel {panel} --model {observer}", timeout=60_000)
    page.evaluate(WATCH)
    handle, steps = page.get_by_role("slider").first, []
    for move in range(MOVES):
        handle.press("ArrowLeft" if move % 2 else "ArrowRight")
        steps.append(page.evaluate(SETTLED))
    track = page.locator(".noUi-base").first.bounding_box()
    handle.hover()
    page.mouse.down()
    for share, moves in [(0.1, 5), (0.6, 30), (0.9, 1)]:
        page.mouse.move(track["x"] + share * track["width"], track["y"], steps=moves)
    lag = page.evaluate(SETTLED)
    page.mouse.up()
    return steps, lag


def main():
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as cache:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with explorer(browser, cache) as (_, seconds):
            print(f"First panel, on the first run ever: {seconds:.1f} s")
        with explorer(browser, cache) as (page, seconds):
            print(f"First panel, on later runs: {seconds:.1f} s\n")
            print("| panel | median step | slowest step | end of a drag |\n|---|---|---|---|")
            for name in sys.argv[1:] or PANELS:
                panel, _, observer = name.partition(":")
                steps, lag = follow(page, panel, observer)
                times = (f"{value:.0f} ms" for value in (statistics.median(steps), max(steps), lag))
                print(f"| {name} | {' | '.join(times)} |", flush=True)


if __name__ == "__main__":
    main()
