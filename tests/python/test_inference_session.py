"""phasor_onnx.InferenceSession, beside ONNX Runtime's."""

import gc
import os
import pickle
import sys
import threading
import tracemalloc
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import onnxruntime
import pytest

AFFINE = """
    <ir_version: 10, opset_import: ["": 20], metadata_props: ["sample_rate": "8000"]>
    affine (float[batch, ?, 2] x, int64 gain, float[1] bias) => (float[batch, ?, 2] y, float sum)
    <float[1] bias = {0.5}> {
        scale = Cast<to = 1>(gain)
        scaled = Mul(x, scale)
        y = Add(scaled, bias)
        sum = ReduceSum<keepdims = 0>(y)
    }"""
COUNTER = """
    <ir_version: 10, opset_import: ["": 20]>
    counter (int64 trips, float x) => (float y) {
        y = Loop(trips, , x) <body = body (int64 i, bool go, float a) => (bool on, float b) {
            on = Identity(go)
            one = Constant<value_float = 1.0>()
            b = Add(a, one)
        }>
    }"""
REVERSED_PAIR = """
    <ir_version: 10, opset_import: ["": 20]>
    pair (seq(double[n]) x) => (seq(double[n]) y) <int64 zero = {0}, int64 one = {1}> {
        first = SequenceAt(x, zero)
        second = SequenceAt(x, one)
        y = SequenceConstruct(second, first)
    }"""
X = np.arange(12, dtype=np.float32).reshape(2, 3, 2)
FEEDS = {"x": X, "gain": np.array(2)}
ENDLESS = {"trips": 2**62, "x": 0}


def parse(text):
    return onnx.parser.parse_model(text).SerializeToString()


def identity(element):
    return parse(f'<opset_import: ["": 20]> same ({element}[n] x) => (y) {{ y = Identity(x) }}')


@pytest.fixture
def affine(package):
    return package.InferenceSession(parse(AFFINE))


def script(ort, path, feeds):
    """What a script written for ONNX Runtime does and sees."""
    options = ort.SessionOptions()
    options.inter_op_num_threads = options.intra_op_num_threads = 1
    options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.execution_mode = ort.ExecutionMode.ORT_SEQUENTIAL
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    session = ort.InferenceSession(path, sess_options=options, providers=["CPUExecutionProvider"])
    lists = session.get_inputs(), session.get_outputs(), session.get_overridable_initializers()
    return (
        [[(port.name, port.type, port.shape) for port in ports] for ports in lists],
        session.get_modelmeta().custom_metadata_map,
        session.get_providers(),
        session.run(None, feeds),
        session.run([session.get_outputs()[-1].name], input_feed=feeds),
    )


@pytest.mark.parametrize(
    ("model", "feeds"),
    [
        (AFFINE, FEEDS),
        (AFFINE, FEEDS | {"bias": np.float32([3])}),
        (AFFINE, FEEDS | {"x": X.tolist()}),
        (AFFINE, FEEDS | {"x": X[:, :0]}),
        (REVERSED_PAIR, {"x": [np.zeros(2), np.ones(3)]}),
    ],
)
def test_a_script_switches_by_changing_its_import(package, tmp_path, model, feeds):
    path = tmp_path / "model.onnx"
    path.write_bytes(parse(model))
    assert repr(script(package, path, feeds)) == repr(script(onnxruntime, str(path), feeds))


@pytest.mark.parametrize(
    "dtype",
    [*"?bBhHiIlLqQefd", ml_dtypes.bfloat16, ml_dtypes.int4, ml_dtypes.uint4],
    ids=lambda dtype: np.dtype(dtype).name,
)
def test_each_type_goes_in_and_out(package, dtype):
    x = np.array([0, 1, 100]).astype(dtype)
    element = onnx.TensorProto.DataType.Name(onnx.helper.np_dtype_to_tensor_dtype(x.dtype))
    (y,) = package.InferenceSession(identity(element.lower())).run(None, {"x": x})
    np.testing.assert_array_equal(y, x, strict=True)


