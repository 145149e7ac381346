"""ONNX Runtime as a second opinion."""

import numpy as np
import onnx
import onnxruntime

from support import graphs, phasor


def run(model, feeds):
    """The model's outputs, with no optimisation."""
    copy = onnx.ModelProto()
    copy.CopyFrom(model)
    copy.ir_version = min(copy.ir_version, 11)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(copy.SerializeToString(), options).run(None, feeds)


def compare_node(op, inputs, **arguments):
    """Runs graphs.node_model's model on both. Shapes and types must match, and values closely."""
    model, feeds = graphs.node_model(op, inputs, **arguments)
    for got, want in zip(phasor.run(model, feeds), run(model, feeds), strict=True):
        np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-5, strict=True)
