"""Models of one node, or from ONNX's text format."""

import numpy as np
from onnx import helper, numpy_helper, parser

from support import phasor


def node_model(op, inputs, *, opset, domain="", outputs=1, constant=(), **attributes):
    """A model of one node, and its feeds.

    An input of None is omitted, and those whose positions are in `constant` are initializers.
    Attributes of None are left out.
    """
    names = ["" if x is None else f"x{i}" for i, x in enumerate(inputs)]
    arrays = {name: np.asarray(x) for name, x in zip(names, inputs, strict=True) if name}
    feeds = {name: x for name, x in arrays.items() if names.index(name) not in constant}
    results = [f"y{i}" for i in range(outputs)]
    graph = helper.make_graph(
        [helper.make_node(op, names, results, domain=domain, **attributes)],
        op,
        [
            helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), None)
            for name, x in feeds.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in results],
        [numpy_helper.from_array(x, name) for name, x in arrays.items() if name not in feeds],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid(domain, opset)]), feeds


def run_node(op, inputs, *, options=None, **arguments):
    """The first output of node_model's model. `options` are those of phasor.Session."""
    return phasor.run(*node_model(op, inputs, **arguments), **(options or {}))[0]


def text_model(graph, metadata=None):
    """A model from "(INPUTS) => (OUTPUTS) {NODES}"."""
    model = parser.parse_model(f'<ir_version: 9, opset_import: ["" : 20]> g {graph}')
    helper.set_model_props(model, metadata or {})
    return model
