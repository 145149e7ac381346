"""--each over folders, and ready models by name."""

import json
from pathlib import Path

import cli
import numpy as np
import pytest
import soundfile
from numpy.testing import assert_array_equal

from support import paths

COMMANDS = ["run", "stream --chunk 50"]


def record(*names):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
    return {name: cli.sound(cli.tone(200 + i), name) for i, name in enumerate(names)}


def outputs(folder="out"):
    return sorted(str(path.relative_to(folder)) for path in Path(folder).rglob("*.*"))


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("given", ["in", "in/", "./in/.", "in/a in/b in/2.flac", "in/b/.. "])
def test_folders_are_mirrored(command, given):
    cli.identity()
    sounds = record("in/a/1.wav", "in/b/1.WAV", "in/b/c d/x=1.wav", "in/2.flac")
    process = cli.run(f"{command} m.onnx --each {given} --output-dir out --jobs 2 -o .wav")
    assert process.out == "4 done, 0 skipped, 0 failed\n"
    assert len(outputs()) == 4
    for name, x in sounds.items():
        assert_array_equal(soundfile.read(Path("out", name[3:]).with_suffix(".wav"))[0], x)


def test_files_keep_their_folders_only_if_their_names_need_them():
    cli.identity()
    record("a/1.wav", "b/1.wav", "b/2.wav")
    cli.run("run m.onnx --each a/1.wav b/2.wav --output-dir flat")
    assert outputs("flat") == ["1.npy", "2.npy"]
    cli.run("run m.onnx --each a/1.wav b/1.wav b/2.wav --output-dir out")
    assert outputs() == ["a/1.npy", "b/1.npy", "b/2.npy"]


def test_a_folder_gives_only_its_signals():
    cli.identity()
    record("in/1.wav", "in/.hidden/2.wav", "in/._1.wav")
    Path("in/1.trans.txt").write_text("HELLO WORLD")
    Path("in/loop").symlink_to(".")
    for done in ["1 done, 0 skipped", "0 done, 1 skipped"]:
        process = cli.run("run m.onnx --each in --output-dir in/out --skip-existing")
        assert process.out.startswith(done)
        assert "passed over 1 file of no known kind, such as in/1.trans.txt" in process.err
    assert outputs("in/out") == ["1.npy"]


def test_text_files_count_where_there_is_nothing_else():
    cli.identity()
    Path("in").mkdir()
    assert "in holds no file" in cli.error("run m.onnx --each in --output-dir out")
    Path("in/Z001.txt").write_text("1.5\n-2\n4\n")
    cli.run("run m.onnx --each in --output-dir out")
    assert np.load("out/Z001.npy").tolist() == [[1.5, -2, 4]]


def test_each_stream_starts_afresh_and_a_bad_file_stops_no_other():
    cli.model("""(float[1,4] x, float[1,4] state, float gain)
        => (float[1,4] y, float[1,4] state_out)
        { scaled = Mul(x, gain) y = Add(scaled, state) state_out = Identity(y) }""")
    sounds = record("in/a.wav", "in/c.wav")
    Path("in/b.wav").write_text("RIFF")
    process = cli.run("stream m.onnx --each in --output-dir out -i gain=2", status=1)
    assert process.out == "2 done, 0 skipped, 1 failed\n"
    assert process.err.count("in/b.wav") == 1
    for name, x in sounds.items():
        want = 2 * np.pad(x, (0, -len(x) % 4)).reshape(-1, 1, 4).cumsum(0)
        assert_array_equal(np.load(f"out/{Path(name).stem}.npy"), want)


def test_the_listed_models_are_those_that_the_build_writes():
    listed = json.loads(cli.run("models --json").out)
    files = {path.stem: path for path in (paths.BUILD / "models").glob("*.onnx")}
    assert sorted(model["name"] for model in listed) == sorted(files)
    for model in listed:
        assert model["name"] in cli.run("models").out
        described = [
            cli.run("info --json", name).out for name in (model["name"], files[model["name"]])
        ]
        assert described[0] == described[1]


def test_a_ready_model_runs_by_its_name_unless_a_file_has_it():
    cli.sound(cli.tone(4000), rate=16000)
    want = cli.result(f"run {paths.BUILD}/models/log-mel.onnx a.wav")
    Path("log-mel").mkdir()
    assert_array_equal(cli.result("run log-mel a.wav"), want)
    assert "the ready model is called 'mfcc'" in cli.error("run mfcc.onnx a.wav")
    assert "onnx-runner models" in cli.error("run logmel a.wav")
    cli.identity(path="m.onnx")
    Path("m.onnx").rename("mfcc")
    assert cli.result("run mfcc a.wav").shape == (1, 4000)
