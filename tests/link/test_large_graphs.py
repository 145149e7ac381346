"""Graphs of 100,000 nodes, loaded and run on a small stack.

They take a fraction of the processor time that they are allowed, and many times more if anything is
quadratic. They are written as bytes, since the onnx package would take longer than we do.
"""

import numpy as np
import pytest
from onnx import helper, numpy_helper

from support import capped
from support.wire import field

N = 100_000


def names(number, texts):
    return b"".join(field(number, text.encode()) for text in texts)


def node(op, inputs, outputs, attributes=b"", number=1):
    return field(number, names(1, inputs) + names(2, outputs) + names(4, [op]) + attributes)


def attribute(name, value):
    return field(5, helper.make_attribute(name, value).SerializeToString())


def subgraph(name, graph):
    return field(5, names(1, [name]) + field(6, graph))


def weight(name, value, dtype=np.float32):
    return field(5, numpy_helper.from_array(np.array(value, dtype), name).SerializeToString())


def port(number, name):
    return field(number, names(1, [name]))


ONE = numpy_helper.from_array(np.ones(1, np.float32)).SerializeToString()
FIRST_AXIS = attribute("axis", 0)


def chain(op, *others, start="x", count=N, attributes=b""):
    values = [start, *(f"v{i}" for i in range(1, count)), "y"]
    return [node(op, [values[i], *others], [values[i + 1]], attributes) for i in range(count)]


# Each gives the parts of a graph from x, which is [1], to y; and the sum of y.


def chain_in_reverse_order():
    return chain("Add", "x")[::-1], N + 1


def chain_of_steps_that_do_not_fuse():
    return [weight("a", 0, np.int64), *chain("CumSum", "a")], 1


def chain_of_constants():
    return [weight("w", [1]), *chain("Add", "w", start="w")], N + 1


def chain_of_concatenations():
    return [*chain("Concat", "x", count=N // 10, attributes=FIRST_AXIS)], N // 10 + 1


def wide_fan():
    weights = [weight(f"w{i}", [i % 3, -i]) for i in range(N // 2)]
    products = [node("Max", ["x", f"w{i}"], [f"v{i}"]) for i in range(N // 2)]
    join = node("Concat", [f"v{i}" for i in range(N // 2)], ["y"], FIRST_AXIS)
    return [*weights, *products, join], N + N // 2 // 3


def wide_split_and_sum():
    parts = [f"p{i}" for i in range(N)]
    spread = [weight("n", [N], np.int64), node("Tile", ["x", "n"], ["all"])]
    return [*spread, node("Split", ["all"], parts), node("Sum", parts, ["y"])], N


def many_gaps_between_live_values():
    """All values are made first. The odd ones are then used up, last first, and the even ones."""
    count = N // 2
    order = [*range(count - 1, 0, -2), *range(count - 2, 0, -2), count]
    values = ["v" + str(i) if i < count else "last" for i in order]
    made = [*chain("CumSum", "a", count=count + 1)[: count - 1]]
    made.append(node("CumSum", [f"v{count - 1}", "a"], ["last"]))
    used, total = [], "last"
    for value in values[:-1]:
        used.append(node("MatMul", [total, value], [f"p{value}"]))
        used.append(node("Unsqueeze", [f"p{value}", "axes"], [f"t{value}"]))
        total = f"t{value}"
    constants = [weight("a", 0, np.int64), weight("axes", [0], np.int64)]
    return [*constants, *made, *used, node("Identity", [total], ["y"])], 1


def many_defaults():
    weights = [field(5, ONE + names(8, [f"w{i}"])) + port(11, f"w{i}") for i in range(N)]
    return [*weights, node("Sum", [f"w{i}" for i in range(N)], ["y"])], N


def many_outputs():
    return [*chain("Add", "x"), *(port(12, f"v{i}") for i in range(1, N, 5))], N + 1


def in_turn(count, write):
    values = ["x", *(f"v{i}" for i in range(1, count)), "y"]
    return [write(values[i], values[i + 1]) for i in range(count)]


def many_branches():
    def branch(before, after):
        taken = node("Add", [before, "x"], ["p"]) + port(12, "p")
        graphs = subgraph("then_branch", taken) + subgraph("else_branch", port(12, before))
        return node("If", ["c"], [after], graphs)

    return [node("Equal", ["x", "x"], ["c"]), *in_turn(N // 2, branch)], N // 2 + 1


def many_loops():
    ports = port(11, "i") + port(11, "c") + port(11, "s") + port(12, "c") + port(12, "t")
    body = subgraph("body", node("Add", ["s", "x"], ["t"]) + ports)
    loops = in_turn(N // 5, lambda before, after: node("Loop", ["n", "", before], [after], body))
    return [weight("n", 2, np.int64), *loops], 2 * N // 5 + 1


def many_shapes_from_data():
    def expand(before, after):
        cast = node("Cast", [before], [after + "n"], attribute("to", 7))
        return cast + node("Expand", [before, after + "n"], [after])

    return in_turn(N // 5, expand), 1


def long_sequence():
    start = node("SequenceConstruct", ["x"], ["s0"])
    inserts = [node("SequenceInsert", [f"s{i}", "x"], [f"s{i + 1}"]) for i in range(N)]
    return [start, *inserts, node("ConcatFromSequence", [f"s{N}"], ["y"], FIRST_AXIS)], N + 1


def many_calls():
    return chain("Twice", attributes=names(7, ["f"]), count=N // 2), 1


GRAPHS = [
    chain_in_reverse_order,
    chain_of_steps_that_do_not_fuse,
    chain_of_constants,
    chain_of_concatenations,
    wide_fan,
    wide_split_and_sum,
    many_gaps_between_live_values,
    many_defaults,
    many_outputs,
    many_branches,
    many_loops,
    many_shapes_from_data,
    long_sequence,
    many_calls,
]


def model_of(parts):
    x = helper.make_tensor_value_info("x", 1, [1]).SerializeToString()
    graph = b"".join([field(11, x), port(12, "y"), *parts])
    body = node("Neg", ["a"], ["b"], number=7) + node("Neg", ["b"], ["c"], number=7)
    function = names(1, ["Twice"]) + names(10, ["f"]) + names(4, ["a"]) + names(5, ["c"]) + body
    return field(1, 10) + field(7, graph) + field(8, field(2, 17)) + field(25, function)


@pytest.mark.parametrize("graph", GRAPHS, ids=lambda graph: graph.__name__)
def test_a_large_graph_loads_and_runs_in_linear_time(graph, tmp_path):
    parts, total = graph()
    (tmp_path / "m.onnx").write_bytes(model_of(parts))
    arguments = ["run", tmp_path / "m.onnx", "-i", "x=1", "-o", f"y={tmp_path}/y.npy"]
    done = capped.runner(*arguments, megabytes=1500, seconds=4)
    assert done.returncode == 0, done.stderr
    assert np.load(tmp_path / "y.npy").sum() == total
