"""Times the page in Chromium: opening the list and a 3-hour meeting out of a year of them, and scrolling it."""

import argparse
import os
import tempfile
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
from playwright.sync_api import Page

from browser import chromium
from meeting_log import daemon, fill

FRAMES = 180

# From the change of address to the first frame after the one that shows the element.
OPEN = """async ([place, selector]) => {
  const frame = () => new Promise(requestAnimationFrame);
  const began = performance.now();
  location.hash = place;
  while (!document.querySelector(selector)?.clientHeight) await frame();
  await frame();
  return performance.now() - began;
}"""

MOVE = """async ([how, frames]) => {
  const scroller = document.querySelector(".scroller");
  const wheel = (deltaY) => scroller.dispatchEvent(new WheelEvent("wheel", { deltaY, ctrlKey: true, clientX: 700 }));
  const step = {
    timeline: (at) => (scroller.scrollLeft = ((scroller.scrollWidth - scroller.clientWidth) * at) / frames),
    zoom: (at) => wheel(at < frames / 2 ? -5 : 5),
    not: () => {},
    page: (at) => scrollTo(0, 60 * at),
  }[how];
  const times = [];
  for (let at = 0; at <= frames; at++) {
    times.push(await new Promise(requestAnimationFrame));
    step(at);
  }
  return times;
}"""


def run(page: Page, script: str, *arguments: object) -> tuple[Any, float]:
    """Its result, and the milliseconds of CPU that the page's thread used, which other programs do not inflate."""
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    result = page.evaluate(script, list(arguments))
    metrics = {metric["name"]: metric["value"] for metric in session.send("Performance.getMetrics")["metrics"]}
    session.detach()
    return result, 1000 * metrics["TaskDuration"]


def time_opening(page: Page, what: str, place: str, selector: str) -> None:
    runs = []
    for _ in range(7):
        page.evaluate(OPEN, ["#/file", ".drop"])
        runs.append(run(page, OPEN, place, selector))
    times, work = zip(*runs, strict=True)
    print(f"{what:<44}median {median(times):4.0f} ms, slowest {max(times):4.0f} ms, work {median(work):3.0f} ms")


def time_moving(page: Page, what: str, how: str) -> None:
    times, work = run(page, MOVE, how, FRAMES)
    frames = np.diff(times)
    rate, p95 = 1000 / frames.mean(), np.percentile(frames, 95)
    print(f"{what:<44}{rate:3.0f} frames/s, p95 {p95:3.0f} ms, work {work / FRAMES:4.1f} ms a frame")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--meetings", type=int, default=4000, help="how many meetings of 500 turns (default 4000)")
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"LIVEDIAR_DATA_DIR": folder, "LIVEDIAR_CONFIG": os.devnull}
        fill(Path(folder), parser.parse_args().meetings, 500)
        [plain], [transcribed] = (fill(Path(folder), 1, 3600, with_words) for with_words in (False, True))
        with daemon(Path(folder)) as (endpoint, _), chromium() as browser:
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            page.goto(endpoint.link)
            page.wait_for_selector(".live")
            time_opening(page, "opening the list", "#/meetings", ".meeting")
            time_opening(page, "opening a 3-hour meeting", f"#/meetings/{plain}", ".scroller canvas[width]")
            time_opening(page, "the same with its words", f"#/meetings/{transcribed}", ".scroller canvas[width]")
            page.locator(".turn").nth(3599).wait_for(state="attached")
            time_moving(page, "for comparison, standing still", "not")
            time_moving(page, "zooming in from 3 hours and out again", "zoom")
            for presses, span in [(1, "90 minutes"), (3, "11 minutes"), (4, "42 seconds")]:
                for _ in range(presses):
                    page.locator(".scroller").press("+")
                time_moving(page, f"scrolling end to end, {span} in view", "timeline")
            time_moving(page, "scrolling the transcript", "page")


if __name__ == "__main__":
    main()
