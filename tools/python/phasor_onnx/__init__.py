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
    GraphOptimizationLevel,
    RunOptions,
    SessionOptions,
    get_available_providers,
    get_device,
    set_default_logger_severity,
)
from phasor_onnx._session import InferenceSession, ModelMetadata, NodeArg, Piece
from phasor_onnx._stream import Stream, StreamInput, StreamOutput

__all__ = [
    "Cancelled",
    "DeviceError",
    "Error",
    "ExecutionMode",
    "FileError",
    "GraphOptimizationLevel",
    "InferenceSession",
    "InvalidArgument",
    "InvalidModel",
    "LimitExceeded",
    "ModelMetadata",
    "NodeArg",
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
    "set_default_logger_severity",
]
