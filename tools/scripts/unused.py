"""Usage: unused.py FILE...

Names the functions and macros that nothing uses, in those of these files that are the library's or
the runner's. The compiler sees one file at a time, so it misses what a header declares or defines.
"""

import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

COMMENT_OR_STRING = re.compile(r"/\*.*?\*/|//[^\n]*|'(?:\\.|[^\\'])'|\"(?:\\.|[^\\\"\n])*\"", re.S)
# The formatter starts a definition or a declaration in the first column, and nothing else.
FUNCTION = re.compile(r"^(?!typedef)[A-Za-z_][\w *]*?[ *]\(?([a-z]\w*)\)?\(", re.M)
MACRO = re.compile(r"^#define ([A-Za-z]\w*)\(", re.M)
# Programs call these, or a table whose names a macro pastes together.
CALLED_FROM_OUTSIDE = re.compile(r"main|phasor_.*|PHASOR_.*|ort_.*")
# Device kernels, tests and bindings are also reached by names in strings.
PRODUCT = re.compile(r"(src|ops|models|tools/runner)/.*\.[ch]")


def code_of(path: str) -> str:
    return COMMENT_OR_STRING.sub(" ", Path(path).read_text())


def names_given(code: str) -> list[str]:
    return FUNCTION.findall(code) + MACRO.findall(code)


def main() -> int:
    patterns = ["*.[ch]", "*.cc", "*.def", "*.cl"]
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *patterns]
    uses: Counter[str] = Counter()
    for path in filter(
        Path.is_file, map(Path, subprocess.check_output(listing, text=True).split())
    ):
        code = code_of(str(path))
        uses.update(re.findall(r"\w+", code))
        uses.subtract(names_given(code))
    unused = [
        f"{name}: nothing uses it ({file})"
        for file in filter(PRODUCT.fullmatch, sys.argv[1:])
        for name in sorted(set(names_given(code_of(file))))
        if uses[name] <= 0 and not CALLED_FROM_OUTSIDE.fullmatch(name)
    ]
    print(*unused, sep="\n", end="\n" * bool(unused))
    return 1 if unused else 0


if __name__ == "__main__":
    sys.exit(main())
