"""Phasor under ONNX Runtime's name."""

from phasor_onnx import (
    ExecutionMode,
    ExecutionOrder,
    GraphOptimizationLevel,
    InferenceSession,
    IOBinding,
    ModelMetadata,
    NodeArg,
    OrtValue,
    RunOptions,
    SessionOptions,
    get_device,
    set_default_logger_severity,
    set_seed,
)
from phasor_onnx import __version__ as phasor_version

from . import capi

__all__ = [
    "ExecutionMode",
    "ExecutionOrder",
    "GraphOptimizationLevel",
    "IOBinding",
    "InferenceSession",
    "ModelMetadata",
    "NodeArg",
    "OrtValue",
    "RunOptions",
    "SessionOptions",
    "capi",
    "disable_telemetry_events",
    "get_all_providers",
    "get_available_providers",
    "get_build_info",
    "get_device",
    "get_version_string",
    "preload_dlls",
    "set_default_logger_severity",
    "set_default_logger_verbosity",
    "set_seed",
]

# The release whose interface this is, since programs compare it with what they need.
__version__ = "1.29.0"


def get_version_string() -> str:
    return __version__


def get_build_info() -> str:
    return f"ORT Build Info: Phasor {phasor_version}"


def get_available_providers() -> list[str]:
    """Without OpenCL, which a program that takes any accelerator would choose unknowingly."""
    return ["CPUExecutionProvider"]


get_all_providers = get_available_providers


def disable_telemetry_events() -> None:
    """Phasor sends none."""


def set_default_logger_verbosity(level: int) -> None:
    """Phasor has no verbose log."""


def preload_dlls(
    cuda: bool = True, cudnn: bool = True, msvc: bool = True, directory: str | None = None
) -> None:
    """As in a build for the CPU alone, there is nothing to load."""
