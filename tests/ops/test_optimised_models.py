"""Whole files from ONNX Runtime's optimiser give what the originals do."""

import numpy as np
import pytest
from fused_nodes import DOMAIN, assert_all_close, normal

from support import graphs, optimised, peer, phasor, texts
from support.optimised import WIDTH

SHAPES = [(2, 20), (2, 33), (1, 1), (3, 7), (1, 64), (2, 20)]


def check(original, folder, expected, runs):
    """Gives the session, which took all of the runs."""
    model = optimised.optimised(original, folder)
    assert optimised.operators_of(model) >= set(expected.split())
    session = phasor.Session(model)
    assert session.warnings == []
    for feeds in runs:
        assert_all_close(session.run(feeds), peer.run(original, feeds))
    return session


def plans(session, runs):
    return len({step["plan"] for step in session.steps(*runs)})


@pytest.mark.parametrize("opset", [11, 21])
def test_convolutions(opset, tmp_path):
    runs = [{"x": normal(batch, WIDTH, time)} for batch, time in SHAPES]
    check(optimised.convolutions(opset), tmp_path, "FusedConv QuickGelu", runs)


@pytest.mark.parametrize("opset", [11, 14, 17, 21])
def test_encoder(opset, tmp_path):
    expected = """BiasGelu FastGelu FusedGemm FusedMatMul SimplifiedLayerNormalization
        SkipLayerNormalization"""
    runs = [{"x": normal(batch, time, WIDTH)} for batch, time in SHAPES]
    session = check(optimised.encoder(opset), tmp_path, expected, runs)
    assert plans(session, runs[:2]) == 1


def test_bert(tmp_path):
    rng = np.random.default_rng(0)
    runs = [
        {
            "words": rng.integers(0, optimised.WORDS, (batch, time)),
            "segments": rng.integers(0, 2, (batch, time)),
            "mask": np.int64(np.arange(time) <= rng.integers(0, time, (batch, 1))),
        }
        for batch, time in SHAPES
    ]
    session = check(optimised.bert(), tmp_path, "Attention EmbedLayerNormalization", runs)
    assert plans(session, runs[:2]) == 1


def test_the_rewrites_join_what_they_join_in_the_original(tmp_path):
    original, feeds = optimised.convolutions(17), {"x": normal(1, WIDTH, 200)}
    before, after = (
        [step["kernel"] for step in phasor.Session(model).steps(feeds)]
        for model in (original, optimised.optimised(original, tmp_path))
    )
    assert after == before


def test_the_domain_of_onnx_runtime_needs_no_import():
    model, feeds = graphs.node_model("QuickGelu", [normal(5)], **DOMAIN)
    model.opset_import[0].domain, model.opset_import[0].version = "", 17
    assert_all_close(phasor.run(model, feeds), peer.run(model, feeds))


@pytest.mark.parametrize(
    ("domain", "op"),
    [
        ("com.microsoft.nchwc", "Conv"),
        ("com.microsoft.nchwc", "ReorderInput"),
        ("com.ms.internal.nhwc", "Conv"),
        ("com.microsoft", "NhwcFusedConv"),
        ("com.microsoft", "EPContext"),
    ],
)
def test_a_file_for_one_processor_is_refused_with_the_remedy(domain, op):
    model, _ = graphs.node_model(op, [normal(1, 8, 4, 4)], domain=domain, opset=1)
    message = texts.refusal(model, phasor.UNSUPPORTED)
    assert domain in message and "one processor" in message and "ORT_ENABLE_EXTENDED" in message


def test_an_ort_file_is_refused_with_the_remedy(tmp_path):
    path = optimised.save_optimised(optimised.convolutions(17), tmp_path / "model.ort")
    message = texts.refusal(path, phasor.INVALID_MODEL)
    assert "ONNX Runtime's own format" in message and "ORT_ENABLE_EXTENDED" in message
