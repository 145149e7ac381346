"""A recording is read to its end, or the command fails and says why."""

import functools
import io
import struct
import subprocess
import tempfile
from pathlib import Path

import cli
import numpy as np
import pytest
import soundfile
from numpy.testing import assert_allclose, assert_array_equal

from support import paths

HAS_FFMPEG = cli.is_built_with("FFMPEG")
compressed = cli.needs("FFMPEG")

X = cli.tone(3000)
SECONDS = 1.5
KINDS = {
    "mp3": "-c:a libmp3lame -q:a 2",
    "ogg": "-c:a libvorbis -q:a 6 -page_duration 200000",
    "opus": "-c:a libopus -b:a 96k -page_duration 200000",
    "m4a": "-c:a aac -b:a 96k -movflags +faststart",
    "webm": "-c:a libopus -b:a 96k -cluster_time_limit 200",
    "flac": "",
    "aiff": "",
    "caf": "",
    "wav": "",
}
HEADLESS = {"mp3": "-c:a libmp3lame -q:a 2 -write_xing 0", "aac": "-c:a aac -b:a 96k"}


def sweep(rate, seconds=SECONDS):
    """Any shift in time shows, as it never repeats."""
    t = np.arange(round(seconds * rate)) / rate
    return 0.5 * np.sin(2 * np.pi * (200 * t + 300 * t * t)) * np.sin(np.pi * t / seconds)


@functools.cache
def encoded(kind, rate=48000, channels=1, options=None):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / f"a.{kind}"
        command = f"ffmpeg -v error -f f64le -ar {rate} -ac {channels} -i - "
        command += KINDS[kind] if options is None else options
        samples = np.repeat(sweep(rate), channels).tobytes()
        subprocess.run([*command.split(), path], input=samples, check=True)
        return path.read_bytes()


def read(data, options=""):
    Path("recording").write_bytes(data)
    return cli.result(f"run m.onnx recording {options}")[0]


def refusal(data, command="run"):
    Path("recording").write_bytes(data)
    return cli.error(f"{command} m.onnx recording -o y.npy")


@pytest.fixture(autouse=True)
def _model(_in_empty_folder):
    cli.identity()


@compressed
@pytest.mark.parametrize("kind", KINDS)
def test_a_recording_has_neither_padding_nor_delay(kind):
    assert_allclose(read(encoded(kind)), sweep(48000), atol=0.03)


@compressed
@pytest.mark.parametrize("kind", KINDS)
def test_joined_files_are_read_whole_whatever_their_rates_and_channels(kind):
    data = encoded(kind) + encoded(kind, 24000, 2) + encoded(kind)
    assert_allclose(read(data), np.tile(sweep(48000), 3), atol=0.03)


@compressed
def test_joined_files_of_several_kinds_stream_from_a_pipe_at_the_models_rate():
    data = encoded("mp3", 24000, 2) + encoded("ogg") + encoded("wav")
    y = cli.result("stream m.onnx - --chunk 500 --delay 0 --rate 16000", feed=data)
    assert_allclose(y, np.tile(sweep(16000), 3), atol=0.03)


@compressed
def test_a_part_in_mono_fills_both_channels_of_a_stereo_recording():
    cli.identity("[1,2,T]")
    y = read(encoded("ogg", 24000, 2) + encoded("ogg"))
    assert_allclose(y, [np.tile(sweep(24000), 2)] * 2, atol=0.03)


@compressed
@pytest.mark.parametrize("kind", HEADLESS)
def test_sound_with_no_length_is_read_to_its_end_as_its_rate_changes(kind):
    data = encoded(kind, options=HEADLESS[kind]) + encoded(kind, 24000, 2, HEADLESS[kind])
    y = read(data)
    assert 2 * SECONDS <= len(y) / 48000 < 2 * SECONDS + 0.15
    assert np.sum(y * y) == pytest.approx(2 * np.sum(sweep(48000) ** 2), rel=0.03)


@compressed
def test_tags_and_padding_around_an_mp3_are_passed_over():
    item = struct.pack("<II", 300, 0) + b"Title\0" + b"x" * 300
    ape = item + b"APETAGEX" + struct.pack("<IIII8x", 2000, len(item) + 32, 1, 0)
    tagged = encoded("mp3") + b"TAG" + bytes(125)
    assert len(read(tagged + tagged + bytes(5000))) == 2 * SECONDS * 48000
    assert len(read(encoded("mp3") + ape + b"TAG" + bytes(125))) == SECONDS * 48000


@compressed
def test_a_radio_capture_may_start_and_end_within_a_frame():
    y = read(encoded("mp3", options=HEADLESS["mp3"])[300:-30])
    assert np.sum(y * y) == pytest.approx(np.sum(sweep(48000) ** 2), rel=0.03)


@compressed
@pytest.mark.parametrize("harm", ["cut", "overwritten", "zeroed", "gap"])
@pytest.mark.parametrize("kind", ["mp3", "ogg", "opus", "m4a", "webm", "flac"])
def test_damage_fails_with_its_cause(kind, harm):
    data = encoded(kind)
    middle, size = len(data) * 2 // 3, 900
    junk = {"overwritten": np.random.default_rng(0).bytes(size), "zeroed": bytes(size), "gap": b""}
    rest = b"" if harm == "cut" else junk[harm] + data[middle + size :]
    line = refusal(data[:middle] + rest)
    assert ("damaged" in line or "cut short" in line) and "--salvage" in line


