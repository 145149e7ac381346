"""The cookbook's commands run, and the manual has every option."""

import json
import re
import subprocess
from pathlib import Path

import cli
import edfio
import numpy as np
import pytest
import soundfile

from support import paths

COOKBOOK = (paths.ROOT / "docs/guides/cookbook.md").read_text()
RECIPES = re.findall(r"```sh\n(.*?)```", COOKBOOK, re.DOTALL)
# Stand-ins for the programs around a pipe.
PRELUDE = f"""set -euo pipefail
onnx-runner() {{ "{cli.PROGRAM}" "$@"; }}
arecord() {{ cat sample.wav; }}
aplay() {{ cat > played.wav; }}
ffmpeg() {{ tail -c +45 sample.wav; }}
"""


def write_inputs():
    speech = soundfile.read(paths.BUILD / "models" / "sample.wav")[0]
    for path in ["sample.wav", "recordings/a/1.wav", "recordings/b/1.wav"]:
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        Path(path).symlink_to(paths.BUILD / "models" / "sample.wav")
    cli.sound(np.stack([speech, -speech], 1).repeat(3, 0), "interview.flac", 48000)
    noise = np.random.default_rng(0).normal(size=(10_000, 4))
    signals = [
        edfio.EdfSignal(noise[:, i], 250, label=name) for i, name in enumerate(["Fp1", "O2"])
    ]
    edfio.Edf(signals).write("night.edf")
    np.float32(noise).tofile("capture.sigmf-data")
    metadata = {"global": {"core:datatype": "cf32_le", "core:sample_rate": 2e6}}
    Path("capture.sigmf-meta").write_text(json.dumps(metadata))
    noise[:, 0] = np.arange(len(noise)) / 250
    np.savetxt("eeg.csv", noise[:1000], "%.4f", ";", header="Time;Fp1;Fp2;Cz", comments="")


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda text: text.split()[-1])
def test_a_recipe_runs_and_writes_its_files(recipe, request):
    write_inputs()
    for name in set(re.findall(r"(\S+)\.onnx", recipe)):
        published = request.getfixturevalue("corpus") / "corpus/published"
        Path(f"{name}.onnx").symlink_to(published / name / "model.onnx")
    done = subprocess.run(
        ["bash", "-c", PRELUDE + recipe], env=cli.ENVIRONMENT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "warning" not in done.stderr
    for path in re.findall(r"(?:-o|>) (?:\w+=)?(\w\S+)", recipe):
        assert Path(path).stat().st_size > 100
    for folder in re.findall(r"--output-dir (\S+)", recipe):
        assert sorted(str(path.with_suffix("")) for path in Path(folder).glob("*/*")) == [
            f"{folder}/a/1",
            f"{folder}/b/1",
        ]


def test_the_manual_has_every_command_and_option():
    manual = (paths.ROOT / "tools" / "runner" / "onnx-runner.1").read_text().replace("\\-", "-")
    options = set()
    for command in re.findall(r"^  (\w+) ", cli.run("--help").out, re.MULTILINE):
        assert f".SH {command.upper()}\n" in manual
        options |= set(re.findall(r"--[a-z-]+", cli.run(f"{command} --help").out))
    assert options == set(re.findall(r"^\.TP\n.*?(--[a-z-]+)", manual, re.MULTILINE))
