"""Small models as exporters spell them, and what ONNX Runtime's optimiser makes of them."""

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper

from support.timed_graphs import Graph

WIDTH, HEADS, WORDS, MOST_WORDS = 16, 2, 50, 64
LEVELS = onnxruntime.GraphOptimizationLevel


def save_optimised(model, path, level=LEVELS.ORT_ENABLE_EXTENDED):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level, options.optimized_model_filepath = level, str(path)
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    onnxruntime.InferenceSession(model.SerializeToString(), options)
    return path


def optimised(model, folder):
    return onnx.load(save_optimised(model, folder / "optimised.onnx"))


def operators_of(model):
    return {node.op_type for node in model.graph.node}


def _model(g, y, opset, element=TensorProto.FLOAT, **shapes):
    inputs = [helper.make_tensor_value_info(name, element, shape) for name, shape in shapes.items()]
    output = helper.make_tensor_value_info(y, TensorProto.FLOAT, None)
    graph = helper.make_graph(g.nodes, "exported", inputs, [output], g.constants)
    return helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", opset)])


def convolutions(opset, batch="batch"):
    """Of x [batch, 16, time]."""
    g, x = Graph(0), "x"
    activations = [
        lambda y: g("Relu", y),
        lambda y: g("LeakyRelu", y, alpha=0.2),
        lambda y: g("Clip", y, -0.5, 0.75),
        lambda y: g("Tanh", y),
        lambda y: g("HardSigmoid", y, alpha=0.4),
        lambda y: g("Mul", y, g("Sigmoid", y)),
    ]
    for step, activate in enumerate(activations, 1):
        window = {"dilations": [step], "pads": [2 * step - 1, 1], "strides": [1 + (step == 3)]}
        x = activate(g("Conv", x, g.weights(WIDTH, WIDTH, 3), g.weights(WIDTH), **window))
    return _model(g, x, opset, x=[batch, WIDTH, "time"])


def _mean(g, x, opset):
    return g("ReduceMean", x, [-1]) if opset >= 18 else g("ReduceMean", x, axes=[-1])


def _rms_norm(g, x, opset):
    spread = g("Sqrt", g("Add", _mean(g, g("Pow", x, 2.0), opset), 1e-5))
    return g("Mul", g("Div", x, spread), g.weights(WIDTH))


def _layer_norm(g, x, opset):
    return g("Add", _rms_norm(g, g("Sub", x, _mean(g, x, opset)), opset), g.weights(WIDTH))


def _dense(g, x):
    return g("Add", g("MatMul", x, g.weights(WIDTH, WIDTH)), g.weights(WIDTH))


def _gelu(g, x):
    return g("Mul", g("Mul", x, g("Add", g("Erf", g("Div", x, np.sqrt(2))), 1.0)), 0.5)


def _tanh_gelu(g, x):
    cubic = g("Add", x, g("Mul", g("Pow", x, 3.0), 0.044715))
    gate = g("Add", g("Tanh", g("Mul", cubic, np.sqrt(2 / np.pi))), 1.0)
    return g("Mul", g("Mul", x, 0.5), gate)


def _attention(g, x, penalty=None):
    def heads(order):
        split = g("Reshape", _dense(g, x), [0, 0, HEADS, WIDTH // HEADS])
        return g("Transpose", split, perm=order)

    q, k, v = heads([0, 2, 1, 3]), heads([0, 2, 3, 1]), heads([0, 2, 1, 3])
    scores = g("Div", g("MatMul", q, k), np.sqrt(WIDTH // HEADS))
    y = g("MatMul", g("Softmax", g("Add", scores, penalty) if penalty else scores, axis=3), v)
    return _dense(g, g("Reshape", g("Transpose", y, perm=[0, 2, 1, 3]), [0, 0, WIDTH]))


def encoder(opset):
    """Of x [batch, time, 16]."""
    g = Graph(1)
    x = _layer_norm(g, g("Add", "x", _attention(g, "x")), opset)
    x = _layer_norm(g, g("Add", x, _dense(g, _gelu(g, _dense(g, x)))), opset)
    x = _gelu(g, _rms_norm(g, _tanh_gelu(g, _dense(g, x)), opset))
    pooled = (
        g("ReduceMax", x, [1], keepdims=0)
        if opset >= 18
        else g("ReduceMax", x, axes=[1], keepdims=0)
    )
    y = g("Elu", g("Gemm", pooled, g.weights(5, WIDTH), g.weights(5), transB=1))
    return _model(g, y, opset, x=["batch", "time", WIDTH])


def bert():
    """Of int64 words, segments and mask [batch, time]."""
    g, opset = Graph(2), 11
    shape = g("Shape", "words")
    positions = g("Unsqueeze", g("Range", 0, g("Gather", shape, 1), 1), axes=[0])
    x = g("Gather", g.weights(WORDS, WIDTH), "words")
    x = g("Add", x, g("Gather", g.weights(MOST_WORDS, WIDTH), g("Expand", positions, shape)))
    x = _layer_norm(g, g("Add", x, g("Gather", g.weights(2, WIDTH), "segments")), opset)
    mask = g.real(g("Unsqueeze", g("Unsqueeze", "mask", axes=[1]), axes=[2]))
    penalty = g("Mul", g("Sub", 1.0, mask), -10000.0)
    for _ in range(2):
        x = _layer_norm(g, g("Add", _attention(g, x, penalty), x), opset)
    shapes = {name: ["batch", "time"] for name in ("words", "segments", "mask")}
    return _model(g, x, opset, TensorProto.INT64, **shapes)