def test_any_layout_is_read_rightly(affine):
    unaligned = np.frombuffer(b"\0" + X.tobytes(), np.float32, offset=1).reshape(X.shape)
    for x in np.asfortranarray(X), X[::-1, ::2], X.astype(">f4"), unaligned:
        np.testing.assert_array_equal(affine.run(["y"], FEEDS | {"x": x})[0], 2 * x + 0.5)


def test_inputs_are_neither_copied_nor_kept(affine):
    x = np.ones((1, 1 << 19, 2), np.float32)
    tracemalloc.start()
    (total,) = affine.run(["sum"], FEEDS | {"x": x})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert total == 2.5 * x.size
    assert peak < x.nbytes / 10
    watcher = weakref.ref(x)
    del x
    assert watcher() is None
    assert affine.memory() > 1 << 22
    affine.trim()
    assert affine.memory() == 0


def test_no_call_sees_the_one_before(affine, package):
    (overridden,) = affine.run(["y"], FEEDS | {"bias": [9]})
    np.testing.assert_array_equal(affine.run(["y"], FEEDS)[0], 2 * X + 0.5)
    np.testing.assert_array_equal(overridden, 2 * X + 9)
    with pytest.raises(package.InvalidArgument, match="input 'gain' is not set"):
        affine.run(None, {"x": X})


MISTAKES = [
    (None, FEEDS | {"z": X}, ValueError, "no input 'z'; it has: x, gain"),
    (["z"], FEEDS, ValueError, "no output 'z'; it has: y, sum"),
    (None, FEEDS | {"x": X.astype(float)}, ValueError, "'x' is float64, but .* takes float32"),
    (None, FEEDS | {"x": X[0]}, ValueError, r"shape \[3,2\], but the model takes \[batch,\?,2\]"),
    (None, FEEDS | {"x": X.astype(complex)}, TypeError, "complex128"),
    (None, FEEDS | {"x": "text"}, ValueError, "could not convert"),
    (None, FEEDS | {"x": None}, ValueError, r"'x' has shape \[\]"),
    (None, {1: X}, TypeError, "must be str"),
]


@pytest.mark.parametrize(("names", "feeds", "kind", "message"), MISTAKES)
def test_a_mistake_is_named_and_the_session_goes_on(affine, names, feeds, kind, message):
    with pytest.raises(kind, match=message):
        affine.run(names, feeds)
    assert affine.run(["sum"], FEEDS) == [138]


def test_calls_leak_no_objects(affine):
    def work():
        affine.run(None, FEEDS)
        affine.get_inputs(), affine.get_modelmeta()
        for names, feeds, kind, _ in MISTAKES:
            with pytest.raises(kind):
                affine.run(names, feeds)

    def blocks_after(rounds):
        for _ in range(rounds):
            work()
        gc.collect()
        sys._clear_type_cache()  # which keeps up to some thousand names of attributes alive
        return sys.getallocatedblocks(), sys.getrefcount(X), sys.getrefcount(X.dtype)

    before = blocks_after(200)
    assert np.all(np.subtract(blocks_after(500), before) < 100)


def test_a_bad_model_is_named(package, tmp_path):
    with pytest.raises(OSError, match=r"absent\.onnx"):
        package.InferenceSession(tmp_path / "absent.onnx")
    with pytest.raises(package.InvalidModel):
        package.InferenceSession(b"no model")
    with pytest.raises(package.Unsupported, match="Det"):
        package.InferenceSession(parse('<opset_import: ["": 20]> g (float x) => (y) {y = Det(x)}'))


def test_a_models_warnings_are_pythons(package):
    with pytest.warns(UserWarning, match="99"):
        package.InferenceSession(parse(AFFINE.replace('"": 20', '"": 99')))


def test_a_provider_that_we_lack_is_never_dropped_in_silence(package):
    model, cuda = parse(AFFINE), "CUDAExecutionProvider"
    with pytest.warns(UserWarning, match=cuda):
        session = package.InferenceSession(model, providers=[(cuda, {}), "CPUExecutionProvider"])
    assert session.get_providers() == ["CPUExecutionProvider"]
    with pytest.warns(UserWarning, match=cuda):
        session = package.InferenceSession(model, providers=[cuda])
    assert session.get_providers() == ["CPUExecutionProvider"]
    assert session.run(["sum"], FEEDS) == [138]
    assert package.get_available_providers()[0] == "CPUExecutionProvider"


