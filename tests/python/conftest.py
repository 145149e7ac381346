"""Installs phasor_onnx around the library that is already built."""

import importlib
import os
import re
import subprocess
import sys

import pytest

from support import paths


@pytest.fixture(scope="session")
def package(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    (folder / "setup.cfg").write_text(
        f"[build]\nbuild_base = {folder / 'build'}\n[egg_info]\negg_base = {folder}\n"
    )
    # The library's own compiler and flags, which may name a sanitizer.
    settings = dict(
        re.findall(r"^(CC|CFLAGS) = (.*)", (paths.BUILD / "Makefile").read_text(), re.M)
    )
    settings["CFLAGS"] += " -Wall -Wextra -Werror"
    settings |= {
        "PHASOR_PREBUILT": str(paths.BUILD),
        "DIST_EXTRA_CONFIG": str(folder / "setup.cfg"),
    }
    environment = {key: value for key, value in os.environ.items() if key != "LD_PRELOAD"}
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--target", folder / "site"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", *options, paths.ROOT / "tools" / "python"],
        env=environment | settings,
        check=True,
    )
    sys.path.insert(0, str(folder / "site"))
    return importlib.import_module("phasor_onnx")
