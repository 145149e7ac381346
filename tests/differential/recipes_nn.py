"""Layers of networks, with the neighbours that a planner folds into them."""

import math

import numpy as np
from oracle import FLOATS, HALVES, NUMPY, ROUNDS, RUNTIME, SUMS
from recipes_math import rectify

from builder import FLOAT32, SIGNED, need, recipe, tame

LAYER = {"error": SUMS, "defined": tame}
# ONNX Runtime has these in float alone, and the reference is wrong or very slow on them.
BY_RUNTIME = LAYER | {"oracles": (RUNTIME,), "defined": lambda *xs: tame(*xs) and xs[0].size > 0}
NARROW = FLOAT32 * 4 + HALVES


def channels(g):
    return g.choice([1, 2, 3, 4, 5, 8, 12, 16, 20, 33])


def batch_normalize(g, x):
    need(x.ndim >= 2)
    scale, bias, mean = (g.weights([x.shape[1]], x.dtype) for _ in range(3))
    variance = g.operand(g.numpy.uniform(0.3, 2, x.shape[1]), x.dtype)
    return g.add("BatchNormalization", x, scale, bias, mean, variance, **BY_RUNTIME)


def epilogue(g, y, channel_axis):
    for _ in range(g.choice([0, 1, 1, 2, 3])):
        need(y.ndim > 0)
        kind = g.randrange(6)
        if kind == 0:
            y = batch_normalize(g, y)
        elif kind <= 2:
            axis = channel_axis if g.chance(0.8) else g.randrange(y.ndim)
            shape = [y.shape[axis]] + [1] * (y.ndim - 1 - axis % y.ndim)
            other = g.weights(shape if g.chance(0.8) else [], y.dtype)
            op = g.choice(["Add", "Add", "Mul", "Sub"] + ["Div"] * (y.dtype in FLOATS))
            y = g.add(op, *(g.sample([y, other], 2) if g.chance(0.3) else [y, other]), error=ROUNDS)
        elif kind == 3:
            y = g.add("Add", y, g.partner(y), error=ROUNDS)
        else:
            y = rectify(g, y)


