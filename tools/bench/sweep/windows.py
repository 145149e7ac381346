"""Single convolutions and pools of the kinds that signal models use.

Shapes are written as 1x8x100. Each layer is padded so that its size changes by the stride alone.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from sweep.graph import Attribute, Graph


def sizes(text: str) -> list[int]:
    return [int(n) for n in text.split("x")]


def window(taps: Sequence[int], stride: str, dilation: str) -> dict[str, Attribute]:
    strides, dilations = (sizes(text) if text else [1] * len(taps) for text in (stride, dilation))
    spans = [(n - 1) * d + 1 for n, d in zip(taps, dilations, strict=True)]
    pads = [max(span - s + 1, 0) // 2 for span, s in zip(spans, strides, strict=True)]
    return {"strides": strides, "dilations": dilations, "pads": pads * 2}


def conv(g: Graph, x: str, w: str, stride: str = "", dilation: str = "") -> None:
    maps, channels, *taps = sizes(w)
    operands = g.input(*sizes(x)), g.weights(*sizes(w)), g.weights(maps)
    g.node("Conv", *operands, group=sizes(x)[1] // channels, **window(taps, stride, dilation))


def across(g: Graph, x: str, w: str) -> None:
    """Without padding, as a spatial filter takes all of an EEG's electrodes."""
    g.node("Conv", g.input(*sizes(x)), g.weights(*sizes(w)), group=sizes(x)[1] // sizes(w)[1])


def transposed(g: Graph, x: str, w: str, stride: str) -> None:
    _, maps, *taps = sizes(w)
    operands = g.input(*sizes(x)), g.weights(*sizes(w)), g.weights(maps)
    g.node("ConvTranspose", *operands, **window(taps, stride, ""))


def pool(g: Graph, x: str, taps: str, stride: str = "", *, op: str) -> None:
    g.node(op, g.input(*sizes(x)), kernel_shape=sizes(taps), **window(sizes(taps), stride, ""))


POOLS = {
    "halving": ("1x64x8000", "2", "2"),
    "thirds": ("1x60x5000", "3", "3"),
    "overlapping": ("1x64x4000", "3", "2"),
    "smoothing": ("1x32x4000", "9"),
    "wide": ("1x4x16000", "401"),
    "framing": ("1x2x48000", "400", "160"),
    "eeg": ("1x40x1x976", "1x75", "1x15"),
    "eighths": ("1x16x1x1000", "1x8", "1x8"),
    "image-2x2": ("1x64x100x64", "2x2", "2x2"),
    "image-3x3": ("1x64x100x40", "3x3", "2x2"),
    "image-bands": ("1x64x200x20", "1x2", "1x2"),
    "image-narrow": ("1x128x100x5", "2x1", "2x1"),
    "image-small": ("1x256x12x6", "3x3"),
    "peaks-2d": ("1x1x300x257", "15x15"),
}

# A name, a builder and its arguments.
LAYERS: dict[str, tuple[Callable[..., None], *tuple[str, ...]]] = {
    "dilated-3": (conv, "1x64x8000", "64x64x3", "", "4"),
    "dilated-far": (conv, "1x64x8000", "128x64x3", "", "256"),
    "causal-2": (conv, "1x32x8000", "64x32x2", "", "16"),
    "vocoder-7": (conv, "1x128x2000", "128x128x7", "", "3"),
    "vocoder-11": (conv, "1x256x600", "256x256x11"),
    "vocoder-out": (conv, "1x32x60000", "1x32x7"),
    "wide-short": (conv, "1x1024x60", "1024x1024x3"),
    "text-5": (conv, "1x192x250", "384x192x5"),
    "pointwise": (conv, "1x256x1000", "512x256x1"),
    "pointwise-short": (conv, "1x192x50", "192x192x1"),
    "pointwise-thin": (conv, "1x16x100x129", "16x16x1x1"),
    "waveform-in": (conv, "1x1x48000", "512x1x10", "5"),
    "strided-3": (conv, "1x512x400", "512x512x3", "2"),
    "strided-8": (conv, "1x48x16000", "96x48x8", "4"),
    "filter-bank": (conv, "1x1x16000", "80x1x251"),
    "decimator": (conv, "1x1x160000", "1x1x41", "3"),
    "grouped-41": (conv, "1x64x4000", "256x4x41", "4"),
    "grouped-128": (conv, "1x768x150", "768x48x128"),
    "depthwise-3": (conv, "1x512x1000", "512x1x3", "", "8"),
    "depthwise-31": (conv, "1x256x200", "256x1x31"),
    "depthwise-3x3": (conv, "1x96x32x50", "96x1x3x3"),
    "depthwise-small": (conv, "1x256x8x13", "256x1x3x3"),
    "depthwise-strided": (conv, "1x96x64x100", "96x1x5x5", "2x2"),
    "image-in": (conv, "1x1x300x80", "32x1x3x3"),
    "image-3x3": (conv, "1x64x100x64", "64x64x3x3"),
    "image-5x5": (conv, "1x32x100x64", "32x32x5x5"),
    "image-7x7": (conv, "1x16x100x64", "16x16x7x7"),
    "image-deep": (conv, "1x256x12x8", "256x256x3x3"),
    "image-strided": (conv, "1x64x100x39", "64x64x3x3", "2x2"),
    "image-out": (conv, "1x64x100x132", "1x64x5x5"),
    "encoder-2x3": (conv, "1x32x100x81", "64x32x2x3", "1x2"),
    "eeg-time": (conv, "1x1x22x1000", "8x1x1x64"),
    "upsample-8": (transposed, "1x256x250", "256x128x16", "8"),
    "upsample-2": (transposed, "1x64x8000", "64x32x4", "2"),
    "upsample-6": (transposed, "1x256x600", "256x128x12", "6"),
    "waveform-out": (transposed, "1x512x2000", "512x1x16", "8"),
    "decoder-2x3": (transposed, "1x64x100x40", "64x32x2x3", "1x2"),
    "frame-pointwise": (conv, "1x16x1x33", "16x16x1x1"),
    "frame-depthwise": (conv, "1x16x3x33", "16x1x3x3"),
    "frame-strided": (conv, "1x9x1x129", "16x9x1x5", "1x2"),
    "frame-wide": (conv, "1x129x4", "128x129x3"),
    "frame-up": (transposed, "1x16x1x65", "16x2x1x5", "1x2"),
    "seismic-in": (conv, "1x3x3001", "8x3x7"),
    "seismic-down": (conv, "1x8x3001", "8x8x7", "4"),
    "seismic-deep": (conv, "1x64x12", "128x64x7"),
    "seismic-up": (transposed, "1x32x188", "32x16x7", "4"),
    "ecg-15": (conv, "1x12x5000", "32x12x15", "2"),
    "codec-down": (conv, "1x64x6000", "128x64x10", "5"),
    "sinc-strided": (conv, "1x1x80000", "80x1x251", "10"),
    "stem-127": (conv, "1x1x80000", "288x1x127", "64"),
    "eeg-space": (across, "1x8x22x1000", "16x1x22x1"),
    "eeg-separable": (conv, "1x16x1x250", "16x1x1x16"),
    "time-down-rows": (conv, "1x32x200x6", "32x32x5x1"),
    "image-strided-in": (conv, "1x1x400x80", "256x1x3x3", "2x2"),
    "image-tiny": (conv, "1x96x6x4", "96x96x1x3"),
    "depthwise-narrow": (conv, "1x512x6x4", "512x1x3x3"),
    "depthwise-halving": (conv, "1x256x12x8", "256x1x3x3", "2x2"),
    "depthwise-down": (conv, "1x128x2000", "128x1x5", "2"),
    "batch-of-frames": (conv, "300x64x4", "64x64x3", "2"),
    **{
        f"{kind}-{name}": (partial(pool, op=op), *arguments)
        for kind, op in (("max", "MaxPool"), ("mean", "AveragePool"))
        for name, arguments in POOLS.items()
    },
}


def graphs() -> Iterator[tuple[str, Graph]]:
    for name, (build, *arguments) in LAYERS.items():
        build(graph := Graph(), *arguments)
        yield name, graph
