"""The package's streams, against the corpus's answers."""

import json

import numpy as np
import pytest
import soundfile
from stream.stream_binding import as_rows

from support import paths, phasor
from support.stored_cases import assert_matches, data_sets, tolerances

OFFLINE = sorted(path.parent for path in paths.CORPUS.glob("offline/*/time.json"))
PUBLISHED = [
    ("silero-vad", "speech", {"chunk": 512, "context": 64, "inputs": {"sr": 16000}}, 1e-4),
    ("gtcrn", "noisy", {"stftSize": 512, "stftHop": 256, "stftWindow": "sqrt-hann"}, 1e-4),
    ("fastenhancer-t", "noisy", {"delay": 256}, 1e-3),
]
SIGNALS = {"silero-vad": "input", "gtcrn": "mix", "fastenhancer-t": "wav_in"}


@pytest.mark.parametrize("chunk", [1, 480])
@pytest.mark.parametrize("case", OFFLINE, ids=lambda case: case.name)
def test_models_for_whole_signals_stream(server, case, chunk):
    time = json.loads((case / "time.json").read_text())
    inputs, outputs = next(data_sets(case))
    frames = dict(zip(inputs, map(as_rows, inputs.values(), time["input_axes"]), strict=True))
    settings = {"chunk": chunk, "outputs": list(outputs)}
    if "needs_whole_signal" in time:
        with pytest.raises(phasor.Error, match=time["needs_whole_signal"]):
            server.run(case / "model.onnx", frames, **settings)
        return
    got = server.run(case / "model.onnx", frames, **settings)
    for (name, want), axis in zip(outputs.items(), time["output_axes"], strict=True):
        assert_matches(np.concatenate(got[name]), as_rows(want, axis), **tolerances(case))


@pytest.mark.parametrize(("name", "sound", "settings", "tolerance"), PUBLISHED)
def test_published_models_stream(server, corpus, name, sound, settings, tolerance):
    samples, _ = soundfile.read(corpus / "audio" / f"{sound}.wav", dtype="float32")
    model = corpus / "corpus" / "published" / name / "model.onnx"
    (pieces,) = server.run(model, {SIGNALS[name]: samples}, **settings).values()
    want = np.load(corpus / "streams" / f"{name}.npy")
    assert_matches(np.concatenate(pieces), want, peak_tol=tolerance)
