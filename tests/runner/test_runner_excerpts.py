"""--start and --duration."""

from pathlib import Path

import cli
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

COMMANDS = ["run", "stream --chunk 100"]
X = np.arange(-4000, 4000) / 32768


def save(name):
    if name.endswith(".csv"):
        np.savetxt(name, np.stack([np.arange(8000) / 100, X], 1), "%.17g", ",", header="time,x")
    elif name.endswith(".npz"):
        np.savez(name, signal=X[None], fs=100)
    else:
        cli.sound(X, name, rate=100)


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.csv", "a.npz"])
def test_a_part_is_those_very_samples(command, name):
    cli.identity()
    save(name)
    for options, want in [
        ("--start 2.5 --duration 0.07", X[250:257]),
        ("--start 1:02.5", X[6250:]),
        ("--duration 0:00:03", X[:300]),
        ("--start 79 --duration 60", X[7900:]),
    ]:
        assert_array_equal(cli.result(f"{command} m.onnx {name} {options}").ravel(), want)
    assert "it ends at 80 s, and --start is 80 s" in cli.error(
        f"{command} m.onnx {name} --start 80"
    )


@pytest.mark.parametrize("command", COMMANDS)
def test_a_part_may_span_joined_files_and_a_table_keeps_its_times(command):
    cli.identity()
    save("a.wav")
    Path("b.wav").write_bytes(2 * Path("a.wav").read_bytes())
    cli.run(f"{command} m.onnx b.wav --start 79.5 --duration 1 -o y.csv")
    times, y = np.loadtxt("y.csv", delimiter=",", skiprows=1).T
    assert_allclose(times, 79.5 + np.arange(100) / 100)
    assert_array_equal(np.float32(y), np.r_[X[-50:], X[:50]])
    assert_array_equal(cli.result(f"{command} m.onnx b.wav --start 159").ravel(), X[-100:])


@pytest.mark.parametrize("command", COMMANDS)
def test_an_array_of_channels_is_cut_along_time(command):
    cli.identity("[C,T]", metadata={"sample_rate": "100"})
    np.save("x.npy", np.float32([X, -X]))
    y = cli.result(f"{command} m.onnx x.npy --start 1 --duration 2")
    assert_array_equal(y if command == "run" else y.T, [X[100:300], -X[100:300]])


def test_signals_that_run_together_are_cut_and_a_filters_taps_are_not():
    cli.model("""(float[T] x, float[T] echo, float[K] taps) => (float[T] y, float[K] kept)
        { y = Add(x, echo) kept = Identity(taps) }""")
    save("a.wav")
    cli.run("run m.onnx a.wav -i echo=a.wav -i taps=a.wav --start 79 -o y.npz")
    assert_array_equal(np.load("y.npz")["y"], 2 * X[7900:])
    assert_array_equal(np.load("y.npz")["kept"], X)


def test_a_part_needs_a_signal_with_a_rate():
    cli.identity()
    np.save("x.npy", np.float32([X]))
    assert "need its rate" in cli.error("run m.onnx x.npy --start 1")
    assert "no input is one" in cli.error("run m.onnx -i x=3 --start 1")


@pytest.mark.parametrize("option", ["--start -1", "--start 1:75", "--start 1s", "--duration 0"])
def test_a_bad_time_is_bad_usage(option):
    assert "takes a time" in cli.error(f"run m.onnx a.wav {option}", status=2)
