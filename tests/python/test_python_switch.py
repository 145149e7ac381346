"""What programs written for ONNX Runtime meet: its values, options, errors and name."""

import os
import queue
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

from support import graphs

SCALE = graphs.text_model(
    """(float[batch, 2] x) => (float[batch, 2] y, float sum) <float[2] gain = {2, 3}> {
        y = Mul(x, gain)
        sum = ReduceSum<keepdims = 0>(y) }""",
    {"rate": "8000"},
)
BYTES = SCALE.SerializeToString()
X = np.arange(6, dtype=np.float32).reshape(3, 2)


def use_values(ort):
    session, x = ort.InferenceSession(BYTES, disabled_optimizers=[]), X.copy()
    value = ort.OrtValue.ortvalue_from_numpy(x, "cpu", 0)
    seen = [value.shape(), value.data_type(), value.element_type(), value.device_name()]
    seen += [value.is_tensor(), value.tensor_size_in_bytes(), value.data_ptr() == x.ctypes.data]
    value.update_inplace(X + 1)
    seen += session.run(None, {"x": value})
    return seen + [each.numpy() for each in session.run_with_ort_values(["y"], {"x": value})]


def use_binding(ort):
    session, x, y = ort.InferenceSession(BYTES), X.copy(), np.zeros_like(X)
    binding = session.io_binding()
    binding.bind_input("x", "cpu", 0, np.float32, x.shape, x.ctypes.data)
    binding.bind_output("sum")
    binding.bind_output("y", "cpu", 0, onnx.TensorProto.FLOAT, y.shape, y.ctypes.data)
    session.run_with_iobinding(binding)
    x += 1
    seen = [*binding.copy_outputs_to_cpu(), y.copy()]
    session.run_with_iobinding(binding)
    binding.clear_binding_outputs()
    room = ort.OrtValue.ortvalue_from_shape_and_type([3, 2], np.float32)
    binding.bind_cpu_input("x", y)
    binding.bind_ortvalue_output("y", room)
    session.run_with_iobinding(binding)
    return [*seen, y, room.numpy().copy(), binding.get_outputs()[0].numpy().copy()]


def use_providers(ort):
    with pytest.warns(UserWarning, match="CUDA"):
        session = ort.InferenceSession(BYTES, providers=["CUDAExecutionProvider"])
    session.disable_fallback()
    session.set_providers(["CPUExecutionProvider"], [{}])
    return [session.get_providers(), session.get_provider_options(), *session.run(None, {"x": X})]


def read_metadata(ort):
    described = onnx.ModelProto.FromString(BYTES)
    described.producer_name, described.producer_version, described.domain = "me", "1.2", "org.x"
    described.doc_string, described.graph.doc_string, described.model_version = "Über", "G", 7
    fields = "producer_name", "domain", "description", "graph_name", "graph_description", "version"
    return [
        getattr(ort.InferenceSession(model).get_modelmeta(), field)
        for model in (BYTES, described.SerializeToString())
        for field in fields
    ]


def run_later(ort):
    options, results = ort.SessionOptions(), queue.Queue()
    options.intra_op_num_threads = 2
    options.add_free_dimension_override_by_name("batch", 3)
    session = ort.InferenceSession(BYTES, options)
    session.run_async(["y"], {"x": X}, lambda *given: results.put(given), "mine")
    return [session.get_inputs()[0].shape, *results.get(timeout=30)]


@pytest.mark.parametrize(
    "script", [use_values, use_binding, use_providers, read_metadata, run_later]
)
def test_a_script_sees_what_it_does_in_onnx_runtime(package, script):
    np.testing.assert_equal(script(package), script(onnxruntime))


def test_a_value_must_suit_its_place(package):
    session = package.InferenceSession(BYTES)
    with pytest.raises(package.InvalidArgument, match="float64"):
        session.run(None, {"x": package.OrtValue.ortvalue_from_numpy(X.astype(float))})
    binding = session.io_binding()
    binding.bind_cpu_input("x", X[:1])
    binding.bind_ortvalue_output("y", package.OrtValue.ortvalue_from_numpy(X.copy()))
    with pytest.raises(package.InvalidArgument, match=r"float32\[1, 2\], but is bound to"):
        session.run_with_iobinding(binding)
    with pytest.raises(package.Unsupported, match="cuda"):
        binding.bind_output("y", "cuda")


