"""What the rewrites make of quantised layers and of weights in few bits."""

import ml_dtypes
import numpy as np
import pytest
from planned import ints, noise, rewrites

from support import peer, phasor, weighing
from support.quantized import assert_same, integers, model_of, to_dynamic, to_four_bits


def kernels(steps):
    return [step["kernel"].split(",")[0] for step in steps]


def steps_of_exact(model, x, **options):
    """Asserts that no rewrite changes a bit, and gives the steps."""
    session = phasor.Session(model, **options)
    assert_same(session.run([x])[0], phasor.run(model, [x], optimize=False, **options)[0])
    return session.steps([x])


def assert_near(got, want, peak_tol):
    np.testing.assert_allclose(got, want, rtol=0, atol=peak_tol * np.abs(want).max(), strict=True)


LAYERS = {
    "gemm bytes": (
        "(float[2, T, 40] x) => (float[2, T, 40] y) { p = MatMul(x, w)",
        {"w": noise(40, 40, seed=1), "b": noise(40, seed=2)},
        (2, 30, 40),
    ),
    "conv bytes": (
        "(float[1, 8, T] x) => (float[1, 8, T] y) { e = Pad(x, pads) "
        " p = Conv<dilations=[2]>(e, w)",
        {"w": noise(8, 8, 3, seed=1), "b": noise(8, 1, seed=2), "pads": ints(0, 0, 4, 0, 0, 0)},
        (1, 8, 150),
    ),
}


@pytest.mark.parametrize("kernel", LAYERS)
def test_a_dynamic_layer_is_one_step(kernel, isa, tmp_path):
    start, weights, shape = LAYERS[kernel]
    graph = start + "  s = Add(p, b)  r = Add(s, x)  y = LeakyRelu(r) }"
    model, x = to_dynamic(model_of(graph, **weights), tmp_path), noise(*shape)
    assert kernels(steps_of_exact(model, x, isa=isa)) == [kernel]
    assert_near(phasor.run(model, [x], isa=isa)[0], peer.run(model, {"x": x})[0], 1e-6)


def test_bytes_that_two_products_read_are_made_once(tmp_path):
    graph = """(float[T, 32] x) => (float[T, 20] y) {
        a = MatMul(x, v)  b = MatMul(x, w)  y = Mul(a, b) }"""
    model = to_dynamic(model_of(graph, v=noise(32, 20, seed=1), w=noise(32, 20, seed=2)), tmp_path)
    assert kernels(steps_of_exact(model, noise(9, 32))).count("fit bytes") == 1


@pytest.mark.parametrize("value", [0, np.nan, np.inf])
def test_silence_and_what_is_no_number(value, tmp_path):
    graph = "(float[T, 32] x) => (float[T, 20] y) { y = MatMul(x, w) }"
    model, x = to_dynamic(model_of(graph, w=noise(32, 20)), tmp_path), np.zeros((5, 32), np.float32)
    x[1, 2] = value
    assert_same(
        phasor.run(model, [x])[0], np.full((5, 20), 0 if value == 0 else np.nan, np.float32)
    )


SCALES = {name: np.float32(s) for name, s in zip("abc", (0.05, 1 / 128, 0.7), strict=True)}
ZEROS = {"za": np.uint8(120), "zb": np.uint8(128), "zc": np.uint8(3)}


def static_model(nodes, **weights):
    return model_of(
        f"(uint8[1, 8, T] x) => (uint8[1, 8, U] y) {{ {nodes} }}", **SCALES, **ZEROS, **weights
    )


