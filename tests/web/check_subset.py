"""The package as built for Silero and GTCRN alone."""

import gzip

import numpy as np
import onnx
import pytest
from cross.check_cases import check_case

from support import phasor
from support.graphs import text_model
from support.stored_cases import assert_matches


@pytest.mark.parametrize("name", ["phasor.wasm", "phasor-relaxed.wasm"])
def test_a_module_is_small(package, name):
    assert len(gzip.compress((package / name).read_bytes())) <= 300_000


@pytest.mark.parametrize("name", ["silero-vad", "gtcrn"])
def test_its_models_pass(server, corpus, name):
    check_case(server, corpus / "corpus" / "published" / name)


@pytest.mark.parametrize("size", [34, 94])
def test_a_streams_transform_may_have_a_large_prime_factor(server, tmp_path, size):
    shape = f"float[1,{size // 2 + 1},1,2]"
    onnx.save(text_model(f"({shape} x) => ({shape} y) {{ y = Neg(x) }}"), tmp_path / "m.onnx")
    x = np.random.default_rng(0).standard_normal(1000, np.float32)
    pieces = server.run(tmp_path / "m.onnx", {"x": x}, stftSize=size, stftHop=size // 2)["y"]
    assert_matches(np.concatenate(pieces)[:900], -x[:900], peak_tol=1e-6)


@pytest.mark.parametrize(
    ("graph", "stream"),
    [
        ("(float[1,1,t] x) => (y) { y = Softmax(x) }", {}),
        ("(float[1,1,t] x) => (y) { y = Sin(x) }", {}),
        ("(float[1,1,t] x) => (y) { d = Cast <to = 11> (x) y = Conv(d, d) }", {}),
        ("(float[1,1,t] x) => (float[1,1,t] y) { y = Neg(x) }", {"chunk": 4}),
    ],
)
def test_what_it_lacks_is_refused(server, tmp_path, graph, stream):
    onnx.save(text_model(graph), tmp_path / "m.onnx")
    with pytest.raises(phasor.Error, match="this build has only what certain models need"):
        server.run(tmp_path / "m.onnx", {"x": np.ones((1, 1, 8), np.float32)}, **stream)
