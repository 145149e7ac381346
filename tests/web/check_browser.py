"""The package in a page, a worker and an AudioWorklet of Chromium."""

import io
import re

import numpy as np
import pytest
import soundfile
from PIL import Image
from playwright.sync_api import Error, expect

from support import paths
from support.stored_cases import assert_matches

RUN = """async (root) => {
  const { InferenceSession, Tensor } = await import(`${root}/package/index.js`);
  const session = await InferenceSession.create(`${root}/models/apart.onnx`);
  return [...(await session.run({ x: new Tensor('float32', [1, 2, 3]) })).y.data];
}"""
IN_A_WORKER = """(run) => new Promise((resolve, reject) => {
  const source = `postMessage(await (${run})('${location.origin}'))`;
  const script = URL.createObjectURL(new Blob([source], { type: 'text/javascript' }));
  const worker = new Worker(script, { type: 'module' });
  worker.onmessage = (event) => resolve(event.data);
  worker.onerror = (event) => reject(event.message);
})"""
RENDER = """async ({ model, options, rate, channels, outputs }) => {
  const { PhasorNode } = await import('/package/index.js');
  const length = channels[0].length;
  const context = new OfflineAudioContext(outputs, length + rate / 10, rate);
  const buffer = context.createBuffer(channels.length, length, rate);
  channels.forEach((samples, i) => buffer.copyToChannel(Float32Array.from(samples), i));
  const node = await PhasorNode.create(context, model, options);
  const results = [], errors = [];
  node.port.onmessage = ({ data }) => results.push({ ...data, data: [...data.data] });
  node.addEventListener('error', (event) => errors.push(event.message));
  const source = new AudioBufferSourceNode(context, { buffer });
  source.connect(node).connect(context.destination);
  source.start();
  const sound = await context.startRendering();
  await new Promise((resolve) => setTimeout(resolve, 200));
  const played = Array.from({ length: outputs }, (_, i) => [...sound.getChannelData(i)]);
  return { played, results, errors, latency: node.latency, hasSound: node.hasSound };
}"""


def render(page, model, signal, rate, **options):
    channels = np.atleast_2d(signal).tolist()
    given = {"model": model, "options": options, "rate": rate, "channels": channels}
    rendered = page.evaluate(RENDER, given | {"outputs": len(channels)})
    return rendered | {"played": np.float32(rendered["played"])}


def published(name):
    return f"/corpus/corpus/published/{name}/model.onnx"


def tones(rate, delay=0, seconds=0.5):
    time = np.arange(round(seconds * rate)) / rate - delay
    return np.float32(0.4 * np.sin(2 * np.pi * np.outer([440, 1900], time)))


def test_a_page_and_a_worker_run_a_model_and_fetch_its_weights(page):
    assert not page.evaluate("crossOriginIsolated")
    assert page.evaluate(RUN, "") == [2, 6, 12]
    assert page.evaluate(IN_A_WORKER, RUN) == [2, 6, 12]


def test_gtcrn_gives_the_whole_files_result(page, corpus):
    """Its last frames are reflected there, so the sound here goes on as that reflection."""
    samples, rate = soundfile.read(corpus / "audio" / "noisy.wav", dtype="float32")
    want = np.load(corpus / "streams" / "gtcrn.npy")
    rendered = render(page, published("gtcrn"), np.pad(samples, (0, 256), "reflect"), rate)
    lead = round(rendered["latency"] * rate)
    assert lead == 511
    assert not rendered["played"][0, :lead].any()
    settled = len(want) // 256 * 256  # a file's last samples lack a frame that a live signal has
    assert_matches(rendered["played"][0, lead : lead + settled], want[:settled], peak_tol=1e-4)


def test_silero_reports_to_the_port(page, corpus):
    samples, rate = soundfile.read(corpus / "audio" / "speech.wav", 512 * 90, dtype="float32")
    rendered = render(page, published("silero-vad"), samples, rate)
    assert not rendered["hasSound"]
    assert not rendered["played"].any()
    results = rendered["results"][:90]
    assert [(r["name"], r["row"], r["dims"]) for r in results] == [
        ("output", row, [1, 1, 1]) for row in range(90)
    ]
    want = np.load(corpus / "streams" / "silero-vad.npy")[:90, 0]
    assert_matches(np.float32([r["data"] for r in results]), want, peak_tol=1e-4)


