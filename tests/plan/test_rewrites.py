"""Each rewrite fires where it should, and keeps the values."""

import numpy as np
import pytest
from onnx import helper
from planned import check, frames_of, ints, model_of, noise, overlap_add, rewrites, transforms

from support import phasor

POWERS = {
    "gathers": "re = Gather <axis = 3> (s, zero) im = Gather <axis = 3> (s, one) "
    "a = Pow(re, two) b = Pow(im, two) p = Add(b, a)",
    "sum of squares": "p = ReduceSumSquare <keepdims = 0> (s, last)",
    "squares, then sum": "q = Mul(s, s) p = ReduceSum <keepdims = 0> (q, last)",
}


def triangles(bins, bands):
    centres = np.linspace(0, bins - 1, bands + 2)
    rows = [np.interp(range(bins), centres[i : i + 3], [0, 1, 0]) for i in range(bands)]
    return np.stack(rows, 1).astype(np.float32)


@pytest.mark.parametrize("power", POWERS)
@pytest.mark.parametrize(
    "length, mode", [(3000, "reflect"), (150_001, "reflect"), (150_000, "constant")]
)
def test_front_end_is_one_transform(power, length, mode):
    x, window, bank = noise(2, length), np.hanning(200).astype(np.float32), triangles(101, 20)
    frames = frames_of(np.pad(x, ((0, 0), (100, 100)), mode), 200, 80)
    steps = check(
        f'padded = Pad <mode = "{mode}"> (x, pads) s = STFT(padded, hop, window) {POWERS[power]} '
        "t = Transpose <perm = [0, 2, 1]> (p) y = MatMul(bank, t)",
        {"x": x},
        {
            "pads": ints(0, 100, 0, 100),
            "hop": np.int64(80),
            "window": window,
            "bank": bank.T,
            "zero": np.int64(0),
            "one": np.int64(1),
            "two": np.float32(2),
            "last": ints(-1),
        },
        (np.abs(np.fft.rfft(frames * window)) ** 2 @ bank).transpose(0, 2, 1),
    )
    is_long = length > 100_000
    assert {"fft-power", "fft-bank"} <= rewrites(steps)
    assert ("pad-ends-only" in rewrites(steps)) == is_long
    assert len(steps) == (5 if is_long else 2)


LOGARITHMS = {
    "y = Log(m)": np.log,
    "a = Add(small, m) y = Log(a)": lambda m: np.log(m + 0.5),
    "a = Clip(m, small, large) b = Log(a) y = Div(b, large)": lambda m: (
        np.log(m.clip(0.5, 90)) / 90
    ),
    "a = Max(m, small) b = Add(a, large) c = Log(b) d = Mul(small, c) y = Div(d, large)": (
        lambda m: np.log(m.clip(0.5) + 90) / 180
    ),
}


def front_end(tail, frames, dtype, want):
    x, window = noise(2, 120 + 80 * frames, dtype=dtype), np.hanning(200).astype(dtype)
    x[0, 1:] *= 0.01
    bank = triangles(101, 21).astype(dtype)
    return check(
        "s = STFT(x, hop, window) p = ReduceSumSquare <keepdims = 0> (s, last) "
        f"m = MatMul(p, bank) {tail}",
        {"x": x},
        {"hop": np.int64(80), "window": window, "bank": bank, "last": ints(-1)}
        | {"small": dtype(0.5), "large": dtype(90)},
        want(np.abs(np.fft.rfft(frames_of(x, 200, 80) * window)) ** 2 @ bank),
    )


@pytest.mark.parametrize("tail", LOGARITHMS)
@pytest.mark.parametrize("frames", [1, 37])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_logarithm_of_a_bank_is_taken_in_the_transform(tail, frames, dtype):
    (step,) = front_end(tail, frames, dtype, LOGARITHMS[tail])
    assert "fft-log" in step["rewrites"]


@pytest.mark.parametrize(
    ("tail", "want"),
    [
        ("y = Mul(m, small)", lambda m: m / 2),
        ("a = Log(m) y = Add(a, m)", lambda m: np.log(m) + m),
        ("a = Add(m, small) b = Min(a, large) y = Log(b)", lambda m: np.log((m + 0.5).clip(0, 90))),
        ("a = Add(m, large) b = Log(a) y = Log(b)", lambda m: np.log(np.log(m + 90))),
    ],
)
def test_other_arithmetic_after_a_bank_keeps_its_order(tail, want):
    front_end(tail, 37, np.float32, want)


