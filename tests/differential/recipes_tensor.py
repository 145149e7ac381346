"""Operators that move elements, and arithmetic on shapes."""

import math

import numpy as np
from onnx import numpy_helper
from oracle import EXACT, NUMPY, REALS, RUNTIME, SUMS
from recipes_math import no_nan

from builder import ALL_TYPES, BOOLS, NUMBERS, SIGNED, need, onnx_type, recipe, tame

NOT_SCALAR = range(1, 6)
LOWEST, HIGHEST = -(2**63), 2**63 - 1


@recipe(7)
def transpose(g):
    x = g.pick(ranks=range(2, 7))
    g.add("Transpose", x, perm=g.sample(range(x.ndim), x.ndim) if g.chance(0.85) else None)


@recipe(5)
def reshape(g):
    x = g.pick()
    dims = list(x.shape)
    kept = g.randint(0, x.ndim)
    if kept < x.ndim and g.chance(0.5):
        factor = g.choice([n for n in range(1, 9) if dims[kept] % n == 0])
        dims[kept : kept + 1] = g.sample([factor, dims[kept] // factor], 2)
    else:
        dims[kept : kept + 2] = [math.prod(dims[kept : kept + 2])]
    varying = [axis for axis, n in enumerate(dims) if n and n % g.length == 0]
    dims[varying[-1] if varying else g.randrange(len(dims))] = -1
    if g.chance(0.5):
        dims[:kept] = [0] * kept
    # ONNX forbids allowzero with both 0 and -1, though ONNX Runtime makes a guess.
    g.add("Reshape", x, shape=dims, allowzero=int(g.chance(0.1) and 0 not in dims))


@recipe(4)
def change_rank(g):
    x = g.pick()
    ones = [g.spelled(axis, x.ndim) for axis, n in enumerate(x.shape) if n == 1]
    if g.chance(0.2):
        g.add("Flatten", x, axis=g.randint(0, x.ndim))
    elif ones and g.chance(0.6):
        g.add("Squeeze", x, axes=g.maybe(g.sample(ones, g.randint(1, len(ones)))))
    elif g.chance(0.85):
        rank = x.ndim + g.randint(1, 2)
        g.add(
            "Unsqueeze", x, axes=[g.spelled(a, rank) for a in g.sample(range(rank), rank - x.ndim)]
        )
    else:
        g.add("Identity", x)


@recipe(3)
def repeat(g):
    x = g.pick(where=lambda x: x.size < 3000)
    if g.chance(0.35):
        g.add("Tile", x, repeats=[g.choice([1, 1, 2, 3, int(not g.has_empties)]) for _ in x.shape])
    else:
        dims = [g.randint(1, 4) if n == 1 else 1 for n in [1] * g.randrange(2) + list(x.shape)]
        g.add("Expand", x, shape=dims)


@recipe(8)
def slicing(g):
    x = g.pick(ranks=NOT_SCALAR)
    axes = g.axes(x.ndim)[: g.randint(1, 3)]
    steps = [g.choice([1, 1, 1, 1, 2, 3, -1, -2]) if g.opset >= 10 else 1 for _ in axes]

    def bound(axis, is_low, beyond):
        extent = x.shape[axis]
        if g.chance(0.35):
            return beyond
        if g.has_empties and g.chance(0.3):
            return g.randint(-extent - 2, extent + 2)
        near = g.randint(0, max(extent - 1, 0) // 2)
        return near if is_low else g.choice([extent - near, -near or extent])

    def starts():
        return [bound(a, s > 0, 0 if s > 0 else HIGHEST) for a, s in zip(axes, steps, strict=True)]

    def ends():
        pairs = zip(axes, steps, strict=True)
        return [bound(a, s < 0, HIGHEST if s > 0 else LOWEST) for a, s in pairs]

    if g.opset < 10:
        g.add("Slice", x, starts=starts(), ends=ends(), axes=axes)
    else:
        g.add("Slice", x, starts=starts, ends=ends, axes=axes, steps=steps)


@recipe(3)
def split(g):
    x = g.pick(ranks=NOT_SCALAR)
    axis, parts = g.axis(x.ndim), g.randint(2, 3)
    if g.chance(0.4):
        g.add("Split", x, axis=axis, outputs=parts, num_outputs=parts)
    else:
        cuts = sorted(g.randint(0, x.shape[axis]) for _ in range(parts - 1))
        sizes = np.diff([0, *cuts, x.shape[axis]]).tolist()
        need(all(sizes) or g.has_empties)
        g.add("Split", x, axis=axis, outputs=parts, split=sizes)


@recipe(8)
def concat(g):
    x = g.pick(ranks=NOT_SCALAR, where=lambda x: x.size < 15_000)
    axis = g.randrange(x.ndim)

    def rest(y):
        return y.dtype, y.ndim, y.shape[:axis], y.shape[axis + 1 :]

    def piece():
        shape = [*x.shape[:axis], g.extent(), *x.shape[axis + 1 :]]
        if g.chance(0.45):
            return g.choice([y for y in g.pool if rest(y) == rest(x)])
        if g.chance(0.2) and g.length not in shape:
            return g.weights(shape, x.dtype)
        y = g.input(shape, x.dtype)
        return g.add("Add", y, y, error=SUMS) if x.dtype in REALS and g.chance(0.5) else y

    pieces = [x] + [piece() for _ in range(g.choice([0, 1, 1, 1, 2, 4]))]
    g.shuffle(pieces)
    fit = lambda *arrays: len(set(map(rest, arrays))) == 1  # noqa: E731
    g.add("Concat", *pieces, axis=g.spelled(axis, x.ndim), defined=fit)


@recipe(4)
def pad(g):
    x = g.pick(ranks=range(1, 5), where=lambda x: x.size < 10_000)
    axes = g.maybe(g.axes(x.ndim)) if g.opset >= 18 else None
    mode = g.choice([None, "constant", "reflect", "edge"] + ["wrap"] * (g.opset >= 19))
    amounts = [0, 0, 0, 1, 2, 5] + [-1] * (g.chance(0.3) and x.size > 0)
    pads = [g.choice(amounts) for _ in range(2 * len(axes or x.shape))]
    fill = g.maybe(g.choice([0.0, 1.0, 2.5]))
    oracles = (NUMPY,) if mode == "reflect" and min(pads) >= 0 else None
    g.add(
        "Pad", x, pads=pads, value=fill, constant_value=fill, axes=axes, mode=mode, oracles=oracles
    )


def indices_into(g, extent, shape):
    need(extent > 0)
    low = -extent if g.opset >= 11 else 0
    return lambda: g.numpy.integers(low, extent, shape)


def even_indices(g, extent, shape):
    """Indices that a view can stand for, at times with one flaw."""
    steps = [g.randint(-1, 3) for _ in shape]
    indices = sum(map(np.multiply, np.indices(shape), steps), np.zeros(shape, np.int64))
    indices = np.array(indices - np.min(indices, initial=0))
    need(indices.max(initial=0) < extent)
    indices += g.randrange(extent - indices.max(initial=0))
    if indices.size and g.chance(0.3):
        indices.flat[g.randrange(indices.size)] = g.randrange(extent)
    return indices


@recipe(5)
def gather(g):
    x = g.pick(ranks=range(1, 5), where=lambda x: x.size < 5000)
    axis, shape = g.axis(x.ndim), [min(g.extent(), 6) for _ in range(g.randrange(3))]
    indices = g.choice([indices_into, even_indices])(g, x.shape[axis], shape)
    g.add("Gather", x, g.operand(indices, g.choice(SIGNED[:2])), axis=axis)


@recipe(1)
def gather_elements(g):
    x = g.pick(ranks=NOT_SCALAR)
    axis, shape = g.axis(x.ndim), [g.choice([n, n, g.randint(0, n)]) for n in x.shape]
    shape[axis] = g.randint(1, 4)
    indices = g.operand(indices_into(g, x.shape[axis], shape), g.choice(SIGNED[:2]))
    g.add("GatherElements", x, indices, axis=axis)


@recipe(1)
def gather_nd(g):
    x = g.pick(ranks=NOT_SCALAR, where=lambda x: 0 < x.size < 5000)
    batch = g.randrange(x.ndim) if g.opset >= 12 else 0
    indexed = x.shape[batch : g.randint(batch + 1, x.ndim)]
    shape = [*x.shape[:batch], *(g.randint(1, 3) for _ in range(g.randrange(3)))]
    draws = [indices_into(g, n, shape) for n in indexed]
    indices = g.operand(lambda: np.stack([draw() for draw in draws], -1), np.int64)
    same_batch = lambda x, indices: x.shape[:batch] == indices.shape[:batch]  # noqa: E731
    g.add("GatherND", x, indices, batch_dims=batch, defined=same_batch)


def scatter_reduction(g, x, by_elements=False):
    choices = [None] + ["add", "add", "mul"] * (g.opset >= 16) + ["min", "max"] * (g.opset >= 18)
    choices += ["mean", "mean"] * (g.opset >= 29)
    reduction = g.choice(choices) if x.dtype in NUMBERS and g.chance(0.6) else None
    if reduction is None:
        return {"error": EXACT}
    options = {"reduction": reduction, "error": SUMS, "defined": tame}
    if reduction == "mean":  # which ONNX Runtime lacks, so nothing else checks the shapes

        def fits(data, indices, updates):
            by_slices = updates.shape == indices.shape[:-1] + data.shape[indices.shape[-1] :]
            same = updates.shape == indices.shape if by_elements else by_slices
            return same and data.shape == x.shape and tame(data, updates)

        options |= {"oracles": (NUMPY,), "defined": fits}
    return options


@recipe(1)
def scatter_elements(g):
    x = g.pick(ranks=range(1, 5), where=lambda x: x.size > 0)
    axis, options = g.axis(x.ndim), scatter_reduction(g, x, by_elements=True)
    shape = [g.choice([n, g.randint(1, n)]) for n in x.shape]
    if "reduction" in options:
        indices = indices_into(g, x.shape[axis], shape)
    else:
        indices = g.numpy.random(x.shape).argsort(axis)[tuple(map(slice, shape))]
    op = "ScatterElements" if g.opset >= 11 else "Scatter"
    indices = g.operand(indices, g.choice(SIGNED[:2]))
    g.add(op, x, indices, g.weights(shape, x.dtype), axis=axis, **options)


@recipe(3)
def scatter_nd(g):
    """Assignment to a slice, or to scattered places."""
    x = g.pick(ranks=range(1, 5), where=lambda x: 0 < x.size < 10_000)
    depth, options = g.randint(1, x.ndim), scatter_reduction(g, x)
    places = [np.arange(n)[g.randrange(n) * g.randrange(2) :: g.choice([1, 1, 1, 2, -1])]
              for n in x.shape[:depth]]  # fmt: skip
    indices = np.stack(np.meshgrid(*places, indexing="ij"), -1)
    if g.chance(0.25):
        indices = g.numpy.permutation(indices.reshape(-1, depth))
    shape = indices.shape[:-1] + x.shape[depth:]
    known = [y for y in g.pool if y.shape == shape and y.dtype == x.dtype]
    updates = g.choice(known) if known else g.input(shape, x.dtype)
    if x.dtype in REALS and g.chance(0.5):
        updates = g.add("Neg", updates)
    g.add("ScatterND", x, g.operand(indices, np.int64), updates, **options)


@recipe(2)
def cache_update(g):
    """Moves a part of a tensor within it, or puts something computed from that part there."""
    x = g.pick(REALS, range(1, 5), lambda x: 0 < x.size < 10_000 and g.opset >= 11)
    rows = g.randint(1, len(x.example))
    source, target = (g.randint(0, len(x.example) - rows) for _ in range(2))
    known = [y for y in g.pool if y.dtype == x.dtype and y.shape == (rows, *x.shape[1:])]
    part = g.aside("Slice", x, starts=[source], ends=[source + rows], axes=[0])
    part = g.choice([part, g.aside("Neg", part), *known])
    g.add("ScatterND", x, g.constant(np.arange(rows)[:, None] + target, np.int64), part)


@recipe(1)
def blocks(g):
    block = g.randint(1, 3)
    x = g.pick(ranks=[4])
    if x.shape[1] % block**2 == 0 and g.chance(0.7):
        g.add("DepthToSpace", x, blocksize=block, mode=g.maybe("CRD"))
    else:
        divides = lambda x: x.shape[2] % block == x.shape[3] % block == 0  # noqa: E731
        g.add("SpaceToDepth", x, blocksize=block, mode=g.maybe("CRD"), defined=divides)


@recipe(1)
def matrix_pattern(g):
    x = g.pick(ranks=range(2, 6))
    if x.ndim == 2 and g.chance(0.4):
        g.add("EyeLike", x, k=g.maybe(g.randint(-3, 3)), dtype=g.maybe(onnx_type(np.int32)))
    else:
        g.add("Trilu", x, k=g.maybe(lambda: g.randint(-4, 4)), upper=g.maybe(0))


@recipe(1)
def one_hot(g):
    depth, shape = g.randint(1, 6), g.shape(g.randrange(3))
    indices = g.operand(indices_into(g, depth, shape), g.choice(SIGNED[:2] + REALS[:1]))
    values = g.operand([1, 3], g.choice(NUMBERS))
    options = {"axis": g.axis(len(shape) + 1), "oracles": None if shape else (NUMPY,)}
    g.add("OneHot", indices, g.operand(depth, np.int64), values, **options)


@recipe(1)
def reverse_sequence(g):
    x, time = g.pick(ranks=range(2, 6), where=lambda x: x.size > 0), g.randrange(2)
    lengths = g.operand(lambda: g.numpy.integers(1, x.shape[time] + 1, x.shape[1 - time]))
    g.add("ReverseSequence", x, lengths, time_axis=time, batch_axis=1 - time)


@recipe(2)
def data_dependent(g):
    x = g.pick(ranks=NOT_SCALAR, where=lambda x: x.size < 2000)
    axis, kind = g.axis(x.ndim), g.randrange(4)
    if kind == 0:
        k = g.randint(min(1, x.shape[axis]), x.shape[axis])
        g.add("TopK", x, k=k, K=[k], axis=axis, largest=g.maybe(0), outputs=2, defined=no_nan)
    elif kind == 1:
        options = {"axis": g.maybe(axis), "sorted": g.maybe(0), "defined": no_nan}
        g.add("Unique", x, outputs=4, oracles=(RUNTIME,) if options["sorted"] == 0 else None,
              **options)  # fmt: skip
    elif kind == 2:
        g.add("NonZero", x)
    else:
        condition = g.input([g.randint(0, x.shape[axis])], BOOLS[0])
        axis = g.maybe(axis)
        fits = lambda x, c: c.size <= (x.size if axis is None else x.shape[axis])  # noqa: E731
        g.add("Compress", x, condition, axis=axis, defined=fits)


@recipe(4)
def shape_arithmetic(g):
    """As exporters write it."""
    x = g.pick(ranks=NOT_SCALAR)
    shape = g.aside("Shape", x)
    axis, kind = g.randrange(x.ndim), g.randrange(5)
    extent = g.aside("Gather", shape, g.constant([axis], np.int64))
    if kind == 0:
        target = g.aside("Concat", *g.sample([extent, g.constant([-1], np.int64)], 2), axis=0)
        g.add("Reshape", x, target)
    elif kind == 1:
        value = numpy_helper.from_array(g.noise([1], x.dtype))
        need(x.dtype.kind != "V")
        g.add("ConstantOfShape", shape, value=value)
    elif kind == 2:
        need(g.opset >= 10)
        half = g.aside("Div", extent, g.constant(2, np.int64))
        g.add("Slice", x, half, extent, axes=[axis])
    elif kind == 3:
        bounds = [g.operand(lambda: g.randrange(2), np.int64), g.aside("Squeeze", extent)]
        g.add("Gather", x, g.add("Range", *bounds, delta=g.randint(1, 3)), axis=axis)
    else:
        g.add("Size", x)
        g.add("Shape", x, start=g.maybe(g.randint(-4, 4)), end=g.maybe(g.randint(-4, 4)))
        g.add("Expand", g.weights([], g.choice(ALL_TYPES)), shape)


@recipe(1)
def counting(g):
    dtype = g.choice(REALS + SIGNED[:3])
    step = g.choice([1, 2, -1, -3] + [0.25, -0.5] * (dtype in REALS))
    start, limit = (g.operand(lambda: g.randint(-9, 9), dtype) for _ in range(2))
    g.add("Range", start, limit, g.operand(step, dtype))
