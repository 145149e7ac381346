"""Writes the benchmark's cases that are not in the corpus: make_cases.py FOLDER GROUP..."""

import json
import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import packaged
from sweep import layers, windows
from synthesis import voices

from support import peer

Arrays = list[np.ndarray[Any, Any]]


def write_data(case: Path, inputs: Arrays, outputs: Arrays, peak_tol: float) -> None:
    data = case / "test_data_set_0"
    data.mkdir(parents=True, exist_ok=True)
    for kind, arrays in (("input", inputs), ("output", outputs)):
        for i, array in enumerate(arrays):
            onnx.save_tensor(onnx.numpy_helper.from_array(array), data / f"{kind}_{i}.pb")
    (case / "data.json").write_text(json.dumps({"rtol": 0, "atol": 0, "peak_tol": peak_tol}))


def write_sweep(folder: Path) -> None:
    for name, graph in [*windows.graphs(), *layers.graphs()]:
        model, inputs = graph.model(), list(graph.feeds.values())
        write_data(folder / name, inputs, peer.run(model, graph.feeds), graph.peak_tolerance)
        onnx.save(model, folder / name / "model.onnx")


def write_piper(case: Path, letters: int) -> None:
    path, feeds = Path(voices.path("piper")).resolve(), voices.piper_feeds(letters)
    write_data(case, list(feeds.values()), peer.run(onnx.load(path), feeds), 1e-3)
    (case / "model.onnx").symlink_to(path)


def write_packaged(folder: Path) -> None:
    for name, data, feeds in packaged.models():
        answers = peer.run(onnx.load_from_string(data), feeds)
        write_data(folder / name, list(feeds.values()), answers, 1e-3)
        (folder / name / "model.onnx").write_bytes(data)
    write_piper(folder / "piper-voice", 50)


def write_exported(folder: Path) -> None:
    import export_whisper
    import exported

    for name, data, x, answer in exported.models():
        write_data(folder / name, [x], [answer], 1e-5)
        (folder / name / "model.onnx").write_bytes(data)
    case = folder / "whisper-tiny-encoder"
    case.mkdir()
    feeds = {"features": packaged.noise(1, 80, 3000)}
    export_whisper.export_encoder(case / "model.onnx")
    write_data(case, list(feeds.values()), peer.run(onnx.load(case / "model.onnx"), feeds), 1e-3)


def write_synthesis(folder: Path) -> None:
    for letters in (20, 50, 130):
        write_piper(folder / f"piper-{letters}", letters)
    # Its phase amplifies rounding, so no waveform is the answer.
    write_data(folder / "kokoro", list(voices.kokoro_feeds(12).values()), [], 0)
    (folder / "kokoro" / "model.onnx").symlink_to(Path(voices.path("kokoro")).resolve())


if __name__ == "__main__":
    writers = {
        "sweep": write_sweep,
        "packaged": write_packaged,
        "pytorch": write_exported,
        "synthesis": write_synthesis,
    }
    for group in sys.argv[2:]:
        made = Path(sys.argv[1], group)
        unfinished = made.with_suffix(".part")
        shutil.rmtree(unfinished, ignore_errors=True)
        writers[group](unfinished)
        shutil.rmtree(made, ignore_errors=True)
        unfinished.rename(made)
