"""The number of threads changes no bit of a result."""

import pytest
from planned import noise

from support import graphs, paths, phasor

OURS = {"opset": 1, "domain": "ai.phasor"}
ONNX = {"opset": 20}
STEPS = {
    "welch": ("PSD", [(400_000,)], OURS | {"method": "welch"}),
    "overlap-save": ("FFTConvolve", [(500_000,), (300,)], OURS),
    "large product": ("MatMul", [(2, 520, 512), (2, 512, 530)], ONNX),
    "thin product": ("MatMul", [(3, 30_000), (30_000, 40)], ONNX),
    "winograd": ("Conv", [(1, 64, 20, 30), (96, 64, 3, 3)], ONNX | {"constant": (1,)}),
    "long filter": ("Conv", [(1, 2, 150_000), (3, 2, 500)], ONNX | {"constant": (1,)}),
    "transposed": ("ConvTranspose", [(1, 32, 2000), (32, 16, 8)], ONNX | {"strides": [4]}),
    "sum": ("ReduceSum", [(1_000_000,)], ONNX),
    "softmax": ("Softmax", [(2, 300_000)], ONNX),
    "long transform": ("DFT", [(1, 1 << 19, 2)], ONNX),
    "many transforms": ("DFT", [(1001, 400, 1)], ONNX | {"onesided": 1}),
    "recurrent": (
        "LSTM",
        [(20, 3, 64), (1, 1024, 64), (1, 1024, 256)],
        ONNX | {"hidden_size": 256},
    ),
}


def assert_same_bits(model, feeds):
    alone = phasor.run(model, feeds, threads=1)
    for threads in 2, 3, 8:
        for got, want in zip(phasor.run(model, feeds, threads=threads), alone, strict=True):
            assert got.tobytes() == want.tobytes(), threads


@pytest.mark.parametrize("name", STEPS)
def test_of_one_large_step(name):
    op, shapes, arguments = STEPS[name]
    inputs = [noise(*shape, seed=seed) for seed, shape in enumerate(shapes)]
    assert_same_bits(*graphs.node_model(op, inputs, **arguments))


@pytest.mark.parametrize("name", ["denoise", "log-mel", "welch-psd", "fir-filter"])
def test_of_a_ready_model(name):
    assert_same_bits(paths.BUILD / "models" / f"{name}.onnx", [noise(1, 400_000)])
