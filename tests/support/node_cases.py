"""ONNX's node test cases as folders. The package only holds the code that makes them."""

import fcntl
import json
import subprocess
import sys
import warnings
from pathlib import Path

import onnx
from onnx import numpy_helper

from support import paths

_TO_PROTO = {
    "tensor_type": numpy_helper.from_array,
    "sequence_type": numpy_helper.from_list,
    "optional_type": numpy_helper.from_optional,
}


def _write_values(folder, kind, ports, values):
    for index, (port, value) in enumerate(zip(ports, values, strict=True)):
        if not isinstance(value, onnx.TensorProto):
            value = _TO_PROTO[port.type.WhichOneof("value")](value, port.name)
        (folder / f"{kind}_{index}.pb").write_bytes(value.SerializeToString())


def _tolerances(case):
    """As ONNX's own runner has them, which allows bfloat16 two units in the last place."""
    types = {port.type.tensor_type.elem_type for port in case.model.graph.output}
    least = 2**-6 if types == {onnx.TensorProto.BFLOAT16} else 0
    return {"rtol": max(case.rtol, least), "atol": case.atol}


def _write_cases(root):
    from onnx.backend.test.case.node import collect_testcases

    warnings.simplefilter("ignore")
    for case in collect_testcases():
        folder = root / case.name
        for index, (inputs, outputs) in enumerate(case.data_sets):
            data = folder / f"test_data_set_{index}"
            data.mkdir(parents=True, exist_ok=True)
            _write_values(data, "input", case.model.graph.input, inputs)
            _write_values(data, "output", case.model.graph.output, outputs)
        (folder / "data.json").write_text(json.dumps(_tolerances(case)))
        onnx.save(case.model, folder / "model.onnx")


def folder():
    """Written once for each build folder, by whichever of pytest's workers asks first."""
    root = paths.BUILD / f"node-cases-{onnx.__version__}"
    paths.BUILD.mkdir(parents=True, exist_ok=True)
    with open(paths.BUILD / "node-cases.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not root.exists():
            draft = paths.BUILD / "node-cases.draft"
            # In a process of its own, since making them seeds NumPy's global generator.
            command = [sys.executable, "-B", "-m", __name__, draft]
            subprocess.run(command, cwd=paths.ROOT / "tests", check=True)
            draft.rename(root)
    return root


if __name__ == "__main__":
    _write_cases(Path(sys.argv[1]))
