"""Convolution, pooling and Col2Im over their attributes, opsets and types."""

import itertools

import numpy as np
import pytest

from support import graphs, peer, phasor

AUTO_PADS = [None, "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"]
RANDOM = np.random.default_rng(0)


def noise(*shape, dtype=np.float32):
    return RANDOM.standard_normal(shape).astype(dtype)


def draw_window(random, rank):
    """Attributes on which ONNX Runtime agrees with the specification."""
    taps = random.integers(1, 5, rank)
    auto_pad = AUTO_PADS[random.integers(len(AUTO_PADS))]
    explicit = auto_pad in (None, "NOTSET")
    same = not explicit and auto_pad != "VALID"
    return {
        "kernel_shape": taps.tolist(),
        "auto_pad": auto_pad,
        "strides": random.integers(1, taps + 1 if same else 4, rank).tolist(),
        "dilations": None if same else random.integers(1, 3, rank).tolist(),
        "pads": random.integers(0, np.tile(taps, 2)).tolist() if explicit else None,
    }


@pytest.mark.parametrize("op", ["Conv", "ConvTranspose"])
@pytest.mark.parametrize("seed", range(60))
def test_convolution(op, seed):
    random = np.random.default_rng(seed)
    rank, group, channels, maps = (int(n) for n in random.integers(1, 4, 4))
    window = draw_window(random, rank)
    x = noise(2, group * channels, *random.integers(7, 12, rank))
    shape = (group * maps, channels) if op == "Conv" else (group * channels, maps)
    inputs = [x, noise(*shape, *window["kernel_shape"]), noise(group * maps)][: 2 + seed % 2]
    if op == "ConvTranspose" and seed % 3 == 0:
        window["output_padding"] = random.integers(0, window["strides"]).tolist()
    if seed % 4 == 0:
        del window["kernel_shape"]
    constant = [(), (1,), (1, 2)][seed % 3]
    opset = [7, 11, 22][seed // 3 % 3]
    peer.compare_node(op, inputs, opset=opset, constant=constant, group=group, **window)


@pytest.mark.parametrize("auto_pad", ["NOTSET", "SAME_UPPER", "SAME_LOWER"])
@pytest.mark.parametrize("length", [14, 15, 16, 17])
def test_output_shape_decides_the_padding(auto_pad, length):
    peer.compare_node(
        "ConvTranspose",
        [noise(1, 2, 5), noise(2, 3, 4)],
        opset=11,
        strides=[3],
        auto_pad=auto_pad,
        output_shape=[length],
    )


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float16, 1e-3), (np.float64, 1e-13)])
def test_convolution_of_other_types(dtype, tolerance):
    x, w = noise(50, dtype=dtype), noise(7, dtype=dtype)
    for op, want in [("Conv", np.correlate), ("ConvTranspose", np.convolve)]:
        got = graphs.run_node(op, [x[None, None], w[None, None]], opset=22)
        expected = want(x.astype(np.float64), w.astype(np.float64)).astype(dtype)
        np.testing.assert_allclose(got[0, 0], expected, tolerance, tolerance, strict=True)


def test_convolution_of_empty_tensors():
    assert graphs.run_node("Conv", [noise(0, 2, 9), noise(3, 2, 4)], opset=22).shape == (0, 3, 6)
    bias = noise(3)
    for x, w in [(noise(1, 0, 3), noise(3, 0, 4)), (noise(1, 2, 0), noise(3, 2, 1))]:
        got = graphs.run_node("Conv", [x, w, bias], opset=22, pads=[1, 1])
        np.testing.assert_array_equal(got, np.tile(bias[:, None], (1, 1, 2)), strict=True)


@pytest.mark.parametrize("op", ["MaxPool", "AveragePool", "LpPool"])
@pytest.mark.parametrize("seed", range(50))
def test_pooling(op, seed):
    random = np.random.default_rng(seed)
    rank = int(random.integers(1, 4))
    attributes = draw_window(random, rank) | {"opset": 22, "ceil_mode": seed % 2}
    if seed % 5 == 0:
        attributes |= {"opset": 8, "ceil_mode": None, "dilations": None}
    attributes |= {
        "MaxPool": {"outputs": 1 + seed % 3 // 2, "storage_order": seed // 3 % 2},
        "AveragePool": {"count_include_pad": seed // 2 % 2},
        "LpPool": {"p": 1 + seed % 3},
    }[op]
    if attributes.get("count_include_pad") and attributes["ceil_mode"]:
        attributes["dilations"] = None  # There ONNX's own test contradicts ONNX Runtime.
    x = noise(2, 3, *random.integers(7, 14, rank))
    peer.compare_node(op, [x], **attributes)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.float16, np.float64])
def test_max_pool_of_other_types_picks_the_first_of_equals(dtype):
    x = RANDOM.integers(-4 if dtype != np.uint8 else 0, 2, (2, 2, 6, 7)).astype(dtype)
    peer.compare_node("MaxPool", [x], opset=12, outputs=2, kernel_shape=[2, 3], pads=[1, 1, 0, 2])


@pytest.mark.parametrize("op", ["GlobalMaxPool", "GlobalAveragePool", "GlobalLpPool"])
@pytest.mark.parametrize("shape", [(2, 3, 17), (1, 2, 4, 5), (2, 1, 3, 2, 4)])
def test_global_pooling(op, shape):
    p = len(shape) - 2 if op == "GlobalLpPool" else None
    peer.compare_node(op, [noise(*shape)], opset=11, p=p)


