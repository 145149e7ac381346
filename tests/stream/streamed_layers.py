"""Layers on [batch, 4, time] that a stream must take, as exporters write them."""

import numpy as np
from onnx import TensorProto

from support import timed_graphs as any_length
from support.timed_graphs import CHANNELS, LAST

LAYERS = [
    any_length.wide_block,
    any_length.pool,
    any_length.padding,
    any_length.running_mean,
    any_length.recurrence,
    any_length.unfolded,
    any_length.overlap_added,
    any_length.spectrogram,
]


def layer(function):
    LAYERS.append(function)
    return function


@layer
def convolution(g, x):
    taps, groups = g.choice([1, 2, 3, 5, 7, 70]), g.choice([1, 1, 2, 4])
    stride, dilation = g.choice([1, 1, 2, 3, 4]), g.choice([1, 1, 2, 9])
    padding = {"pads": [g.randrange(taps * dilation + 1), g.randrange(taps * dilation + 1)]}
    if stride == 1 and g.random() < 0.3:
        padding = {"auto_pad": g.choice(["SAME_UPPER", "SAME_LOWER"])}
    w, bias = g.weights(CHANNELS, CHANNELS // groups, taps), g.weights(CHANNELS)
    return g("Conv", x, w, bias, group=groups, strides=[stride], dilations=[dilation], **padding)


@layer
def long_filter(g, x):
    taps, groups = g.choice([700, 1500, 5000]), g.choice([1, 4, 4])
    w = g.weights(CHANNELS, CHANNELS // groups, taps)
    before = g.choice([taps - 1, taps // 2])
    return g("Conv", x, w, g.weights(CHANNELS), group=groups, pads=[before, taps - 1 - before])


@layer
def transposed_convolution(g, x):
    taps, stride, dilation = g.randint(1, 9), g.randint(1, 4), g.choice([1, 1, 2])
    attributes = {"strides": [stride], "dilations": [dilation]}
    attributes["pads"] = [g.randrange(taps) // 2, g.randrange(taps) // 2]
    attributes["output_padding"] = [g.randrange(stride)]
    w = g.weights(CHANNELS, CHANNELS, taps)
    return g("ConvTranspose", x, w, g.weights(CHANNELS), **attributes)


@layer
def plane(g, x):
    """Two spatial axes, with time as either."""
    order = g.choice([[0, 1, 2, 3], [0, 1, 3, 2]])
    image = g("Transpose", g("Unsqueeze", x, [1]), perm=order)

    def each(across, along):
        return [(across, along)[axis - 2] for axis in order[2:]]

    taps, stride = g.randint(1, 4), g.randint(1, 2)
    pads = each(1, g.randrange(taps)) + each(1, g.randrange(taps))
    w = g.weights(3, 1, *each(3, taps))
    image = g("Elu", g("Conv", image, w, g.weights(3), pads=pads, strides=each(2, stride)))
    pooling = {"kernel_shape": each(2, 3), "pads": each(0, 1) + each(1, g.randrange(3))}
    if g.random() < 0.5:
        image = g("AveragePool", image, count_include_pad=g.randrange(2), **pooling)
    else:
        image = g("MaxPool", image, **pooling)
    w = g.weights(3, 1, *each(2, g.randint(1, 4)))
    image = g("ConvTranspose", image, w, strides=each(2, stride))
    return g("Squeeze", g("Transpose", image, perm=order), [1])


@layer
def shifted(g, x):
    return g.cut(x, g.choice([0, 1, 5]), g.choice([LAST, -1, -4]), g.choice([1, 1, 2, 3]))


@layer
def pre_emphasis(g, x):
    rest = g("Sub", g.cut(x, 1, LAST), g("Mul", g.cut(x, 0, -1), 0.9))
    return g("Concat", g.cut(x, 0, 1), rest, axis=2)


@layer
def assigned(g, x):
    """As PyTorch exports y[..., 2:] = f(x[..., :-2])."""
    x = g("Transpose", x, perm=[2, 0, 1])
    at = g("Unsqueeze", g("Range", 2, g.scalar(g.dim(x, 0)), 1), [1])
    y = g("ScatterND", x, at, g("Tanh", g("Slice", x, [0], [-2], [0])))
    return g("Transpose", y, perm=[1, 2, 0])


@layer
def mirrored_by_hand(g, x):
    return g("Concat", g.cut(x, 2, -LAST, -1), x, g.cut(x, -1, -5, -1), axis=2)


@layer
def less_the_start(g, x):
    return g("Sub", x, g("ReduceMean", g.cut(x, 0, g.randint(1, 4)), [2]))


@layer
def folded_time(g, x):
    size, length = g.randint(2, 5), g.dim(x)
    lack = g("Mod", g("Neg", length), [size])
    if g.random() < 0.3:
        zeros = g("ConstantOfShape", g.list(g.dim(x, 0), CHANNELS, g("Add", lack, [2 * size])))
        whole = g("Concat", x, zeros, axis=2)
    else:
        whole = g.pad(x, 0, lack, g.choice(["constant", "edge", "reflect"]))
    frames = g("Reshape", whole, g.list(g.dim(x, 0), CHANNELS, -1, size))
    if g.random() < 0.5:
        return g("ReduceMax", frames, [3], keepdims=0)
    return g.cut(g("Reshape", g("MatMul", frames, g.weights(size, size)), [0, 0, -1]), 0, length)


@layer
def subpixels(g, x):
    wide = g("Conv", x, g.weights(3 * CHANNELS, CHANNELS, 1))
    parts = g("Transpose", g("Reshape", wide, [0, CHANNELS, 3, -1]), perm=[0, 1, 3, 2])
    return g("Reshape", parts, [0, 0, -1])


@layer
def resized(g, x):
    factor, mode = g.choice([2, 3, 1.5, 0.5, 0.75]), g.choice(["nearest", "linear", "cubic"])
    places = g.choice(["half_pixel", "asymmetric", *["pytorch_half_pixel"] * (factor >= 2)])
    attributes = {"mode": mode, "coordinate_transformation_mode": places}
    if g.random() < 0.5:
        return g("Resize", x, "", [1.0, 1.0, factor], **attributes)
    y = g("Resize", g("Transpose", x, perm=[0, 2, 1]), "", [1.0, factor, 1.0], **attributes)
    return g("Transpose", y, perm=[0, 2, 1])


@layer
def u_net(g, x):
    stride = g.randint(2, 3)
    low = g("Conv", x, g.weights(CHANNELS, CHANNELS, 3), strides=[stride], pads=[1, 1])
    low = g.choice([any_length.recurrence, any_length.wide_block, across_channels])(g, low)
    if g.random() < 0.5:
        high = g("Resize", low, "", [1.0, 1.0, stride], mode=g.choice(["nearest", "linear"]))
    else:
        high = g("ConvTranspose", low, g.weights(CHANNELS, CHANNELS, 4), strides=[stride])
    both = g("Concat", x, g.cut(high, 0, g.dim(x)), axis=1)
    return g("Conv", both, g.weights(CHANNELS, 2 * CHANNELS, 1))


@layer
def across_channels(g, x):
    if g.random() < 0.5:
        return g(g.choice(["Softmax", "LogSoftmax"]), x, axis=1)
    y = g("LayerNormalization", g("Transpose", x, perm=[0, 2, 1]), g.weights(CHANNELS), epsilon=0.1)
    return g("Transpose", y, perm=[0, 2, 1])


@layer
def cell_across_channels(g, x):
    """Time is part of the cell's batch, so it may run both ways."""
    rows = g("Reshape", g("Transpose", x, perm=[1, 0, 2]), [CHANNELS, -1, 1])
    y = g(
        "GRU",
        rows,
        g.weights(2, 9, 1),
        g.weights(2, 9, 3),
        hidden_size=3,
        direction="bidirectional",
    )
    y = g("Reshape", g("ReduceSum", y, [1, 3]), g.list(CHANNELS, g.dim(x, 0), g.dim(x)))
    return g("Transpose", y, perm=[1, 0, 2])


@layer
def memory_cell(g, x):
    w, r = (g.weights(1, 4 * CHANNELS, CHANNELS) for _ in range(2))
    first = g("Expand", g.weights(1, 1, CHANNELS), g.list(1, g.dim(x, 0), CHANNELS))
    lengths = g("Cast", g("Expand", g.dim(x), g.dim(x, 0)), to=TensorProto.INT32)
    inputs = [w, r, g.weights(1, 8 * CHANNELS), g.choice(["", lengths]), first, first]
    y = g("LSTM", g("Transpose", x, perm=[2, 0, 1]), *inputs, hidden_size=CHANNELS)
    return g("Transpose", g("Squeeze", y, [1]), perm=[1, 2, 0])


@layer
def median_filter(g, x):
    count = g("Sub", g.dim(x), [4])
    frames = g("Gather", x, any_length.frame_indices(g, count, 1, 5), axis=2)
    return g("Gather", g("TopK", frames, [3], outputs=2)[0], 2, axis=3)


@layer
def positions(g, x):
    steps = g.real(g("Range", 0, g.scalar(g.dim(x)), 1))
    return g("Add", x, g("Sin", g("Mul", steps, g.weights(CHANNELS, 1))))


@layer
def local_attention(g, x):
    before, after = g.randint(0, 9), g.choice([0, 0, 2])
    keys = g("Range", 0, g.scalar(g.dim(x)), 1)
    queries = g("Unsqueeze", keys, [1])
    rows = g("Transpose", x, perm=[0, 2, 1])
    scores = g("Tanh", g("MatMul", g("MatMul", rows, g.weights(CHANNELS, CHANNELS)), x))
    kind = g.randrange(3)
    if kind == 0:
        ones = g("Expand", 1.0, g.list(g.dim(x), g.dim(x)))
        seen = g("Trilu", g("Trilu", ones, -before), after, upper=0)
        scores = g("Add", scores, g("Mul", g("Sub", 1.0, seen), -10000.0))
    else:
        if kind == 2:
            keys, queries, before = g("Div", keys, 3), g("Div", queries, 3), before // 3
        distance = g("Sub", queries, keys)
        seen = g("And", g("LessOrEqual", distance, before), g("GreaterOrEqual", distance, -after))
        scores = g("Where", seen, scores, g.choice([-np.inf, -1e9]))
    return g("Transpose", g("MatMul", g("Softmax", scores), rows), perm=[0, 2, 1])
