"""Loading takes the attributes in ONNX's schemas, each in its opsets and type, and no others."""

import re

import pytest
from onnx import AttributeProto, TensorProto, defs, helper

from support import phasor
from support.paths import ROOT
from support.texts import floats, parse, refusal, results

TABLE = (ROOT / "docs/reference/operators.md").read_text().split("## ai.onnx")[1].split("\n## ")[0]
ROWS = re.findall(r"^\| (\w+) \| (\d+) \|", TABLE, re.MULTILINE)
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


# Operators and the attributes that they take in every opset, since exporters leave them behind.
LEFTOVERS = {
    ".*": "consumed_inputs",
    "Add|Sub|Mul|Div|Gemm": "broadcast",
    "BatchNormalization": "is_test spatial",
    "Cast|CastLike": "saturate",
    "Constant": "value_float value_floats value_int value_ints",
    "Dropout": "is_test ratio",
    "Reduce.*": "axes noop_with_empty_axes",
    "Reshape": "allowzero",
    "Split": "split",
    "Squeeze|Unsqueeze": "axes",
}
# No result depends on these: they tune, or serve training or types that we refuse.
UNREAD = {"chunk_size", "momentum", "round_mode", "saturate"}


def versions(op):
    """Each schema of the operator that we run, with the first and the last opset where it holds."""
    opsets = {}
    for opset in range(FIRST_OPSETS[op], defs.onnx_opset_version() + 1):
        if defs.has(op, opset):
            opsets.setdefault(defs.get_schema(op, opset).since_version, []).append(opset)
    return [(defs.get_schema(op, n), n) for run in opsets.values() for n in {run[0], run[-1]}]


def attributes_of(schema):
    """Those of the types that we have."""
    return {
        name: attribute
        for name, attribute in schema.attributes.items()
        if int(attribute.type) in NAMES and not name.startswith("value_string")
    }


def each_attribute():
    for op in FIRST_OPSETS:
        for schema, opset in versions(op):
            for attribute in attributes_of(schema).values():
                yield schema, opset, attribute


def model_with(schema, opset, **attributes):
    node = helper.make_node(schema.name, ["x"] * schema.min_input, ["y"], **attributes)
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1]) for name in "xy")
    graph = helper.make_graph([node], "main", [x], [y])
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)])


def test_each_attribute_is_known_by_its_type():
    """So an attribute that a newer onnx package adds fails here, until it is implemented."""
    checked = 0
    for schema, opset, attribute in each_attribute():
        name, kind = attribute.name, int(attribute.type)
        wrong = 0 if kind == AttributeProto.STRINGS else ["text"]
        message = refusal(model_with(schema, opset, **{name: wrong}), phasor.INVALID_MODEL)
        assert re.search(f"'{name}' is .*, but must be {NAMES[kind]}$", message), schema.name
        checked += 1
    assert checked > 1000


def test_each_attribute_is_read_by_some_operator():
    sources = [*ROOT.glob("ops/*/*.[ch]"), ROOT / "src/link/check.c"]
    read = set(re.findall(r'"(\w+)"', "".join(path.read_text() for path in sources)))
    # Constant tells its attributes apart by their types.
    names = {a.name for schema, _, a in each_attribute() if schema.name != "Constant"}
    assert names - read == UNREAD


def test_no_operator_takes_another_attribute():
    schemas = [schema for schema in defs.get_all_schemas_with_history() if not schema.domain]
    for op in FIRST_OPSETS:
        history = [schema for schema in schemas if schema.name == op]
        strangers = {"axis", "epsilon", "mode", "no_such"}.union(*map(attributes_of, history))
        for pattern, names in LEFTOVERS.items():
            strangers -= set(names.split()) if re.fullmatch(pattern, op) else set()
        for schema, opset in versions(op):
            for name in strangers - set(schema.attributes):
                model = model_with(schema, opset, **{name: 0})
                assert f"attribute '{name}'" in refusal(model, phasor.UNSUPPORTED), (op, opset)


