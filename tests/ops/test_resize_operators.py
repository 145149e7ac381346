"""Resize and Upsample in every mode and opset."""

import numpy as np
import pytest
import scipy.ndimage
from onnx.reference import ReferenceEvaluator

from support import graphs, peer, phasor

RANDOM = np.random.default_rng(0)
TRANSFORMATIONS = [
    "half_pixel",
    "half_pixel_symmetric",
    "pytorch_half_pixel",
    "align_corners",
    "asymmetric",
]
MODES = [
    {"mode": "nearest", "nearest_mode": "round_prefer_floor"},
    {"mode": "nearest", "nearest_mode": "round_prefer_ceil"},
    {"mode": "nearest", "nearest_mode": "floor"},
    {"mode": "nearest", "nearest_mode": "ceil"},
    {"mode": "linear"},
    {"mode": "linear", "antialias": 1},
    {"mode": "cubic"},
    {"mode": "cubic", "cubic_coeff_a": -0.5, "exclude_outside": 1},
    {"mode": "cubic", "antialias": 1},
]


def noise(*shape):
    return RANDOM.standard_normal(shape).astype(np.float32)


def floats(*values):
    return np.array(values, np.float32)


def compare_with_reference(inputs, **attributes):
    model, feeds = graphs.node_model("Resize", inputs, opset=19, **attributes)
    (want,) = ReferenceEvaluator(model).run(None, feeds)
    np.testing.assert_allclose(phasor.run(model, feeds)[0], want, atol=1e-5, strict=True)


@pytest.mark.parametrize("mode", MODES, ids=str)
@pytest.mark.parametrize("transformation", TRANSFORMATIONS)
@pytest.mark.parametrize("scales", [(1, 2, 4), (2, 1.25, 3), (1, 0.25, 0.5), (1, 4, 1.75)])
def test_scales(mode, transformation, scales):
    inputs = [noise(2, 10, 14), None, floats(*scales)]
    compare_with_reference(inputs, coordinate_transformation_mode=transformation, **mode)


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("policy", ["stretch", "not_larger", "not_smaller"])
def test_sizes_of_some_axes(mode, policy):
    inputs = [noise(8, 3, 16), None, None, np.array([8, 32])]
    compare_with_reference(inputs, mode=mode, axes=[2, 0], keep_aspect_ratio_policy=policy)


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
@pytest.mark.parametrize("sizes", [(2, 5, 9), (2, 1, 17)])
def test_cropping_extrapolates(mode, sizes):
    region = floats(0, 0.25, -0.25, 1, 1.25, 0.75)
    compare_with_reference(
        [noise(2, 6, 7), region, None, np.array(sizes)],
        mode=mode,
        coordinate_transformation_mode="tf_crop_and_resize",
        extrapolation_value=7.0,
    )


@pytest.mark.parametrize("mode", ["nearest", "linear"])
@pytest.mark.parametrize("scales", [(1, 1, 2, 3), (1, 1, 1.5, 2.25), (1, 1, 0.75, 0.375)])
def test_old_opsets(mode, scales):
    x = noise(1, 2, 7, 9)
    peer.compare_node("Resize", [x, floats(*scales)], opset=10, mode=mode)
    peer.compare_node(
        "Resize",
        [x, floats(), floats(*scales)],
        opset=11,
        mode=mode,
        coordinate_transformation_mode="tf_half_pixel_for_nn" if mode == "nearest" else None,
    )
    if min(scales) >= 1:
        peer.compare_node("Upsample", [x, floats(*scales)], opset=9, mode=mode)
        attribute = [float(scale) for scale in scales]
        peer.compare_node("Upsample", [x], opset=7, mode=mode, scales=attribute)


@pytest.mark.parametrize("length", [1, 2, 40])
@pytest.mark.parametrize("factor", [2, 7, 300])
def test_linear_upsampling_of_a_signal(length, factor):
    x = noise(length)
    got = graphs.run_node("Resize", [x, None, floats(factor)], opset=19, mode="linear")
    want = np.interp((np.arange(length * factor) + 0.5) / factor - 0.5, np.arange(length), x)
    np.testing.assert_allclose(got, want, atol=1e-6)


