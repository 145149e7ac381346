"""Saving and restoring a stream."""

import struct
import zlib
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from stream_binding import Stream, noise

from support import phasor

# state-v1.hex was saved from this model and these settings, after FIXTURE_SIGNAL[:45] was pushed
# and 3 rows were pulled. None of them may change: every release must open that file.
ECHO = """(float[1,5,T,2] x, float[1,5,3,2] echo)
    => (float[1,5,T,2] y, float[1,5,3,2] echo_out, float top)
    <float decay = {0.5}> {
    faded = Mul(echo, decay)
    y = Add(x, faded)
    echo_out = Identity(y)
    top = ReduceMax<keepdims=0>(x) }"""
SETTINGS = {"stft_size": 8, "stft_hop": 3, "chunk": 2, "context": 1, "delay": 4}
FIXTURE_SIGNAL = np.sin(np.arange(80) ** 1.5 / 7).astype(np.float32)
FIXTURE = Path(__file__).with_name("state-v1.hex")


def echo_stream(graph=ECHO, **changes):
    return Stream(graph, **{**SETTINGS, "outputs": ["y", "top"], **changes})


def sealed(body):
    """With the size and the checksum made right."""
    body = body[:16] + struct.pack("<Q", len(body) + 4) + body[24:]
    return body + struct.pack("<I", zlib.crc32(body))


def test_format_1_still_opens():
    stream = echo_stream()
    stream.restore(bytes.fromhex(FIXTURE.read_text()))
    y, top = stream.finish(FIXTURE_SIGNAL[45:])
    whole_y, whole_top = echo_stream().finish(FIXTURE_SIGNAL)
    assert_allclose(y, whole_y[3:], atol=1e-5)
    assert_allclose(top, whole_top, atol=1e-5)


def test_the_header_is_as_documented():
    def fingerprint(lists):
        total = 1
        for word in [word for values in lists for word in [len(values), *values]]:
            total = (total ^ word) * 0x9E3779B97F4A7C15 % 2**64
            total ^= total >> 32
        return total

    stream = echo_stream()
    stream.push(noise(45))
    saved = stream.save()
    model = fingerprint([[0x3F000000], b"Mul", b"Add", b"Identity", b"ReduceMax", [0]])
    want = (b"PHSTREAM", 1, len(saved), model, 1, 2, 1, 4, 8, 3, 4, b"hann", 45, 0)
    assert struct.unpack_from("<8s10Q4s2Q", saved) == want
    assert sealed(saved[:-4]) == saved


def test_a_boxcar_window_keeps_the_formats_spelling():
    earlier, later = echo_stream(window="rect"), echo_stream(window="boxcar")
    earlier.push(FIXTURE_SIGNAL[:45])
    assert b"rect" in earlier.save()
    later.restore(earlier.save())
    assert later.save() == earlier.save()
    assert_array_equal(later.finish(FIXTURE_SIGNAL[45:])[0], earlier.finish(FIXTURE_SIGNAL[45:])[0])


def test_a_stream_goes_on_exactly_from_any_moment():
    x, first, second = noise(40), echo_stream(), echo_stream()
    want = first.finish(x)
    for moment in range(len(x) + 1):
        first.reset()
        first.push(x[:moment])
        before = first.pull(most=moment // 3)
        second.restore(first.save())
        y, top = second.finish(x[moment:])
        assert_array_equal(np.concatenate([before, y]), want[0])
        assert_array_equal(top, want[1])


def test_a_flushed_stream_is_restored_as_flushed():
    first, second = echo_stream(), echo_stream()
    first.push(noise(20))
    first.flush()
    second.restore(first.save())
    assert_array_equal(second.pull(), first.pull())
    with pytest.raises(phasor.Error, match="was flushed"):
        second.push([0])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"graph": ECHO.replace("0.5", "0.25")}, "from another model"),
        ({"graph": ECHO.replace("Add", "Sub")}, "from another model"),
        ({"chunk": 1, "context": 2}, "a chunk of 2, and this stream has 1"),
        ({"delay": 0}, "a delay of 4, and this stream has 0"),
        ({"stft_hop": 2}, "an STFT hop of 3, and this stream has 2"),
        ({"window": "hamming"}, "the window 'hann', and this stream has 'hamming'"),
        ({"outputs": ["y"]}, "an output count of 2, and this stream has 1"),
        ({"outputs": ["top", "y"]}, "the output 'y', and this stream has 'top'"),
    ],
)
def test_state_of_another_stream_is_refused_and_changes_nothing(changes, message):
    stream = echo_stream(**changes)
    stream.push(noise(11))
    before = stream.save()
    with pytest.raises(phasor.Error, match=message):
        stream.restore(bytes.fromhex(FIXTURE.read_text()))
    assert stream.save() == before


def test_damage_is_refused():
    saved, stream = bytes.fromhex(FIXTURE.read_text()), echo_stream()
    for damaged, message in [
        (b"", "not a stream's saved state"),
        (saved[:-9], f"has {len(saved) - 9} of its {len(saved)} bytes"),
        (saved[:200] + b"\xff" + saved[201:], "checksum"),
        (sealed(saved[:8] + b"\3" + saved[9:-4]), "format 3, and .* reads formats up to 2"),
        (sealed(saved[:-4] + b"\0"), "damaged"),
        *((sealed(saved[:end]), "damaged") for end in range(24, len(saved) - 4, 7)),
    ]:
        with pytest.raises(phasor.Error, match=message):
            stream.restore(damaged)


def test_any_changed_byte_under_a_right_checksum_is_refused_or_works():
    saved, stream, refusals = bytes.fromhex(FIXTURE.read_text()), echo_stream(), 0
    for place in range(24, len(saved) - 4):
        changed = bytearray(saved[:-4])
        changed[place] ^= 0x81
        try:
            stream.restore(sealed(bytes(changed)))
        except phasor.Error:
            refusals += 1
        else:
            assert len(stream.finish(noise(9))[0]) < 100
    assert refusals > 300


def test_a_cache_that_was_saved_with_a_leading_row_of_zeros_keeps_it():
    """The fixture was saved from this model after 2 and 4 were pushed and their rows pulled."""
    stream = Stream("""(float[1] x, float[N] past_x) => (float y, float[M] present_x) {
        present_x = Concat<axis=0>(past_x, x)
        y = ReduceMean<keepdims=0>(present_x) }""")
    stream.restore(bytes.fromhex(FIXTURE.with_name("state-v1-growing.hex").read_text()))
    assert stream.finish(np.float32([6]))[0].tolist() == [3]
