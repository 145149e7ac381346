"""DFT against NumPy in float64."""

import numpy as np
import pytest
from numerics import HALVES, REALS, assert_close, noise, to_complex, to_pairs

from support import graphs, phasor

both_opsets = pytest.mark.parametrize("opset", [17, 20])


def dft(x, length=None, axis=None, opset=20, **arguments):
    if opset < 20:
        return graphs.run_node("DFT", [x, length], opset=opset, axis=axis, **arguments)
    return graphs.run_node("DFT", [x, length, axis], opset=opset, **arguments)


@pytest.mark.parametrize("dtype", REALS + HALVES)
@pytest.mark.parametrize("n", [1, 2, 7, 64, 400, 1009])
def test_only_the_inverse_is_scaled(isa, dtype, n):
    x = noise(3, n, 2, dtype=dtype)
    options = {"isa": isa}
    assert_close(dft(x, options=options), to_pairs(np.fft.fft(to_complex(x))), dtype)
    assert_close(dft(x, inverse=1, options=options), to_pairs(np.fft.ifft(to_complex(x))), dtype)


@pytest.mark.parametrize(("opset", "axis"), [(17, 1), (19, 1), (20, 2), (23, 2)])
def test_default_axis(opset, axis):
    x = noise(2, 5, 6, 2)
    assert_close(dft(x, opset=opset), to_pairs(np.fft.fft(to_complex(x), axis=axis)))


@both_opsets
@pytest.mark.parametrize("axis", [-4, -3, -2, 0, 1, 2])
@pytest.mark.parametrize("parts", [1, 2])
def test_every_axis(opset, axis, parts):
    x = noise(6, 19, 10, parts)
    want = np.fft.fft(to_complex(x), axis=axis % 4)
    assert_close(dft(x, axis=axis, opset=opset), to_pairs(want))


@both_opsets
def test_rank_2(opset):
    x = noise(12, 2)
    assert_close(dft(x, axis=0, opset=opset), to_pairs(np.fft.fft(to_complex(x))))


@both_opsets
@pytest.mark.parametrize(
    ("shape", "arguments", "message"),
    [
        ((2,), {"axis": 0}, r"shape \[2\].*rank of at least 2"),
        ((1, 8, 3), {}, r"\[1,8,3\].*1 \(real\) or 2 \(complex\)"),
        ((1, 8, 0), {}, r"\[1,8,0\].*1 \(real\) or 2 \(complex\)"),
        ((1, 8, 2), {"axis": -1}, r"axis is -1.*\[-3, -2\] or \[0, 1\]"),
        ((1, 8, 2), {"axis": 2}, "axis is 2"),
        ((1, 8, 2), {"axis": -4}, "axis is -4"),
        ((1, 8, 2), {"length": 0}, "dft_length is 0"),
        ((1, 8, 2), {"length": -5}, "dft_length is -5"),
        ((1, 8, 2), {"length": [4, 4]}, r"dft_length is int64\[2\]"),
        ((1, 8, 2), {"length": np.float32(4)}, "dft_length is float32"),
        ((1, 8, 2), {"onesided": 1}, "complex input needs onesided = 0"),
        ((1, 8, 1), {"onesided": 1, "inverse": 1}, "needs a complex input"),
        ((1, 1, 2), {"onesided": 1, "inverse": 1}, "dft_length"),
        ((1, 0, 2), {}, "dft_length"),
    ],
)
def test_errors(opset, shape, arguments, message):
    with pytest.raises(phasor.Error, match=message):
        dft(noise(*shape), opset=opset, **arguments)


@pytest.mark.parametrize("n", [2**40, 2**62, 2**63 - 1])
def test_a_length_beyond_memory_is_an_error(n):
    with pytest.raises(phasor.Error):
        dft(noise(1, 8, 2), n, options={"max_memory": 1 << 28})


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
@pytest.mark.parametrize("shape", [(), (1,), (1, 1)])
@pytest.mark.parametrize("constant", [(), (1, 2)])
def test_a_scalar_is_any_tensor_of_one_integer(dtype, shape, constant):
    x = noise(9, 4, 1)
    got = dft(x, np.full(shape, 12, dtype), np.full(shape, 0, dtype), constant=constant)
    assert_close(got, to_pairs(np.fft.fft(to_complex(x), 12, axis=0)))


