"""Layers of sequence models: attention, its caches, and what stands in for it."""

import numpy as np
from oracle import FLOATS, NUMPY, SUMS
from recipes_nn import LAYER, NARROW, channels

from builder import FLOAT32, SIGNED, need, recipe, tame


def attention_mask(g, q, keys):
    shape = [*(g.choice([n, 1]) for n in q.shape[g.randrange(3) : 2]), q.shape[2], keys]
    if g.chance(0.5):
        return g.weights(shape, q.dtype)
    return g.operand(lambda: g.numpy.random(shape) < g.choice([0.2, 0.8]), bool)


@recipe(3)
def attention(g):
    q = g.pick(FLOAT32, [4], lambda x: 0 < x.size < 3000)
    batch, length, heads = q.shape[0], g.randint(1, 9), g.choice([1, q.shape[1]])
    sizes, options, past = (q.shape[3], channels(g)), {}, 0
    k, v = (g.input([batch, heads, length, n], q.dtype) for n in sizes)
    if g.chance(0.3):
        past = g.randint(1, 5)
        pasts = (g.input([batch, heads, past, n], q.dtype) for n in sizes)
        options = dict(zip(["past_key", "past_value"], pasts, strict=True), outputs=3)
    elif g.chance(0.4):
        options["nonpad_kv_seqlen"] = lambda: g.numpy.integers(0, length + 1, batch)
    for side in ("left", "right"):
        options[side + "_window_size"] = g.maybe(g.randint(-1, 4))
    options |= {"is_causal": g.maybe(1), "softcap": g.maybe(1.5)}
    g.add("Attention", q, k, v, attn_mask=g.maybe(attention_mask(g, q, past + length)), **options,
          **LAYER)  # fmt: skip


@recipe(3)
def cache_write(g):
    cache = g.pick(ranks=range(2, 5), where=lambda x: 0 < x.size < 5000)
    axis, mode = g.randrange(1, cache.ndim), g.choice([None, "linear", "circular"])
    batch, capacity, shape = cache.shape[0], cache.shape[axis], list(cache.shape)
    shape[axis] = g.randint(1, capacity)
    last = 3 * capacity if mode == "circular" else capacity - shape[axis]
    starts = g.maybe(lambda: g.numpy.integers(0, last + 1, batch))
    update, axis = g.input(shape, cache.dtype), g.spelled(axis, cache.ndim)
    g.add("TensorScatter", cache, update, write_indices=starts, axis=axis, mode=mode)


@recipe(3)
def causal_convolution(g):
    x = g.pick(NARROW, [3], lambda x: 0 < x.size < 5000)
    (batch, width, _), taps = x.shape, g.randint(1, 5)
    dilation = g.randint(1, 3) if g.opset >= 29 else 1
    g.add(
        "CausalConvWithState",
        x,
        g.weights([width, 1, taps], x.dtype),
        bias=g.maybe(g.weights([width], x.dtype)),
        past_state=g.maybe(g.input([batch, width, (taps - 1) * dilation], x.dtype)),
        activation=g.maybe(g.choice(["silu", "swish", "none"])),
        dilation=dilation if dilation > 1 else None,
        outputs=2,
        oracles=(NUMPY,) if dilation > 1 else None,
        **LAYER,
    )


@recipe(3)
def linear_attention(g):
    need(g.opset >= 27)
    rule = g.choice(["linear", "gated", "delta", "gated_delta", None])
    batch, key_size, value_size = g.randint(1, 2), g.randint(1, 9), channels(g)
    key_heads, group = g.randint(1, 2), g.randint(1, 3)
    value_heads = key_heads * group if g.opset >= 29 and g.chance(0.5) else None
    query_heads, heads = key_heads * (1 if value_heads else group), value_heads or key_heads

    def steps(width, low, high):
        shape = lambda length: [batch, length // 4, width]  # noqa: E731
        return g.source(lambda n: g.numpy.uniform(low, high, shape(n)).astype(np.float32))

    decay = (
        steps(heads * g.choice([1, key_size]), -1, 0) if rule not in ("linear", "delta") else None
    )
    g.add(
        "LinearAttention",
        steps(query_heads * key_size, -1, 1),
        steps(key_heads * key_size, -0.5, 0.5),
        steps(heads * value_size, -1, 1),
        past_state=g.maybe(g.weights([batch, heads, key_size, value_size], np.float32)),
        decay=decay,
        beta=steps(g.choice([heads, 1]), 0, 1) if rule not in ("linear", "gated") else None,
        q_num_heads=query_heads,
        kv_num_heads=key_heads,
        v_num_heads=value_heads,
        update_rule=rule,
        scale=g.maybe(0.7),
        outputs=g.randint(2, 2 + (g.opset >= 29)),
        oracles=(NUMPY,),
        **LAYER,
    )


@recipe(3)
def gated_unit(g):
    gate = g.pick(NARROW)
    options = {"alpha": g.maybe(1.7), "approximate": g.maybe("tanh"), "error": SUMS}
    same_shape = lambda a, b: a.shape == b.shape and tame(a, b)  # noqa: E731
    op, linear = g.choice(["SwiGLU", "GeGLU"]), g.input(gate.shape, gate.dtype)
    g.add(op, gate, linear, defined=same_shape, **options)


@recipe(3)
def experts(g):
    x = g.pick(FLOATS, [2])
    (rows, depth), groups, width, flips = x.shape, g.randint(1, 6), channels(g), g.randrange(2)
    w = g.weights([groups, width, depth] if flips else [groups, depth, width], x.dtype)
    shape = [rows, g.randint(1, 3)]
    chosen = g.operand(lambda: g.numpy.integers(0, groups, shape), g.choice(SIGNED[:2]))
    bias = g.maybe(g.weights([groups, width], x.dtype))
    fits = lambda *xs: tame(*xs) and len(xs[0]) == len(xs[2])  # noqa: E731
    g.add("GroupedMatMul", x, w, chosen, bias=bias, transB=flips, error=SUMS, defined=fits)


@recipe(3)
def running_log_sum(g):
    x = g.pick(FLOATS, range(1, 5))
    g.add("LogCumSumExp", x, axis=g.maybe(g.axis(x.ndim)), error=SUMS)