def window(g, x, dilates=True):
    rank = x.ndim - 2
    kernel = [g.choice([1, 1, 2, 3, 3, 3, 5, 7][: 8 if rank < 3 else 6]) for _ in range(rank)]
    attributes = {"strides": g.maybe([g.choice([1, 1, 2, 3]) for _ in kernel])}
    if g.chance(0.15):
        return kernel, attributes | {"auto_pad": g.choice(["SAME_UPPER", "SAME_LOWER", "VALID"])}
    dilations = [g.choice([1, 1, 2, 3]) for _ in kernel] if dilates and g.chance(0.3) else None
    pads = [g.choice([0, k // 2, g.randrange(k)]) for k in kernel * 2]
    return kernel, attributes | {"dilations": dilations, "pads": g.maybe(pads)}


def fits_window(kernel, attributes):
    """ONNX Runtime rounds a negative count of windows up to one."""
    rank = len(kernel)
    pads, dilations = attributes.get("pads") or [0] * 2 * rank, attributes.get("dilations")
    spans = (np.array(kernel) - 1) * (dilations or 1) + 1 - pads[:rank] - pads[rank:]
    return lambda x, *rest: x.size > 0 and tame(x, *rest) and (x.shape[2:] >= spans).all()


def image(g, types=NARROW):
    if g.chance(0.4):
        sizes = [g.choice([g.length, g.length, 1, 4, 9, 20]) for _ in range(g.choice([1, 1, 2]))]
        dtype = g.usual_type if g.usual_type in types else types[0]
        return g.input([g.choice([1, 1, 2]), channels(g), *sizes], dtype)
    return g.pick(types, range(3, 6), lambda x: 0 < x.size < 20_000)


def grouping(g, x):
    groups = g.choice([1, 1, x.shape[1], *(n for n in (2, 4) if x.shape[1] % n == 0)])
    return groups, g.choice([1, 1, 2]) if groups > 4 else channels(g)


@recipe(8)
def convolution(g):
    x = image(g)
    if g.chance(0.3):
        pads = [g.randrange(4) * (axis >= 2 or g.chance(0.05)) for axis in [*range(x.ndim)] * 2]
        fill = g.choice([None, None, 0.0, 1.0])
        mode = g.choice([None, None, None, "edge"])
        x = g.add("Pad", x, pads=pads, value=fill, constant_value=fill, mode=mode)
    kernel, attributes = window(g, x)
    groups, each = grouping(g, x)
    shape = [groups * each, x.shape[1] // groups, *kernel]
    w = g.weights(shape, x.dtype, math.prod(shape[1:]) ** -0.5)
    options = BY_RUNTIME | attributes | {"defined": fits_window(kernel, attributes)}
    bias = g.maybe(g.weights(shape[:1], x.dtype))
    epilogue(
        g, g.add("Conv", x, w, B=bias, group=groups, kernel_shape=g.maybe(kernel), **options), 1
    )


@recipe(3)
def transposed_convolution(g):
    x = image(g)
    need(x.size < 3000)
    kernel, attributes = window(g, x)
    need("auto_pad" not in attributes)
    groups, each = grouping(g, x)
    w = g.weights([x.shape[1], each, *kernel], x.dtype, (x.shape[1] / groups) ** -0.5)
    extra = [g.randrange(stride) for stride in attributes["strides"] or []]
    attributes |= {"output_padding": g.maybe(extra), "group": groups}
    bias = g.maybe(g.weights([groups * each], x.dtype))
    epilogue(g, g.add("ConvTranspose", x, w, B=bias, **attributes, **BY_RUNTIME), 1)


@recipe(3)
def pooling(g):
    x, name = image(g), g.choice(["Max", "Max", "Average", "Average", "Lp"])
    if g.chance(0.2):
        g.add(f"Global{name}Pool", x, p=g.maybe(1), **BY_RUNTIME)
        return
    kernel, attributes = window(g, x, dilates=False)
    need(attributes.get("auto_pad") is None or not attributes["strides"])
    options = BY_RUNTIME | attributes | {"defined": fits_window(kernel, attributes)}
    options |= {"ceil_mode": g.maybe(1), "count_include_pad": g.maybe(1), "p": g.maybe(3)}
    g.add(name + "Pool", x, kernel_shape=kernel, **options)


@recipe(8)
def matrix_product(g):
    x = g.pick(FLOATS * 3 + SIGNED[:2], range(1, 5), lambda x: x.size < 10_000)
    on_left = x.ndim >= 2 and g.chance(0.25)
    depth, width = x.shape[-2 if on_left else -1], g.choice([channels(g), channels(g), 70])
    batch = [g.choice([n, 1]) for n in x.shape[:-2]] if g.chance(0.2) else []
    shape = [*batch, width, depth] if on_left else [*batch, depth, width]
    known = [y for y in g.pool if y.dtype == x.dtype and y.shape[-2:-1] == (depth,)]
    if known and not on_left and g.chance(0.5):
        other = g.choice(known)
    elif depth == g.length:
        other = g.input(shape, x.dtype)
    else:
        other = g.weights(shape if g.chance(0.9) else [depth], x.dtype, max(depth, 1) ** -0.5)
    y = g.add("MatMul", *([other, x] if on_left else [x, other]), **LAYER)
    epilogue(g, y, -2 if on_left and y.ndim > 1 else -1)


@recipe(3)
def gemm(g):
    x = g.pick(FLOATS, range(2, 5 if g.opset >= 29 else 3))
    flip_a, flip_b = g.randrange(2), g.randrange(2)
    rows, depth, width = x.shape[flip_a - 2], x.shape[-1 - flip_a], channels(g)
    w = g.weights([width, depth] if flip_b else [depth, width], x.dtype, max(depth, 1) ** -0.5)
    c = g.weights(g.choice([[], [width], [1, width], [rows, 1], [rows, width]]), x.dtype)
    factors = {"alpha": g.maybe(g.choice([0.5, -2.0])), "beta": g.maybe(g.choice([0.0, 0.25]))}
    c = c if g.opset < 11 else g.maybe(c)
    options = LAYER | factors
    if x.ndim > 2:
        fits = lambda x, *rest: x.shape[flip_a - 2] == rows and tame(x, *rest)  # noqa: E731
        options |= {"oracles": (NUMPY,), "defined": fits}
    epilogue(g, g.add("Gemm", x, w, C=c, transA=flip_a, transB=flip_b, **options), -1)


@recipe(1)
def einsum(g):
    x = g.pick(FLOATS, range(1, 5), lambda x: x.size < 3000)
    extents = dict(zip("abcd", x.shape, strict=False)) | {"z": g.randint(1, 5)}
    first, second = "abcd"[: x.ndim], "".join(g.sample(sorted(extents), g.randint(1, 2)))
    letters = sorted(set(first + second))
    result = "".join(g.sample(letters, g.randint(0, len(letters))))
    y = g.input([extents[letter] for letter in second], x.dtype)
    g.add("Einsum", x, y, equation=f"{first},{second}->{result}", **LAYER)


@recipe(3)
def softmax(g):
    x = g.pick(FLOATS, range(1, 6))
    options = LAYER if g.opset >= 13 else BY_RUNTIME
    g.add(
        g.choice(["Softmax", "Softmax", "LogSoftmax", "Hardmax"]), x, axis=g.axis(x.ndim), **options
    )


@recipe(3)
def normalization(g):
    x = g.pick(NARROW, range(2, 6), lambda x: x.size > 0)
    axis, kind = g.axis(x.ndim), g.randrange(7)
    per_channel = [g.weights([x.shape[1]], x.dtype) for _ in range(2)]
    options = BY_RUNTIME | {"epsilon": g.choice([1e-2, 0.1])}
    if kind <= 1:
        scale, bias = (g.weights(x.shape[axis:], x.dtype) for _ in range(2))
        op = g.choice(["LayerNormalization", "LayerNormalization", "RMSNormalization"])
        g.add(op, x, scale, B=g.maybe(bias), axis=axis, **options)
    elif kind == 2:
        g.add("InstanceNormalization", x, *per_channel, **options)
    elif kind == 3:
        groups = g.choice([n for n in range(1, 5) if x.shape[1] % n == 0])
        g.add("GroupNormalization", x, *per_channel, num_groups=groups, **options)
    elif kind == 4:
        g.add("LpNormalization", x, axis=axis, p=g.randint(1, 2), **BY_RUNTIME)
    elif kind == 5:
        g.add("LRN", x, size=g.choice([1, 3, 5]), alpha=0.3, **BY_RUNTIME)
    else:
        batch_normalize(g, x)


@recipe(2)
def spelled_out_layer_norm(g):
    """At times with a flaw that makes it something else."""
    x = g.pick(FLOATS, range(1, 5), lambda x: x.size > 0)
    axes = g.choice([[x.ndim - 1], [x.ndim - 1], g.axes(x.ndim)])
    centred = x
    if g.chance(0.8):
        centred = g.add("Sub", x, g.aside("ReduceMean", x, axes=axes, **LAYER), error=ROUNDS)
    squares = g.aside("Pow", centred, g.constant(2, x.dtype), error=ROUNDS)
    axes = axes if g.chance(0.85) else g.axes(x.ndim)
    variance = g.aside(g.choice(["ReduceMean"] * 5 + ["ReduceSum"]), squares, axes=axes, **LAYER)
    variance = g.aside("Add", variance, g.operand(0.01, x.dtype), error=ROUNDS)
    deviation = g.aside("Sqrt", variance, error=ROUNDS)
    y = g.add("Div", centred if g.chance(0.9) else x, deviation, error=ROUNDS)
    for op in ("Mul", "Add"):
        y = g.add(op, y, g.partner(y), error=ROUNDS) if g.chance(0.7) else y


@recipe(2)
def recurrent(g):
    x = g.pick(FLOAT32, [3], lambda x: 0 < x.size < 5000)
    op, gates = g.choice([("RNN", 1), ("GRU", 3), ("LSTM", 4)])
    direction = g.choice(["forward", "reverse", "bidirectional"])
    sides, hidden, (steps, batch, width) = 1 + (direction[0] == "b"), channels(g), x.shape

    def optional(*shape):
        return g.maybe(g.weights([sides, *shape], x.dtype, 0.5))

    g.add(
        op,
        x,
        *(g.weights([sides, gates * hidden, n], x.dtype, n**-0.5 / 2) for n in (width, hidden)),
        B=optional(2 * gates * hidden),
        sequence_lens=g.maybe(g.operand(lambda: g.numpy.integers(1, steps + 1, batch), np.int32)),
        initial_h=optional(batch, hidden),
        initial_c=optional(batch, hidden),
        P=optional(3 * hidden),
        hidden_size=hidden,
        direction=direction,
        linear_before_reset=g.maybe(1),
        outputs=g.randint(1, 2 + (op == "LSTM")),
        **BY_RUNTIME,
    )


@recipe(1)
def unpooling(g):
    x = image(g, FLOAT32)
    kernel = [g.randint(1, min(n, 3)) for n in x.shape[2:]]
    options = {"kernel_shape": kernel, "strides": kernel}
    fits = fits_window(kernel, {})
    pooled = g.add("MaxPool", x, outputs=2, oracles=(RUNTIME,), defined=fits, **options)
    g.add("MaxUnpool", *pooled, output_shape=g.aside("Shape", x), **options)


@recipe(1)
def grid_sample(g):
    """In float, since the reference has its positions in no more."""
    need(g.opset >= 16)
    sizes = [g.randint(1, 5) for _ in range(g.randint(1, 3) if g.opset >= 20 else 2)]
    x = g.input([g.randint(1, 2), g.randint(1, 2), *sizes], g.choice(NARROW))
    shape = [x.shape[0], *(g.randint(1, 3) for _ in sizes), len(sizes)]
    grid = g.operand(lambda: g.numpy.uniform(-1, 1, shape) * g.choice([1, 1.3, 5]), x.dtype)
    mode = g.choice(["linear", "nearest", "cubic"])
    padding = g.maybe(g.choice(["zeros", "border", "reflection"]))
    by_both = len(sizes) == 2 or (len(sizes) == 3 and mode != "cubic")
    need(by_both or (mode, padding) != ("cubic", "border"))  # See the ruling on it.
    g.add(
        "GridSample",
        x,
        grid,
        mode=g.maybe(mode if g.opset >= 20 or mode == "nearest" else "bi" + mode),
        padding_mode=padding,
        align_corners=g.maybe(1) if min(x.shape[2:]) > 1 else None,
        error=SUMS,
        oracles=None if by_both else (NUMPY,),
        defined=tame,
    )


@recipe(2)
def resize(g):
    x = g.pick(FLOAT32, [3, 4], lambda x: 0 < x.size < 3000)
    factors = [1, 2, 4] + [0.5, 1.5] * (g.opset >= 11)
    scales = [1.0, 1.0] + [float(g.choice(factors)) for _ in x.shape[2:]]
    options = BY_RUNTIME | {"mode": g.choice(["nearest", "linear"])}
    if g.opset < 9:
        g.add("Upsample", x, scales=scales, **options)
    elif g.opset < 11:
        g.add("Upsample" if g.opset == 9 else "Resize", x, g.operand(scales, np.float32), **options)
    else:
        mapping = g.choice(["half_pixel", "asymmetric", "pytorch_half_pixel", "align_corners"])
        # ONNX Runtime has its positions in float, and the reference is slow.
        need(x.size < 100 or (mapping != "align_corners" and 1.5 not in scales))
        operands = [g.constant([], np.float32), g.operand(scales, np.float32)]
        options["oracles"] = (NUMPY, RUNTIME) if x.size < 100 else (RUNTIME,)
        g.add("Resize", x, *operands, coordinate_transformation_mode=mapping, **options)


@recipe(2)
def quantized(g):
    x, dtype = g.pick(FLOAT32, range(1, 5)), g.choice([np.int8, np.uint8])
    scale, zero = g.operand(0.125, np.float32), g.operand(g.randrange(100), dtype)
    y = g.add("QuantizeLinear", x, scale, zero, defined=tame)
    if g.chance(0.5):
        g.add("DequantizeLinear", y, scale, zero, error=ROUNDS)
    elif y.ndim > 2 and g.chance(0.5):
        w = g.weights([channels(g), y.shape[1]] + [1] * (y.ndim - 2), np.uint8)
        g.add("ConvInteger", y, w, zero, **BY_RUNTIME)
    else:
        g.add("MatMulInteger", y, g.weights([y.shape[-1], channels(g)], dtype), zero)
