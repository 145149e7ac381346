"""Tables in the signal's units, from a model's metadata or from its lengths."""

import csv
import json

import cli
import numpy as np
import pytest
import scipy.signal
from numpy.testing import assert_allclose, assert_array_equal

X = np.random.default_rng(0).integers(-9000, 9000, 8000) / 32768


def table(command):
    header, *rows = csv.reader(cli.run(f"{command} -o -  --output-format csv").out.splitlines())
    return header, np.float64(rows).T


def test_time_runs_down_beside_its_seconds():
    cli.sound(X, rate=16000)
    header, (times, *columns) = table("run mfcc a.wav")
    assert header == ["time", *(f"mfcc[{i}]" for i in range(13))]
    assert_allclose(times, np.arange(51) / 100)
    assert_array_equal(np.float32(columns), cli.result("run mfcc a.wav")[0])


def test_a_spectrum_runs_down_beside_its_frequencies():
    cli.sound(X, rate=16000)
    header, got = table("run welch-psd a.wav")
    assert header == ["frequency (Hz)", "psd (FS^2/Hz)"]
    assert_allclose(got, scipy.signal.welch(X, 16000, nperseg=512), rtol=1e-4)
    assert table("stream welch-psd a.wav --chunk 4000")[0][:3] == [
        "time",
        "psd[0 Hz] (FS^2/Hz)",
        "psd[31.25 Hz] (FS^2/Hz)",
    ]


@pytest.mark.parametrize("model", ["log-mel-stream", "kaldi-fbank", "spectrogram"])
def test_a_tone_is_in_the_column_of_its_frequency_in_runs_and_streams(model):
    cli.sound(cli.tone(8000, 16000, 2000), rate=16000)
    header, columns = table(f"run {model} a.wav")
    loudest = header[1 + columns[1:, 20].argmax()]
    assert float(loudest.split("[")[1].removesuffix(" Hz]")) == pytest.approx(2000, abs=45)
    streamed_header, streamed = table(f"stream {model} a.wav --chunk 1000")
    assert streamed_header == header
    assert_allclose(streamed[0], columns[0])


@pytest.mark.parametrize("command", ["run", "stream --chunk 200"])
@pytest.mark.parametrize("names", [["Fp1"], ["Fp1", "O2"]])
def test_bands_go_by_their_channel_and_their_name(command, names):
    header = ",".join(f"{name} (uV)" for name in names)
    np.savetxt("x.csv", X[:1200].reshape(600, 2)[:, : len(names)], "%g", ",", header=header)
    header, columns = table(f"{command} eeg-band-power x.csv")
    bands = ["delta", "theta", "alpha", "beta", "gamma"]
    assert header == ["time", *(f"{name} {band} (uV^2)" for name in names for band in bands)]
    want = cli.result("run eeg-band-power x.csv").transpose(0, 2, 1).reshape(-1, 3)
    assert_allclose(columns, [[0, 1, 2], *want], rtol=1e-4)


@pytest.mark.parametrize(("hop", "size"), [(160, 400), (256, 1024), (80, 80)])
def test_a_model_with_no_metadata_gets_its_hop_from_the_lengths(hop, size):
    cli.model(f"""(float[1,1,T] x) => (float[1,1,F] y)
        {{ y = AveragePool<kernel_shape=[{size}], strides=[{hop}]>(x) }}""")
    cli.sound(X[:7777], rate=16000)
    header, (times, _) = table("run m.onnx a.wav")
    assert header == ["time", "y"]
    assert_allclose(times, np.arange(1 + (7777 - size) // hop) * hop / 16000)


@pytest.mark.parametrize(
    ("body", "step"),
    [
        ("<int64[4] pads = {0, 0, 0, 3000}> { y = Pad(x, pads) }", 1 / 8000),
        ("<float[2] scales = {1, 3}> { y = Resize(x, , scales) }", 1 / 24000),
    ],
)
def test_a_tail_does_not_hurry_time_and_upsampling_does(body, step):
    cli.model(f"(float[1,T] x) => (float[1,U] y) {body}")
    cli.sound(X)
    assert_allclose(np.diff(table("run m.onnx a.wav")[1][0]), step, rtol=1e-6)


def test_an_axis_that_is_named_for_frequency_is_not_time():
    cli.model("(float[1,T] x) => (float[1,bins] y) { y = Identity(x) }")
    cli.sound(X)
    assert table("run m.onnx a.wav")[0] == ["y"]


@pytest.mark.parametrize(
    ("axes", "problem"),
    [
        ("[", "expected"),
        (["time"], "it must list 2 axes"),
        (["time", {"unit": "m"}], "name"),
        (["time", {"name": "range", "labels": ["near"]}], "an axis of 2 has 1 labels"),
        (["time", {"name": "range", "values": ["near", "far"]}], "values numbers"),
    ],
)
def test_bad_metadata_is_named_and_loses_nothing(axes, problem):
    cli.identity("[3,2]", metadata={"axes.y": axes if axes == "[" else json.dumps(axes)})
    np.save("x.npy", np.arange(6, dtype=np.float32).reshape(3, 2))
    process = cli.run("run m.onnx x.npy -o -")
    assert "axes.y is ignored" in process.err
    assert problem in process.err
    assert process.out == "y[0],y[1]\n0,1\n2,3\n4,5\n"


def test_any_axis_can_have_coordinates_or_labels():
    axes = [
        {"name": "side", "labels": ["left", "=right"]},
        {"name": "range", "unit": "m", "start": 2, "step": 0.5},
    ]
    cli.identity("[2,3]", metadata={"axes.y": json.dumps(axes), "unit.y": "W"})
    np.save("x.npy", np.arange(6, dtype=np.float32).reshape(2, 3))
    header, columns = table("run m.onnx x.npy")
    assert header == ["range (m)", "left (W)", "'=right (W)"]
    assert columns.tolist() == [[2, 2.5, 3], [0, 1, 2], [3, 4, 5]]
