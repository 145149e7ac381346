from collections.abc import Mapping
from typing import Any, TypeAlias

from numpy.typing import ArrayLike, NDArray

# The name, the element type, whether it is a sequence, the shape, and the columns' labels.
_Port: TypeAlias = tuple[str, str, bool, list[int | str | None], list[int]]
# The name, the channels, and the two terms of the rate.
_Input: TypeAlias = tuple[str, int, int, int]
# The name, the two terms of the rate, the look-ahead and the state's size.
_Output: TypeAlias = tuple[str, int, int, int, int]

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
        disabled_rewrites: str,
    ) -> None: ...
    # The metadata, the warnings, the producer, and the later fields of ModelMetadata.
    def inspect(
        self,
    ) -> tuple[list[tuple[str, str]], list[str], str, tuple[str, str, str, str, int]]: ...

class Session:
    def __init__(self, model: Model, /) -> None: ...
    def run(
        self, outputs: tuple[str, ...], feeds: Mapping[str, ArrayLike], timeout: float, /
    ) -> list[Any]: ...
    def bind(self, feeds: Mapping[str, ArrayLike], /) -> None: ...
    def unbind(self) -> None: ...
    def run_piece(self, outputs: tuple[str, ...], timeout: float, /) -> tuple[list[Any], bool]: ...
    def piece_axis(self, name: str, /) -> int: ...
    def cancel(self) -> None: ...
    def withdraw_cancel(self) -> None: ...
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
        separate: bool,
    ) -> None: ...
    def push(self, index: int, frames: ArrayLike, /) -> None: ...
    def pull(self) -> list[NDArray[Any]]: ...
    def flush(self) -> list[NDArray[Any]]: ...
    def reset(self) -> None: ...
    def save(self) -> bytes: ...
    def restore(self, state: bytes, /) -> None: ...
    def inspect(
        self,
    ) -> tuple[int, int, bool, list[tuple[str, str]], list[_Input], list[_Output]]: ...
