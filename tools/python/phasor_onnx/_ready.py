"""The ready models, which come with the package."""

import os
from pathlib import Path


def ready_models() -> dict[str, Path]:
    """The file of each, by the name that InferenceSession takes too."""
    return {path.stem: path for path in sorted(Path(__file__).with_name("models").glob("*.onnx"))}


def find_model(name: str | os.PathLike[str]) -> str | os.PathLike[str]:
    """A file of that name comes first."""
    if not isinstance(name, str) or os.path.isfile(name):
        return name
    return ready_models().get(name, name)
