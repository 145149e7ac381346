"""Times the callbacks of a PhasorNode in Chromium, from the browser's own trace."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Thread

import numpy as np
from playwright.sync_api import Page, sync_playwright

BLOCK = 128
# A longer trace would overflow the browser's buffer.
TRACE_SECONDS = 60
CATEGORIES = ["disabled-by-default-audio-worklet", "webaudio", "v8", "devtools.timeline"]
PLAY = """async (sampleRate) => {
  const { PhasorNode } = await import('/package/index.js');
  const context = new AudioContext({ sampleRate });
  const sound = await (await fetch('/corpus/audio/noisy.wav')).arrayBuffer();
  const buffer = await context.decodeAudioData(sound);
  const source = new AudioBufferSourceNode(context, { buffer, loop: true });
  window.node = await PhasorNode.create(context, '/corpus/corpus/published/gtcrn/model.onnx');
  source.connect(node).connect(context.destination);
  source.start();
}"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def page_with(folders: dict[str, Path], *flags: str) -> Iterator[Page]:
    """A page of a server on this machine, which has these folders under their names."""
    with TemporaryDirectory() as root, sync_playwright() as playwright:
        for name, folder in folders.items():
            Path(root, name).symlink_to(folder)
        server = ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=root))
        Thread(target=server.serve_forever, daemon=True).start()
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"),
            args=["--autoplay-policy=no-user-gesture-required", *flags],
        )
        page = browser.new_page(base_url=f"http://127.0.0.1:{server.server_port}")
        page.goto("/")
        yield page
        server.shutdown()


def traced(page: Page, seconds: float) -> tuple[list[dict[str, float]], int]:
    """The callbacks, and how many collections of garbage their thread made."""
    browser = page.context.browser
    assert browser
    browser.start_tracing(categories=CATEGORIES)
    page.wait_for_timeout(1000 * seconds)
    events = json.loads(browser.stop_tracing())["traceEvents"]
    calls = [e for e in events if e["name"] == "AudioWorkletProcessor::Process" and "dur" in e]
    collections = [e for e in events if e["name"] in ("MinorGC", "MajorGC")]
    return calls, sum(event["tid"] == calls[0]["tid"] for event in collections)


def renderer_megabytes(page: Page) -> float:
    assert page.context.browser
    processes = page.context.browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")
    ids = [process["id"] for process in processes["processInfo"] if process["type"] == "renderer"]
    return max(int(Path(f"/proc/{i}/statm").read_text().split()[1]) for i in ids) * 4096 / 1e6


def print_memory(package: Path, corpus: Path, seconds: float, rate: int) -> None:
    """Apart from the timing, since a trace takes memory itself."""
    with page_with({"package": package, "corpus": corpus}) as page:
        page.evaluate(PLAY, rate)
        for elapsed in range(TRACE_SECONDS, int(seconds) + 1, TRACE_SECONDS):
            page.wait_for_timeout(1000 * TRACE_SECONDS)
            print(
                f"{elapsed} s: {renderer_megabytes(page):.1f} MB in the page's process", flush=True
            )


def print_callbacks(package: Path, corpus: Path, seconds: float, rate: int) -> None:
    durations: list[float] = []
    with page_with({"package": package, "corpus": corpus}) as page:
        page.evaluate(PLAY, rate)
        page.wait_for_timeout(2000)
        for start in range(0, int(seconds), TRACE_SECONDS):
            calls, collections = traced(page, min(TRACE_SECONDS, seconds - start))
            durations += [call["dur"] for call in calls]
            print(f"from {start} s: {len(calls)} callbacks, {collections} collections", flush=True)
    block = 1e6 * BLOCK / rate
    print(f"a block lasts {block:.0f} µs; the target for the 99.9th percentile is {block / 4:.0f}")
    for percentile in (50, 99, 99.9, 100):
        print(f"{percentile:5}th percentile: {np.percentile(durations, percentile):.0f} µs")
