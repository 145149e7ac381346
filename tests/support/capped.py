"""Runs onnx-runner under caps on memory and processor time."""

import os
import resource
import subprocess

from support import paths

# A sanitizer reserves terabytes of addresses, and is many times slower.
SANITIZED = "PHASOR_SANITIZED" in os.environ
SLOWDOWN = 15 if SANITIZED else 1


def runner(*arguments, megabytes=400, seconds=2):
    """The finished process. One that passes a cap ends by a signal, or is out of memory."""

    def impose():
        resource.setrlimit(resource.RLIMIT_CPU, (seconds * SLOWDOWN,) * 2)
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2)
            resource.setrlimit(resource.RLIMIT_STACK, (256 << 10,) * 2)

    command = [paths.RUNNER, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, preexec_fn=impose, check=False)


def refusal(*arguments, **caps):
    """The one line with which the command fails."""
    done = runner(*arguments, **caps)
    assert done.returncode == 1, done
    (line,) = done.stderr.splitlines()
    return line