MASKINGS = {
    "pairs": "g = Unsqueeze(mask, last) z = Mul(g, x)",
    "parts": "re = Gather <axis = -1> (x, zero) im = Gather <axis = -1> (x, one) a = Mul(re, mask) "
    "b = Mul(im, mask) c = Unsqueeze(a, last) d = Unsqueeze(b, last) z = Concat <axis = -1> (c, d)",
}


@pytest.mark.parametrize("masking", MASKINGS)
@pytest.mark.parametrize("length", [64, 75])
@pytest.mark.parametrize("order", [[0, 1, 2, 3], [0, 2, 1, 3]])
@pytest.mark.parametrize("still_axis", [None, 0, 1, 2])
def test_a_mask_is_applied_in_the_synthesis(masking, length, order, still_axis):
    spectrum = noise(2, 43, length // 2 + 1, 2)
    x = spectrum.transpose(order).copy()
    mask = noise(*(1 if i == still_axis else n for i, n in enumerate(x.shape[:3])), seed=1)
    bins = (x.astype(np.float64) * mask[..., None]).transpose(order) @ [1, 1j]
    steps = check(
        f"x = Reshape(given, shape) {MASKINGS[masking]} t = Transpose <perm = {order}> (z) "
        "f = DFT <inverse = 1, onesided = 1> (t, length) r = Reshape(f, flat) "
        "at = Expand(places, rows) zeros = ConstantOfShape(size) "
        'y = ScatterElements <axis = 1, reduction = "add"> (zeros, at, r)',
        {"given": x, "mask": mask},
        {"last": ints(-1), "zero": np.int64(0), "one": np.int64(1), "length": np.int64(length)}
        | {"shape": ints(*x.shape), "flat": ints(2, -1), "size": ints(2, 42 * 16 + length)}
        | {"places": (16 * np.arange(43)[:, None] + np.arange(length)).ravel(), "rows": ints(2, 1)},
        overlap_add(np.fft.irfft(bins, length), 16),
    )
    assert "fft-mask" in rewrites(steps)
    assert len(steps) == 1


def test_a_spectrum_that_is_still_needed_is_not_computed_twice():
    x = noise(7, 64, 1)
    spectrum = np.fft.rfft(x[..., 0].astype(np.float64))
    masked = spectrum * np.abs(spectrum)
    steps = check(
        "s = DFT <onesided = 1> (x) m = ReduceL2(s, last) y = Mul(s, m)",
        {"x": x},
        {"last": ints(-1)},
        np.stack([masked.real, masked.imag], -1),
    )
    assert transforms(steps) == 1


@pytest.mark.parametrize("root_is_read", [False, True])
def test_the_square_of_a_magnitude_is_a_power(root_is_read):
    x, bank = noise(7, 64, 1), np.eye(33, 12, dtype=np.float32)
    magnitude = np.abs(np.fft.rfft(x[..., 0].astype(np.float64)))
    steps = check(
        "s = DFT <onesided = 1> (x) m = ReduceL2 <keepdims = 0> (s, last) p = Pow(m, two) "
        + ("y = Add(p, m)" if root_is_read else "y = MatMul(p, bank)"),
        {"x": x},
        {"last": ints(-1), "two": np.float32(2), "bank": bank},
        magnitude**2 + magnitude if root_is_read else magnitude**2 @ bank,
    )
    assert transforms(steps) == 1
    assert len(steps) == 1 + root_is_read


@pytest.mark.parametrize("masking", ["Mul(t, mask)", "Mul(mask, t)", "Div(t, mask)"])
def test_a_real_mask_goes_on_each_part_of_a_spectrum(masking):
    x, mask = noise(40, 128, 1), 1 + np.abs(noise(65, 40, 1, seed=1))
    gains = mask[..., 0].astype(np.float64) ** (-1 if "Div" in masking else 1)
    steps = check(
        f"s = DFT <onesided = 1> (x) t = Transpose <perm = [1, 0, 2]> (s) m = {masking} "
        "b = Transpose <perm = [1, 0, 2]> (m) y = DFT <onesided = 1, inverse = 1> (b)",
        {"x": x, "mask": mask},
        {},
        np.fft.irfft(np.fft.rfft(x[..., 0].astype(np.float64)) * gains.T)[..., None],
    )
    assert {"simplify", "layout"} <= rewrites(steps)
    assert len(steps) == 4


def test_scales_windows_zeros_and_crops_go_into_the_transform():
    x, window = noise(5, 50, 1), noise(50, 1, seed=1)
    spectrum = np.fft.fft((x * window)[..., 0].astype(np.float64), 96)[:, 3:40] / 3
    steps = check(
        "w = Mul(x, window) p = Pad(w, pads) s = DFT(p) d = Div(s, three) y = Slice(d, a, b, axis)",
        {"x": x},
        {
            "window": window,
            "pads": ints(0, 0, 0, 0, 46, 0),
            "three": np.float32(3),
            "a": ints(3),
            "b": ints(40),
            "axis": ints(1),
        },
        np.stack([spectrum.real, spectrum.imag], -1),
    )
    assert len(steps) == 1
    assert {"fold-pad", "crop", "fft-window"} <= rewrites(steps)


@pytest.mark.parametrize("index_type", [np.int32, np.int64])
@pytest.mark.parametrize("is_even", [True, False])
def test_scatter_of_frames_is_overlap_add(index_type, is_even):
    base, updates = noise(200, 3), noise(9 * 32, 3, seed=1)
    indices = (5 + 16 * np.arange(9)[:, None] + np.arange(32)).ravel().astype(index_type)
    indices[-1] -= not is_even
    want = base.astype(np.float64)
    np.add.at(want, indices, updates)
    nodes = 'y = ScatterND <reduction = "add"> (base, i, u)'
    steps = check(nodes, {"base": base, "u": updates}, {"i": indices[:, None]}, want)
    assert ("overlap-add" in rewrites(steps)) == is_even


def test_scatter_elements_of_frames_is_overlap_add():
    frames = noise(2, 6, 40)
    indices = np.broadcast_to((10 * np.arange(6)[:, None] + np.arange(40)).ravel(), (1, 240))
    steps = check(
        'i = Expand(row, shape) y = ScatterElements <axis = 1, reduction = "add"> (zeros, i, u)',
        {"u": frames.reshape(2, -1)},
        {"row": indices, "shape": ints(2, 240), "zeros": np.zeros((2, 90), np.float32)},
        overlap_add(frames, 10),
    )
    assert "overlap-add" in rewrites(steps)


@pytest.mark.parametrize("count", [5, 70])
def test_back_end_is_one_transform(count):
    spectra, window = noise(2, 33, count, 2), np.hanning(64).astype(np.float32)
    frames = np.fft.irfft((spectra @ [1, 1j]).transpose(0, 2, 1)) * window
    want = overlap_add(frames, 16)
    steps = check(
        "s = DFT <inverse = 1, onesided = 1> (x, n, axis) f = Squeeze(s, last) w = Mul(f, window) "
        "i = Col2Im <strides = [16, 1]> (w, image, block) c = Slice(i, from, to, rows) "
        "y = Flatten(c)",
        {"x": spectra},
        {
            "n": np.int64(64),
            "axis": np.int64(1),
            "last": ints(-1),
            "window": window[:, None],
            "image": ints(want.shape[1], 1),
            "block": ints(64, 1),
            "from": ints(32),
            "to": ints(-32),
            "rows": ints(2),
        },
        want[:, 32:-32],
    )
    assert ("fft-overlap-add" in rewrites(steps)) == (count > 5)
    assert len(steps) == 1 or count == 5


def test_padding_normalisation_and_activation_go_into_a_convolution():
    x, w = noise(1, 4, 30), noise(6, 4, 3, seed=1)
    scale, bias, mean, variance = (np.abs(noise(6, seed=i)) + 0.5 for i in range(4))
    y = np.einsum("nctk,mck->ntm", frames_of(np.pad(x, ((0, 0), (0, 0), (2, 1))), 3, 1), w)
    y = (y - mean) / np.sqrt(variance + 1e-5) * scale + bias
    steps = check(
        "p = Pad(x, pads) c = Conv(p, w) n = BatchNormalization(c, s, b, m, v) y = Relu(n)",
        {"x": x},
        {"pads": ints(0, 0, 2, 0, 0, 1), "w": w, "s": scale, "b": bias, "m": mean, "v": variance},
        np.maximum(y, 0).transpose(0, 2, 1),
    )
    assert len(steps) == 1


def test_element_wise_chain_across_views_is_one_step():
    x, z = noise(6, 8), noise(48, seed=1)
    flat = np.tanh(x.astype(np.float64)).T.ravel()
    steps = check(
        "t = Tanh(x) u = Transpose(t) v = Reshape(u, flat) s = Sigmoid(v) m = Mul(v, s) "
        "y = Add(m, z)",
        {"x": x, "z": z},
        {"flat": ints(-1)},
        flat / (1 + np.exp(-flat)) + z,
    )
    assert len(steps) == 1


def test_concat_is_written_in_place():
    x = noise(3, 20)
    want = np.concatenate([np.abs(x), -x], 1)
    steps = check("a = Abs(x) b = Neg(x) y = Concat <axis = 1> (a, b)", {"x": x}, {}, want)
    assert len(steps) == 2


def test_an_update_in_place_spares_a_value_that_is_read_later():
    x, row = noise(4, 8), noise(1, 8, seed=1)
    updated = np.concatenate([-x[:2], row, -x[3:]])
    nodes = "n = Neg(x) u = ScatterND(n, i, row) t = Transpose(n) y = MatMul(u, t)"
    check(nodes, {"x": x, "row": row}, {"i": ints([2])}, updated.astype(np.float64) @ -x.T)


def test_constant_dead_and_repeated_nodes_cost_no_steps():
    x, w = noise(5), noise(5, seed=1)
    steps = check(
        "e = Exp(w) dead = Sin(x) a = Softmax(x) b = Softmax(x) s = Add(a, b) y = Mul(s, e)",
        {"x": x},
        {"w": w},
        2 * np.exp(x) / np.exp(x).sum() * np.exp(w),
    )
    assert len(steps) == 2


def test_no_optimize_fires_no_rewrite():
    feeds = {"x": noise(4, 4)}
    model = model_of("a = Abs(x) b = Neg(a) y = Concat <axis = 0> (a, b)", feeds, {})
    assert not rewrites(phasor.Session(model, optimize=False).steps(feeds))


def test_each_rewrite_can_be_turned_off_by_name():
    text = """
        padded = Pad(x, pads)
        bins = STFT(padded, hop, , size)
        squares = Mul(bins, bins)
        power = ReduceSum(squares, last)
        floored = Add(power, one)
        y = Log(floored)
    """
    feeds = {"x": noise(1, 900, 1)}
    constants = {"pads": ints(0, 8, 0, 0, 8, 0), "hop": np.int64(8), "size": np.int64(32)}
    model = model_of(text, feeds, constants | {"last": ints(-1), "one": np.float32(1)})
    frames = frames_of(np.pad(feeds["x"][..., 0], [(0, 0), (8, 8)]), 32, 8)
    want = np.log1p(np.abs(np.fft.rfft(frames)) ** 2)[..., None]
    fired = rewrites(phasor.Session(model).steps(feeds))
    assert len(fired) >= 4
    for name in fired:
        session = phasor.Session(model, disabled_rewrites=f"phase, {name}".encode())
        np.testing.assert_allclose(session.run(feeds)[0], want, atol=1e-4)
        assert name not in rewrites(session.steps(feeds))
    with pytest.raises(phasor.Error, match="no rewrite 'fuse'; there are: phase, skip-copy"):
        phasor.Session(model, disabled_rewrites=b"layout,fuse")


@pytest.mark.parametrize("optimize", [True, False])
def test_the_phase_of_an_empty_bin_is_mended_unless_that_is_turned_off(optimize):
    text = "z = DFT(x) re, im = Split <axis = 2, num_outputs = 2> (z) q = Div(im, re) y = Atan(q)"
    feeds = {"x": np.zeros((1, 12, 1), np.float32)}
    model = model_of(text, feeds, {})
    assert not phasor.run(model, feeds, optimize=optimize)[0].any()
    as_written = phasor.run(model, feeds, optimize=optimize, disabled_rewrites=b"phase")[0]
    assert np.isnan(as_written).all()


def test_a_product_skips_the_zeros_around_a_short_table():
    """As relative positions are exported: a constant that is padded to the signal's length."""
    table = noise(5, 6, seed=1)
    model = model_of(
        """length = Shape<start = -1>(x) lack = Sub(length, twelve)
        pads = Concat<axis = 0>(seven, lack, lack, seven) p = Pad(table, pads) y = MatMul(x, p)""",
        {"x": table},
        {"table": table, "twelve": ints(12), "seven": ints(7)},
    )
    model.graph.input[0].CopyFrom(helper.make_tensor_value_info("x", 1, [2, 3, "T"]))
    session = phasor.Session(model)
    for length in (45, 12, 100):
        x, padded = noise(2, 3, length), np.pad(table, ((7, length - 12), (length - 12, 7)))
        np.testing.assert_allclose(session.run([x])[0], x @ padded, atol=1e-5)
    assert "fold-pad" in rewrites(session.steps([x]))
