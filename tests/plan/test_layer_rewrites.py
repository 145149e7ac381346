"""Rewrites of quantised layers, normalisations, small products and updates of state."""

import numpy as np
import pytest
from planned import check, ints, model_of, noise, rewrites

from support import phasor


def random_bytes(dtype, *shape, seed=0):
    limits = np.iinfo(dtype)
    return np.random.default_rng(seed).integers(limits.min, limits.max + 1, shape).astype(dtype)


def kernels(steps):
    return [step["kernel"] for step in steps]


def convolve(x, w, pads, strides=(1, 1), dilations=(1, 1), group=1):
    x = np.pad(x.astype(np.float64), ((0, 0), (0, 0), pads[::2], pads[1::2]))
    spans = [(taps - 1) * d + 1 for taps, d in zip(w.shape[2:], dilations, strict=True)]
    windows = np.lib.stride_tricks.sliding_window_view(x, spans, (2, 3))
    windows = windows[:, :, :: strides[0], :: strides[1], :: dilations[0], :: dilations[1]]
    parts = zip(np.split(windows, group, 1), np.split(w, group), strict=True)
    return np.concatenate([np.einsum("nchwij,mcij->nmhw", a, b) for a, b in parts], 1)


def conv_attributes(pads, strides, dilations, group):
    return f"<pads = {pads}, strides = {strides}, dilations = {dilations}, group = {group}>"


@pytest.mark.parametrize("x_type, w_type", [(np.uint8, np.int8), (np.int8, np.uint8)])
@pytest.mark.parametrize("axis", [0, 1])
def test_dequantized_factors_are_multiplied_as_bytes(x_type, w_type, axis):
    x, w, bias = random_bytes(x_type, 7, 40), random_bytes(w_type, 40, 40, seed=1), noise(40)
    x_zero, w_zero = x_type(17), random_bytes(w_type, 40, seed=2)
    scales = np.abs(noise(40, seed=3))
    along = [slice(None), None] if axis == 0 else [None, slice(None)]
    weights = (w.astype(np.float64) - w_zero[*along]) * scales[*along]
    steps = check(
        f"a = DequantizeLinear(x, s, z) b = DequantizeLinear <axis = {axis}> (w, scales, zeros) "
        "y = Gemm <transB = 1> (a, b, bias)",
        {"x": x},
        {
            "s": np.float32(0.3),
            "z": x_zero,
            "w": w,
            "scales": scales,
            "zeros": w_zero,
            "bias": bias,
        },
        (x.astype(np.float64) - x_zero) * np.float32(0.3) @ weights.T + bias,
    )
    # Scales along the summed axis cannot be taken out of the sum.
    assert ("byte-product" in rewrites(steps)) == (axis == 0)


WINDOWS = [
    ([1, 1, 1, 1], [1, 1], [1, 1], 1),
    ([0, 2, 3, 0], [1, 1], [2, 1], 2),
    ([2, 0, 0, 1], [2, 3], [1, 2], 1),
    ([1, 1, 1, 1], [1, 1], [1, 1], 32),
]


