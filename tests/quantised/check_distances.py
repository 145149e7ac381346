"""Quantised models are no farther from their float forms in Phasor than in ONNX Runtime.

One level that rounds the other way sends all later ones elsewhere, so two right runtimes differ by
chance on each input. Ours must not be the farther by more than that chance explains. The models are
a download, so pytest must be told this file.
"""

import numpy as np
import pytest
import scipy.stats
from quantised import models, whisper
from quantised.transcribe import transcribe
from synthesis import voices

CLIPS = [(start, 2 + start % 5) for start in range(24)]


def assert_no_farther(name, distances):
    """Of pairs: ours, and ONNX Runtime's."""
    ours, theirs = np.transpose(distances)
    print(f"\n{name}: ours {ours.mean():.4f}, ONNX Runtime's {theirs.mean():.4f}, of {len(ours)}")
    assert np.isfinite(ours).all()
    # Where no rounding is amplified, the two agree to the last few bits.
    test = scipy.stats.ttest_rel(ours, theirs * (1 + 1e-4), alternative="greater")
    assert test.pvalue > 0.01


def compare(name, path, form, inputs, distance=models.distance):
    reference = models.Peer(path("float"))
    sessions = [engine(path(form)) for engine in models.ENGINES.values()]
    distances = []
    for feeds in inputs:
        want = reference.run(feeds)[0]
        distances.append([distance(session.run(feeds)[0], want) for session in sessions])
    assert_no_farther(f"{name}, {form}", distances)


def test_moonshine():
    reference = [models.Peer(path) for path in models.moonshine("float")]
    pairs = [list(map(engine, models.moonshine("int8"))) for engine in models.ENGINES.values()]
    distances = []
    for clip in CLIPS:
        sound = models.speech(*clip)
        tokens, want = transcribe(*reference, sound)
        distances.append([models.distance(transcribe(*p, sound, tokens)[1], want) for p in pairs])
    assert_no_farther("moonshine", distances)


@pytest.mark.parametrize("form", ["dynamic", "four-bit"])
def test_whisper(form):
    compare("whisper", whisper.path, form, whisper.feeds_for(models.speech(*c) for c in CLIPS[::2]))


def test_kokoro():
    inputs = map(voices.kokoro_feeds, range(6, 30, 2))
    compare("kokoro", models.kokoro, "int8", inputs, lambda *pair: 1 - voices.likeness(*pair))


@pytest.mark.parametrize("form", ["dynamic", "qdq"])
def test_dnsmos(form):
    compare("dnsmos", models.dnsmos, form, map(models.dnsmos_feeds, range(0, 21, 2)))


@pytest.mark.parametrize("form", ["dynamic", "qdq"])
def test_piper(form):
    inputs = map(voices.piper_feeds, range(10, 70, 5))
    compare("piper", models.piper, form, inputs, lambda *pair: 1 - voices.likeness(*pair))
