"""<phasor/stream.h> through ctypes."""

import ctypes as c
import functools

import numpy as np
import onnx

from support import graphs, phasor


def _numbers(*names):
    return dict.fromkeys(names, c.c_int64)


_Link = phasor._struct(output=c.c_char_p, input=c.c_char_p)
_SETTINGS = _numbers("channels", "chunk", "context", "delay", "stft_size", "stft_hop")
_Options = phasor._struct(
    size=c.c_size_t,
    **_SETTINGS,
    stft_window=c.c_char_p,
    links=c.POINTER(_Link),
    link_count=c.c_size_t,
    outputs=c.POINTER(c.c_char_p),
    join=c.c_bool,
    separate=c.c_int64,
)
_Info = phasor._struct(
    type=c.c_int,
    **_SETTINGS,
    stft_window=c.c_char_p,
    **_numbers("step", "latency"),
    links=c.POINTER(_Link),
    link_count=c.c_size_t,
    is_exact=c.c_bool,
    state_size=c.c_size_t,
)
_RATE = _numbers("count", "per")
_Input = phasor._struct(
    name=c.c_char_p, type=c.c_int, channels=c.c_int64, time_axis=c.c_int, **_RATE
)
_Output = phasor._struct(
    name=c.c_char_p,
    type=c.c_int,
    is_joined=c.c_bool,
    rank=c.c_size_t,
    shape=c.POINTER(c.c_int64),
    row_size=c.c_size_t,
    rows_per_call=c.c_int64,
    **_RATE,
    lookahead=c.c_int64,
    state_size=c.c_size_t,
)


@functools.cache
def _api():
    api = phasor.library()
    status, pointer, size = api.STATUS, api.POINTER, api.SIZE
    api.declare("stream_create", status, pointer, pointer, pointer)
    api.declare("stream_free", None, pointer)
    api.declare("stream_inspect", c.POINTER(_Info), pointer)
    api.declare("stream_output", c.POINTER(_Output), pointer, size)
    api.declare("stream_input", c.POINTER(_Input), pointer, size)
    api.declare("stream_push_input", status, pointer, size, pointer, size)
    api.declare("stream_flush", status, pointer)
    api.declare("stream_ready", size, pointer, size)
    api.declare("stream_pull", size, pointer, size, pointer, size)
    api.declare("stream_reset", None, pointer)
    api.declare("stream_save", status, pointer, pointer, size, pointer)
    api.declare("stream_restore", status, pointer, api.TEXT, size)
    return api


class Stream:
    """A stream on a model, or on a graph as text. `feeds` are bound first."""

    def __init__(
        self, model, *, feeds=None, links=(), outputs=(), window=None, loading=None, **settings
    ):
        self._api = _api()
        self._stream = c.c_void_p()
        self._session = phasor.Session(
            graphs.text_model(model) if type(model) is str else model, **(loading or {})
        )
        for name, value in (feeds or {}).items():
            self._session.bind(name, value)
        options = _Options(size=c.sizeof(_Options), **{"context": -1, "delay": -1, **settings})
        options.stft_window = window and window.encode()
        options.links = (_Link * len(links))(*((a.encode(), b.encode()) for a, b in links))
        options.link_count = len(links)
        options.outputs = (c.c_char_p * (len(outputs) + 1))(*(name.encode() for name in outputs))
        self._api.stream_create(self._session._session, c.byref(options), c.byref(self._stream))
        self.info = self._api.stream_inspect(self._stream).contents
        found = self.info.links[: self.info.link_count]
        self.links = [(link.output.decode(), link.input.decode()) for link in found]
        self._output_count = max(len(outputs), 1)

    def __del__(self):
        self._api.stream_free(self._stream)

    def input(self, index=0):
        return self._api.stream_input(self._stream, index).contents

    def output(self, index=0):
        return self._api.stream_output(self._stream, index).contents

    def push(self, frames, index=0):
        dtype = onnx.helper.tensor_dtype_to_np_dtype(self.input(index).type)
        frames = np.ascontiguousarray(frames, dtype)
        self._api.stream_push_input(self._stream, index, frames.ctypes.data, len(frames))

    def ready(self, output=0):
        return self._api.stream_ready(self._stream, output)

    def pull(self, output=0, most=None):
        info = self.output(output)
        count = self.ready(output) if most is None else most
        dtype = onnx.helper.tensor_dtype_to_np_dtype(info.type)
        rows = np.empty([count, *info.shape[: info.rank]], dtype)
        return rows[: self._api.stream_pull(self._stream, output, rows.ctypes.data, count)]

    def flush(self):
        self._api.stream_flush(self._stream)

    def reset(self):
        self._api.stream_reset(self._stream)

    def save(self):
        size = c.c_size_t()
        self._api.stream_save(self._stream, None, 0, c.byref(size))
        saved = c.create_string_buffer(size.value)
        self._api.stream_save(self._stream, saved, size.value, c.byref(size))
        return saved.raw

    def restore(self, saved):
        self._api.stream_restore(self._stream, saved, len(saved))

    def finish(self, frames):
        """All outputs, after these last frames."""
        self.push(frames)
        self.flush()
        return [self.pull(i) for i in range(self._output_count)]

    def run(self, frames):
        """The first output of a whole signal, which must not change when pushed in pieces."""
        self.reset()
        whole = self.finish(frames)[0]
        self.reset()
        random, pieces = np.random.default_rng(len(frames)), []
        for piece in np.split(frames, np.sort(random.integers(0, len(frames) + 1, 12))):
            self.push(piece)
            pieces.append(self.pull(most=random.integers(40)))
        pieces.append(self.finish(frames[:0])[0])
        np.testing.assert_array_equal(np.concatenate(pieces), whole)
        return whole


def as_rows(tensor, axis):
    """As a stream gives it: time first, and no other axis of extent 1."""
    rows = np.moveaxis(tensor, axis, 0)
    return rows.reshape([len(rows), *(extent for extent in rows.shape[1:] if extent != 1)])


def noise(*shape):
    return np.random.default_rng(shape).uniform(-1, 1, shape).astype(np.float32)
