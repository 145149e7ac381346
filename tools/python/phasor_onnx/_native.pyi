from collections.abc import Mapping
from typing import Any, TypeAlias

from numpy.typing import ArrayLike, NDArray

# The name, the element type, whether it is a sequence, and the shape.
_Port: TypeAlias = tuple[str, str, bool, list[int | str | None]]

version: str

def has_opencl_device() -> bool: ...

class Model:
    inputs: list[_Port]
    optional_inputs: list[_Port]
    outputs: list[_Port]
    def __init__(
        self,
        source: bytes,
        is_path: bool,
        folder: bytes,
        flags: int,
        threads: int,
        isa: str | None,
        seed: int,
        max_memory: int,
        extra_outputs: tuple[str, ...],
        provider: str,
    ) -> None: ...
    def inspect(self) -> tuple[str, list[tuple[str, str]], list[str]]: ...

class Session:
    def __init__(self, model: Model, /) -> None: ...
    def run(
        self, outputs: tuple[str, ...], feeds: Mapping[str, ArrayLike], timeout: float, /
    ) -> list[Any]: ...
    def bind(self, feeds: Mapping[str, ArrayLike], /) -> None: ...
    def cancel(self) -> None: ...
    def memory(self) -> int: ...

class Stream:
    def __init__(
        self,
        session: Session,
        channels: int,
        chunk: int,
        context: int,
        delay: int,
        stft: tuple[int, int, str | None],
        state: tuple[str, ...],
        outputs: tuple[str, ...],
        join: bool,
    ) -> None: ...
    def push(self, frames: ArrayLike, /) -> list[NDArray[Any]]: ...
    def flush(self) -> list[NDArray[Any]]: ...
    def reset(self) -> None: ...
    def save(self) -> bytes: ...
    def restore(self, state: bytes, /) -> None: ...
    def inspect(self) -> tuple[int, int, list[tuple[str, str]]]: ...
