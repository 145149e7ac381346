"""The tutorial, block by block, with PyTorch."""

import os
import re
import subprocess

import numpy as np
import scipy.signal
import soundfile

from support import paths

# Stand-ins for the microphone and the speaker.
PRELUDE = f"""set -euo pipefail
onnx-runner() {{ "{paths.RUNNER}" "$@"; }}
arecord() {{ cat microphone.wav; }}
aplay() {{ cat > played.wav; }}
"""


def decibels_below(error, signal):
    return 20 * np.log10(np.std(signal) / np.std(error))


def test_it_ends_in_a_live_stream_with_less_noise(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(paths.BUILD / "python")
    os.symlink(paths.BUILD / "models" / "sample.wav", "sample.wav")
    speech = scipy.signal.resample_poly(soundfile.read("sample.wav")[0], 3, 1)
    noise = scipy.signal.resample_poly(
        np.random.default_rng(0).normal(0, 0.05, len(speech) // 3), 3, 1
    )
    soundfile.write("microphone.wav", speech + noise, 48000)

    page, names, printed = (paths.ROOT / "docs/guides/tutorial.md").read_text(), {}, ""
    for language, block in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "python":
            exec(block, names)
        else:
            printed += subprocess.check_output(["bash", "-c", PRELUDE + block], text=True)

    assert re.search(r"as a stream.*\n +clean +rate 1/1, look-ahead", printed)
    whole = names["denoiser"](names["noisy"])[0].detach()
    np.testing.assert_allclose(soundfile.read("clean.wav")[0], whole, atol=2**-15)
    played, rate = soundfile.read("played.wav")
    assert rate == 48000
    assert decibels_below(played - speech, speech) > decibels_below(noise, speech) + 6
