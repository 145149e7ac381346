"""ONNX Runtime's names for where a model runs."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

from phasor_onnx import _native
from phasor_onnx._errors import InvalidArgument

CPU, OPENCL = "CPUExecutionProvider", "OpenCLExecutionProvider"
_SETTINGS = {CPU: {"arena_extend_strategy", "device_id", "use_arena"}, OPENCL: {"device_id"}}

Provider: TypeAlias = str | tuple[str, Mapping[str, Any]]


def get_available_providers() -> list[str]:
    """The CPU comes first, so that passing this list on keeps the default."""
    return [CPU, OPENCL] if _native.has_opencl_device() else [CPU]


def get_device() -> str:
    return "CPU"


def choose(
    providers: Sequence[Provider] | None, settings: Sequence[Mapping[str, Any]] | None
) -> str:
    """The library's name for the first of ours in the list, or else for the CPU."""
    listed = [providers] if isinstance(providers, str) else providers or []
    if settings and listed and len(settings) != len(listed):
        raise InvalidArgument(f"{len(listed)} providers have {len(settings)} provider_options")
    for index, provider in enumerate(listed):
        name, given = (
            (provider, settings[index] if settings else {})
            if isinstance(provider, str)
            else provider
        )
        if name not in _SETTINGS:
            warnings.warn(f"Phasor has no {name}, and passes over it", stacklevel=3)
            continue
        for key in sorted(given.keys() - _SETTINGS[name]):
            warnings.warn(f"Phasor's {name} has no option {key!r}", stacklevel=3)
        if name == OPENCL:
            return f"opencl:{given['device_id']}" if "device_id" in given else "opencl"
        break
    return "cpu"


def described(provider: str) -> dict[str, dict[str, str]]:
    """The providers in use under one of the library's names, each with its options."""
    kind, _, device = provider.partition(":")
    return ({} if kind == "cpu" else {OPENCL: {"device_id": device} if device else {}}) | {CPU: {}}
