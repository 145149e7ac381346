"""Usage, run --each, test, bench and info."""

import json
import re
from pathlib import Path

import cli
import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal


@pytest.mark.parametrize(
    "words",
    [
        "dance",
        "--threads 2 run m.onnx",
        "run",
        "test",
        "stream m.onnx",
        "info m.onnx a.wav",
        "run m.onnx --nothing",
        "run m.onnx -o",
        "run m.onnx -i x",
        "run m.onnx --chunk 4",
        "run m.onnx --threads 0",
        "run m.onnx --isa mmx",
        "run m.onnx --rate -1",
        "run m.onnx --timeout soon",
        "run m.onnx --max-memory lots",
        "run m.onnx --input-format s17le",
        "run m.onnx --each a.wav",
        "run m.onnx --jobs 2",
        "bench m.onnx --runs 1.5",
        "bench m.onnx --shape x=1by4",
        "stream m.onnx a.wav --stft 512",
        "stream m.onnx a.wav --stft 256:512:hann",
        "stream m.onnx a.wav --context -1",
    ],
)
def test_bad_usage_has_status_2(words):
    cli.identity()
    assert "--help" in cli.error(words, status=2)


def test_help_and_version():
    assert "Usage" in cli.run("", status=2).err
    assert re.match(r"onnx-runner \(Phasor\) \d+\.\d+", cli.run("--version").out)
    for command in ["run", "stream", "test", "bench", "info"]:
        assert f"  {command} " in cli.run("--help").out
        assert "--threads N" in cli.run(f"{command} --help").out


def test_quiet_silences_notes():
    cli.identity()
    np.save("x.npy", np.eye(2))
    assert cli.run("run m.onnx x.npy").err
    assert not cli.run("run m.onnx x.npy -q").err


def test_a_seed_makes_random_operators_repeat():
    cli.model("() => (float[8] y) { y = RandomNormal<shape=[8]>() }")
    first, again, other = (cli.result(f"run m.onnx --seed {seed}") for seed in (0, 0, 1))
    assert (first == again).all()
    assert (first != other).any()


@pytest.mark.parametrize("jobs", [1, 3])
def test_each_carries_on_past_a_bad_file_and_can_skip_finished_ones(jobs):
    cli.identity()
    sounds = {f"s.{i}": cli.sound(cli.tone(100 + i), f"s.{i}.wav") for i in range(6)}
    Path("bad.wav").write_text("RIFF")
    command = f"run m.onnx --output-dir out/new --jobs {jobs} --each bad.wav "
    command += " ".join(f"{name}.wav" for name in sounds)
    process = cli.run(command, status=1)
    assert process.out == "6 done, 0 skipped, 1 failed\n"
    assert "bad.wav" in process.err
    assert len(list(Path("out/new").iterdir())) == 6
    for name, x in sounds.items():
        assert_array_equal(np.load(f"out/new/{name}.npy"), [x])
    cli.sound(cli.tone(), "bad.wav")
    Path("out/new/s.0.npy").write_text("kept")
    assert cli.run(f"{command} --skip-existing").out == "1 done, 6 skipped, 0 failed\n"
    assert Path("out/new/s.0.npy").read_text() == "kept"


def test_each_takes_suffixes_and_refuses_collisions():
    cli.identity()
    cli.sound(cli.tone())
    cli.sound(cli.tone(), "a.flac")
    cli.run("run m.onnx --each a.wav --output-dir out -o .csv -o y=-clean.wav")
    assert sorted(path.name for path in Path("out").iterdir()) == ["a-clean.wav", "a.csv"]
    assert "the same file" in cli.error("run m.onnx --each a.wav a.flac --output-dir out")
    assert "overwrite the input" in cli.error("run m.onnx --each a.wav --output-dir . -o .wav")


def make_case(folder, got, want, element="float"):
    data = Path(folder, "test_data_set_0")
    data.mkdir(parents=True)
    cli.identity("[N]", element, path=f"{folder}/model.onnx")
    for name, values in {"input": got, "output": want}.items():
        array = np.array(values, "float32" if element == "float" else element)
        onnx.save_tensor(onnx.numpy_helper.from_array(array), data / f"{name}_0.pb")


def test_cases_are_compared_within_their_tolerance():
    make_case("cases/pass/close", [1.0009, np.nan, np.inf], [1, np.nan, np.inf])
    make_case("cases/pass/near-the-peak", [1000, 9e-4], [1000, 0])
    make_case("cases/pass/loose", [1.05], [1])
    Path("cases/pass/loose/data.json").write_text('{"rtol": 0.1}')
    assert cli.run("test cases/pass").out == "3 passed, 0 failed\n"
    make_case("cases/far", [1.002, 1.5, 1], [1, 1, 1])
    make_case("cases/nan", [np.nan], [1])
    make_case("cases/sign", [-np.inf], [np.inf])
    make_case("cases/shape", [1], [1, 1])
    make_case("cases/integer", [2**60 + 1], [2**60], "int64")
    report = cli.run("test cases absent", status=1).out
    assert "2 of 3 elements differ; worst at [1]: got 1.5, want 1" in report
    assert report.endswith("\n3 passed, 6 failed\n")


def test_bench_reports_its_figures():
    make_case("case", [1], [1])
    report = json.loads(cli.run("bench case --runs 7 --json").out)
    assert report["runs"] == 7
    assert 0 < report["min_us"] <= report["median_us"] <= report["p99_us"]
    assert min(report[key] for key in ["load_us", "first_run_us", "peak_bytes"]) > 0
    cli.model("(float[B,T] x) => (float[B,T] y) { y = Neg(x) }")
    assert "median" in cli.run("bench m.onnx").out
    assert "float32[3,77]" in cli.run("bench m.onnx --shape x=3x77 --profile").out


def test_bench_makes_up_inputs_for_published_models(corpus):
    for name in ["silero-vad", "nemo-mel128", "firered-vad-stream"]:
        model = corpus / "corpus" / "published" / name / "model.onnx"
        assert json.loads(cli.run("bench --runs 1 --json", model).out)["runs"] == 1


def test_info_shows_ports_state_and_all_that_is_unsupported():
    cli.model("""(float[batch,4] x, float[2] h) => (float[batch,?] y, float[2] hn) {
        y = Levitate(x)
        hn = Vanish(h) }""")
    text = cli.run("info m.onnx").out
    for part in ["float32[batch,4]", "float32[batch,?]", "hn -> h", "Levitate", "Vanish"]:
        assert part in text
    report = json.loads(cli.run("info m.onnx --json").out)
    assert report["inputs"][0]["shape"] == ["batch", 4]
    assert report["state"] == [{"output": "hn", "input": "h"}]
    assert [use["supported"] for use in report["operators"]] == [False, False]
    assert re.search("Levitate.*Vanish", cli.error("run m.onnx"))