def test_our_own_options_reach_the_library(package):
    options = package.SessionOptions(extra_outputs=["scaled"], max_memory=1 << 20, isa="scalar")
    session = package.InferenceSession(parse(AFFINE), options)
    np.testing.assert_array_equal(session.run(["scaled"], FEEDS)[0], 2 * X)
    with pytest.raises(package.LimitExceeded, match="1048576"):
        session.run(None, FEEDS | {"x": np.ones((1, 1 << 19, 2), np.float32)})


def test_large_runs_take_the_allowed_cores_and_streams_do_not(package):
    model = onnx.parser.parse_model(
        '<ir_version: 10, opset_import: ["": 20]> g (float[1, T] x) => (float[1, T] y) {y = Sin(x)}'
    ).SerializeToString()
    x, allowed = np.ones((1, 1 << 22), np.float32), os.sched_getaffinity(0)

    def workers_after(work):
        session, before = package.InferenceSession(model), set(os.listdir("/proc/self/task"))
        work(session)
        return len(set(os.listdir("/proc/self/task")) - before)

    topology = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"
    cores = {Path(topology.format(cpu)).read_text() for cpu in allowed}
    workers = workers_after(lambda session: session.run(None, {"x": x}))
    assert workers < len(cores)
    quota = Path("/sys/fs/cgroup/cpu.max")
    if quota.exists() and quota.read_text().startswith("max") and len(cores) > 1:
        assert workers > 0
    assert workers_after(lambda session: session.run(None, {"x": x[:, :1000]})) == 0
    assert workers_after(lambda session: package.Stream(session, chunk=x.size).push(x[0])) == 0
    try:
        os.sched_setaffinity(0, {min(allowed)})
        assert workers_after(lambda session: session.run(None, {"x": x})) == 0
    finally:
        os.sched_setaffinity(0, allowed)


def test_threads_share_a_session(affine):
    def is_right(gain):
        x = np.ones((1, 1 + gain % 50 * 100, 2), np.float32)
        return np.array_equal(affine.run(["y"], {"x": x, "gain": gain})[0], x * gain + 0.5)

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(is_right, range(1000)))


def test_python_goes_on_during_a_run_and_can_end_it(package):
    session, options = package.InferenceSession(parse(COUNTER)), package.RunOptions(timeout=60)
    threading.Timer(0.05, setattr, (options, "terminate", True)).start()
    for _ in range(2):
        with pytest.raises(package.Cancelled, match="was cancelled"):
            session.run(None, ENDLESS, options)
    with pytest.raises(package.Cancelled, match="time limit"):
        session.run(None, ENDLESS, package.RunOptions(timeout=0.01))
    assert session.run(None, {"trips": 3, "x": 1}) == [4]


def test_a_pickle_carries_the_model_and_its_options(package, tmp_path):
    path = tmp_path / "model.onnx"
    path.write_bytes(parse(AFFINE))
    session = package.InferenceSession(path, package.SessionOptions(extra_outputs=["scaled"]))
    pickled = pickle.dumps(session)
    path.unlink()
    copy = pickle.loads(pickle.dumps(pickle.loads(pickled)))
    np.testing.assert_array_equal(copy.run(["scaled"], FEEDS)[0], 2 * X)
    for _ in range(2):
        with pytest.raises(package.FileError, match="changed or gone"):
            pickle.dumps(session)
        path.write_bytes(parse(COUNTER))


def test_a_pickle_finds_external_data(package, tmp_path):
    model = onnx.parser.parse_model(AFFINE)
    model.graph.initializer[0].CopyFrom(onnx.numpy_helper.from_array(np.float32([7]), "bias"))
    onnx.save(model, tmp_path / "model.onnx", save_as_external_data=True, size_threshold=0)
    copy = pickle.loads(pickle.dumps(package.InferenceSession(tmp_path / "model.onnx")))
    np.testing.assert_array_equal(copy.run(["y"], FEEDS)[0], 2 * X + 7)
