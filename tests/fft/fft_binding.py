"""<phasor/fft.h> on NumPy arrays, by ctypes."""

import ctypes as c
import functools

import numpy as np

from support import phasor

KINDS = ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft"]
SCALINGS = ["backward", "ortho", "forward", "one", "sqrt_n", "n"]
REAL, INTERLEAVED, SPLIT = 1, 2, 3
_Ints = c.POINTER(c.c_int64)


class _Spec(c.Structure):
    _fields_ = (
        ("size", c.c_size_t),
        ("input_type", c.c_int),
        ("output_type", c.c_int),
        ("axis_count", c.c_size_t),
        ("kind", c.c_int),
        ("scaling", c.c_int),
        ("rank", c.c_size_t),
        ("input_shape", _Ints),
        ("output_shape", _Ints),
        ("axes", c.POINTER(c.c_int)),
        ("lengths", _Ints),
        ("input_strides", _Ints),
        ("output_strides", _Ints),
        ("input_layout", c.c_int),
        ("output_layout", c.c_int),
        ("threads", c.c_int),
        ("isa", c.c_char_p),
        ("allocator", c.c_void_p),
    )


@functools.cache
def api():
    library = phasor.library()
    status, pointer, size = library.STATUS, library.POINTER, library.SIZE
    library.declare("fft_plan_create", status, pointer, pointer)
    library.declare("fft_plan_free", None, pointer)
    library.declare("fft_workspace_size", size, pointer)
    library.declare("fft_execute_split", status, *[pointer] * 6, size)
    for name in ("fftshift", "ifftshift"):
        library.declare(name, status, pointer, pointer, size, size, pointer, size, pointer)
    for name in ("fftfreq", "rfftfreq"):
        library.declare(name, status, c.c_int64, c.c_double, pointer)
    for name in ("fft_next_fast_length", "fft_next_power_of_two"):
        library.declare(name, c.c_int64, c.c_int64)
    return library


def ints(values, kind=c.c_int64):
    return None if values is None else (kind * len(values))(*values)


def _side(array):
    """The first plane, the layout, the strides and the two pointers."""
    split = isinstance(array, tuple)
    first = array[0] if split else array
    layout = SPLIT if split else INTERLEAVED if np.iscomplexobj(array) else REAL
    strides = ints([stride // first.itemsize for stride in first.strides])
    return first, layout, strides, (first.ctypes.data, array[1].ctypes.data if split else None)


def transform(kind, x, out, axes=(-1,), lengths=None, scaling="backward", isa=None, threads=1):
    """Writes to `out` and returns it. Each side is an array, or a tuple of two planes."""
    source, input_layout, input_strides, inputs = _side(x)
    target, output_layout, output_strides, outputs = _side(out)
    types = {np.float32: 1, np.float64: 11}
    spec = _Spec(
        size=c.sizeof(_Spec),
        input_type=types[source.real.dtype.type],
        output_type=types[target.real.dtype.type],
        axis_count=len(axes),
        kind=KINDS.index(kind),
        scaling=SCALINGS.index(scaling),
        rank=source.ndim,
        input_shape=ints(source.shape),
        output_shape=ints(target.shape),
        axes=ints(axes, c.c_int),
        lengths=ints(lengths),
        input_strides=input_strides,
        output_strides=output_strides,
        input_layout=input_layout,
        output_layout=output_layout,
        threads=threads,
        isa=isa and isa.encode(),
    )
    plan = c.c_void_p()
    api().fft_plan_create(c.byref(spec), c.byref(plan))
    try:
        workspace = np.full(api().fft_workspace_size(plan), 255, np.uint8)
        api().fft_execute_split(plan, *inputs, *outputs, workspace.ctypes.data, workspace.size)
    finally:
        api().fft_plan_free(plan)
    return out
