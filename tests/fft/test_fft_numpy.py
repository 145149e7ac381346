"""<phasor/fft.h> means what NumPy's fft module does, whatever the arrays' places in memory."""

import ctypes as c

import numpy as np
import pytest
import scipy.fft
from fft_binding import KINDS, api, ints, transform

from support import phasor


def scattered(rng, values):
    """The values in a new array, with its axes in any order, some reversed and some with gaps."""
    order = rng.permutation(values.ndim)
    steps = rng.choice([1, 1, 1, -1, 2, -3], values.ndim)
    whole = np.full([values.shape[a] * abs(steps[a]) for a in order], np.nan, values.dtype)
    view = whole.transpose(np.argsort(order))[(*(slice(None, None, s) for s in steps), ...)]
    view[...] = values
    return view


def in_some_layout(rng, values):
    if not np.iscomplexobj(values) or rng.random() < 0.7:
        return scattered(rng, values) if rng.random() < 0.7 else values.copy()
    planes = scattered(rng, np.stack([values.real, values.imag]))
    return planes[0, ...], planes[1, ...]


def joined(array):
    return array[0] + 1j * array[1] if isinstance(array, tuple) else array


def noise(rng, shape, is_complex):
    values = rng.standard_normal(shape)
    return values + 1j * rng.standard_normal(shape) if is_complex else values


def numpys(kind, x, axes, lengths, norm):
    """NumPy has Hermitian transforms in one dimension only; they are conjugated real ones."""
    opposite = {"backward": "forward", "ortho": "ortho", "forward": "backward"}[norm]
    if kind == "hfft":
        return np.fft.irfftn(np.conj(x), lengths, axes, opposite)
    if kind == "ihfft":
        return np.conj(np.fft.rfftn(x, lengths, axes, opposite))
    return getattr(np.fft, kind + "n")(x, lengths, axes, norm)


@pytest.mark.parametrize("kind", KINDS)
def test_random_arrays_axes_and_lengths(kind, isa):
    rng = np.random.default_rng(KINDS.index(kind))
    for case in range(200):
        rank = rng.integers(1, 5)
        extents = [2, 3, 4, 5, 8, 9] + ([17, 32, 70, 256] if rank < 3 else [])
        is_complex = kind not in ("rfft", "ihfft") and rng.random() < 0.9
        x = noise(rng, rng.choice(extents, rank), is_complex)
        axes = rng.integers(-rank, rank, rng.integers(1, 4)).tolist()
        lengths = rng.choice([-1, 1, *extents], len(axes)).tolist() if case % 2 else None
        norm = rng.choice(["backward", "ortho", "forward"]).item()
        want = numpys(kind, x, axes, lengths, norm)
        tolerance = 1e-14
        if case % 3:
            x, tolerance = x.astype(np.complex64 if is_complex else np.float32), 2e-6
        blank = np.zeros(want.shape, x.real.dtype) + (0j if np.iscomplexobj(want) else 0)
        source, target = in_some_layout(rng, x), in_some_layout(rng, blank)
        transform(kind, source, target, axes, lengths, norm, isa)
        message = f"{x.shape} over {axes} with {lengths}"
        assert np.abs(joined(target) - want).max() <= tolerance * np.abs(want).max() * 4, message
        assert np.array_equal(joined(source), x), message


@pytest.mark.parametrize(("kind", "n"), [("hfft", 9), ("hfft", 10), ("ihfft", 9), ("ihfft", 10)])
def test_hermitian_kinds(kind, n):
    x = noise(np.random.default_rng(0), (3, 7), kind == "hfft")
    want = getattr(np.fft, kind)(x, n)
    np.testing.assert_allclose(transform(kind, x, np.empty_like(want), [1], [n]), want, atol=1e-14)


@pytest.mark.parametrize("kind", ["fft", "ifft"])
def test_in_place(kind, isa):
    rng = np.random.default_rng(0)
    for shape in [(1,), (1024,), (1009,), (97 * 131,), (441,), (37, 64), (5, 12, 19), (2**16,)] * 3:
        x = noise(rng, shape, True)
        array = in_some_layout(rng, x)
        transform(kind, array, array, range(x.ndim), scaling="ortho", isa=isa)
        want = getattr(np.fft, kind + "n")(x, norm="ortho")
        np.testing.assert_allclose(joined(array), want, rtol=0, atol=1e-14)


