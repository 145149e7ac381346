"""The program on the builder's page compiles, and writes the model that the page describes."""

import os
import re
import subprocess

import numpy as np
import pytest
import scipy.signal

from support import paths, phasor, spectral


@pytest.mark.skipif("PHASOR_SANITIZED" in os.environ, reason="the compiler is not instrumented")
def test_the_log_mel_example(tmp_path):
    page, libraries = (paths.ROOT / "docs/reference/builder.md").read_text(), paths.BUILD / ".libs"
    (tmp_path / "example.c").write_text(re.search("```c\n(.*?)```", page, re.DOTALL)[1])
    flags = ["-std=c11", "-Wall", "-Wextra", "-Werror", "-pedantic", f"-I{paths.ROOT}/src/include"]
    link = [f"-L{libraries}", f"-Wl,-rpath,{libraries}", "-lphasor"]
    subprocess.run(["cc", *flags, "example.c", *link], cwd=tmp_path, check=True)
    subprocess.run(["./a.out"], cwd=tmp_path, check=True)

    x = np.random.default_rng(0).standard_normal((2, 4000), np.float32)
    power = abs(spectral.stft(x, 400, scipy.signal.get_window("hann", 400), 160)) ** 2
    want = np.log(spectral.mel_bank(16000, 400, 80) @ power + 1e-6)
    np.testing.assert_allclose(phasor.run(tmp_path / "mel.onnx", [x])[0], want, rtol=0, atol=1e-3)
