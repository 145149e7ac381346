"""onnx-runner on models that were written for whole signals: exact streams, and early output."""

import io
import json
import re
from pathlib import Path

import cli
import numpy as np
import onnx
import pytest
import soundfile
from numpy.testing import assert_allclose, assert_array_equal

X = cli.tone(1000)
SMOOTHING = """(float[1,1,T] x) => (float[1,1,T] y) <float[1,1,3] taps = {0.25, 0.5, 0.25}> {
    y = Conv<pads=[1,1]>(x, taps) }"""
NORMALISING = """(float[1,T] x) => (float[1,T] y) {
    [peak] top = ReduceMax(x)
    y = Div(x, top) }"""
TWO_RATES = """(float[1,1,T] x, float[1,F,2] gains) => (float[1,2,F] y, float[1,1,T] z) {
    peaks = MaxPool<kernel_shape=[4], strides=[4]>(x)
    turned = Transpose<perm=[0,2,1]>(gains)
    y = Mul(peaks, turned)
    z = Neg(x) }"""


def smoothed(x):
    return np.convolve(x, [0.25, 0.5, 0.25], "same")


def tensor(path):
    return onnx.numpy_helper.to_array(onnx.load_tensor(path))


def test_a_stream_gives_what_a_run_does_unless_separate():
    cli.model(SMOOTHING)
    cli.sound(X)
    assert_allclose(cli.result("stream m.onnx a.wav --chunk 7"), smoothed(X), atol=1e-7)
    alone = cli.result("stream m.onnx a.wav --chunk 100 --separate")
    assert_allclose(alone[:, 0, 0], list(map(smoothed, X.reshape(10, 100))), atol=1e-7)


def test_a_frame_is_written_while_the_pipe_is_open():
    cli.model(SMOOTHING)
    command = "stream m.onnx - --chunk 10 --input-format s16le:8000:1 -o - --output-format f32le"
    with cli.start(command, bufsize=0) as process:
        process.stdin.write(cli.pcm(X[:10]))
        assert_allclose(np.frombuffer(process.stdout.read(36), "<f4"), smoothed(X)[:9], atol=1e-7)
        process.stdin.close()
        assert len(process.stdout.read()) == 4


def test_a_refusal_comes_before_any_input():
    cli.model(NORMALISING)
    with cli.start("stream m.onnx - --chunk 100 -o y.npy") as process:
        assert process.wait(60) == 1
        assert re.search(
            "ReduceMax 'peak'.*whole signal.*--separate", process.stderr.read().decode()
        )
    assert [path.name for path in Path().iterdir()] == ["m.onnx"]


@pytest.mark.parametrize(
    "files", ["x.pb gains.pb", "a.wav gains.npy", "both.npz", "-i gains=gains.npy a.wav"]
)
def test_several_inputs_are_taken_as_a_run_takes_them(files):
    cli.model(TWO_RATES)
    cli.sound(X)
    arrays = {"x": np.float32(X)[None, None], "gains": np.float32(range(500)).reshape(1, 250, 2)}
    for name, array in arrays.items():
        onnx.save_tensor(onnx.numpy_helper.from_array(array), f"{name}.pb")
    np.save("gains.npy", arrays["gains"])
    np.savez("both.npz", **arrays)
    cli.run(f"stream m.onnx {files} --chunk 7 -o y.pb -o z.npy")
    assert_allclose(tensor("y.pb"), X.reshape(-1, 4).max(1)[:, None] * arrays["gains"][0], 1e-6)
    assert_array_equal(np.load("z.npy"), -X)


def test_a_missing_signal_is_named():
    cli.model(TWO_RATES)
    cli.sound(X)
    assert "'gains'" in cli.error("stream m.onnx a.wav --chunk 8 -o y.npy")


def test_deepfilternet_streams_from_its_test_files(corpus):
    case = corpus / "offline" / "deepfilternet3-df-dec"
    data = case / "test_data_set_0"
    got = cli.result("stream --chunk 1", case / "model.onnx", *sorted(data.glob("input_*")))
    want = tensor(data / "output_0.pb")[0]
    assert_allclose(got, want, rtol=0, atol=1e-4 * np.abs(want).max(), strict=True)


def test_info_tells_how_a_model_streams():
    cli.model(SMOOTHING)
    assert re.search(r"y +rate 1/1, look-ahead 1, state 8 bytes", cli.run("info m.onnx").out)
    facts = json.loads(cli.run("info m.onnx --json").out)["stream"]
    assert facts == [{"name": "y", "rate": [1, 1], "lookahead": 1, "state_size": 8}]
    cli.model(NORMALISING)
    assert re.search("y +ReduceMax 'peak': it needs the whole signal", cli.run("info m.onnx").out)


@pytest.mark.parametrize("kind", ["wav", "csv"])
def test_a_run_into_a_pipe_gives_what_a_file_gets(kind):
    cli.model(NORMALISING)
    cli.sound(cli.tone(300_000))
    piped = cli.run(f"run m.onnx a.wav -o - --output-format {kind}").bytes
    cli.run(f"run m.onnx a.wav -o y.{kind}")
    if kind == "csv":
        assert piped == Path("y.csv").read_bytes()
    else:
        assert_array_equal(soundfile.read(io.BytesIO(piped))[0], soundfile.read("y.wav")[0])
