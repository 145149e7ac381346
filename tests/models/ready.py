"""The ready models and the sample sound, as the build wrote them."""

import functools

import numpy as np
import scipy.io.wavfile

from support import paths, phasor

FOLDER = paths.BUILD / "models"


@functools.cache
def session(name):
    return phasor.Session(FOLDER / f"{name}.onnx")


def run(name, x, **settings):
    """Settings stay bound in a session, so a run with any has its own."""
    runner = phasor.Session(FOLDER / f"{name}.onnx") if settings else session(name)
    return runner.run({runner.input_names[0]: x, **settings})[0]


@functools.cache
def speech():
    rate, samples = scipy.io.wavfile.read(FOLDER / "sample.wav")
    assert (rate, samples.dtype) == (16000, np.int16)
    return (samples / 32768).astype(np.float32)


def sound(batch, samples):
    """Stretches of speech at various levels, with a little noise and an offset."""
    rng = np.random.default_rng([batch, samples])
    rows = [np.resize(np.roll(speech(), -rng.integers(50_000)), samples) for _ in range(batch)]
    noisy = np.array(rows) + rng.normal(0.01, 0.003, (batch, samples))
    return (noisy * rng.uniform(0.05, 1, (batch, 1))).astype(np.float32)


def assert_near(got, want, of_peak):
    assert (got.dtype, got.shape) == (np.float32, want.shape)
    np.testing.assert_allclose(got, want, rtol=0, atol=of_peak * np.abs(want).max(initial=0))
