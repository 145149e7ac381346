"""onnx-runner stream. The library's own tests cover chunks, state and the STFT in depth."""

import io
import json
import os
import pty
import re
import select
import wave
from pathlib import Path

import cli
import numpy as np
import onnx
import pytest
import scipy.signal
import soundfile
from numpy.testing import assert_allclose, assert_array_equal

X = cli.tone(1000)
LAGGING = """(float[1,80] x, float[1,80] held) => (float[1,80] y, float[1,80] held_out, float top) {
    y = Identity(held)
    held_out = Identity(x)
    loudness = Abs(x)
    top = ReduceMax<keepdims=0>(loudness) }"""
CHUNKS = np.pad(X, (0, 40)).reshape(13, 1, 80)
SILERO = "--chunk 512 --context 64 -i sr=16000"


@pytest.fixture
def lagging():
    cli.model(LAGGING)
    cli.sound(X)


def published(corpus, name):
    return corpus / "corpus" / "published" / name / "model.onnx"


@pytest.mark.parametrize(
    ("name", "audio", "options", "within"),
    [
        ("silero-vad", "speech.wav", SILERO, 1e-4),
        ("gtcrn", "noisy.wav", "--stft 512:256:sqrt-hann", 1e-4),
        ("fastenhancer-t", "noisy.wav", "--delay 256", 1e-3),
    ],
)
def test_published_models_give_their_whole_file_results(corpus, name, audio, options, within):
    want = np.load(corpus / "streams" / f"{name}.npy")
    got = cli.result(f"stream {options}", published(corpus, name), corpus / "audio" / audio)
    assert_allclose(got, want, rtol=0, atol=within * abs(want).max(), strict=True)


def test_one_command_gives_values_and_a_playable_file(corpus):
    command = "stream --stft 512:256:sqrt-hann -o y.npy -o y.wav"
    cli.run(command, published(corpus, "gtcrn"), corpus / "audio" / "noisy.wav")
    with wave.open("y.wav") as written:
        assert written.getparams()[:4] == (1, 2, 16000, 156302)
        assert written.readframes(156302) == cli.pcm(np.load("y.npy"))


def test_speech_at_another_rate_in_stereo_gives_the_same_decisions(corpus):
    speech = scipy.signal.resample_poly(soundfile.read(corpus / "audio/speech.wav")[0], 441, 160)
    cli.sound(np.stack([speech, speech], 1).clip(-1, 1), "a.flac", 44100, subtype="PCM_24")
    got = cli.result(f"stream {SILERO} --rate 16000", published(corpus, "silero-vad"), "a.flac")
    assert ((got > 0.5) == (np.load(corpus / "streams/silero-vad.npy") > 0.5)).mean() >= 0.99


@pytest.mark.usefixtures("lagging")
def test_outputs_are_stacked_and_bare_files_pass_over_state():
    notes = cli.run("stream m.onnx a.wav -o y.pb -o top.json -o loudness=l.npy").err
    assert "note: state: held_out -> held\n" in notes
    y = onnx.numpy_helper.to_array(onnx.load_tensor("y.pb"))
    assert_array_equal(y, [0 * CHUNKS[0], *CHUNKS[:-1]])
    top = json.loads(Path("top.json").read_text())["top"]["data"]
    assert_array_equal(np.float32(top), abs(CHUNKS).max((1, 2)))
    assert_array_equal(np.load("l.npy"), abs(CHUNKS))
    cli.run("stream m.onnx a.wav -o all.npz")
    assert list(np.load("all.npz")) == ["y", "top"]
    summary = cli.run("stream m.onnx a.wav").out
    assert re.fullmatch(r"y  float32\[13,1,80\]  min .*\ntop  float32\[13\]  min .*\n", summary)


@pytest.mark.usefixtures("lagging")
def test_a_delay_or_an_audio_file_joins_the_calls():
    assert_array_equal(cli.result("stream m.onnx a.wav --delay 80"), X)
    cli.run("stream m.onnx a.wav -o y.wav -o y=y.flac")
    with wave.open("y.wav") as written:
        assert written.getframerate() == 8000
        assert written.readframes(2000) == cli.pcm(np.pad(X, (80, 0))[:1000])
    assert_array_equal(soundfile.read("y.flac")[0][80:], X[:-80])


@pytest.mark.usefixtures("lagging")
def test_csv_has_a_time_column():
    cli.run("stream m.onnx a.wav --delay 80 -o y.csv -o top.csv")
    assert Path("top.csv").read_text().startswith("time,top\n0,")
    assert_allclose(np.loadtxt("top.csv", delimiter=",", skiprows=1)[:, 0], np.arange(13) / 100)
    want = np.stack([np.arange(1000) / 8000, X], 1)
    assert_allclose(np.loadtxt("y.csv", delimiter=",", skiprows=1), want, rtol=1e-7)


def test_settings_come_from_metadata_and_state_from_a_file():
    cli.model(LAGGING, {"stream.delay": "80", "sample_rate": "8000"})
    np.save("x.npy", X)
    cli.run("stream m.onnx x.npy -o y.wav")
    assert_array_equal(soundfile.read("y.wav")[0], X)
    assert_array_equal(cli.result("stream m.onnx x.npy --delay 0 -i held=7")[79:82], [7, *X[:2]])


def test_stereo_is_mixed_down_for_an_stft_and_kept_for_a_stereo_model():
    stereo = cli.sound(np.stack([X, 0 * X], 1))
    cli.identity("[1,33,1,2]")
    assert_allclose(cli.result("stream m.onnx a.wav --stft 64:16:hann"), X / 2, atol=1e-6)
    cli.identity("[1,2,64]")
    cli.run("stream m.onnx a.wav -o y.wav")
    assert_array_equal(soundfile.read("y.wav")[0], stereo)


