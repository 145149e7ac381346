"""Runs models through the built library, by ctypes on <phasor/phasor.h>."""

import ctypes as c
import functools
import itertools
import math
import os

import numpy as np
import onnx

from support.paths import BUILD

NO_OPTIMIZE, KEEP_DENORMALS, NO_OPENBLAS = 1, 2, 4
INVALID_ARGUMENT, INVALID_MODEL, UNSUPPORTED, IO_ERROR, OUT_OF_MEMORY, LIMIT_EXCEEDED = range(1, 7)
CANCELLED, DEVICE_ERROR = 7, 8


class Error(Exception):
    """A status from the library."""

    def __init__(self, code, message):
        super().__init__(message)
        self.code = code


def _struct(**fields):
    return type("Struct", (c.Structure,), {"_fields_": list(fields.items())})


_Warn = c.CFUNCTYPE(None, c.c_void_p, c.c_char_p)
_Tensor = _struct(type=c.c_int, rank=c.c_size_t, shape=c.POINTER(c.c_int64), data=c.c_void_p)
_Port = _struct(name=c.c_char_p, type=c.c_int, is_sequence=c.c_bool)
_Step = _struct(
    **dict.fromkeys(["kernel", "provider", "node", "operands", "rewrites"], c.c_char_p),
    calls=c.c_uint64,
    seconds=c.c_double,
    formulas=c.c_char_p,
    guards=c.c_char_p,
    plan=c.c_size_t,
)
_Options = _struct(
    size=c.c_size_t,
    flags=c.c_uint,
    threads=c.c_int,
    isa=c.c_char_p,
    seed=c.c_uint64,
    max_memory=c.c_size_t,
    external_data_dir=c.c_char_p,
    extra_outputs=c.POINTER(c.c_char_p),
    allocator=c.c_void_p,
    warn=_Warn,
    warn_context=c.c_void_p,
    provider=c.c_char_p,
    opencl_queue=c.c_void_p,
    cache_dir=c.c_char_p,
    disabled_rewrites=c.c_char_p,
)


def _decoded(field):
    return field.decode() if isinstance(field, bytes) else field


def _check(status, _function, _arguments):
    if status:
        api = library()
        error = Error(api.status_code(status), api.status_message(status).decode(errors="replace"))
        api.status_free(status)
        raise error


class _Library:
    STATUS = object()
    POINTER, TEXT, SIZE = c.c_void_p, c.c_char_p, c.c_size_t

    def __init__(self):
        self.cdll = c.CDLL(str(BUILD / ".libs" / "libphasor.so"))
        status, pointer, text, size = self.STATUS, self.POINTER, self.TEXT, self.SIZE
        self.declare("status_code", c.c_int, pointer)
        self.declare("status_message", text, pointer)
        self.declare("status_free", None, pointer)
        self.declare("isa_name", text, size)
        self.declare("model_load", status, text, pointer, pointer)
        self.declare("model_load_bytes", status, text, size, pointer, pointer)
        self.declare("model_free", None, pointer)
        self.declare("model_input", c.POINTER(_Port), pointer, size)
        self.declare("model_output", c.POINTER(_Port), pointer, size)
        self.declare("session_create", status, pointer, pointer)
        self.declare("session_free", None, pointer)
        self.declare("session_set_input", status, pointer, text, pointer)
        self.declare("session_set_input_sequence", status, pointer, text, pointer, size)
        self.declare("session_run", status, pointer)
        self.declare("session_get_output", status, pointer, text, pointer)
        self.declare("session_get_output_sequence", status, pointer, text, pointer, pointer)
        self.declare("session_run_piece", status, pointer, pointer)
        self.declare("session_piece_axis", c.c_int, pointer, text, pointer)
        self.declare("session_set_timeout", None, pointer, c.c_double)
        self.declare("session_memory", size, pointer)
        self.declare("session_trim", None, pointer)
        self.declare("session_profile", None, pointer, c.c_bool)
        self.declare("session_step", c.POINTER(_Step), pointer, size)

    def declare(self, name, result, *arguments):
        """Makes phasor_NAME an attribute NAME. One that returns STATUS raises Error instead."""
        function = getattr(self.cdll, "phasor_" + name)
        function.argtypes = arguments
        function.restype = self.POINTER if result is self.STATUS else result
        if result is self.STATUS:
            function.errcheck = _check
        setattr(self, name, function)


@functools.cache
def library():
    return _Library()


def _listed(function, *arguments):
    """The items of a list that is read by index and ends in NULL."""
    return list(itertools.takewhile(bool, (function(*arguments, i) for i in itertools.count())))


def isas():
    """The instruction sets that this build can use here, best last."""
    return [name.decode() for name in _listed(library().isa_name)]


def _to_tensor(array):
    shape = (c.c_int64 * array.ndim)(*array.shape)
    element_type = onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
    return _Tensor(element_type, array.ndim, shape, array.ctypes.data)


