"""What holds for all of ai.phasor: types, errors that name the argument, and no host calls."""

import numpy as np
import pytest
from numerics import HALVES, noise
from toolkit import assert_matches, call, wide

from support import graphs, phasor

X, Z, SPECTRA = noise(4, 100), noise(4, 6, 2), noise(9, 20, 2)
WELCH, FRAMED = {"method": "welch"}, {"n_fft": 16}

CALLS = [
    ("FFTN", [X], {"onesided": 1}),
    ("FFTN", [Z], {"inverse": 1, "onesided": 1}),
    ("Spectrogram", [X, noise(12)], {"output": "magnitude", **FRAMED}),
    ("ISTFT", [noise(9, 200, 2)], {"window": "hann", **FRAMED}),
    ("FFTConvolve", [noise(5000), noise(20)], {}),
    ("PSD", [Z], {}),
    ("PSD", [X], {"nperseg": 20, "detrend": "linear", **WELCH}),
    ("PSD", [X], {"nperseg": 20, "average": "median", **WELCH}),
]


@pytest.mark.parametrize("dtype", [*HALVES, np.int8, np.uint16, np.int64])
@pytest.mark.parametrize(("op", "inputs", "attributes"), CALLS)
def test_integers_become_double_and_halves_are_rounded_once(op, inputs, attributes, dtype):
    inputs = [abs(5 * x).astype(dtype) for x in inputs]
    want = call(op, *map(wide, inputs), **attributes)
    assert_matches(call(op, *inputs, **attributes), want, dtype if dtype in HALVES else np.float64)


