"""Audio files and pipes, in and out."""

import io
import struct
import wave
from pathlib import Path

import cli
import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose, assert_array_equal

X = cli.tone()


@pytest.mark.parametrize(
    ("container", "encoding", "error"),
    [
        ("WAV", "PCM_U8", 2**-7),
        ("WAV", "PCM_16", 0),
        ("WAV", "PCM_24", 0),
        ("WAV", "PCM_32", 0),
        ("WAV", "FLOAT", 0),
        ("WAV", "DOUBLE", 0),
        ("WAV", "ULAW", 0.02),
        ("WAVEX", "PCM_24", 0),
        ("WAVEX", "FLOAT", 0),
        ("RF64", "PCM_16", 0),
        ("AIFF", "PCM_16", 0),
        ("FLAC", "PCM_24", 0),
        pytest.param("OGG", "VORBIS", 0.1, marks=cli.needs("FFMPEG")),
        pytest.param("MP3", "MPEG_LAYER_III", 0.1, marks=cli.needs("FFMPEG")),
    ],
)
def test_audio_is_found_by_content_in_a_file_or_a_pipe(container, encoding, error):
    cli.identity()
    x = cli.sound(cli.tone(4000), "sound.dat", format=container, subtype=encoding)
    assert_allclose(cli.result("run m.onnx sound.dat"), [x], atol=error, rtol=0)
    piped = cli.result("run m.onnx -", feed=Path("sound.dat").read_bytes())
    assert_allclose(piped, [x], atol=error, rtol=0)


@pytest.mark.parametrize("claimed", [0, 0x7FFFF000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF])
def test_a_header_with_no_length_is_read_to_the_end(claimed):
    cli.identity()
    form = struct.pack("<4sIHHIIHH", b"fmt ", 16, 1, 1, 8000, 16000, 2, 16)
    size = struct.pack("<I", claimed)
    data = b"RIFF" + size + b"WAVE" + form + b"LIST\3\0\0\0abc\0data" + size + cli.pcm(X)
    Path("a.wav").write_bytes(data)
    assert_array_equal(cli.result("run m.onnx a.wav"), [X])
    assert_array_equal(cli.result("run m.onnx -", feed=data), [X])


@pytest.mark.parametrize(("name", "dtype"), [("s16le", "<i2"), ("s32be", ">i4"), ("f32le", "<f4")])
def test_raw_pcm_goes_both_ways(name, dtype):
    cli.identity("[1,2,T]")
    scale = 1 if name[0] == "f" else -np.iinfo(dtype).min
    data = (np.stack([X, -X], 1) * scale).astype(dtype).tobytes()
    command = f"run m.onnx - --input-format {name}:8000:2"
    assert_array_equal(cli.result(command, feed=data), [[X, -X]])
    assert cli.run(f"{command} -o - --output-format {name}", feed=data).bytes == data


@pytest.mark.parametrize(
    ("shape", "want"),
    [("[T]", (800,)), ("[B,T]", (1, 800)), ("[B,1,T]", (1, 1, 800)), ("[B,800,1]", (1, 800, 1))],
)
def test_stereo_is_mixed_down_to_the_inputs_rank(shape, want):
    cli.identity(shape)
    cli.sound(np.stack([X, 0 * X], 1))
    assert "mixed 2 channels down" in cli.run("run m.onnx a.wav -o y.npy").err
    assert_array_equal(np.load("y.npy"), (X / 2).reshape(want))
    assert_array_equal(cli.result("run m.onnx a.wav --column 1"), X.reshape(want))


@pytest.mark.parametrize("shape", ["[1,2,T]", "[B,T,2]", "[channels,T]"])
def test_stereo_stays_stereo_where_the_model_takes_it(shape):
    cli.identity(shape)
    stereo = cli.sound(np.stack([X, X[::-1]], 1))
    cli.run("run m.onnx a.wav -o y.flac")
    assert_array_equal(soundfile.read("y.flac")[0], stereo)


