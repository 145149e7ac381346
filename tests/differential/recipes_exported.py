"""Framework calls as PyTorch's and TensorFlow's exporters spell them."""

import math

import numpy as np
import scipy.special
from onnx import TensorProto, numpy_helper
from oracle import FLOATS, REALS, ROUNDS
from recipes_nn import BY_RUNTIME, LAYER, NARROW, channels, epilogue, image
from recipes_tensor import HIGHEST, LOWEST, NOT_SCALAR

from builder import FLOAT32, need, onnx_type, recipe


def ints(g, values):
    return g.constant(values, np.int64)


def extent_of(g, x, axis):
    return g.aside("Gather", g.aside("Shape", x), ints(g, axis), axis=0)


def listed(g, *items):
    """A shape from numbers and computed scalars."""
    parts = [
        ints(g, [n]) if isinstance(n, int) else g.aside("Unsqueeze", n, axes=[0]) for n in items
    ]
    return g.aside("Concat", *parts, axis=0)


def filled(g, shape, value, dtype):
    return g.aside(
        "ConstantOfShape", shape, value=numpy_helper.from_array(np.full(1, value, dtype))
    )


def counted(g, limit, step=1):
    return g.aside("Range", ints(g, 0), limit, ints(g, step))


def real(g, op, *operands):
    """Arithmetic on tensors and numbers."""
    dtype = next(x.dtype for x in operands if not isinstance(x, float))
    operands = [g.constant(x, dtype) if isinstance(x, float) else x for x in operands]
    return g.add(op, *operands, error=ROUNDS)


def expanded(g, x, shape):
    """Tensor.expand, where -1 keeps an extent."""
    ones = filled(g, g.aside("Shape", shape), 1, np.int64)
    keeps = g.aside("Equal", shape, g.aside("Mul", ones, ints(g, -1)))
    return g.add("Expand", x, g.aside("Where", keeps, ones, shape))


@recipe(1.5)
def functional_pad(g):
    need(g.opset >= 11)
    x = g.pick(FLOATS, range(1, 5), lambda x: x.size > 0)
    amounts = [g.randrange(min(n, 4)) for n in x.shape[::-1][:2] for _ in range(2)]
    zeros = filled(g, ints(g, [2 * x.ndim - len(amounts)]), 0, np.int64)
    pairs = g.aside("Reshape", g.aside("Concat", ints(g, amounts), zeros, axis=0), shape=[-1, 2])
    pairs = g.aside("Slice", pairs, starts=[-1], ends=[LOWEST + 1], axes=[0], steps=[-1])
    pads = g.aside("Reshape", g.aside("Transpose", pairs, perm=[1, 0]), shape=[-1])
    mode = g.choice(["constant", "reflect", "edge"])
    g.add("Pad", x, g.aside("Cast", pads, to=TensorProto.INT64), mode=mode)


@recipe(1.5)
def slice_assignment(g):
    """x[:, a:b:s] = y, by a grid of indices."""
    need(g.opset >= 11)
    x = g.pick(REALS, range(2, 5), lambda x: 0 < x.size < 5000)
    start = g.randrange(x.shape[1])
    bounds = {
        "starts": [start],
        "ends": [g.choice([start + 2, HIGHEST])],
        "steps": [g.randint(1, 2)],
    }
    rows = g.aside("Reshape", counted(g, extent_of(g, x, 0)), shape=[-1, 1])
    columns = g.aside("Slice", counted(g, extent_of(g, x, 1)), axes=[0], **bounds)
    grid = g.aside("Shape", g.aside("Add", rows, columns))
    parts = [g.aside("Unsqueeze", expanded(g, part, grid), axes=[-1]) for part in (rows, columns)]
    indices = g.aside("Concat", *parts, axis=-1)
    old = g.aside("Slice", x, axes=[1], **bounds)
    new = g.aside("Expand", g.partner(old), g.aside("Shape", old))
    g.add("ScatterND", x, indices, g.aside("Add", old, new, error=ROUNDS) if g.chance(0.5) else new)


@recipe(1.5)
def gated_halves(g):
    need(g.opset >= 10)
    x = g.pick(FLOATS, NOT_SCALAR, lambda x: x.size > 0 and any(n % 2 == 0 for n in x.shape))
    axis = g.choice([axis for axis, n in enumerate(x.shape) if n % 2 == 0])
    half = g.aside(
        "Div", g.aside("Add", listed(g, extent_of(g, x, axis)), ints(g, [1])), ints(g, [2])
    )
    first = g.aside("Slice", x, ints(g, [0]), half, axes=[axis])
    second = g.aside("Slice", x, half, g.aside("Mul", half, ints(g, [2])), axes=[axis])
    real(g, "Mul", real(g, g.choice(["Tanh", "Identity"]), first), real(g, "Sigmoid", second))