@pytest.mark.parametrize(
    "mode, scale, steps",
    [
        ("constant", "a", ["conv bytes"]),
        ("constant", "b", ["map", "conv bytes"]),
        ("reflect", "a", ["pad", "conv bytes"]),
    ],
)
def test_values_stay_bytes_through_padding(mode, scale, steps, isa):
    model = static_model(
        f"""d = DequantizeLinear(x, a, za)  p = Pad<mode="{mode}">(d, pads)
        q = QuantizeLinear(p, {scale}, za)  y = QLinearConv(q, a, za, w, b, zw, c, zb, bias)""",
        pads=ints(0, 0, 3, 0, 0, 1),
        w=integers((8, 8, 5), np.int8) // 2,
        zw=np.int8(0),
        bias=integers(8, np.int8).astype(np.int32),
    )
    x = integers((1, 8, 100), np.uint8)
    assert kernels(steps_of_exact(model, x, isa=isa)) == steps
    assert_same(phasor.run(model, [x], isa=isa)[0], peer.run(model, {"x": x})[0])


def test_padding_with_another_level_is_kept():
    model = static_model(
        "q = Pad(x, pads, zc)  y = QLinearConv(q, a, za, w, b, zw, c, zb)",
        pads=ints(0, 0, 4, 0, 0, 0),
        w=integers((8, 8, 5), np.int8),
        zw=np.int8(0),
    )
    assert "pad" in kernels(steps_of_exact(model, integers((1, 8, 50), np.uint8)))


@pytest.mark.parametrize(
    "nodes, tables",
    [
        ("f = Tanh(d)", 1),
        (
            "e = Erf(d)  q = QuantizeLinear(e, b, zb)  g = DequantizeLinear(q, b, zb) "
            "f = Mul(g, d)",
            1,
        ),
        ("r = Slice(d, last, first, axis, last)  e = Add(d, r)  f = Sigmoid(e)", 0),
        ("e = Add(d, rows)  f = Sigmoid(e)", 0),
        ("f = Relu(d)", 0),
    ],
)
def test_a_dear_function_of_one_byte_is_a_table(nodes, tables, isa):
    model = static_model(
        f"d = DequantizeLinear(x, a, za)  {nodes}  y = QuantizeLinear(f, b, zc)",
        rows=noise(8, 1),
        last=ints(-1),
        first=ints(-9999),
        axis=ints(2),
    )
    found = kernels(steps_of_exact(model, integers((1, 8, 333), np.uint8), isa=isa))
    assert found == ["translate"] if tables else "translate" not in found


def test_a_large_layer_that_floats_do_faster_is_not_rounded(tmp_path):
    graph = "(float[1, 32, T] x) => (float[1, 32, U] y) { y = Conv<group=32>(x, w, b) }"
    exact = model_of(graph, w=noise(32, 1, 9, seed=1), b=noise(32, seed=2))
    model = to_dynamic(exact, tmp_path)
    session = phasor.Session(model)
    for length, is_rounded in ((100, True), (20000, False)):
        x = noise(1, 32, length)
        (got,), (theirs,), (want,) = (
            session.run([x]),
            *(peer.run(m, {"x": x}) for m in (model, exact)),
        )
        assert ("unround" not in rewrites(phasor.Session(model).steps([x]))) == is_rounded
        if is_rounded:
            assert_near(got, theirs, 1e-6)
        else:
            assert np.linalg.norm(got - want) < 0.9 * np.linalg.norm(theirs - want)


# ---- Weights in few bits ----

DEPTH, COLUMNS = 1000, 1024


