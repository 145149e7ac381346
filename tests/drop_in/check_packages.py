"""Published packages, unchanged, under both runtimes. pytest must be told this file."""

import os
import re
import subprocess
import sys

import numpy as np
import pytest
from drop_in import files, jobs
from synthesis import voices

from support import paths

LAUNCHER = "-m", "phasor_onnx"


def run(job, tmp_path, launcher=(), **variables):
    """The result, and the files to which the dynamic linker went for a runtime's entry point."""
    done = subprocess.run(
        [sys.executable, "-B", *launcher, jobs.__file__, job, tmp_path / "result.npz"],
        cwd=files.prepared(),
        env=os.environ | {"LD_DEBUG": "bindings"} | variables,
        stderr=subprocess.PIPE,
        text=True,
    )
    assert done.returncode == 0, re.sub(r"(?m)^\s*\d+:\t.*\n", "", done.stderr)
    entry = "OrtGetApiBase" if "sherpa" in job else "PyInit_(?:_native|onnxruntime_pybind11_state)"
    bound = set(re.findall(rf" to (\S+) \[\d+\]: normal symbol `{entry}'", done.stderr))
    return np.load(tmp_path / "result.npz")["result"], bound


def assert_same(job, got, want):
    assert want.size > 1
    assert got.shape == want.shape
    if job == "kokoro-onnx":
        # It reads the phase of nearly empty bins, so waveforms part with any rounding.
        assert voices.likeness(got, want) > 0.975
    elif want.dtype.kind == "f":
        assert np.abs(want).max() > 0.05
        np.testing.assert_allclose(got, want, rtol=0, atol=1e-3 * np.abs(want).max())
    else:
        assert np.count_nonzero(want) > 1
        np.testing.assert_array_equal(got, want)


@pytest.mark.parametrize("job", jobs.JOBS)
def test_the_launcher_gives_onnx_runtimes_result(job, tmp_path):
    want, theirs = run(job, tmp_path)
    got, ours = run(job, tmp_path, LAUNCHER)
    assert theirs and not any("/phasor_onnx/" in path for path in theirs)
    assert ours and all("/phasor_onnx/" in path for path in ours)
    if job == "sherpa-recognise-int8":
        # Rounding to bytes can tip a close call, in either runtime. So a transcript may also be
        # what ONNX Runtime makes of the float model, or of sound that differs in its last bits.
        others = [("sherpa-recognise", {}), *[(job, {"NUDGE": str(seed)}) for seed in range(8)]]
        for other, variables in others:
            if (got != want).any():
                want = np.where(got == want, want, run(other, tmp_path, **variables)[0])
    assert_same(job, got, want)


def test_the_library_serves_when_it_is_preloaded(tmp_path):
    library = str(paths.BUILD / ".libs" / "libonnxruntime.so")
    got, bound = run("sherpa-vad", tmp_path, LD_PRELOAD=library)
    assert bound == {library}
    assert_same("sherpa-vad", got, run("sherpa-vad", tmp_path)[0])
