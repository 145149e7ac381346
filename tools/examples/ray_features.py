"""Extracts features from a folder of recordings with Ray Data, and writes an .npy file for each.

    pip install "ray[data]" soundfile soxr
    python ray_features.py log-mel.onnx recordings/ features/ --workers 8

The model takes [1, samples]. It travels to the workers as a pickled session, so they need neither
its file nor the folders. RAY_ADDRESS names a cluster; without it, Ray starts one on this machine.
"""

import argparse
import io
import sys
from pathlib import Path
from typing import Any

import numpy as np
import ray
import soundfile
import soxr

import phasor_onnx

SUFFIXES = {".flac", ".mp3", ".ogg", ".wav"}

# Ray gives each core an actor of its own.
ONE_THREAD = phasor_onnx.SessionOptions(intra_op_num_threads=1)


class Extractor:
    """Ray makes one for each worker, and so loads the model once there."""

    def __init__(self, session: phasor_onnx.InferenceSession) -> None:
        self.session = session
        self.input = session.get_inputs()[0].name
        self.rate = int(session.get_modelmeta().custom_metadata_map.get("sample_rate", 0))

    def extract(self, recording: bytes) -> bytes:
        channels, rate = soundfile.read(io.BytesIO(recording), dtype="float32", always_2d=True)
        samples = channels.mean(axis=1)
        if self.rate and rate != self.rate:
            samples = soxr.resample(samples, rate, self.rate)
        file = io.BytesIO()
        np.save(file, self.session.run(None, {self.input: samples[None]})[0])
        return file.getvalue()

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        try:
            return {"path": row["path"], "npy": self.extract(row["bytes"]), "error": ""}
        except (phasor_onnx.Error, soundfile.SoundFileError) as error:
            return {"path": row["path"], "npy": b"", "error": str(error)}


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for argument in ("model", "recordings", "features"):
        parser.add_argument(argument, type=lambda path: Path(path).resolve())
    parser.add_argument("--workers", type=int, default=2)
    given = parser.parse_args()
    paths = sorted(p for p in given.recordings.rglob("*") if p.suffix.lower() in SUFFIXES)
    if not paths:
        sys.exit(f"there are no recordings in {given.recordings}")

    # local:// has this machine read the files. Give a bucket's URL for workers to read their own.
    # Reading reserves no processor, or it would wait for ever behind the workers.
    names = [f"local://{path}" for path in paths]
    files = ray.data.read_binary_files(names, include_paths=True, num_cpus=0)
    results = files.map(
        Extractor,
        fn_constructor_args=(phasor_onnx.InferenceSession(given.model, ONE_THREAD),),
        compute=ray.data.ActorPoolStrategy(size=given.workers),
    )
    failures = 0
    for row in results.iter_rows():
        name = Path(row["path"]).relative_to(given.recordings)
        if row["error"]:
            print(f"{name}: {row['error']}", file=sys.stderr)
            failures += 1
            continue
        target = given.features / f"{name}.npy"
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(row["npy"])
    print(f"{len(paths) - failures} written, {failures} failed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
