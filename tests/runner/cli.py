"""Runs onnx-runner as a user does."""

import io
import os
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
import soundfile

from support import graphs, paths

# Libtool's wrapper script takes longer than most of these runs.
_UNWRAPPED = paths.BUILD / ".libs" / "onnx-runner"
PROGRAM = _UNWRAPPED if _UNWRAPPED.exists() else paths.RUNNER
ENVIRONMENT = {**os.environ, "LD_LIBRARY_PATH": str(_UNWRAPPED.parent)}
IS_SANITIZED = "PHASOR_SANITIZED" in os.environ


def is_built_with(library):
    return f"#define HAVE_{library} " in (paths.BUILD / "config.h").read_text()


def needs(library):
    return pytest.mark.skipif(not is_built_with(library), reason=f"built without {library}")


def _words(command, more):
    return [PROGRAM, *command.split(), *more]


def start(command, *more, **options):
    """`command` is split at blanks, and `more` are whole words."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    return subprocess.Popen(_words(command, more), env=ENVIRONMENT, **{**pipes, **options})


def run(command, *more, status=0, feed=b"", **options):
    """The finished process, with `out` and `err` as text."""
    with start(command, *more, **options) as process:
        process.bytes, err = process.communicate(feed, timeout=120)
    process.out, process.err = (process.bytes or b"").decode(errors="replace"), err.decode()
    assert process.returncode == status, process.err
    return process


def error(command, *more, status=1, **options):
    """The one line of a failure, which must leave the folder as it was."""
    before = snapshot()
    lines = run(command, *more, status=status, **options).err.splitlines()
    (line,) = (line for line in lines if not line.startswith("note: "))
    assert line.startswith("onnx-runner: ")
    assert snapshot() == before
    return line


def result(command, *more, **options):
    """The first output as an array."""
    return np.load(io.BytesIO(run(f"{command} -o - --output-format npy", *more, **options).bytes))


def snapshot():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def model(graph, metadata=None, rename=None, path="m.onnx"):
    """Saves a graph that is given as text. `rename` gives names that the text cannot spell."""
    proto, rename = graphs.text_model(graph, metadata), rename or {}
    for port in [*proto.graph.input, *proto.graph.output]:
        port.name = rename.get(port.name, port.name)
    for node in proto.graph.node:
        for names in (node.input, node.output):
            names[:] = [rename.get(name, name) for name in names]
    onnx.save(proto, path)


def identity(shape="[B,T]", element="float", **options):
    model(f"({element}{shape} x) => ({element}{shape} y) {{ y = Identity(x) }}", **options)


def tone(length=800, rate=8000, pitch=440):
    """Exact in 16 bits."""
    return np.round(16000 * np.sin(2 * np.pi * pitch * np.arange(length) / rate)) / 32768


def sound(samples, path="a.wav", rate=8000, **options):
    soundfile.write(path, samples, rate, **options)
    return samples


def pcm(samples):
    return np.round(samples * 32768).astype("<i2").tobytes()