@pytest.mark.parametrize("chunk", [1, 100, 333])
@pytest.mark.parametrize(
    ("rate", "model_rate"), [(48000, 48000), (48000, 16000), (44100, 16000), (16000, 44100)]
)
def test_sound_comes_back_after_its_latency(page, rate, model_rate, chunk):
    rendered = render(
        page, "/models/swap.onnx", tones(rate), rate, sampleRate=model_rate, chunk=chunk
    )
    want = tones(rate, rendered["latency"])[::-1]
    steady = slice(rate // 20, want.shape[1])
    assert_matches(rendered["played"][:, steady], want[:, steady], atol=2e-4)
    assert rendered["latency"] < chunk / model_rate + 0.007


def test_a_model_may_change_the_rate(page):
    rendered = render(page, "/models/doubler.onnx", tones(48000)[0], 48000, sampleRate=24000)
    want = tones(48000, rendered["latency"])[0, ::2].repeat(2)
    assert_matches(rendered["played"][0, 2400:24000], want[2400:], atol=2e-4)


def test_sound_and_results_come_together(page):
    signal = np.float32(np.arange(2000) / 2000)
    options = {"sampleRate": 16000, "join": True, "outputs": ["y", "peak"]}
    rendered = render(page, "/models/meter.onnx", signal, 16000, **options)
    assert_matches(rendered["played"][0, 199:2199], -signal)
    assert [result["data"][0] for result in rendered["results"][:10]] == signal[199::200].tolist()


def test_a_nan_from_another_node_counts_as_silence(page):
    signal = tones(48000)[0]
    signal[100] = np.nan
    rendered = render(page, "/package/models/fir-filter.onnx", signal, 48000)
    assert np.isfinite(rendered["played"]).all()
    assert rendered["played"][0, 12000:].any()


def test_a_failed_run_is_an_event_and_then_silence(page):
    signal = np.float32([0.5] * 1280 + [-2] * 1280)
    rendered = render(page, "/models/brittle.onnx", signal, 16000, sampleRate=16000, join=True)
    (message,) = rendered["errors"]
    assert "NaN" in message
    assert (rendered["played"][0, 127:1280] == -0.5).all()
    assert not rendered["played"][0, 1280:].any()


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("/models/absent.onnx", {}, "cannot read '/models/absent.onnx': the server answered 404"),
        ("/models/foreign.onnx", {}, "not supported: .*Det"),
        ("/models/copy.onnx", {}, "states no rate: give the option sampleRate"),
        ("/models/copy.onnx", {"sampleRate": 8000, "chunks": 2}, "no option 'chunks'"),
    ],
)
def test_a_node_that_cannot_be_made_says_why(page, model, options, message):
    with pytest.raises(Error, match=message):
        render(page, model, np.zeros(128), 16000, **options)


def test_the_demonstration(page):
    def brightness(canvas):
        return np.asarray(Image.open(io.BytesIO(page.locator(canvas).screenshot())))[..., :3].mean()

    page.set_viewport_size({"width": 1000, "height": 860})
    page.goto("/package/demo/")
    page.click("#microphone")
    expect(page.locator("#status")).to_contain_text("denoise at 16000 Hz, on the microphone")
    expect(page.locator("#latency")).to_contain_text(" ms")
    expect(page.locator("#load")).to_have_text(re.compile("[1-9].*%"), timeout=20000)
    assert brightness("#before") > 1
    assert brightness("#after") > 0.5

    page.set_input_files("#files", {"name": "bad.onnx", "mimeType": "", "buffer": b"<html>"})
    expect(page.locator("#status")).to_have_class("failed")
    page.select_option("#model", label="log-mel-stream")
    expect(page.locator("#result")).to_contain_text(",80]")
    if (paths.CORPUS / "audio").is_dir():
        files = ["corpus/published/gtcrn/model.onnx", "audio/noisy.wav"]
        page.set_input_files("#files", [paths.CORPUS / file for file in files])
        expect(page.locator("#status")).to_contain_text("model.onnx at 16000 Hz, on noisy.wav")
        page.wait_for_timeout(5000)
    page.screenshot(path=paths.BUILD / "demonstration.png")
