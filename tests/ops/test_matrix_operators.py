"""MatMul, Gemm, Einsum, Attention and RotaryEmbedding against NumPy and ONNX Runtime."""

import itertools

import numpy as np
import pytest

from support import graphs, peer, phasor


def numbers(*shapes, dtype=np.float32):
    """Small whole numbers, whose products are exact in every type."""
    rng = np.random.default_rng(2)
    low = 0 if np.issubdtype(dtype, np.unsignedinteger) else -3
    return [rng.integers(low, 4, shape).astype(dtype) for shape in shapes]


def assert_same(got, want):
    np.testing.assert_array_equal(got, np.asarray(want), strict=True)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.float16, np.int32, np.uint64])
@pytest.mark.parametrize(
    "shapes",
    [
        ((5,), (5,)),
        ((5,), (2, 5, 3)),
        ((2, 4, 5), (5,)),
        ((2, 1, 7, 5), (3, 5, 19)),
        ((7, 5), (2, 3, 5, 1)),
        ((3, 0), (0, 4)),
        ((0, 3, 2), (2, 4)),
    ],
)
def test_matmul(shapes, dtype):
    a, b = numbers(*shapes, dtype=dtype)
    for constant in (), (0,), (1,), (0, 1):
        assert_same(graphs.run_node("MatMul", [a, b], opset=13, constant=constant), a @ b)


@pytest.mark.parametrize("c_shape", [None, (), (9,), (1, 9), (4, 1), (4, 9)])
@pytest.mark.parametrize(("alpha", "beta"), [(1.0, 1.0), (0.5, -2.0), (1.0, 0.25)])
@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_gemm(dtype, alpha, beta, c_shape):
    a, b, c = numbers((4, 6), (6, 9), c_shape or (), dtype=dtype)
    want = (alpha * (a @ b) + (0 if c_shape is None else beta * c)).astype(dtype)
    for trans_a, trans_b in itertools.product([0, 1], repeat=2):
        inputs = [a.T if trans_a else a, b.T if trans_b else b, None if c_shape is None else c]
        options = {"alpha": alpha, "beta": beta, "transA": trans_a, "transB": trans_b}
        assert_same(graphs.run_node("Gemm", inputs, opset=13, constant=(1,), **options), want)


def test_gemm_ignores_c_when_beta_is_zero():
    a, b = numbers((2, 3), (3, 2))
    assert_same(graphs.run_node("Gemm", [a, b, np.float32("nan")], opset=7, beta=0.0), a @ b)


@pytest.mark.parametrize("dtype", [np.float32, np.int8, np.int64])
@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("ij,jk", [(3, 4), (4, 5)]),
        ("ba", [(3, 4)]),
        ("aB,Bc,cA", [(2, 3), (3, 4), (4, 5)]),
        ("ii", [(4, 4)]),
        ("iij,jkk->ki", [(3, 3, 2), (2, 4, 4)]),
        (" b h q d , b h k d -> b q h k", [(2, 3, 4, 5), (2, 3, 6, 5)]),
        ("...ij,...jk->...ik", [(2, 1, 3, 4), (5, 4, 2)]),
        ("i...,i...", [(3, 2, 4), (3, 4)]),
        ("a...b->b...", [(2, 3, 4, 5)]),
        ("aB,Bb,AC", [(2, 3), (3, 4), (5, 6)]),
        ("i,j->ji", [(3,), (4,)]),
        ("ij,ij->ij", [(3, 1), (1, 4)]),
        ("ij,jk->ik", [(3, 1), (4, 2)]),
        ("ij,k->", [(2, 3), (4,)]),
        ("ij,j,ij->i", [(2, 3), (3,), (2, 3)]),
        ("abcd,dbe->eca", [(2, 3, 1, 4), (4, 3, 2)]),
        (",i->i", [(), (3,)]),
        ("ij,jk", [(2, 0), (0, 3)]),
        ("ij,jk", [(0, 2), (2, 3)]),
    ],
)
def test_einsum(equation, shapes, dtype):
    inputs = numbers(*shapes, dtype=dtype)
    got = graphs.run_node("Einsum", inputs, opset=12, equation=equation)
    assert_same(got, np.einsum(equation, *inputs))


@pytest.mark.parametrize("dtype", [np.float32, np.int64])
@pytest.mark.parametrize(("shape", "flips"), [((5,), 0), ((5,), 1), ((2, 3, 5), 0), ((2, 5, 3), 1)])
def test_gemm_of_any_rank(shape, flips, dtype):
    a, b, c = numbers(shape, (4, 5), (4,), dtype=dtype)
    want = (a.swapaxes(-1, -2) if flips and a.ndim > 1 else a) @ b.T
    for alpha in (1.0, 2.0):
        got = graphs.run_node("Gemm", [a, b, c], opset=29, alpha=alpha, transA=flips, transB=1)
        assert_same(got, int(alpha) * want + c)


