"""FFTN, FFTShift and FFTFreq against NumPy."""

import ml_dtypes
import numpy as np
import pytest
from numerics import HALVES, noise, to_complex
from toolkit import LENGTHS, Dice, assert_matches, call, given, wide

FUNCTIONS = {
    "fftn": {},
    "ifftn": {"inverse": 1},
    "rfftn": {"onesided": 1},
    "irfftn": {"inverse": 1, "onesided": 1},
}


@pytest.mark.parametrize("function", FUNCTIONS)
@pytest.mark.filterwarnings("ignore:`axes` should not be `None`")
def test_fftn_matches_numpy(function):
    for seed in range(60):
        dice = Dice(seed)
        rank = dice.between(1, 3)
        is_complex = function != "rfftn" and dice.chance(0.8)
        x = dice.signal([n + 1 for n in dice.shape(rank)], is_complex)
        axes = dice.maybe(dice.axes(rank, dice.between(1, 4)))
        s = dice.maybe([dice.pick(-1, *LENGTHS) for _ in axes or range(dice.between(1, rank))])
        common = given(axes=axes, norm=dice.pick(None, "backward", "ortho", "forward"))
        got = call(
            "FFTN", x, s, complex=is_complex, options=dice.options, **common, **FUNCTIONS[function]
        )
        assert_matches(got, getattr(np.fft, function)(wide(x), s, **common), dice.dtype)


@pytest.mark.parametrize("norm", ["backward", "ortho", "forward"])
def test_fftn_round_trips(norm):
    x = noise(5, 211, 33, dtype=np.float64)
    half = call("FFTN", x, onesided=1, norm=norm)
    assert_matches(call("FFTN", half, x.shape, onesided=1, inverse=1, norm=norm), x, np.float64)
    z = noise(101, 18, 2, dtype=np.float64)
    assert_matches(call("FFTN", call("FFTN", z, norm=norm), inverse=1, norm=norm), z, np.float64)


def test_fftn_pads_to_a_power_of_two_on_request():
    x = noise(3, 16, 100)
    got = call("FFTN", x, axes=[1, 2], onesided=1, norm="ortho", pad_to_power_of_two=1)
    assert_matches(got, np.fft.rfftn(wide(x), [16, 128], [1, 2], "ortho"), np.float32)


def test_fftn_of_an_empty_batch_or_axis():
    assert call("FFTN", noise(0, 8), axes=[1], onesided=1).shape == (0, 5, 2)
    assert_matches(call("FFTN", noise(3, 0, 2), [4]), np.zeros((3, 4), complex), np.float32)


@pytest.mark.parametrize("dtype", HALVES)
def test_fftn_rounds_halves_once(dtype):
    x = noise(6, 10, 2, dtype=dtype)
    assert_matches(call("FFTN", x), np.fft.fftn(to_complex(x)), dtype)


@pytest.mark.parametrize(
    "dtype", [bool, np.int8, np.uint16, np.int64, np.float32, np.float64, *HALVES]
)
def test_shift_keeps_bits_and_round_trips(dtype):
    for seed in range(20):
        dice = Dice(seed)
        shape, width = dice.shape(dice.between(1, 4)), np.dtype(dtype).itemsize
        # Any bits: signalling NaNs and denormals too.
        bits = dice.rng.integers(0, 2 if dtype is bool else 256, [*shape, width], np.uint8)
        x = bits.view(dtype)[..., 0]
        axes = dice.maybe(dice.axes(x.ndim, dice.between(1, 4)))
        for inverse, shift in enumerate([np.fft.fftshift, np.fft.ifftshift]):
            got = call("FFTShift", x, axes=axes, inverse=inverse, options=dice.options)
            assert (got.dtype, got.shape) == (x.dtype, x.shape)
            assert got.tobytes() == shift(x, axes).tobytes()
            assert call("FFTShift", got, axes=axes, inverse=1 - inverse).tobytes() == x.tobytes()


@pytest.mark.parametrize("axes", [None, [-1]])
def test_shift_leaves_complex_pairs_whole(axes):
    z = noise(5, 7, 2)
    got = call("FFTShift", z, axes=axes, complex=1)
    np.testing.assert_array_equal(to_complex(got), np.fft.fftshift(to_complex(z), axes))


@pytest.mark.parametrize("shape", [(), (0, 3)])
def test_shift_of_nothing_to_move(shape):
    x = np.ones(shape, np.int32)
    np.testing.assert_array_equal(call("FFTShift", x), x, strict=True)


@pytest.mark.parametrize("n", [*LENGTHS, 1009, 100_000])
def test_frequencies_equal_numpys(n):
    for onesided, function in enumerate([np.fft.fftfreq, np.fft.rfftfreq]):
        for d in [None, 1 / 44100, -3]:
            got = call("FFTFreq", n, d, onesided=onesided)
            np.testing.assert_array_equal(got, function(n, d or 1), strict=True)


def test_frequencies_have_the_spacings_type_unless_told():
    assert call("FFTFreq", 8, np.float32(0.5)).dtype == np.float32
    assert call("FFTFreq", 8, ml_dtypes.bfloat16(0.5)).dtype == ml_dtypes.bfloat16
    assert call("FFTFreq", 8, 0.5, output_datatype=1).dtype == np.float32
