"""Edges of the tensor operators that neither ONNX's cases nor random graphs reach."""

import numpy as np
import pytest

from support import graphs, phasor

LOWEST, HIGHEST = -(2**63), 2**63 - 1
X = np.arange(24, dtype=np.float32).reshape(2, 3, 4)


@pytest.fixture(params=["constant", "run-time"])
def run(request):
    """Runs a node, with every input but the first of either kind."""

    def run_node(op, *inputs, opset=25, outputs=1, **attributes):
        constant = range(1, len(inputs)) if request.param == "constant" else ()
        options = {"opset": opset, "outputs": outputs, "constant": constant}
        results = phasor.run(*graphs.node_model(op, inputs, **options, **attributes))
        return results if outputs > 1 else results[0]

    return run_node


def same(got, want):
    np.testing.assert_array_equal(got, want, strict=True)


def ints(*values):
    return np.array(values, np.int64)


def test_slice_takes_the_extremes_of_int64(run):
    x = np.arange(5)
    for start in [LOWEST, -5, -1, 0, 3, 5, HIGHEST]:
        for end in [LOWEST, -6, -2, 0, 4, HIGHEST]:
            for step in [LOWEST + 1, -2, -1, 1, 3, HIGHEST]:
                # Unlike Python, ONNX moves a start before the first element onto it.
                want = x[max(start, -5) : end : step]
                same(run("Slice", x, [start], [end], [0], [step]), want)
    same(run("Slice", x, [-1], [LOWEST], [0], [LOWEST]), x[4:])
    same(run("Slice", x[:0], [-1], [LOWEST], [0], [-1]), x[:0])


@pytest.mark.parametrize("op", ["Slice", "Range"])
def test_a_window_that_slides_is_planned_once(op):
    x = np.arange(50)

    def inputs(start):
        bounds = [ints(start), ints(start + 4)]
        return [x, *bounds] if op == "Slice" else [*bounds, ints(1)]

    session = phasor.Session(graphs.node_model(op, inputs(0), opset=13)[0])
    sizes = set()
    for start in range(40):
        same(session.run(inputs(start))[0], x[start : start + 4])
        sizes.add(session.memory())
    assert len(sizes) == 1


@pytest.mark.parametrize(
    ("pads", "mode", "want"),
    [
        ([-1, 2], "reflect", [2, 3, 2, 3]),
        ([7, 0], "reflect", [2, 3, 2, 1, 2, 3, 2, 1, 2, 3]),
        ([-1, 3], "wrap", [2, 3, 2, 3, 2]),
        ([2, -2], "edge", [1, 1, 1]),
        ([-5, 4], "constant", [9, 9]),
        ([4, -6], "constant", [9]),
        ([-2, -1], "constant", []),
    ],
)
def test_pad_crops_first(run, pads, mode, want):
    same(run("Pad", ints(1, 2, 3), pads, 9, mode=mode), ints(*want))


@pytest.mark.parametrize(
    ("start", "limit", "delta"),
    [(LOWEST, HIGHEST, HIGHEST), (HIGHEST, LOWEST, LOWEST), (2**62, 2**62 + 3, 1), (3, 3, -1)],
)
def test_range_counts_exactly_in_int64(run, start, limit, delta):
    same(run("Range", start, limit, delta), ints(*range(start, limit, delta)))


def test_split_leaves_the_last_parts_short(run):
    parts = run("Split", np.arange(5), num_outputs=4, outputs=4)
    assert [part.tolist() for part in parts] == [[0, 1], [2, 3], [4], []]


def test_one_hot_wraps_negative_indices_from_opset_11(run):
    indices, values = ints(-4, -1, 1, 3), np.array([False, True])
    same(run("OneHot", indices, 3, values, opset=11), np.array([[9], [2], [1], [9]]) == range(3))
    same(run("OneHot", indices, 3, values, opset=9), indices[:, None] == range(3))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_sorting_puts_nan_last_and_keeps_ties_in_order(run, dtype):
    x = np.array([1, np.nan, -np.inf, 0.0, -0.0, 1, np.nan, -2], dtype)
    same(run("TopK", x, [8], largest=0, outputs=2)[1], np.argsort(x, kind="stable"))
    same(run("TopK", x, [4], outputs=2)[1], ints(1, 6, 0, 5))
    for got, want in zip(run("Unique", x, outputs=4), np.unique(x, True, True, True), strict=True):
        same(got, want)


def test_sorting_tells_large_integers_apart(run):
    for x in (np.array([2**64 - 1, 1, 2**63, 2**64 - 2], np.uint64), ints(HIGHEST, LOWEST, -1, 0)):
        same(run("TopK", x, [4], largest=0), np.sort(x))


def test_nonzero_of_a_scalar_has_no_rows(run):
    assert run("NonZero", 3.0).shape == (0, 1)
    same(run("NonZero", np.array([-0.0, 1e-45, np.nan], np.float32)), ints([1, 2]))


