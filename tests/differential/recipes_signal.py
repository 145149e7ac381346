"""Transforms, in the forms that exporters write and a planner recognises, and near misses."""

import numpy as np
from oracle import NUMPY, REALS, ROUNDS, SUMS
from recipes_nn import BY_RUNTIME, LAYER, epilogue

from builder import FLOAT32, need, recipe, tame

# ONNX Runtime is inexact at lengths that are not powers of two.
TRANSFORM = LAYER | {"oracles": (NUMPY,), "defined": lambda *xs: tame(*xs) and xs[0].size > 0}


def frame_size(g):
    return g.choice([4, 6, 15, 16, 20, 32, 34, 64, 64, 100, 128])


def signal(g, size, types=REALS):
    """[batch, samples], of a length that varies from run to run."""
    dtype = g.usual_type if g.usual_type in types else types[0]
    batch, factor = g.choice([1, 1, 2]), g.randint(1, 12)
    x = g.source(lambda length: g.noise([batch, size + factor * length], dtype))
    if g.chance(0.3):
        x = g.add("Mul", x, g.constant(0.5, dtype), error=ROUNDS)
    if g.chance(0.4):
        pads = [0, size // 2, 0, g.choice([0, size // 2])]
        x = g.add("Pad", x, pads=pads, mode=g.choice(["reflect", "constant"]))
    return x


def squared(g, x):
    if g.chance(0.5):
        return g.aside("Mul", x, x, error=ROUNDS)
    return g.aside("Pow", x, g.constant(2, x.dtype), error=ROUNDS)


def power_of_parts(g, real, imaginary):
    other = imaginary if g.chance(0.9) else real
    return g.add("Add", squared(g, real), squared(g, other), error=ROUNDS)


def power_of_pairs(g, z):
    last, kind = z.ndim - 1, g.randrange(4)
    if kind == 0:
        op = g.choice(["ReduceSumSquare", "ReduceL2"])
        return g.add(op, z, axes=[last], keepdims=0, error=ROUNDS)
    if kind == 1:
        return g.add("ReduceSum", squared(g, z), axes=[last], keepdims=0, error=ROUNDS)
    parts = [g.aside("Gather", z, g.constant(part, np.int64), axis=last) for part in (0, 1)]
    return power_of_parts(g, *parts)


def filter_bank(g, power, bins_axis):
    """A root, mostly empty triangles and a logarithm, each perhaps."""
    if g.chance(0.3):
        power = g.add("Sqrt", power, error=ROUNDS)
    elif g.chance(0.2):
        power = g.add("Pow", power, g.constant(0.5, power.dtype), error=ROUNDS)
    need(g.chance(0.7))
    bins, bands = power.shape[bins_axis], g.randint(1, 20)
    centres = np.linspace(g.randrange(3), bins - g.randrange(3), bands)
    bank = np.maximum(0, 1 - np.abs(np.arange(bins)[:, None] - centres) / g.uniform(1, 3))
    # The bank's zeros are skipped, so a NaN or an infinity does not spread through them.
    options = LAYER | {"defined": lambda *xs: all(np.isfinite(x).all() for x in xs)}
    if bins_axis == -1:
        y = g.add("MatMul", power, g.operand(bank, power.dtype), **options)
    else:
        y = g.add("MatMul", g.operand(bank.T, power.dtype), power, **options)
    if g.chance(0.5):
        y = g.add(g.choice(["Add", "Max"]), y, g.constant(0.1, y.dtype), error=ROUNDS)
        g.add("Log", y, error=ROUNDS)


def use_spectrum(g, z):
    """z is [batch, frames, bins, 2]."""
    if g.chance(0.3):
        z = g.add("Slice", z, starts=[g.randrange(2)], ends=[-1], axes=[g.choice([1, 2, 2])])
    if g.chance(0.2):
        z = g.add(g.choice(["Mul", "Div"]), z, g.constant(4, z.dtype), error=ROUNDS)
    bins_axis = g.choice([-1, -2])
    if bins_axis == -2:
        z = g.add("Transpose", z, perm=[0, 2, 1, 3])
    need(g.chance(0.85))
    filter_bank(g, power_of_pairs(g, z), bins_axis)


@recipe(3)
def short_time_transform(g):
    need(g.opset >= 17)
    size = frame_size(g)
    x = g.add("Unsqueeze", signal(g, size), axes=[2])
    hop = g.choice([size // 4, size // 2, size, size + 3])
    options = {"window": g.weights([size], x.dtype), "frame_length": size, "onesided": g.maybe(0)}
    use_spectrum(g, g.add("STFT", x, frame_step=hop, **options, **TRANSFORM))


@recipe(0.1)
def long_recording(g):
    """Long enough that only its ends are worth padding."""
    need(g.opset >= 17)
    size, samples = frame_size(g), g.randint(270_000, 300_000)
    g.max_elements = 2 * samples
    x = g.source(lambda length: g.noise([1, samples + length, 1], np.float32))
    pads = [0, g.randrange(2 * size), 0, 0, g.randrange(2 * size), 0]
    x = g.aside("Pad", x, pads=pads, mode=g.choice(["reflect", "constant", "edge"]))
    options = {"window": g.weights([size], x.dtype), "frame_step": g.randint(700, 1500)}
    use_spectrum(g, g.add("STFT", x, frame_length=size, **options, **TRANSFORM))


def gathered_frames(g, x, size):
    hop = g.choice([size // 4, size // 2, size])
    indices = np.arange(0, x.shape[1] - size + 1, hop)[:, None] + np.arange(size)
    frames = g.add("Gather", x, g.constant(indices, np.int64), axis=1)
    if g.chance(0.7):
        window = g.weights(g.choice([[size], [size], [len(indices), 1]]), x.dtype)
        frames = g.add("Mul", frames, window, error=ROUNDS)
    return frames


@recipe(2)
def framed_transform(g):
    need(g.opset >= 17)
    size = frame_size(g)
    frames = gathered_frames(g, signal(g, size), size)
    if g.chance(0.3):
        frames = g.add("Pad", frames, pads=[0, 0, g.choice([0, 0, 3]), 0, 0, g.randint(0, size)])
    frames = g.add("Unsqueeze", frames, axes=[3])
    length = g.choice([None, None, size - 1, 2 * size])
    use_spectrum(
        g, g.add("DFT", frames, dft_length=length, axis=2, onesided=g.maybe(1), **TRANSFORM)
    )


@recipe(2)
def any_transform(g):
    need(g.opset >= 17)
    x = g.pick(REALS, range(1, 5), lambda x: 0 < x.size < 10_000)
    if x.ndim == 1 or x.shape[-1] > 2:
        x = g.add("Unsqueeze", x, axes=[-1])
    axis, inverse = g.randrange(x.ndim - 1), g.maybe(1)
    onesided = g.maybe(1) if x.shape[-1] == (2 if inverse else 1) else None
    length = g.choice([None, None, g.randint(2, 40)])
    g.add("DFT", x, dft_length=length, axis=axis, inverse=inverse, onesided=onesided, **TRANSFORM)


def rearrangements(g, parts):
    """Of [cosines or sines, bins, size]."""
    gains = g.numpy.uniform(0.5, 2, (*parts.shape[:2], 1))
    return [parts[::-1], parts.swapaxes(0, 1), parts[:, g.randint(0, 1) :], parts * gains]


def basis(g, size):
    """[2 * bins, size]: windowed cosines and then sines, at times with one wrong element."""
    bins = g.choice([size // 2 + 1, size // 2 + 1, size // 2, size])
    angles = 2 * np.pi * np.arange(bins)[:, None] * np.arange(size) / size
    window = g.choice([np.ones(size), np.hanning(size + 1)[:-1], g.numpy.uniform(0.5, 1, size)])
    rows = np.concatenate([np.cos(angles), g.choice([-1, -1, 1]) * np.sin(angles)])
    if g.chance(0.3):
        rows = g.choice(rearrangements(g, rows.reshape(2, bins, size))).reshape(-1, size)
    rows *= window * g.choice([1, 1, 1 / size])
    if g.chance(0.2):
        rows.flat[g.randrange(rows.size)] += 0.05
    return rows


@recipe(3)
def transform_by_basis(g):
    size = frame_size(g)
    x, rows = signal(g, size, FLOAT32), basis(g, size)
    by_convolution = g.chance(0.6)
    x = g.add("Unsqueeze", x, axes=[1]) if by_convolution else gathered_frames(g, x, size)
    hop = g.choice([size // 4, size // 2, size])

    def project(rows):
        if by_convolution:
            w = g.constant(rows[:, None], x.dtype)
            return g.add("Conv", x, w, strides=[hop], pads=pads, **BY_RUNTIME)
        return g.add("MatMul", x, g.constant(rows.T, x.dtype), **LAYER)

    pads, axis = g.choice([None, None, [size // 2] * 2]), 1 if by_convolution else 2
    if g.chance(0.5):
        parts = [project(half) for half in np.split(rows, 2)]
    elif g.chance(0.8):
        parts = g.add("Split", project(rows), axis=axis, outputs=2, num_outputs=2)
    else:
        epilogue(g, project(rows), axis)
        return
    filter_bank(g, power_of_parts(g, *parts), axis - 3)


def overlap_add(g, frames, hop):
    """frames is [batch, frames, size]."""
    batch, count, size = frames.shape
    length, kind = (count - 1) * hop + size, g.randrange(3)
    if kind == 0 and g.opset >= 16:
        places = (np.arange(count)[:, None] * hop + np.arange(size)).reshape(-1, 1)
        updates = g.add("Transpose", g.add("Reshape", frames, shape=[batch, -1]))
        start = g.operand(np.full([length, batch], g.choice([0, 0, 1])), frames.dtype)
        places = g.constant(places, np.int64)
        return g.add("ScatterND", start, places, updates, reduction="add", **LAYER)
    columns = g.add("Transpose", frames, perm=[0, 2, 1])
    if kind == 1 and g.opset >= 18:
        shapes = {"image_shape": [1, length], "block_shape": [1, size]}
        return g.add("Col2Im", columns, strides=[1, hop], **shapes, **BY_RUNTIME)
    w = g.constant(np.diag(g.choice([np.ones(size), np.hanning(size)]))[:, None], frames.dtype)
    return g.add("ConvTranspose", columns, w, strides=[hop], **BY_RUNTIME)


@recipe(3)
def synthesis(g):
    size, count = frame_size(g), g.choice([1, 3, g.length])
    hop, batch = g.choice([size // 4, size // 2, size]), g.choice([1, 1, 2])
    if g.opset < 17 or g.chance(0.3):
        rows = basis(g, size)
        x, w = g.input([batch, len(rows), count], np.float32), g.constant(rows[:, None], np.float32)
        y = g.add("ConvTranspose", x, w, strides=[hop], pads=g.maybe([hop // 2] * 2), **BY_RUNTIME)
    else:
        z = g.input([batch, count, size // 2 + 1, 2], np.float32)
        if g.chance(0.5):
            z = g.add("Mul", z, g.input([*z.shape[:3], 1], z.dtype), error=ROUNDS)
        frames = g.add("DFT", z, dft_length=size, axis=2, inverse=1, onesided=1, **TRANSFORM)
        frames = g.add("Squeeze", frames, axes=[3])
        if g.chance(0.7):
            frames = g.add("Mul", frames, g.weights([size], z.dtype), error=SUMS)
        y = overlap_add(g, frames, hop)
    if g.chance(0.5):
        g.add("Slice", y, starts=[size // 2], ends=[-1], axes=[int(np.argmax(y.shape))])


@recipe(1)
def long_filter(g):
    taps = g.choice([40, 129, 300])
    x = g.add("Unsqueeze", signal(g, taps + g.randrange(2000), FLOAT32), axes=[1])
    w = g.weights([g.randint(1, 3), 1, taps], x.dtype, taps**-0.5)
    epilogue(g, g.add("Conv", x, w, pads=g.maybe([taps - 1, g.randrange(taps)]), **BY_RUNTIME), 1)
