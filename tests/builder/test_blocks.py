"""The builder's signal blocks against NumPy and SciPy, fresh and from a stored file."""

import ctypes as c
from pathlib import Path

import numpy as np
import onnx
import pytest
import scipy.signal
from binding import FLOAT64, INT64, Builder, Handle, call, with_attributes

from support import paths, peer, phasor, spectral

# What every_block gave when ai.phasor was at version 1. Never write it again: it stands for the
# files that users have saved. A new version of the domain adds a file.
VERSION_1 = Path(__file__).with_name("version-1.onnx")

X = np.random.default_rng(0).standard_normal((3, 203))
HANN = scipy.signal.get_window("hann", 32)


def every_block():
    b = Builder(17)
    x = b.add_input("x", FLOAT64, "[3,samples]")
    half = b.add_fftn("rfftn", x, [])
    z = b.add_fftn("rfftn", x, [-1])
    spectrogram = b.add_spectrogram(x, 32, 8, "hann", None)
    welch = b.add_welch(x, 250.0, 64)
    real, imaginary = Handle(), Handle()
    b.add_split_complex(z, c.byref(real), c.byref(imaginary))
    outputs = {
        "rfftn": half,
        "irfftn": b.add_fftn("irfftn", half, []),
        "fftn": with_attributes(b.add_fftn("fftn", x, [1, 0]), complex=0, norm="ortho"),
        "ifftn": b.add_fftn("ifftn", z, [0]),
        "fftshift": b.add_fft_shift("fftshift", x, []),
        "ifftshift": with_attributes(b.add_fft_shift("ifftshift", z, [0]), complex=1),
        "fftfreq": b.add_fft_freq("fftfreq", FLOAT64, 7, 0.1),
        "rfftfreq": b.add_fft_freq("rfftfreq", FLOAT64, 8, 0.25),
        "spectrogram": spectrogram,
        "power": with_attributes(b.add_spectrogram(x, 32, 5, None, "power"), center=0),
        "istft": b.add_istft(spectrogram, 32, 8, "hann", None),
        "istft_length": b.add_istft(spectrogram, 32, 8, "hann", b.add_scalar(INT64, 203.0)),
        "convolve": b.add_fft_convolve(x, real, None),
        "convolve_same": with_attributes(b.add_fft_convolve(x, real, "same"), axes=[1]),
        "psd": b.add_psd(z, 0),
        "psd_n": b.add_psd(z, 203),
        "welch": welch,
        "welch_frequencies": call("node_output", welch, 1),
        "periodogram": b.add_periodogram(x, 250.0),
        "slaney": b.add_mel_filter_bank(FLOAT64, 16000.0, 64, 6, 0.0, 0.0),
        "htk": with_attributes(
            b.add_mel_filter_bank(FLOAT64, 8000.0, 64, 5, 50.0, 3000.0), htk=1, norm="none"
        ),
        "swapped": b.add_join_complex(imaginary, real),
    }
    for name, want in expected().items():
        b.add_output(name, FLOAT64, f"[{','.join('?' * want.ndim)}]", outputs[name])
    return b.saved()


def expected():
    z, half = np.fft.rfft(X), np.fft.rfftn(X)
    frequencies, welch = scipy.signal.welch(X, 250, nperseg=64)
    values = {
        "rfftn": half,
        "irfftn": np.fft.irfftn(half),
        "fftn": np.fft.fftn(X, norm="ortho"),
        "ifftn": np.fft.ifft(z, axis=0),
        "fftshift": np.fft.fftshift(X),
        "ifftshift": np.fft.ifftshift(z, 0),
        "fftfreq": np.fft.fftfreq(7, 0.1),
        "rfftfreq": np.fft.rfftfreq(8, 0.25),
        "spectrogram": spectral.stft(X, 32, HANN, 8),
        "power": abs(spectral.stft(X, 32, np.ones(32), 5, center=False)) ** 2,
        "istft": X[:, :200],
        "istft_length": X,
        "convolve": scipy.signal.fftconvolve(X, z.real),
        "convolve_same": scipy.signal.fftconvolve(X, z.real, "same", 1),
        "psd": abs(z) ** 2 / 102,
        "psd_n": abs(z) ** 2 / 203,
        "welch": welch,
        "welch_frequencies": frequencies,
        "periodogram": scipy.signal.periodogram(X, 250)[1],
        "slaney": spectral.mel_bank(16000, 64, 6),
        "htk": spectral.mel_bank(8000, 64, 5, 50, 3000, htk=True, norm="none"),
        "swapped": z.imag + 1j * z.real,
    }
    return {
        name: np.stack([y.real, y.imag], -1) if np.iscomplexobj(y) else y
        for name, y in values.items()
    }


@pytest.mark.parametrize("source", [every_block, VERSION_1.read_bytes])
def test_every_block_gives_the_references_values(source):
    data = source()
    onnx.checker.check_model(data, full_check=True)
    session = phasor.Session(data)
    assert session.warnings == []
    got = dict(zip(session.output_names, session.run([X]), strict=True))
    for name, want in expected().items():
        atol = 1e-13 * abs(want).max()
        np.testing.assert_allclose(got[name], want, 0, atol, err_msg=name, strict=True)


def test_the_stored_file_has_every_operator_of_version_1():
    model = onnx.load(VERSION_1)
    assert ("ai.phasor", 1) in [(opset.domain, opset.version) for opset in model.opset_import]
    rows = (
        (paths.ROOT / "docs/reference/operators.md")
        .read_text()
        .split("## ai.phasor")[1]
        .splitlines()
    )
    known = {row.split()[1] for row in rows if "| 1 |" in row}
    assert len(known) == 8
    assert {node.op_type for node in model.graph.node if node.domain} == known


@pytest.mark.parametrize("opset", range(7, 28))
def test_split_and_join_are_standard_in_every_opset(opset):
    b, real, imaginary = Builder(opset), Handle(), Handle()
    b.add_split_complex(b.add_input("z", FLOAT64, "[n,2]"), c.byref(real), c.byref(imaginary))
    b.add_output("swapped", FLOAT64, "[n,2]", b.add_join_complex(imaginary, real))
    model, z = onnx.load_from_string(b.saved()), X[:, :2].copy()
    onnx.checker.check_model(model)
    assert model.ir_version >= onnx.helper.find_min_ir_version_for(model.opset_import, True)
    np.testing.assert_array_equal(phasor.run(model, [z])[0], z[:, ::-1])
    if opset in (11, 13, 21):
        np.testing.assert_array_equal(peer.run(model, {"z": z})[0], z[:, ::-1])
