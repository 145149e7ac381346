"""ONNX Runtime as a second opinion."""

import onnx
import onnxruntime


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
