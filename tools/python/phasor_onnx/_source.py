"""Where a model came from, in a form that can go to another machine."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from phasor_onnx._errors import FileError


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
