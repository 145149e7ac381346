"""IR versions and opsets: a number alone is never a refusal."""

import re

import numpy as np
import pytest
from onnx import defs

from support import paths, phasor
from support.texts import floats, parse, refusal, results

RELU = "(float[2] x) => (float[2] y) { y = Relu(x) }"


def warnings_of(model):
    session = phasor.Session(model)
    assert session.run([floats(-1, 2)])[0].tolist() == [0, 2]
    return session.warnings


@pytest.mark.parametrize("version", range(15))
def test_known_and_older_ir_versions_load_in_silence(version):
    assert warnings_of(parse(RELU, ir_version=version)) == []


@pytest.mark.parametrize("opset", range(6, 30))
def test_known_opsets_load_in_silence(opset):
    assert warnings_of(parse(RELU, opset=opset)) == []


def test_newer_numbers_are_warnings():
    first, second = warnings_of(parse(RELU, opset=31, ir_version=15))
    assert "IR version 15 is newer than 14" in first
    assert "opset 31 of ai.onnx is newer than 29" in second


def test_an_old_opset_serves_the_operators_that_have_not_changed():
    model = parse("(float[1,2] x) => (float[] y) { t = Transpose(x)  y = MatMul(t, x) }", opset=1)
    assert results(model, [floats([1, 2])]) == [[[1, 2], [2, 4]]]


def test_an_operator_that_has_changed_since_is_refused_by_name():
    model = parse("(float[2] x) => (float[2] y) { y = Add<broadcast=1>(x, x) }", opset=6)
    assert "Add at opset 6, as it needs 7 or later" in refusal(model, phasor.UNSUPPORTED)


def first_opsets():
    table = (
        (paths.ROOT / "docs/reference/operators.md")
        .read_text()
        .split("## ai.onnx")[1]
        .split("\n## ")[0]
    )
    rows = re.findall(r"\| (\w+) \| (\d+) \|", table)
    return {name: int(since) for name, since in rows if name != "SimplifiedLayerNormalization"}


def test_each_operator_runs_in_every_opset_that_has_its_form_of_opset_7_or_a_later_one():
    assert len(first_opsets()) > 170
    for name, since in first_opsets().items():
        first = next(opset for opset in range(7, 30) if defs.has(name, opset))
        assert since <= defs.get_schema(name, first).since_version, name


def test_the_domain_has_two_names():
    model = parse(RELU)
    model.opset_import[0].domain = "ai.onnx"
    assert warnings_of(model) == []
    model.graph.node[0].domain, model.opset_import[0].domain = "ai.onnx", ""
    assert warnings_of(model) == []


def test_imports_that_nothing_uses_do_not_matter():
    model = parse(RELU)
    model.opset_import.add(domain="com.example", version=999)
    assert warnings_of(model) == []


def test_of_two_imports_the_highest_counts():
    model = parse("(float[1,2,2] x) => (float[] y) { y = Softmax(x) }", opset=11)
    x = np.zeros((1, 2, 2), np.float32)
    assert phasor.run(model, [x])[0].max() == 0.25
    model.opset_import.add(domain="ai.onnx", version=13)
    assert phasor.run(model, [x])[0].max() == 0.5


def test_a_domain_must_be_imported():
    model = parse(RELU)
    del model.opset_import[0]
    assert "imports no opset for the domain 'ai.onnx'" in refusal(model, phasor.INVALID_MODEL)