@pytest.mark.parametrize("size", [1, 2, 3, 4, 11])
def test_lrn(size):
    x = noise(2, 6, 5)
    padded = np.pad(x**2, [(0, 0), ((size - 1) // 2, size // 2), (0, 0)])
    energy = sum(padded[:, i : i + 6] for i in range(size))
    got = graphs.run_node("LRN", [x], opset=13, size=size, alpha=0.5, beta=0.7, bias=2.0)
    np.testing.assert_allclose(got, x / (2 + 0.5 / size * energy) ** 0.7, rtol=1e-5, strict=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.float16, np.int64, np.uint8, bool])
@pytest.mark.parametrize("seed", range(9))
def test_col2im(dtype, seed):
    random = np.random.default_rng(seed)
    rank = 1 + seed % 3
    image, block, strides = (random.integers(*r, rank) for r in [(5, 9), (1, 4), (1, 4)])
    dilations, pads = random.integers(1, 2 + seed % 2, rank), random.integers(0, 3, (2, rank))
    padded = image + pads.sum(0)
    frames = (padded - (block - 1) * dilations - 1) // strides + 1
    x = random.integers(0, 3, (2, 3, *block, *frames)).astype(dtype)
    want = np.zeros((2, 3, *padded), dtype)
    for tap in itertools.product(*map(range, block)):
        starts = np.array(tap) * dilations
        want[:, :, *map(slice, starts, starts + frames * strides, strides)] += x[:, :, *tap]
    got = graphs.run_node(
        "Col2Im",
        [x.reshape(2, 3 * block.prod(), -1), image, block],
        opset=18,
        strides=strides.tolist(),
        dilations=dilations.tolist(),
        pads=pads.ravel().tolist(),
    )
    want = want[:, :, *map(slice, pads[0], pads[0] + image)]
    np.testing.assert_array_equal(got, want, strict=True)


X, W = np.ones((1, 4, 9), np.float32), np.ones((6, 4, 3), np.float32)


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "message"),
    [
        ("Conv", [X, W[:, :3]], {}, r"\[1,4,9\] has 4 channels.*\[6,3,3\].*take 3"),
        ("Conv", [X, W[:, :1]], {"group": 4}, r"\[6,1,3\] cannot be divided into 4 groups"),
        ("Conv", [X, W], {"group": 0}, "0 groups"),
        ("Conv", [X, W, X[0, 0]], {}, r"bias is \[9\], but there are 6"),
        ("Conv", [X, W[..., None]], {}, "differ in rank"),
        ("Conv", [X[0], W[0]], {}, "spatial axis"),
        ("Conv", [X, W[..., :0]], {}, "no taps"),
        ("Conv", [X, W], {"kernel_shape": [2]}, r"kernel_shape is \[2\]"),
        ("Conv", [X, W], {"strides": [0]}, r"strides is \[0\]"),
        ("Conv", [X, W], {"pads": [1]}, "must have 2 values"),
        ("Conv", [X, W], {"pads": [2**63 - 1, 2**63 - 1]}, "pads is"),
        ("Conv", [X, W], {"dilations": [5]}, "spans 11 on axis 2"),
        ("Conv", [X, W], {"dilations": [2**48]}, "span more than"),
        ("Conv", [X, W], {"auto_pad": "SAME"}, "SAME"),
        ("ConvTranspose", [X, W], {}, "take 6"),
        ("ConvTranspose", [X, W[:4]], {"pads": [6, 6]}, "exceed the 11 outputs"),
        ("ConvTranspose", [X, W[:4]], {"strides": [2**47]}, "span more than"),
        ("ConvTranspose", [X, W[:4]], {"output_shape": [-1]}, "output_shape is"),
        ("MaxPool", [X], {}, "kernel_shape"),
        ("MaxPool", [X], {"kernel_shape": [0]}, r"kernel_shape is \[0\]"),
        ("LpPool", [X], {"kernel_shape": [2], "p": 0}, "p is 0"),
        ("LRN", [X], {"size": 0}, "size is 0"),
        ("Col2Im", [X, [9], [2]], {}, r"must be \[N, C \* 2, 8\]"),
        ("Col2Im", [X, [9], [0]], {}, "out of range"),
        ("Col2Im", [X, [3], [4]], {}, "does not fit"),
    ],
)
def test_errors_name_the_fault(op, inputs, attributes, message):
    with pytest.raises(phasor.Error, match=message):
        graphs.run_node(op, inputs, opset=22, **attributes)


@pytest.mark.parametrize(("dilation", "last"), [(1, 1), (2, 2 / 3)])
def test_what_ceil_mode_adds_counts_as_padding_only_in_a_dilated_average(dilation, last):
    """The first is PyTorch's answer, and the second that of ONNX's own test."""
    window = {"kernel_shape": [3], "strides": [2], "dilations": [dilation], "ceil_mode": 1}
    x = np.ones((1, 1, 6), np.float32)
    got = graphs.run_node("AveragePool", [x], opset=22, count_include_pad=1, **window)
    np.testing.assert_allclose(got[0, 0, [0, -1]], [1, last], rtol=1e-6)


def test_unpooling_puts_each_maximum_back():
    x = noise(2, 3, 11)
    window = {"opset": 22, "kernel_shape": [3], "strides": [3], "pads": [1, 0]}
    pooled = phasor.run(*graphs.node_model("MaxPool", [x], outputs=2, **window))
    want = np.where(np.isin(x, pooled[0]), x, 0)
    np.testing.assert_array_equal(graphs.run_node("MaxUnpool", pooled, **window), want)
    with pytest.raises(phasor.Error, match="out of range"):
        graphs.run_node("MaxUnpool", [*pooled, [2, 3, 5]], **window)
