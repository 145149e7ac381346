"""What comes out of a stream, against whole-signal NumPy."""

import numpy as np
import pytest
import scipy.signal
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from stream_binding import Stream, noise

from support import graphs, phasor


def identity(shape, element="float"):
    return f"({element}{shape} x) => ({element}{shape} y) {{ y = Identity(x) }}"


def lagging(shape):
    """Gives the input of the call before."""
    return f"""(float{shape} x, float{shape} held) => (float{shape} y, float{shape} held_out) {{
        y = Identity(held)
        held_out = Identity(x) }}"""


def windows(x, chunk, context):
    """[calls, context + chunk, ...]"""
    padded = np.pad(x, [(context, -len(x) % chunk)] + [(0, 0)] * (x.ndim - 1))
    return np.moveaxis(sliding_window_view(padded, context + chunk, axis=0)[::chunk], -1, 1)


@pytest.mark.parametrize("length", [1, 7, 8, 9, 100])
@pytest.mark.parametrize("context", [0, 3, 20])
def test_calls_see_chunks_after_their_context(length, context):
    x = noise(length)
    y = Stream(identity("[B,T]"), chunk=8, context=context).run(x)
    assert_array_equal(y, windows(x, 8, context)[:, None])


@pytest.mark.parametrize(
    ("shape", "channels", "chunk", "order"),
    [
        ("[1,3,T]", 3, 5, "ct"),
        ("[1,T,3]", 3, 5, "tc"),
        ("[1,channels,T]", 3, 5, "ct"),
        ("[1,time,F]", 3, 5, "tc"),
        ("[B,7,96]", 96, 0, "tc"),
        ("[B,2,7]", 2, 0, "ct"),
        ("[1,7,1]", 0, 0, "tc"),
    ],
)
def test_channels_and_time_find_their_axes(shape, channels, chunk, order):
    x = noise(23, max(channels, 1))
    options = {"channels": channels, "chunk": chunk, "context": 2}
    want = windows(x, 5, 2) if order == "tc" else windows(x, 5, 2).swapaxes(1, 2)
    assert_array_equal(Stream(identity(shape), **options).run(x), want[:, None])
    assert_array_equal(Stream(identity(shape), join=True, **options).run(x), x.squeeze())


@pytest.mark.parametrize("shape", ["[1,1,6]", "[B,6]", "[6]", "[1,3,1,2]"])
def test_a_model_of_one_frame_is_called_for_each(shape):
    x = noise(9, 6)
    assert_array_equal(Stream(identity(shape), channels=6).run(x).reshape(9, 6), x)


@pytest.mark.parametrize("element", ["double", "int16", "float16", "uint8"])
def test_frames_have_the_models_type(element):
    y = Stream(identity("[1,2,4]", element), channels=2, join=True).run(
        np.arange(22).reshape(11, 2)
    )
    assert y.dtype == np.dtype(element)
    assert_array_equal(y, np.arange(22).reshape(11, 2))


@pytest.mark.parametrize("length", [0, 1, 15, 16, 17, 50])
@pytest.mark.parametrize("delay", [0, 5, 16, 37])
def test_delay_is_trimmed_and_drained(length, delay):
    x = noise(length)
    want = np.pad(x, (16, delay))[delay : delay + length]
    assert_array_equal(Stream(lagging("[1,16]"), delay=delay).run(x), want)


def test_a_joined_output_at_another_rate_lasts_as_long():
    model = "(float[1,4] x) => (float[1,12] y) { y = Concat<axis=1>(x, x, x) }"
    x = noise(10)
    assert_array_equal(Stream(model, join=True).run(x), np.tile(windows(x, 4, 0), 3).ravel()[:30])


def test_features_are_joined_along_their_free_axis():
    model = """(float[1,T] x) => (float[1,8,F] y) <int64[3] shape = {1,-1,8}> {
        frames = Reshape(x, shape)
        y = Transpose<perm=[0,2,1]>(frames) }"""
    x = noise(72)
    assert_array_equal(Stream(model, chunk=16, join=True).run(x), x.reshape(9, 8))


