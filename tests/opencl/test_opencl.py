"""Whole models on the first OpenCL device: results, placement and onnx-runner."""

import json
import os
import re
import subprocess

import numpy as np
import onnx
import pytest

from support import graphs, node_cases, paths, phasor

SIGNAL_CASES = ["dft", "stft", "hannwindow", "hammingwindow", "blackmanwindow", "melweightmatrix"]


def runner(*arguments, **environment):
    command = [paths.RUNNER, *arguments]
    return subprocess.run(
        command, capture_output=True, text=True, check=False, env=os.environ | environment
    )


def assert_cases_pass(cases):
    done = runner("test", "--provider", "opencl", *cases)
    assert cases
    assert done.stdout.splitlines()[-1:] == [f"{len(cases)} passed, 0 failed"], done


def test_the_corpus_passes(device, corpus):
    assert_cases_pass(sorted(model.parent for model in corpus.glob("corpus/*/*/model.onnx")))


def test_the_signal_operators_conform(device):
    assert_cases_pass(
        [c for name in SIGNAL_CASES for c in sorted(node_cases.folder().glob(f"test_{name}*"))]
    )


@pytest.mark.parametrize("name", ["whisper-logmel", "mfcc", "long-conv", "range-doppler", "fno2d"])
def test_a_pipeline_stays_on_the_device(device, corpus, name):
    case = corpus / "corpus/exported" / name
    inputs = sorted(case.glob("test_data_set_0/input_*.pb"))
    done = runner("info", "--plan", "--json", "--provider", "opencl", case / "model.onnx", *inputs)
    steps = json.loads(done.stdout)["steps"]
    kernels = [step["kernel"] for step in steps]
    assert {step["provider"] for step in steps} == {"opencl"}
    assert kernels.count("upload") == len(inputs)
    assert kernels.count("download") == len(list(case.glob("test_data_set_0/output_*.pb")))
    assert any(kernel.startswith("fft") for kernel in kernels)


def noise(*shape):
    return np.random.default_rng(0).standard_normal(shape).astype(np.float32)


def placed(graph, feeds, want, **options):
    """Checks the outputs. Gives a letter for each step: device, cpu, up or back."""
    session = phasor.Session(graphs.text_model(graph), provider="opencl", **options)
    for got, expected in zip(session.run(feeds), want, strict=True):
        np.testing.assert_allclose(got, expected, rtol=1e-5, atol=1e-4)
    letters = {"upload": "u", "download": "b"}
    return "".join(
        letters.get(step["kernel"], "c" if step["provider"] == "cpu" else "d")
        for step in session.steps(feeds)
    )


TOP = "k = Constant<value_ints=[8]>() top, where = TopK"


def largest(x):
    return -np.sort(-x)[..., :8]


def test_what_the_device_lacks_runs_on_the_cpu(device):
    x = noise(40, 40)
    graph = f"(float[40,40] x) => (y) {{ p = MatMul(x, x) {TOP}(p, k) y = MatMul(x, top) }}"
    assert re.fullmatch("udbc+ud+b", placed(graph, [x], [x @ largest(x @ x)]))


def test_a_light_step_stays_with_its_neighbours_on_the_cpu(device):
    x = noise(40, 40)
    graph = f"(float[40,40] x) => (y) {{ {TOP}(x, k) n = Neg(top) y, i = TopK(n, k) }}"
    assert re.fullmatch("c+", placed(graph, [x], [largest(-largest(x))]))


def test_two_results_are_joined_before_they_cross(device):
    x, w = noise(40, 40), noise(40, 40).T
    graph = f"""(float[40,40] x, float[40,40] w) => (top) {{
        a = MatMul(x, x) b = MatMul(w, x) m = Mul(a, b) {TOP}(m, k) }}"""
    assert placed(graph, [x, w], [largest((x @ x) * (w @ x))]).count("b") == 1


def test_only_the_part_that_is_read_crosses(device):
    x = noise(40, 40)
    graph = """(float[40,40] x) => (y) {
        i = Constant<value_int=7>() row = Gather(x, i) y = MatMul(row, row) }"""
    session = phasor.Session(graphs.text_model(graph), provider="opencl")
    np.testing.assert_allclose(session.run([x])[0], x[7] @ x[7], rtol=1e-5)
    assert session.steps([x])[0]["operands"] == "float32[40] -> float32[40]"


