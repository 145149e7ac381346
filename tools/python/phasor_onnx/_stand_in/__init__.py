"""A folder with an `onnxruntime` package and library of ours, and the switch to them."""

import ctypes
import os
import sys
import warnings
from pathlib import Path

FOLDER = Path(__file__).absolute().parent
LIBRARY = FOLDER / "libonnxruntime.so"


def _hand_down(variable: str, path: Path, *, comes_first: bool) -> None:
    others = [
        each for each in os.environ.get(variable, "").split(":") if each not in ("", str(path))
    ]
    os.environ[variable] = ":".join([str(path), *others] if comes_first else [*others, str(path)])


def replace_onnxruntime() -> None:
    """From now on ONNX Runtime is Phasor, for `import onnxruntime`, for native code that is loaded
    later, and for child processes. Call it before importing what uses ONNX Runtime."""
    present = sys.modules.get("onnxruntime")
    if not hasattr(present, "phasor_version"):
        if present is not None:
            warnings.warn("what has imported onnxruntime already keeps the real one", stacklevel=2)
        for name in [name for name in sys.modules if name.partition(".")[0] == "onnxruntime"]:
            del sys.modules[name]
    sys.path[:] = [str(FOLDER), *(path for path in sys.path if path != str(FOLDER))]
    # Global symbols are found before those of the copy that a native package brings along.
    ctypes.CDLL(str(LIBRARY), ctypes.RTLD_GLOBAL)
    _hand_down("PYTHONPATH", FOLDER, comes_first=True)
    # LD_PRELOAD cannot hold a path with a space, but its bare names are looked up.
    _hand_down("LD_LIBRARY_PATH", FOLDER, comes_first=True)
    _hand_down(
        "LD_PRELOAD", Path(LIBRARY.name) if " " in str(FOLDER) else LIBRARY, comes_first=False
    )
