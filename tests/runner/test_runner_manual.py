"""The cookbook's commands run, and the manual has every option."""

import re
import subprocess
from pathlib import Path

import cli
import numpy as np
import pytest

from support import paths

COOKBOOK = (paths.ROOT / "docs" / "cookbook.md").read_text()
RECIPES = re.findall(r"```sh\n(.*?)```", COOKBOOK, re.DOTALL)
# Stand-ins for the programs around a pipe.
PRELUDE = f"""set -euo pipefail
onnx-runner() {{ "{cli.PROGRAM}" "$@"; }}
arecord() {{ cat sample.wav; }}
aplay() {{ cat > played.wav; }}
ffmpeg() {{ tail -c +45 sample.wav; }}
"""


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda text: re.findall(r"\S+\.onnx", text)[0])
def test_a_recipe_runs_and_writes_its_files(recipe, request):
    Path("sample.wav").symlink_to(paths.BUILD / "models" / "sample.wav")
    for name in set(re.findall(r"(\S+)\.onnx", recipe)):
        model = paths.BUILD / "models" / f"{name}.onnx"
        if not model.exists():
            model = request.getfixturevalue("corpus") / "corpus/published" / name / "model.onnx"
        Path(f"{name}.onnx").symlink_to(model)
    table = np.random.default_rng(0).normal(size=(1000, 4))
    table[:, 0] = np.arange(1000) / 250
    np.savetxt("eeg.csv", table, "%.4f", ";", header="Time;Fp1;Fp2;Cz", comments="")
    done = subprocess.run(
        ["bash", "-c", PRELUDE + recipe], env=cli.ENVIRONMENT, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "warning" not in done.stderr
    for path in re.findall(r"(?:-o|>) (?:\w+=)?(\w\S+)", recipe):
        assert Path(path).stat().st_size > 100


def test_the_manual_has_every_command_and_option():
    manual = (paths.ROOT / "tools" / "runner" / "onnx-runner.1").read_text().replace("\\-", "-")
    options = set()
    for command in re.findall(r"^  (\w+) ", cli.run("--help").out, re.MULTILINE):
        assert f".SH {command.upper()}\n" in manual
        options |= set(re.findall(r"--[a-z-]+", cli.run(f"{command} --help").out))
    assert options == set(re.findall(r"^\.TP\n.*?(--[a-z-]+)", manual, re.MULTILINE))