def test_no_option_is_ignored_in_silence(package):
    options = package.SessionOptions()
    with pytest.raises(AttributeError, match="intra_op_threads"):
        options.intra_op_threads = 1
    with pytest.raises(AttributeError, match="terminated"):
        package.RunOptions().terminated = True
    with pytest.raises(TypeError, match="provider"):
        package.InferenceSession(BYTES, provider=["CPUExecutionProvider"])
    with pytest.warns(UserWarning, match="alow_spinning"):
        options.add_session_config_entry("session.intra_op.alow_spinning", "0")
    options.enable_profiling = True
    with pytest.warns(UserWarning, match="no profile"):
        package.InferenceSession(BYTES, options)


def test_the_optimized_model_is_one_that_loads(package, tmp_path):
    options = package.SessionOptions(optimized_model_filepath=tmp_path / "optimized.onnx")
    package.InferenceSession(BYTES, options)
    again = package.InferenceSession(tmp_path / "optimized.onnx", options)
    assert again._model_path == str(tmp_path / "optimized.onnx")
    assert onnxruntime.InferenceSession(again._model_path).run(["sum"], {"x": X}) == [39]


def test_external_data_is_found_and_never_left_behind(package, tmp_path):
    model, folder = onnx.ModelProto.FromString(BYTES), tmp_path / "model"
    folder.mkdir()
    model.graph.initializer[0].CopyFrom(onnx.numpy_helper.from_array(X[1], "gain"))
    onnx.save(model, folder / "m.onnx", save_as_external_data=True, size_threshold=0)
    options, content = package.SessionOptions(), (folder / "m.onnx").read_bytes()
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", str(folder)
    )
    assert package.InferenceSession(content, options).run(["sum"], {"x": X}) == [39]
    options.optimized_model_filepath = tmp_path / "elsewhere.onnx"
    with pytest.raises(package.Unsupported, match="beside the model's external data"):
        package.InferenceSession(content, options)
    assert list(tmp_path.iterdir()) == [folder]


PROGRAM = """
import ctypes, importlib.util, subprocess, sys
import onnxruntime as ort
import neighbour
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidProtobuf, NoSuchFile

assert __name__ == "__main__" and importlib.util.find_spec("onnxruntime")
for source, error in ((b"some text", InvalidProtobuf), ("none.onnx", NoSuchFile)):
    try:
        ort.InferenceSession(source)
    except error:
        continue
    sys.exit(1)
tell = "print(ort.InferenceSession.__module__, bool(ctypes.CDLL(None).OrtGetApiBase()), flush=True)"
exec(tell)
subprocess.run([sys.executable, "-c", "import ctypes, onnxruntime as ort;" + tell])
print(sys.argv[1:])
sys.exit(5)
"""


@pytest.fixture
def python(package, tmp_path):
    (tmp_path / "app").mkdir()
    (tmp_path / "app" / "program.py").write_text(PROGRAM)
    (tmp_path / "app" / "neighbour.py").touch()
    environment = os.environ | {"PYTHONPATH": str(Path(package.__file__).parents[1])}
    return lambda *arguments, folder="app": subprocess.run(
        [sys.executable, "-B", *arguments],
        cwd=tmp_path / folder,
        env=environment,
        capture_output=True,
        text=True,
    )


CALL = "import phasor_onnx; phasor_onnx.replace_onnxruntime(); exec(open('program.py').read())"


@pytest.mark.parametrize(
    ("folder", "command"),
    [
        (".", ["-m", "phasor_onnx", "app/program.py"]),
        ("app", ["-m", "phasor_onnx", "-m", "program"]),
        ("app", ["-c", CALL]),
        ("app", ["-c", "import onnxruntime;" + CALL]),
    ],
)
def test_the_switch_reaches_imports_native_code_and_children(python, folder, command):
    done = python(*command, "-m", "a b", folder=folder)
    assert done.stdout == "phasor_onnx._session True\n" * 2 + "['-m', 'a b']\n", done.stderr
    assert done.returncode == 5
    assert ("keeps the real one" in done.stderr) == command[1].startswith("import onnxruntime")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "usage"), (["none.py"], "no script 'none.py'"), (["-m", "none"], "no module 'none'")],
)
def test_the_launcher_names_a_mistake(python, arguments, message):
    done = python("-m", "phasor_onnx", *arguments)
    assert done.returncode and message in done.stderr
