"""Random graphs against NumPy and ONNX Runtime.

PHASOR_SEEDS=FIRST:END chooses the graphs. A report names its seed, which alone reproduces it.
"""

import collections
import os

import pytest
from trial import try_seed

FIRST, END = map(int, os.environ.get("PHASOR_SEEDS", "0:500").split(":"))
BATCH = 50


@pytest.mark.parametrize("first", range(FIRST, END, BATCH))
def test_random_graphs_agree_with_the_oracles(first):
    tally = collections.Counter()
    reports = [try_seed(seed, tally) for seed in range(first, min(first + BATCH, END))]
    if any(reports):
        pytest.fail("\n".join(filter(None, reports)), pytrace=False)
    assert tally["decided run"] >= tally["undecided run"]
