"""The measurements of tools/bench/embedding."""

import json
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import onnx
import onnxruntime

import phasor_onnx
from phasor_onnx import _native

RUNNER, CORPUS = map(Path, sys.argv[1:3])
SILERO = CORPUS / "published" / "silero-vad" / "model.onnx"
WHISPER = CORPUS / "exported" / "whisper-logmel" / "model.onnx"
RATE, PIPER_RATE = 16000, 22050
ONE_THREAD = phasor_onnx.SessionOptions(intra_op_num_threads=1)
SILERO_FEEDS: dict[str, Any] = {
    "input": np.zeros((1, 576), np.float32),
    "state": np.zeros((2, 1, 128), np.float32),
    "sr": np.array(RATE),
}

# Each is one step on the inputs of these shapes, which are float32 but for the int64 indices `i`.
LONG_STEPS: dict[str, dict[str, tuple[int, ...]]] = {
    "y = Sin(a)": {"a": (1 << 26,)},
    "y = Transpose(a)": {"a": (8192, 8192)},
    "y = ReduceSum(a)": {"a": (1 << 27,)},
    "y = Softmax(a)": {"a": (1 << 26,)},
    "y = CumSum(a, zero)": {"a": (1 << 26,)},
    "y = Gather(a, i)": {"a": (1 << 24,), "i": (1 << 24,)},
    "y = ScatterElements(a, i, a)": {"a": (1 << 24,), "i": (1 << 24,)},
    "y, where = TopK(a, many)": {"a": (1 << 22,)},
    "y = Unique(a)": {"a": (1 << 21,)},
    "y = RandomNormalLike(a)": {"a": (1 << 23,)},
    "y = MatMul(a, a)": {"a": (3000, 3000)},
    "y = Conv(a, w)": {"a": (1, 128, 1 << 17), "w": (128, 128, 7)},
    "y = ConvTranspose<strides = [4]>(a, w)": {"a": (1, 128, 1 << 16), "w": (128, 128, 8)},
    "y = MaxPool<kernel_shape = [255]>(a)": {"a": (1, 1, 1 << 24)},
    "y = GRU<hidden_size = 256>(a, w, w)": {"a": (20000, 1, 256), "w": (1, 768, 256)},
    "y = DFT(a)": {"a": (1, 1 << 24, 2)},
    "y = DFT<inverse = 1>(a)": {"a": (1, 4194301, 2)},
    "y = DFT<onesided = 1>(a)": {"a": (1 << 17, 512, 1)},
}


