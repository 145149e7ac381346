"""What the shared library shows to, and needs from, the program that loads it."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from support import paths

LIBRARY = paths.BUILD / ".libs" / "libphasor.so"
# A line leaves this list only with a new soname.
PROMISED = Path(__file__).with_name("exported-symbols.txt").read_text().split()

pytestmark = pytest.mark.skipif("PHASOR_SANITIZED" in os.environ, reason="sanitizers add their own")


def printed(*command):
    return subprocess.check_output([*command, LIBRARY], text=True)


def test_the_exports_are_the_promised_list():
    assert sorted(printed("nm", "-D", "--defined-only", "-j").split()) == PROMISED


def test_the_headers_declare_that_list():
    headers = "".join(path.read_text() for path in paths.ROOT.glob("src/include/phasor/*.h"))
    assert sorted(re.findall(r"^PHASOR_API [^(;]*?\b(phasor_\w+)\(", headers, re.M)) == PROMISED


def test_the_soname_is_versioned_and_little_else_is_loaded():
    dynamic = printed("readelf", "-d")
    assert re.findall(r"SONAME.*\[(.*)\]", dynamic) == ["libphasor.so.0"]
    needed = set(re.findall(r"NEEDED.*\[lib(.*?)\.so", dynamic))
    assert needed <= {"c", "dl", "m", "protobuf-c", "pthread"}


def test_it_is_under_five_megabytes_when_stripped(tmp_path):
    printed("strip", "-o", tmp_path / "stripped")
    assert (tmp_path / "stripped").stat().st_size < 5e6
