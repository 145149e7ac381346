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
