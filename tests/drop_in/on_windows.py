"""The DLLs, under Wine. PHASOR_WINDOWS names their build."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from cross.check_cases import save_with_weights

from support import paths

DLLS = Path(os.environ["PHASOR_WINDOWS"]) / ".libs"
HOST = "x86_64-w64-mingw32"


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("client")
    dll = shutil.copy(DLLS / "onnxruntime.dll", folder)
    source = Path(__file__).with_name("windows_client.c")
    flags = ["-municode", "-D_stdcall=", "-isystem", os.environ["PHASOR_ORT_HEADERS"]]
    subprocess.run([f"{HOST}-gcc-win32", *flags, source, dll], cwd=folder, check=True)
    return lambda path: subprocess.run(
        ["wine", folder / "a.exe", "Z:" + str(path).replace("/", "\\")],
        capture_output=True,
        text=True,
        env=os.environ | {"LC_ALL": "C.UTF-8"},
    )


def test_a_client_loads_a_model_by_a_wide_path(client, tmp_path):
    assert client(save_with_weights(tmp_path / "звук 🎤", "重み.bin")).stdout == "2 6 12\n"


def test_a_missing_model_is_named(client, tmp_path):
    done = client(tmp_path / "ü.onnx")
    assert done.returncode == 3  # ORT_NO_SUCHFILE
    assert "ü.onnx" in done.stdout


def headers(name):
    return subprocess.check_output([f"{HOST}-objdump", "-p", DLLS / name], text=True)


@pytest.mark.parametrize("name", ["onnxruntime.dll", "libphasor-0.dll"])
def test_a_dll_needs_only_windows(name):
    assert set(re.findall(r"DLL Name: (\S+)", headers(name))) == {"KERNEL32.dll", "msvcrt.dll"}


def test_the_dll_exports_what_the_shared_library_does():
    listed = (paths.ROOT / "tests/install/exported-symbols.txt").read_text().split()
    assert re.findall(r"^\t\[ *\d+\] (\w+)$", headers("libphasor-0.dll"), re.MULTILINE) == listed
