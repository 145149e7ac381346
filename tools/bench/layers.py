"""Single convolutions of the kinds that signal models use: operator, x, w and attributes."""

from typing import Any

Layer = tuple[str, tuple[int, ...], tuple[int, ...], dict[str, Any]]


def conv(x: str, w: str, stride: str = "", dilation: str = "", op: str = "Conv") -> Layer:
    """Padded so that the size changes by the stride alone. Shapes are written as 1x8x100."""
    x_shape, w_shape, strides, dilations = (
        tuple(int(n) for n in text.split("x")) if text else (1,) * (x.count("x") - 1)
        for text in (x, w, stride, dilation)
    )
    spans = [(taps - 1) * d + 1 for taps, d in zip(w_shape[2:], dilations, strict=True)]
    pads = [max(span - s + 1, 0) // 2 for span, s in zip(spans, strides, strict=True)]
    attributes = {"strides": strides, "dilations": dilations, "pads": pads * 2}
    groups = {"group": x_shape[1] // w_shape[1]} if op == "Conv" else {}
    return op, x_shape, w_shape, attributes | groups


def transposed(x: str, w: str, stride: str) -> Layer:
    return conv(x, w, stride, op="ConvTranspose")


LAYERS = {
    "dilated-3": conv("1x64x8000", "64x64x3", dilation="4"),
    "dilated-far": conv("1x64x8000", "128x64x3", dilation="256"),
    "causal-2": conv("1x32x8000", "64x32x2", dilation="16"),
    "vocoder-7": conv("1x128x2000", "128x128x7", dilation="3"),
    "vocoder-11": conv("1x256x600", "256x256x11"),
    "vocoder-out": conv("1x32x60000", "1x32x7"),
    "wide-short": conv("1x1024x60", "1024x1024x3"),
    "text-5": conv("1x192x250", "384x192x5"),
    "pointwise": conv("1x256x1000", "512x256x1"),
    "pointwise-short": conv("1x192x50", "192x192x1"),
    "pointwise-thin": conv("1x16x100x129", "16x16x1x1"),
    "waveform-in": conv("1x1x48000", "512x1x10", "5"),
    "strided-3": conv("1x512x400", "512x512x3", "2"),
    "strided-8": conv("1x48x16000", "96x48x8", "4"),
    "filter-bank": conv("1x1x16000", "80x1x251"),
    "decimator": conv("1x1x160000", "1x1x41", "3"),
    "grouped-41": conv("1x64x4000", "256x4x41", "4"),
    "grouped-128": conv("1x768x150", "768x48x128"),
    "depthwise-3": conv("1x512x1000", "512x1x3", dilation="8"),
    "depthwise-31": conv("1x256x200", "256x1x31"),
    "depthwise-3x3": conv("1x96x32x50", "96x1x3x3"),
    "depthwise-small": conv("1x256x8x13", "256x1x3x3"),
    "depthwise-strided": conv("1x96x64x100", "96x1x5x5", "2x2"),
    "image-in": conv("1x1x300x80", "32x1x3x3"),
    "image-3x3": conv("1x64x100x64", "64x64x3x3"),
    "image-5x5": conv("1x32x100x64", "32x32x5x5"),
    "image-7x7": conv("1x16x100x64", "16x16x7x7"),
    "image-deep": conv("1x256x12x8", "256x256x3x3"),
    "image-strided": conv("1x64x100x39", "64x64x3x3", "2x2"),
    "image-out": conv("1x64x100x132", "1x64x5x5"),
    "encoder-2x3": conv("1x32x100x81", "64x32x2x3", "1x2"),
    "eeg-time": conv("1x1x22x1000", "8x1x1x64"),
    "upsample-8": transposed("1x256x250", "256x128x16", "8"),
    "upsample-2": transposed("1x64x8000", "64x32x4", "2"),
    "upsample-6": transposed("1x256x600", "256x128x12", "6"),
    "waveform-out": transposed("1x512x2000", "512x1x16", "8"),
    "decoder-2x3": transposed("1x64x100x40", "64x32x2x3", "1x2"),
    "frame-pointwise": conv("1x16x1x33", "16x16x1x1"),
    "frame-depthwise": conv("1x16x3x33", "16x1x3x3"),
    "frame-strided": conv("1x9x1x129", "16x9x1x5", "1x2"),
    "frame-wide": conv("1x129x4", "128x129x3"),
    "frame-up": transposed("1x16x1x65", "16x2x1x5", "1x2"),
}