@compressed
def test_a_missing_ogg_page_or_index_is_damage():
    pages = encoded("ogg").split(b"OggS")
    assert "pages are missing" in refusal(b"OggS".join(pages[:5] + pages[6:]), "stream --chunk 99")
    assert "moov atom not found" in refusal(encoded("m4a", options="")[:5000])


@pytest.mark.parametrize("kind", [pytest.param("webm", marks=compressed), "flac"])
def test_salvage_takes_what_can_be_read(kind):
    Path("recording").write_bytes(encoded(kind)[: len(encoded(kind)) * 2 // 3])
    assert "warning" in cli.run("run m.onnx recording --salvage -o y.npy").err
    (y,) = np.load("y.npy")
    assert len(y) > 30000
    assert_allclose(y, sweep(48000)[: len(y)], atol=0.03)


@compressed
def test_a_playlist_opens_no_other_file():
    Path("a.mp3").write_bytes(encoded("mp3"))
    Path("list.wav").write_text("ffconcat version 1.0\nfile a.mp3\n")
    assert "not audio" in cli.error("run m.onnx list.wav")


@pytest.mark.parametrize("kind", ["wav", "flac", "mp3"])
def test_ffmpeg_is_loaded_only_for_compressed_sound(kind, monkeypatch):
    Path("recording").write_bytes(encoded(kind))
    monkeypatch.setitem(cli.ENVIRONMENT, "LD_DEBUG", "files")
    log = cli.run("run m.onnx recording", status=int(kind == "mp3" and not HAS_FFMPEG)).err
    assert ("libavformat" in log) == (kind == "mp3" and HAS_FFMPEG)
    assert ("needs FFmpeg" in log) == (kind == "mp3" and not HAS_FFMPEG)
    assert "libmatio" not in log


def wav(samples=X, **options):
    soundfile.write(file := io.BytesIO(), samples, 8000, **{"format": "WAV", **options})
    return file.getvalue()


def with_stated_size(data, size):
    start = data.index(b"data") + 8
    sizes = struct.pack("<I", start - 8 + size), struct.pack("<I", size)
    return data[:4] + sizes[0] + data[8 : start - 4] + sizes[1] + data[start:]


def from_file_and_pipe(data):
    y = read(data)
    assert_array_equal(cli.result("run m.onnx -", feed=data)[0], y)
    return y


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "FLOAT"])
@pytest.mark.parametrize("stated", [12, 999, 2997])
def test_a_wav_is_read_past_a_length_that_was_never_updated(subtype, stated):
    data = wav(subtype=subtype)
    want = soundfile.read(io.BytesIO(data))[0]
    assert_array_equal(from_file_and_pipe(with_stated_size(data, stated)), want)


@pytest.mark.parametrize("is_counted", [False, True])
@pytest.mark.parametrize(
    "tail", [b"LIST\5\0\0\0INFOx\0id3 \2\0\0\0ab", b"ID3\4\0\0\0\0\0\3abc", b"TAG" + b"x" * 125]
)
def test_what_follows_a_wavs_samples_is_not_sound(tail, is_counted):
    data = wav(X[:999], subtype="PCM_24") + b"cue \4\0\0\0abcd" * is_counted + tail
    data = data[:4] + struct.pack("<I", len(data) - 8) + data[8:] if is_counted else data
    assert_array_equal(from_file_and_pipe(data), X[:999])


def test_wav_files_follow_each_other_in_a_pipe():
    data = wav(X[:999], subtype="PCM_24") + wav(format="RF64") + wav(subtype="FLOAT")
    assert_array_equal(from_file_and_pipe(data), np.concatenate([X[:999], X, X]))


@pytest.mark.parametrize("length", [2, 2998, 4094, 4096])
def test_so_do_those_with_no_length(length):
    x = cli.tone(length)
    data = with_stated_size(wav(x), 0x7FFFF000) + with_stated_size(wav(subtype="PCM_24"), 0)
    assert_array_equal(from_file_and_pipe(data + wav()), np.concatenate([x, X, X]))


def test_other_sound_after_the_stated_length_is_not_left_out_in_silence():
    assert "not WAV" in refusal(wav() + encoded("flac"))
    data = wav(cli.tone(30000), subtype="IMA_ADPCM")
    assert "are not sound" in refusal(with_stated_size(data, 1024))
    assert "past the length in its header" in refusal(2 * wav(format="AU"))


@compressed
@pytest.mark.parametrize(
    ("name", "seconds", "within"),
    [
        ("vbr-without-header.mp3", 9.8, 0.05),
        ("joined.mp3", 6, 0),
        ("chained.ogg", 6, 0),
        ("cut-off.wav", 3, 0),
        ("voice-memo.m4a", 3, 0),
        ("recorder.webm", 3, 0),
    ],
)
def test_the_corpus_recordings_have_their_lengths(corpus, name, seconds, within):
    model = paths.BUILD / "models" / "fir-filter.onnx"
    assert abs(cli.result("run", model, corpus / "files" / name).size / 16000 - seconds) <= within