@pytest.mark.parametrize("shape", [(1000,), (3, 300), (4, 1, 5, 7), (300, 1)])
def test_nonzero_lists_every_place_in_order(run, shape):
    x = np.random.default_rng(0).random(shape) < 0.3
    same(run("NonZero", x), np.array(np.nonzero(x)))


def with_ties(dtype, shape, spread):
    return (np.random.default_rng(spread).integers(-spread, spread, shape) * 1.25).astype(dtype)


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "int64", "int8"])
@pytest.mark.parametrize("k", [1, 3, 30, 200, 1000])
@pytest.mark.parametrize("largest", [0, 1])
def test_top_k_takes_the_earlier_of_equal_elements(dtype, k, largest):
    x = np.stack([with_ties(dtype, 1000, spread) for spread in (3, 100)])
    x = np.concatenate([x, np.sort(x), np.sort(x)[:, ::-1]])
    model = graphs.node_model("TopK", [x, ints(k)], opset=25, outputs=2, largest=largest)
    values, places = phasor.run(*model)
    want = np.argsort(-x if largest else x, kind="stable")[:, :k]
    same(places, want)
    same(values, np.take_along_axis(x, want, 1))


@pytest.mark.parametrize("length", [8, 400])
def test_top_k_ranks_nan_highest_and_tells_denormal_numbers_apart(run, length):
    x = np.full(length, -1, np.float32)
    x[-7:] = [-0.0, 1e-45, np.nan, 0, 3e-45, np.inf, -np.nan]
    same(run("TopK", x, ints(7), outputs=2)[1] - (length - 7), ints(2, 6, 5, 4, 1, 0, 3))


@pytest.mark.parametrize("dtype", ["float32", "float64", "int64"])
@pytest.mark.parametrize(
    ("shape", "spread"), [((3000,), 5), ((3000,), 900), ((500,), 2**40), ((2, 400, 2), 2)]
)
@pytest.mark.parametrize("in_order", [0, 1])
def test_unique_agrees_with_numpy(dtype, shape, spread, in_order):
    x, axis = with_ties(dtype, shape, spread), len(shape) // 2
    model = graphs.node_model("Unique", [x], opset=25, outputs=4, axis=axis, sorted=in_order)
    got = phasor.run(*model)
    values, firsts, inverse, counts = np.unique(x, True, True, True, axis)
    order = np.arange(len(firsts)) if in_order else np.argsort(firsts)
    want = values.take(order, axis), firsts[order], np.argsort(order)[inverse], counts[order]
    for pair in zip(got, want, strict=True):
        same(*pair)


def test_scatter_nd_takes_int32_indices_and_adds_duplicates(run):
    indices, updates = np.array([[1], [-1], [0]], np.int32), np.array([1.0, 2.0, 4.0])
    same(run("ScatterND", np.ones(2), indices, updates, reduction="add"), np.array([5.0, 4.0]))
    same(run("ScatterND", np.ones(2), indices, updates), np.array([4.0, 2.0]))


def test_scatter_nd_into_a_constant_slice_uses_no_indices():
    indices = np.stack(np.meshgrid([0, 1], [1, 2], indexing="ij"), -1)
    model, feeds = graphs.node_model("ScatterND", [X, indices, -X[:, :2]], opset=18, constant=[1])
    session = phasor.Session(model)
    same(session.run(feeds)[0], np.concatenate([X[:, :1], -X[:, :2]], 1))
    assert not any("int64" in step["operands"] for step in session.steps(feeds))


def test_bit_cast_to_bool_gives_zero_or_one(run):
    got = run("BitCast", np.array([0, 2, 255], np.uint8), to=9, opset=26)
    same(got.view(np.uint8), np.array([0, 1, 1], np.uint8))


