"""Writes a list of nodes as a model, in one of the many forms that mean the same."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from builder import onnx_type

DOMAIN = "test.local"


def needed(nodes, outputs):
    """The nodes that the outputs depend on."""
    wanted, kept = set(outputs), []
    for node in reversed(nodes):
        if wanted & set(node.proto.output):
            kept.append(node)
            wanted |= set(node.reads)
    return kept[::-1]


def _untyped(names):
    return [helper.make_empty_tensor_value_info(name) for name in names]


def _inner(results):
    """Nodes that export the results from a subgraph, and the names they do it under."""
    names = [name + "_out" for name in results]
    pairs = zip(results, names, strict=True)
    return [helper.make_node("Identity", [name], [out]) for name, out in pairs], names


class Package:
    def __init__(self, g):
        self.g = g
        self.functions, self.fixed_inputs, self.constants = [], {}, {}

    def _setting(self, value):
        name = f"setting{len(self.fixed_inputs) + len(self.constants)}"
        (self.fixed_inputs if self.g.chance(0.6) else self.constants)[name] = np.asarray(value)
        return name

    def _as_branch(self, protos, results, _reads):
        exports, names = _inner(results)
        taken = helper.make_graph(protos + exports, "taken", [], _untyped(names))
        # It fails if it is so much as planned.
        absurd = self._setting(np.array([-2, -2]))
        failures = [helper.make_node("Reshape", [absurd, absurd], [name]) for name in names]
        untaken = helper.make_graph(failures, "untaken", [], _untyped(names))
        condition = self.g.chance(0.5)
        branches = (taken, untaken) if condition else (untaken, taken)
        attributes = dict(zip(["then_branch", "else_branch"], branches, strict=True))
        return helper.make_node("If", [self._setting(condition)], results, **attributes)

    def _as_loop(self, protos, results, _reads):
        """Every turn computes the same, into states that start with another shape."""
        exports, names = _inner(results)
        tag = results[0]
        goes_on = helper.make_node("Identity", [tag + "_going"], [tag + "_goes_on"])
        inputs = [
            helper.make_tensor_value_info(tag + "_turn", TensorProto.INT64, []),
            helper.make_tensor_value_info(tag + "_going", TensorProto.BOOL, []),
            *_untyped(name + "_before" for name in results),
        ]
        outputs = _untyped([tag + "_goes_on", *names])
        graph = helper.make_graph([*protos, *exports, goes_on], "turn", inputs, outputs)
        starts = [self._setting(np.zeros(2, self.g.examples[name].dtype)) for name in results]
        turns = self._setting(np.int64(self.g.randint(1, 3)))
        return helper.make_node("Loop", [turns, self._setting(True), *starts], results, body=graph)

    def _as_function(self, protos, results, reads):
        reads = [*reads, *self.fixed_inputs, *self.constants]
        name, opsets = f"Function{len(self.functions)}", self._opsets()
        self.functions.append(helper.make_function(DOMAIN, name, reads, results, protos, opsets))
        return helper.make_node(name, reads, results, domain=DOMAIN)

    def _opsets(self):
        return [helper.make_opsetid("", self.g.opset), helper.make_opsetid(DOMAIN, 1)]

    def _nested(self, nodes, outputs):
        """The nodes' protos, perhaps with a stretch of them inside an If, a Loop or a function."""
        g = self.g
        if not nodes or not g.chance(0.25):
            return [node.proto for node in nodes]
        first = g.randrange(len(nodes))
        end = g.randint(first + 1, len(nodes))
        made = [name for node in nodes[first:end] for name in node.proto.output]
        reads = sorted({name for node in nodes[first:end] for name in node.reads} - set(made))
        later = {name for node in nodes[end:] for name in node.reads} | set(outputs)
        results = [name for name in made if name in later] or made[-1:]
        form = g.choice([self._as_branch, self._as_branch, self._as_loop, self._as_function])
        wrapper = form(self._nested(nodes[first:end], results), results, reads)
        return [n.proto for n in nodes[:first]] + [wrapper] + self._nested(nodes[end:], outputs)

    def model(self, nodes, outputs, plain=False):
        g = self.g
        protos = [node.proto for node in nodes] if plain else self._nested(nodes, outputs)
        reads = {name for node in nodes for name in node.reads} | set(outputs)
        inputs = {name: g.examples[name] for name in g.sources if name in reads}
        constants = {name: x for name, x in g.constants.items() if name in reads} | self.constants
        initializers = []
        for name, x in constants.items():
            if not plain and g.chance(0.15):
                protos.insert(0, helper.make_node("Constant", [], [name], value=_tensor(x)))
            else:
                initializers.append(_tensor(x, name))
        if not plain and g.chance(0.1):
            g.shuffle(protos)
        ports = [
            helper.make_tensor_value_info(name, onnx_type(x.dtype), [None] * x.ndim)
            for name, x in (inputs | self.fixed_inputs).items()
        ]
        graph = helper.make_graph(protos, "random", ports, _untyped(outputs), initializers)
        return helper.make_model(graph, opset_imports=self._opsets(), functions=self.functions)


def _tensor(x, name=None):
    return numpy_helper.from_array(x, name)
