"""Names, order and defaults in a graph, and graphs that make no sense."""

import itertools

import numpy as np
import pytest

from support import phasor
from support.texts import floats, parse, refusal, results


def test_nodes_may_come_in_any_order():
    lines = [
        "a = Neg(x)",
        "b = Mul(a, x)",
        "d = If(c) <then_branch = t () => (float[] p) { p = Sub(q, a)  q = Add(b, b) },"
        "           else_branch = e () => (float[] a) {}>",
        "y = Add(d, b)",
    ]
    for order in itertools.permutations(lines):
        model = parse(f"(float[1] x, bool c) => (float[] y) {{ {' '.join(order)} }}")
        assert results(model, [floats(3), np.array(True)]) == [[-24]]


def test_an_output_may_be_an_input_a_weight_or_another_output():
    model = parse("""(float[1] x) => (float[] x, float[] w, float[] y, float[] y)
        <float[1] w = {5}> { y = Neg(x) }""")
    assert results(model, [floats(2)]) == [[2], [5], [-2], [-2]]


def test_a_node_that_no_output_needs_is_not_run():
    model = parse("(int32[1] x) => (int32[] y) { unused = Div(x, x)  y = Neg(x) }")
    assert results(model, [np.zeros(1, np.int32)]) == [[0]]


def test_omitted_inputs_and_outputs():
    model = parse("""(float[3] x) => (float[] y, int64[] i) <float top = {2}, int64[1] k = {1}> {
        y = Clip(x, "", top)  "", i = TopK(x, k) }""")
    model.graph.node[0].input.append("")
    model.graph.node[0].output.append("")
    assert results(model, [floats(1, 3, 2)]) == [[1, 2, 2], [1]]


@pytest.mark.parametrize("node", ['NonZero("")', 'Compress(x, "")', 'Add("", x)', 'Unique("")'])
def test_a_required_input_cannot_be_omitted(node):
    model = parse(f"(float[1] x) => (float[] y) {{ y = {node} }}")
    assert "is missing" in refusal(model, phasor.INVALID_ARGUMENT, [floats(1)])


def test_names_may_hold_anything():
    model = parse("(float[1] x) => (float[] y) { y = Neg(x) }")
    name = "a:0/b;c. ü%s%n" + "long" * 1000
    model.graph.input[0].name = model.graph.node[0].input[0] = name
    assert results(model, {name: floats(1)}) == [[-1]]


def test_inner_tensors_become_outputs_on_request():
    model = parse("(float[1] x) => (float[] y) { a = Neg(x)  y = Abs(a) }")
    assert results(model, [floats(2)], extra_outputs=["a", "y", "a"]) == [[2], [-2]]
    assert "no tensor 'b'" in refusal(model, phasor.INVALID_ARGUMENT, extra_outputs=["b"])


DEFAULTS = """(float[4] x, float[1] gain, int64[2] shape) => (float[] y)
    <float[1] gain = {2}, int64[2] shape = {1, 4}> {
    squared = Mul(gain, gain)  scaled = Mul(x, squared)  y = Reshape(scaled, shape) }"""


@pytest.mark.parametrize("ir_version", [3, 10])
def test_an_initializer_that_is_an_input_is_a_default(ir_version):
    session = phasor.Session(parse(DEFAULTS, ir_version=ir_version))
    assert session.input_names == ["x"]
    assert session.run([floats(1, 2, 3, 4)])[0].tolist() == [[4, 8, 12, 16]]
    assert session.run({"gain": floats(3)})[0].tolist() == [[9, 18, 27, 36]]
    assert session.run({"shape": np.array([2, 2])})[0].tolist() == [[9, 18], [27, 36]]
    assert session.run({"gain": floats(1), "shape": np.array([4, 1])})[0].shape == (4, 1)
    for name in (b"gain", b"shape"):
        phasor.library().session_set_input(session._session, name, None)
    assert session.run()[0].tolist() == [[4, 8, 12, 16]]


def test_packed_weights_can_be_overridden():
    model = parse("(float[1,2] x, float[2,2] w = {1, 0, 0, 1}) => (float[] y) { y = MatMul(x, w) }")
    session = phasor.Session(model)
    assert session.run([floats([1, 2])])[0].tolist() == [[1, 2]]
    for k in (2, 3):
        assert session.run({"w": floats([0, k], [k, 0])})[0].tolist() == [[2 * k, k]]


def test_other_initializers_cannot_be_overridden():
    model = parse("() => (float[] y) <float[1] w = {1}> { y = Neg(w) }")
    assert "no input 'w'" in refusal(model, phasor.INVALID_ARGUMENT, {"w": floats(2)})