def _to_array(tensor):
    dtype = np.dtype(onnx.helper.tensor_dtype_to_np_dtype(tensor.type))
    array = np.empty([tensor.shape[i] for i in range(tensor.rank)], dtype)
    if math.prod(array.shape):
        c.memmove(array.ctypes.data, tensor.data, array.nbytes)
    return array


class Session:
    """A session on a model of its own: a ModelProto, its bytes, or a path.

    `numbers` are other fields of phasor_options: flags, threads, seed, max_memory and so on.
    PHASOR_TEST_PROVIDER moves every test that names no provider to another one.
    """

    def __init__(
        self, model, *, isa=None, provider=None, optimize=True, extra_outputs=(), **numbers
    ):
        self._api = api = library()
        self._model, self._session = c.c_void_p(), c.c_void_p()
        self._bound = {}
        self.warnings = warnings = []
        options = _Options(size=c.sizeof(_Options), isa=isa and isa.encode(), **numbers)
        options.provider = (provider or os.environ.get("PHASOR_TEST_PROVIDER", "cpu")).encode()
        options.flags |= 0 if optimize else NO_OPTIMIZE
        options.warn = _Warn(lambda _, message: warnings.append(message.decode()))
        options.extra_outputs = (c.c_char_p * (len(extra_outputs) + 1))(
            *(name.encode() for name in extra_outputs)
        )
        if isinstance(model, str | os.PathLike):
            api.model_load(os.fsencode(model), c.byref(options), c.byref(self._model))
        else:
            data = model if isinstance(model, bytes) else model.SerializeToString()
            api.model_load_bytes(data, len(data), c.byref(options), c.byref(self._model))
        api.session_create(self._model, c.byref(self._session))
        self._outputs = [port.contents for port in _listed(api.model_output, self._model)]
        self.input_names = [p.contents.name.decode() for p in _listed(api.model_input, self._model)]
        self.output_names = [port.name.decode() for port in self._outputs]

    def __del__(self):
        if hasattr(self, "_session"):
            self._api.session_free(self._session)
            self._api.model_free(self._model)

    def leave_model_alone(self):
        """Frees the session, and with it the tensors of its runs."""
        self._api.session_free(self._session)
        self._session = None

    def bind(self, name, value):
        """Binds an array, or a list of arrays as a sequence."""
        items = value if isinstance(value, list) else [value]
        arrays = [np.require(item, requirements="CA") for item in items]
        tensors = (_Tensor * len(arrays))(*map(_to_tensor, arrays))
        if isinstance(value, list):
            self._api.session_set_input_sequence(self._session, name.encode(), tensors, len(arrays))
        else:
            self._api.session_set_input(self._session, name.encode(), tensors)
        self._bound[name] = arrays

    def run(self, feeds=()):
        """Copies of all outputs. `feeds` is a dict by name, or a list in graph order."""
        if not isinstance(feeds, dict):
            feeds = dict(zip(self.input_names[: len(feeds)], feeds, strict=True))
        for name, value in feeds.items():
            self.bind(name, value)
        self._api.session_run(self._session)
        return [self._output(port) for port in self._outputs]

    def pieces(self, feeds):
        """Gives each piece's outputs, and the axes along which they join the last."""
        for name, value in feeds.items():
            self.bind(name, value)
        is_last = c.c_bool()
        while not is_last:
            self._api.session_run_piece(self._session, c.byref(is_last))
            axes = [
                self._api.session_piece_axis(self._session, o.name, None) for o in self._outputs
            ]
            yield [self._output(port) for port in self._outputs], axes

    def run_in_pieces(self, feeds):
        """The joined outputs, and how many pieces there were."""
        pieces, axes = zip(*self.pieces(feeds), strict=True)
        return [
            parts[-1] if axis < 0 else np.concatenate(parts, axis)
            for parts, axis in zip(zip(*pieces, strict=True), axes[0], strict=True)
        ], len(pieces)

    def set_timeout(self, seconds):
        self._api.session_set_timeout(self._session, seconds)

    def memory(self):
        return self._api.session_memory(self._session)

    def trim(self):
        self._api.session_trim(self._session)

    def steps(self, *runs):
        """Runs once with each of the feeds, and gives the fields of each phasor_step_info."""
        self._api.session_profile(self._session, True)
        for feeds in runs or [()]:
            self.run(feeds)
        steps = [
            {name: _decoded(getattr(step.contents, name)) for name, _ in _Step._fields_}
            for step in _listed(self._api.session_step, self._session)
        ]
        self._api.session_profile(self._session, False)
        return steps

    def _output(self, port):
        if not port.is_sequence:
            tensor = _Tensor()
            self._api.session_get_output(self._session, port.name, c.byref(tensor))
            return _to_array(tensor)
        items, count = c.POINTER(_Tensor)(), c.c_size_t()
        self._api.session_get_output_sequence(
            self._session, port.name, c.byref(items), c.byref(count)
        )
        return [_to_array(items[i]) for i in range(count.value)]


def run(model, feeds=(), **options):
    """The outputs of one run in a new session."""
    return Session(model, **options).run(feeds)
