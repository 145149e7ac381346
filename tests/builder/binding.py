"""<phasor/builder.h> by ctypes: `b.add_x(...)` is phasor_add_x(builder, ...)."""

import ctypes as c

from support import phasor

FLOAT32, INT64, FLOAT64 = 1, 7, 11


class Handle(c.c_void_p):
    """ctypes turns a plain c_void_p result into an int, but leaves a subclass alone."""


def _converted(argument):
    if isinstance(argument, list):
        return [(c.c_int64 * len(argument))(*argument), c.c_size_t(len(argument))]
    if isinstance(argument, str):
        return [argument.encode()]
    convert = {int: c.c_int64, float: c.c_double}.get(type(argument))
    return [convert(argument) if convert else argument]


def call(name, *arguments):
    """A list of integers stands for an array and its length."""
    function = phasor.library().cdll["phasor_" + name]
    function.restype = Handle
    return function(*(item for argument in arguments for item in _converted(argument)))


def with_attributes(node, **attributes):
    for name, value in attributes.items():
        call({int: "set_int", str: "set_string", list: "set_ints"}[type(value)], node, name, value)
    return node


class Builder:
    def __init__(self, opset):
        self.handle = call("builder_create", "test", opset)

    def __del__(self):
        call("builder_free", self.handle)

    def __getattr__(self, name):
        return lambda *arguments: call(name, self.handle, *arguments)

    def saved(self):
        data, size = c.c_void_p(), c.c_size_t()
        status = self.builder_bytes(c.byref(data), c.byref(size))
        assert not status, phasor.library().status_message(status)
        return c.string_at(data, size.value)
