"""A fast form may change rounding, but not what a result means.

Seeded layers meet silence, constants, masks, impulses and 120 dB of range. PHASOR_SEEDS=0:1000
tries more of them.
"""

import os

import numpy as np
import pytest
from planned import frames_of, ints, model_of, noise, rewrites
from scipy import signal as scipy_signal

from support import phasor

SEEDS = range(*map(int, os.environ.get("PHASOR_SEEDS", "0:12").split(":")))


def signals(random, shape):
    """By name. The last axis is time."""
    length = shape[-1]
    edges = np.sort(random.integers(length // 8, length - length // 8, 4))
    is_loud = np.searchsorted(edges, np.arange(length)) % 2 == 0
    sound = random.standard_normal(shape)
    impulses = np.zeros(shape)
    impulses.flat[random.integers(0, impulses.size, 5)] = random.uniform(0.1, 100, 5)
    with_faults = sound.copy()
    with_faults.flat[random.integers(0, sound.size, 2)] = np.nan, np.inf
    named = {
        "zeros": np.zeros(shape),
        "constant": np.full(shape, random.uniform(0.1, 3)),
        "silence": sound * is_loud,
        "power over silence": sound**2 * is_loud,
        "mask": (random.random(shape) < 0.01) | (random.random(shape) < 0.5) & is_loud,
        "integers": random.integers(0, 2000, shape) * is_loud,
        "impulses": impulses,
        "120 dB": sound * np.where(is_loud, 1, 1e-6),
        "120 dB of power": sound**2 * np.where(is_loud, 1, 1e-12),
        "faint": sound**2 * is_loud * 1e-24,
        "NaN and infinity": with_faults,
    }
    return {name: x.astype(np.float32) for name, x in named.items()}


def filters(random, shape, kind):
    taps = shape[-1]
    return {
        "trained": lambda: random.standard_normal(shape),
        "window": lambda: random.uniform(0.1, 1, shape) * np.hanning(taps + 2)[1:-1],
        "box": lambda: np.ones(shape),
        "integers": lambda: random.integers(-3, 4, shape) / 4,
        "masked": lambda: random.standard_normal(shape) * (np.arange(taps) < taps / 2),
    }[kind]().astype(np.float32)


def convolved(x, w, stride, dilation, pad):
    """In float64, term by term."""
    x = np.pad(x[0].astype(np.float64), [(0, 0)] + [(pad, pad)] * (x.ndim - 2))
    if w.ndim == 3:
        windows = frames_of(x, (w.shape[-1] - 1) * dilation + 1, stride)[..., ::dilation]
        return np.einsum("ctk,mck->mt", windows, w.astype(np.float64))[None]
    spans = [(taps - 1) * dilation + 1 for taps in w.shape[2:]]
    windows = np.lib.stride_tricks.sliding_window_view(x, spans, (1, 2))
    return np.tensordot(w, windows[..., ::dilation, ::dilation], ([1, 2, 3], [0, 3, 4]))[None]


def long_filter(random):
    channels, maps = [(1, 1), (1, 1), (1, 3), (8, 8)][random.integers(4)]
    taps = int(random.integers(300, 900) if channels == 1 else random.integers(80, 120))
    length = int(random.integers(6000, 9000) // (1 if channels == 1 else 3))
    stride = 2 if maps == 1 and taps > 600 else 1
    return (1, channels, length), (maps, channels, taps), stride, 1, int(random.integers(taps))


def many_channels(random):
    dilation, pad = int(random.choice([1, 1, 2, 3])), int(random.integers(3))
    if random.integers(2):
        width = int(random.integers(40, 60))
        return (1, 32, 24, width), (32, 32, 3, int(random.choice([3, 5]))), 1, dilation, pad
    taps = int(random.choice([3, 5, 7, 11]))
    return (1, 48, int(random.integers(700, 900))), (48, 48, taps), 1, dilation, pad


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("layer", [long_filter, many_channels])
def test_each_sum_of_a_convolution_is_right_on_its_own_scale(layer, seed):
    random = np.random.default_rng(seed)
    x_shape, w_shape, stride, dilation, pad = layer(random)
    kind = ["trained", "window", "trained", "box", "integers", "masked"][seed % 6]
    w, rank = filters(random, w_shape, kind), len(x_shape) - 2
    geometry = (
        f"strides = {[stride] * rank}, dilations = {[dilation] * rank}, pads = {[pad] * 2 * rank}"
    )
    feeds = {"x": np.zeros(x_shape, np.float32)}
    nodes = f"y = Conv <{geometry}> (x, w) whole = Floor(y)"
    model = model_of(nodes, feeds, {"w": w}, "y whole")
    plain = phasor.Session(model, optimize=False)
    sessions = [phasor.Session(model, isa=isa) for isa in phasor.isas()]
    # A weight that training left near zero by chance promises nothing.
    sizes = np.maximum(np.abs(w), 0.05) if kind == "trained" else np.abs(w)
    for name, x in signals(random, x_shape).items():
        with np.errstate(invalid="ignore"):
            want = convolved(x, w, stride, dilation, pad)
            scale = convolved(np.abs(x), sizes, stride, dilation, pad)
        is_finite = np.isfinite(plain.run([x])[0])
        for session in sessions:
            y = session.run([x])[0]
            assert np.isfinite(y[is_finite]).all(), name
            error = np.abs(y[is_finite] - want[is_finite])
            assert (error <= 1e-3 * scale[is_finite]).all(), name
            if kind in ("box", "integers") and name in ("mask", "integers"):
                np.testing.assert_array_equal(y, want, name)


@pytest.mark.parametrize(
    ("layer", "kind", "form"),
    [
        (long_filter, "trained", "fft"),
        (long_filter, "window", "fft"),
        (long_filter, "box", "fft"),
        (many_channels, "trained", "winograd"),
    ],
)
def test_those_layers_do_take_the_fast_forms(layer, kind, form):
    random = np.random.default_rng(0)
    x_shape, w_shape, *_ = layer(random)
    feeds = {"x": noise(*x_shape)}
    model = model_of("y = Conv(x, w)", feeds, {"w": filters(random, w_shape, kind)})
    steps = phasor.Session(model, provider="cpu").steps(feeds)
    assert any(form in step["kernel"] for step in steps)


def test_what_is_folded_into_a_layer_also_reaches_its_silence():
    x, w, bias = noise(1, 48, 900), noise(48, 48, 3, seed=1), noise(48, seed=2)
    x[..., 301:598] = -np.abs(x[..., 301:598])
    nodes = "a = Relu(x) c = Conv <pads = [1, 1]> (a, w, bias) s = Add(c, x) y = LeakyRelu(s)"
    session = phasor.Session(model_of(nodes, {"x": x}, {"w": w, "bias": bias}), provider="cpu")
    assert [step["kernel"] for step in session.steps([x])] == ["conv-winograd"]
    want = bias[:, None] + x[0, :, 302:597]
    np.testing.assert_array_equal(
        session.run([x])[0][0, :, 302:597], np.where(want < 0, want * np.float32(0.01), want)
    )


def test_a_transposed_layer_keeps_its_silence():
    x, w = noise(1, 48, 900), noise(48, 48, 3, seed=1)
    x[..., 301:598] *= 1e-9
    model = model_of("y = ConvTranspose(x, w)", {"x": x}, {"w": w})
    want = convolved(x, w.swapaxes(0, 1)[..., ::-1], 1, 1, 2)[..., 303:598]
    np.testing.assert_allclose(phasor.run(model, [x])[0][..., 303:598], want, atol=1e-12)


def basis(length, window):
    angles = 2 * np.pi * np.outer(np.arange(length // 2 + 1), np.arange(length)) / length
    return (np.concatenate([np.cos(angles), -np.sin(angles)]) * window)[:, None].astype(np.float32)


SPECTRA = {
    "baked": "s = Conv <strides = [8]> (x, basis) re, im = Split <axis = 1, num_outputs = 2> (s)",
    "scaled before": "a = Mul(x, gain) b = Reshape(a, column) s = STFT(b, hop, window) "
    "re, im = Split <axis = -1, num_outputs = 2> (s)",
    "scaled after": "b = Reshape(x, column) t = STFT(b, hop, window) s = Div(t, gain) "
    "re, im = Split <axis = -1, num_outputs = 2> (s)",
}
POWER = "rr = Mul(re, re) ii = Mul(im, im) power = Add(rr, ii) "
READERS = {
    "phase": "r = Div(im, re) y = Atan(r)",
    "logarithm": POWER + "y = Log(power)",
    "direction": POWER + "size = Sqrt(power) y = Div(re, size)",
    "whitening": POWER + "y = Pow(power, minus)",
    "floored logarithm": POWER + "floored = Add(power, floor) y = Log(floored)",
    "magnitude": POWER + "y = Sqrt(power)",
}


def spectral_model(spectrum, reader, length, window):
    constants = {
        "basis": basis(length, window),
        "window": window.astype(np.float32),
        "hop": np.int64(8),
        "column": ints(1, -1, 1),
        "gain": np.float32(0.3),
        "minus": np.float32(-0.5),
        "floor": np.float32(1e-10),
    }
    return model_of(f"{SPECTRA[spectrum]} {READERS[reader]}", {"x": noise(1)}, constants)


@pytest.mark.parametrize("reader", READERS)
@pytest.mark.parametrize("spectrum", SPECTRA)
def test_what_is_finite_of_a_spectrum_stays_finite(spectrum, reader):
    random = np.random.default_rng(0)
    for length, name in (64, "boxcar"), (20, "hann"), (120, "hamming"):
        model = spectral_model(spectrum, reader, length, scipy_signal.get_window(name, length))
        fast, plain = phasor.Session(model), phasor.Session(model, optimize=False)
        ramp = np.arange(1000, dtype=np.float32).reshape(1, 1, -1)
        for kind, x in (signals(random, ramp.shape) | {"saw": ramp % 4, "ramp": ramp}).items():
            assert np.isfinite(fast.run([x])[0][np.isfinite(plain.run([x])[0])]).all(), kind


@pytest.mark.parametrize("spectrum", SPECTRA)
def test_the_phase_of_a_constant_is_finite(spectrum):
    model = spectral_model(spectrum, "phase", 20, scipy_signal.get_window("hann", 20))
    assert np.isfinite(phasor.run(model, [np.full((1, 1, 400), 0.25, np.float32)])[0]).all()


@pytest.mark.parametrize("reader", ["floored logarithm", "magnitude"])
def test_a_basis_whose_readers_bear_zeros_still_becomes_a_transform(reader):
    model = spectral_model("baked", reader, 64, np.ones(64))
    assert "baked-dft" in rewrites(phasor.Session(model).steps([noise(1, 1, 1000)]))


@pytest.mark.parametrize("terms", [7, 10, 41, 47, 55, 61, 83, 97])
@pytest.mark.parametrize(
    "share",
    [
        "s = Conv(x, box) share = Mul(s, reciprocal)",
        "s = MatMul(frames, column) share = Mul(s, reciprocal)",
        "t = Transpose <perm = [0, 2, 1]> (frames) s = MatMul(frames, t) share = Div(s, terms)",
        "share = AveragePool <kernel_shape = [{terms}]> (x)",
        "share = ReduceMean(frames, last)",
    ],
)
def test_a_full_count_compares_as_full(share, terms, isa):
    reciprocal = np.float32(1 / terms)
    constants = {
        "box": np.ones((1, 1, terms), np.float32),
        "column": np.ones((terms, 3), np.float32),
        "reciprocal": reciprocal,
        "terms": np.float32(terms),
        "last": ints(-1),
        "full": np.float32(terms) * reciprocal if "reciprocal" in share else np.float32(1),
    }
    feeds = {"x": np.ones((1, 1, 300), np.float32), "frames": np.ones((1, 200, terms), np.float32)}
    model = model_of(share.format(terms=terms) + " y = Equal(share, full)", feeds, constants)
    assert phasor.run(model, feeds, isa=isa)[0].all()


@pytest.mark.parametrize("width", [7, 41, 256, 1000])
@pytest.mark.parametrize("axis", [0, 1])
def test_a_constant_line_normalises_to_zero(width, axis, isa):
    nodes = """m = ReduceMean(x, axis) d = Sub(x, m) q = Mul(d, d) v = ReduceMean(q, axis)
               t = Add(v, epsilon) s = Sqrt(t) y = Div(d, s)"""
    x = np.moveaxis(np.tile(np.arange(40, dtype=np.float32), (width, 1)), 0, axis).copy()
    model = model_of(nodes, {"x": x}, {"axis": ints(axis), "epsilon": np.float32(1e-12)})
    np.testing.assert_array_equal(phasor.run(model, [x], isa=isa)[0], np.zeros_like(x))
