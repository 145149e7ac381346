"""The saved state of exact streams, and of the chunk-by-chunk streams that their models had."""

import struct
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from stream_binding import Stream, noise
from test_saved_state import sealed

from support import graphs, peer, phasor

# state-v2.hex was saved from this model at a chunk of 6, after SOUND[:45] and GAINS[:30] were
# pushed and 3 rows were pulled. None of them may change: every release must open that file.
LAYERED = """(float[1,1,T] x, float[1,1,F] gains) => (float[1,1,U] y)
    <float[1,1,4] taps = {1, -2, 4, 3}, float[1,3,1] w = {0.3, -0.2, 0.5},
     float[1,3,1] r = {0.1, 0.7, -0.4}, int64[3] flat = {1, 1, -1}, int64 last = {2},
     int64[6] margin = {0, 0, 1, 0, 0, 1}> {
    padded = Pad<mode="reflect">(x, margin)
    low = Conv<strides=[2]>(padded, taps)
    steps = Transpose<perm=[2,0,1]>(low)
    cell = GRU<hidden_size=1>(steps, w, r)
    row = Reshape(cell, flat)
    total = CumSum(gains, last)
    scaled = Mul(row, total)
    high = ConvTranspose<strides=[2], pads=[1,1]>(scaled, taps)
    y = Add(high, x) }"""
SOUND = np.sin(np.arange(80) ** 1.5 / 7).astype(np.float32)
GAINS = np.cos(np.arange(40) / 3).astype(np.float32)

# state-v1-stacked.hex and state-v1-joined.hex were saved from this model, called on each chunk of 4
# alone, after the numbers 1 to 10 were pushed and one row was pulled.
FILTER = """(float[1,1,T] x) => (float[1,1,T] y) <float[1,1,3] taps = {1, -2, 4}> {
    y = Conv<pads=[2,0]>(x, taps) }"""


def fixture(name):
    return bytes.fromhex(Path(__file__).with_name(f"state-{name}.hex").read_text())


def rest_of(stream):
    stream.push(GAINS[30:], 1)
    return stream.finish(SOUND[45:])[0]


@pytest.mark.parametrize("optimize", [False, True])
def test_format_2_still_opens(optimize):
    stream = Stream(LAYERED, chunk=6, loading={"optimize": optimize})
    stream.restore(fixture("v2"))
    feeds = {"x": SOUND[None, None], "gains": GAINS[None, None]}
    assert_allclose(rest_of(stream), peer.run(graphs.text_model(LAYERED), feeds)[0][0, 0, 3:], 1e-4)


def test_format_2_is_as_documented():
    def text(name):
        return struct.pack("<Q", len(name)) + name

    def floats(*rows):
        return struct.pack("<4Q", 1, 2, *np.shape(rows)) + np.float32(rows).tobytes()

    stream = Stream(FILTER, chunk=4)
    stream.push(np.arange(1, 1003))
    stream.pull(most=999)
    saved = stream.save()
    assert struct.unpack_from("<8s2Q8x6Q", saved) == (b"PHSTREAM", 2, len(saved), 1, 4, 0, 0, 0, 0)
    assert saved[80:-4] == b"".join(
        [
            text(b""),
            struct.pack("<2Q", 0, 1) + text(b"x") + struct.pack("<Q", 1002),
            floats([1001], [1002]),
            struct.pack("<Q", 1) + text(b"x") + struct.pack("<Q", 998) + floats([999, 1000]),
            struct.pack("<Q", 1) + text(b"y") + text(b"joined") + floats([3000]),
        ]
    )


def test_a_restored_stream_goes_on_to_the_bit():
    first, second = Stream(LAYERED, chunk=6), Stream(LAYERED, chunk=6)
    second.push(noise(17))
    first.push(SOUND[:45])
    first.push(GAINS[:30], 1)
    second.restore(first.save())
    assert_array_equal(rest_of(second), rest_of(first))


def test_any_changed_byte_is_refused_and_changes_nothing_or_works():
    saved, stream, refusals = fixture("v2"), Stream(LAYERED, chunk=6), 0
    for place in range(24, len(saved) - 4):
        stream.restore(saved)
        before = stream.save()
        changed = bytearray(saved[:-4])
        changed[place] ^= 0x01
        try:
            stream.restore(sealed(bytes(changed)))
        except phasor.Error:
            refusals += 1
            assert stream.save() == before
        else:
            stream.push(noise(20))
            assert stream.ready() < 100
    assert refusals > 300


def test_an_exact_state_does_not_go_into_separate_chunks():
    with pytest.raises(phasor.Error, match="exact"):
        Stream(FILTER, chunk=4, separate=1).restore(Stream(FILTER, chunk=4).save())


@pytest.mark.parametrize("separate", [0, 1])
@pytest.mark.parametrize(("layout", "pulled"), [("stacked", 4), ("joined", 1)])
def test_a_format_1_state_goes_on_chunk_by_chunk(layout, pulled, separate):
    def filtered(x):
        return np.correlate(np.pad(x, (2, 0)), [1, -2, 4])

    x = np.arange(1, 17, dtype=np.float32)
    stream = Stream(FILTER, chunk=4, join=layout == "joined", separate=separate)
    stream.restore(fixture(f"v1-{layout}"))
    stream.restore(stream.save())
    assert not stream.info.is_exact
    want = np.concatenate(list(map(filtered, x.reshape(4, 4))))
    assert_array_equal(stream.finish(x[10:])[0].ravel(), want[pulled:])
    stream.reset()
    assert_array_equal(stream.finish(x)[0].ravel(), want if separate else filtered(x))