def test_each_default_is_a_known_value():
    for schema, opset, attribute in each_attribute():
        if attribute.default_value.type:
            model = model_with(schema, opset)
            model.graph.node[0].attribute.append(attribute.default_value)
            assert phasor.Session(model).output_names == ["y"]


def test_no_choice_or_flag_takes_an_unknown_value():
    checked = 0
    for schema, opset, attribute in each_attribute():
        name, kind = attribute.name, int(attribute.type)
        is_type = re.fullmatch(r"\w*(type|precision)|to", name)
        if kind == AttributeProto.STRING and name != "equation":
            value, shown = "no_such", "'no_such'"
        elif kind == AttributeProto.STRINGS:
            value, shown = ["Tanh", "no_such"], "'no_such'"
        elif is_type:
            value, shown = TensorProto.FLOAT8E5M2, "float8e5m2"
        elif name in ("keepdims", "onesided", "ceil_mode", "is_causal", "align_corners", "fmod"):
            value, shown = 2, "'2'"
        else:
            continue
        message = refusal(model_with(schema, opset, **{name: value}), phasor.UNSUPPORTED)
        assert shown in message and f"'{name}'" in message, (schema.name, name)
        checked += 1
    assert checked > 300


@pytest.mark.parametrize(
    ("node", "opset", "message"),
    [
        ("Elu<beta=1.0>(x)", 22, "Elu with the unknown attribute 'beta', where it takes alpha"),
        ("Neg<Axis=1>(x)", 40, "Neg with the unknown attribute 'Axis', where it takes none"),
        ('SpaceToDepth<mode="CRD">(x)', 13, "'mode', which it does not have in opset 13"),
        ('ScatterND<reduction="mean">(x, x, x)', 28, "'reduction' set to 'mean', which is not"),
        ('GridSample<mode="bilinear">(x, x)', 20, "not one of linear, nearest, cubic"),
        ('Pad<mode="edge, wrap">(x, x)', 19, "'mode' set to 'edge, wrap'"),
        ("Dropout<is_test=0>(x)", 13, "'is_test' set to '0'"),
        ("ReduceMax<axes=[0]>(x, x)", 18, "'axes', which it does not have in opset 18"),
    ],
)
def test_a_refusal_names_the_attribute(node, opset, message):
    model = parse(f"(float[2] x) => (float[] y) {{ y = {node} }}", opset=opset)
    assert message in refusal(model, phasor.UNSUPPORTED)


@pytest.mark.parametrize(
    ("node", "opset", "want"),
    [
        ('Neg<consumed_inputs=[0], __source="model.py">(x)', 13, [[-1, -2]]),
        ("Constant<value_int=3, __line=7>()", 13, 3),
        ("Add<broadcast=1>(x, x)", 13, [[2, 4]]),
        ("Cast<to=6, saturate=1>(x)", 17, [[1, 2]]),
        ("Dropout<is_test=1, ratio=0.5>(x)", 13, [[1, 2]]),
        ("ReduceMax<axes=[0]>(x)", 18, [[1, 2]]),
        ("ReduceMax<noop_with_empty_axes=1>(x)", 17, [[1, 2]]),
        ("Unsqueeze<axes=[2]>(x)", 13, [[[1], [2]]]),
    ],
)
def test_leftovers_are_harmless_or_keep_their_meaning(node, opset, want):
    model = parse(f"(float[1,2] x) => (float[] y) {{ y = {node} }}", opset=opset)
    assert results(model, [floats([1, 2])]) == [want]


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


def test_the_attributes_of_a_call_are_checked_where_they_arrive():
    function = "Padded <how> (x, pads) => (y) { y = Pad<mode: string = @how>(x, pads) }"
    model = parse(
        '(float[2] x, int64[2] n) => (float[] y) { y = f.Padded<how="odd">(x, n) }', function
    )
    assert "'mode' set to 'odd'" in refusal(model, phasor.UNSUPPORTED)
