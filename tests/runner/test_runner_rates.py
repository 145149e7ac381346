"""The rate and settings that a model takes, and the rate of the sound that it gives."""

import io
import json

import cli
import numpy as np
import onnx
import pytest
import scipy.signal
import soundfile
from numpy.testing import assert_array_equal

from support import paths

X = cli.tone(4000)
CATALOGUE = json.loads((paths.ROOT / "tools/runner/catalogue.json").read_text())
REPEAT = """<float[2] scales = {1, FACTOR}> { y = Resize<mode="nearest", nearest_mode="floor",
    coordinate_transformation_mode="asymmetric">(x, , scales) }"""
TAKES_RATE = (
    "(float[1,T] x, int64 sr) => (float[1,T] y, int64 told) { y = Identity(x) told = Identity(sr) }"
)


def resizer(factor, length="T", **options):
    body = REPEAT.replace("FACTOR", str(factor))
    cli.model(f"(float[1,{length}] x) => (float[1,U] y) {body}", **options)


def written(command, path="y.wav"):
    cli.run(f"{command} -o {path}")
    return soundfile.read(path)


@pytest.mark.parametrize(
    "command", ["run", "stream --chunk 200", "stream --chunk 200 --context 100"]
)
@pytest.mark.parametrize("factor", [3, 1.5, 0.5])
def test_a_model_that_changes_the_rate_writes_sound_at_the_new_one(command, factor):
    resizer(factor)
    cli.sound(X)
    y, rate = written(f"{command} m.onnx a.wav")
    assert rate == 8000 * factor
    assert_array_equal(y, X[(np.arange(int(4000 * factor)) / factor).astype(int)])
    assert soundfile.read(io.BytesIO(cli.run(f"{command} m.onnx a.wav -o -").bytes))[1] == rate


@pytest.mark.parametrize(("command", "length"), [("run", 4000), ("stream --context 100", 500)])
def test_so_does_one_of_a_fixed_length(command, length):
    resizer(3, length)
    cli.sound(X)
    y, rate = written(f"{command} m.onnx a.wav")
    assert rate == 24000
    assert_array_equal(y, X.repeat(3))


@pytest.mark.parametrize(
    ("body", "rate"),
    [
        ("<int64[4] pads = {0, 0, 0, 4000}> { y = Pad(x, pads) }", 8000),
        (
            "<int64[1] a = {0}, int64[1] b = {2000}, int64[1] t = {1}> { y = Slice(x, a, b, t) }",
            8000,
        ),
        (
            """<int64[4] pads = {0, 0, 0, 999}, float[2] scales = {1, 2}> {
            wide = Resize(x, , scales) y = Pad(wide, pads) }""",
            16000,
        ),
    ],
    ids=["tail", "crop", "twice and a tail"],
)
def test_a_tail_or_a_crop_is_no_change_of_rate(body, rate):
    cli.model(f"(float[1,T] x) => (float[1,U] y) {body}")
    cli.sound(X)
    assert written("run m.onnx a.wav")[1] == rate


@pytest.mark.parametrize("command", ["run", "stream --chunk 5"])
def test_sound_from_features_has_the_models_rate_and_an_option_wins(command):
    resizer(160, metadata={"sample_rate": "16000"})
    np.save("x.npy", np.linspace(0, 1, 50, dtype=np.float32)[None])
    assert written(f"{command} m.onnx x.npy")[1] == 16000
    assert written(f"{command} m.onnx x.npy --output-rate 22050")[1] == 22050


@pytest.mark.parametrize("command", ["run", "stream --chunk 100 --delay 0 --separate"])
def test_an_input_that_is_named_for_the_rate_agrees_with_the_signal(command):
    cli.model(TAKES_RATE)
    cli.sound(X)
    for options, rate in [("", 8000), ("-i sr=16000", 16000), ("--rate 4000", 4000)]:
        cli.run(f"{command} m.onnx a.wav {options} -o all.npz")
        assert np.load("all.npz")["y"].size == rate // 2
        assert (np.load("all.npz")["told"] == rate).all()
    assert (
        "warning: input 'sr' is 100" in cli.run(f"{command} m.onnx a.wav -i sr=100 --rate 8000").err
    )