def test_outputs_that_are_not_signals_stay_stacked():
    model = """(float[1,4] x, float[1,4] s)
        => (float[1,4] y, float[1,4] s_out, float top, float[1,4] z) {
        y = Identity(s)
        s_out = Identity(x)
        top = ReduceMax<keepdims=0>(x)
        z = Neg(s) }"""
    x = noise(10)
    y, top, z, state = Stream(model, delay=4, outputs=["y", "top", "z", "s_out"]).finish(x)
    assert_array_equal([y, z], [x, -x])
    assert_array_equal(top, windows(x, 4, 0).max(1))
    assert_array_equal(state, windows(x, 4, 0)[:, None])


def window_of(name, size):
    base = name.removeprefix("sqrt-")
    if base == "vorbis":
        values = np.sin(np.pi / 2 * np.sin(np.pi * (np.arange(size) + 0.5) / size) ** 2)
    else:
        values = np.maximum(scipy.signal.get_window(base, size), 0)
    return values if base == name else np.sqrt(values)


def stft(x, window, hop):
    padded = np.pad(x.astype(float), len(window) // 2, "reflect")
    return np.fft.rfft(sliding_window_view(padded, len(window))[::hop] * window)


def istft(spectra, window, hop, length):
    size = len(window)
    sums, weights = np.zeros((2, len(spectra) * hop + 2 * size))
    for i, frame in enumerate(np.fft.irfft(spectra, size)):
        sums[i * hop : i * hop + size] += frame * window
        weights[i * hop : i * hop + size] += window**2
    return (sums / np.maximum(weights, 1e-30))[size // 2 : size // 2 + length]


def gained(shape, bins, gain_shape, element="float"):
    gains = np.linspace(1, 0, bins)
    graph = f"""({element}{shape} x) => ({element}{shape} y)
        <{element}{gain_shape} g = {{{",".join(map(str, gains))}}}> {{ y = Mul(x, g) }}"""
    return graph, gains


@pytest.mark.parametrize(
    ("size", "hop", "name"),
    [
        (32, 16, "sqrt-hann"),
        (32, 8, "hann"),
        (30, 7, "blackman"),
        (31, 10, "hamming"),
        (16, 1, "vorbis"),
        (16, 16, "boxcar"),
        (16, 12, "hamming"),
    ],
)
def test_stft_and_its_inverse_are_those_of_the_whole_signal(size, hop, name):
    bins, window = size // 2 + 1, window_of(name, size)
    graph, gains = gained(f"[1,{bins},1,2]", bins, f"[{bins},1,1]")
    stream = Stream(graph, stft_size=size, stft_hop=hop, window=name)
    for length in [1, 2, 5, size // 2, size // 2 + 1, size, *range(96, 96 + hop + 1)]:
        x = noise(length)
        want = istft(stft(x, window, hop) * gains, window, hop, length)
        assert_allclose(stream.run(x), want, atol=1e-5 * max(abs(want).max(), 1))


@pytest.mark.parametrize(
    ("shape", "gain_shape", "element", "options"),
    [
        ("[B,F,T,2]", "[17,1,1]", "float", {}),
        ("[B,17,T,2]", "[17,1,1]", "float", {"chunk": 3, "context": 2}),
        ("[1,17,2,2]", "[17,1,1]", "float", {}),
        ("[1,T,17,2]", "[17,1]", "float", {"chunk": 4}),
        ("[1,2,5,17]", "[17]", "float", {}),
        ("[1,2,17,1]", "[17,1]", "double", {}),
        ("[17,2]", "[17,1]", "float", {}),
    ],
)
def test_spectra_take_the_models_layout(shape, gain_shape, element, options):
    graph, gains = gained(shape, 17, gain_shape, element)
    x, window = noise(203), window_of("hann", 32)
    y = Stream(graph, stft_size=32, stft_hop=8, **options).run(x)
    assert_allclose(y, istft(stft(x, window, 8) * gains, window, 8, 203), atol=1e-5)


def test_an_output_that_is_no_spectrum_has_a_row_for_each_frame():
    graph = "(float[1,17,1,2] x) => (float y) { y = ReduceSumSquare<keepdims=0>(x) }"
    x = noise(203)
    want = (abs(stft(x, window_of("hann", 32), 8)) ** 2).sum(1)
    assert_allclose(Stream(graph, stft_size=32, stft_hop=8).run(x), want, rtol=1e-5)


@pytest.mark.parametrize("length", [3, 64, 77])
def test_a_spectral_models_lag_is_trimmed(length):
    x = noise(length)
    stream = Stream(lagging("[1,17,2,2]"), stft_size=32, stft_hop=8, delay=16)
    assert_allclose(stream.run(x), x, atol=1e-5)


@pytest.mark.parametrize(
    ("graph", "options"),
    [
        (identity("[1,8]"), {"join": True}),
        (lagging("[1,8]"), {"delay": 11}),
        (identity("[1,9,1,2]"), {"stft_size": 16, "stft_hop": 4}),
        (identity("[1,9,3,2]"), {"stft_size": 17, "stft_hop": 5, "delay": 7}),
    ],
)
def test_latency_is_the_most_that_the_output_trails(graph, options):
    stream, pulled, trails = Stream(graph, **options), 0, []
    for pushed in range(1, 100):
        stream.push([1])
        pulled += len(stream.pull())
        trails.append(pushed - pulled)
    assert max(trails) == stream.info.latency


def test_metadata_gives_the_settings_that_the_caller_leaves():
    model = graphs.text_model(identity("[B,T]"), {"stream.chunk": "8", "stream.context": "3"})
    x = noise(30)
    assert_array_equal(Stream(model).run(x)[:, 0], windows(x, 8, 3))
    assert_array_equal(Stream(model, chunk=5, context=0).run(x)[:, 0], windows(x, 5, 0))
    keys = {"stream.stft_size": "16", "stream.stft_hop": "4", "stream.stft_window": "hamming"}
    stream = Stream(graphs.text_model(identity("[1,9,1,2]"), keys))
    info = stream.info
    assert (info.stft_size, info.stft_hop, info.stft_window) == (16, 4, b"hamming")


@pytest.mark.parametrize(
    ("graph", "options", "message"),
    [
        (identity("[B,T]"), {}, r"\[B,T\], takes any length"),
        (identity("[1,16]"), {"chunk": 8}, "takes 16 frames, not a chunk of 8"),
        (identity("[1,16]"), {"context": 16}, "after a context of 16"),
        (identity("[1,2,16]"), {"channels": 3}, "does not take frames of 3"),
        (identity("[1,time,80]"), {"channels": 1}, "does not take frames of 1"),
        (identity("[1,T]"), {"chunk": -2}, "negative"),
        (identity("[1,T]"), {"chunk": 2**40}, "past the limit"),
        (identity("[1,16]"), {"outputs": ["z"]}, "no output 'z'"),
        (identity("[1,9,1,2]"), {"stft_size": 32, "stft_hop": 8}, "17 bins"),
        (identity("[1,1,9]"), {"stft_size": 16, "stft_hop": 8}, "real and imaginary"),
        (identity("[1,9,1,2]"), {"stft_size": 16, "stft_hop": 16}, "leave gaps"),
        (identity("[1,9,1,2]"), {"stft_size": 16, "stft_hop": 17}, "hop from 1"),
        (identity("[1,9,1,2]"), {"stft_size": 16, "stft_hop": 4, "window": "x"}, "no window 'x'"),
        (graphs.text_model(identity("[1,T]"), {"stream.chunk": "8k"}), {}, "'8k', is not a whole"),
    ],
    ids=lambda value: "model" if hasattr(value, "graph") else None,
)
def test_settings_that_do_not_suit_the_model_are_refused(graph, options, message):
    with pytest.raises(phasor.Error, match=message):
        Stream(graph, **options)


def test_a_failed_run_stops_the_stream_until_a_reset():
    stream = Stream("(float[4] x) => (int64[1,N] y) { y = NonZero(x) }")
    with pytest.raises(phasor.Error, match=r"'y' changed from shape \[1,0\] to \[1,4\]"):
        stream.push(np.ones(4))
    for call in (stream.flush, stream.save):
        with pytest.raises(phasor.Error, match="failed"):
            call()
    stream.reset()
    assert stream.finish(np.zeros(9))[0].shape == (3, 1, 0)
    with pytest.raises(phasor.Error, match="was flushed"):
        stream.push([0])