@pytest.mark.parametrize("flips", [0, 1])
@pytest.mark.parametrize(("tokens", "groups"), [(0, 3), (1, 9), (50, 1), (50, 7), (3000, 4)])
def test_grouped_matmul_under_any_routing(tokens, groups, flips):
    x, w, bias = numbers((tokens, 130), (groups, 130, 140), (groups, 140))
    stored = w.swapaxes(1, 2).copy() if flips else w
    spread = np.random.default_rng(0).integers(0, groups, (tokens, 2))
    model, feeds = graphs.node_model(
        "GroupedMatMul", [x, stored, spread, bias], opset=29, constant=(1, 3), transB=flips
    )
    session, every = phasor.Session(model), x @ w + bias[:, None]
    for chosen in (spread, np.full_like(spread, groups - 1)):
        (got,) = session.run(feeds | {"x2": chosen})
        assert_same(got, every[chosen, np.arange(tokens)[:, None]])


@pytest.mark.parametrize("group", [-1, 3])
def test_a_group_must_exist(group):
    with pytest.raises(phasor.Error, match=f"group {group} is out of range for 3 groups"):
        graphs.run_node("GroupedMatMul", [*numbers((1, 2), (3, 2, 2)), [[group]]], opset=29)


def compare(op, inputs, **arguments):
    model, feeds = graphs.node_model(op, inputs, **arguments)
    for got, want in zip(phasor.run(model, feeds), peer.run(model, feeds), strict=True):
        assert got.shape == want.shape
        np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("kv_heads", [1, 2, 4])
@pytest.mark.parametrize("options", [{}, {"is_causal": 1}, {"scale": 0.1, "softcap": 2.0}])
def test_attention(kv_heads, options):
    q, k, v, mask = numbers((2, 4, 5, 8), (2, kv_heads, 5, 8), (2, kv_heads, 5, 6), (5, 5))
    compare("Attention", [q, k, v], opset=23, **options)
    compare("Attention", [q, k, v, (mask > 0) | np.eye(5, dtype=bool)], opset=23, **options)
    past = numbers((2, 1, 5, 8), (2, kv_heads, 3, 8), (2, kv_heads, 3, 6))
    compare("Attention", [q, k, v, *past], opset=23, outputs=3, **options)
    flat = [x.transpose(0, 2, 1, 3).reshape(2, 5, -1) for x in (q, k, v)]
    compare("Attention", flat, opset=23, q_num_heads=4, kv_num_heads=kv_heads, **options)


@pytest.mark.parametrize("interleaved", [0, 1])
@pytest.mark.parametrize("rotated", [4, 8])
def test_rotary_embedding(rotated, interleaved):
    x, flat, cos, sin = numbers((2, 3, 5, 8), (2, 5, 24), (9, rotated // 2), (9, rotated // 2))
    ids = np.arange(10).reshape(2, 5) * 4 % 9
    options = {"opset": 23, "interleaved": interleaved, "rotary_embedding_dim": rotated}
    compare("RotaryEmbedding", [x, cos, sin, ids], num_heads=3, **options)
    compare("RotaryEmbedding", [flat, cos[ids], sin[ids]], num_heads=3, **options)


@pytest.mark.parametrize(
    ("op", "shapes", "attributes", "message"),
    [
        ("MatMul", [(2, 3), (4, 5)], {}, r"\[2,3\] and \[4,5\]: 3 columns meet 4 rows"),
        ("MatMul", [(), (4, 5)], {}, "scalar"),
        ("MatMul", [(2, 2, 3), (3, 3, 5)], {}, "broadcast"),
        ("Gemm", [(2, 3, 1), (3, 5)], {}, "A has shape"),
        ("Gemm", [(2, 3), (3, 5), (2,)], {}, r"\[2\] cannot be broadcast to \[2,5\]"),
        ("Einsum", [(2, 3)], {"equation": "ijk"}, "3 axes"),
        ("Einsum", [(2, 3)], {"equation": "i...jk"}, "3 axes"),
        ("Einsum", [(2, 3)], {"equation": "ii"}, "axis 1 of input 0"),
        ("Einsum", [(2,), (3,)], {"equation": "i,i"}, "axis 0 of input 1"),
        ("Einsum", [(2,), (3,)], {"equation": "i"}, "no term for input 1"),
        ("Einsum", [(2,)], {"equation": "i,j"}, "from ',j' on"),
        ("Einsum", [(2,)], {"equation": "i->ii"}, "repeats a label"),
        ("Einsum", [(2,)], {"equation": "i->j"}, "no input has"),
        ("Einsum", [(2,)], {"equation": "a" * 100}, "more than 12 axes"),
        ("Attention", [(1, 2, 8)] * 3, {"q_num_heads": 0, "kv_num_heads": 1}, "'q_num_heads' is 0"),
        ("Attention", [(1, 3, 2, 8), (1, 2, 2, 8), (1, 2, 2, 8)], {}, "do not fit together"),
        ("Attention", [(1, 1, 2, 8)] * 3, {"qk_matmul_output_mode": 4}, "set to '4'"),
        ("RotaryEmbedding", [(1, 1, 2, 8)] + [(1, 2, 4)] * 2, {"rotary_embedding_dim": 10}, "10"),
        ("RotaryEmbedding", [(1, 1, 2, 8)] + [(1, 2, 3)] * 2, {}, "cos_cache has shape"),
    ],
)
def test_errors(op, shapes, attributes, message):
    with pytest.raises(phasor.Error, match=message):
        graphs.run_node(op, numbers(*shapes), opset=23, **attributes)
