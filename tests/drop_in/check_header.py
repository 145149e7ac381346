"""Programs compiled with ONNX Runtime's own header, from the folder PHASOR_ORT_HEADERS."""

import os
import shutil
import subprocess
from pathlib import Path

import onnx
import onnxruntime
import pytest

from support import classifier, graphs, paths

HERE = Path(__file__).parent
COMPILER = "g++", "-std=c++17", "-Wall", "-Wextra", "-Werror", "-isystem"
(REAL,) = (Path(onnxruntime.__file__).parent / "capi").glob("libonnxruntime.so.*")
MODELS = {
    "affine": """(float[batch, ?, 2] x, int64 gain, float[1] bias)
        => (float[batch, ?, 2] y, float sum) <float[1] bias = {0.5}> {
        scale = Cast<to = 1>(gain)
        scaled = Mul(x, scale)
        y = Add(scaled, bias)
        sum = ReduceSum<keepdims = 0>(y) }""",
    "pair": """(seq(float[n]) x) => (seq(float[n]) y) <int64 zero = {0}, int64 one = {1}> {
        first = SequenceAt(x, zero)
        second = SequenceAt(x, one)
        y = SequenceConstruct(second, first) }""",
    "one_operand": "(float x) => (float y) { y = Add(x) }",
}


def compile_with_header(*arguments):
    subprocess.run([*COMPILER, os.environ["PHASOR_ORT_HEADERS"], *arguments], check=True)


def test_each_slot_has_its_position_and_type():
    compile_with_header(
        "-fsyntax-only", "-Wno-ignored-attributes", f"-I{paths.ROOT / 'src'}", HERE / "slots.cc"
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The models, and the client, linked with the real library and its symbol versions."""
    made = tmp_path_factory.mktemp("client")
    for name, text in MODELS.items():
        model = graphs.text_model(text, {"sample_rate": "8000"})
        model.producer_name, model.producer_version, model.domain = "maker", "2.1", "org.example"
        model.doc_string, model.graph.doc_string, model.model_version = "A model", "A graph", 7
        onnx.save(model, made / f"{name}.onnx")
    onnx.save(classifier.model(), made / "classifier.onnx")
    shutil.copy(REAL, made / "libonnxruntime.so.1")
    real = "-l:libonnxruntime.so.1", f"-L{made}"
    compile_with_header(HERE / "client.cc", "-o", made / "client", "-pthread", *real)
    return made


def client(folder, **variables):
    environment = os.environ | {"LD_LIBRARY_PATH": str(folder)} | variables
    done = subprocess.run("./client", cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines(), "Phasor" in done.stderr


@pytest.mark.parametrize(
    ("variable", "path"), [("LD_LIBRARY_PATH", ""), ("LD_PRELOAD", "libonnxruntime.so")]
)
def test_a_client_sees_what_it_saw_before(folder, variable, path):
    want, was_ours = client(folder)
    got, is_ours = client(folder, **{variable: str(paths.BUILD / ".libs" / path)})
    assert (was_ours, is_ours) == (False, True)
    assert got == want
