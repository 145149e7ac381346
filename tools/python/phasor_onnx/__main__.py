"""usage: python -m phasor_onnx SCRIPT [ARGUMENT...]
       python -m phasor_onnx -m MODULE [ARGUMENT...]
       python -m phasor_onnx --library

Runs a script or a module, unchanged, with Phasor in ONNX Runtime's place.
--library prints the path of libonnxruntime.so, for programs that are not Python's.
"""

import importlib.util
import os
import runpy
import sys

from phasor_onnx._stand_in import LIBRARY, replace_onnxruntime


def run_module(name: str, arguments: list[str]) -> None:
    replace_onnxruntime()
    if importlib.util.find_spec(name.partition(".")[0]) is None:
        sys.exit(f"phasor_onnx: there is no module '{name}'")
    sys.argv[1:] = arguments
    runpy.run_module(name, run_name="__main__", alter_sys=True)


def run_script(path: str, arguments: list[str]) -> None:
    if not os.path.exists(path):
        sys.exit(f"phasor_onnx: there is no script '{path}'")
    # Python has put the current folder where it would put the script's.
    if sys.path[0] == os.getcwd():
        sys.path[0] = os.path.dirname(os.path.realpath(path))
    replace_onnxruntime()
    sys.argv[:] = [path, *arguments]
    runpy.run_path(os.path.abspath(path), run_name="__main__")


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--library"]:
            print(LIBRARY)
        case ["-h" | "--help"]:
            print(__doc__, end="")
        case ["-m", module, *rest]:
            run_module(module, rest)
        case [script, *rest] if not script.startswith("-"):
            run_script(script, rest)
        case _:
            print(__doc__, end="", file=sys.stderr)
            sys.exit(2)
