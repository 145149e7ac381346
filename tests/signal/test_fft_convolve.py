"""FFTConvolve against SciPy."""

import numpy as np
import pytest
import scipy.signal
from numerics import noise
from toolkit import Dice, assert_matches, call, given, wide

from support import graphs, phasor

MODES = ["full", "same", "valid"]


def check(dice, shapes, **common):
    is_complex = dice.chance(0.3)
    a, b = (dice.signal(shape, is_complex) for shape in shapes)
    ours = {"complex": is_complex, "constant": dice.pick((), (0,), (1,)), "options": dice.options}
    try:
        want = scipy.signal.fftconvolve(wide(a), wide(b), **given(**common))
    except ValueError:
        with pytest.raises(phasor.Error, match="mode 'valid' needs"):
            call("FFTConvolve", a, b, **ours, **common)
        return
    # Errors are in proportion to the full result, of which a small part may be kept.
    slack = abs(scipy.signal.fftconvolve(a, b, axes=common.get("axes"))).max() / abs(want).max()
    assert_matches(call("FFTConvolve", a, b, **ours, **common), want, dice.dtype, slack)


@pytest.mark.parametrize("seed", range(120))
def test_any_shapes_and_axes(seed):
    dice = Dice(seed)
    rank = dice.between(1, 3)
    a, b = dice.shape(rank), dice.shape(rank)
    axes = dice.maybe(dice.rng.permutation(rank)[: dice.between(1, rank)].tolist())
    for axis in set(range(rank)) - set(axes or range(rank)):
        b[axis] = dice.pick(1, a[axis])
    axes = axes and [axis - dice.pick(0, rank) for axis in axes]
    check(dice, dice.pick((a, b), (b, a)), mode=dice.pick(None, *MODES), axes=axes)


@pytest.mark.parametrize("seed", range(60))
def test_one_side_much_longer(seed):
    dice = Dice(seed)
    signal, taps = [dice.between(3000, 30_000)], [dice.pick(2, 31, 64, 65, 257, 600)]
    if dice.chance():
        place = dice.pick(0, 1)
        signal.insert(place, dice.between(1, 5))
        taps.insert(place, dice.between(1, 3))
    check(dice, dice.pick((signal, taps), (signal, taps), (taps, signal)), mode=dice.pick(*MODES))


@pytest.mark.parametrize("mode", MODES)
def test_extra_leading_dimensions_are_batches(mode):
    x, h = noise(2, 3, 5000), noise(33)
    want = np.apply_along_axis(np.convolve, -1, wide(x), wide(h), mode)
    assert_matches(call("FFTConvolve", x, h, mode=mode), want, np.float32)
    want = np.array([scipy.signal.convolve(wide(h), row, mode) for row in wide(x[0])])
    assert_matches(call("FFTConvolve", h, x[0], mode=mode), want, np.float32)


@pytest.mark.parametrize(
    ("a", "b", "result"),
    [("f4", "f8", "f8"), ("i2", "f4", "f8"), ("f2", "f4", "f4"), ("f2", "f2", "f2")],
)
def test_mixed_types_take_the_wider(a, b, result):
    x, h = (10 * noise(50)).astype(a), noise(7).astype(b)
    assert_matches(call("FFTConvolve", x, h), np.convolve(wide(x), wide(h)), np.dtype(result))


def test_empty_inputs():
    assert call("FFTConvolve", noise(0), noise(5)).shape == (0,)
    assert call("FFTConvolve", noise(0, 20), noise(5)).shape == (0, 24)


@pytest.mark.parametrize("shapes", [([100_000], [4096]), ([500], [400]), ([300, 300], [9, 9])])
def test_a_constant_filter_is_transformed_once(shapes):
    def transforms(constant):
        model, feeds = graphs.node_model(
            "FFTConvolve",
            [noise(*s) for s in shapes],
            opset=1,
            domain="ai.phasor",
            constant=constant,
        )
        return sum("fft" in step["kernel"] for step in phasor.Session(model).steps(feeds))

    assert transforms([1]) == transforms([]) - len(shapes[1])


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("mode", MODES)
def test_a_long_signal_goes_in_strips_and_needs_little_memory(mode, threads):
    x, h = noise(2, 1_000_003), noise(1, 1000)
    model, feeds = graphs.node_model("FFTConvolve", [x, h], opset=1, domain="ai.phasor", mode=mode)
    session = phasor.Session(model, threads=threads)
    assert_matches(
        session.run(feeds)[0], scipy.signal.oaconvolve(wide(x), wide(h), mode), np.float32
    )
    assert session.memory() < 2 * x.nbytes
