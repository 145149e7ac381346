"""Builds the library from the source tree around this folder, and links it into the extension
and into libonnxruntime.so. The ready models go into the package too.

PHASOR_PREBUILT names a finished build to take it from, and PHASOR_CONFIGURE adds options.
"""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import LinkError

ROOT = Path(__file__).resolve().parents[2]
SOURCES = ["src", "ops", "proto", "models", "tests", "tools", "docs"]
PACKAGES = "autoconf automake libtool make gcc pkg-config libprotobuf-c-dev libxxhash-dev"
PACKAGES += " protobuf-c-compiler"
CORE = "src/.libs/libcore.a"
LAYER = "src/onnxruntime/.libs/liblayer.a"
LIBRARIES = ["src/libcore.la", "src/onnxruntime/liblayer.la"]


def build_library(folder: Path) -> None:
    """In a copy of the source, which may be read-only or configured in place."""
    if not all(map(shutil.which, ["autoreconf", "libtoolize", "make", "pkg-config", "protoc-c"])):
        raise SystemExit(f"building Phasor needs these packages: {PACKAGES}")
    products = shutil.ignore_patterns(".deps", ".libs", "build", "*.l[ao]", "*.o", "*.pb-c.*")
    shutil.rmtree(folder, ignore_errors=True)
    for name in SOURCES:
        shutil.copytree(ROOT / name, folder / name, ignore=products)
    for name in ("configure.ac", "Makefile.am"):
        shutil.copy(ROOT / name, folder)
    options = shlex.split(os.environ.get("PHASOR_CONFIGURE", ""))
    for command in (
        ["autoreconf", "-i"],
        ["./configure", "--disable-runner", "--disable-static", "CFLAGS=-O2", *options],
        ["make", "built-sources"],
        ["make", f"-j{len(os.sched_getaffinity(0))}", *LIBRARIES, "ready-models"],
    ):
        subprocess.run(command, cwd=folder, check=True)


class BuildWithLibrary(build_ext):
    def build_extension(self, extension: Extension) -> None:
        prebuilt = os.environ.get("PHASOR_PREBUILT")
        folder = Path(prebuilt or Path(self.build_temp) / "phasor").resolve()
        if not prebuilt:
            build_library(folder)
        self.force = self.compiler.force = True
        extension.extra_objects = [str(folder / CORE)]
        search = subprocess.check_output(
            ["pkg-config", "--libs-only-L", "libprotobuf-c"], text=True
        )
        extension.extra_link_args = [*search.split(), "-Wl,--exclude-libs,ALL"]
        # With protobuf-c inside, the wheel needs only libc. Not every system's archive links.
        try:
            extension.libraries = [":libprotobuf-c.a", "m", "dl"]
            super().build_extension(extension)
        except LinkError:
            extension.libraries = ["protobuf-c", "m", "dl"]
            super().build_extension(extension)
        package = Path(self.get_ext_fullpath(extension.name)).parent
        (package / "models").mkdir(exist_ok=True)
        for model in (folder / "models").glob("*.onnx"):
            shutil.copy(model, package / "models")
        self.compiler.link_shared_object(
            [],
            str(package / "_stand_in" / "libonnxruntime.so"),
            libraries=[*extension.libraries, "pthread"],
            extra_preargs=[
                *search.split(),
                "-Wl,-soname,libonnxruntime.so.1,--exclude-libs,libcore.a:libprotobuf-c.a",
                f"-Wl,--whole-archive,{folder / LAYER},--no-whole-archive,{folder / CORE}",
            ],
        )


setup(
    version=re.findall(r"AC_INIT\(\[Phasor\], \[(.*?)\]", (ROOT / "configure.ac").read_text())[0],
    ext_modules=[
        Extension(
            "phasor_onnx._native",
            sorted(str(path) for path in Path("native").glob("*.c")),
            include_dirs=[str(ROOT / "src" / "include"), np.get_include()],
            extra_compile_args=["-std=c11", "-fvisibility=hidden", "-g0"],
            py_limited_api=True,
        )
    ],
    cmdclass={"build_ext": BuildWithLibrary},
    options={"bdist_wheel": {"py_limited_api": "cp310"}},
)
