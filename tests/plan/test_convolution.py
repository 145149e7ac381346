"""What the rewrites fold into a convolution, and when it goes through the FFT."""

import numpy as np
import pytest
from planned import check, frames_of, model_of, noise, rewrites

from support import phasor

CONV = "Conv <pads = [1, 1]>"
SIZE = (1, 6, 3000)
X, W = noise(*SIZE), noise(6, 6, 3, seed=1)


def convolved(x):
    return np.einsum("nctk,mck->nmt", frames_of(np.pad(x, ((0, 0), (0, 0), (1, 1))), 3, 1), W)


def leaky(x):
    return np.where(x < 0, x * np.float32(0.01), x)


def test_a_residual_block_is_one_step():
    nodes = f"a = LeakyRelu(x) c = {CONV} (a, w) s = Add(x, c) y = Relu(s)"
    steps = check(nodes, {"x": X}, {"w": W}, np.maximum(convolved(leaky(X)) + X, 0))
    assert len(steps) == 1
    assert {"prologue", "epilogue"} <= rewrites(steps)


@pytest.mark.parametrize("taps, stride", [(4, 2), (7, 3), (10, 5), (11, 4), (23, 2)])
@pytest.mark.parametrize("pads", [(0, 0), (5, 2)])
def test_a_strided_layer_goes_by_its_phases_and_keeps_a_nan_in_place(taps, stride, pads):
    x, w, b = noise(2, 64, 1100 * stride + 1), noise(64, 64, taps, seed=1), noise(64, seed=2)
    frames = frames_of(np.pad(x, ((0, 0), (0, 0), pads)), taps, stride)
    want = np.einsum("nctk,mck->nmt", frames, w, optimize=True) + b[:, None]
    nodes = f"c = Conv <strides = [{stride}], pads = {list(pads)}> (x, w, b) y = Relu(c)"
    steps = check(nodes, {"x": x}, {"w": w, "b": b}, want.clip(0))
    assert {"polyphase", "epilogue"} <= rewrites(steps)

    x[:] = 0
    x[0, 3, 500 : 500 + 20 * stride : 10 * stride + 1] = np.nan
    (y,) = phasor.run(model_of(nodes, {"x": x}, {"w": w, "b": b}), {"x": x})
    spoilt = np.isnan(frames_of(np.pad(x, ((0, 0), (0, 0), pads)), taps, stride)).any((1, 3))
    np.testing.assert_array_equal(y, np.where(spoilt[:, None], np.nan, b.clip(0)[:, None]))


def test_convolutions_that_share_an_activation_each_take_it():
    nodes = f"a = Relu(x) c = {CONV} (a, w) d = {CONV} (a, v) y = Add(c, d)"
    steps = check(nodes, {"x": X}, {"w": W, "v": 2 * W}, 3 * convolved(np.maximum(X, 0)))
    assert len(steps) == 2


@pytest.mark.parametrize(
    "nodes, want",
    [
        (f"c = {CONV} (x, w) s = Add(c, x) y = Mul(s, two)", (convolved(X) + X) * 2),
        (f"c = {CONV} (x, w) s = Add(c, x) y = Add(s, x)", convolved(X) + 2 * X),
        (f"c = {CONV} (x, w) r = Relu(c) y = Add(r, x)", np.maximum(convolved(X), 0) + X),
        (f"a = Max(x, two) y = {CONV} (a, w)", convolved(np.maximum(X, 2))),
        (f"a = Relu(x) c = {CONV} (a, w) y = Add(c, a)", convolved(X.clip(0)) + X.clip(0)),
    ],
)
def test_what_cannot_be_folded_stays_a_step(nodes, want):
    assert len(check(nodes, {"x": X}, {"w": W, "two": np.float32(2)}, want)) == 2


@pytest.mark.parametrize(
    "w, by_fft",
    [((1, 1, 48), False), ((1, 1, 256), True), ((40, 1, 64), False), ((8, 8, 64), True)],
)
def test_the_fft_takes_long_filters_and_sooner_where_channels_mix(w, by_fft):
    feeds = {"x": noise(1, w[1], 8000)}
    steps = phasor.Session(model_of("y = Conv(x, w)", feeds, {"w": noise(*w)})).steps(feeds)
    assert ("fft-convolution" in rewrites(steps)) == by_fft
