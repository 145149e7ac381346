"""Special values and extremes in the element-wise operators and reductions."""

import math

import numpy as np
import pytest
import scipy.special
from onnx import helper

from support import graphs, phasor

SPECIALS = [-np.inf, -2.5, -1.0, -0.0, 0.0, 0.25, 1.0, 3.0, np.inf, np.nan]


def run(op, *inputs, opset=25, **arguments):
    return graphs.run_node(op, inputs, opset=opset, **arguments)


def c_power(x, y):
    """NumPy takes a root for a scalar exponent of 0.5, but calls pow for an array."""
    with np.errstate(all="ignore"):
        return np.power(x, np.full_like(x, y))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("constant", [(), (1,)])
@pytest.mark.parametrize("exponent", [0, 1, 2, 3, -1, 0.5, -0.5, 4, 1.5])
def test_pow_has_the_special_values_of_c(isa, dtype, constant, exponent):
    x = np.array(SPECIALS, dtype)
    got = run("Pow", x, dtype(exponent), constant=constant, options={"isa": isa})
    want = c_power(x, exponent)
    np.testing.assert_allclose(got, want, rtol=4 * np.finfo(dtype).eps, strict=True)
    assert (np.signbit(got) == np.signbit(want))[~np.isnan(want)].all()


def test_pow_keeps_the_parity_of_a_large_integer_exponent():
    for constant in [(), (1,)]:
        assert run("Pow", np.float32(-1), 2**24 + 1, constant=constant) == -1


def test_pow_of_integers_is_exact():
    assert run("Pow", 3, np.int32(39)) == 3**39


@pytest.mark.parametrize("op", ["Div", "Mod"])
@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64])
@pytest.mark.parametrize("constant", [(), (1,), (0, 1)])
def test_integer_division_never_traps(op, dtype, constant):
    lowest = np.array([np.iinfo(dtype).min], dtype)
    assert run(op, lowest, dtype(-1), constant=constant) == (lowest if op == "Div" else 0)
    with pytest.raises(phasor.Error, match="by zero"):
        run(op, lowest, dtype(0), constant=constant)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_remainder_is_exact_beside_multiples_of_the_divisor(isa, dtype):
    random = np.random.default_rng(0)
    y = random.uniform(-9, 9, 4000).astype(dtype)
    x = (y * np.round(2 ** random.uniform(0, 60, y.size))).astype(dtype)
    x = np.nextafter(x, x * random.integers(0, 3, y.size).astype(dtype))
    got = run("Mod", x, y, fmod=1, options={"isa": isa})
    np.testing.assert_array_equal(got, np.fmod(x, y), strict=True)


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_integers_of_every_size_divide_and_convert_exactly(isa, dtype):
    random, options = np.random.default_rng(0), {"isa": isa}
    sizes = np.repeat(np.arange(2, np.iinfo(dtype).bits - 1), 64)
    y = random.integers(1, 2 ** (sizes // 2)) * random.choice([-1, 1], sizes.size)
    x = random.integers(-(2**sizes), 2**sizes) // y * y + random.integers(-1, 2, sizes.size)
    x, y = x.astype(dtype), y.astype(dtype)
    np.testing.assert_array_equal(run("Div", x, y, options=options), (x - np.fmod(x, y)) // y)
    np.testing.assert_array_equal(run("Cast", x, to=1, options=options), x.astype(np.float32))
    np.testing.assert_array_equal(run("Cast", x, to=11, options=options), x.astype(np.float64))
    np.testing.assert_array_equal(run("Cast", x / 3, to=7, options=options), np.int64(x / 3))
    y[-3] = 0
    with pytest.raises(phasor.Error, match="by zero"):
        run("Div", x, y, options=options)


@pytest.mark.parametrize(
    ("op", "reference"),
    [
        ("Relu", lambda x: np.maximum(x, 0)),
        ("Elu", lambda x: np.where(x > 0, x, np.expm1(np.minimum(x, 0)))),
        ("Softplus", lambda x: np.logaddexp(x, 0)),
        ("Mish", lambda x: x * np.tanh(np.logaddexp(x, 0))),
        ("Swish", lambda x: x * scipy.special.expit(x)),
        ("Gelu", lambda x: x * scipy.special.ndtr(x)),
    ],
)
def test_activations_neither_overflow_nor_lose_nan(isa, op, reference):
    x = np.array([-1e30, -200, -1e-10, 1e-10, 200, 1e30, np.inf, np.nan], np.float32)
    with np.errstate(all="ignore"):
        want = reference(x.astype(np.float64))
    np.testing.assert_allclose(run(op, x, options={"isa": isa}), want, rtol=1e-6, atol=1e-37)


def test_clip_gives_the_maximum_when_the_bounds_cross():
    assert run("Clip", [0, 5, 9], 7, 3).tolist() == [3, 3, 3]


def test_log_sum_exp_takes_large_and_infinite_terms():
    x = np.array([[1000, 1000], [-np.inf, -np.inf], [np.inf, 0], [-np.inf, 2], [np.nan, 0]])
    want = [1000 + math.log(2), -np.inf, np.inf, 2, np.nan]
    np.testing.assert_allclose(run("ReduceLogSumExp", x, [1], keepdims=0), want, rtol=1e-15)


def test_norms_of_integers_do_not_overflow_on_the_way():
    assert run("ReduceL2", np.array([300_000, 400_000], np.int32)).tolist() == [500_000]


def test_reducing_no_axes_still_does_the_rest():
    x = np.array([-2.0, 3.0])
    assert run("ReduceSumSquare", x, noop_with_empty_axes=1).tolist() == [4, 9]
    assert run("ReduceL1", x, noop_with_empty_axes=1).tolist() == [2, 3]


def test_halves_are_rounded_once():
    terms = [np.float16(2048)] + [np.float16(1)] * 4
    assert run("Sum", *terms) == 2052


def test_a_root_of_squares_needs_no_guard():
    model, feeds = graphs.node_model("Pow", [np.array([-3.0]), 2.0], opset=18, constant=[1])
    model.graph.node[0].output[0] = "square"
    model.graph.node.append(helper.make_node("Pow", ["square", "half"], ["y0"]))
    model.graph.initializer.append(helper.make_tensor("half", 11, [], [0.5]))
    session = phasor.Session(model, optimize=False)
    assert session.run(feeds)[0].tolist() == [3]
    assert not any("bool" in step["operands"] for step in session.steps(feeds))


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "message"),
    [
        ("Add", [np.ones(2), np.ones(3)], {}, r"\[2\] and \[3\]"),
        ("Add", [1.0, 1], {}, "'x1' is int64, but must be float64"),
        ("Sqrt", [4], {}, "'x0' is int64"),
        ("PRelu", [np.ones(3), np.ones((2, 3))], {}, r"\[2,3\] cannot be broadcast to \[3\]"),
        ("Clip", [np.ones(3), np.ones(3)], {}, r"min must be a scalar, but has shape \[3\]"),
        ("Gelu", [1.0], {"approximate": "fast"}, "'fast'"),
        ("BitShift", [np.uint8(1), np.uint8(1)], {}, "'direction' is missing"),
        ("ReduceSum", [np.ones(3), [1]], {}, "axis 1 is out of range for rank 1"),
        ("ArgMax", [np.ones((0, 2))], {}, r"empty axis of shape \[0,2\]"),
        ("CumSum", [1.0, 0], {}, "axis 0 is out of range for rank 0"),
    ],
)
def test_bad_operands_are_named(op, inputs, attributes, message):
    with pytest.raises(phasor.Error, match=message):
        run(op, *inputs, **attributes)
