"""Whole files: good ones by every route, and damaged or foreign ones."""

import gzip
import os
import random
import threading

import numpy as np
import pytest
from onnx import numpy_helper

from support import capped, paths, phasor
from support.texts import floats, parse, refusal, results
from support.wire import field

MODEL = parse("(float[2] x) => (float[2] y) <float[2] w = {3, 4}> { y = Add(x, w) }")
BYTES = MODEL.SerializeToString()


def test_a_file_and_its_bytes_load_alike(tmp_path):
    (tmp_path / "m.onnx").write_bytes(BYTES)
    assert (
        results(tmp_path / "m.onnx", [floats(1, 2)]) == results(BYTES, [floats(1, 2)]) == [[4, 6]]
    )


def many_weights():
    """They and their names straddle the reader's window in every way."""
    rng = np.random.default_rng(0)
    weights = [rng.integers(0, 255, size, np.uint8) for size in [*range(1, 9000, 97), 70_000]]
    names = [f"w{i}" + "_" * (i * 61) for i in range(len(weights))]
    model = parse(f"() => (uint8[] y) {{ y = Concat<axis=0>({','.join(names)}) }}")
    model.graph.initializer.extend(map(numpy_helper.from_array, weights, names))
    return model.SerializeToString(), np.concatenate(weights)


def test_a_long_file_is_read_exactly(tmp_path):
    data, want = many_weights()
    (tmp_path / "m.onnx").write_bytes(data)
    np.testing.assert_array_equal(phasor.run(tmp_path / "m.onnx")[0], want)


def test_a_model_may_come_through_a_pipe(tmp_path):
    data, want = many_weights()
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[data], daemon=True).start()
    np.testing.assert_array_equal(phasor.run(pipe)[0], want)


def test_fields_of_a_later_format_are_skipped():
    later = field(99, b"anything") + field(100, 7) + b"\xad\x06" + bytes(4) + b"\xb1\x06" + bytes(8)
    assert results(BYTES + later, [floats(1, 2)]) == [[4, 6]]


def test_fields_may_come_in_any_order():
    parts = [field(8, MODEL.opset_import[0].SerializeToString())]
    parts += [field(7, MODEL.graph.SerializeToString()), field(1, 8)]
    assert results(b"".join(parts), [floats(1, 2)]) == [[4, 6]]


def test_every_truncation_is_refused_as_one():
    model = parse("(float[2] x) => (float[2] y) <float[2] w = {3, 4}> { y = Add(x, w) }")
    del model.opset_import[1]
    data = model.SerializeToString()
    for size in range(2, len(data)):
        assert "truncated" in refusal(data[:size], phasor.INVALID_MODEL), size


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not an ONNX model: it is empty"),
        (b"hello, world\n", "not an ONNX model"),
        (bytes(100), "not an ONNX model"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n", "Git LFS pointer"),
        (b"PK\3\4" + bytes(60), "zip archive"),
        (gzip.compress(BYTES), "gzip"),
        (b"RIFF\x24\0\0\0WAVEfmt " + bytes(28), "sound file"),
        (b"<!DOCTYPE html><html><body>404</body></html>", "web page"),
        (b"\x14\0\0\0ORTM" + bytes(40), "ONNX Runtime's own format"),
        (b"\x1c\0\0\0TFL3" + bytes(40), "TensorFlow Lite"),
        (numpy_helper.from_array(floats(1, 2), "x").SerializeToString(), "not an ONNX model"),
        (field(1, 8) + field(7, field(1, 5)), "damaged: a field has the wrong encoding"),
        (BYTES + b"\x08" + b"\xff" * 11, "damaged: a number is too long"),
        (BYTES + BYTES, "damaged: a field occurs twice"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_a_model_is_named(content, message):
    assert message in refusal(content, phasor.INVALID_MODEL)


def test_noise_is_refused():
    rng = random.Random(0)
    for size in range(1, 300):
        assert refusal(rng.randbytes(size), phasor.INVALID_MODEL)


def test_any_one_damaged_byte_gives_a_model_or_a_status():
    data = (paths.ROOT / "tests/fuzz/cases/load/ok-functions.onnx").read_bytes()
    refused = 0
    for at in range(len(data)):
        for flipped in (0x01, 0x80):
            try:
                phasor.Session(data[:at] + bytes([data[at] ^ flipped]) + data[at + 1 :])
            except phasor.Error:
                refused += 1
            except UnicodeDecodeError:  # It loaded, with a name that Python cannot take.
                pass
    assert refused > len(data)


def test_paths_that_hold_no_model(tmp_path):
    assert "No such file" in refusal(tmp_path / "absent.onnx", phasor.IO_ERROR)
    assert "is a folder" in refusal(tmp_path, phasor.IO_ERROR)
    assert "is a device" in refusal(os.devnull, phasor.IO_ERROR)


@pytest.mark.parametrize("content", [b"", b"text", BYTES[:30]], ids=["empty", "text", "truncated"])
def test_the_runner_says_it_in_one_line_and_keeps_the_output_file(tmp_path, content):
    (tmp_path / "bad.onnx").write_bytes(content)
    (tmp_path / "y.npy").write_bytes(b"precious")
    assert "bad.onnx" in capped.refusal("run", tmp_path / "bad.onnx", "-o", tmp_path / "y.npy")
    assert (tmp_path / "y.npy").read_bytes() == b"precious"
