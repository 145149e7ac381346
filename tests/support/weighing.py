"""The memory that a model holds, counted by an allocator of our own."""

import ctypes as c

from support import phasor

_libc = c.CDLL(None)
_libc.malloc.restype = c.c_void_p
_Allocate = c.CFUNCTYPE(c.c_void_p, c.c_void_p, c.c_size_t)
_Release = c.CFUNCTYPE(None, c.c_void_p, c.c_void_p, c.c_size_t)


class _Allocator(c.Structure):
    _fields_ = (("allocate", _Allocate), ("release", _Release), ("context", c.c_void_p))


def held_after(run, models, **options):
    """The bytes of weights, tables and plans, once `run` has used a session on each model."""
    sizes = {}

    def allocate(_, size):
        memory = _libc.malloc(c.c_size_t(size))
        sizes[memory] = size
        return memory

    def release(_, memory, _size):
        del sizes[memory]
        _libc.free(c.c_void_p(memory))

    allocator = _Allocator(_Allocate(allocate), _Release(release))
    sessions = [phasor.Session(m, allocator=c.addressof(allocator), **options) for m in models]
    run(*sessions)
    for i in range(len(sessions)):
        sessions[i].leave_model_alone()
    held = sum(sizes.values())
    sessions.clear()  # while the allocator lives
    return held
