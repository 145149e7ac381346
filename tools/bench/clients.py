"""Times the jobs of tests/drop_in/jobs.py, each turn in a fresh process, model loading included.

The runtimes take turns, and a ratio is the median over the turns; above 1 it is in Phasor's favour.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile

import numpy as np
from drop_in import files, jobs

HEADLINE = "sherpa-vad", "sherpa-denoise", "sherpa-speak"


def seconds_of(job: str, *launcher: str) -> float:
    with tempfile.NamedTemporaryFile(suffix=".npz") as result:
        command = [sys.executable, "-B", *launcher, jobs.__file__, job, result.name]
        subprocess.run(command, cwd=files.prepared(), check=True, capture_output=True)
        return float(np.load(result.name)["seconds"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=3)
    parser.add_argument("jobs", nargs="*", default=list(jobs.JOBS))
    arguments = parser.parse_args()
    ratios = {}
    print(f"{'job':22}{'ONNX Runtime':>14}{'Phasor':>10}{'ratio':>8}{'target':>8}")
    for job in arguments.jobs:
        turns = [
            (seconds_of(job), seconds_of(job, "-m", "phasor_onnx")) for _ in range(arguments.turns)
        ]
        theirs, ours = map(statistics.median, zip(*turns, strict=True))
        ratios[job] = statistics.median(their / our for their, our in turns)
        target = 1.5 if job in HEADLINE else 1
        print(f"{job:22}{theirs:12.3f} s{ours:8.3f} s{ratios[job]:8.2f}{target:8.1f}", flush=True)
    if ratios.keys() >= set(HEADLINE):
        mean = statistics.geometric_mean(ratios[job] for job in HEADLINE)
        print(f"{'mean of ' + ', '.join(HEADLINE):>42}: {mean:.2f}, target 3")


if __name__ == "__main__":
    main()
