"""Layers other than convolutions and pools, in the shapes that signal models give them."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from onnx import helper

from sweep.graph import Attribute, Graph


def linear(g: Graph, m: int, k: int, n: int, dtype: str = "float32") -> None:
    g.peak_tolerance = 2e-3 if dtype == "float16" else 1e-5
    y = g.node("MatMul", g.input(m, k, dtype=dtype), g.weights(k, n, dtype=dtype))
    g.node("Add", y, g.weights(n, dtype=dtype))


def gemm(g: Graph, m: int, k: int, n: int) -> None:
    g.node("Gemm", g.input(m, k), g.weights(n, k), g.weights(n), transB=1)


def product(g: Graph, m: int, k: int, n: int, dtype: str = "float32") -> None:
    g.node("MatMul", g.input(m, k, dtype=dtype), g.input(k, n, dtype=dtype))


def attention(g: Graph, heads: int, queries: int, keys: int, size: int) -> None:
    q = g.node("Transpose", g.input(1, queries, heads, size), perm=[0, 2, 1, 3])
    k = g.node("Transpose", g.input(1, keys, heads, size), perm=[0, 2, 3, 1])
    v = g.node("Transpose", g.input(1, keys, heads, size), perm=[0, 2, 1, 3])
    scores = g.node("Mul", g.node("MatMul", q, k), g.scalar(size**-0.5))
    g.node("Transpose", g.node("MatMul", g.node("Softmax", scores), v), perm=[0, 2, 1, 3])


def recurrent(
    g: Graph, steps: int, batch: int, hidden: int, op: str, **attributes: Attribute
) -> None:
    directions = 2 if attributes.get("direction") else 1
    units = {"RNN": 1, "GRU": 3, "LSTM": 4}[op] * hidden
    w, r = (g.weights(directions, units, hidden) for _ in range(2))
    x, bias = g.input(steps, batch, hidden), g.weights(directions, 2 * units)
    state = g.input(directions, batch, hidden)
    g.node(op, x, w, r, bias, "", state, hidden_size=hidden, **attributes)


def dynamic_linear(g: Graph, m: int, k: int, n: int) -> None:
    x = g.node("DynamicQuantizeLinear", g.input(m, k))
    sums = g.node("MatMulInteger", x, g.weights(k, n, dtype="int8"), x + "''", g.constant(0, "i1"))
    scale = g.node("Mul", x + "'", g.scalar(0.01))
    g.node("Add", g.node("Mul", g.node("Cast", sums, to=1), scale), g.weights(n))


def quantized(g: Graph, op: str, x: str, w: str, fused: bool, **attributes: Attribute) -> None:
    g.peak_tolerance = 0.1  # a sum near a tie may round to the next level
    x_terms = g.scalar(0.03), g.constant(128, "uint8")
    w_terms = g.scalar(0.002), g.constant(0, "int8")
    y_terms = g.scalar(0.1), g.constant(128, "uint8")
    x = g.node("QuantizeLinear", x, *x_terms)
    if fused:
        y = g.node("QLinear" + op, x, *x_terms, w, *w_terms, *y_terms, **attributes)
    else:
        x, w = g.node("DequantizeLinear", x, *x_terms), g.node("DequantizeLinear", w, *w_terms)
        y = g.node("QuantizeLinear", g.node(op, x, w, **attributes), *y_terms)
    g.node("DequantizeLinear", y, *y_terms)


def quantized_linear(g: Graph, m: int, k: int, n: int, fused: bool) -> None:
    quantized(g, "MatMul", g.input(m, k), g.weights(k, n, dtype="int8"), fused)


def quantized_conv(g: Graph, channels: int, groups: int, *size: int, fused: bool) -> None:
    w = g.weights(channels, channels // groups, *[3] * len(size), dtype="int8")
    pads = [1, 1] * len(size)
    quantized(g, "Conv", g.input(1, channels, *size), w, fused, group=groups, pads=pads)


def unary(g: Graph, *shape: int, op: str, dtype: str = "float32", **attributes: Attribute) -> None:
    g.node(op, g.input(*shape, dtype=dtype), **attributes)


def reduction(g: Graph, *shape: int, op: str, axes: list[int]) -> None:
    g.node(op, g.input(*shape), g.constant(axes))


def layer_norm(g: Graph, rows: int, n: int) -> None:
    g.node("LayerNormalization", g.input(rows, n), g.weights(n), g.weights(n))


def spelled_layer_norm(g: Graph, rows: int, n: int) -> None:
    x, axes = g.input(1, rows, n), g.constant([-1])
    centred = g.node("Sub", x, g.node("ReduceMean", x, axes))
    variance = g.node("ReduceMean", g.node("Pow", centred, g.scalar(2)), axes)
    y = g.node("Div", centred, g.node("Sqrt", g.node("Add", variance, g.scalar(1e-5))))
    g.node("Add", g.node("Mul", y, g.weights(n)), g.weights(n))


def instance_norm(g: Graph, channels: int, n: int) -> None:
    x = g.input(1, channels, n)
    g.node("InstanceNormalization", x, g.weights(channels), g.weights(channels))


def broadcast(g: Graph, *shape: int, along: int) -> None:
    other = [1 if axis == along else extent for axis, extent in enumerate(shape)]
    g.node("Mul", g.input(*shape), g.input(*other))


def gather(g: Graph, rows: int, n: int, count: int, axis: int) -> None:
    indices = g.random.integers(0, (rows, n)[axis], count)
    g.node("Gather", g.input(rows, n), g.feed(indices), axis=axis)


def gather_elements(g: Graph, rows: int, n: int) -> None:
    g.node("GatherElements", g.input(rows, n), g.feed(g.random.integers(0, n, (rows, n))), axis=1)


def resize(g: Graph, *shape: int, mode: str, factor: float) -> None:
    g.peak_tolerance = 1e-3  # ONNX Runtime rounds coordinates to float
    scales = g.constant([1, 1] + [factor] * (len(shape) - 2), "float32")
    g.node("Resize", g.input(*shape), "", scales, mode=mode)


def masked(g: Graph, rows: int, n: int) -> None:
    g.node("Where", g.feed(g.random.random((1, n)) < 0.5), g.input(rows, n), g.scalar(-1e4))


def running_sum(g: Graph, *shape: int, axis: int) -> None:
    g.node("CumSum", g.input(*shape), g.constant(axis))


def snake(g: Graph, channels: int, n: int) -> None:
    x, alpha = g.input(1, channels, n), g.weights(1, channels, 1)
    wave = g.node("Pow", g.node("Sin", g.node("Mul", x, alpha)), g.scalar(2))
    g.node("Add", x, g.node("Mul", wave, g.weights(1, channels, 1)))


def cast(g: Graph, n: int, source: str, target: str) -> None:
    to = helper.np_dtype_to_tensor_dtype(np.dtype(target))
    g.node("Cast", g.input(n, dtype=source), to=to)


def stack(g: Graph, n: int, count: int) -> None:
    g.node("Concat", *(g.input(n, 1) for _ in range(count)), axis=1)


def masked_spectrum(g: Graph, frames: int, bins: int) -> None:
    spectrum = g.node("Transpose", g.input(frames, bins, 2), perm=[1, 0, 2])
    g.node("Mul", spectrum, g.input(bins, frames, 1))


def integers(g: Graph, n: int, op: str) -> None:
    g.node(op, g.input(n, dtype="int64"), g.constant(7))


def with_scalar(g: Graph, n: int, op: str, value: float, **attributes: Attribute) -> None:
    g.node(op, g.input(n), g.scalar(value), **attributes)


def of_fractions(g: Graph, n: int, op: str, exponent: float = 0) -> None:
    x = g.feed(g.random.uniform(0.01, 0.99, n).astype("float32"))
    g.node(op, x, *([g.scalar(exponent)] if exponent else []))


def by_channel(g: Graph, *shape: int, op: str) -> None:
    x, channels = g.input(*shape), shape[1]
    if op == "PRelu":
        g.node(op, x, g.weights(channels, *[1] * (len(shape) - 2)))
    else:
        variance = g.constant(g.random.uniform(0.5, 2, channels), "float32")
        g.node(op, x, *(g.weights(channels) for _ in range(3)), variance)


def gated(g: Graph, channels: int, n: int) -> None:
    x, axis = g.input(1, 2 * channels, n), g.constant([1])
    a, b = (
        g.node("Slice", x, g.constant([i]), g.constant([i + channels]), axis) for i in (0, channels)
    )
    g.node("Mul", g.node("Tanh", a), g.node("Sigmoid", b))


def padded(g: Graph, *shape: int, mode: str) -> None:
    g.node("Pad", g.input(*shape), g.constant(([0] * (len(shape) - 1) + [3]) * 2), mode=mode)


def every(g: Graph, rows: int, n: int, step: int) -> None:
    bounds = ([0], [n]) if step > 0 else ([-1], [-n - 1])
    g.node("Slice", g.input(rows, n), *map(g.constant, (*bounds, [1], [step])))


def top(g: Graph, rows: int, n: int, k: int) -> None:
    g.node("TopK", g.input(rows, n), g.constant([k]))


def distinct(g: Graph, n: int, kinds: int) -> None:
    g.node("Unique", g.feed(g.random.integers(0, kinds, n)))


def places(g: Graph, *shape: int) -> None:
    g.node("NonZero", g.node("Greater", g.input(*shape), g.scalar(1)))


def scatter(g: Graph, rows: int, n: int, count: int) -> None:
    indices = g.feed(g.random.integers(0, n, (rows, count)))
    x, updates = g.input(rows, n), g.input(rows, count)
    g.node("ScatterElements", x, indices, updates, axis=1, reduction="add")


def beams(g: Graph, bins: int, frames: int, microphones: int) -> None:
    x, w = g.input(bins, frames, microphones), g.input(bins, microphones)
    g.node("Einsum", x, w, equation="ftm,fm->ft")


Builder = Callable[..., None]
ROWS_AND_COLUMNS = "8x64x500 1000x257x2"

# A name, a builder, and the sizes to give it.
LAYERS: list[tuple[str, Builder, str]] = [
    ("linear", linear, "1x512x512 1x1024x2048 4x512x512 16x256x1024 100x80x20 1000x64x1"),
    ("linear", linear, "257x32x48 200x384x1536 200x1536x384"),
    ("gemm", gemm, "1x1024x1024 14x640x2048 63x640x2048 50x1024x2048 300x640x2048"),
    ("linear-f16", partial(linear, dtype="float16"), "1x512x512 100x256x256"),
    ("product", product, "1x512x512 512x512x1 64x64x64 8x4096x8 256x256x256 512x512x512"),
    ("product-f64", partial(product, dtype="float64"), "256x256x256"),
    ("attention", attention, "4x16x16x8 8x1x300x64 4x100x100x36 6x300x300x64 6x1500x1500x64"),
    ("lstm", partial(recurrent, op="LSTM"), "1x1x512 100x1x64 50x1x256 20x16x128 1x257x32"),
    ("bilstm", partial(recurrent, op="LSTM", direction="bidirectional"), "50x1x256 32x33x16"),
    ("gru", partial(recurrent, op="GRU", linear_before_reset=1), "100x1x128 10x32x256 1x65x24"),
    ("gru-reset-first", partial(recurrent, op="GRU"), "100x1x96 20x16x128"),
    ("rnn", partial(recurrent, op="RNN"), "20x16x128"),
    ("dynamic", dynamic_linear, "1x512x512 16x256x1024 200x384x1536"),
    ("qlinear", partial(quantized_linear, fused=True), "1x512x512 200x384x384"),
    ("qdq", partial(quantized_linear, fused=False), "1x512x512 200x384x384"),
    ("qlinear-conv", partial(quantized_conv, fused=True), "128x1x300 32x1x40x50 64x64x25x20"),
    ("qdq-conv", partial(quantized_conv, fused=False), "128x1x300 32x1x40x50 64x64x25x20"),
    ("softmax", partial(unary, op="Softmax"), "1000x3 1000x32 100x1000"),
    ("softmax-0", partial(unary, op="Softmax", axis=0), "2x20000 200x300 256x1024"),
    ("log-softmax", partial(unary, op="LogSoftmax"), "100x1025"),
    ("layer-norm", layer_norm, "1000x20 200x384"),
    ("spelled-norm", spelled_layer_norm, "1000x20 200x384"),
    ("instance-norm", instance_norm, "128x1000"),
    ("transpose", partial(unary, op="Transpose", perm=[0, 2, 1]), "1x512x512 8x257x3 100x5x7"),
    ("transpose-f16", partial(unary, op="Transpose", dtype="float16"), "300x400"),
    ("transpose-u8", partial(unary, op="Transpose", dtype="uint8"), "300x400"),
    *[(f"broadcast-{a}", partial(broadcast, along=a), ROWS_AND_COLUMNS) for a in range(3)],
    *[
        (f"sum-{a}", partial(reduction, op="ReduceSum", axes=[a]), ROWS_AND_COLUMNS)
        for a in range(3)
    ],
    ("max-2", partial(reduction, op="ReduceMax", axes=[2]), "8x64x500"),
    ("l2-1", partial(reduction, op="ReduceL2", axes=[1]), "8x64x500"),
    *[(f"argmax-{a}", partial(unary, op="ArgMax", axis=a), "200x1025") for a in range(2)],
    *[(f"cumsum-{a}", partial(running_sum, axis=a), "200x500 10000x9") for a in range(2)],
    *[(f"gather-{a}", partial(gather, axis=a), "500x256x300") for a in range(2)],
    ("gather-elements", gather_elements, "200x300"),
    ("nearest", partial(resize, mode="nearest", factor=2), "1x128x500 1x16x40x50"),
    ("nearest-odd", partial(resize, mode="nearest", factor=1.5), "1x128x500"),
    ("resize", partial(resize, mode="linear", factor=2), "1x128x500 1x16x40x50"),
    ("resize-odd", partial(resize, mode="linear", factor=0.75), "1x128x500 1x16x40x50"),
    ("where", masked, "300x300"),
    ("masked-spectrum", masked_spectrum, "300x257"),
    ("stack", stack, "30000x2 20000x3"),
    ("shuffle", partial(unary, op="Transpose", perm=[0, 2, 1]), "32x2x1000 16x4x1000 16x1000x4"),
    *[(f"int64-{op}", partial(integers, op=op), "50000") for op in ["Add", "Div", "Less"]],
    *[
        (f"cast-{a}-{b}", partial(cast, source=a, target=b), "50000")
        for other in ["int16", "int64", "float16", "float64"]
        for a, b in [("float32", other), (other, "float32")]
    ],
    ("snake", snake, "64x1000"),
    *[
        (op.lower(), partial(unary, op=op), "50000")
        for op in ["Sigmoid", "Tanh", "Exp", "Erf", "Gelu", "Elu", "Mish", "HardSwish", "Round"]
    ],
    *[(op.lower(), partial(unary, op=op), "50000") for op in ["Softplus", "Sin", "Atan", "Sinh"]],
    *[(op.lower(), partial(of_fractions, op=op), "50000") for op in ["Log", "Sqrt", "Acos", "Tan"]],
    ("compress-power", partial(of_fractions, op="Pow", exponent=0.3), "50000"),
    ("wrap", partial(with_scalar, op="Mod", value=0.7, fmod=1), "50000"),
    ("batch-norm", partial(by_channel, op="BatchNormalization"), "1x64x1000 1x32x100x5"),
    ("prelu", partial(by_channel, op="PRelu"), "1x64x1000 1x32x100x5"),
    ("gated", gated, "64x500"),
    ("pad", partial(padded, mode="constant"), "64x1000 5000x8"),
    ("reflect", partial(padded, mode="reflect"), "64x1000 5000x8"),
    ("every", every, "64x2000x2 8x16000x5"),
    ("reversed", partial(every, step=-1), "64x2000"),
    ("top", top, "1x32000x5 200x360x3 64x1000x500 1x20000x20000"),
    ("distinct", distinct, "20000x10 20000x5000"),
    ("nonzero", places, "100000 200x257"),
    ("scatter", scatter, "100x1000x300"),
    ("beams", beams, "257x100x4"),
]


def graphs() -> Iterator[tuple[str, Graph]]:
    for name, build, sizes in LAYERS:
        for size in sizes.split():
            build(graph := Graph(), *map(int, size.split("x")))
            yield f"{name}-{size}", graph
