"""Phasor, an ONNX runtime for signal models, with ONNX Runtime's interface.

import phasor_onnx as ort

outputs = ort.InferenceSession("model.onnx").run(None, {"audio": samples})
"""

from phasor_onnx._errors import (
    Cancelled,
    DeviceError,
    Error,
    FileError,
    InvalidArgument,
    InvalidModel,
    LimitExceeded,
    OutOfMemory,
    Unsupported,
)
from phasor_onnx._native import version as __version__
from phasor_onnx._options import (
    ExecutionMode,
    ExecutionOrder,
    GraphOptimizationLevel,
    RunOptions,
    SessionOptions,
    set_default_logger_severity,
    set_seed,
)
from phasor_onnx._providers import get_available_providers, get_device
from phasor_onnx._ready import ready_models
from phasor_onnx._session import InferenceSession, ModelMetadata, NodeArg, Piece
from phasor_onnx._stand_in import replace_onnxruntime
from phasor_onnx._stream import Stream, StreamInput, StreamOutput
from phasor_onnx._values import IOBinding, OrtValue

__all__ = [
    "Cancelled",
    "DeviceError",
    "Error",
    "ExecutionMode",
    "ExecutionOrder",
    "FileError",
    "GraphOptimizationLevel",
    "IOBinding",
    "InferenceSession",
    "InvalidArgument",
    "InvalidModel",
    "LimitExceeded",
    "ModelMetadata",
    "NodeArg",
    "OrtValue",
    "OutOfMemory",
    "Piece",
    "RunOptions",
    "SessionOptions",
    "Stream",
    "StreamInput",
    "StreamOutput",
    "Unsupported",
    "__version__",
    "get_available_providers",
    "get_device",
    "ready_models",
    "replace_onnxruntime",
    "set_default_logger_severity",
    "set_seed",
]
