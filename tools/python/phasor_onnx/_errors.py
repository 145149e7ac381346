"""An exception for each of the library's status codes."""

from typing import NoReturn


class Error(Exception):
    """Any failure that the library reports."""


class InvalidArgument(Error, ValueError):
    """A bad call, or input that the model cannot take."""


class InvalidModel(Error, ValueError):
    """A file that is no valid ONNX model."""


class Unsupported(Error, NotImplementedError):
    """A valid model or option that this build cannot run."""


class FileError(Error, OSError):
    """A file that cannot be read."""


class OutOfMemory(Error, MemoryError):
    """An allocation that failed."""


class LimitExceeded(Error):
    """A model or run past `max_memory` or another stated limit."""


class Cancelled(Error):
    """A run that was terminated, or passed its timeout."""


class DeviceError(Error):
    """An OpenCL device that is missing, or that failed."""


def raise_status(code: int, message: str) -> NoReturn:
    kinds = [
        InvalidArgument,
        InvalidModel,
        Unsupported,
        FileError,
        OutOfMemory,
        LimitExceeded,
        Cancelled,
        DeviceError,
    ]
    raise dict(enumerate(kinds, 1)).get(code, Error)(message)
