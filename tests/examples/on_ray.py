"""The Ray example on a cluster of two workers on loopback. Run by tools/check --full python."""

import os
import subprocess
import sys

import numpy as np
import pytest
import soundfile
import soxr
from ray.cluster_utils import Cluster

import phasor_onnx
from support import paths

MODEL = paths.BUILD / "models" / "log-mel.onnx"


@pytest.fixture
def cluster(monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    # Or the example would look for the cluster at the machine's outward address.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    node = {"node_ip_address": "127.0.0.1", "object_store_memory": 100 << 20}
    started = Cluster(
        initialize_head=True, head_node_args=node | {"num_cpus": 1, "include_dashboard": False}
    )
    try:
        for _ in range(2):
            started.add_node(num_cpus=1, **node)
        yield started.address
    finally:
        started.shutdown()


def test_the_cluster_gives_what_one_process_does(cluster, tmp_path):
    recordings, features = tmp_path / "recordings", tmp_path / "features"
    (recordings / "day two").mkdir(parents=True)
    rng = np.random.default_rng(1)
    names = [f"{i}.wav" for i in range(10)] + ["day two/0.wav", "0.flac"]
    for i, name in enumerate(names):
        sound = rng.uniform(-0.5, 0.5, (rng.integers(8000, 50000), 1 + i % 2))
        soundfile.write(recordings / name, sound, 44100 if i % 3 else 16000)
    (recordings / "broken.wav").write_bytes(b"no sound")

    example = paths.ROOT / "tools" / "examples" / "ray_features.py"
    done = subprocess.run(
        [sys.executable, example, MODEL, recordings, features],
        env=os.environ | {"RAY_ADDRESS": cluster},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.stdout.endswith("12 written, 1 failed\n"), done.stderr
    assert done.returncode == 1
    assert "broken.wav: " in done.stderr

    session = phasor_onnx.InferenceSession(MODEL)
    for name in names:
        sound, rate = soundfile.read(recordings / name, dtype="float32", always_2d=True)
        mono = sound.mean(axis=1)
        audio = mono if rate == 16000 else soxr.resample(mono, rate, 16000)
        (want,) = session.run(None, {"audio": audio[None]})
        np.testing.assert_array_equal(np.load(features / f"{name}.npy"), want, strict=True)