@pytest.mark.parametrize(("op", "inputs", "attributes"), [*CALLS, ("FFTShift", [X], {})])
def test_a_run_needs_only_primitives(op, inputs, attributes):
    model, feeds = graphs.node_model(op, inputs, opset=1, domain="ai.phasor", **attributes)
    kernels = {step["kernel"] for step in phasor.Session(model).steps(feeds)}
    assert kernels
    assert not kernels & {"host", "iota", "window"}


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "message"),
    [
        ("FFTN", [X], {}, r"a \(complex = 0 takes a real one\) has shape \[4,100\]"),
        ("FFTN", [Z], {"norm": "none"}, "'norm' set to 'none'.* backward, ortho, forward"),
        ("FFTN", [Z], {"axes": [2]}, r"one of axes is 2.* \[-2, 1\]"),
        ("FFTN", [Z], {"axis": 0}, "unknown attribute 'axis', where it takes axes, .*norm"),
        ("FFTN", [Z], {"inverse": 2}, "'inverse' set to '2', which is not one of 0, 1"),
        ("FFTN", [Z], {"onesided": 1, "complex": 1}, "complex is 1, but must be 0"),
        ("FFTN", [Z, [4, 0]], {}, r"s\[1\] is 0, but must be from 1 to .* or -1"),
        ("FFTN", [Z, [4, 4]], {"axes": [0]}, "s has 2 lengths, but must have 1"),
        ("FFTN", [Z, [4, 4, 4]], {}, "s has 3 lengths.* at most 2"),
        ("FFTN", [Z, [4.0]], {}, "is float64, but must be one of int32, int64"),
        ("FFTN", [noise(1, 2)], {"inverse": 1, "onesided": 1}, "axis 0 has length 1, so s must"),
        ("FFTShift", [X], {"axes": [-3]}, r"one of axes is -3.* \[-2, 1\]"),
        ("FFTShift", [X], {"complex": 1}, "complex = 1 needs a last dimension of 2"),
        ("FFTFreq", [0], {}, "n is 0, but must be at least 1"),
        ("FFTFreq", [4, 0.0], {}, "d is 0, but must be finite and not 0"),
        ("FFTFreq", [4, [1.0, 2.0]], {}, r"d is float64\[2\], but must be one number"),
        ("FFTFreq", [4], {"output_datatype": 6}, "'output_datatype' set to 'int32'"),
        ("Spectrogram", [X], {}, "'n_fft' is missing"),
        ("Spectrogram", [X], {"n_fft": 2**62}, "n_fft is .* but must be at most"),
        ("Spectrogram", [X], {"hop_length": 0, **FRAMED}, "hop_length is 0.* at least 1"),
        ("Spectrogram", [X, noise(17)], FRAMED, "win_length.* is 17.* at most n_fft, 16"),
        ("Spectrogram", [X, noise(8)], {"win_length": 9, **FRAMED}, "8 elements.* 9.* win_length"),
        ("Spectrogram", [X, noise(2, 8)], FRAMED, r"window has shape \[2,8\].* rank 1"),
        ("Spectrogram", [X, noise(16)], {"window": "hann", **FRAMED}, "window is both"),
        ("Spectrogram", [X], {"window": "kaiser", **FRAMED}, "'window' set to 'kaiser'.* hann"),
        (
            "Spectrogram",
            [X],
            {"pad_mode": "edge", **FRAMED},
            "'pad_mode' set to 'edge'.* replicate",
        ),
        ("Spectrogram", [X], {"output": "db", **FRAMED}, "'output' set to 'db'.* power"),
        ("Spectrogram", [X], {"n_fft": 128, "center": 0}, "100 samples, but needs at least 128"),
        ("Spectrogram", [Z], {"n_fft": 4, "complex": 1, "onesided": 1}, "onesided is 1.* be 0"),
        ("Spectrogram", [np.float32(1)], FRAMED, "input is a scalar"),
        ("ISTFT", [SPECTRA], {"n_fft": 20}, "9 bins, but must have 11 for n_fft = 20"),
        ("ISTFT", [noise(9, 0, 2)], FRAMED, "at least one frame"),
        ("ISTFT", [SPECTRA], {"hop_length": 17, **FRAMED}, "hop_length is 17.* at most n_fft"),
        ("ISTFT", [SPECTRA], {"hop_length": 16, "window": "hann", **FRAMED}, "cannot be inverted"),
        ("ISTFT", [SPECTRA], {"hop_length": 9, "win_length": 8, **FRAMED}, "0 at sample 4,"),
        ("ISTFT", [SPECTRA], {"center": 0, "window": "hann", **FRAMED}, "0 at sample 0,"),
        ("ISTFT", [SPECTRA], {"return_complex": 1, **FRAMED}, "return_complex is 1.* be 0"),
        ("ISTFT", [SPECTRA, None, -1], FRAMED, "length is -1, but must be at least 0"),
        ("FFTConvolve", [X, X], {"mode": "wrap"}, "'mode' set to 'wrap'.* full, same, valid"),
        ("FFTConvolve", [X, X], {"axes": [1, -1]}, "axes names axis 1 twice"),
        ("FFTConvolve", [X, noise(3, 5)], {"axes": [1]}, "4 elements on axis 0 and in2 has 3"),
        ("FFTConvolve", [X, noise(5, 5)], {"mode": "valid"}, r"\[4,100\].*\[5,5\].* 'valid'"),
        ("FFTConvolve", [X, X > 0], {}, "is bool, but must be one of"),
        ("PSD", [X], {}, "a spectrum, since method is 'direct'"),
        ("PSD", [Z], {"n": 0}, "n is 0, but must be at least 1"),
        ("PSD", [Z, 8000], {}, "fs, window and the output f need 'welch' or 'periodogram'"),
        ("PSD", [X], {"method": "burg"}, "'method' set to 'burg'.* welch, periodogram"),
        ("PSD", [X, -1], WELCH, "fs is -1, but must be finite and above 0"),
        ("PSD", [X, None, noise(101)], WELCH, "window has 101 elements.* at most the 100"),
        ("PSD", [X], {"nperseg": 8, "noverlap": 8, **WELCH}, "noverlap is 8.* less than the 8"),
        ("PSD", [X], {"nperseg": 8, "nfft": 7, **WELCH}, "nfft is 7, but must be at least 8"),
        ("PSD", [X], {"scaling": "db", **WELCH}, "'scaling' set to 'db'.* density, spectrum"),
        ("PSD", [X], {"detrend": "cubic", **WELCH}, "'detrend' set to 'cubic'.* linear, none"),
        ("PSD", [X], {"axis": 2, **WELCH}, r"axis is 2.* \[-2, 1\]"),
        ("PSD", [X], {"method": "periodogram", "nperseg": 8}, "no attribute 'nperseg'"),
        ("MelFilterBank", [0, 400], {}, "sr is 0, but must be finite and above 0"),
        ("MelFilterBank", [8000, 400, 0], {}, "n_mels is 0, but must be at least 1"),
        ("MelFilterBank", [8000, 400, 40, 4000], {}, "fmin is 4000 and fmax is 4000"),
        ("MelFilterBank", [8000, 400], {"norm": "l2"}, "'norm' set to 'l2'.* slaney, none"),
    ],
)
def test_a_bad_argument_is_named(op, inputs, attributes, message):
    with pytest.raises(phasor.Error, match=f"{op} .*{message}"):
        call(op, *inputs, **attributes)


def test_a_later_version_of_the_domain_gets_a_warning():
    model, feeds = graphs.node_model("FFTShift", [X], opset=2, domain="ai.phasor")
    session = phasor.Session(model)
    assert "opset 2 of ai.phasor is newer than 1" in session.warnings[0]
    np.testing.assert_array_equal(session.run(feeds)[0], np.fft.fftshift(X))
