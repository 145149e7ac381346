"""PHASOR_PACKAGE names the folder that tools/web/build wrote."""

import os
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

from support import paths
from support.graphs import text_model

MODELS = {
    "affine": """(float[n,2] x, float[2] scale = {2, 3}) => (float[n,2] y, int64[2] dims) {
        y = Mul(x, scale) dims = Shape(x) }""",
    "ones": "(float[1] x, int64[1] n) => (float[m] y) { y = Expand(x, n) }",
    "foreign": "(float[2,2] x) => (float y) { y = Det(x) }",
    "nested": "(float[1] x, bool c) => (float[1] y) { y = "
    + "If <then_branch = g () => (float[1] a) { a = " * 30
    + "Neg(x)"
    + " }, else_branch = g () => (float[1] b) { b = Abs(x) }> (c)" * 30
    + "}",
    "copy": "(float[1,1,t] x) => (float[1,1,t] y) <float one = {1}> { y = Mul(x, one) }",
    "swap": """(float[1,2,t] x) => (float[1,2,t] y) <int64[2] at = {1,0}> {
        y = Gather <axis = 1> (x, at) }""",
    "doubler": """(float[1,1,t] x) => (float[1,1,u] y) <float[1,1,2] w = {1,1}> {
        y = ConvTranspose <strides = [2]> (x, w) }""",
    "meter": """(float[1,200] x) => (float[1,200] y, float peak) {
        y = Neg(x) peak = ReduceMax <keepdims = 0> (x) }""",
    "brittle": """(float[1,128] x, float[1] state) => (float[1,128] y, float[1] next_state) {
        y = Neg(x) low = ReduceMin <keepdims = 0> (x) one = Constant <value_float = 1.0> ()
        sum = Add(low, one) root = Sqrt(sum) next_state = Add(state, root) }""",
}


@pytest.fixture(scope="session")
def package():
    return Path(os.environ["PHASOR_PACKAGE"]).resolve()


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name, text in MODELS.items():
        onnx.save(text_model(text), folder / f"{name}.onnx")
    model = text_model("(float[3] x) => (float[3] y) { y = Mul(x, w) }")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.float32([2, 3, 4]), "w"))
    options = {"save_as_external_data": True, "location": "重み #1.bin", "size_threshold": 0}
    onnx.save(model, folder / "apart.onnx", **options)
    return folder


@pytest.fixture(scope="module")
def page(package, models):
    """In Chromium, whose microphone beeps."""
    sys.path.append(str(paths.ROOT / "tools" / "bench"))
    from worklet import page_with

    folders = {"package": package, "models": models, "corpus": paths.CORPUS}
    flags = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    with page_with(folders, *flags) as opened:
        yield opened
