"""Which outputs a stream feeds back, and what the state starts as."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from onnx import TensorProto, helper
from stream_binding import Stream

from support import graphs, phasor


def ports_model(inputs, outputs):
    """A model with these further float inputs and outputs, each given as NAME: SHAPE."""

    def declare(ports):
        return [helper.make_tensor_value_info(n, TensorProto.FLOAT, s) for n, s in ports.items()]

    nodes = [helper.make_node("Identity", ["x"], ["y"])]
    for name, shape in outputs.items():
        zeros = np.zeros([d if type(d) is int else 1 for d in shape], np.float32)
        value = helper.make_tensor(name, TensorProto.FLOAT, zeros.shape, zeros.ravel())
        nodes.append(helper.make_node("Constant", [], [name], value=value))
    signal = [1, 4]
    return helper.make_model(
        helper.make_graph(
            nodes, "g", declare({"x": signal, **inputs}), declare({"y": signal, **outputs})
        )
    )


@pytest.mark.parametrize(
    "pairs",
    [
        {"cache_out_1": "cache_in_1", "cache_out_10": "cache_in_10", "cache_out_0": "cache_in_0"},
        {"stateN": "state", "new_mem": "mem"},
        {"hn": "h0", "cn": "c0"},
        {"h_n": "h_0", "c_n": "c_0"},
        {"hn": "h", "cn": "c"},
        {"present.0.key": "past.0.key", "present.0.value": "past.0.value"},
        {"nextState2": "prevState2", "nextState1": "prevState1"},
    ],
)
def test_names_pair_whatever_the_order(pairs):
    model = ports_model({n: [2] for n in pairs.values()}, {n: [2] for n in reversed(pairs)})
    assert dict(Stream(model).links) == pairs


def test_order_and_shape_pair_the_rest():
    model = ports_model(
        {"input_2": [2, "B"], "input_3": [3], "input_4": [2, 1]},
        {"output_1": [3], "score": [7], "output_3": [2, 1], "output_2": [2, "N"]},
    )
    want = {"output_3": "input_2", "output_1": "input_3", "output_2": "input_4"}
    assert dict(Stream(model).links) == want


@pytest.mark.parametrize(("inputs", "outputs"), [("a", "pq"), ("ab", "q")])
def test_an_ambiguous_pair_must_be_given(inputs, outputs):
    model = ports_model({name: [2] for name in inputs}, {name: [2] for name in outputs})
    with pytest.raises(phasor.Error, match="ambiguous"):
        Stream(model)
    feeds = {name: np.ones(2, np.float32) for name in inputs[1:]}
    assert Stream(model, links=[("q", "a")], feeds=feeds).links == [("q", "a")]
    helper.set_model_props(model, {"stream.links": "q=a"})
    assert Stream(model, feeds=feeds).links == [("q", "a")]


def test_a_bound_input_is_not_paired_by_order():
    model = ports_model({"gain": [2]}, {"level": [2]})
    assert Stream(model, feeds={"gain": np.ones(2, np.float32)}).links == []


@pytest.mark.parametrize(
    ("links", "message"),
    [
        ([], "input 'a' is not set"),
        ([("p", "x")], "'x' is the signal"),
        ([("y", "a")], "'y' is the signal"),
        ([("p", "b")], "no input 'b'"),
        ([("p", "a"), ("p", "a")], "linked twice"),
        ([("p", "a")], r"from output 'p': input 'a' has shape \[3\], but the model takes \[2\]"),
    ],
)
def test_bad_links_are_refused(links, message):
    with pytest.raises(phasor.Error, match=message):
        Stream(ports_model({"a": [2]}, {"p": [3]}), links=links)


def test_state_starts_from_zeros_or_from_what_is_bound():
    graph = """(float[1] x, float[1] sum) => (float[1] y, float[1] sum_out) {
        y = Add(x, sum)
        sum_out = Identity(y) }"""
    x = np.arange(20)
    assert_array_equal(Stream(graph).run(x)[:, 0], x.cumsum())
    assert_array_equal(Stream(graph, feeds={"sum": np.float32([5])}).run(x)[:, 0], 5 + x.cumsum())


def test_state_may_grow_and_be_saved():
    model = graphs.text_model("""(float[1] x, float[N] past_x) => (float y, float[M] present_x) {
        present_x = Concat<axis=0>(past_x, x)
        y = ReduceSum<keepdims=0>(present_x) }""")
    x, first, second = np.arange(40), Stream(model), Stream(model)
    assert_array_equal(first.run(x), x.cumsum())
    first.reset()
    first.push(x[:30])
    second.restore(first.save())
    assert_array_equal(second.finish(x[30:])[0], x.cumsum())


@pytest.mark.parametrize("kept", [3, 1000])
def test_a_growing_cache_starts_empty(kept):
    stream = Stream(f"""(float[B,2] x, float[B,N] past_x) => (float y, float[B,M] present_x)
        <int64[1] first = {{-{kept}}}, int64[1] end = {{9999}}, int64[1] axis = {{1}}> {{
        all = Concat<axis=1>(past_x, x)
        y = ReduceMin<keepdims=0>(all)
        present_x = Slice(all, first, end, axis) }}""")
    x = np.arange(20, 0, -1)
    assert_array_equal(stream.run(x), x[1::2])


def test_a_cache_that_is_read_before_it_grows_starts_with_a_row_of_zeros():
    stream = Stream("""(float[1] x, float[N] past_x) => (float[1] y, float[M] present_x)
        <int64 last = {-1}> {
        before = Gather(past_x, last)
        y = Sub(x, before)
        present_x = Concat<axis=0>(past_x, x) }""")
    assert_array_equal(stream.run(np.float32([1, 4, 9]))[:, 0], [1, 3, 5])


@pytest.mark.parametrize("element", ["float", "double", "float16"])
@pytest.mark.parametrize("bad", [np.nan, -np.inf])
def test_a_push_that_would_spoil_the_state_is_refused_and_the_stream_goes_on(element, bad):
    stream = Stream(f"""({element}[1] x, {element}[1] sum)
        => ({element}[1] y, {element}[1] sum_out) {{
        y = Add(x, sum)
        sum_out = Identity(y) }}""")
    stream.push([1, 2])
    for place in [0, 31, 32, 300, 599]:
        with pytest.raises(phasor.Error, match=f"frame {place} of this push is NaN or infinite"):
            stream.push(np.where(np.arange(600) == place, bad, 1))
    assert_array_equal(stream.finish([3])[0][:, 0], [1, 3, 6])


def test_nan_that_the_model_puts_into_its_state_fails_the_stream():
    stream = Stream("""(float[100] x, float[100] top) => (float[100] y, float[100] top_out) {
        y = Identity(top)
        top_out = Log(x) }""")
    stream.push(np.float32([0] * 100 + [3e38] * 100))
    with pytest.raises(phasor.Error, match="NaN into its state 'top' in call 3"):
        stream.push(np.float32([0] * 77 + [-1] * 23))
    assert len(stream.pull()) == 3


@pytest.mark.parametrize(
    ("signal", "other", "is_state"),
    [
        ("1,T", "1,F,3", False),
        ("B,T", "B,F,3", False),
        ("B,T", "1,B,3", True),
        ("1,4", "1,N,3", True),
    ],
)
def test_an_input_with_a_time_of_its_own_is_a_signal(signal, other, is_state):
    graph = f"""(float[{signal}] x, float[{other}] a) => (float[{signal}] y, float[{other}] b) {{
        y = Neg(x)
        b = Neg(a) }}"""
    assert Stream(graph, chunk=4).links == [("b", "a")] * is_state
