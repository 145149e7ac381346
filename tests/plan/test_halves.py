"""float16 and bfloat16 are float between nodes, and are rounded by a Cast or on their way out."""

import ml_dtypes
import numpy as np
import pytest
from planned import ints, model_of, noise

from support import phasor

HALVES = [np.float16, ml_dtypes.bfloat16]
X = 300 + 100 * np.abs(noise(4, 6))

# Each takes p, which is beyond float16's range, to q of the same values.
JOURNEYS = [
    "q = Identity(p)",
    "q = CastLike(p, x)",
    "t = Transpose(p) q = Transpose(t)",
    "c = Concat <axis = 0> (x, p) u, q = Split <num_outputs = 2> (c)",
    "c = Pad(p, pads, fill) q = Slice(c, first, last, first)",
    "q = Gather(p, rows)",
    "is_less = Less(x, p) q = Where(is_less, p, x)",
    "q = ScatterND(x, row_list, p)",
    'q = Resize <mode = "linear"> (p, , scales)',
    "s = SplitToSequence(p) q = ConcatFromSequence <axis = 0> (s)",
    "s = SequenceConstruct(x) t = SequenceInsert(s, p) q = SequenceAt(t, one)",
    "i = NonZero(x) n = Size(i) zero = Sub(n, n) s = Add(shape, zero) q = Reshape(p, s)",
    """q = Loop(two, , x) <body = b (int64 i, bool go, c) => (go, d) { d = Identity(p) }>""",
    """r, all = Loop(two, , x) <body = b (int64 i, bool go, c) => (go, d, e) {
           d = Identity(p) e = Identity(c) }> q = Gather(all, one)""",
    """s = SequenceConstruct(x)
       t = Loop(two, , s) <body = b (int64 i, bool go, c) => (go, d) { d = SequenceInsert(c, p) }>
       q = SequenceAt(t, one)""",
]


def constants(half):
    return {
        "fill": np.array(1, half),
        "pads": ints(0, 0, 1, 0),
        "first": ints(0),
        "last": ints(4),
        "rows": ints(0, 1, 2, 3),
        "row_list": ints(0, 1, 2, 3)[:, None],
        "scales": np.ones(2, np.float32),
        "shape": ints(4, 6),
        "one": np.int64(1),
        "two": np.int64(2),
    }


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("half", HALVES)
@pytest.mark.parametrize("journey", JOURNEYS)
def test_nothing_is_rounded_on_the_way(journey, half, optimize):
    x = X.astype(half)
    nodes = f"p = Mul(x, x) {journey} y = Sqrt(q) wide = Cast <to = 1> (q)"
    model = model_of(nodes, {"x": x}, constants(half), "y wide")
    y, wide = phasor.run(model, [x], optimize=optimize)
    assert (y.dtype, wide.dtype) == (half, np.float32)
    np.testing.assert_array_equal(y, x)
    np.testing.assert_array_equal(wide, x.astype(np.float32) ** 2)


@pytest.mark.parametrize("half", HALVES)
@pytest.mark.parametrize(
    "rounding", ["q = CastLike(w, x)", "q = CastLike(w, p)", "q = Cast <to = {code}> (w)"]
)
def test_a_cast_from_float_rounds(rounding, half):
    x = noise(50).astype(half)
    nodes = f"p = Mul(x, x) w = Cast <to = 1> (p) {rounding} y = Cast <to = 1> (q)"
    model = model_of(nodes.format(code=10 if half == np.float16 else 16), {"x": x}, {})
    np.testing.assert_array_equal(phasor.run(model, [x])[0], (x * x).astype(np.float32))


@pytest.mark.parametrize(
    "node",
    [
        "y = EyeLike(p)",
        "y = RandomUniformLike(p)",
        'y = Pad <mode = "edge"> (p, pads)',
        "y, i = TopK(p, last)",
        "y = Unique(p)",
        "v = Slice(flat, first, pair) y = OneHot(rows, two, v)",
        "v = Gather(flat, one) y = DequantizeLinear(bytes, v)",
        "v = Gather(flat, one) u = Sub(v, fill) y = Range(u, v, fill)",
        "v = Gather(flat, one) u = Add(v, fill) y = Range(fill, u, v)",
    ],
)
def test_an_unrounded_half_is_still_a_half(node):
    x = noise(4, 6).astype(np.float16)
    more = {"minus": ints(-1), "pair": ints(2), "bytes": np.ones(3, np.int8)}
    nodes = f"p = Mul(x, x) flat = Reshape(p, minus) {node}"
    (y,) = phasor.run(model_of(nodes, {"x": x}, constants(np.float16) | more), [x])
    assert y.dtype == np.float16
    assert 0 < y.size <= 30


def test_a_half_and_a_float_still_do_not_mix():
    feeds = {"x": noise(3).astype(np.float16), "f": noise(3)}
    with pytest.raises(phasor.Error, match="float32, but must be float16"):
        phasor.run(model_of("p = Mul(x, x) y = Add(p, f)", feeds, {}), feeds)


def test_halves_that_are_only_moved_are_not_converted():
    feeds = {"i": ints(5, 1, 700)}
    table = noise(1000, 8).astype(np.float16)
    session = phasor.Session(model_of("y = Gather(table, i)", feeds, {"table": table}))
    assert not any("float32" in step["operands"] for step in session.steps(feeds))
    np.testing.assert_array_equal(session.run(feeds)[0], table[feeds["i"]])
