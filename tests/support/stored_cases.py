"""Reads a case in ONNX's test layout, and compares with its answers as `onnx-runner test` does."""

import json

import numpy as np
import onnx
from onnx import numpy_helper


def _read(path, port):
    if not port.type.HasField("sequence_type"):
        return numpy_helper.to_array(onnx.load_tensor(path))
    return numpy_helper.to_list(onnx.SequenceProto.FromString(path.read_bytes()))


def data_sets(case):
    """The inputs and the outputs of each, by name."""
    graph = onnx.load(case / "model.onnx", load_external_data=False).graph
    weights = {tensor.name for tensor in graph.initializer}
    inputs = [port for port in graph.input if port.name not in weights]
    for folder in sorted(case.glob("test_data_set_*")):
        yield tuple(
            {port.name: _read(folder / f"{side}_{i}.pb", port) for i, port in enumerate(ports)}
            for side, ports in (("input", inputs), ("output", graph.output))
        )


def tolerances(case):
    given = json.loads((case / "data.json").read_text()) if (case / "data.json").exists() else {}
    defaults = {"rtol": 1e-3, "atol": 1e-7, "peak_tol": 1e-6}
    return {name: given.get(name, default) for name, default in defaults.items()}


def assert_matches(got, want, rtol=0, atol=0, peak_tol=0):
    if isinstance(want, list):
        for pair in zip(got, want, strict=True):
            assert_matches(*pair, rtol, atol, peak_tol)
        return
    assert (got.dtype, got.shape) == (want.dtype, want.shape)
    if "float" not in want.dtype.name:
        assert got.tolist() == want.tolist()
        return
    got, want = got.astype(np.float64), want.astype(np.float64)
    peak = np.abs(want[np.isfinite(want)]).max(initial=0)
    np.testing.assert_allclose(got, want, rtol=rtol, atol=atol + peak_tol * peak)
