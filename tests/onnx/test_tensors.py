"""The ways in which a file stores a tensor or an attribute."""

import ml_dtypes
import numpy as np
import pytest
from onnx import AttributeProto, TensorProto, helper, numpy_helper

from support import phasor
from support.texts import floats, parse, refusal, results
from support.wire import field

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
TYPES = list(
    map(np.dtype, [*INTEGERS, "bool", "float16", "float32", "float64", ml_dtypes.bfloat16])
)


def extremes(dtype):
    if dtype.kind == "b":
        return np.array([[True, False, False], [False, True, True]])
    if dtype.kind in "iu":
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        return np.array([[low, high, 0], [1, high - 1, low + 1]], dtype)
    limits = ml_dtypes.finfo(dtype)
    return np.array(
        [[limits.min, limits.max, -0.0], [limits.smallest_subnormal, np.inf, 1.5]], dtype
    )


def returning(tensor, as_node=False):
    model = parse("() => (float y) {}")
    model.graph.output[0].ClearField("type")
    tensor.name = "y"
    if as_node:
        model.graph.node.append(helper.make_node("Constant", [], ["y"], value=tensor))
    else:
        model.graph.initializer.append(tensor)
    return model


def typed(x):
    """With its elements listed, by the rules of onnx.proto."""
    tensor = TensorProto(data_type=helper.np_dtype_to_tensor_dtype(x.dtype), dims=x.shape)
    is_half = x.dtype.itemsize == 2 and x.dtype.kind not in "iu"
    elements = x.view(np.uint16) if is_half else x.astype(int) if x.dtype == bool else x
    getattr(tensor, helper.tensor_dtype_to_field(tensor.data_type)).extend(
        elements.ravel().tolist()
    )
    return tensor


@pytest.mark.parametrize("dtype", TYPES, ids=str)
@pytest.mark.parametrize("store", [numpy_helper.from_array, typed], ids=["raw", "typed"])
def test_every_type_keeps_its_bits(dtype, store):
    full = extremes(dtype)
    for x in (full, np.array(full[0, 1]), full[:, :0]):
        for as_node in (False, True):
            (y,) = phasor.run(returning(store(x), as_node))
            assert (y.dtype, y.shape, y.tobytes()) == (x.dtype, x.shape, x.tobytes())


def test_a_bool_becomes_0_or_1():
    raw = TensorProto(data_type=TensorProto.BOOL, dims=[3], raw_data=b"\0\2\xff")
    listed = TensorProto(data_type=TensorProto.BOOL, dims=[3], int32_data=[0, 256, -1])
    for tensor in (raw, listed):
        assert phasor.run(returning(tensor))[0].tobytes() == b"\0\1\1"


def test_repeated_fields_may_be_packed_or_not():
    tensor = field(1, bytes([1, 3])) + field(2, TensorProto.INT64) + field(8, b"y")
    tensor += field(7, 5) + field(7, bytes([6, 7]))
    graph = field(5, tensor) + field(12, field(1, b"y"))
    assert results(field(1, 8) + field(7, graph)) == [[[5, 6, 7]]]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"dims": [3], "raw_data": bytes(8)}, "'y' has 8 bytes of data, but float32[3] needs 12"),
        ({"dims": [3], "raw_data": bytes(13)}, "'y' has 13 bytes of data, but float32[3] needs 12"),
        ({"dims": [3], "float_data": [1, 2]}, "'y' has 2 elements of data, but float32[3] needs 3"),
        ({"dims": [3], "int64_data": [1, 2, 3]}, "'y' has 0 elements of data"),
        ({"dims": [1 << 40]}, "'y' has 0 elements of data"),
        ({"dims": [2, -1]}, "'y' has the shape [2,-1], with a negative dimension"),
        ({"dims": [1 << 32, 1 << 32]}, "overflows"),
        ({"dims": [1 << 62, 4], "raw_data": b""}, "overflows"),
        ({"dims": [0, 1 << 62, 1 << 62]}, "overflows"),
        ({"data_type": 0}, "'y' has no element type"),
    ],
)
@pytest.mark.parametrize("as_node", [False, True])
def test_data_must_fill_its_shape(fields, message, as_node):
    tensor = TensorProto(**{"data_type": TensorProto.FLOAT} | fields)
    assert message in refusal(returning(tensor, as_node), phasor.INVALID_MODEL)


def test_every_form_of_constant():
    model = parse("""() => (float a, float[2] b, int64 c, int64[2] d, int64[0] e) {
        a = Constant<value_float=1.5>()  b = Constant<value_floats=[1.0, 2.0]>()
        c = Constant<value_int=-3>()     d = Constant<value_ints=[4, 5]>()
        e = Constant<value_ints: ints = [0]>() }""")
    del model.graph.node[4].attribute[0].ints[:]
    assert results(model) == [1.5, [1, 2], -3, [4, 5], []]


def test_an_attribute_without_its_kind_is_known_by_its_value():
    model = parse("""(float[1,2] x) => (float[] y) {
        a = LeakyRelu<alpha=0.5>(x)  b = Transpose<perm=[1,0]>(a)  y = Concat<axis=1>(b, b) }""")
    for node in model.graph.node:
        node.attribute[0].ClearField("type")
    assert results(model, [floats([-2, 3])]) == [[[-1, -1], [3, 3]]]


def test_an_attribute_whose_value_is_left_out_is_zero():
    """Writers that follow proto3 leave out zeros."""
    model = parse("(float[2,1] x) => (float[] y) { y = Softmax<axis=0>(x) }")
    model.graph.node[0].attribute[0].ClearField("i")
    assert results(model, [floats([1], [1])]) == [[[0.5], [0.5]]]


@pytest.mark.parametrize("kind", [AttributeProto.TENSOR, AttributeProto.GRAPH])
def test_a_tensor_or_graph_attribute_needs_its_value(kind):
    model = parse("() => (float y) { y = Constant() }")
    model.graph.node[0].attribute.add(name="value", type=kind)
    assert "attribute 'value' has no value" in refusal(model, phasor.INVALID_MODEL)
