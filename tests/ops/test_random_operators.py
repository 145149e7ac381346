"""The random operators' distributions and seeding."""

import ml_dtypes
import numpy as np
import pytest
import scipy.stats
from onnx import TensorProto, helper

from support import graphs, phasor

COUNT = 100_001
SEEDED = {"options": {"seed": 1}, "opset": 22}


def session(op="RandomNormal", *, model_seed=0, **attributes):
    model, _ = graphs.node_model(op, [], opset=22, shape=[64], **attributes)
    return phasor.Session(model, seed=model_seed)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("op", "attributes", "distribution"),
    [
        ("RandomUniformLike", {"low": -2.0, "high": 3.0}, scipy.stats.uniform(-2, 5)),
        ("RandomNormalLike", {"mean": 1.0, "scale": 0.5}, scipy.stats.norm(1, 0.5)),
    ],
)
def test_draws_are_independent_and_rightly_distributed(dtype, op, attributes, distribution):
    y = graphs.run_node(op, [np.zeros(COUNT, dtype)], **SEEDED, **attributes)
    assert (y.dtype, y.shape) == (dtype, (COUNT,))
    assert scipy.stats.kstest(y, distribution.cdf).pvalue > 1e-3
    for series in (y, (y - y.mean()) ** 2):
        power = np.abs(np.fft.rfft(series - series.mean(), 2 * COUNT)) ** 2
        correlation = np.fft.irfft(power)
        assert np.abs(correlation[1:] / correlation[0]).max() < 6 / np.sqrt(COUNT)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_uniform_halves_stay_below_one(dtype):
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    y = graphs.run_node("RandomUniform", [], shape=[COUNT], dtype=kind, **SEEDED)
    assert y.dtype == dtype
    assert 0 <= y.min() < 0.01 and 0.99 < y.max() < 1


def test_bernoulli_follows_its_chances():
    chances = np.repeat([[0], [0.3], [1]], COUNT, 1)
    y = graphs.run_node("Bernoulli", [chances], dtype=TensorProto.BOOL, **SEEDED)
    assert y.dtype == bool
    assert y.mean(1).tolist() == [0, pytest.approx(0.3, abs=0.006), 1]


def test_every_run_draws_anew():
    for running in (session(), session(seed=3.0), session(model_seed=3)):
        assert not np.isin(running.run()[0], running.run()[0]).any()


def test_a_seed_repeats_the_draws():
    def first(**seeds):
        return session(**seeds).run()[0].tolist()

    assert first(model_seed=5) == first(model_seed=5) != first(model_seed=6)
    assert first(seed=1.5, model_seed=5) == first(seed=1.5, model_seed=6) != first(seed=2.5)
    assert first() != first()


def test_twin_nodes_draw_apart():
    model, _ = graphs.node_model("RandomUniform", [], opset=22, shape=[64])
    model.graph.node.append(helper.make_node("RandomUniform", [], ["twin"], shape=[64]))
    model.graph.output.append(helper.make_empty_tensor_value_info("twin"))
    assert not np.isin(*phasor.run(model, seed=1)).any()


@pytest.mark.parametrize("shape", [(), (0, 3)])
def test_scalars_and_empty_tensors(shape):
    assert graphs.run_node("RandomNormalLike", [np.zeros(shape)], **SEEDED).shape == shape


def test_the_result_must_be_a_float():
    with pytest.raises(phasor.Error, match="must be a float, not int64"):
        graphs.run_node("RandomNormalLike", [[1]], **SEEDED)


def test_dropout_in_training_mode_drops_anew_on_each_run():
    x = np.arange(1, 5001, dtype=np.float32)
    model, feeds = graphs.node_model("Dropout", [x, 0.25, True], opset=22, outputs=2, seed=7)
    session = phasor.Session(model)
    (y, first), (_, second) = session.run(feeds), session.run(feeds)
    np.testing.assert_array_equal(first, np.random.RandomState(7).uniform(size=x.size) >= 0.25)
    np.testing.assert_allclose(y, x * first / 0.75, rtol=1e-6)
    assert abs((first & second).mean() - 0.75**2) < 0.03