@pytest.mark.parametrize(("scale", "length", "step"), [(1 / 3, 7, 3), (1 / 300, 1000, 300)])
def test_a_scale_means_the_fraction_that_it_rounds(scale, length, step):
    x = np.arange(length * step)
    got = graphs.run_node(
        "Resize",
        [x, None, floats(scale)],
        opset=19,
        coordinate_transformation_mode="asymmetric",
        nearest_mode="floor",
    )
    np.testing.assert_array_equal(got, x[::step], strict=True)
    assert graphs.run_node("Resize", [x[:10], None, floats(0.7)], opset=19).shape == (7,)


@pytest.mark.parametrize("rounding", ["floor", "ceil"])
def test_a_position_on_an_input_is_exact(rounding):
    """ONNX's reference misses the centre here by a rounding error, and picks a neighbour."""
    for scale in [1.25, 0.375]:
        got = graphs.run_node(
            "Resize",
            [np.arange(9), None, floats(scale)],
            opset=19,
            coordinate_transformation_mode="half_pixel_symmetric",
            nearest_mode=rounding,
        )
        assert got[len(got) // 2] == 4


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.int32])
def test_integers_round_and_saturate(dtype):
    limits = np.iinfo(dtype)
    x = np.array([limits.min, limits.min, limits.max, limits.max, 3, 10], dtype)
    compare_with_reference([x, None, floats(2)], mode="cubic")


def test_empty_results():
    got = graphs.run_node("Resize", [noise(0, 3), None, floats(2, 2)], opset=19, mode="linear")
    assert got.shape == (0, 6)
    assert graphs.run_node("Resize", [noise(3), None, floats(0.25)], opset=19).shape == (0,)


@pytest.mark.parametrize(
    ("inputs", "attributes", "message"),
    [
        ([], {}, "scales has 0 values, but there are 2 axes"),
        ([None, floats(1, 0)], {}, "scale of axis 1 is 0"),
        ([None, floats(1, np.nan)], {}, "scale of axis 1 is nan"),
        ([None, floats(1e10, 1e10)], {}, "too large"),
        ([None, floats(1, 2), [2, 2]], {}, "only one of"),
        ([None, None, [2, -1]], {}, "from 3 to -1"),
        ([None, None, [2, 2]], {"axes": [1, -1]}, "axis 1 twice"),
        ([None, floats(1, 2)], {"mode": "area"}, "area"),
        (
            [floats(0, 1), floats(1, 2)],
            {"coordinate_transformation_mode": "tf_crop_and_resize"},
            "roi has 2 values",
        ),
    ],
)
def test_errors_name_the_fault(inputs, attributes, message):
    with pytest.raises(phasor.Error, match=message):
        graphs.run_node("Resize", [noise(2, 3), *inputs], opset=19, **attributes)


@pytest.mark.parametrize("scale", [0.6, 1.05, 2.5])
def test_aligned_corners_meet_whatever_the_scale_leaves_over(scale):
    x = np.arange(7, dtype=np.float32)
    options = {"mode": "linear", "coordinate_transformation_mode": "align_corners"}
    got = graphs.run_node("Resize", [x, None, np.float32([scale])], opset=19, **options)
    np.testing.assert_allclose(got, np.linspace(0, 6, int(7 * scale)), atol=1e-6)


@pytest.mark.parametrize(
    ("padding", "mode"),
    [("zeros", "grid-constant"), ("border", "nearest"), ("reflection", "mirror")],
)
def test_grid_sample_warps_a_long_signal(padding, mode):
    rng = np.random.default_rng(0)
    x, grid = rng.standard_normal((1, 1, 50_000)), rng.uniform(-3.5, 3.5, (1, 20_000, 1))
    got = graphs.run_node("GridSample", [x, grid], opset=22, padding_mode=padding, align_corners=1)
    positions = (grid[..., 0] + 1) / 2 * (x.size - 1)
    want = scipy.ndimage.map_coordinates(x[0, 0], positions, order=1, mode=mode)
    np.testing.assert_allclose(got[0, 0], want, atol=1e-9)


@pytest.mark.parametrize("mode", ["nearest", "linear", "cubic"])
def test_grid_sample_gives_zeros_far_outside_whatever_is_inside(mode):
    x = np.full((1, 1, 3), np.nan, np.float32)
    grid = np.float32([-np.inf, -1e30, -9, 9, 1e30, np.inf]).reshape(1, -1, 1)
    assert graphs.run_node("GridSample", [x, grid], opset=22, mode=mode).tolist() == [[[0] * 6]]
