"""With 32-bit pointers, a size just past 2^32 bytes would wrap to a small one."""

import numpy as np
import onnx
import pytest

from support import phasor
from support.graphs import text_model

# Each makes `big` from `x`, which is n ones that take no memory.
STEPS = {
    "map": "big = Sin(x)",
    "copy": "big = Concat <axis = 0> (x, x)",
    "scan": "big = CumSum(x, zero)",
    "cast": "big = Cast <to = 11> (x)",
    "pad": "pads = Concat <axis = 0> (n, n) big = Pad(one, pads)",
    "tile": "big = Tile(one, n)",
    "range": "end = Squeeze(n) big = Range(zero, end, step)",
    "softmax": "big = Softmax(x)",
    "top": "big, order = TopK(x, n)",
    "unique": "u, first, big = Unique(x)",
    "nonzero": "big = NonZero(x)",
    "gather": "at = Expand(zero, n) big = Gather(one, at)",
    "product": "a = Reshape(x, column) b = Reshape(one, column) big = MatMul(a, b)",
    "convolution": "a = Reshape(x, row) w = Constant <value = float[1,1,3] {1,2,3}> () "
    "big = Conv(a, w)",
    "filter": "a = Reshape(one, row) w = Reshape(x, row) big = ConvTranspose(a, w)",
    "pool": "a = Reshape(x, row) big = MaxPool <kernel_shape = [3]> (a)",
    "transform": "a = Reshape(one, row) end = Squeeze(n) big = DFT(a, end, step)",
    "window": "end = Squeeze(n) big = HannWindow(end)",
    "resize": "big = Resize(one, , , n)",
    "split": "parts = SplitToSequence(x) big = ConcatFromSequence <axis = 0> (parts)",
    "cell": "shape = Constant <value = int64[3] {-1,1,1}> () a = Reshape(x, shape) "
    "w = Reshape(one, row) big = RNN <hidden_size = 1> (a, w, w)",
}
COUNTS = [2**30 + 2**20, 2**32 + 16]


def saved(tmp_path, step):
    model = text_model(f"""(float[1] one, int64[1] n) => (big) {{
        zero = Constant <value_int = 0> ()
        step = Constant <value_int = 1> ()
        row = Constant <value_ints = [1, 1, -1]> ()
        column = Constant <value_ints = [-1, 1]> ()
        x = Expand(one, n)
        {step} }}""")
    onnx.save(model, tmp_path / "model.onnx")
    return tmp_path / "model.onnx"


def feeds(count):
    return {"one": np.ones(1, np.float32), "n": np.array([count])}


@pytest.mark.parametrize("count", COUNTS)
@pytest.mark.parametrize("name", STEPS)
def test_a_result_beyond_the_address_space_is_refused(server, tmp_path, name, count):
    model = saved(tmp_path, STEPS[name])
    small = server.run(model, feeds(16))["big"]
    for path in (None, model):  # as a new length, and as the first
        with pytest.raises(phasor.Error, match=r"limit|memory|too large|the most is"):
            server.run(path, feeds(count))
        np.testing.assert_array_equal(server.run(None, feeds(16))["big"], small)


def test_a_view_may_be_longer_than_the_address_space(server, tmp_path):
    step = "begin = Sub(n, three) big = Slice(x, begin, n)"
    model = saved(tmp_path, f"three = Constant <value_ints = [3]> () {step}")
    assert server.run(model, feeds(2**33))["big"].tolist() == [1, 1, 1]


@pytest.mark.parametrize("count", [2**30 + 1, 2**32 + 1])
def test_a_weight_must_have_all_of_its_data(server, tmp_path, count):
    model = text_model("() => (y) { y = Identity(w) }")
    model.graph.initializer.add(name="w", data_type=1, dims=[count], raw_data=bytes(4))
    onnx.save(model, tmp_path / "model.onnx")
    with pytest.raises(phasor.Error, match=f"needs {4 * count}$"):
        server.run(tmp_path / "model.onnx", {})