def stored_as(kind, w):
    """The nodes that give `w`, and their constants. The weights are then exactly those returned."""
    if kind in ("float16", "bfloat16"):
        halves = w.astype(np.float16 if kind == "float16" else ml_dtypes.bfloat16)
        return "w = Cast<to=1>(h)", {"h": halves}, halves.astype(np.float64)
    if kind == "int8 with an offset":
        constants = {"q": integers(w.shape, np.int8), "s": np.float32(0.01), "o": np.float32(0.123)}
        nodes = "c = Cast<to=1>(q)  m = Mul(c, s)  w = Add(m, o)"
        return nodes, constants, constants["q"] * 0.01 + 0.123
    if kind == "int4 blocks":
        levels, scales = integers(w.shape, np.int8) >> 4, noise(DEPTH // 40, COLUMNS, seed=5)
        constants = {"q": levels.astype(ml_dtypes.int4), "s": scales}
        return (
            "w = DequantizeLinear<axis=0, block_size=40>(q, s)",
            constants,
            levels * scales.repeat(40, 0),
        )
    levels, scales, zeros = (
        integers(w.shape, np.uint8),
        noise(COLUMNS, seed=5),
        integers(COLUMNS, np.uint8, 6),
    )
    expanded = (levels.astype(np.float64) - zeros) * scales
    if kind == "uint8 by rows":
        return "w = DequantizeLinear(q, s, z)", {"q": levels, "s": scales, "z": zeros}, expanded
    nodes = "t = Transpose(q)  w = DequantizeLinear(t, s, z)"
    return nodes, {"q": levels.T.copy(), "s": scales, "z": zeros}, expanded


def assert_stays_packed(model, want_of):
    inputs = [noise(1, rows, DEPTH) for rows in (1, 3, 50)]
    session = phasor.Session(model)
    for x in inputs:
        assert_near(session.run([x])[0], want_of(x).astype(np.float32), 1e-5)
    held = weighing.held_after(lambda fresh: [fresh.run([x]) for x in inputs], [model])
    assert held < 1.3 * model.ByteSize()


HEAD = f"(float[1, T, {DEPTH}] x) => (float[1, T, {COLUMNS}] y)"


@pytest.mark.parametrize(
    "kind",
    [
        "float16",
        "bfloat16",
        "int4 blocks",
        "int8 with an offset",
        "uint8 by rows",
        "uint8 by columns",
    ],
)
def test_weights_stay_as_they_are_stored(kind):
    if "float" in kind and phasor.isas()[-1] in ("scalar", "sse2"):
        pytest.skip("halves are expanded once where no instruction converts them")
    nodes, constants, w = stored_as(kind, noise(DEPTH, COLUMNS))
    gain, bias = np.float32(0.3), noise(COLUMNS, seed=7)
    graph = (
        f"{HEAD} {{ {nodes}  p = MatMul(x, w)  g = Mul(p, gain)  b = Add(g, bias)  y = Relu(b) }}"
    )
    model = model_of(graph, gain=gain, bias=bias, **constants)
    assert_stays_packed(model, lambda x: np.maximum(x @ w * gain + bias, 0))


@pytest.mark.parametrize("is_symmetric", [False, True])
def test_the_quantisers_four_bits_stay_packed(is_symmetric):
    model = model_of(f"{HEAD} {{ y = MatMul(x, w) }}", w=noise(DEPTH, COLUMNS))
    model = to_four_bits(model, is_symmetric=is_symmetric)
    assert_stays_packed(model, lambda x: peer.run(model, {"x": x})[0])


def test_a_dynamic_layer_keeps_one_copy_of_its_bytes(tmp_path):
    model = to_dynamic(
        model_of(f"{HEAD} {{ y = MatMul(x, w) }}", w=noise(DEPTH, COLUMNS)), tmp_path
    )
    assert_stays_packed(model, lambda x: peer.run(model, {"x": x})[0])


@pytest.mark.parametrize("taps, stride, pads", [(1, 1, [0, 0]), (3, 2, [1, 1]), (7, 3, [6, 0])])
def test_large_strided_filters_stay_as_they_are_stored(taps, stride, pads):
    graph = f"""(float[N, 512, T] x) => (float[N, 1024, U] y) {{
        w = DequantizeLinear<axis=0>(q, s)  y = Conv<strides=[{stride}], pads={pads}>(x, w, b) }}"""
    model = model_of(
        graph, q=integers((1024, 512, taps), np.int8), s=noise(1024), b=noise(1024, seed=1)
    )
    session = phasor.Session(model)
    for x in (noise(2, 512, length) for length in (20, 21, 22, 3)):
        assert_near(session.run([x])[0], peer.run(model, {"x": x})[0], 1e-5)
    assert (
        weighing.held_after(lambda fresh: fresh.run([noise(1, 512, 20)]), [model])
        < 1.3 * model.ByteSize()
    )
