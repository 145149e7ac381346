"""Model-local functions."""

import numpy as np
import pytest

from support import phasor
from support.texts import floats, parse, refusal, results

SCALE = (
    "Scale <by: float = 2.0> (x) => (y) { k = Constant<value_float: float = @by>()  y = Mul(x, k) }"
)


def calling(nodes, *functions, **versions):
    return parse(f"(float[2] x) => (float[] y) {{ {nodes} }}", *functions, **versions)


def result(model):
    return results(model, [floats(-1, 2)])[0]


def test_each_call_has_names_of_its_own():
    model = calling("k = f.Scale(x)  t = f.Scale<by=5.0>(k)  y = Add(t, k)", SCALE)
    assert result(model) == [-12, 24]


def test_attributes_pass_through_calls():
    outer = "Outer <gain> (x) => (y) { y = f.Scale<by: float = @gain>(x) }"
    assert result(calling("y = f.Outer<gain=3.0>(x)", outer, SCALE)) == [-3, 6]
    assert result(calling("y = f.Outer(x)", outer, SCALE)) == [-2, 4]


def test_an_attribute_that_is_not_given_leaves_the_operators_default():
    leaky = "Leaky <slope> (x) => (y) { y = LeakyRelu<alpha: float = @slope>(x) }"
    assert result(calling("y = f.Leaky(x)", leaky)) == floats(-0.01, 2).tolist()


def test_inputs_and_outputs_may_be_omitted():
    clip = "Both (x, low, high) => (a, b) { a = Clip(x, low, high)  b = Neg(a) }"
    zero = "zero = Constant<value_float=0.0>()"
    assert result(calling(f"{zero}  y = f.Both(x, zero)", clip)) == [0, 2]
    assert result(calling(f'{zero}  "", y = f.Both(x, "", zero)', clip)) == [1, 0]


def test_a_function_may_return_an_input_a_constant_or_one_value_twice():
    odd = "Odd (x) => (x, k, n, n) { k = Constant<value_float=10.0>()  n = Abs(x) }"
    assert result(calling("a, b, c, d = f.Odd(x)  y = Sum(a, b, c, d)", odd)) == [11, 16]


def test_a_function_has_its_own_opset():
    model = parse(
        "(float[1,2,2] x) => (float[] y) { y = f.Old(x) }", "Old (x) => (y) { y = Softmax(x) }"
    )
    model.functions[0].opset_import[0].version = 11
    assert phasor.run(model, [np.zeros((1, 2, 2), np.float32)])[0].max() == 0.25


def test_overloads_are_told_apart():
    model = calling(
        "a = f.F(x)  y = f.F(a)", "F (x) => (y) { y = Neg(x) }", "F (x) => (y) { y = Relu(x) }"
    )
    model.functions[1].overload = model.graph.node[1].overload = "second"
    assert result(model) == [1, 0]


def test_a_function_stands_in_for_an_operator_only_where_we_lack_it():
    model = calling("a = Abs(x)  y = Det(a)", "Abs (x) => (y) { y = Relu(x) }", SCALE)
    model.functions[0].domain = model.functions[1].domain = ""
    model.functions[1].name = "Det"
    assert result(model) == [2, 4]


def test_control_flow_in_a_function_sees_its_inputs_and_attributes():
    repeat = """Repeat <times, by> (x) => (y) {
        n = Constant<value_int: int = @times>()
        y = Loop(n, "", x) <body = b (int64 i, bool c, float[] v) => (bool c, float[] w) {
            s = f.Scale<by: float = @by>(v)  w = Add(s, x) }> }"""
    nodes = "a = f.Repeat<times=2, by=3.0>(x)  y = f.Repeat<times=1>(a)"
    assert result(calling(nodes, repeat, SCALE)) == [-39, 78]


def test_a_graph_given_as_an_attribute_sees_the_callers_names():
    choose = """Choose <branch> (x) => (y) {
        yes = Constant<value = bool {1}>()
        y = If(yes) <then_branch: graph = @branch, else_branch = e () => (float[] x) {}> }"""
    nodes = "n = Neg(x)  y = f.Choose<branch = t () => (float[] p) { p = Add(x, x) }>(n)"
    assert result(calling(nodes, choose)) == [-2, 4]


def test_a_failure_names_the_call_and_the_node():
    model = calling("[call] y = f.Bad(x)", "Bad (x) => (y) { [inner] y = Softmax<axis=3>(x) }")
    assert "Softmax 'call/inner': axis 3" in refusal(model, phasor.INVALID_ARGUMENT, [floats(1, 2)])


@pytest.mark.parametrize(
    ("functions", "message"),
    [
        (["F (a) => (b) { b = f.F(a) }"], "function 'F' is recursive"),
        (["F (a) => (b) { b = f.G(a) }", "G (a) => (b) { b = f.F(a) }"], "'F' is recursive"),
        (
            [
                """F (a) => (b) { b = If(a) <then_branch = t () => (float p) { p = f.F(a) },
                                             else_branch = e () => (float a) {}> }"""
            ],
            "function 'F' is recursive",
        ),
        (["F (a) => (b) { b = Neg(a) }"] * 2, "function 'F' is defined twice"),
        (["F (a) => (b) { b = Add(a, x) }"], "input 'x' is undefined"),
        (["F (a) => (b) { c = Neg(a) }"], "the function's output 'b' is undefined"),
        (["F (a, b) => (b) { c = Neg(a) }"], "the function's output 'b' is undefined"),
        (["F () => (b) { b = Constant<value_int=1>() }"], "it has 1 inputs and 1 outputs, but"),
        (["F (a, a) => (b) { b = Neg(a) }"], "duplicate name: 'a'"),
        (["F (a) => (b) { b = Add(a, b) }"], "the graph has a cycle"),
    ],
)
def test_bad_functions_are_refused(functions, message):
    assert message in refusal(calling("y = f.F(x)", *functions), phasor.INVALID_MODEL)


def test_recursion_through_a_default_graph_meets_a_limit():
    looping = """F <g: graph = t () => (float p) { p = f.F(a) }> (a) => (b) {
        b = If(a) <then_branch: graph = @g, else_branch = e () => (float a) {}> }"""
    assert "nested deeper" in refusal(calling("y = f.F(x)", looping), phasor.LIMIT_EXCEEDED)
