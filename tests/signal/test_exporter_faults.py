"""The irfft that onnxscript wrote before 0.6 runs as written, with a warning."""

import numpy as np
import pytest
from numerics import assert_close, noise, to_complex
from onnx import parser

from support import phasor

INVERSE = "t = DFT <axis = 1, inverse = 1> (x, n)"
REAL_PART = "r = Slice(t, zero, one, last) y = Squeeze(r, last)"


def session_of(nodes, bins=9):
    text = f"""<ir_version: 9, opset_import: ["": 18]>
        g (float[2, {bins}, 2] x) => (float[?, ?] y)
        <int64 n = {{16}}, int64 first = {{0}}, float four = {{4}},
         int64[1] zero = {{0}}, int64[1] one = {{1}}, int64[1] last = {{-1}}>
        {{ {nodes} }}"""
    return phasor.Session(parser.parse_model(text))


@pytest.mark.parametrize(
    ("nodes", "scale"),
    [
        (f"{INVERSE} {REAL_PART}", 1),
        (f"{INVERSE} u = Mul(t, four) y = Gather <axis = -1> (u, first)", 4),
    ],
)
def test_a_zero_filled_half_spectrum_gets_a_warning(nodes, scale):
    session, x = session_of(nodes), noise(2, 9, 2)
    (warning,) = session.warnings
    assert "DFT 't'" in warning
    assert "onnxscript before 0.6" in warning
    assert_close(session.run([x])[0], scale * np.fft.ifft(to_complex(x), 16).real)


@pytest.mark.parametrize(
    ("nodes", "bins"),
    [
        (f"{INVERSE} {REAL_PART}", 16),
        (f"t = DFT <axis = 1, inverse = 1> (x) {REAL_PART}", 9),
        (f"t = DFT <axis = 1, inverse = 1, onesided = 1> (x, n) {REAL_PART}", 9),
        (f"t = DFT <axis = 1> (x, n) {REAL_PART}", 9),
        (f"{INVERSE} y = Gather <axis = 0> (t, first)", 9),
    ],
)
def test_sound_graphs_get_none(nodes, bins):
    assert session_of(nodes, bins).warnings == []