@pytest.mark.parametrize("command", ["run", "stream --chunk 100"])
def test_an_unknown_model_is_told_which_rate_it_got(command):
    cli.identity()
    cli.sound(X)
    assert "given the file's 8000 Hz" in cli.run(f"{command} m.onnx a.wav").err
    cli.identity(metadata={"sampling_rate": "8000"})
    assert not cli.run(f"{command} m.onnx a.wav").err


def test_sherpa_onnx_metadata_gives_the_stft():
    metadata = {
        "n_fft": "64",
        "hop_length": "32",
        "window_length": "64",
        "window_type": "hann_sqrt",
    }
    graph = "(float[1,33,1,2] x) => (float[1,33,1,2] y) { y = Abs(x) }"
    cli.sound(X)
    cli.model(graph)
    want = [
        cli.result(f"stream m.onnx a.wav --stft {stft}") for stft in ["64:32:sqrt-hann", "64:16"]
    ]
    cli.model(graph, metadata)
    assert_array_equal(cli.result("stream m.onnx a.wav"), want[0])
    assert_array_equal(cli.result("stream m.onnx a.wav --stft 64:16"), want[1])
    cli.model(graph, {**metadata, "window_length": "48"})
    assert "window_length, 48" in cli.error("stream m.onnx a.wav")


def test_a_model_is_known_by_its_graph_and_options_win():
    """This one has Silero's ports, and gives back what it is given."""
    graph = """(float[B,T] input, float[2,B,128] state, int64 sr)
        => (float[B,T] output, float[2,B,128] stateN) <float[1,2,1] w = {1, 1}> {
        output = Identity(input)
        wide = Transpose<perm=[1,0,2]>(state)
        mixed = Conv(wide, w)
        gate = Sigmoid(mixed)
        stateN = Mul(state, gate) }"""
    cli.model(graph)
    cli.sound(X)
    assert "known as Silero VAD" in cli.run("info m.onnx").out
    for options, shape in [
        ("", (16, 1, 576)),
        ("-i sr=8000", (16, 1, 288)),
        ("--rate 8000 --context 0", (16, 1, 256)),
        ("--chunk 1000", (8, 1, 1064)),
    ]:
        assert cli.result(f"stream m.onnx a.wav {options}").shape == shape
    cli.model(graph, {"stream.context": "8"})
    assert cli.result("stream m.onnx a.wav").shape == (16, 1, 520)
    cli.model(graph.replace("Sigmoid", "Tanh"))
    assert "give --chunk N" in cli.error("stream m.onnx a.wav")


def published(corpus, name):
    return corpus / "corpus" / "published" / name / "model.onnx"


def test_the_catalogue_and_the_published_models_match(corpus):
    firsts = [
        cli.run("info", path).out.splitlines()[1] for path in corpus.glob("corpus/published/*")
    ]
    assert {line.removeprefix("known as ").split(",")[0] for line in firsts} == {
        entry["name"] for entry in CATALOGUE
    }


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("silero-vad", "--chunk 512 --context 64 -i sr=16000"),
        ("silero-vad-op18", "--chunk 512 --context 64 -i sr=16000"),
        ("gtcrn", "--stft 512:256:sqrt-hann"),
        ("ulunas", "--stft 512:256:hann"),
        ("fastenhancer-t", "--delay 256"),
    ],
)
def test_published_models_stream_with_no_options(corpus, name, options):
    model = onnx.load(published(corpus, name))
    onnx.helper.set_model_props(model, {"saved by": "someone else"})
    onnx.save(model, "m.onnx")
    cli.sound(X[:1500])
    want = cli.result(f"stream m.onnx a.wav --rate 16000 {options}")
    assert_array_equal(cli.result("stream m.onnx a.wav"), want, strict=True)


def test_swift_f0_finds_the_pitch_at_any_rate(corpus):
    cli.sound(0.3 * scipy.signal.sawtooth(2 * np.pi * 172 * np.arange(22050) / 44100), rate=44100)
    assert np.median(cli.result("run", published(corpus, "swift-f0"), "a.wav")) == pytest.approx(
        172, 0.02
    )


def test_sound_is_not_taken_for_the_features_that_a_known_model_needs(corpus):
    cli.sound(X)
    assert "takes magnitude spectra" in cli.error("stream", published(corpus, "dtln-1"), "a.wav")