def test_counters_and_passed_on_state_stay_on_the_cpu(device):
    x, n = noise(40, 40), np.array([3, 4])
    graph = """(float[40,40] x, float[40,40] state, int64[2] n) => (y, kept, more) {
        y = MatMul(x, x) kept = Transpose(state) more = Add(n, n) }"""
    assert sorted(placed(graph, [x, x, n], [x @ x, x.T, n + n])) == sorted("udbcc")


@pytest.mark.parametrize("optimize", [True, False])
def test_loops_and_branches_work_on_device_results(device, optimize):
    x = noise(30, 30) / 4
    graph = """(float[30,30] x, int64 n) => (y) {
        power = Loop(n, , x) <body = b (int64 i, bool go, float[30,30] p) => (go, q) {
            q = MatMul(p, x) }>
        zero = Constant<value_float=0.0>() total = ReduceSum<keepdims=0>(power)
        is_less = Less(total, zero)
        y = If(is_less) <then_branch = t () => (a) { a = Transpose(power) },
                         else_branch = e () => (b) { b = MatMul(power, power) }> }"""
    for sign in (1, -1):
        power = np.linalg.matrix_power(sign * x.astype(np.float64), 3)
        want = power.T if power.sum() < 0 else power @ power
        assert "d" in placed(graph, [sign * x, np.array(2)], [want], optimize=optimize)


def test_an_integer_division_by_zero_is_reported(device):
    a = np.arange(1, 1001, dtype=np.int32)
    model, feeds = graphs.node_model("Div", [a * a, a], opset=14)
    session = phasor.Session(model, provider="opencl")
    assert "map" in [s["kernel"] for s in session.steps(feeds) if s["provider"] == "opencl"]
    with pytest.raises(phasor.Error, match=r"Div.*integer division by zero"):
        session.run([a, a - 500])
    np.testing.assert_array_equal(session.run(feeds)[0], a)


def chain(length):
    """Products that all stay alive until the last."""
    nodes = " ".join(f"p{i + 1} = MatMul(p{i}, p0)" for i in range(length))
    back = " ".join(f"q{i} = MatMul(q{i + 1}, p{i})" for i in reversed(range(length)))
    return f"(float[n,n] p0) => (q0) {{ {nodes} q{length} = Identity(p{length}) {back} }}"


@pytest.mark.parametrize(("side", "letters"), [(50, "u" + 10 * "d" + "b"), (100, 10 * "c")])
def test_the_largest_allocation_is_respected(device, monkeypatch, side, letters):
    """The arena takes several buffers, and a tensor that fits in none stays on the CPU."""
    monkeypatch.setenv("PHASOR_OPENCL_LIMITS", "buffer=25000")
    x = np.linalg.qr(noise(side, side))[0]
    assert placed(chain(5), [x], [np.linalg.matrix_power(x.astype(np.float64), 21)]) == letters


def test_doubles_stay_on_the_cpu_if_the_device_has_none(device, monkeypatch):
    monkeypatch.setenv("PHASOR_OPENCL_LIMITS", "double=0")
    x = noise(9, 9).astype(np.float64)
    assert placed("(double[9,9] x) => (y) { y = MatMul(x, x) }", [x], [x @ x]) == "c"


def test_devices_are_listed_as_json(device):
    cpu, first, *_ = json.loads(runner("devices", "--json").stdout)
    assert (cpu["provider"], first["provider"]) == ("cpu", "opencl:0")
    assert first["name"] in runner("devices").stdout


@pytest.fixture
def model_file(tmp_path):
    model = graphs.text_model("(float[4] x) => (float[4] y) { y = Neg(x) }")
    onnx.save(model, tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


def test_no_device_is_an_error_and_never_a_silent_cpu_run(model_file, tmp_path):
    (nothing := tmp_path / "vendors").mkdir()
    done = runner("bench", model_file, "--provider", "opencl", OCL_ICD_VENDORS=str(nothing))
    assert (done.returncode, done.stdout) == (1, "")
    assert "there is no OpenCL device" in done.stderr or "OpenCL is not installed" in done.stderr
    listing = runner("devices", OCL_ICD_VENDORS=str(nothing))
    assert (listing.returncode, len(listing.stdout.splitlines())) == (0, 1)
    assert "OpenCL" in listing.stderr


def test_the_cpu_needs_no_opencl_library(model_file):
    done = runner("bench", model_file, "--runs", "1", LD_DEBUG="files")
    assert done.returncode == 0
    assert "libOpenCL" not in done.stderr


def test_an_unknown_provider_is_bad_usage(model_file):
    done = runner("bench", model_file, "--provider", "cuda")
    assert done.returncode == 2
    assert "cpu, opencl or opencl:N" in done.stderr
