"""Nothing is lost or left half-written, and limits hold."""

import json
import os
import pty
import resource
import signal
from pathlib import Path

import cli
import numpy as np
import pytest

FORMATS = ["npy", "npz", "pb", "csv", "json", "png", "wav", "flac"]
ENDLESS = """(float[B,T] x) => (float[B,T] y) <int64 trips = {4000000000000}, bool go = {1}> {
        y = Loop(trips, go, x) <body = b (int64 i, bool c, float[B,T] v) => (bool d, float[B,T] w) {
            d = Identity(c)
            w = Sin(v) }> }"""


@pytest.fixture(autouse=True)
def _files(_in_empty_folder):
    cli.identity()
    cli.sound(np.random.default_rng(0).uniform(-1, 1, 8000))


@pytest.mark.parametrize("command", ["run", "stream --chunk 100"])
@pytest.mark.parametrize("extension", FORMATS)
def test_a_write_that_fails_leaves_the_old_file(command, extension):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))

    Path(f"y.{extension}").write_text("an earlier result")
    line = cli.error(f"{command} m.onnx a.wav -o y.{extension}", preexec_fn=limit_files)
    assert f"y.{extension}: " in line
    assert "File too large" in line


@pytest.mark.parametrize("words", ["", "-o -", "-o - --output-format wav", "-o /dev/full"])
def test_a_full_device_is_a_failure(words):
    with open("/dev/full", "wb") as full:
        assert "No space left" in cli.error(f"run m.onnx a.wav {words}", stdout=full)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupt_leaves_the_old_file(number):
    Path("y.wav").write_text("an earlier result")
    cli.model(ENDLESS)
    before = cli.snapshot()
    command = "run m.onnx a.wav -o y.wav -o y=y.npy"
    with cli.start(command, preexec_fn=lambda: signal.signal(number, signal.SIG_DFL)) as process:
        cli.wait_until(lambda: len(os.listdir()) == len(before) + 2)
        process.send_signal(number)
        assert process.wait() == -number
        process.communicate()
    assert cli.snapshot() == before


def test_no_output_appears_unless_all_do():
    assert "y.raw" in cli.error("run m.onnx a.wav -o y.npy -o y=y.raw")


@pytest.mark.parametrize("path", ["a.wav", "./a.wav", "soft.wav", "hard.wav"])
@pytest.mark.parametrize("inputs", ["a.wav", "-i x=a.wav"])
def test_an_input_is_never_overwritten(inputs, path):
    os.symlink("a.wav", "soft.wav")
    os.link("a.wav", "hard.wav")
    assert "would overwrite the input a.wav" in cli.error(f"run m.onnx {inputs} -o {path}")


def test_neither_is_the_model_nor_a_redirected_input():
    assert "overwrite" in cli.error("run m.onnx a.wav -o m.onnx --output-format npy")
    with open("a.wav", "rb") as file:
        assert "overwrite" in cli.error("run m.onnx - -o a.wav", stdin=file, feed=None)


def test_a_replaced_file_keeps_its_link_and_its_mode():
    Path("real.npy").touch(0o600)
    os.symlink("real.npy", "y.npy")
    cli.run("run m.onnx a.wav -o y.npy")
    assert np.load("real.npy").shape == (1, 8000)
    assert Path("y.npy").is_symlink()
    assert Path("real.npy").stat().st_mode & 0o777 == 0o600


def test_bytes_are_not_written_to_a_terminal():
    terminal, device = pty.openpty()
    assert "is a terminal" in cli.error("run m.onnx a.wav -o - --output-format wav", stdout=device)
    os.close(terminal)
    os.close(device)


@pytest.mark.parametrize("command", ["run", "stream", "bench", "info"])
def test_a_bad_model_gets_one_line_that_names_it(command):
    whole = Path("m.onnx").read_bytes()
    for name, content in {"empty": b"", "cut": whole[:-12], "text": b"<html>" * 9}.items():
        Path(name).write_bytes(content)
    for name in ["empty", "cut", "text", "absent", "a"]:
        line = cli.error(f"{command} {name}", *["a.wav"] * (command != "info"))
        assert line.startswith(f"onnx-runner: {name}: ")


@pytest.mark.parametrize("command", ["run", "stream --chunk 100 --separate", "bench"])
def test_timeout_stops_an_endless_loop(command):
    cli.model(ENDLESS)
    assert "time" in cli.error(f"{command} m.onnx a.wav --timeout 0.02")


def test_max_memory_stops_a_large_run():
    cli.model("""(float[B,T] x) => (float[T,T] y) {
        column = Transpose(x)
        y = Mul(column, x) }""")
    assert "memory" in cli.error("run m.onnx a.wav --max-memory 16M -o y.npy")


HOSTILE = 'a\x1b[2J\n\x9b\u202e"\\b'


@pytest.mark.parametrize(
    "command",
    [
        "info m.onnx",
        "info m.onnx --plan",
        "bench m.onnx --runs 1 --profile",
        "run m.onnx",
        "run m.onnx a.wav",
        "stream m.onnx a.wav --chunk 4000",
        "stream m.onnx a.wav --chunk 4000 --delay 0 -o - --output-format csv",
    ],
)
def test_names_from_a_model_cannot_control_a_terminal(command):
    graph = "(float[B,T] x) => (float[B,T] y) { y = Neg(x) }"
    cli.model(graph, {HOSTILE: HOSTILE}, {"x": HOSTILE, "y": HOSTILE + "2"})
    with cli.start(command) as process:
        text = b"".join(process.communicate()).decode()
    assert "[2J" in text
    assert not set(text) & set("\x1b\x9b\u202e")
    assert "[2J\n" not in text


def test_names_from_a_model_survive_in_json():
    cli.identity(rename={"y": HOSTILE})
    text = cli.run("info m.onnx --json").out
    assert text.isascii()
    assert json.loads(text)["outputs"][0]["name"] == HOSTILE
    assert list(json.loads(cli.run("run m.onnx a.wav -o - --output-format json").out)) == [HOSTILE]
    Path("m.onnx").write_bytes(Path("m.onnx").read_bytes().replace(b"[2J", b"\xff\xfe\xc0"))
    assert "???" in json.loads(cli.run("info m.onnx --json").out)["outputs"][0]["name"]