@pytest.mark.parametrize("window", WINDOWS)
def test_quantized_convolutions(window):
    group = window[-1]
    x = random_bytes(np.uint8, 2, 32, 9, 21)
    w = random_bytes(np.int8, 32, 32 // group, 3, 3, seed=1)
    zeros, scales, bias = random_bytes(np.int8, 32, seed=2), np.abs(noise(32)), noise(32, seed=3)
    sums = convolve(x - 100.0, w - zeros[:, None, None, None].astype(np.float64), *window)
    constants = {"z": np.uint8(100), "w": w, "zeros": zeros}
    attributes = conv_attributes(*window)
    check(f"y = ConvInteger {attributes} (x, w, z, zeros)", {"x": x}, constants, sums, peak_tol=0)
    steps = check(
        "a = DequantizeLinear(x, s, z) b = DequantizeLinear <axis = 0> (w, scales, zeros) "
        f"y = Conv {attributes} (a, b, bias)",
        {"x": x},
        constants | {"s": np.float32(0.5), "scales": scales, "bias": bias},
        sums * 0.5 * scales[:, None, None] + bias[:, None, None],
        peak_tol=1e-5,
    )
    assert ("byte-product" in rewrites(steps)) == (group < 32)


@pytest.mark.parametrize("group", [1, 2, 6])
@pytest.mark.parametrize(
    "size, pads, dilations",
    [
        ((3, 5), [0, 0, 0, 0], [1, 1]),
        ((2, 7), [1, 1, 0, 2], [1, 2]),
        ((1, 1), [1, 2, 1, 2], [1, 1]),
    ],
)
def test_a_convolution_with_one_output_is_a_product(size, pads, dilations, group):
    x, w, bias = noise(2, 6, *size), noise(6, 6 // group, 3, 5, seed=1), noise(6, seed=2)
    window = pads, [2, 2], dilations, group
    steps = check(
        f"y = Conv {conv_attributes(*window)} (x, w, bias)",
        {"x": x},
        {"w": w, "bias": bias},
        convolve(x, w, *window) + bias[:, None, None],
    )
    assert not any("conv" in kernel for kernel in kernels(steps))


SPREAD = "q = Pow(c, two) v = ReduceMean(q, axes) e = Add(v, epsilon) s = Sqrt(e)"
AFFINE = "t = Mul(scale, n) y = Add(t, bias)"


@pytest.mark.parametrize("axes", [(2,), (1,), (1, 2), (0, 2)])
@pytest.mark.parametrize("centres", [True, False])
@pytest.mark.parametrize("division", ["n = Div(c, s)", "r = Reciprocal(s) n = Mul(c, r)"])
def test_a_spelled_normalization_is_one_step(axes, centres, division):
    x = noise(5, 18, 20) + 3
    shape = [extent if axis in axes else 1 for axis, extent in enumerate(x.shape)]
    scale, bias = noise(*shape, seed=1), noise(*shape, seed=2)
    centred = x - centres * x.mean(axes, np.float64, keepdims=True)
    steps = check(
        ("m = ReduceMean(x, axes) c = Sub(x, m)" if centres else "c = Identity(x)")
        + f" {SPREAD} {division} {AFFINE}",
        {"x": x},
        {"axes": ints(*axes), "two": np.float32(2), "epsilon": np.float32(0.25)}
        | {"scale": scale, "bias": bias},
        centred / np.sqrt((centred**2).mean(axes, keepdims=True) + 0.25) * scale + bias,
    )
    assert (kernels(steps) == ["standardize"]) == (axes != (0, 2))


def test_a_mean_over_other_axes_stays_outside_the_normalization():
    x = noise(12, 12)
    centred = x - x.mean(0, np.float64)
    check(
        f"m = ReduceMean(x, first) c = Sub(x, m) {SPREAD} y = Div(c, s)",
        {"x": x},
        {"first": ints(0), "axes": ints(1), "two": np.float32(2), "epsilon": np.float32(0.25)},
        centred / np.sqrt((centred**2).mean(1, keepdims=True) + 0.25),
    )


def test_a_spread_that_is_broadcast_across_is_no_normalization():
    c = noise(12, 12)
    steps = check(
        SPREAD.replace("ReduceMean", "ReduceMean <keepdims = 0>") + " y = Div(c, s)",
        {"c": c},
        {"axes": ints(1), "two": np.float32(2), "epsilon": np.float32(0.25)},
        c / np.sqrt((c.astype(np.float64) ** 2).mean(1) + 0.25),
    )
    assert "normalize" not in rewrites(steps)


def test_scores_are_scaled_through_their_queries():
    q, k = noise(3, 30, 4), noise(3, 4, 30, seed=1)
    steps = check(
        "s = MatMul(q, k) t = Transpose <perm = [0, 2, 1]> (s) y = Div(t, three)",
        {"q": q, "k": k},
        {"three": np.float32(3)},
        (q.astype(np.float64) @ k).transpose(0, 2, 1) / 3,
    )
    assert kernels(steps)[0] == "map" and len(steps) == 2


@pytest.mark.parametrize("batch, heads, length", [(1, 2, 1501), (53, 3, 170)])
def test_long_attention_never_holds_all_its_scores(batch, heads, length):
    q, k, v = (noise(batch, heads, length, 3, seed=seed) for seed in range(3))
    feeds = {"q": q, "k": k, "v": v, "mask": noise(batch, 1, 1, length) > -1}
    weights = np.exp(q @ k.swapaxes(2, 3) / 2) * feeds["mask"]
    nodes = (
        "t = Transpose <perm = [0, 1, 3, 2]> (k) s = MatMul(q, t) h = Mul(s, half) "
        "m = Where(mask, h, low) p = Softmax(m) y = MatMul(p, v)"
    )
    constants = {"half": np.float32(0.5), "low": np.float32(-np.inf)}
    want = weights @ v / weights.sum(3, keepdims=True)
    assert "split-attention" in rewrites(check(nodes, feeds, constants, want, peak_tol=1e-5))
    session = phasor.Session(model_of(nodes, feeds, constants))
    session.run(feeds)
    assert session.memory() < weights.nbytes / 3


def test_many_short_dot_products_are_a_reduction():
    a, b = noise(50, 1, 9), noise(50, 9, 1, seed=1)
    steps = check("y = MatMul(a, b)", {"a": a, "b": b}, {}, a.astype(np.float64) @ b)
    assert kernels(steps) == ["map", "reduce"]


@pytest.mark.parametrize(
    "second, read, is_joined",
    [((2, 3, 4), 3, True), ((2, 3), 3, False), ((1, 2, 3), 3, False), ((2, 3, 4), 1, False)],
)
def test_a_cache_that_is_replaced_in_slices_is_not_copied(second, read, is_joined):
    cache, new = noise(5, 8), noise(2, 8, seed=1)
    want = cache.copy()
    want[:2] = new
    want[list(second)] = want[read] + noise(len(second), 8, seed=2)
    steps = check(
        "a = ScatterND(cache, first, new) old = Gather(a, read) u = Add(old, more) "
        "y = ScatterND(a, second, u)",
        {"cache": cache, "new": new},
        {"first": ints(0, 1)[:, None], "second": ints(*second)[:, None], "read": np.int64(read)}
        | {"more": noise(len(second), 8, seed=2)},
        want,
    )
    assert ("join-updates" in rewrites(steps)) == is_joined
