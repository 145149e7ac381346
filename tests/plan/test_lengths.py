"""One session over many lengths gives what a fresh model does at each.

PHASOR_SEEDS=FIRST:END chooses the graphs.
"""

import os

import numpy as np
import onnxruntime
import pytest
from onnx import printer

from support import phasor
from support.timed_graphs import CHANNELS, grow

FIRST, END = map(int, os.environ.get("PHASOR_SEEDS", "0:300").split(":"))
BATCH = 50


def lengths_for(rng):
    """The edges, each remainder of a stride, and lengths on both sides of what plans look at."""
    start = int(rng.integers(8, 60))
    lengths = [0, 1, 2, 3, *range(start, start + 12), *rng.integers(4, 400, 4).tolist(), 2500]
    return rng.permutation(lengths).tolist()


def feeds_for(rng, length):
    batch, cached = rng.choice([1, 1, 2, 2, 3]), rng.choice([0, 1, 2, 7, 8, length])
    shapes = {"x": (batch, CHANNELS, length), "past": (batch, CHANNELS, cached)}
    return {name: rng.standard_normal(shape, np.float32) for name, shape in shapes.items()}


def outcome(session, feeds):
    try:
        return session.run(feeds)
    except phasor.Error as error:
        return error


def peer_of(model):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level, options.intra_op_num_threads = 4, 1
    return onnxruntime.InferenceSession(model, options)


def assert_close(got, want, tolerance):
    for a, b in zip(got, want, strict=True):
        assert a.shape == b.shape
        np.testing.assert_allclose(
            a, b, rtol=0, atol=tolerance * np.abs(b[np.isfinite(b)]).max(initial=1)
        )


def check_seed(seed):
    """Returns how many lengths ran, and how many of those ONNX Runtime confirmed."""
    model, rng = grow(seed).SerializeToString(), np.random.default_rng(seed)
    session, ran, confirmed = phasor.Session(model, optimize=seed % 8 > 0), 0, 0
    for length in lengths_for(rng):
        feeds = feeds_for(rng, length)
        got = outcome(session, feeds)
        want = outcome(phasor.Session(model, optimize=seed % 8 > 0), feeds)
        try:
            if isinstance(want, phasor.Error) or isinstance(got, phasor.Error):
                assert str(got) == str(want)
                continue
            assert_close(got, want, 0)
            ran += 1
            # ONNX Runtime has faults of its own at the edges.
            if length == 2500 and all(y.shape[-1] > 100 for y in got):
                assert_close(got, peer_of(model).run(None, feeds), 1e-3)
                confirmed += 1
        except AssertionError as error:
            shapes = {name: x.shape for name, x in feeds.items()}
            text = "\n".join(map(printer.to_text, grow(seed).graph.node))
            pytest.fail(f"seed {seed}, {shapes}: {error}\n{text}", pytrace=False)
    return ran, confirmed


@pytest.mark.parametrize("first", range(FIRST, END, BATCH))
def test_a_session_gives_what_a_fresh_model_does_at_every_length(first):
    seeds = range(first, min(first + BATCH, END))
    ran, confirmed = np.sum([check_seed(seed) for seed in seeds], axis=0)
    assert ran > 12 * len(seeds) and confirmed > len(seeds) / 3