@pytest.mark.parametrize(("metadata", "option"), [("16000", ""), ("100", "--rate 16000")])
def test_audio_is_resampled_to_the_models_rate(metadata, option):
    cli.identity(metadata={"sample_rate": metadata})
    cli.sound(cli.tone(4410, 44100), rate=44100)
    assert "from 44100 Hz to 16000 Hz" in cli.run(f"run m.onnx a.wav {option} -o y.npy").err
    (y,) = np.load("y.npy")
    assert len(y) == 1600
    assert_allclose(y[200:-200], cli.tone(1600, 16000)[200:-200], atol=2e-4)


def test_an_int16_model_takes_and_gives_pcm():
    cli.identity(element="int16")
    cli.sound(X)
    cli.run("run m.onnx a.wav -o y.wav -o y=y.npy")
    assert_array_equal(np.load("y.npy"), [X * 32768])
    with wave.open("y.wav") as written:
        assert written.readframes(10000) == cli.pcm(X)


@pytest.mark.parametrize(("encoding", "subtype"), [("s24le", "PCM_24"), ("f32le", "FLOAT")])
def test_the_encoding_of_a_wav_file_can_be_chosen(encoding, subtype):
    cli.identity()
    cli.sound(X / 256, subtype="FLOAT")
    cli.run(f"run m.onnx a.wav -o y.wav --output-format {encoding}")
    assert soundfile.info("y.wav").subtype == subtype
    assert_array_equal(soundfile.read("y.wav")[0], X / 256)


@pytest.mark.parametrize("law", ["mulaw", "alaw"])
def test_telephone_samples_go_both_ways(law):
    cli.identity("[T]")
    np.save("x.npy", x := np.float32([-1, -0.01, 0.002, 0.5, 1]))
    data = cli.run(f"run m.onnx x.npy -o - --output-format {law}").bytes
    reference = {"samplerate": 8000, "channels": 1, "subtype": law.removeprefix("m")}
    want = soundfile.read(io.BytesIO(data), format="RAW", **reference)[0]
    assert_allclose(want, x, rtol=0.04, atol=3e-4)
    assert_array_equal(cli.result(f"run m.onnx - --input-format {law}", feed=data), want)


def test_a_pipe_gets_sound_as_wav():
    cli.identity()
    cli.sound(X)
    assert_array_equal(soundfile.read(io.BytesIO(cli.run("run m.onnx a.wav -o -").bytes))[0], X)


def test_clipping_saturates_and_warns():
    cli.identity("[T]")
    np.save("x.npy", np.float32([0.5, 1.5, -3, np.nan]))
    warnings = cli.run("run m.onnx x.npy --rate 8000 -o y.wav").err
    assert "2 samples were clipped" in warnings
    assert "NaN" in warnings
    assert soundfile.read("y.wav", dtype="int16")[0].tolist() == [16384, 32767, -32768, 0]
    assert "give --rate" in cli.error("run m.onnx x.npy -o z.wav")


def test_a_wav_file_that_claims_more_than_it_holds_is_read_with_a_warning():
    cli.identity()
    cli.sound(X)
    Path("a.wav").write_bytes(Path("a.wav").read_bytes()[:1044])
    assert "holds 1000 of 1600 bytes" in cli.run("run m.onnx a.wav -o y.npy").err
    assert_array_equal(np.load("y.npy"), [X[:500]])


def test_audio_that_does_not_suit_is_refused():
    cli.sound(X)
    cli.sound(np.zeros(0), "empty.wav")
    cli.sound(np.zeros((50, 3)), "three.wav")
    Path("junk.wav").write_bytes(bytes(range(200)))
    cli.identity("[1,1000]")
    assert "800 samples" in (line := cli.error("run m.onnx a.wav")) and "takes 1000" in line
    assert "no samples" in cli.error("run m.onnx empty.wav")
    assert "junk.wav: not audio" in cli.error("run m.onnx junk.wav")
    assert "channels are 1 to 3" in cli.error("run m.onnx three.wav --column 4")
    cli.identity("[1,2,T]")
    assert "3 channels" in cli.error("run m.onnx three.wav")
    cli.identity(element="int64")
    assert "audio needs a float" in cli.error("run m.onnx a.wav")
