"""The windows against SciPy, and MelWeightMatrix against ONNX's reference in float64."""

import numpy as np
import onnx.reference
import pytest
from numerics import HALVES, REALS, assert_close
from scipy.signal import windows

from support import graphs, phasor

TERMS = {"Hann": [0.5, 0.5], "Hamming": [25 / 46, 21 / 46], "Blackman": [0.42, 0.5, 0.08]}


def code(dtype):
    return onnx.helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def window(name, size, **attributes):
    return graphs.run_node(name + "Window", [size], opset=17, **attributes)


@pytest.mark.parametrize("name", TERMS)
@pytest.mark.parametrize("dtype", REALS + HALVES)
@pytest.mark.parametrize("periodic", [None, 0, 1])
@pytest.mark.parametrize("size", [0, 2, 7, 400])
def test_windows(name, dtype, periodic, size):
    want = windows.general_cosine(size, TERMS[name], sym=periodic == 0)
    got = window(name, np.int32(size), periodic=periodic, output_datatype=code(dtype))
    assert got.dtype == dtype
    np.testing.assert_allclose(
        got.astype(np.float64), want.astype(dtype).astype(np.float64), rtol=0, atol=1e-15
    )


def test_a_window_is_float_unless_told_and_may_be_of_integers():
    assert window("Hann", [8]).dtype == np.float32
    got = window("Hann", 4, output_datatype=code(np.int16))
    np.testing.assert_array_equal(got, np.array([0, 0, 1, 0], np.int16), strict=True)


@pytest.mark.parametrize("name", TERMS)
def test_windows_of_size_1(name):
    assert np.isnan(window(name, 1, periodic=0)).all()
    first = windows.general_cosine(4, TERMS[name])[0]
    np.testing.assert_allclose(window(name, 1), [first], atol=1e-8)


def test_window_errors():
    with pytest.raises(phasor.Error, match="size is -1, but must be at least 0"):
        window("Hann", -1)
    with pytest.raises(phasor.Error, match="'output_datatype' set to 'bool'"):
        window("Hann", 4, output_datatype=code(bool))


def mel_model(*inputs, **attributes):
    return graphs.node_model("MelWeightMatrix", inputs, opset=17, **attributes)


@pytest.mark.parametrize("dtype", REALS + HALVES)
@pytest.mark.parametrize(
    "arguments",
    [
        (80, 400, 16000, 0.0, 8000.0),
        (8, 16, 8192, 0.0, 4096.0),
        (128, 255, 22050, 20.0, 7600.0),
        (40, 2048, 44100, 125.0, 22100.0),
        (3, 64, 8000, 1000.0, 1000.0),
        (0, 64, 8000, 0.0, 4000.0),
    ],
)
def test_mel_weight_matrix(dtype, arguments):
    model, feeds = mel_model(*arguments, output_datatype=code(np.float64))
    (want,) = onnx.reference.ReferenceEvaluator(model).run(None, feeds)
    counts, edges = np.int32(arguments[:3]), np.float32(arguments[3:])
    (got,) = phasor.run(*mel_model(*counts, *edges, output_datatype=code(dtype)))
    assert_close(got, want, dtype)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((80, 400, 16000, 0.0, 12000.0), "upper_edge_hertz of 12000.*201 bins"),
        ((80, 400, 16000, 0.0, np.inf), "upper_edge_hertz of inf"),
        ((80, 400, 16000, -1.0, 8000.0), "lower_edge_hertz is -1"),
        ((80, 400, 16000, 500.0, 400.0), "lower_edge_hertz is 500 and upper_edge_hertz is 400"),
        ((80, 400, 16000, np.nan, 8000.0), "lower_edge_hertz is nan"),
        ((80, 400, 16000, 0.0, np.nan), "upper_edge_hertz is nan"),
        ((80, 400, 0, 0.0, 8000.0), "sample_rate is 0"),
        ((80, 0, 16000, 0.0, 8000.0), "dft_length is 0"),
        ((-1, 400, 16000, 0.0, 8000.0), "num_mel_bins is -1"),
    ],
)
def test_mel_weight_matrix_errors(arguments, message):
    with pytest.raises(phasor.Error, match=message):
        phasor.run(*mel_model(*arguments))


@pytest.mark.parametrize("periodic", [0, 1])
@pytest.mark.parametrize(("given", "alpha"), [({}, 0.54), ({"alpha": 0.75, "beta": 0.25}, 0.75)])
def test_from_opset_29_the_hamming_window_is_scipys(given, alpha, periodic):
    got = graphs.run_node("HammingWindow", [25], opset=29, periodic=periodic, **given)
    want = windows.general_hamming(25, alpha, sym=not periodic)
    np.testing.assert_allclose(got, want, atol=1e-7)
