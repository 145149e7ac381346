import subprocess

import pytest

from support import paths


@pytest.fixture
def device(monkeypatch):
    listing = subprocess.run([paths.RUNNER, "devices"], capture_output=True, text=True, check=False)
    if "opencl:0" not in listing.stdout:
        pytest.skip(listing.stderr.strip())
    # PoCL has a cache of its own, and compiles once more to fill ours.
    monkeypatch.setenv("PHASOR_CACHE_DIR", "")