@pytest.mark.parametrize("inverse", [0, 1])
@pytest.mark.parametrize("n", [1, 10, 16, 31, 100])
def test_length_pads_or_cuts_and_the_tail_is_not_read(isa, inverse, n):
    x = noise(18, 20, 2)
    want = (np.fft.ifft if inverse else np.fft.fft)(to_complex(x), n)
    x[:, n:] = np.nan
    assert_close(dft(x, n, inverse=inverse, options={"isa": isa}), to_pairs(want))


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("batch", [1, 17])
@pytest.mark.parametrize("n", [1, 2, 9, 30, 97, 194, 400, 4096])
def test_onesided_has_real_ends(isa, dtype, batch, n):
    x = noise(batch, n, 1, dtype=dtype)
    got = dft(x, onesided=1, options={"isa": isa})
    assert_close(got, to_pairs(np.fft.rfft(to_complex(x))), dtype)
    assert not got[:, 0, 1].any()
    assert n % 2 or not got[:, -1, 1].any()


def test_inverse_of_a_real_input_is_complex():
    x = noise(2, 15, 1)
    assert_close(dft(x, inverse=1), to_pairs(np.fft.ifft(to_complex(x))))


@both_opsets
@pytest.mark.parametrize("batch", [1, 17])
@pytest.mark.parametrize("n", [None, 1, 2, 7, 12, 16, 17, 30, 31])
def test_irfft_is_numpys_and_reads_only_what_counts(isa, opset, batch, n):
    x = noise(batch, 9, 2)
    want = np.fft.irfft(to_complex(x), n)
    length = want.shape[-1]
    x[:, 0, 1] = x[:, length // 2 + 1 :] = np.nan
    if length % 2 == 0 and length // 2 < 9:
        x[:, length // 2, 1] = np.nan
    got = dft(x, n, opset=opset, onesided=1, inverse=1, options={"isa": isa})
    assert_close(got, to_pairs(want))


@pytest.mark.parametrize(("onesided", "bins"), [(0, 8), (1, 5)])
def test_a_zero_in_another_dimension_gives_an_empty_output(onesided, bins):
    assert dft(noise(3, 0, 8, 1), onesided=onesided).shape == (3, 0, bins, 2)


@pytest.mark.parametrize(("real", "parts"), [(0, 2), (1, 1)])
def test_no_samples_and_a_length_give_zeros(real, parts):
    assert_close(dft(noise(2, 0, 2), 6, onesided=real, inverse=real), np.zeros((2, 6, parts)))


@pytest.mark.parametrize("bad", [np.nan, np.inf])
@pytest.mark.parametrize("n", [15, 64, 101])
@pytest.mark.parametrize(("parts", "onesided", "inverse"), [(1, 0, 0), (1, 1, 0), (2, 1, 1)])
def test_a_bad_value_stays_in_its_transform(isa, bad, n, parts, onesided, inverse):
    x = noise(20, n, parts)
    reference = np.fft.irfft if inverse else np.fft.rfft if onesided else np.fft.fft
    want = to_pairs(reference(to_complex(x), n))
    x[5, 3, 0] = bad
    got = dft(x, n, onesided=onesided, inverse=inverse, options={"isa": isa})
    assert not np.isfinite(got[5]).all()
    assert_close(np.delete(got, 5, 0), np.delete(want, 5, 0))


def test_one_session_follows_a_changing_length_and_axis():
    model, _ = graphs.node_model("DFT", [noise(6, 7, 2), 0, 0], opset=20)
    session = phasor.Session(model)
    for n, axis in [(6, 0), (9, 1), (6, 1), (6, 0), (40, -3)]:
        x = noise(6, 7, 2, seed=n)
        want = np.fft.fft(to_complex(x), n, axis % 3)
        assert_close(session.run([x, np.int64(n), np.int64(axis)])[0], to_pairs(want))
