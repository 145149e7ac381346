"""ONNX Runtime's exceptions, each as the class of ours that is raised in its place."""

import phasor_onnx

Fail = RuntimeException = phasor_onnx.Error
InvalidArgument = phasor_onnx.InvalidArgument
NoSuchFile = phasor_onnx.FileError
NoModel = InvalidProtobuf = InvalidGraph = phasor_onnx.InvalidModel
NotImplemented = phasor_onnx.Unsupported
EngineError = EPFail = DeviceReset = phasor_onnx.DeviceError
ModelLoadCanceled = phasor_onnx.Cancelled


class ModelLoaded(phasor_onnx.Error):
    """Never raised."""


class ModelRequiresCompilation(phasor_onnx.Error):
    """Never raised."""


class NotFound(phasor_onnx.Error):
    """Never raised."""


ExecutionMode = phasor_onnx.ExecutionMode
GraphOptimizationLevel = phasor_onnx.GraphOptimizationLevel
ModelMetadata = phasor_onnx.ModelMetadata
NodeArg = phasor_onnx.NodeArg
RunOptions = phasor_onnx.RunOptions
SessionOptions = phasor_onnx.SessionOptions