@recipe(1.5)
def spelled_out_activation(g):
    x, kind = g.pick(FLOATS), g.randrange(4)
    if kind == 0:
        scaled = real(g, "Div", x, math.sqrt(2))
        gate = real(g, "Add", g.add("Erf", scaled, error=ROUNDS, oracles=scipy.special.erf), 1.0)
        real(g, "Mul", real(g, "Mul", x, gate), g.choice([0.5, 0.5, 0.4]))
    elif kind == 1:
        cubic = real(g, "Add", x, real(g, "Mul", 0.044715, real(g, "Pow", x, 3.0)))
        gate = real(g, "Add", 1.0, real(g, "Tanh", real(g, "Mul", 0.7978846, cubic)))
        real(g, "Mul", 0.5, real(g, "Mul", x, gate))
    elif kind == 2:
        alpha = g.partner(x)
        ripple = real(g, "Pow", real(g, "Sin", real(g, "Mul", alpha, x)), 2.0)
        real(g, "Add", x, real(g, "Mul", real(g, "Reciprocal", alpha), ripple))
    else:
        real(g, "Add", real(g, "Relu", x), real(g, "Mul", -0.2, real(g, "Relu", real(g, "Neg", x))))


@recipe(1)
def group_norm(g):
    x = image(g)
    groups = g.choice([n for n in range(1, 5) if x.shape[1] % n == 0])
    y = g.aside("Reshape", x, shape=[0, groups, -1])
    ones, zeros = (g.constant([value] * groups, x.dtype) for value in (1, 0))
    y = g.aside("InstanceNormalization", y, ones, zeros, epsilon=0.01, **BY_RUNTIME)
    epilogue(g, g.add("Reshape", y, g.aside("Shape", x)), 1)


@recipe(1.5)
def masked_attention(g):
    need(g.opset >= 11)
    x = g.pick(NARROW, [3], lambda x: 0 < x.size < 3000 and x.shape[2] != g.length)
    heads, width = g.randint(1, 3), g.choice([1, 4, 7])
    batch, frames = extent_of(g, x, 0), extent_of(g, x, 1)

    def project(order):
        w = g.weights([x.shape[2], heads * width], x.dtype, x.shape[2] ** -0.5)
        y = g.aside("Reshape", g.aside("MatMul", x, w, **LAYER), listed(g, batch, -1, heads, width))
        return g.aside("Transpose", y, perm=order)

    scores = g.aside("MatMul", project([0, 2, 1, 3]), project([0, 2, 3, 1]), **LAYER)
    scores = real(g, "Div", scores, math.sqrt(width))
    times = counted(g, frames)
    future = g.aside("Greater", times, g.aside("Unsqueeze", times, axes=[1]))
    scores = g.aside("Where", future, g.constant(g.choice([-20, -900]), x.dtype), scores)
    weights = g.aside("Softmax", scores, axis=-1, **BY_RUNTIME)
    mixed = g.aside("MatMul", weights, project([0, 2, 1, 3]), **LAYER)
    g.add("Reshape", g.aside("Transpose", mixed, perm=[0, 2, 1, 3]), listed(g, batch, frames, -1))


@recipe(1.5)
def channels_last_convolution(g):
    """Keras's Conv1D, as a 2-D one between transposes."""
    x = g.pick(NARROW, [3], lambda x: 0 < x.size < 5000 and x.shape[2] != g.length)
    axis, taps = g.choice([1, 2]), g.randint(1, 5)
    y = g.aside("Transpose", g.aside("Unsqueeze", x, axes=[axis]), perm=[0, 3, 1, 2])
    kernel, pads = (
        ([1, taps], [0, taps - 1, 0, 0]) if axis == 1 else ([taps, 1], [taps - 1, 0, 0, 0])
    )
    w = g.weights([channels(g), x.shape[2], *kernel], x.dtype, (x.shape[2] * taps) ** -0.5)
    y = g.aside("Transpose", g.aside("Conv", y, w, pads=pads, **BY_RUNTIME), perm=[0, 2, 3, 1])
    epilogue(g, g.add("Squeeze", y, axes=[axis]), -1)


