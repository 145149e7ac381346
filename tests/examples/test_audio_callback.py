"""The live example, on a sound card that ALSA makes of two files."""

import os
import subprocess
import time

import numpy as np
import onnx

HALVE = """
    <ir_version: 10, opset_import: ["": 20]>
    halve (float[1, 300] x) => (float[1, 300] y) <float half = {0.5}> { y = Mul(x, half) }"""
CARD = """
    pcm.!default {{
        type asym
        capture.pcm {{ type file; slave.pcm.type null; file /dev/null; infile "{0}/microphone" }}
        playback.pcm {{ type file; slave.pcm.type null; file "{0}/speaker" }}
    }}"""


def test_the_speaker_plays_the_models_output_without_a_gap(example, tmp_path):
    heard = np.random.default_rng(1).uniform(0.1, 0.9, 200_000).astype(np.float32)
    heard.tofile(tmp_path / "microphone")
    (tmp_path / "alsa.conf").write_text(CARD.format(tmp_path))
    onnx.save(onnx.parser.parse_model(HALVE), tmp_path / "model.onnx")
    speaker = tmp_path / "speaker"
    # PortAudio also looks for a JACK server, and must not find the developer's.
    card = {"ALSA_CONFIG_PATH": str(tmp_path / "alsa.conf"), "JACK_DEFAULT_SERVER": tmp_path.name}
    with subprocess.Popen(
        [example("audio_callback"), tmp_path / "model.onnx"],
        stdin=subprocess.PIPE,
        env=os.environ | card,
    ) as program:
        deadline = time.monotonic() + 60
        while program.poll() is None and time.monotonic() < deadline:
            if speaker.exists() and speaker.stat().st_size > heard.nbytes:
                break
            time.sleep(0.005)
    assert program.returncode == 0
    played = np.trim_zeros(np.fromfile(speaker, np.float32, len(heard)), "f")
    np.testing.assert_array_equal(played[:100_000], heard[:100_000] / 2)
