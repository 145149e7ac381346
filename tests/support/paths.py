"""Where the tests find the source, the build and the corpus."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PHASOR_BUILD", ROOT / "build" / "default")).resolve()
CORPUS = Path(os.environ.get("PHASOR_CORPUS", ROOT.parent / "shared")).resolve()
RUNNER = BUILD / "onnx-runner"
