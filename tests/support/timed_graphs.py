"""Random graphs that hold for any length: chains of layers on [batch, 4, time], as exporters write
them, with their shape arithmetic."""

import random

import numpy as np
from onnx import TensorProto, helper, numpy_helper

CHANNELS = 4
LAST = np.iinfo(np.int64).max
LAYERS = []


def layer(function):
    LAYERS.append(function)
    return function


class Graph(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.numpy = np.random.default_rng(seed)
        self.nodes, self.constants, self.count = [], [], 0

    def name(self):
        self.count += 1
        return f"v{self.count}"

    def constant(self, value):
        name = self.name()
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def weights(self, *shape):
        scale = 1 / np.sqrt(np.prod(shape[1:]))
        return self.constant((scale * self.numpy.standard_normal(shape)).astype(np.float32))

    def __call__(self, op, *inputs, outputs=1, **attributes):
        """Numbers and lists among the inputs become constants: int64, or float32 if real."""

        def named(x):
            if isinstance(x, str):
                return x
            x = np.asarray(x)
            return self.constant(x.astype(np.float32) if x.dtype == np.float64 else x)

        names = [self.name() for _ in range(outputs)]
        self.nodes.append(helper.make_node(op, list(map(named, inputs)), names, **attributes))
        return names[0] if outputs == 1 else names

    def dim(self, x, axis=2):
        """As a list of one."""
        if self.random() < 0.5:
            return self("Shape", x, start=axis, end=axis + 1)
        return self("Unsqueeze", self("Gather", self("Shape", x), axis), [0])

    def scalar(self, x):
        return self("Squeeze", x, [0])

    def list(self, *parts):
        return self("Concat", *(p if isinstance(p, str) else [p] for p in parts), axis=0)

    def real(self, x):
        return self("Cast", x, to=TensorProto.FLOAT)

    def cut(self, x, start, end, step=1):
        start, end = (p if isinstance(p, str) else [p] for p in (start, end))
        return self("Slice", x, start, end, [2], [step])

    def pad(self, x, before, after, mode="constant"):
        return self("Pad", x, self.list(0, 0, before, 0, 0, after), mode=mode)


def window(g, taps):
    attributes = {"strides": [g.choice([1, 1, 2, 3, 4])]}
    if g.random() < 0.3:
        return attributes | {"auto_pad": g.choice(["SAME_UPPER", "SAME_LOWER"])}
    return attributes | {"pads": [g.randrange(taps), g.randrange(taps)]}


@layer
def convolution(g, x):
    taps, groups = g.choice([1, 2, 3, 3, 5, 7, 70]), g.choice([1, 1, 2, 4])
    attributes = window(g, taps)
    if "pads" in attributes:
        attributes["dilations"] = [g.choice([1, 1, 2])]
    w = g.weights(CHANNELS, CHANNELS // groups, taps)
    return g("Conv", x, w, g.weights(CHANNELS), group=groups, **attributes)


@layer
def wide_block(g, x):
    hidden = g("Relu", g("Conv", x, g.weights(48, CHANNELS, 3), pads=[1, 1]))
    hidden = g("Add", hidden, g("Conv", g("LeakyRelu", hidden), g.weights(48, 48, 3), pads=[2, 0]))
    return g("Conv", hidden, g.weights(CHANNELS, 48, 1))


@layer
def transposed_convolution(g, x):
    taps = g.randint(1, 5)
    w, pads = g.weights(CHANNELS, CHANNELS, taps), [g.randrange(taps) // 2, g.randrange(taps) // 2]
    return g("ConvTranspose", x, w, strides=[g.randint(1, 3)], pads=pads)


@layer
def pool(g, x):
    taps = g.randint(1, 4)
    attributes = {"strides": [g.randint(1, taps)], "pads": [g.randrange(taps), g.randrange(taps)]}
    op = g.choice(["MaxPool", "AveragePool"])
    return g(op, x, kernel_shape=[taps], ceil_mode=g.randrange(2), **attributes)


@layer
def padding(g, x):
    mode = g.choice(["constant", "constant", "reflect", "edge"])
    least = -2 if mode == "constant" else 0
    return g.pad(x, g.randint(least, 4), g.randint(least, 4), mode)


@layer
def slicing(g, x):
    step = g.choice([1, 1, 2, 3, -1, -2])
    ends = [g.choice([0, 1, 5, -3, -40]), g.choice([LAST, LAST, -1, -4, 30])]
    return g.cut(x, *(ends if step > 0 else [ends[1], g.choice([-LAST, 0, 2])]), step)


@layer
def part_of_the_length(g, x):
    length, parts = g.dim(x), g.randint(2, 4)
    if g.random() < 0.5:
        part = g("Div", length, [parts])
    else:
        rounded = g(g.choice(["Floor", "Ceil"]), g("Div", g.real(length), [float(parts)]))
        part = g("Cast", rounded, to=TensorProto.INT64)
    return g.cut(x, *g.choice([(part, LAST), (0, g("Sub", length, part)), (g("Neg", part), LAST)]))


@layer
def folded_time(g, x):
    size, length = g.randint(2, 5), g.dim(x)
    lack = g("Mod", g("Neg", length), [size])
    whole = g.pad(x, *g.choice([(0, lack), (lack, 0)]))
    frames = g("Reshape", whole, g.list(g.dim(x, 0), CHANNELS, -1, size))
    if g.random() < 0.5:
        return g("ReduceMean", frames, [3], keepdims=0)
    mixed = g("Transpose", g("MatMul", frames, g.weights(size, size)), perm=[0, 1, 3, 2])
    return g.cut(g("Reshape", mixed, [0, 0, -1]), 0, length)


@layer
def skip_connection(g, x):
    other = g.choice([convolution, pool, slicing, upsampling])(g, x)
    common = g("Min", g.dim(x), g.dim(other))
    return g(g.choice(["Add", "Mul"]), g.cut(x, 0, common), g.cut(other, 0, common))


@layer
def joined(g, x):
    pieces = [x, g("Tanh", g.cut(x, g.choice([-3, 0, 2]), LAST)), g.cut(x, 0, 1)]
    return g("Concat", *g.sample(pieces, g.randint(2, 3)), axis=2)


@layer
def upsampling(g, x):
    factor, mode = g.choice([2, 3, 1.5]), g.choice(["nearest", "linear"])
    if factor == 1.5 or g.random() < 0.5:
        return g("Resize", x, "", [1.0, 1.0, factor], mode=mode)
    sizes = g.list(g.dim(x, 0), CHANNELS, g("Mul", g.dim(x), [factor]))
    return g("Resize", x, "", "", sizes, mode=mode)


@layer
def running_mean(g, x):
    end = g("Add", g.scalar(g.dim(x)), 1)
    if g.random() < 0.5:
        counts = g.real(g("Range", 1, end, 1))
    else:
        counts = g("Range", 1.0, g.real(end), 1.0)
    return g("Div", g("CumSum", x, 2), counts)


@layer
def normalisation(g, x):
    centred = g("Sub", x, g("Div", g("ReduceSum", x, [2]), g.real(g("Max", g.dim(x), [1]))))
    spread = g("ReduceMean", g("Mul", centred, centred), [g.choice([1, 2])])
    return g("Div", centred, g("Sqrt", g("Add", spread, 0.1)))


@layer
def positions(g, x):
    table = g.cut(g.weights(1, CHANNELS, 300), 0, g.dim(x))
    return g("Add", g.cut(x, 0, 300), g("Sin", table))


@layer
def causal_attention(g, x):
    x = g.cut(x, 0, 100)
    steps = g("Range", 0, g.scalar(g.dim(x)), 1)
    is_past = g("LessOrEqual", steps, g("Unsqueeze", steps, [1]))
    scores = g("Mul", g("MatMul", g("Transpose", x, perm=[0, 2, 1]), x), 0.25)
    weights = g("Softmax", g("Where", is_past, scores, -1e9))
    return g("MatMul", x, g("Transpose", weights, perm=[0, 2, 1]))


@layer
def recurrence(g, x):
    w, r = g.weights(1, 3 * CHANNELS, CHANNELS), g.weights(1, 3 * CHANNELS, CHANNELS)
    state = g("ConstantOfShape", g.list(1, g.dim(x, 0), CHANNELS))
    y = g("GRU", g("Transpose", x, perm=[2, 0, 1]), w, r, "", "", state, hidden_size=CHANNELS)
    return g("Transpose", g("Squeeze", y, [1]), perm=[1, 2, 0])


def frame_indices(g, count, hop, size):
    starts = g("Mul", g("Range", 0, g.scalar(count), 1), hop)
    return g("Add", g("Unsqueeze", starts, [1]), list(range(size)))


@layer
def unfolded(g, x):
    size, hop = g.randint(2, 8), g.randint(1, 4)
    count = g("Add", g("Div", g("Sub", g.dim(x), [size]), [hop]), [1])
    frames = g("Gather", x, frame_indices(g, count, hop, size), axis=2)
    return g("Squeeze", g("MatMul", frames, g.weights(size, 1)), [3])


@layer
def overlap_added(g, x):
    size, hop = g.randint(2, 6), g.randint(1, 3)
    frames = g("Reshape", g("MatMul", g("Unsqueeze", x, [3]), g.weights(1, size)), [0, 0, -1])
    at = g("Reshape", frame_indices(g, g.dim(x), hop, size), [1, 1, -1])
    length = g("Add", g("Mul", g.dim(x), [hop]), [size - hop])
    zeros = g("ConstantOfShape", g.list(g.dim(x, 0), CHANNELS, length))
    at = g("Expand", at, g("Shape", frames))
    return g("ScatterElements", zeros, at, frames, axis=2, reduction="add")


@layer
def spectrogram(g, x):
    size = g.choice([6, 16])
    signal = g("ReduceSum", g.pad(x, size // 2, size // 2, g.choice(["constant", "reflect"])), [1])
    signal = g("Transpose", signal, perm=[0, 2, 1])
    bins = g("STFT", signal, g.randint(1, 5), np.hanning(size), size)
    power = g("ReduceSum", g("Mul", bins, bins), [3], keepdims=0)
    bands = g("MatMul", power, g.weights(size // 2 + 1, CHANNELS))
    return g("Tanh", g("Transpose", bands, perm=[0, 2, 1]))


@layer
def branch_on_the_length(g, x):
    def body(op):
        result = helper.make_empty_tensor_value_info(g.name())
        return helper.make_graph([helper.make_node(op, [x], [result.name])], op, [], [result])

    length = g.scalar(g.dim(x))
    holds = g.choice([lambda: g("Less", length, 20), lambda: g("Equal", g("Mod", length, 2), 0)])()
    return g("If", holds, then_branch=body("Neg"), else_branch=body("Abs"))


@layer
def length_from_the_data(g, x):
    """Of the model's input, whose signs no rounding moves."""
    is_positive = g("Greater", g("Slice", "x", [0, 0], [1, 1], [0, 1]), 0.0)
    count = g("ReduceSum", g("Cast", is_positive, to=TensorProto.INT64), keepdims=0)
    if g.random() < 0.5:
        return g.cut(x, 0, g("Unsqueeze", count, [0]))
    ramp = g("Expand", g.real(g("Range", 0, count, 1)), g.list(g.dim(x, 0), CHANNELS, 1))
    return g("Concat", x, g("Cos", ramp), axis=2)


@layer
def cache(g, x):
    return g("Concat", "past", x, axis=2)


def grow(seed, layers=LAYERS):
    """A model with the inputs x [batch, 4, time] and past [batch, 4, cached]."""
    g, x, outputs = Graph(seed), "x", []
    for _ in range(g.choice([1, 2, 3, 4, 6])):
        x = g.choice(layers)(g, x)
        outputs += [x] * (g.random() < 0.15)
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ["batch", CHANNELS, length])
        for name, length in [("x", "time"), ("past", "cached")]
    ]
    results = map(helper.make_empty_tensor_value_info, dict.fromkeys([x, *outputs]))
    graph = helper.make_graph(g.nodes, "timed", inputs, list(results), g.constants)
    return helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 19)])
