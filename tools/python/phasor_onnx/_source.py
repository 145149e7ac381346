"""Where a model came from, in a form that can go to another machine."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from phasor_onnx._errors import Error, FileError, Unsupported


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


@dataclass(frozen=True)
class ModelBytes:
    content: bytes
    folder: bytes = b""  # of its external data


class ModelFile:
    """Pickles as the file's bytes, which are read only then."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self._loaded = _stamp(self.path)

    def __reduce__(self) -> tuple[Any, ...]:
        content = self.path.read_bytes() if _stamp(self.path) else None
        if content is None or _stamp(self.path) != self._loaded:
            raise FileError(
                f"{self.path} has changed or gone since it was loaded; "
                "to pickle a session without its file, make it from bytes"
            )
        return ModelBytes, (content, os.fsencode(self.path.parent))


def write_copy(source: ModelBytes | ModelFile, path: Path, load: Callable[[str], object]) -> None:
    """Phasor optimises as it plans, so the model as it is serves as its optimised form."""
    if path.suffix == ".ort":
        raise Unsupported(f"{path}: Phasor cannot write an optimized model in the .ort format")
    content = source.content if isinstance(source, ModelBytes) else source.path.read_bytes()
    with NamedTemporaryFile(dir=path.parent) as trial:
        Path(trial.name).write_bytes(content)
        try:
            load(trial.name)
        except Error as error:
            raise Unsupported(
                f"{path}: an optimized model must lie beside the model's external data"
            ) from error
    if not (isinstance(source, ModelFile) and path.exists() and path.samefile(source.path)):
        path.write_bytes(content)