@pytest.mark.parametrize(
    "path", ["x.npy", "batch.npy", "rows.npy", "fortran.npy", "x.npz", "x.csv"]
)
def test_feature_frames_come_from_arrays_and_tables(path):
    cli.identity("[1,time,3]")
    x = np.arange(60).reshape(20, 3) / 4
    for name, array in {"x": x, "batch": [x], "rows": x.T.copy(), "fortran": x.T.copy().T}.items():
        np.save(name, array)
    np.savez("x.npz", x)
    np.savetxt("x.csv", x, delimiter=",")
    assert_array_equal(cli.result(f"stream m.onnx {path} --chunk 4"), x)
    assert_array_equal(
        cli.result(f"stream m.onnx {path} --chunk 4 --separate"), x.reshape(5, 1, 4, 3)
    )


def read_exactly(pipe, size):
    data = b""
    while len(data) < size:
        assert select.select([pipe], [], [], 60)[0]
        data += (more := os.read(pipe.fileno(), size - len(data)))
        assert more
    return data


@pytest.mark.usefixtures("lagging")
@pytest.mark.parametrize("is_raw", [False, True])
def test_a_live_pipe_is_answered_chunk_by_chunk(is_raw):
    options = "--input-format s16le:8000:1 --output-format s16le" if is_raw else ""
    header = Path("a.wav").read_bytes()[:40] + b"\xff" * 4
    with cli.start(f"stream m.onnx - --delay 80 -o - {options}", bufsize=0) as process:
        process.stdin.write((b"" if is_raw else header) + cli.pcm(CHUNKS[0]))
        for i in range(1, 5):
            process.stdin.write(cli.pcm(CHUNKS[i]))
            if i == 1 and not is_raw:
                assert read_exactly(process.stdout, 44)[8:] == header[8:]
            assert read_exactly(process.stdout, 160) == cli.pcm(CHUNKS[i - 1])
        assert process.communicate()[0] == cli.pcm(CHUNKS[4])
    assert process.returncode == 0


@pytest.mark.usefixtures("lagging")
def test_a_pipe_gets_sound_as_wav_and_numbers_as_csv():
    sound = cli.run("stream m.onnx a.wav -o -").bytes
    assert_array_equal(soundfile.read(io.BytesIO(sound))[0][80:], X[:-80])
    assert cli.run("stream m.onnx a.wav -o top=-").out.startswith("time,top\n")


@pytest.mark.skipif(cli.IS_SANITIZED, reason="the sanitizer holds freed memory")
def test_memory_does_not_grow_with_the_signal():
    def peak_kibibytes():
        return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])

    cli.identity("[1,4096]")
    command = "stream m.onnx - --input-format s16le:8000 --rate 16000 -o y.wav -o y=y.npy"
    with cli.start(command) as process:
        process.stdin.write(bytes(400_000))
        early = peak_kibibytes()
        process.stdin.write(bytes(4_000_000))
        assert peak_kibibytes() - early < 1000
        process.communicate()
    assert np.load("y.npy", mmap_mode="r").shape == (4_400_000,)


def test_progress_shows_on_a_terminal_only():
    cli.identity("[1,80]")
    command = "stream m.onnx - --input-format s16le:8000 --rate 8000 -o y.npy"
    terminal, device = pty.openpty()
    with cli.start(command, stderr=device, bufsize=0) as shown, cli.start(command) as hidden:

        def has_drawn():
            for process in (shown, hidden):
                process.stdin.write(bytes(160))
                process.stdin.flush()
            return select.select([terminal], [], [], 0)[0]

        cli.wait_until(has_drawn)
        assert b"x real time" in os.read(terminal, 1000)
        shown.communicate()
        assert hidden.communicate()[1] == b""
    os.close(terminal)
    os.close(device)


@pytest.mark.usefixtures("lagging")
@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        ("(float[B,T] x) => (float[B,T] y) { y = Neg(x) }", "", "give --chunk N"),
        ("(float[1,9,1,2] x) => (float y) { y = ReduceSum(x) }", "", "needs --stft"),
        ("(float[8] x, int64 k) => (float[8] y) { y = Neg(x) }", "", "'k' is not set; give -i"),
        (LAGGING, "--chunk 64", "takes 80 frames"),
        (LAGGING, "--stft 64:16:hann", "33 bins"),
        (LAGGING, "--state top=nothing", "no input 'nothing'; its inputs are 'x', 'held'"),
        (LAGGING, "--state nothing=held", "no output 'nothing'"),
        (LAGGING, "-o top=top.wav", "not a signal"),
        (LAGGING, "-o y=a.wav", "would overwrite the input"),
    ],
    ids=lambda text: text[-20:],
)
def test_a_fault_names_the_remedy(graph, options, message):
    cli.model(graph)
    assert message in cli.error(f"stream m.onnx a.wav -o y.npy {options}")


def test_ambiguous_state_asks_for_the_pairs():
    cli.model("""(float[1] x, float[1] a) => (float[1] y, float[1] p, float[1] q) {
        y = Add(x, a)
        p = Neg(y)
        q = Identity(y) }""")
    np.save("x.npy", np.ones(4))
    assert "give --state OUT=IN" in cli.error("stream m.onnx x.npy")
    assert cli.result("stream m.onnx x.npy --state q=a").ravel().tolist() == [1, 2, 3, 4]


def test_a_fault_late_in_the_input_leaves_no_output():
    cli.identity("[1,8]")
    Path("x.csv").write_text("1.5\n" * 20000 + "oops\n")
    assert "line 20001" in cli.error("stream m.onnx x.csv --rate 100 -o y.wav -o y=y.csv")
    assert "no samples" in cli.error("stream m.onnx - --input-format s16le -o y.npy")
