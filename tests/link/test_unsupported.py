"""What is valid ONNX but outside our scope gets one error, at load, that lists it all."""

import json

import pytest
from onnx import TensorProto, helper

from support import capped, phasor
from support.texts import floats, parse, refusal, results


def test_one_error_lists_every_unsupported_node():
    model = parse(
        """(float[2] x, bool c, string[1] text) => (float[] y, float[] z) {
            [first] a = Det(x)
            [second] b = Det(a)
            [vendor] d = com.example.Fancy(b)
            [narrow] e = Cast<to=17>(d)
            [learns] y = BatchNormalization<training_mode=1>(e, x, x, x, x)
            z = If(c) <then_branch = t () => (float[] p) { [deep] p = RoiAlign(x, x) },
                       else_branch = u () => (float[] q) { [call] q = f.Wrapper(x) }> }""",
        "Wrapper (x) => (y) { [inner] y = Multinomial(x) }",
    )
    assert refusal(model, phasor.UNSUPPORTED).removeprefix("not supported: ").split("; ") == [
        "type string (input 'text')",
        "operator Det (nodes 'first', 'second')",
        "operator com.example.Fancy (node 'vendor')",
        "operator Cast with float8e4m3fn for attribute 'to' (node 'narrow')",
        "operator BatchNormalization with training mode (node 'learns')",
        "operator RoiAlign (node 'deep')",
        "operator Multinomial (node 'call/inner')",
    ]


def test_a_long_list_of_one_operator_is_counted():
    nodes = " ".join(f"v{i + 1} = Det(v{i})" for i in range(1000))
    message = refusal(parse(f"(float v0) => (float v1000) {{ {nodes} }}"), phasor.UNSUPPORTED)
    assert message.endswith("'v7', 'v8' and 992 more)")


@pytest.mark.parametrize(
    ("declared", "name"),
    [
        ("string[1]", "string"),
        ("complex64[1]", "complex64"),
        ("float8e5m2[1]", "float8e5m2"),
        ("int2[1]", "int2"),
        ("optional(float[1])", "optional"),
        ("map(int64, float[1])", "map"),
        ("sparse_tensor(float[1])", "sparse tensor"),
        ("seq(string[1])", "sequence of string"),
        ("seq(seq(float[1]))", "sequence of sequence"),
    ],
)
def test_types_are_refused_by_name(declared, name):
    model = parse(f"({declared} x) => ({declared} y) {{ y = Identity(x) }}")
    message = refusal(model, phasor.UNSUPPORTED)
    assert f"type {name} (input 'x')" in message and f"type {name} (output 'y')" in message


def test_weights_of_a_foreign_type_matter_only_if_they_are_read():
    model = parse("(float[1] x) => (float[] y) { y = Identity(x) }")
    model.graph.initializer.append(helper.make_tensor("labels", TensorProto.STRING, [1], [b"a"]))
    model.graph.sparse_initializer.add().values.name = "thin"
    assert results(model, [floats(1)]) == [[1]]
    for name, kind in [("labels", "string"), ("thin", "sparse tensor")]:
        model.graph.node[0].input[0] = name
        assert f"type {kind} (initializer '{name}')" in refusal(model, phasor.UNSUPPORTED)


def test_constants_of_a_foreign_type():
    model = parse("""() => (float a, float b) {
        a = Constant<value_string="s">()  b = Constant<value = string[1] {"s"}>() }""")
    message = refusal(model, phasor.UNSUPPORTED)
    assert "type string (node 'a')" in message and "type string (node 'b')" in message


HOSTILE = 'a\x1b[2J\n\x07\u009b"\\z'


def is_printable(text):
    return all(c == "\n" or c.isprintable() for c in text)


def hostile_model():
    model = parse("(float[n] x) => (float[n] y) { y = Det(x) }", opset=99)
    node, port = model.graph.node[0], model.graph.input[0]
    node.name = node.input[0] = port.name = model.producer_name = HOSTILE
    port.type.tensor_type.shape.dim[0].dim_param = node.op_type = HOSTILE
    model.metadata_props.add(key=HOSTILE, value=HOSTILE)
    return model


def test_names_are_escaped_in_a_status():
    message = refusal(hostile_model(), phasor.UNSUPPORTED)
    assert "a\\x1b[2J\\x0a\\x07" in message and is_printable(message)


def test_names_are_escaped_on_the_terminal_and_in_json(tmp_path):
    data = hostile_model().SerializeToString()
    (tmp_path / "m.onnx").write_bytes(data)
    for command in ("info", "run"):
        done = capped.runner(command, tmp_path / "m.onnx")
        assert "\\x1b" in done.stdout + done.stderr and is_printable(done.stdout + done.stderr)
    text = capped.runner("info", tmp_path / "m.onnx", "--json").stdout
    assert is_printable(text) and json.loads(text)["inputs"][0]["name"] == HOSTILE

    (tmp_path / "m.onnx").write_bytes(data.replace(b"\xc2\x9b", b"\xff\xfe"))
    assert json.loads(capped.runner("info", tmp_path / "m.onnx", "--json").stdout)["inputs"]