def branches(then, otherwise="e () => (float[] x) {}"):
    return f"y = If(c) <then_branch = {then}, else_branch = {otherwise}>"


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ("y = Add(x, y)", "Add 'y': the graph has a cycle: its input 'y'"),
        ("a = Neg(b)  b = Neg(y)  y = Neg(a)", "the graph has a cycle"),
        ("y = Neg(x)  a = Neg(b)  b = Neg(a)", "the graph has a cycle"),
        (branches("t () => (float[] p) { p = Neg(y) }"), "If 'y': the graph has a cycle"),
        (branches("t () => (float[] y) {}"), "If 'y': the graph has a cycle"),
        ("y = Add(x, ghost)", "Add 'y': input 'ghost' is undefined"),
        ("z = Neg(x)", "output 'y' of graph 'main' is undefined"),
        (branches("t () => (float[] p) {}"), "output 'p' of graph 't' is undefined"),
        (
            branches("t () => (float[] p) { p = Neg(x) }", "e () => (float[] q) { q = Neg(p) }"),
            "input 'p' is undefined",
        ),
        ("y = Neg(x)  y = Abs(x)", "duplicate name: 'y'"),
        ("y, y = Split(x)", "duplicate name: 'y'"),
        ("x = Neg(w)  y = Abs(x)", "duplicate name: 'x'"),
        ("w = Neg(x)  y = Abs(w)", "duplicate name: 'w'"),
        ("y = Add(x)", "Add 'y': it has 1 input, but takes 2"),
        ("y = Neg(x, x)", "it has 2 inputs, but takes 1"),
        ("y, z = Neg(x)", "it has 2 outputs, but takes 1"),
        ("y = Elu<alpha=1.0, alpha=2.0>(x)", "attribute 'alpha' is given twice"),
        ("y = Elu<alpha: float = @a>(x)", "refers to 'a' outside a function"),
        ("y = Constant()", "it needs exactly one value"),
        ("y = Constant<value=1>()", "attribute 'value' is an integer, but must be a tensor"),
        ("y = Constant<value_int=1, value_float=1.0>()", "exactly one value, but has 2"),
        ("y = If(c)", "attribute 'then_branch' must be given, as a graph"),
        (branches("1"), "attribute 'then_branch' is an integer, but must be a graph"),
        (branches("t () => (float[] x, float[] w) {}"), "'then_branch' has 0 inputs and 2 outputs"),
        (
            'y = Loop("", c, x) <body = b (int64 i, bool k) => (bool k) {}>',
            "the node needs 3 and 2",
        ),
        (
            "y = Scan(x) <body = b (float v) => (float v) {}>",
            "'num_scan_inputs' must be an integer",
        ),
        ("y = Neg<__body = b () => (float x) {}>(x)", "a graph for an attribute that takes none"),
    ],
)
def test_a_senseless_graph_is_refused_at_load(nodes, message):
    model = parse(f"(float[2] x, bool c) => (float[] y) <float[1] w = {{1}}> {{ {nodes} }}")
    assert message in refusal(model, phasor.INVALID_MODEL)


@pytest.mark.parametrize(
    ("graph", "message"),
    [
        ("(float x, float x) => (float x) {}", "duplicate name: 'x'"),
        ("(float w, float w) => (float w) <float w = {1}> {}", "duplicate name: 'w'"),
        ("() => (float w) <float w = {1}, float w = {2}> {}", "duplicate name: 'w'"),
        ("(float x) => () {}", "the model has no outputs"),
    ],
)
def test_bad_ports_are_refused_at_load(graph, message):
    assert message in refusal(parse(graph), phasor.INVALID_MODEL)


def test_a_missing_attribute_is_named():
    model = parse("(float[2] x) => (float[] y) { y = Concat(x, x) }")
    message = refusal(model, phasor.INVALID_MODEL, [floats(1, 2)])
    assert "Concat 'y': attribute 'axis' is missing" in message


def test_a_scalar_input_takes_any_tensor_of_one_element():
    model = parse("(float[3] x, int64 i) => (float y) { y = Gather(x, i) }")
    for shape in [(), (1,), (1, 1)]:
        assert results(model, [floats(5, 6, 7), np.full(shape, 2)]) == [7]
    message = refusal(model, phasor.INVALID_ARGUMENT, [floats(5, 6, 7), np.array([1, 2])])
    assert "input 'i' has shape [2], but the model takes []" in message
