"""The rate and the axes of a signal that comes as a table or an array."""

from pathlib import Path

import cli
import numpy as np
import pytest
import scipy.io
from numpy.testing import assert_allclose, assert_array_equal

from support import paths

EEG = paths.BUILD / "models" / "eeg-band-power.onnx"
N = np.arange(1024)
BETA = [0, 0, 0, 0.5, 0]
needs_matio = cli.needs("MATIO")


def beta_wave(rate, length=1024):
    return np.sin(2 * np.pi * 15 * np.arange(length) / rate)


def timed(head, stamps, rate=256, delimiter=","):
    rows = (
        f"{stamp}{delimiter}{x:.5f}\n" for stamp, x in zip(stamps, beta_wave(rate), strict=False)
    )
    Path("t.csv").write_text(f"{head}{delimiter}O1\n" + "".join(rows))


def assert_beta(power, shape=(1, 4, 5)):
    assert power.shape == shape
    assert_allclose(power, np.broadcast_to(BETA, shape), atol=0.005)


def clock(seconds):
    return f"{seconds // 3600 % 24:02.0f}:{seconds // 60 % 60:02.0f}:{seconds % 60:06.3f}"


TIMES = {
    "seconds": ("Time (s)", N / 256),
    "rounded": ("time", [f"{t:.2f}" for t in 100 + N / 256]),
    "whole seconds": ("Seconds", (N + 77) // 256),
    "milliseconds": ("t_ms", N * 1000 // 256),
    "camel case": ("TimeMs", N * 1000 / 256),
    "unit below": ("time,EEG\n[\u00b5s]", N * 1e6 / 256),
    "T": ("T", N / 256),
    "pandas": ("", N / 256),
    "Unix": ("timestamp", 1.7e9 + N / 256),
    "Unix ms": ("timestamp", 1700000000000 + N * 1000 // 256),
    "jitter": ("time", (N + np.random.default_rng(0).uniform(-0.2, 0.2, 1024)) / 256),
    "midnight": ("when", [f"2024-03-01T{clock(86398 + t)}Z" for t in N / 256]),
}


@pytest.mark.parametrize("form", TIMES)
def test_a_time_column_gives_the_rate(form):
    timed(*TIMES[form])
    assert "a rate of 256 Hz" in cli.run("run -o y.npy", EEG, "t.csv").err
    assert_beta(np.load("y.npy"))


def test_it_does_so_in_a_live_stream_and_a_stated_rate_wins():
    timed("time", [f"{t:.3f}" for t in N / 256])
    y = cli.result(
        "stream --chunk 200 --input-format csv", EEG, "-", feed=Path("t.csv").read_bytes()
    )
    assert_beta(y, (4, 5))
    timed("time", N / 100)
    assert_beta(cli.result("run --input-format csv:256", EEG, "t.csv"))


@pytest.mark.parametrize(
    ("head", "stamps", "message"),
    [
        ("time", np.delete(N, 700) / 256, "line 702: the time in column 1 is out of step"),
        ("time", (N + 50 * (N > 900)) / 256, "line 903: the time in column 1 is out of step"),
        ("time", np.cumsum(np.where(N < 500, 1, 1.3)) / 256, "out of step"),
        ("time", N[::-1] / 256, "out of step"),
        ("time", 4 * N, "rise by 4, and have no unit"),
        ("time", [f"{n} ms" for n in 4 * N], "such as '0 ms', cannot be read"),
    ],
    ids=["one lost", "gap", "drift", "backwards", "no unit", "text"],
)
def test_times_that_give_no_rate_ask_for_one(head, stamps, message):
    timed(head, stamps)
    line = cli.error("run", EEG, "t.csv")
    assert message in line and "--input-format csv:" in line
    assert cli.result("run --input-format csv:256", EEG, "t.csv").shape[0] == 1


def test_a_rising_first_column_with_no_name_for_it_is_asked_about():
    np.savetxt("t.csv", np.stack([N / 256, beta_wave(256)], 1), delimiter=",")
    assert "could be the time or a channel" in cli.error("run", EEG, "t.csv")
    assert_beta(cli.result("run --column 2", EEG, "t.csv"))
    assert cli.result("run --column 1,2", EEG, "t.csv").shape == (2, 5, 5)


def test_frames_of_features_are_not_resampled_to_the_rate_of_their_sound():
    cli.identity("[1,time,12]", metadata={"sample_rate": "16000"})
    x = np.random.default_rng(0).normal(size=(30, 12)).astype(np.float32)
    table = np.column_stack([np.arange(30) / 100, x])
    np.savetxt("t.csv", table, delimiter=",", header="time" + ",band" * 12)
    assert_array_equal(cli.result("run m.onnx t.csv"), [x])


@pytest.mark.parametrize("path", ["x.npy", "turned.npy", "x.npz"])
def test_an_arrays_stated_rate_is_used(path):
    x = np.tile(beta_wave(256), (3, 1))
    np.save("x", x), np.save("turned", x.T), np.savez("x", x)
    assert_beta(cli.result("run --input-format npy:256", EEG, path), (3, 4, 5))
    assert_beta(cli.result("stream --chunk 200 --input-format npy:256", EEG, path), (4, 3, 5))


def test_resampling_keeps_an_arrays_other_axes():
    cli.identity("[B,2,T,3]")
    gains = np.arange(12).reshape(2, 2, 1, 3)
    np.save("x", gains * beta_wave(256)[:, None])
    y = cli.result("run m.onnx x.npy --input-format npy:256 --rate 200")
    assert_allclose(
        y[:, :, 99:-99], (gains * beta_wave(200, 800)[:, None])[:, :, 99:-99], atol=1e-3
    )


@pytest.mark.parametrize("shape", ["[channels,samples]", "[1,3,T]", "[B,channels,T]"])
def test_samples_by_channels_are_turned(shape):
    cli.identity(shape, metadata={"sample_rate": "200"})
    x = np.random.default_rng(0).normal(size=(400, 3)).astype(np.float32)
    np.save("x", x)
    assert_array_equal(cli.result("run m.onnx x.npy").squeeze(), x.T)


@pytest.mark.parametrize(
    ("port", "shape"), [("[channels,samples]", (200, 64)), ("[batch,samples]", (4000, 2))]
)
def test_axes_in_doubt_are_asked_about(port, shape):
    cli.identity(port, metadata={"sample_rate": "200"})
    x = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    np.save("x", x)
    assert "give --time-axis" in cli.error("run m.onnx x.npy")
    assert_array_equal(cli.result("run m.onnx x.npy --time-axis 0"), x.T)
    assert_array_equal(cli.result("run m.onnx x.npy --time-axis 1"), x)
    assert_array_equal(cli.result(f"stream m.onnx x.npy --time-axis 0 --chunk {len(x)}"), x)
    assert "counts from 0" in cli.error("run m.onnx x.npy --time-axis 2")


@needs_matio
@pytest.mark.parametrize(
    "options", [{}, {"do_compression": True}, {"format": "4"}, {"oned_as": "column"}], ids=str
)
def test_a_mat_file_is_an_array_with_its_own_rate(options):
    scipy.io.savemat("x.mat", {"Fs": 256.0, "signal": beta_wave(256), "who": "me"}, **options)
    assert_beta(cli.result("run", EEG, "x.mat"))
    assert_beta(cli.result("stream --chunk 200", EEG, "x.mat"), (4, 5))


@needs_matio
def test_a_mat_file_keeps_its_values_and_their_order():
    cli.identity("[A,B,C,2]", "double")
    x = np.arange(24).reshape(2, 3, 4)
    scipy.io.savemat("x.mat", {"x": x * (1 - 2j)})
    assert_array_equal(cli.result("run m.onnx x.mat"), np.stack([x, -2 * x], -1))
    cli.identity("[channels,T]")
    scipy.io.savemat("x.mat", {"EEG": {"data": np.int16(x[0]), "times": np.arange(4)}})
    assert "--array must name the signal among its arrays, 'data', 'times'" in cli.error(
        "run m.onnx x.mat"
    )
    assert_array_equal(cli.result("run m.onnx x.mat --array data"), x[0])
    assert "the extension gives the format" in cli.error("run m.onnx x.mat --array data -o y.mat")


@needs_matio
@pytest.mark.parametrize("is_compressed", [False, True])
def test_a_mat_file_that_is_cut_short_is_refused(is_compressed):
    scipy.io.savemat("x.mat", {"x": beta_wave(201)}, do_compression=is_compressed)
    Path("x.mat").write_bytes(Path("x.mat").read_bytes()[:-200])
    assert "cut short" in cli.error("run", EEG, "x.mat")


def test_the_corpus_tables_give_their_results(corpus):
    files = corpus / "files"
    assert_beta(cli.result("run", EEG, files / "timed-250-hz.csv"))
    cli.identity("[channels,samples]")
    assert cli.result("run m.onnx", files / "channel-named-t.csv").shape[0] == 3
    assert cli.result("run m.onnx", files / "samples-by-channels.npy").shape == (3, 400)
    for name, header, channels in [("no-header.csv", "no", 3), ("pandas-series.csv", "yes", 1)]:
        assert "could be a header" in cli.error("run m.onnx", files / name)
        assert cli.result(f"run m.onnx --header {header}", files / name).shape == (channels, 400)
