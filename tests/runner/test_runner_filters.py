"""Sound comes back at its own rate and with its own channels, and in any format."""

import io
from pathlib import Path

import cli
import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose, assert_array_equal

COMMANDS = ["run", "stream --chunk 160"]
INSIDE = np.s_[2000:-2000]


def stereo(length=24001, rate=48000):
    return np.stack([cli.tone(length, rate, 440), cli.tone(length, rate, 1000)], 1)


def negation(shape="[1,T]", element="float"):
    graph = f"({element}{shape} x) => ({element}{shape} y) {{ y = Neg(x) }}"
    cli.model(graph, {"sample_rate": "16000"})


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(("rate", "length"), [(48000, 24001), (44100, 20000), (8000, 9999)])
@pytest.mark.parametrize("port", [("[1,T]",), ("[B,1,T]", "double"), ("[T]", "int16")])
def test_a_filter_gives_back_the_rate_the_channels_and_the_length(command, rate, length, port):
    negation(*port)
    x = cli.sound(stereo(length, rate), rate=rate)
    assert "mixed" not in cli.run(f"{command} m.onnx a.wav -o y.wav").err
    y, written = soundfile.read("y.wav")
    assert (written, y.shape) == (rate, x.shape)
    assert_allclose(y[INSIDE], -x[INSIDE], atol=1e-3)
    for given in ["a.wav", "-i x=a.wav", "-"]:
        piped = cli.run(
            f"{command} m.onnx {given} -o -", feed=Path("a.wav").read_bytes() * (given == "-")
        ).bytes
        assert_allclose(soundfile.read(io.BytesIO(piped))[0], y, atol=2**-14)


@pytest.mark.parametrize("command", COMMANDS)
def test_options_ask_for_another_rate_or_one_channel(command):
    negation()
    cli.sound(stereo(), rate=48000)
    want = -stereo(12000, 24000)
    for options, channel in [("--mono", want.mean(1)), ("--column 2", want[:, 1]), ("", want)]:
        cli.run(f"{command} m.onnx a.wav {options} --output-rate 24000 -o y.wav")
        y, rate = soundfile.read("y.wav")
        assert rate == 24000
        assert_allclose(y[2000:10000], channel[2000:10000], atol=1e-3)


@pytest.mark.parametrize("command", COMMANDS)
def test_other_outputs_come_from_the_mix(command):
    negation()
    x = cli.sound(stereo(rate=16000), rate=16000)
    assert "mixed 2 channels" in cli.run(f"{command} m.onnx a.wav -o y.wav -o y.npy").err
    assert_array_equal(soundfile.read("y.wav")[0], -x)
    assert_array_equal(np.load("y.npy").ravel(), -x.mean(1))


def test_each_channel_has_a_state_of_its_own():
    cli.model("""(float[1,4] x, float[1,4] state) => (float[1,4] y, float[1,4] state_out)
        { y = Identity(state) state_out = Identity(x) }""")
    x = cli.sound(stereo(400))
    cli.run("stream m.onnx a.wav -o y.wav")
    assert_array_equal(soundfile.read("y.wav")[0], np.pad(x, [(4, 0), (0, 0)])[:400])


def test_channels_that_come_out_unequal_are_refused():
    cli.model("""(float[T] x) => (float[U] y) <float zero = {0}>
        { is_kept = Greater(x, zero) y = Compress(x, is_kept) }""")
    cli.sound(np.array([[0.5, 0.5], [0.5, -0.5]]))
    assert "different lengths; --mono" in cli.error("run m.onnx a.wav -o y.wav")


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("path", "codec", "rate"),
    [("y.ogg", "VORBIS", 44100), ("y.opus", "OPUS", 48000), ("y.MP3", "MPEG_LAYER_III", 44100)],
)
def test_compressed_sound_is_written(command, path, codec, rate):
    negation()
    cli.sound(stereo(44100, 44100), rate=44100)
    cli.run(f"{command} m.onnx a.wav -o {path}")
    info, y = soundfile.info(path), soundfile.read(path)[0]
    assert (info.subtype, info.samplerate, y.shape) == (codec, rate, (rate, 2))
    assert np.std((y + stereo(rate, rate))[INSIDE]) < 0.02


def test_ogg_goes_through_a_pipe_and_mp3_says_that_it_cannot():
    cli.identity()
    x = cli.sound(cli.tone(8000))
    for name in ["ogg", "opus"]:
        piped = cli.run(f"run m.onnx a.wav -o - --output-format {name}").bytes
        assert np.std(soundfile.read(io.BytesIO(piped))[0] - x) < 0.03
    assert "MP3 cannot be written to a pipe" in cli.error(
        "run m.onnx a.wav -o - --output-format mp3"
    )
    assert "cannot hold s24le" in cli.error("run m.onnx a.wav -o y.ogg --output-format s24le")
    cli.sound(np.zeros((100, 3)))
    assert "cannot hold 3 channels" in cli.error("run m.onnx a.wav -o y.mp3")
