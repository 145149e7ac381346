"""Each attribute in ONNX's schemas is held to its type when the model loads."""

import re

import pytest
from onnx import AttributeProto, TensorProto, defs, helper

from support import phasor
from support.paths import ROOT
from support.texts import parse, refusal

ROWS = re.findall(r"^\| (\w+) \| (\d+) \|", (ROOT / "docs/operators.md").read_text(), re.MULTILINE)
FIRST_OPSETS = {name: max(int(opset), 7) for name, opset in ROWS if defs.has(name)}
NAMES = {
    AttributeProto.FLOAT: "a float",
    AttributeProto.INT: "an integer",
    AttributeProto.STRING: "a string",
    AttributeProto.TENSOR: "a tensor",
    AttributeProto.GRAPH: "a graph",
    AttributeProto.FLOATS: "a list of floats",
    AttributeProto.INTS: "a list of integers",
    AttributeProto.STRINGS: "a list of strings",
}


def versions(op):
    """Each schema of the operator that we run, with an opset at which it holds."""
    opsets = range(FIRST_OPSETS[op], defs.onnx_opset_version() + 1)
    schemas = {defs.get_schema(op, n).since_version: n for n in opsets if defs.has(op, n)}
    return [(defs.get_schema(op, n), n) for n in schemas.values()]


def test_each_attribute_of_each_operator():
    checked = 0
    for op in FIRST_OPSETS:
        for schema, opset in versions(op):
            for name, attribute in schema.attributes.items():
                kind = int(attribute.type)
                if kind not in NAMES or name.startswith("value_string"):
                    continue
                wrong = 0 if kind == AttributeProto.STRINGS else ["text"]
                node = helper.make_node(op, ["x"] * schema.min_input, ["y"], **{name: wrong})
                x, y = (helper.make_tensor_value_info(n, TensorProto.FLOAT, [1]) for n in "xy")
                graph = helper.make_graph([node], "main", [x], [y])
                model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])
                message = refusal(model, phasor.INVALID_MODEL)
                assert re.search(f"'{name}' is .*, but must be {NAMES[kind]}$", message), op
                checked += 1
    assert checked > 500


@pytest.mark.parametrize(
    ("node", "message"),
    [
        ("Elu<alpha=1>(x)", "Elu 'z': attribute 'alpha' is an integer, but must be a float"),
        ("Softmax<axis=0.0>(x)", "attribute 'axis' is a float, but must be an integer"),
    ],
)
def test_a_branch_is_checked_before_it_is_taken(node, message):
    model = parse(f"""(float[2] x, bool c) => (float[2] y) {{
        y = If<then_branch = t () => (float[2] z) {{ z = {node} }},
               else_branch = e () => (float[2] w) {{ w = Neg(x) }}>(c) }}""")
    assert message in refusal(model, phasor.INVALID_MODEL)
