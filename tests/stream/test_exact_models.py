"""Models that were written for whole signals: the corpus's, and the ready ones."""

import json
from fractions import Fraction

import numpy as np
import onnx
import pytest
from stream_binding import Stream, as_rows, noise

from support import paths, phasor

STREAMING = [
    "crn",
    "deepfilternet3-df-dec",
    "deepfilternet3-enc",
    "deepfilternet3-erb-dec",
    "tagger",
    "tasnet",
    "vocoder",
    "wave-unet",
    "wavenet-amp",
]
CHUNKS = [1, 7, 480]


class Case:
    def __init__(self, corpus, name):
        folder = corpus / "offline" / name
        self.model = folder / "model.onnx"
        self.time = json.loads((folder / "time.json").read_text())
        self.tolerance = json.loads((folder / "data.json").read_text())["peak_tol"]
        self.inputs, self.outputs = (
            [onnx.numpy_helper.to_array(onnx.load_tensor(path)) for path in sorted(files)]
            for files in (folder.glob(f"test_data_set_0/{side}_*") for side in ("input", "output"))
        )

    def stream(self, chunk):
        names = [output.name for output in onnx.load(self.model).graph.output]
        return Stream(self.model, chunk=chunk, outputs=names)

    def frames(self):
        rows = map(as_rows, self.inputs, self.time["input_axes"])
        return [frames.reshape(len(frames), -1) for frames in rows]


def assert_close(got, want, tolerance):
    assert got.shape == want.shape
    np.testing.assert_allclose(got, want, rtol=0, atol=tolerance * np.abs(want).max())


@pytest.mark.parametrize("chunk", CHUNKS)
@pytest.mark.parametrize("name", STREAMING)
def test_the_corpus_streams_to_its_answers(corpus, name, chunk):
    case = Case(corpus, name)
    stream = case.stream(chunk)
    for index, frames in enumerate(case.frames()):
        stream.push(frames, index)
    stream.flush()
    for index, want in enumerate(map(as_rows, case.outputs, case.time["output_axes"])):
        assert_close(stream.pull(index), want, case.tolerance)


@pytest.mark.parametrize("name", STREAMING)
def test_a_frame_comes_as_soon_as_its_inputs_have(corpus, name):
    case = Case(corpus, name)
    stream, signals = case.stream(1), case.frames()
    rate, waited = Fraction(stream.output().count, stream.output().per), 0
    for pushed in range(1, min(len(signals[0]), 9000) + 1):
        for index, frames in enumerate(signals):
            stream.push(frames[pushed - 1 : pushed], index)
        waited = max(waited, pushed + 1 + -(stream.ready() + 1) // rate)
    assert waited == stream.output().lookahead
    assert waited <= case.time["lookahead"] + {"crn": 160, "tagger": 640}.get(name, 0)


@pytest.mark.parametrize("name", ["backward-gru", "whole-clip-mean"])
def test_what_needs_the_whole_signal_is_named(corpus, name):
    case = Case(corpus, name)
    with pytest.raises(phasor.Error, match=f"{case.time['needs_whole_signal']} '/.*`separate`"):
        case.stream(480)
    assert not Stream(case.model, chunk=4800, separate=1).info.is_exact


@pytest.mark.parametrize("chunk", CHUNKS)
@pytest.mark.parametrize(
    ("name", "axis"),
    [
        ("denoise", 1),
        ("eeg-band-power", 1),
        ("fir-filter", 1),
        ("kaldi-fbank", 1),
        ("log-mel-stream", 2),
        ("spectrogram", 2),
    ],
)
def test_the_ready_models_stream_what_they_run(name, axis, chunk):
    model = paths.BUILD / "models" / f"{name}.onnx"
    stream, session = Stream(model, chunk=chunk), phasor.Session(model)
    for length in (401, 1234, 45_001):
        x = noise(length) * np.geomspace(0.01, 1, length, dtype=np.float32)
        assert_close(stream.run(x), as_rows(session.run([x[None]])[0], axis), 1e-5)
