"""Denormal numbers are flushed, but not where a reader would tell them from zero."""

import numpy as np
import pytest
from planned import ints, model_of

from support import phasor

TINY = np.float32(1e-40)
CONSTANTS = {
    "tiny": TINY,
    "zero": np.float32(0),
    "one": np.float32(1),
    "huge": np.float32(1e38),
    "tenth": np.float32(0.1),
    "decay": np.float32(0.9),
    "floor": np.float32(1e-8),
    "ones": np.ones((64, 2), np.float32),
    "row": ints(1, -1),
}
WIDE = float(TINY)


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize(
    ("nodes", "x", "want"),
    [
        ("t = Add(x, tiny) y = Log(t)", 0, np.log(WIDE)),
        ("t = Max(x, tiny) y = Log(t)", 0, np.log(WIDE)),
        ("e = Mul(tiny, one) t = Add(x, e) y = Log(t)", 0, np.log(WIDE)),
        ("t = Add(x, tiny) y = Div(x, t)", 0, 0),
        ("y = Log(x)", TINY, np.log(WIDE)),
        ("p = Mul(x, x) y = Log(p)", 1e-20, np.log(1e-40)),
        ("p = Mul(x, x) s = Sqrt(p) y = Div(x, s)", 1e-20, 1),
        ("p = Mul(x, x) r = Reshape(p, row) s = MatMul(r, ones) y = Log(s)", 1e-20, np.log(64e-40)),
        ("e = Exp(x) y = Log(e)", -90, -90),
        ("y = Pow(x, tenth)", TINY, WIDE**0.1),
        ("y = Mul(x, huge)", TINY, WIDE * 1e38),
        ("y = Greater(x, zero)", TINY, 1),
        ("y = Sign(x)", TINY, 1),
        ("i = NonZero(x) y = Size(i)", TINY, 64),
        (
            "p = Mul(x, x) n = Neg(x) i = NonZero(n) g = Gather(p, i) y = Log(g)",
            1e-20,
            np.log(1e-40),
        ),
    ],
)
def test_they_are_kept_where_they_decide_a_result(nodes, x, want, optimize, isa):
    feeds = {"x": np.full(64, x, np.float32)}
    session = phasor.Session(model_of(nodes, feeds, CONSTANTS), optimize=optimize, isa=isa)
    for _ in range(2):
        np.testing.assert_allclose(session.run(feeds)[0], want, rtol=1e-4)


@pytest.mark.parametrize(
    "reader",
    [
        "z = Tanh(y)",
        "t = Add(y, floor) z = Log(t)",
        "t = Add(y, floor) s = Sqrt(t) z = Div(y, s)",
        "z = Greater(y, x)",
    ],
)
def test_decaying_state_reaches_zero(reader):
    state = np.full(64, 2e-38, np.float32)
    model = model_of(f"y = Mul(x, decay) {reader}", {"x": state}, CONSTANTS, "y z")
    session = phasor.Session(model, provider="cpu")
    for _ in range(8):
        state, _ = session.run([state])
    assert not state.any()
