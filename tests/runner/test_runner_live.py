"""A live take is kept, however it ends."""

import json
import os
import resource
import signal
from pathlib import Path

import cli
import numpy as np
import onnx
import pytest
import soundfile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

X = cli.tone(1234)
DELAYED = """(float[1,80] x, float[1,80] held) => (float[1,80] y, float[1,80] held_out) {
    y = Identity(held)
    held_out = Identity(x) }"""
STREAM = "stream m.onnx - --delay 80"
READERS = {
    "wav": lambda path: soundfile.read(path)[0],
    "flac": lambda path: soundfile.read(path)[0],
    "npy": np.load,
    "npz": lambda path: np.load(path)["y"],
    "pb": lambda path: onnx.numpy_helper.to_array(onnx.load_tensor(path)),
    "json": lambda path: np.float32(json.loads(Path(path).read_text())["y"]["data"]),
    "csv": lambda path: np.loadtxt(path, np.float32, delimiter=",", skiprows=1)[:, 1],
}
EVERY_FORMAT = " ".join(f"-o y=y.{extension}" for extension in [*READERS, "png"])


@pytest.fixture(autouse=True)
def _model(_in_empty_folder):
    cli.model(DELAYED)


def assert_every_format_holds(want):
    for extension, read in READERS.items():
        assert_array_equal(read(f"y.{extension}"), want, err_msg=extension)
    Image.open("y.png").load()
    assert not list(Path().glob(".*"))


def default_signals():
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)


def start_take(options, first=b""):
    """Returns once the outputs are open."""
    process = cli.start(f"{STREAM} {options}", preexec_fn=default_signals, bufsize=0)
    process.stdin.write(first)
    cli.wait_until(lambda: list(Path().glob(".*")))
    return process


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_keeps_every_sample_in_every_format(number):
    cli.sound(X)
    header = Path("a.wav").read_bytes()[:40] + b"\xff" * 4
    with start_take(EVERY_FORMAT, header) as process:
        # The samples are still in the pipe when the signal comes, and it comes twice.
        process.send_signal(signal.SIGSTOP)
        process.stdin.write(cli.pcm(X))
        process.send_signal(number)
        process.send_signal(signal.SIGCONT)
        process.send_signal(number)
        assert process.wait() == -number
    assert_every_format_holds(X)


def test_a_table_that_is_interrupted_loses_only_its_unfinished_line():
    text = "x\n" + "".join(f"{x}\n" for x in X) + "0.1"
    with start_take("--input-format csv:8000 -o y.npy", text.encode()) as process:
        process.terminate()
        process.wait()
    assert_array_equal(np.load("y.npy"), X)


def test_a_source_that_never_pauses_is_stopped_too():
    command = f"{STREAM} --input-format s16le:8000 -o y.flac"
    with open("/dev/zero", "rb") as zeros, cli.start(command, stdin=zeros) as process:
        cli.wait_until(lambda: list(Path().glob(".*")))
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
    assert soundfile.info("y.flac").frames > 0


def test_a_player_that_quits_does_not_take_the_file_with_it():
    with start_take("--input-format s16le:8000 -o y.npy -o y=-") as process:
        process.stdout.close()
        process.stdin.write(cli.pcm(X[:160]))
        assert process.wait() == -signal.SIGPIPE
    assert_array_equal(np.load("y.npy"), X[:160])


def test_an_interrupt_before_any_sample_leaves_the_old_file():
    Path("y.wav").write_text("an earlier take")
    before = cli.snapshot()
    with start_take("--input-format s16le:8000 -o y.wav") as process:
        process.terminate()
        process.wait()
    assert cli.snapshot() == before


@pytest.mark.parametrize(
    ("kind", "data", "message"),
    [
        ("f32le", np.float32([*X, np.nan, 0]).tobytes(), "sample 1235 of channel 1: it is NaN"),
        ("f32le", np.float32([*X, -np.inf]).tobytes(), "sample 1235 of channel 1: it is infinite"),
        ("f64le", np.float64([*X, 1e40]).tobytes(), "float32 cannot hold the value 1e+40"),
        ("csv", "".join(f"{x}\n" for x in [*X, "oops", 1]).encode(), "line 1235"),
    ],
    ids=["nan", "infinity", "too large", "text"],
)
def test_a_bad_sample_ends_the_take_and_keeps_it(kind, data, message):
    command = f"{STREAM} --input-format {kind}:8000 {EVERY_FORMAT}"
    assert message in cli.run(command, feed=data, status=1).err
    assert_every_format_holds(X)


def test_the_resampler_gives_up_what_it_holds():
    data = np.float32([*X, np.nan]).tobytes()
    cli.run(f"{STREAM} --input-format f32le:8000 --rate 16000 -o y.npy", feed=data, status=1)
    y = np.load("y.npy")
    assert len(y) == 2 * len(X)
    assert_allclose(y[200:-200], cli.tone(len(y), 16000)[200:-200], atol=2e-4)


def test_a_model_that_spoils_its_own_state_is_stopped():
    cli.model(DELAYED.replace("Identity(x)", "Sqrt(x)"))
    data = np.float32([0.25] * 240 + [-1] * 160).tobytes()
    err = cli.run(f"{STREAM} --input-format f32le -o y.npy", feed=data, status=1).err
    assert "NaN into its state 'held' in call 4" in err
    assert_array_equal(np.load("y.npy"), [0.5] * 240)


def test_a_full_disk_leaves_the_sound_that_fitted():
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))

    x = cli.tone(20000)
    command = f"{STREAM} --input-format s16le:8000 -o y.wav"
    assert "too large" in cli.run(command, feed=cli.pcm(x), status=1, preexec_fn=limit_files).err
    assert_array_equal(soundfile.read("y.wav")[0], x[: (os.path.getsize("y.wav") - 44) // 2])


def test_a_bad_sample_in_a_file_leaves_no_output():
    np.save("x.npy", [*X, np.nan])
    assert "x.npy: sample 1235" in cli.error("stream m.onnx x.npy -o y.npy")
