"""Loops and scans that carry state."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from oracle import REALS, RUNTIME, SUMS

from builder import onnx_type, recipe, tame

# The reference stacks a loop's outputs along the wrong axis.
OPTIONS = {"error": SUMS, "oracles": (RUNTIME,), "defined": lambda *xs: tame(*xs) and xs[-1].size}


def port(name, dtype):
    return helper.make_tensor_value_info(name, onnx_type(dtype), None)


def body(g, lines, inputs, outputs, constants=()):
    """A subgraph from (operator, inputs, output) triples, under names of its own."""
    prefix = f"b{len(g.examples)}_"

    def own(name):
        return name if name in g.examples else prefix + name

    return helper.make_graph(
        [helper.make_node(op, list(map(own, reads)), [own(name)]) for op, reads, name in lines],
        "body",
        [port(own(name), dtype) for name, dtype in inputs],
        [port(own(name), dtype) for name, dtype in outputs],
        [numpy_helper.from_array(np.array(x, np.int64), own(name)) for name, x in constants],
    )


@recipe(1)
def sliding_loop(g):
    """Walks a window along an axis, and swaps its two states at every turn."""
    x = g.pick(REALS, range(1, 4), lambda x: 0 < x.size < 3000)
    axis = g.randrange(x.ndim)
    width = g.randint(1, x.shape[axis])
    shape = [*x.shape[:axis], width, *x.shape[axis + 1 :]]
    lines = [
        ("Mul", ["turn", "one"], "start"),
        ("Add", ["start", "width"], "end"),
        ("Slice", [x.name, "start", "end", "axis"], "part"),
        (g.choice(["Add", "Sub", "Mul"]), ["part", "a"], "mixed"),
        ("Tanh", ["mixed"], "next_b"),
        ("Identity", ["b"], "next_a"),
        ("Identity", [g.choice(["part", "mixed", "a", "next_b"])], "trace"),
        ("Identity", ["going"], "goes_on"),
    ]
    graph = body(
        g,
        lines,
        [("turn", np.int64), ("going", bool), ("a", x.dtype), ("b", x.dtype)],
        [("goes_on", bool), ("next_a", x.dtype), ("next_b", x.dtype), ("trace", x.dtype)],
        [("one", [1]), ("width", [width]), ("axis", [axis])],
    )
    graph.input[0].CopyFrom(
        helper.make_tensor_value_info(graph.input[0].name, TensorProto.INT64, [])
    )
    graph.input[1].CopyFrom(
        helper.make_tensor_value_info(graph.input[1].name, TensorProto.BOOL, [])
    )
    turns = g.operand(lambda: g.randint(1, min(x.shape[axis] - width + 1, 5)), np.int64)
    states = [g.input(shape, x.dtype), g.weights(shape, x.dtype)]
    g.add("Loop", turns, g.constant(True), *states, body=graph, captures=[x], outputs=3, **OPTIONS)


@recipe(1)
def scan(g):
    x = g.pick(REALS, range(1, 4), lambda x: 0 < x.size < 3000 and g.opset >= 9)
    axis = g.randrange(x.ndim)
    lines = [("Add", ["state", "item"], "sum"), ("Tanh", ["sum"], "next"), ("Neg", ["sum"], "out")]
    types = [x.dtype] * 2
    graph = body(
        g,
        lines,
        zip(["state", "item"], types, strict=True),
        zip(["next", "out"], types, strict=True),
    )
    g.add(
        "Scan",
        g.input(x.shape[:axis] + x.shape[axis + 1 :], x.dtype),
        x,
        body=graph,
        num_scan_inputs=1,
        scan_input_axes=[axis],
        scan_input_directions=[g.randrange(2)],
        scan_output_axes=[g.randrange(x.ndim)],
        scan_output_directions=[g.randrange(2)],
        outputs=2,
        **OPTIONS,
    )