@pytest.mark.parametrize(("scaling", "divisor"), [("one", 1), ("sqrt_n", 24**0.5), ("n", 24)])
def test_explicit_divisors_hold_in_both_directions(scaling, divisor):
    x = noise(np.random.default_rng(0), (4, 5), True)
    for kind, norm in [("fft", "backward"), ("ifft", "forward")]:
        want = getattr(np.fft, kind + "n")(x, (4, 6), (0, 1), norm) / divisor
        got = transform(kind, x, np.empty_like(want), [0, 1], [4, 6], scaling)
        np.testing.assert_allclose(got, want, rtol=0, atol=1e-14)


@pytest.mark.parametrize("shape", [(), (5,), (3, 0), (4, 19)])
def test_no_axes_is_a_copy(shape):
    x = np.asarray(noise(np.random.default_rng(0), shape, True))
    assert np.array_equal(transform("ifft", x, np.empty_like(x), []), x)


@pytest.mark.parametrize("kind", KINDS)
def test_empty_batches_and_empty_signals(kind):
    real_input, real_output = kind in ("rfft", "ihfft"), kind in ("irfft", "hfft")
    bins = 5 if real_input else 8
    for shape, axes, result in [((0, 8), [1], (0, bins)), ((0, 0), [0, 1], (8, bins))]:
        x = np.empty(shape, float if real_input else complex)
        out = np.ones(result, float if real_output else complex)
        assert not transform(kind, x, out, axes, [8] * len(axes)).any()


def test_overlap_is_refused_exactly_when_memory_is_shared():
    rng = np.random.default_rng(0)
    memory = noise(rng, 400, True)
    refused = 0
    for _ in range(500):
        x, out = (
            np.lib.stride_tricks.as_strided(
                memory[rng.integers(180, 220) :], (3, 4), 16 * rng.integers(-20, 21, 2)
            )
            for _ in range(2)
        )
        places = {i * out.strides[0] + j * out.strides[1] for i in range(3) for j in range(4)}
        if len(places) < out.size or np.shares_memory(x, out):
            refused += 1
            with pytest.raises(phasor.Error, match="overlap"):
                transform("fft", x, out)
        else:
            want = np.fft.fft(x, norm="ortho")
            np.testing.assert_allclose(transform("fft", x, out, scaling="ortho"), want, atol=1e-12)
    assert 100 < refused < 450


@pytest.mark.parametrize("name", ["fftshift", "ifftshift"])
@pytest.mark.parametrize("width", [1, 3, 8, 16, 300])
def test_shifts(name, width):
    rng = np.random.default_rng(width)
    for _ in range(60):
        shape = rng.integers(0, 8, rng.integers(1, 5)).tolist()
        axes = rng.integers(-len(shape), len(shape), rng.integers(0, 4)).tolist()
        x = rng.integers(0, 256, [*shape, width], np.uint8)
        want = getattr(np.fft, name)(x, [a % len(shape) for a in axes]) if axes else x.copy()
        for out in (np.empty_like(x), x):
            geometry = (width, len(shape), ints(shape), len(axes), ints(axes, c.c_int))
            getattr(api(), name)(x.ctypes.data, out.ctypes.data, *geometry)
            assert np.array_equal(out, want)


@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
def test_frequencies(name):
    for n in range(1, 20):
        want = getattr(np.fft, name)(n, 1 / 44100)
        got = np.empty_like(want)
        getattr(api(), name)(n, 1 / 44100, got.ctypes.data)
        assert np.array_equal(got, want)


def test_good_lengths():
    for n in [*range(1, 2000), 10**9 + 7, 2**40 + 1]:
        assert api().fft_next_fast_length(n) == scipy.fft.next_fast_len(n, real=True)
        assert api().fft_next_power_of_two(n) == 1 << (n - 1).bit_length()
    for function in (api().fft_next_fast_length, api().fft_next_power_of_two):
        assert [function(n) for n in (-5, 0, 2**60, 2**60 + 1, 2**63 - 1)] == [1, 1, 2**60, 0, 0]
