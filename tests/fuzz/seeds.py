"""Writes inputs for the fuzzers to start from: python -m fuzz.seeds FOLDER, in tests/."""

import itertools
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx

HERE = Path(__file__).parent
MAX_BYTES = 8192
RANDOM_GRAPHS = 1200


def with_values(model, values):
    """Gives inputs their values as defaults, and frees them to take other shapes and types."""
    for port in model.graph.input:
        if port.name in values:
            model.graph.initializer.append(
                onnx.numpy_helper.from_array(values[port.name], port.name)
            )
            port.ClearField("type")
    for port in model.graph.output:
        if port.type.HasField("tensor_type"):
            port.ClearField("type")
    return model


def node_case(folder):
    model = onnx.load(folder / "model.onnx")
    values = {
        port.name: onnx.numpy_helper.to_array(
            onnx.load_tensor(folder / f"test_data_set_0/input_{i}.pb")
        )
        for i, port in enumerate(model.graph.input)
        if port.type.HasField("tensor_type")
    }
    return with_values(model, values)


def random_graph(seed):
    """Large inputs keep only their shapes."""
    with np.errstate(all="ignore"):
        g = trial.grow(seed)
    package = trial.Package(g)
    model = package.model(g.nodes, trial.choose_outputs(g))
    values = package.fixed_inputs | g.examples
    for port in model.graph.input:
        shape = values[port.name].shape
        for dim, extent in zip(port.type.tensor_type.shape.dim, shape, strict=True):
            dim.dim_value = extent
    return with_values(model, {name: x for name, x in values.items() if x.nbytes <= 256})


def write_models(folder):
    cases = scope.cases_with(scope.PASSES) + scope.cases_with(scope.RANDOM)
    models = itertools.chain(map(node_case, cases), map(random_graph, range(RANDOM_GRAPHS)))
    for number, model in enumerate(models):
        if model.ByteSize() <= MAX_BYTES:
            onnx.save(model, folder / f"run/{number}.onnx")
            if number % 8 == 0:
                onnx.save(model, folder / f"load/{number}.onnx")
    for case in scope.cases_with(scope.REFUSED)[::4]:
        if (case / "model.onnx").stat().st_size <= MAX_BYTES:
            shutil.copy(case / "model.onnx", folder / f"load/{case.name}.onnx")


def write_arrays(folder):
    types = ["<f4", ">f8", "<f2", "?", "i1", ">u2", "<i8", "<c8", ">c16", "<U2", "f4,i4"]
    forms = itertools.product(types, [(), (0, 3), (5,), (1, 2, 3)], "CF")
    for number, (dtype, shape, order) in enumerate(forms):
        with open(folder / f"npy/{number}.npy", "wb") as file:
            np.lib.format.write_array(file, np.ones(shape, dtype, order), (1 + number % 3, 0))


if __name__ == "__main__":
    sys.path[:0] = [str(HERE.parent / name) for name in ("conformance", "differential")]
    import scope
    import trial

    shutil.copytree(HERE / "cases", sys.argv[1], dirs_exist_ok=True)
    write_arrays(Path(sys.argv[1]))
    write_models(Path(sys.argv[1]))
