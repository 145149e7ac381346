"""Graphs in ONNX's text form, checked against NumPy with rewrites on and off."""

import numpy as np
from onnx import helper, numpy_helper, parser

from support import phasor


def noise(*shape, seed=0, dtype=np.float32):
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def ints(*values):
    return np.array(values, np.int64)


def model_of(nodes, feeds, constants, outputs="y"):
    model = parser.parse_model(f'<ir_version: 9, opset_import: ["": 20]> g () => () {{ {nodes} }}')
    for name, x in feeds.items():
        element = helper.np_dtype_to_tensor_dtype(x.dtype)
        model.graph.input.append(helper.make_tensor_value_info(name, element, None))
    model.graph.output.extend(map(helper.make_empty_tensor_value_info, outputs.split()))
    model.graph.initializer.extend(
        numpy_helper.from_array(np.asarray(x), name) for name, x in constants.items()
    )
    return model


def check(nodes, feeds, constants, want, peak_tol=2e-6):
    """Asserts that y is `want`, and gives the steps of the optimised plan."""
    model = model_of(nodes, feeds, constants)
    for optimize in (False, True):
        session = phasor.Session(model, optimize=optimize)
        (got,) = session.run(feeds)
        assert got.shape == want.shape
        np.testing.assert_allclose(got, want, rtol=0, atol=peak_tol * np.abs(want).max())
    return session.steps(feeds)


def rewrites(steps):
    return {name for step in steps for name in step["rewrites"].split(",") if name}


def transforms(steps):
    return sum("fft" in step["kernel"] for step in steps)


def frames_of(x, size, hop):
    return np.lib.stride_tricks.sliding_window_view(x.astype(np.float64), size, -1)[..., ::hop, :]


def overlap_add(frames, hop):
    *batch, count, size = frames.shape
    y = np.zeros((*batch, (count - 1) * hop + size))
    for frame in range(count):
        y[..., frame * hop : frame * hop + size] += frames[..., frame, :]
    return y
