"""Fourier bases in weights run as FFTs, and near misses do not."""

import numpy as np
import pytest
from planned import check, frames_of, noise, overlap_add, rewrites, transforms
from scipy.signal import get_window


def basis(length, taps=None, bins=None, window="hann"):
    """Cosines and sines, each [bins, taps]."""
    taps = taps or length
    angles = 2 * np.pi * np.outer(bins or range(length // 2 + 1), range(taps)) / length
    weights = get_window(window, taps)
    return np.cos(angles) * weights, np.sin(angles) * weights


ARRANGEMENTS = {
    "cos, -sin": lambda c, s: np.concatenate([c, -s]),
    "cos, sin": lambda c, s: np.concatenate([c, s]),
    "sin, cos": lambda c, s: np.concatenate([s, c]),
    "interleaved": lambda c, s: np.stack([c, -s], 1).reshape(-1, c.shape[1]),
    "cos alone": lambda c, s: c,
    "sin alone": lambda c, s: s,
}
BASES = {
    "hann 256": {"length": 256},
    "odd": {"length": 255, "window": "hamming"},
    "prime": {"length": 257, "window": "boxcar"},
    "short window": {"length": 512, "taps": 400, "window": "blackman"},
    "some bins": {"length": 400, "bins": range(7, 150), "window": ("kaiser", 6)},
    "two-sided": {"length": 200, "bins": range(200), "window": "flattop"},
}
every_basis = pytest.mark.parametrize("kind", BASES)
every_arrangement = pytest.mark.parametrize("arrangement", ARRANGEMENTS)


def weights(kind, arrangement, dtype=np.float32):
    return ARRANGEMENTS[arrangement](*basis(**BASES[kind])).astype(dtype)


@every_basis
@every_arrangement
def test_stft_as_conv(kind, arrangement):
    w, x = weights(kind, arrangement), noise(2, 1, 3000)
    bias = noise(len(w))
    frames = frames_of(np.pad(x[:, 0], ((0, 0), (30, 50))), w.shape[1], 100)
    steps = check(
        "y = Conv <strides = [100], pads = [30, 50]> (x, w, b)",
        {"x": x},
        {"w": w[:, None], "b": bias},
        (frames @ w.T + bias).transpose(0, 2, 1),
    )
    assert transforms(steps) == 1


@every_basis
@every_arrangement
def test_istft_as_conv_transpose(kind, arrangement):
    w = weights(kind, arrangement)
    x = noise(2, len(w), 9)
    want = overlap_add(x.transpose(0, 2, 1).astype(np.float64) @ w, 64)[:, None, 10:-20]
    nodes = "y = ConvTranspose <strides = [64], pads = [10, 20]> (x, w)"
    assert "baked-dft" in rewrites(check(nodes, {"x": x}, {"w": w[:, None]}, want))


@pytest.mark.parametrize("batch", [(), (1,), (3,)])
@pytest.mark.parametrize("kind", ["hann 256", "odd", "short window"])
@pytest.mark.parametrize("by_rows", [False, True])
def test_cosines_stacked_on_sines_as_tensorflow_exports_them(batch, kind, by_rows):
    cosines, sines = basis(**BASES[kind])
    w = np.float32([cosines, -sines]).reshape(2, *[1] * len(batch), *cosines.shape)
    x = noise(*batch, 9, w.shape[-1])
    want = x.astype(np.float64) @ w.mT
    if by_rows:
        steps = check("y = MatMul(x, w)", {"x": x}, {"w": w.mT}, want)
    else:
        steps = check("y = MatMul(w, x)", {"x": x.mT.copy()}, {"w": w}, want.mT)
    assert transforms(steps) == 1


def test_a_stack_whose_layers_meet_different_signals_stays_a_product():
    w, x = np.float32(basis(256)), noise(2, 256, 9)
    assert not transforms(check("y = MatMul(w, x)", {"x": x}, {"w": w}, w @ x.astype(np.float64)))


def pseudo_inverse(length, taps, arrangement="cos, -sin"):
    plain = ARRANGEMENTS[arrangement](*basis(length, taps, window="boxcar"))
    return (np.linalg.pinv(plain).T * get_window("hann", taps)).astype(np.float32)


def transforms_in_istft(w, frames=9):
    x = noise(2, len(w), frames)
    want = overlap_add(x.transpose(0, 2, 1).astype(np.float64) @ w, 64)[:, None]
    nodes = "y = ConvTranspose <strides = [64]> (x, w)"
    return transforms(check(nodes, {"x": x}, {"w": w[:, None]}, want))


def transforms_in_stft(w):
    x = noise(1, 1, 1000)
    want = (frames_of(x[:, 0], w.shape[1], 128) @ w.T).transpose(0, 2, 1)
    return transforms(check("y = Conv <strides = [128]> (x, w)", {"x": x}, {"w": w[:, None]}, want))


@pytest.mark.parametrize("length, taps", [(256, 256), (256, 200), (250, 126)])
@pytest.mark.parametrize("arrangement", ["cos, -sin", "cos, sin"])
@pytest.mark.parametrize("frames", [1, 40])
def test_istft_by_the_pseudo_inverse(length, taps, arrangement, frames):
    assert transforms_in_istft(pseudo_inverse(length, taps, arrangement), frames) == 1


def test_near_misses_of_a_short_pseudo_inverse():
    w = pseudo_inverse(256, 200)
    assert transforms_in_stft(w) == 0
    w[-1, -1] += 2e-6 * w.max()
    assert transforms_in_istft(w) == 0


def test_outermost_rows_with_gains_of_their_own():
    """An orthonormal basis has its outermost rows divided by the root of 2."""
    w = weights("hann 256", "cos, -sin", np.float64) / 8
    w[[0, 128]] /= np.sqrt(2)
    assert transforms_in_stft(w.astype(np.float32)) == 1
    assert transforms_in_istft(w.astype(np.float32)) == 1


def test_no_gain_makes_a_sine_of_the_highest_frequency():
    w = weights("hann 256", "cos, -sin")
    w[-1] = get_window("hann", 256) * (np.arange(256) % 2)
    assert transforms_in_stft(w) == 0


@pytest.mark.parametrize("dtype, peak_tol", [(np.float32, 2e-6), (np.float64, 1e-12)])
@pytest.mark.parametrize("inverse", [False, True])
def test_products_on_either_side(dtype, peak_tol, inverse):
    length = 128
    phases = np.outer(range(length // 2 + 1), range(length)) % length
    w = np.concatenate([f(2 * np.pi * phases / length) for f in (np.cos, np.sin)]).astype(dtype)
    w = w.T if inverse else w
    x = noise(3, w.shape[1], 5, dtype=dtype)
    want = w.astype(np.float64) @ x
    assert transforms(check("y = MatMul(w, x)", {"x": x}, {"w": w}, want, peak_tol)) == 1
    rows = {"x": x.transpose(0, 2, 1)}
    steps = check("y = MatMul(x, w)", rows, {"w": w.T}, want.transpose(0, 2, 1), peak_tol)
    assert transforms(steps) == 1


@pytest.mark.parametrize("sines_first", [False, True])
def test_two_tensors_share_one_transform(sines_first):
    cosines, sines = (part.astype(np.float32) for part in basis(256))
    x = noise(1, 1, 1, 2000)
    parts = [f"{y} = Conv <strides = [1, 80]> (x, {w})" for y, w in (("re", "c"), ("im", "s"))]
    nodes = " ".join(parts[:: -1 if sines_first else 1])
    frames = frames_of(x[0, 0, 0], 256, 80)
    steps = check(
        nodes + " a = Mul(re, re) b = Mul(im, im) p = Add(a, b) y = Sqrt(p)",
        {"x": x},
        {"c": cosines[:, None, None], "s": sines[:, None, None]},
        np.hypot(frames @ cosines.T, frames @ sines.T).T[None, :, None],
    )
    assert len(steps) == 1
    assert {"baked-dft", "fft-power"} <= rewrites(steps)


@pytest.mark.parametrize("where", [(0, 0), (77, 200), (129, 13), (257, 255)])
def test_one_wrong_weight_keeps_the_convolution(where):
    w, x = weights("hann 256", "cos, -sin"), noise(1, 1, 1000)
    w[where] += 2e-6
    want = (frames_of(x[:, 0], 256, 128) @ w.T).transpose(0, 2, 1)
    steps = check("y = Conv <strides = [128]> (x, w)", {"x": x}, {"w": w[:, None]}, want)
    assert "baked-dft" not in rewrites(steps)


@pytest.mark.parametrize(
    "channels, outputs, groups, taps, stride",
    [(1, 1, 1, 1001, 1), (4, 8, 4, 513, 1), (6, 4, 2, 400, 1), (8, 8, 1, 1200, 2)],
)
def test_long_filters(channels, outputs, groups, taps, stride):
    x, w = noise(2, channels, 9000), noise(outputs, channels // groups, taps, seed=1)
    frames = frames_of(np.pad(x, ((0, 0), (0, 0), (100, 7))), taps, stride)
    want = np.einsum(
        "ngctk,gmck->ngmt",
        frames.reshape(2, groups, -1, *frames.shape[2:]),
        w.reshape(groups, -1, *w.shape[1:]).astype(np.float64),
    ).reshape(2, outputs, -1)
    nodes = f"y = Conv <group = {groups}, strides = [{stride}], pads = [100, 7]> (x, w)"
    assert "fft-convolution" in rewrites(check(nodes, {"x": x}, {"w": w}, want, 1e-5))


def test_many_small_groups_on_a_short_signal_stay_direct():
    x, w = noise(1, 64, 327), noise(64, 4, 128, seed=1)
    frames = frames_of(x, 128, 1).reshape(16, 4, 200, 128)
    want = np.einsum("gctk,gmck->gmt", frames, w.reshape(16, 4, 4, 128)).reshape(1, 64, 200)
    assert transforms(check("y = Conv <group = 16> (x, w)", {"x": x}, {"w": w}, want, 1e-5)) == 0


@pytest.mark.parametrize("down, up", [(441, 160), (147, 320)])
@pytest.mark.parametrize("length", [100, 5000])
@pytest.mark.parametrize("order", [[0, 1, 2], [0, 2, 1]])
def test_a_polyphase_resampler_skips_its_zeros(down, up, length, order):
    reach = 6 * down // min(down, up) + 1
    times = (np.arange(-reach, reach + down) / down - np.arange(up)[:, None] / up) * min(down, up)
    w = (np.sinc(times) * np.maximum(1 - np.abs(times) / 6, 0)).astype(np.float32)
    x, bias = noise(2, 1, length), noise(up, seed=1)
    frames = frames_of(np.pad(x[:, 0], ((0, 0), (reach, reach + down))), w.shape[1], down)
    steps = check(
        f"c = Conv <strides = [{down}], pads = [{reach}, {reach + down}]> (x, w, b) "
        f"y = Transpose <perm = {order}> (c)",
        {"x": x},
        {"w": w[:, None], "b": bias},
        (frames @ w.T + bias).transpose(0, 2, 1).transpose(order),
    )
    assert "gemm banded" in [step["kernel"] for step in steps]


def test_a_resampler_that_computes_its_filters_does_so_once_and_skips_their_dust():
    taps, phases = np.arange(-17, 458) / 441 * 158.4, np.arange(160)[:, None, None] / 160 * 158.4
    times = np.clip(taps - phases, -6, 6)
    w, x = np.cos(times * np.pi / 12) ** 4, noise(1, 1, 5000)
    steps = check(
        "t = Sub(taps, phases) c = Clip(t, low, high) a = Mul(c, turn) s = Cos(a) q = Mul(s, s) "
        "w = Mul(q, q) y = Conv <strides = [441]> (x, w)",
        {"x": x},
        {
            name: np.float32(value)
            for name, value in zip(
                ["taps", "phases", "low", "high", "turn"],
                [taps, phases, -6, 6, np.pi / 12],
                strict=True,
            )
        },
        (frames_of(x[:, 0], 475, 441) @ w[:, 0].T).mT,
        peak_tol=2e-5,
    )
    assert [step["kernel"] for step in steps if step["kernel"] != "copy"] == ["gemm banded"]
