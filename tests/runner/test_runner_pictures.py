"""PNG files, read back pixel by pixel."""

import cli
import numpy as np
import pytest
from PIL import Image

DARKEST, LIGHTEST = (0x44, 0x01, 0x54), (0xFD, 0xE7, 0x25)
AREA = np.s_[44:444, 90:1090]


def draw(x, shape, command="run m.onnx x.npy"):
    cli.identity(shape)
    np.save("x.npy", np.float32(x))
    cli.run(f"{command} -o y.png")
    return np.asarray(Image.open("y.png")).astype(int)


def test_a_matrix_is_a_heat_map_that_grows_lighter_with_labels_around_it():
    x = np.tile(np.linspace(-1, 1, 50), (20, 1))
    x[0, 10] = np.nan
    pixels = draw(x, "[20,50]")
    top = pixels[AREA][0]
    assert (tuple(top[0]), tuple(top[-1])) == (DARKEST, LIGHTEST)
    assert (np.diff(top[::20] @ [0.2126, 0.7152, 0.0722]) > 0).all()
    assert tuple(pixels[AREA][-1, 210]) == (200, 200, 200)
    for margin in (pixels[:40], pixels[452:470], pixels[475:], pixels[:, :25], pixels[:, 30:82]):
        assert (margin < 128).any()


def test_a_series_is_a_line_and_a_short_event_survives():
    x = np.zeros(100_000)
    x[25_050] = 1
    is_drawn = (draw([x], "[1,T]")[AREA] < 200).any(2)
    assert is_drawn[380:384].any(0).all()
    assert set(np.flatnonzero(is_drawn[30])) <= {249, 250, 251}
    assert is_drawn[30].any()


@pytest.mark.parametrize("shape", ["[1,T,12]", "[1,12,T]"])
def test_a_streams_calls_lie_side_by_side(shape):
    x = np.add.outer(np.arange(40), np.arange(12) * 3)
    streamed = draw(x, shape, "stream m.onnx x.npy --chunk 5")
    assert (streamed[AREA] == draw(x.T, "[12,40]")[AREA]).all()


@pytest.mark.parametrize(
    "x", [3, np.zeros((9, 9)), np.full(5, np.nan), [np.inf, 3e38, -3e38], np.ones((3, 4, 5, 2))]
)
def test_anything_with_elements_can_be_drawn(x):
    shape = str(list(np.shape(x))) if np.ndim(x) else ""
    assert draw(x, shape).shape == (502, 1210, 3)


def test_a_power_is_drawn_in_decibels():
    cli.identity("[3]", metadata={"quantity.y": "power"})
    np.save("x.npy", np.float32([1, 1e-3, 1e-6]))
    cli.run("run m.onnx x.npy -o y.png")
    is_drawn = (np.asarray(Image.open("y.png"))[AREA] < 200).any(2)
    assert np.flatnonzero(is_drawn[:, 500]).mean() == pytest.approx(200, abs=2)
