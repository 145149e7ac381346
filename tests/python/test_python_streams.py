"""phasor_onnx.Stream. The stream itself is tested in tests/stream."""

import pickle
import wave
from fractions import Fraction

import numpy as np
import onnx
import pytest

RUNNING_SUM = """
    <ir_version: 10, opset_import: ["": 20]>
    running_sum (float[1, 4] x, float[1, 1] total, float gain)
        => (float[1, 4] y, float[1, 1] total_out) <int64 axis = {1}> {
        sums = CumSum(x, axis)
        shifted = Add(sums, total)
        y = Mul(shifted, gain)
        added = ReduceSum(x)
        total_out = Add(total, added)
    }"""
SIGNAL = np.arange(30, dtype=np.float32)


@pytest.fixture
def session(package):
    return package.InferenceSession(onnx.parser.parse_model(RUNNING_SUM).SerializeToString())


def first_output(stream, pieces):
    return np.concatenate([stream.push(piece)[0] for piece in pieces] + stream.flush()[:1])


def test_pieces_of_any_size_and_float_type_give_one_signal(package, session):
    stream = package.Stream(session, inputs={"gain": 2}, join=True)
    assert (stream.step, stream.state) == (4, {"total_out": "total"})
    for pieces in [SIGNAL], [SIGNAL[:1].tolist(), [], SIGNAL[1:9, None], SIGNAL[9:].astype(float)]:
        np.testing.assert_array_equal(
            first_output(stream, pieces), 2 * SIGNAL.cumsum(), strict=True
        )
        stream.reset()


def test_a_nan_is_refused_and_spoils_nothing(package, session):
    stream = package.Stream(session, inputs={"gain": 1}, join=True)
    with pytest.raises(package.InvalidArgument, match="frame 1 of this push is NaN"):
        stream.push([1, np.nan, 1, 1])
    np.testing.assert_array_equal(first_output(stream, [SIGNAL]), SIGNAL.cumsum())


def test_outputs_are_stacked_in_the_order_asked(package, session):
    stream = package.Stream(
        session,
        state={"total_out": "total"},
        inputs={"gain": 1, "total": [[100]]},
        outputs=["total_out", "y"],
    )
    totals, y = stream.push(SIGNAL[:9])
    assert totals.tolist() == [[[106]], [[128]]]
    np.testing.assert_array_equal(y, 100 + SIGNAL[:8].cumsum().reshape(2, 1, 4))


def test_a_stream_goes_on_from_a_pickle_or_saved_state(package, session):
    stream = package.Stream(session, inputs={"gain": 1}, join=True)
    (start,) = stream.push(SIGNAL[:10])
    restored = package.Stream(session, inputs={"gain": 1}, join=True)
    restored.restore(stream.save())
    for twin in pickle.loads(pickle.dumps(stream)), restored, stream:
        assert [*start, *first_output(twin, [SIGNAL[10:]])] == SIGNAL.cumsum().tolist()


def test_mistakes_are_named(package, session):
    with pytest.raises(package.InvalidArgument, match="gain"):
        package.Stream(session)
    stream = package.Stream(session, inputs={"gain": 1})
    with pytest.raises(TypeError, match="int16, but float32 is needed"):
        stream.push(np.zeros(4, np.int16))
    with pytest.raises(ValueError, match=r"\[frames, 1\] or \[frames\]"):
        stream.push(SIGNAL[None])
    with pytest.raises(package.Error, match="state"):
        stream.restore(b"no state")


def opened(package, graph):
    model = onnx.parser.parse_model(f'<ir_version: 10, opset_import: ["": 20]> g {graph}')
    return package.InferenceSession(model.SerializeToString())


def test_a_model_for_whole_signals_streams_exactly_unless_separate(package):
    session = opened(
        package, "(float[1,T] x) => (float[1,T] y) <int64 axis = {1}> { y = CumSum(x, axis) }"
    )
    stream = package.Stream(session, chunk=5)
    assert stream.is_exact
    (start,) = stream.push(SIGNAL[:12])
    twin = pickle.loads(pickle.dumps(stream))
    assert [*start, *first_output(twin, [SIGNAL[12:]])] == SIGNAL.cumsum().tolist()
    separate = package.Stream(session, chunk=5, separate=True)
    assert not separate.is_exact
    np.testing.assert_array_equal(separate.push(SIGNAL)[0], SIGNAL.reshape(6, 1, 5).cumsum(2))


def test_several_signals_are_pushed_by_name(package):
    session = opened(
        package,
        """(float[1,1,T] x, float[1,1,F] gains) => (float[1,1,F] y) {
        peaks = MaxPool<kernel_shape=[3], strides=[3]>(x)
        y = Mul(peaks, gains) }""",
    )
    stream = package.Stream(session, chunk=6)
    assert [(each.name, each.rate) for each in stream.inputs] == [
        ("x", 1),
        ("gains", Fraction(1, 3)),
    ]
    assert (stream.outputs[0].rate, stream.outputs[0].lookahead) == (Fraction(1, 3), 0)
    with pytest.raises(package.InvalidArgument, match="no input 'gain'; it has: x, gains"):
        stream.push({"gain": [1]})
    pieces = [SIGNAL[:7], {"gains": SIGNAL[:4]}, {"x": SIGNAL[7:], "gains": SIGNAL[4:10]}]
    np.testing.assert_array_equal(first_output(stream, pieces), SIGNAL[2::3] * SIGNAL[:10])


def test_a_run_in_pieces_is_an_iterator(package):
    session = opened(
        package,
        """(float[1,T] x) => (float[1,1] top, float[1,T] y) {
        top = ReduceMax(x)
        y = Div(x, top) }""",
    )
    x = np.arange(300_000, dtype=np.float32)[None]
    abandoned = session.run_in_pieces(None, {"x": x + 1})
    assert next(abandoned).axes == [None, 1]
    pieces = list(session.run_in_pieces(["y"], {"x": x}))
    assert len(pieces) > 1
    np.testing.assert_allclose(np.concatenate([y for (y,) in pieces], 1), x / x.max(), 1e-6)
    assert next(abandoned)[0].tolist() == [[300_000]]


@pytest.mark.parametrize(
    ("name", "sound", "settings"),
    [
        ("silero-vad", "speech", {"chunk": 512, "context": 64, "inputs": {"sr": 16000}}),
        ("silero-vad", "speech", {"chunk": 512, "context": 64, "inputs": {"sr": [16000]}}),
        ("gtcrn", "noisy", {"stft": (512, 256, "sqrt-hann")}),
    ],
)
def test_published_streams(package, corpus, name, sound, settings):
    with wave.open(str(corpus / "audio" / f"{sound}.wav")) as file:
        samples = np.frombuffer(file.readframes(-1), np.int16) / 32768
    session = package.InferenceSession(corpus / "corpus" / "published" / name / "model.onnx")
    got = first_output(package.Stream(session, **settings), np.array_split(samples, 77))
    want = np.load(corpus / "streams" / f"{name}.npy")
    np.testing.assert_allclose(got, want, atol=1e-4 * np.abs(want).max(), rtol=0, strict=True)