def test_the_highest_rank_works(run):
    x = np.arange(8).reshape([2, 1, 1, 1] * 3)
    same(run("Tile", x, [2, 1, 2, 1] * 3), np.tile(x, [2, 1, 2, 1] * 3))
    same(run("Transpose", x), x.T)


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "message"),
    [
        ("Reshape", [X, [5, -1]], {}, r"cannot reshape \[2,3,4\] to \[5,-1\]"),
        ("Reshape", [X, [-1, -1]], {}, r"to \[-1,-1\]"),
        ("Reshape", [X, [0, 0, 0, 0]], {}, r"to \[0,0,0,0\]"),
        ("Reshape", [X, [2**62, 4, -1]], {}, "cannot reshape"),
        ("Reshape", [X[:0], [0, -1]], {"allowzero": 1}, "cannot reshape"),
        ("Reshape", [X, [1] * 12 + [24]], {}, "rank limit of 12"),
        ("Squeeze", [X, [1]], {}, r"axis 1 of shape \[2,3,4\]"),
        ("Unsqueeze", [X, [0, -5]], {}, r"repeated in \[0,-5\]"),
        ("Unsqueeze", [X, [LOWEST]], {}, f"axis {LOWEST} is out of range for rank 4"),
        ("Flatten", [X], {"axis": 4}, "axis 4"),
        ("Transpose", [X], {"perm": [0, 1]}, r"\[0,1\]"),
        ("Transpose", [X], {"perm": [0, 1, 2**32 + 2]}, "out of range"),
        ("Expand", [X, [2, 2, 4]], {}, r"\[2,3,4\] and \[2,2,4\]"),
        ("Expand", [X, [2**47, 1, 1, 1]], {}, "limit"),
        ("ConstantOfShape", [[3, -1]], {}, "negative"),
        ("Tile", [X, [1, HIGHEST, 1]], {}, "overflows"),
        ("Tile", [X, [1, -1, 1]], {}, r"\[1,-1,1\]"),
        ("Concat", [X, X[0]], {"axis": 0}, r"\[2,3,4\] and \[3,4\]"),
        ("Pad", [X, [0, 1]], {}, r"\[0,1\], but 3 axes need 6"),
        ("Pad", [X[0, 0], [HIGHEST, 1]], {}, "overflows"),
        ("Pad", [X[0, 0], [LOWEST, 0]], {}, "remove more"),
        ("Pad", [X[0, 0, :0], [1, 0]], {"mode": "edge"}, "empty"),
        ("Slice", [X, [0], [1], [0], [0]], {}, r"steps \[0\]"),
        ("Slice", [X, [0, 0], [1]], {}, "2 starts but 1 ends"),
        ("Slice", [X, [0] * 20, [1] * 20], {}, "20 axes are too many for rank 3"),
        ("Split", [X, [HIGHEST, HIGHEST]], {"outputs": 2}, "cannot split an extent of 2"),
        ("Split", [X], {"outputs": 2, "axis": 1, "opset": 13}, "3 into 2 equal parts"),
        ("Gather", [X, [2]], {}, "index 2"),
        ("Gather", [X, [LOWEST]], {}, f"index {LOWEST}"),
        ("Gather", [X[:0], [0]], {}, "index 0"),
        ("GatherElements", [X, np.zeros((1, 4, 4), int)], {}, r"\[1,4,4\] do not fit"),
        ("GatherND", [X, [[0, 3]]], {}, "index 3"),
        ("GatherND", [X, [[0] * 4]], {}, r"\[1,4\] do not fit"),
        ("GatherND", [X, [[0]]], {"batch_dims": HIGHEST}, "do not fit"),
        ("ScatterND", [X, [[2]], X[:1]], {}, "index 2"),
        ("ScatterND", [X, [[0]], X], {}, r"need \[1,3,4\]"),
        ("ScatterND", [X[:0], [[0]], X[:1]], {}, "out of range"),
        ("ScatterElements", [X[0, 0], [-5], X[0, 0, :1]], {}, "index -5"),
        ("ReverseSequence", [X, [1, 2, 3]], {}, "length 3 is not between 0 and 2"),
        ("Compress", [X, [False, False, True]], {"axis": 0}, "index 2"),
        ("TopK", [X, [5]], {}, r"5 elements from axis 2 of shape \[2,3,4\]"),
        ("Range", [0, 5, 0], {}, "from 0 to 5 in steps of 0"),
        ("Range", [0.0, np.nan, 1.0], {}, "to nan"),
        ("Range", [LOWEST, HIGHEST, 1], {}, "cannot count"),
        ("OneHot", [[0], -1, [0, 1]], {}, "depth is -1"),
        ("DepthToSpace", [X[None]], {"blocksize": 2**32}, "overflows"),
        ("SpaceToDepth", [X[None]], {"blocksize": 2}, "height 3 and width 4"),
        ("SpaceToDepth", [X[None]], {"blocksize": 0}, "positive"),
        ("BitCast", [X], {"to": 11, "opset": 26}, "float32 and float64 differ in width"),
        ("Cast", [X], {"to": 8}, "Cast with string"),
    ],
)
def test_bad_operands_are_named(run, op, inputs, attributes, message):
    with pytest.raises(phasor.Error, match=message):
        run(op, *inputs, **attributes)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.int64, np.uint64])
def test_a_scattered_mean_of_integers_is_rounded_down_and_never_overflows(dtype):
    rng, limits = np.random.default_rng(0), np.iinfo(dtype)
    x, updates = (rng.integers(limits.min, limits.max, n, dtype, endpoint=True) for n in (20, 50))
    updates[:10], updates[10:20], indices = limits.max, limits.min, rng.integers(0, 18, 50)
    groups = [[int(x[i]), *updates[indices == i].tolist()] for i in range(20)]
    got = graphs.run_node("ScatterElements", [x, indices, updates], opset=29, reduction="mean")
    assert (got.dtype, got.tolist()) == (dtype, [sum(group) // len(group) for group in groups])


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_scattered_mean_of_floats_is_infinite_only_if_a_term_is(dtype):
    most = np.finfo(dtype).max
    x = np.array([most, -most, np.inf, 1], dtype)
    indices, updates = [[0], [1], [1], [2]], np.array([most, -most, np.inf, -np.inf], dtype)
    got = graphs.run_node("ScatterND", [x, indices, updates], opset=29, reduction="mean")
    np.testing.assert_array_equal(got, np.array([most, np.inf, np.nan, 1], dtype), strict=True)
