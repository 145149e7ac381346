"""Settings, under ONNX Runtime's names where it has them."""

import os
import threading
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NoReturn

from phasor_onnx import _native
from phasor_onnx._errors import Cancelled, InvalidArgument, Unsupported

_NO_OPTIMIZE, _KEEP_DENORMALS, _NO_OPENBLAS = 1, 2, 4
ALL_CORES = -1
_ERRORS_ONLY = 3
_default_severity, _default_seed = 2, 0

EXTERNAL_DATA_FOLDER = "session.model_external_initializers_file_folder_path"
# Entries that tune parts of ONNX Runtime that Phasor lacks, or ask for what it does anyway.
_TUNING_ENTRIES = {
    "disable_synchronize_execution_providers",
    "memory.enable_memory_arena_shrinkage",
    "optimization.disable_specified_optimizers",
    "session.disable_prepacking",
    "session.dynamic_block_base",
    "session.force_spinning_stop",
    "session.inter_op.allow_spinning",
    "session.intra_op.allow_spinning",
    "session.load_model_format",
    "session.set_denormal_as_zero",
    "session.use_device_allocator_for_initializers",
    "session.use_env_allocators",
    "session.x64quantprecision",
}


def _add_entry(entries: dict[str, str], key: str, value: str) -> None:
    if key not in _TUNING_ENTRIES and key != EXTERNAL_DATA_FOLDER:
        warnings.warn(f"Phasor does not know the entry {key!r}, so it has no effect", stacklevel=3)
    entries[key] = value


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


class ExecutionOrder(IntEnum):
    DEFAULT = 0
    PRIORITY_BASED = 1
    MEMORY_EFFICIENT = 2


@dataclass(slots=True)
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
    execution_order: ExecutionOrder = ExecutionOrder.DEFAULT
    logid: str = ""
    use_deterministic_compute: bool = False
    use_per_session_threads: bool = True

    optimized_model_filepath: str | os.PathLike[str] = ""  # gets a copy of the model
    enable_profiling: bool = False  # gives a warning
    profile_file_prefix: str = "onnxruntime_profile_"

    _entries: dict[str, str] = field(default_factory=dict, init=False, repr=False)
    _fixed_dims: dict[str, int] = field(default_factory=dict, init=False, repr=False)

    def add_session_config_entry(self, key: str, value: str) -> None:
        _add_entry(self._entries, key, value)

    def get_session_config_entry(self, key: str) -> str:
        return self._entries[key]

    def add_free_dimension_override_by_name(self, name: str, extent: int) -> None:
        """The session's inputs and outputs then show this extent for that dimension."""
        self._fixed_dims[name] = extent

    def register_custom_ops_library(self, path: str) -> NoReturn:
        raise Unsupported(f"Phasor does not load libraries of custom operators, such as {path}")


def check(options: SessionOptions) -> None:
    for name in ("max_memory", "intra_op_num_threads"):
        if (value := getattr(options, name)) < 0:
            raise InvalidArgument(f"{name} is {value}, but must not be negative")
    if options.enable_profiling:
        warnings.warn("Phasor writes no profile; use `onnx-runner bench --profile`", stacklevel=3)


def seed_of(options: SessionOptions) -> int:
    return options.seed or _default_seed


def set_seed(seed: int) -> None:
    """For later sessions whose options give no `seed`."""
    global _default_seed
    _default_seed = seed % (2**64 - 1) + 1  # since 0 asks for a fresh one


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

    __slots__ = (
        "_entries",
        "_running",
        "_terminate",
        "log_severity_level",
        "log_verbosity_level",
        "logid",
        "only_execute_path_to_fetches",
        "timeout",
    )

    def __init__(self, timeout: float = 0) -> None:
        self.timeout = timeout
        # A run logs nothing, and computes every output.
        self.log_severity_level, self.log_verbosity_level, self.logid = -1, 0, ""
        self.only_execute_path_to_fetches = False
        self._entries: dict[str, str] = {}
        self._terminate = False
        self._running: dict[_native.Session, int] = {}  # to their threads

    def add_run_config_entry(self, key: str, value: str) -> None:
        _add_entry(self._entries, key, value)

    def get_run_config_entry(self, key: str) -> str:
        return self._entries[key]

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
