"""libonnxruntime.so as a binding meets it."""

import ctypes
import os
import re
import subprocess

import pytest

from support import paths

LIBRARY = paths.BUILD / ".libs" / "libonnxruntime.so"
SLOTS = re.findall(
    r"^(CALL|PLAIN|TUNING|PROVIDER|ABSENT|EMPTY|TABLE)\((\w+)",
    (paths.ROOT / "src" / "onnxruntime" / "slots.def").read_text(),
    re.M,
)
POINTERS = ctypes.POINTER(ctypes.c_void_p)
ORT_FAIL, ORT_INVALID_ARGUMENT, ORT_NOT_IMPLEMENTED = 1, 2, 9


def call(address, result, *arguments):
    return ctypes.CFUNCTYPE(result, *[ctypes.c_void_p] * len(arguments))(address)(*arguments)


def table(version=29):
    entry = ctypes.CDLL(LIBRARY).OrtGetApiBase
    entry.restype = POINTERS
    return call(entry()[0], POINTERS, version)


def failure_of(address):
    """With every argument NULL."""
    api, status = table(), call(address, ctypes.c_void_p, *[None] * 10)
    found = call(api[1], ctypes.c_int, status), call(api[2], ctypes.c_char_p, status).decode()
    call(api[93], None, status)
    return found


def test_each_version_to_29_has_425_slots_and_none_is_null():
    assert len(SLOTS) == 425
    assert all(all(table(version)[:425]) for version in range(1, 30))
    assert not table(30)


def test_what_is_not_offered_says_its_name():
    for address, (kind, name) in zip(table()[:425], SLOTS, strict=True):
        if kind in ("ABSENT", "PROVIDER"):
            code, message = failure_of(address)
            assert code == (ORT_FAIL if kind == "PROVIDER" else ORT_NOT_IMPLEMENTED)
            assert name in message
        elif kind == "TABLE":
            assert failure_of(call(address, POINTERS)[100])[0] == ORT_NOT_IMPLEMENTED


def test_null_arguments_give_a_status_or_are_passed_over():
    for address, (kind, name) in zip(table()[:425], SLOTS, strict=True):
        if kind == "PLAIN":
            call(address, None, *[None] * 4)
        elif kind in ("CALL", "TUNING") and name not in (
            "CreateStatus",
            "ReleaseAvailableProviders",
        ):
            assert failure_of(address)[0] == ORT_INVALID_ARGUMENT, name


@pytest.mark.skipif("PHASOR_SANITIZED" in os.environ, reason="sanitizers add their own")
def test_it_exports_the_entry_points_alone_with_no_versions():
    assert subprocess.check_output(["nm", "-Dj", "--defined-only", LIBRARY], text=True).split() == [
        "OrtGetApiBase",
        "OrtSessionOptionsAppendExecutionProvider_CPU",
    ]
    assert "[libonnxruntime.so.1]" in subprocess.check_output(["readelf", "-d", LIBRARY], text=True)


def test_the_layer_includes_only_public_headers_and_the_systems():
    text = "".join(path.read_text() for path in paths.ROOT.glob("src/onnxruntime/*.[ch]"))
    assert set(re.findall(r'#include "(?!onnxruntime/)(.*)"', text)) == {"base/system.h"}
