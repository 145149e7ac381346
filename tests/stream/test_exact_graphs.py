"""Random graphs give as a stream, and in pieces, what one run on the whole signal does.

PHASOR_SEEDS=FIRST:END chooses the graphs.
"""

import os
import re

import numpy as np
import pytest
from onnx import printer
from stream_binding import Stream
from streamed_layers import LAYERS, local_attention

from support import phasor, timed_graphs
from support.timed_graphs import CHANNELS

FIRST, END = map(int, os.environ.get("PHASOR_SEEDS", "0:300").split(":"))
BATCH = 50


def with_batch(model, batch):
    model.graph.input[0].type.tensor_type.shape.dim[0].dim_value = batch
    return model.SerializeToString()


def assert_close(got, want):
    assert got.shape == want.shape
    peak = np.abs(want[np.isfinite(want)]).max(initial=1)
    np.testing.assert_allclose(got, want, rtol=0, atol=3e-5 * peak)


def streamed(stream, twin, frames, rng, count):
    """Pushed in uneven blocks, with a move to the twin in the middle."""
    stream.reset()
    rows = [[] for _ in range(count)]
    for number, block in enumerate(np.split(frames, np.sort(rng.integers(0, len(frames) + 1, 5)))):
        stream.push(block)
        if number == 2:
            twin.restore(stream.save())
            assert twin.save() == stream.save()
            stream, twin = twin, stream
        for index, parts in enumerate(rows):
            parts.append(stream.pull(index))
    stream.flush()
    return [np.concatenate([*parts, stream.pull(index)]) for index, parts in enumerate(rows)]


def check_stream(model, seed, **settings):
    """Returns how many lengths gave a result. Raises the stream's refusal."""
    rng = np.random.default_rng(seed)
    batch, chunk = rng.choice([1, 1, 2]), rng.choice([1, 2, 7, 16, 100])
    names = [output.name for output in model.graph.output]
    past = {"past": rng.standard_normal((batch, CHANNELS, 3), np.float32)}
    model, loading = with_batch(model, batch), {"optimize": seed % 8 > 0}
    stream, twin = (
        Stream(model, chunk=chunk, feeds=past, outputs=names, loading=loading, **settings)
        for _ in range(2)
    )
    session, ran, start = phasor.Session(model, optimize=False), 0, rng.integers(10, 90)
    for length in [
        1,
        2,
        5,
        *range(start, start + 4),
        rng.integers(200, 700),
    ] * stream.info.is_exact:
        x = rng.standard_normal((batch, CHANNELS, length), np.float32)
        frames = x.reshape(-1, length).T
        try:
            wanted = session.run({"x": x, **past})
        except phasor.Error:
            with pytest.raises(phasor.Error):
                streamed(stream, twin, frames, rng, len(names))
            continue
        try:
            given = streamed(stream, twin, frames, rng, len(names))
        except phasor.Error as error:
            assert "takes at most" in str(error), f"{length} frames: {error}"
            continue
        for got, want in zip(given, wanted, strict=True):
            assert_close(got.reshape(-1, batch * CHANNELS), want.reshape(batch * CHANNELS, -1).T)
        ran += 1
    return ran


def check_pieces(model, seed):
    rng = np.random.default_rng(seed)
    is_quadratic = any(node.op_type == "Softmax" for node in model.graph.node)
    batch, length = rng.choice([1, 2]), rng.integers(100, 300) if is_quadratic else 70_001 + seed
    shapes = {"x": (batch, CHANNELS, length), "past": (batch, CHANNELS, 3)}
    feeds = {name: rng.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    session = phasor.Session(model)
    try:
        wanted = session.run(feeds)
    except phasor.Error:
        return 0
    given, count = session.run_in_pieces(feeds)
    for got, want in zip(given, wanted, strict=True):
        assert_close(got, want)
    return count > 1


def total(check, layers, first, step=1):
    count = 0
    for seed in range(first, min(first + BATCH, END), step):
        try:
            count += check(timed_graphs.grow(seed, layers), seed)
        except (AssertionError, phasor.Error) as error:
            text = "\n".join(map(printer.to_text, timed_graphs.grow(seed, layers).graph.node))
            pytest.fail(f"seed {seed}: {error}\n{text}", pytrace=False)
    return count / len(range(first, min(first + BATCH, END), step))


@pytest.mark.parametrize("first", range(FIRST, END, BATCH))
def test_layers_that_can_stream_do(first):
    assert total(check_stream, LAYERS, first) > 4


def unless_refused(model, seed):
    try:
        return check_stream(model, seed)
    except phasor.Error as error:
        refusal = str(error)
    if "needs the whole signal" not in refusal and "is empty" not in refusal:
        with pytest.raises(phasor.Error, match=re.escape(refusal)):
            check_stream(model, seed, separate=1)
    return 0


@pytest.mark.parametrize("first", range(FIRST, END, BATCH))
def test_any_other_is_exact_or_refused(first):
    assert total(unless_refused, timed_graphs.LAYERS, first) > 0.5


@pytest.mark.parametrize("first", range(FIRST, END, BATCH))
def test_the_pieces_of_a_run_join_to_the_whole(first):
    layers = [*(each for each in LAYERS if each is not local_attention), *timed_graphs.LAYERS]
    assert total(check_pieces, layers, first, step=3) > 0.1
