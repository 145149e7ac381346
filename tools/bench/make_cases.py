"""Writes the benchmark's cases that are not in the corpus: make_cases.py FOLDER NAME..."""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from layers import LAYERS
from small_graphs import small_graphs

from support import graphs, peer

Arrays = list[np.ndarray[Any, Any]]


def write_data(case: Path, inputs: Arrays, outputs: Arrays, peak_tol: float) -> None:
    data = case / "test_data_set_0"
    data.mkdir(parents=True, exist_ok=True)
    for kind, arrays in (("input", inputs), ("output", outputs)):
        for i, array in enumerate(arrays):
            onnx.save_tensor(onnx.numpy_helper.from_array(array), data / f"{kind}_{i}.pb")
    (case / "data.json").write_text(json.dumps({"rtol": 0, "atol": 0, "peak_tol": peak_tol}))


def write_layer(case: Path) -> None:
    op, x, w, attributes = LAYERS[case.name]
    random = np.random.default_rng(0)
    maps = w[0] if op == "Conv" else w[1] * attributes.get("group", 1)
    inputs = [random.standard_normal(shape, np.float32) for shape in (x, w, maps)]
    model, feeds = graphs.node_model(op, inputs, opset=17, constant=(1, 2), **attributes)
    model.ir_version = 8
    # ONNX Runtime chooses its blocked layout only where it knows the shape.
    model.graph.input[0].CopyFrom(onnx.helper.make_tensor_value_info("x0", 1, x))
    write_data(case, inputs[:1], peer.run(model, feeds), 1e-5)
    onnx.save(model, case / "model.onnx")


def write_small_graphs(folder: Path) -> None:
    for name, graph in small_graphs():
        model, inputs = graph.model(), list(graph.feeds.values())
        write_data(folder / name, inputs, peer.run(model, graph.feeds), graph.peak_tolerance)
        onnx.save(model, folder / name / "model.onnx")


def write_synthesiser(case: Path) -> None:
    from synthesis import voices

    path = Path(voices.path(case.name)).resolve()
    if case.name == "piper":
        feeds = voices.piper_feeds(50)
        write_data(case, list(feeds.values()), peer.run(onnx.load(path), feeds), 1e-3)
    else:  # its phase amplifies rounding, so no waveform is the answer
        write_data(case, list(voices.kokoro_feeds(12).values()), [], 0)
    (case / "model.onnx").symlink_to(path)


if __name__ == "__main__":
    for name in sys.argv[2:]:
        write = write_small_graphs if name == "small-graphs" else write_synthesiser
        (write_layer if name in LAYERS else write)(Path(sys.argv[1], name))
