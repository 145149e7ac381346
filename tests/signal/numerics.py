"""What the signal tests share: complex values in ONNX's layout, and comparison with float64."""

import ml_dtypes
import numpy as np

REALS = [np.float32, np.float64]
HALVES = [np.float16, ml_dtypes.bfloat16]

# Of the peak of the expected values: a few units in the last place.
TOLERANCE = {np.dtype(np.float32): 2e-6, np.dtype(np.float64): 1e-14}


def noise(*shape, dtype=np.float32, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape).astype(dtype)


def to_complex(x):
    """[..., 1] as real or [..., 2] as complex, in double precision."""
    x = x.astype(np.float64)
    return x[..., 0] if x.shape[-1] == 1 else x[..., 0] + 1j * x[..., 1]


def to_pairs(z):
    """The reverse of to_complex."""
    return np.stack([z.real, z.imag], -1) if np.iscomplexobj(z) else z[..., None]


def assert_close(got, want, dtype=np.float32, slack=1):
    """`got` has the type `dtype`, and the shape and values of `want`, which is in double."""
    assert got.dtype == dtype
    assert got.shape == want.shape
    peak = np.abs(want[np.isfinite(want)]).max(initial=0)
    if np.dtype(dtype) in TOLERANCE:
        rtol, atol = 0, slack * TOLERANCE[np.dtype(dtype)] * peak
    else:  # computed in float, and rounded once
        rtol, atol = float(ml_dtypes.finfo(dtype).eps) / 2, slack * 2e-6 * peak + 2.0**-25
    np.testing.assert_allclose(got.astype(np.float64), want, rtol=rtol, atol=atol)
