"""ONNX Runtime's values and I/O binding, on NumPy's arrays."""

import ctypes
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from phasor_onnx._errors import InvalidArgument, Unsupported

# By ONNX's numbers.
_TYPES = dict(enumerate(["float32", "uint8", "int8", "uint16", "int16", "int32", "int64"], 1))
_TYPES |= {9: "bool", 10: "float16", 11: "float64", 12: "uint32", 13: "uint64", 16: "bfloat16"}
MAPS = "seq(map(int64,tensor(float)))"


def tensor_type(element: str) -> str:
    return f"tensor({ {'float32': 'float', 'float64': 'double'}.get(element, element) })"


def _dtype(element: int | DTypeLike) -> np.dtype[Any]:
    if isinstance(element, int) and element not in _TYPES:
        raise Unsupported(f"Phasor has no values of ONNX's element type {element}")
    return np.dtype(_TYPES[element] if isinstance(element, int) else element)


def _require_cpu(device_type: str) -> None:
    if device_type.lower() != "cpu":
        raise Unsupported(f"values lie in the CPU's memory, and cannot be on {device_type!r}")


def _array_at(address: int, element: int | DTypeLike, shape: Sequence[int]) -> NDArray[Any]:
    dtype = _dtype(element)
    size = math.prod(shape) * dtype.itemsize
    if size and not address:
        raise InvalidArgument("the buffer's address is 0")
    return np.ndarray(tuple(shape), dtype, memoryview((ctypes.c_char * size).from_address(address)))


class OrtValue:
    """A tensor, which shares its array's memory, or a sequence that a run gave."""

    def __init__(self, content: NDArray[Any] | list[Any]) -> None:
        self._content = content

    @classmethod
    def ortvalue_from_numpy(
        cls, array: NDArray[Any], /, device_type: str = "cpu", device_id: int = 0
    ) -> "OrtValue":
        _require_cpu(device_type)
        return cls(np.asarray(array, order="C"))

    @classmethod
    def ortvalue_from_shape_and_type(
        cls,
        shape: Sequence[int],
        element_type: int | DTypeLike,
        device_type: str = "cpu",
        device_id: int = 0,
    ) -> "OrtValue":
        return cls.ortvalue_from_numpy(np.zeros(shape, _dtype(element_type)), device_type)

    def numpy(self) -> NDArray[Any]:
        if isinstance(self._content, list):
            raise InvalidArgument("the value is a sequence, not a tensor")
        return self._content

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.numpy(), dtype) if copy else np.asarray(self.numpy(), dtype)

    def update_inplace(self, array: "NDArray[Any] | OrtValue") -> None:
        new, held = np.asarray(array), self.numpy()
        if (new.dtype, new.size) != (held.dtype, held.size):
            raise InvalidArgument(f"{_layout(new)} cannot replace {_layout(held)}")
        held[...] = new.reshape(held.shape)

    def shape(self) -> list[int]:
        return list(self.numpy().shape)

    def data_ptr(self) -> int:
        return self.numpy().ctypes.data

    def tensor_size_in_bytes(self) -> int:
        return self.numpy().nbytes

    def element_type(self) -> int:
        return {name: number for number, name in _TYPES.items()}[self.numpy().dtype.name]

    def data_type(self) -> str:
        if not isinstance(self._content, list):
            return tensor_type(self._content.dtype.name)
        first = self._content[0] if self._content else np.float32()
        return MAPS if isinstance(first, dict) else f"seq({tensor_type(first.dtype.name)})"

    def device_name(self) -> str:
        return "cpu"

    def has_value(self) -> bool:
        return True

    def is_tensor(self) -> bool:
        return not isinstance(self._content, list)

    def is_tensor_sequence(self) -> bool:
        return self.data_type().startswith("seq(tensor")

    def is_sparse_tensor(self) -> bool:
        return False


def _layout(array: NDArray[Any]) -> str:
    return f"{array.dtype}{list(array.shape)}"


class IOBinding:
    """The arguments of `run_with_iobinding`. An input is read anew by each run."""

    def __init__(self, session: object) -> None:
        self._inputs: dict[str, Any] = {}
        self._outputs: dict[str, OrtValue | None] = {}  # None for one that each run makes
        self._results: dict[str, OrtValue] = {}

    def bind_cpu_input(self, name: str, arr_on_cpu: NDArray[Any]) -> None:
        self._inputs[name] = arr_on_cpu

    def bind_ortvalue_input(self, name: str, ortvalue: OrtValue) -> None:
        self._inputs[name] = ortvalue._content

    def bind_input(
        self,
        name: str,
        device_type: str,
        device_id: int,
        element_type: int | DTypeLike,
        shape: Sequence[int],
        buffer_ptr: int,
    ) -> None:
        _require_cpu(device_type)
        self._inputs[name] = _array_at(buffer_ptr, element_type, shape)

    def bind_ortvalue_output(self, name: str, ortvalue: OrtValue) -> None:
        self._outputs[name] = self._results[name] = ortvalue

    def bind_output(
        self,
        name: str,
        device_type: str = "cpu",
        device_id: int = 0,
        element_type: int | DTypeLike | None = None,
        shape: Sequence[int] | None = None,
        buffer_ptr: int | None = None,
    ) -> None:
        _require_cpu(device_type)
        if buffer_ptr is None:
            self._outputs[name] = None
        elif element_type is None or shape is None:
            raise InvalidArgument("an output with a buffer_ptr needs an element_type and a shape")
        else:
            self.bind_ortvalue_output(name, OrtValue(_array_at(buffer_ptr, element_type, shape)))

    def _receive(self, values: list[Any]) -> None:
        for (name, given), value in zip(self._outputs.items(), values, strict=True):
            if given is None:
                self._results[name] = OrtValue(value)
                continue
            made, room = OrtValue(value).numpy(), given.numpy()
            if (made.dtype, made.shape) != (room.dtype, room.shape):
                raise InvalidArgument(
                    f"output '{name}' is {_layout(made)}, but is bound to {_layout(room)}"
                )
            room[...] = made

    def get_outputs(self) -> list[OrtValue]:
        if waiting := self._outputs.keys() - self._results.keys():
            raise InvalidArgument(f"output '{min(waiting)}' has no value until a run succeeds")
        return [self._results[name] for name in self._outputs]

    def copy_outputs_to_cpu(self) -> list[Any]:
        return [value._content.copy() for value in self.get_outputs()]

    def clear_binding_inputs(self) -> None:
        self._inputs.clear()

    def clear_binding_outputs(self) -> None:
        self._outputs.clear()
        self._results.clear()

    def synchronize_inputs(self) -> None:
        """There is no device to wait for."""

    def synchronize_outputs(self) -> None:
        """There is no device to wait for."""
