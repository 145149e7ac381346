"""Weights of a few bits, against ONNX Runtime and onnx.reference."""

import re

import ml_dtypes
import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.reference import ReferenceEvaluator

from support import graphs, peer, phasor
from support.quantized import assert_same, failure, floats, integers, microsoft_model, model_of

NIBBLES = [ml_dtypes.int4, ml_dtypes.uint4]


def nibbles(shape, dtype, seed=3):
    return integers(shape, np.uint8, seed).astype(dtype)


def assert_like_peer(model, feeds):
    ((got,), (want,)) = phasor.run(model, feeds), peer.run(model, feeds)
    rounding = 2e-3 if want.dtype == np.float16 else 1e-6
    np.testing.assert_allclose(got, want, rtol=0, atol=rounding * np.abs(want).max(), strict=True)


def assert_like_reference(model, feeds):
    wanted = ReferenceEvaluator(model).run(None, feeds)
    for got, want in zip(phasor.run(model, feeds), wanted, strict=True):
        assert (got.dtype, got.shape) == (want.dtype, want.shape)
        np.testing.assert_array_equal(got.astype(float), want.astype(float))


def product(a_shape, columns, bits=4, block=16, zeros=None, dtype=np.float32):
    """MatMulNBits's first four inputs, and its attributes."""
    each = (columns, -(-a_shape[-1] // block))
    zero = {
        None: None,
        "packed": integers((columns, -(-each[1] * bits // 8)), np.uint8, 5),
        "real": floats(each, 0, 2**bits).astype(dtype),
    }[zeros]
    a, scale = floats(a_shape, -1, 1).astype(dtype), floats(each, -0.1, 0.1).astype(dtype)
    inputs = [a, integers((*each, block * bits // 8), np.uint8), scale, zero]
    return inputs, {"K": a_shape[-1], "N": columns, "bits": bits, "block_size": block}


@pytest.mark.parametrize(
    ("bits", "zeros"), [*((bits, z) for bits in (2, 4, 8) for z in (None, "packed")), (4, "real")]
)
@pytest.mark.parametrize(
    ("a_shape", "block", "dtype"),
    [
        ((2, 5, 96), 32, np.float32),
        ((3, 70), 16, np.float32),
        ((20,), 64, np.float32),
        ((3, 80), 16, np.float16),
    ],
)
def test_product(a_shape, block, dtype, bits, zeros):
    inputs, options = product(a_shape, 19, bits, block, zeros, dtype)
    assert_like_peer(*microsoft_model("MatMulNBits", inputs, constant=[1, 2, 3], **options))
    inputs[2:] = [x if x is None else x.ravel() for x in inputs[2:]]
    inputs += [None, floats(19, -1, 1).astype(dtype)]
    assert_like_peer(
        *microsoft_model("MatMulNBits", inputs, constant=[5], accuracy_level=1, **options)
    )


GROUPS = np.random.default_rng(1).permutation(64).astype(np.int32) // 16


@pytest.mark.parametrize("zeros", [None, "real"])
def test_product_with_groups(zeros):
    inputs, options = product((3, 64), 8, zeros=zeros)
    inputs.append(GROUPS)
    assert_like_peer(*microsoft_model("MatMulNBits", inputs, constant=range(1, 5), **options))


def test_product_with_groups_and_packed_zero_points():
    """ONNX Runtime ignores such zero points, so it gets them as floats."""
    (*inputs, zero), options = product((3, 64), 8, zeros="packed")
    real = np.stack([zero & 15, zero >> 4], -1).reshape(8, 4).astype(np.float32)
    (got,) = phasor.run(*microsoft_model("MatMulNBits", [*inputs, zero, GROUPS], **options))
    (want,) = peer.run(*microsoft_model("MatMulNBits", [*inputs, real, GROUPS], **options))
    np.testing.assert_allclose(got, want, rtol=0, atol=3e-6)


def test_a_product_with_empty_weights_gives_the_bias():
    (a, b, scale, _), options = product((3, 64), 8)
    inputs = [a, b[:0], scale[:0], None, None, floats(8, -1, 1)]
    assert_like_peer(*microsoft_model("MatMulNBits", inputs, constant=[1, 2, 5], **options))


INDICES = np.int64([[3, -1, 0], [3, 50, -51]])


@pytest.mark.parametrize("dtype", NIBBLES)
@pytest.mark.parametrize("has_zero", [False, True])
@pytest.mark.parametrize(
    ("shape", "scales", "options", "real"),
    [
        ((9, 48), (9, 3), {}, np.float32),
        ((9, 40), (9, 3), {}, np.float16),
        ((9, 33), (9, 3), {}, np.float32),
        ((9, 20, 3), (9, 2, 3), {}, np.float32),
        ((40, 6), (3, 6), {"quantize_axis": 0}, np.float32),
        ((2, 9, 32), (2, 9, 2), {"gather_axis": -2, "quantize_axis": -1}, np.float32),
    ],
)
def test_gather_of_nibbles(shape, scales, options, real, has_zero, dtype):
    zero = nibbles(scales, dtype, 5) if has_zero else None
    inputs = [nibbles(shape, dtype), INDICES, floats(scales, -1, 1).astype(real), zero]
    options = {"block_size": 16, "constant": [0, 2, 3], **options}
    assert_like_peer(*microsoft_model("GatherBlockQuantized", inputs, **options))


@pytest.mark.parametrize("bits", [2, 4, 8])
@pytest.mark.parametrize("has_zero", [False, True])
@pytest.mark.parametrize("indices", [INDICES, np.int32(4), np.int32([1, 2, 3])])
def test_gather_of_bytes(indices, has_zero, bits):
    zero = integers((9, -(-3 * bits // 8)), np.uint8, 5) if has_zero else None
    inputs = [integers((9, 11 * bits), np.uint8), indices, floats((9, 3), -1, 1), zero]
    for constant in ([0, 2, 3], range(4), ()):
        options = {"block_size": 32, "bits": bits, "constant": constant}
        assert_like_peer(*microsoft_model("GatherBlockQuantized", inputs, **options))


@pytest.mark.parametrize(
    ("nodes", "dtype", "scales"),
    [
        ("y = com.microsoft.GatherBlockQuantized<block_size=32>(w, i, s, z)", NIBBLES[0], 9),
        ("t = DequantizeLinear<block_size=32>(w, s, z) y = Gather(t, i)", NIBBLES[1], 9),
        ("t = DequantizeLinear<axis=0>(w, s, z) y = Gather(t, i)", np.int8, None),
    ],
)
def test_a_table_is_never_expanded(nodes, dtype, scales):
    each = (4000, scales) if scales else (4000,)
    weights = {
        "w": nibbles((4000, 280), dtype),
        "s": floats(each, -1, 1),
        "z": nibbles(each, dtype),
    }
    model = model_of(f"(int64[B, T] i) => (float[] y) {{ {nodes} }}", **weights)
    session = phasor.Session(model, max_memory=model.ByteSize() + 500_000)
    for feeds in ({"i": INDICES}, {"i": integers((3, 5), np.uint8).astype(np.int64)}):
        assert_same(session.run(feeds)[0], peer.run(model, feeds)[0])


@pytest.mark.parametrize("dtype", NIBBLES)
@pytest.mark.parametrize(
    ("scales", "options"),
    [
        ((), {}),
        ((5,), {"axis": 2}),
        ((3, 2, 5), {"block_size": 4}),
        ((3, 7, 1), {"axis": -1, "block_size": 5}),
    ],
)
def test_quantize_and_dequantize(scales, options, dtype):
    parameters = [floats(scales, 0.1, 0.5), nibbles(scales, dtype, 5)]
    for constant in (range(3), ()):
        arguments = {"opset": 21, "constant": constant, **options}
        x, levels = floats((3, 7, 5), -4, 4), nibbles((3, 7, 5), dtype)
        assert_like_reference(*graphs.node_model("QuantizeLinear", [x, *parameters], **arguments))
        assert_like_reference(
            *graphs.node_model("DequantizeLinear", [levels, *parameters], **arguments)
        )


@pytest.mark.parametrize("dtype", NIBBLES)
def test_nibbles_keep_their_type_through_shapes_and_loops(dtype):
    name, other = ("int4", 21) if dtype == ml_dtypes.int4 else ("uint4", 22)
    graph = f"""({name}[3, 5] x, int64 n) => ({name}[] y, {name}[] z, float[] f, {name}[] c, o) {{
        t = Transpose(w)  p = Pad(x, pads, fill)  y = Flatten<axis=0>(p)
        last, z = Loop(n, yes, t) <body = b (int64 i, bool go, {name}[5, 3] s) => (
            bool on, {name}[5, 3] next, {name}[5, 3] item) {{
                on = Identity(go)  item = Identity(s)
                v = Cast<to=6>(s)  twice = Add(v, v)  next = CastLike(twice, s) }}>
        f = Cast<to=1>(last)  size = Shape(x)  o = Cast<to={other}>(x)
        c = ConstantOfShape(size) }}"""
    weights = {"w": nibbles((3, 5), dtype), "fill": np.array(-3).astype(dtype)}
    model = model_of(graph, pads=np.int64([1, 0, 0, 2]), yes=np.array(True), **weights)
    value = numpy_helper.from_array(weights["fill"].reshape(1))
    model.graph.node[-1].attribute.append(helper.make_attribute("value", value))
    x = nibbles((3, 5), dtype, 7)
    y, z, f, c, o = phasor.run(model, {"x": x, "n": np.int64(2)})
    turns = [(weights["w"].T.astype(int) * 2**i).astype(dtype) for i in range(3)]
    padded = np.pad(x.astype(int), [(1, 0), (0, 2)], constant_values=-3).astype(dtype)
    assert_same(y, padded.reshape(1, -1))
    assert_same(z, np.stack(turns[:2]))
    assert_same(f, turns[2].astype(np.float32))
    assert_same(c, np.full((3, 5), weights["fill"]))
    assert_same(o, x.astype(int).astype(NIBBLES[dtype == ml_dtypes.int4]))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("to", [TensorProto.INT4, TensorProto.UINT4])
def test_casts_to_nibbles(to):
    x = np.float32([-20, -9, -8.5, -1.5, -0.6, 0.6, 7.6, 8, 15.9, 16, 300, np.nan, np.inf])
    for source in (x, x.astype(np.float16), x[:-2].astype(np.int32)):
        assert_like_reference(*graphs.node_model("Cast", [source], opset=21, to=to))


def test_only_the_low_bits_of_an_input_count():
    x = np.uint8([0x0F, 0xFF, 0xA7, 0x18]).view(ml_dtypes.int4)
    assert_same(graphs.run_node("Cast", [x], opset=21, to=1), np.float32([-1, -1, 7, -8]))
    assert_same(graphs.run_node("Identity", [x], opset=21).view(np.int8), np.int8([-1, -1, 7, -8]))


@pytest.mark.parametrize("storage", ["raw", "listed", "external"])
def test_stored_nibbles(storage, tmp_path):
    w = nibbles((3, 7), ml_dtypes.int4)
    model = model_of("() => (float[] y) { y = Cast<to=1>(w) }", w=w)
    if storage == "listed":
        model.graph.initializer[0].CopyFrom(helper.make_tensor("w", TensorProto.INT4, w.shape, w))
    path = tmp_path / "model.onnx"
    onnx.save(model, path, save_as_external_data=storage == "external", size_threshold=0)
    assert_same(phasor.run(path)[0], w.astype(np.float32))
    model.graph.initializer[0].dims[0] = 4
    path.write_bytes(model.SerializeToString())
    with pytest.raises(phasor.Error, match=r"11 bytes.* needs 14"):
        phasor.run(path)


@pytest.mark.parametrize("word", [TensorProto.UINT8, TensorProto.UINT32])
@pytest.mark.parametrize(
    "coding",
    [{"bits": bits} for bits in range(1, 9)]
    + [{"radix": r, "group_size": g} for r, g in [(3, 5), (5, 3), (2, 62), (3, 39), (256, 7)]],
)
def test_pack_and_unpack(coding, word):
    radix = coding.get("radix") or 2 ** coding["bits"]
    codes = (integers((2, 83, 3), np.uint16) % radix).astype(np.uint8)
    options = {"opset": 29, "axis": 1, **coding}
    model, feeds = graphs.node_model("Pack", [codes], output_type=word, **options)
    assert_like_reference(model, feeds)
    (words,) = phasor.run(model, feeds)
    assert_same(graphs.run_node("Unpack", [words, np.int64(83)], **options), codes)


# The elements and the bytes of a block.
GGUF = {
    **{"q1_0": (128, 18), "q2_0": (64, 18), "q4_0": (32, 18), "q4_1": (32, 20)},
    **{"q5_0": (32, 22), "q5_1": (32, 24), "q8_0": (32, 34), "q8_1": (32, 36)},
    **{"q2_k": (256, 84), "q3_k": (256, 110), "q4_k": (256, 144), "q5_k": (256, 176)},
    **{"q6_k": (256, 210), "q8_k": (256, 292), "tq2_0": (256, 66), "mxfp4": (32, 17)},
    **{"iq4_nl": (32, 18), "iq4_xs": (256, 136)},
}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", GGUF)
def test_gguf_blocks(name):
    elements, size = GGUF[name]
    options = {"opset": 29, "format": f"gguf:{name}", "shape": [3, 2 * elements]}
    assert_like_reference(
        *graphs.node_model("DequantizePacked", [integers(6 * size, np.uint8)], **options)
    )


(A, B, SCALE, ZERO), SIZES = product((3, 48), 8, zeros="packed")
TABLE, TWOS = nibbles((9, 32), ml_dtypes.int4), np.full((9, 2), 2, np.float32)


@pytest.mark.parametrize(
    ("inputs", "attributes", "message"),
    [
        ([A, B, SCALE], {"block_size": 24}, "'block_size' is 24, but must be a power of two"),
        ([A, B, SCALE], {"block_size": 0}, "'block_size' is 0"),
        ([A, B, SCALE], {"block_size": 2**62}, "'block_size' is 4611686018427387904"),
        ([A, B, SCALE], {"block_size": 32}, r"'x1' has shape \[8,3,8\].*\[8,2,16\]"),
        ([A, B, SCALE], {"bits": 3}, "'bits' set to '3'"),
        ([A, B, SCALE], {"N": -1}, "'N' is -1"),
        ([A, B, SCALE], {"K": 47}, "48 columns meet 47 rows"),
        ([A, B, SCALE], {"weight_prepacked": 1}, "'weight_prepacked'"),
        ([A, B, SCALE.T], {}, r"'x2' has shape \[3,8\], but must have shape \[8,3\]"),
        ([A, B, SCALE * np.inf], {}, "'x2' holds -?inf"),
        ([A, B, SCALE.astype(np.float16)], {}, "'x2' is float16"),
        ([A, B, SCALE, ZERO[:, :1]], {}, r"'x3' has shape \[8,1\], but must have shape \[8,2\]"),
        ([A, B, SCALE, ZERO.view(np.int8)], {}, "'x3' is int8"),
        ([A, B, SCALE, None, np.full(48, 3, np.int32)], {}, "3 is out of range"),
        ([A, B, SCALE, None, np.zeros(5, np.int32)], {}, r"'x4' has shape \[5\]"),
        ([A, B, SCALE, None, None, SCALE[0]], {}, r"'x5' has shape \[3\]"),
    ],
)
def test_errors_of_a_product(inputs, attributes, message):
    model = microsoft_model("MatMulNBits", inputs, SIZES | attributes, constant=range(1, 6))
    assert re.search(message, failure(*model))


@pytest.mark.parametrize(
    ("inputs", "attributes", "message"),
    [
        ([TABLE, INDICES, TWOS], {"block_size": 8}, "'block_size' is 8"),
        ([TABLE, INDICES, TWOS], {"block_size": 32}, r"'x2' has shape \[9,2\].*\[9,1\]"),
        ([TABLE, INDICES, TWOS], {"bits": 8}, "'bits' is 8, but the data has 4"),
        ([TABLE, INDICES, TWOS, TABLE], {}, r"'x3' has shape \[9,32\]"),
        ([TABLE, INDICES, TWOS, ZERO], {}, "'x3' is uint8, but must be int4"),
        ([B, INDICES, TWOS], {}, "must be the last axis"),
    ],
)
def test_errors_of_a_gather(inputs, attributes, message):
    model = microsoft_model("GatherBlockQuantized", inputs, {"block_size": 16} | attributes)
    assert re.search(message, failure(*model))


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "message"),
    [
        ("Add", [TABLE, TABLE], {}, "'x0' is int4"),
        ("Where", [np.True_, TABLE, TABLE], {}, "'x1' is int4"),
        ("BitCast", [TABLE], {"to": TensorProto.INT8}, "int4 and int8 differ in width"),
        ("DequantizeLinear", [TABLE, TWOS[0, 0], np.int8(0)], {}, "'x2' is int8, but must be int4"),
        ("Pack", [B], {}, "either 'bits', or both"),
        ("Pack", [B], {"bits": 9}, "'bits' set to '9'"),
        ("Pack", [B], {"radix": 3, "group_size": 40}, r"below 2\^63"),
        ("Pack", [B], {"radix": 1, "group_size": 2**62}, "'radix' is 1"),
        ("Unpack", [B, np.int64(22)], {"bits": 3}, "count is 22.*8 words"),
        ("Unpack", [B, np.int64(2**63 - 1)], {"bits": 3}, "count is 9223372036854775807"),
        ("DequantizePacked", [B], {"format": "gguf:iq1_s", "shape": [256]}, "gguf:iq1_s"),
        ("DequantizePacked", [B], {"format": "gguf:q4_0", "shape": [33]}, "multiple of 32"),
        ("DequantizePacked", [B.ravel()], {"format": "gguf:q4_0", "shape": [64]}, r"takes \[36\]"),
    ],
)
def test_errors_of_standard_operators(op, inputs, attributes, message):
    assert re.search(message, failure(*graphs.node_model(op, inputs, opset=29, **attributes)))
