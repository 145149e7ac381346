"""Settings, under ONNX Runtime's names where it has them."""

import threading
import time
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, TypeAlias

from phasor_onnx import _native
from phasor_onnx._errors import Cancelled, Unsupported

CPU, OPENCL = "CPUExecutionProvider", "OpenCLExecutionProvider"
_NO_OPTIMIZE, _KEEP_DENORMALS, _NO_OPENBLAS = 1, 2, 4
ALL_CORES = -1
_ERRORS_ONLY = 3
_default_severity = 2

Provider: TypeAlias = str | tuple[str, Mapping[str, Any]]


class GraphOptimizationLevel(IntEnum):
    """Every level but the first turns on all rewrites."""

    ORT_DISABLE_ALL = 0
    ORT_ENABLE_BASIC = 1
    ORT_ENABLE_EXTENDED = 2
    ORT_ENABLE_LAYOUT = 3
    ORT_ENABLE_ALL = 99


class ExecutionMode(IntEnum):
    ORT_SEQUENTIAL = 0
    ORT_PARALLEL = 1


@dataclass
class SessionOptions:
    intra_op_num_threads: int = 0  # 0 is every core for runs, and one thread for streams
    graph_optimization_level: GraphOptimizationLevel = GraphOptimizationLevel.ORT_ENABLE_ALL
    log_severity_level: int = -1  # from 3 on, a model's warnings are not shown

    # Phasor's own, as in <phasor/phasor.h>.
    isa: str | None = None
    seed: int = 0
    max_memory: int = 0
    keep_denormals: bool = False
    use_openblas: bool = True
    extra_outputs: Sequence[str] = ()
    disabled_rewrites: Sequence[str] = ()

    # These tune ONNX Runtime, and change nothing here.
    inter_op_num_threads: int = 0
    execution_mode: ExecutionMode = ExecutionMode.ORT_SEQUENTIAL
    enable_cpu_mem_arena: bool = True
    enable_mem_pattern: bool = True
    enable_mem_reuse: bool = True
    log_verbosity_level: int = 0
    _entries: dict[str, str] = field(default_factory=dict, init=False, repr=False)

    def add_session_config_entry(self, key: str, value: str) -> None:
        self._entries[key] = value

    def get_session_config_entry(self, key: str) -> str:
        return self._entries[key]


def flags_of(options: SessionOptions) -> int:
    optimizes = options.graph_optimization_level != GraphOptimizationLevel.ORT_DISABLE_ALL
    return (
        (0 if optimizes else _NO_OPTIMIZE)
        | (_KEEP_DENORMALS if options.keep_denormals else 0)
        | (0 if options.use_openblas else _NO_OPENBLAS)
    )


def shows_warnings(options: SessionOptions) -> bool:
    level = options.log_severity_level
    return (level if level >= 0 else _default_severity) < _ERRORS_ONLY


def set_default_logger_severity(level: int) -> None:
    """For sessions whose options give no `log_severity_level`."""
    global _default_severity
    _default_severity = level


# Keeps a late cancel from reaching the next run that borrows the session.
_cancelling = threading.RLock()


class RunOptions:
    """A limit on each run's time in seconds, and a way to stop runs from another thread."""

    def __init__(self, timeout: float = 0) -> None:
        self.timeout = timeout
        self._terminate = False
        self._running: dict[_native.Session, int] = {}  # to their threads

    @property
    def terminate(self) -> bool:
        """While true, runs with these options raise Cancelled. Setting it waits for them."""
        return self._terminate

    @terminate.setter
    def terminate(self, stop: bool) -> None:
        self._terminate = stop
        if stop:
            with _cancelling:
                for session in tuple(self._running):
                    session.cancel()
        # A signal handler must not wait for the thread that it interrupted.
        while self._terminate and set(self._running.values()) - {threading.get_ident()}:
            time.sleep(1e-4)

    @contextmanager
    def _watching(self, session: _native.Session) -> Iterator[None]:
        self._running[session] = threading.get_ident()
        try:
            if self._terminate:
                raise Cancelled("the run was cancelled")
            yield
        finally:
            with _cancelling:
                del self._running[session]
                session.withdraw_cancel()


def get_available_providers() -> list[str]:
    """The CPU comes first, so that passing this list on keeps the default."""
    return [CPU, OPENCL] if _native.has_opencl_device() else [CPU]


def get_device() -> str:
    return "CPU"


def choose_provider(
    providers: Sequence[Provider] | None, settings: Sequence[Mapping[str, Any]] | None
) -> str:
    """The library's name for the first of ours in the list."""
    if not providers:
        return "cpu"
    for index, provider in enumerate([providers] if isinstance(providers, str) else providers):
        name, given = (
            (provider, settings[index] if settings else {})
            if isinstance(provider, str)
            else provider
        )
        if name == CPU:
            return "cpu"
        if name == OPENCL:
            return f"opencl:{given['device_id']}" if "device_id" in given else "opencl"
        warnings.warn(f"Phasor has no {name}", stacklevel=3)
    raise Unsupported(f"none of the providers is Phasor's: they are {CPU} and {OPENCL}")