@recipe(1.5)
def streaming_residual_block(g):
    """A cache, a normalised weight, an activation before, and the input added after."""
    x = image(g, FLOAT32)
    need(x.ndim == 3)
    count, taps, dilation = x.shape[1], g.randint(2, 5), g.randint(1, 3)
    cache = g.input([x.shape[0], count, (taps - 1) * dilation], x.dtype)
    joined = g.aside("Concat", cache, x, axis=2)
    g.add("Slice", joined, starts=[-cache.shape[2]], ends=[HIGHEST], axes=[2])
    groups = g.choice([1, count])
    w = g.weights([count, count // groups, taps], x.dtype)
    w = g.aside("Div", w, g.aside("ReduceL2", w, axes=[1, 2], **LAYER), error=ROUNDS)
    y = g.aside(g.choice(["LeakyRelu", "Relu", "Elu", "Sigmoid"]), joined, error=ROUNDS)
    y = g.add("Conv", y, w, dilations=[dilation], group=groups, **BY_RUNTIME)
    epilogue(g, real(g, "Add", *g.sample([x, y], 2)), 1)


@recipe(1)
def sub_pixel_shuffle(g):
    x = g.pick(ranks=[3, 4], where=lambda x: x.size > 0 and x.shape[1] % 2 == 0)
    batch, count, *rest = (extent_of(g, x, axis) for axis in range(x.ndim))
    half = g.aside("Div", count, ints(g, 2))
    y = g.aside("Reshape", x, listed(g, batch, 2, half, *rest))
    y = g.aside("Transpose", y, perm=[0, *range(2, x.ndim + 1), 1])
    g.add("Reshape", y, listed(g, batch, half, *rest[:-1], -1))


@recipe(1.5)
def complex_mask(g):
    z = g.input([*g.shape(g.randint(1, 3)), 2], g.choice(REALS))
    mask = g.input(z.shape, z.dtype)
    a, b, c, d = (
        g.aside("Gather", x, ints(g, k), axis=z.ndim - 1) for x in (z, mask) for k in (0, 1)
    )
    parts = [
        real(g, "Sub", real(g, "Mul", a, c), real(g, "Mul", b, d)),
        real(g, g.choice(["Add", "Add", "Sub"]), real(g, "Mul", b, c), real(g, "Mul", a, d)),
    ]
    if g.chance(0.3):
        angle = real(g, "Atan", real(g, "Div", *parts[::-1]))
        is_left = g.aside("Less", parts[0], g.constant(0, z.dtype))
        g.add("Where", is_left, real(g, "Add", angle, math.pi), angle)
    else:
        axis = z.ndim - 1
        g.add("Concat", *(g.aside("Unsqueeze", part, axes=[axis]) for part in parts), axis=axis)


@recipe(1)
def decibels(g):
    x = g.pick(REALS, NOT_SCALAR, lambda x: x.size > 0)
    y = real(g, "Log", real(g, "Max", real(g, "Pow", x, 2.0), 1e-3))
    y = real(g, "Mul", real(g, "Div", y, math.log(10)), 10.0)
    top = g.aside("ReduceMax", y, keepdims=0, defined=lambda y, *_: np.isfinite(y).all())
    real(g, "Div", real(g, "Add", real(g, "Max", y, real(g, "Sub", top, 8.0)), 4.0), 4.0)


@recipe(1)
def unfold(g):
    need(g.opset >= 11)
    x = g.pick(ranks=range(1, 4), where=lambda x: 0 < x.size < 3000)
    axis = g.randrange(x.ndim)
    size = g.randint(1, min(x.shape[axis], 6))
    starts = counted(g, g.aside("Sub", extent_of(g, x, axis), ints(g, size - 1)), g.randint(1, 3))
    grid = g.aside("Add", g.aside("Unsqueeze", starts, axes=[1]), counted(g, ints(g, size)))
    g.add("Gather", x, grid, axis=axis)


@recipe(1)
def length_regulator(g):
    """A synthesiser repeats each token for a duration that it has just computed."""
    need(g.opset >= 11)
    x = g.pick(REALS, [2, 3], lambda x: 0 < x.size < 2000)
    durations = g.aside("Abs", g.input(x.shape[-1:], np.int64))
    ends = g.aside("CumSum", durations, ints(g, 0))
    times = counted(g, g.aside("ReduceSum", durations, keepdims=0))
    begun, over = (
        g.aside("Less", times, g.aside("Unsqueeze", edge, axes=[1]))
        for edge in (g.aside("Sub", ends, durations), ends)
    )
    path = g.aside("Cast", g.aside("Xor", begun, over), to=onnx_type(x.dtype))
    g.add("MatMul", x, path, **LAYER)


@recipe(1.5)
def fake_quantized_layer(g):
    """Scales are powers of two, so that no sum is rounded and no tie falls two ways."""
    need(g.opset >= 13)
    x, dtype = image(g, FLOAT32), g.choice([np.uint8, np.int8])

    def through_bytes(y, scale):
        zero = g.constant(g.choice([0, 3, 120]), dtype)
        scale = g.constant(scale, np.float32)
        whole = g.aside("QuantizeLinear", y, scale, zero, defined=LAYER["defined"])
        return g.add("DequantizeLinear", whole, scale, zero)

    def stored(shape, axis):
        scales = 2.0 ** g.numpy.integers(-9, -6, g.choice([[], [shape[axis]]]))
        whole = g.constant(g.numpy.integers(-127, 128, shape), np.int8)
        zeros = g.constant(np.zeros_like(scales), np.int8)
        return g.aside("DequantizeLinear", whole, g.constant(scales, np.float32), zeros, axis=axis)

    x, count = through_bytes(x, 1 / 32), channels(g)
    if g.chance(0.5):
        y = g.aside("MatMul", x, stored([x.shape[-1], count], 1), **LAYER)
    else:
        kernel = [g.randint(1, 3) for _ in x.shape[2:]]
        w, pads = stored([count, x.shape[1], *kernel], 0), [k // 2 for k in kernel] * 2
        y = g.aside("Conv", x, w, pads=pads, **BY_RUNTIME)
    through_bytes(g.aside("Relu", y) if g.chance(0.4) else y, g.choice([1 / 64, 1 / 8]))