def microseconds(work: Callable[[], object], repeats: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    return (time.perf_counter() - start) / repeats * 1e6


def model_of(node: str, inputs: dict[str, tuple[int, ...]]) -> bytes:
    ports = ", ".join(f"{'int64' if n == 'i' else 'float'}{list(s)} {n}" for n, s in inputs.items())
    text = f"""<ir_version: 10, opset_import: ["": 20]>
        step ({ports}) => (y) <int64 zero = {{0}}, int64[1] many = {{1000000}}> {{ {node} }}"""
    return bytes(onnx.parser.parse_model(text).SerializeToString())


def python() -> None:
    print(f"\n{'a call from Python':24}{'Phasor µs':>10}{'ORT µs':>10}")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    cases = {
        "one Neg of 8 values": (model_of("y = Neg(a)", {"a": (8,)}), {"a": np.ones(8, np.float32)}),
        "silero-vad": (SILERO.read_bytes(), SILERO_FEEDS),
    }
    for name, (model, feeds) in cases.items():
        sessions = phasor_onnx.InferenceSession(model), onnxruntime.InferenceSession(model, options)
        times = [
            [microseconds(partial(s.run, None, feeds), 100) for s in sessions] for _ in range(21)
        ]
        print(f"{name:24}" + "".join(f"{each:10.2f}" for each in np.median(times, axis=0)))


def sessions() -> None:
    model, kept = phasor_onnx.InferenceSession(SILERO)._model, []

    def start() -> None:
        kept.append(_native.Session(model))
        kept[-1].run((), SILERO_FEEDS, 0)

    start()
    first = microseconds(start, 10000)
    warm = microseconds(partial(kept[0].run, (), SILERO_FEEDS, 0), 10000)
    print(f"\n10,000 Silero sessions: {kept[-1].memory():,} bytes each (target 64,000)")
    print(f"making one and its first run: {first - warm:.1f} µs over a warm run (target 50)")


def pieces() -> None:
    from synthesis import voices

    session = phasor_onnx.InferenceSession(voices.path("piper"), ONE_THREAD)

    def first_sound(feeds: dict[str, Any]) -> None:
        samples = 0
        for (piece,) in session.run_in_pieces(None, feeds):
            samples += piece.size
            if samples >= PIPER_RATE / 10:
                return

    def all_pieces(feeds: dict[str, Any]) -> None:
        list(session.run_in_pieces(None, feeds))

    rows = []
    for letters in range(180, 201):
        feeds = voices.piper_feeds(letters, noise=0.667)
        times = [microseconds(partial(work, feeds)) for work in (first_sound, all_pieces)]
        whole = microseconds(partial(session.run, None, feeds))
        seconds = session.run(None, feeds)[0].size / PIPER_RATE
        rows.append([seconds, whole / 1e3, *(each / whole for each in times)])
    seconds, whole, first, total = np.median(rows, axis=0)
    print(f"\nPiper, new sentences of {seconds:.1f} s: a run takes {whole:.0f} ms. In pieces,")
    print(f"the first 100 ms take {first:.2f} of that (target 0.2), and all of them {total:.2f}")


def blocks() -> None:
    samples, model = 3600 * RATE, RUNNER.parent / "models" / "denoise.onnx"
    options = f"--shape audio=1x{samples} --runs 1 --json".split()
    run = json.loads(subprocess.check_output([RUNNER, "bench", model, *options]))
    print(
        f"\nan hour through denoise: {run['first_run_us'] / 1e6:.1f} s, and "
        f"{(run['peak_bytes'] - 8 * samples) / 1e6:.0f} MB beside its input and output (target 100)"
    )


def gain_from_two_threads(samples: int) -> float:
    """The median over runs in turn. They fetch no output, since one thread would copy it."""
    feeds = {"x": np.random.default_rng(1).random((1, samples), np.float32)}
    models = [
        phasor_onnx.InferenceSession(WHISPER, phasor_onnx.SessionOptions(n))._model for n in (1, 2)
    ]
    one, two = (partial(_native.Session(model).run, (), feeds, 0) for model in models)
    return median(microseconds(one) / microseconds(two) for _ in range(21))


def long() -> None:
    columns = ["first ms", "warm ms", "2 threads", "peak MB", "limit MB"]
    print(f"\n{'whisper-logmel':16}" + "".join(f"{column:>11}" for column in columns))
    for minutes in 1, 10, 60:
        samples = minutes * 60 * RATE
        options = f"--shape x=1x{samples} --runs {300 // minutes} --json".split()
        alone = json.loads(subprocess.check_output([RUNNER, "bench", WHISPER, *options]))
        in_and_out = (samples + samples // 160 * 80) * 4 / 1e6
        cells = [
            alone["first_run_us"] / 1e3,
            alone["median_us"] / 1e3,
            gain_from_two_threads(samples),
        ]
        cells += [alone["peak_bytes"] / 1e6, 1.5 * in_and_out + 20]
        print(f"{f'{minutes} min':16}" + "".join(f"{cell:11.2f}" for cell in cells), flush=True)


def lateness(session: phasor_onnx.InferenceSession, feeds: dict[str, Any], limit: float) -> float:
    def run() -> None:
        with suppress(phasor_onnx.Cancelled):
            session.run(None, feeds, phasor_onnx.RunOptions(timeout=limit / 1e6))

    return microseconds(run) - limit


def stop() -> None:
    print(f"\n{'step':40}{'whole ms':>10}{'most ms late (target about 10)':>32}")
    noise = np.random.default_rng(1).random(1 << 27, np.float32)
    for node, inputs in LONG_STEPS.items():
        feeds = {name: noise[: np.prod(shape)].reshape(shape) for name, shape in inputs.items()}
        if "i" in feeds:
            feeds["i"] = (feeds["i"] * (len(feeds["a"]) - 1)).astype(np.int64)
        session = phasor_onnx.InferenceSession(model_of(node, inputs), ONE_THREAD)
        session.run(None, feeds)
        whole = microseconds(partial(session._idle[0].run, (), feeds, 0))
        late = max(lateness(session, feeds, whole * share) for share in (0.05, 0.3, 0.55))
        print(f"{node:40}{whole / 1e3:10.0f}{late / 1e3:32.1f}", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (python, sessions, pieces, long, blocks, stop)}
    for word in sys.argv[3:] or parts:
        parts.get(word, lambda: sys.exit(f"the parts are {', '.join(parts)}"))()
