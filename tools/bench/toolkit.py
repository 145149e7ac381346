"""Times the operators of ai.phasor beside SciPy and PyTorch, all on one thread.

Each side is called from Python and returns a new array. Calls alternate, and a row's ratio is the
median over the pairs; above 1 it is in Phasor's favour. The status is 1 if a target is missed.
"""

import argparse
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.signal

from support import graphs, phasor

TARGET = 3
Call = Callable[[], Any]


@dataclass
class Row:
    work: str
    ours: Call
    peer_name: str
    peer: Call
    target: float = 0


def node(op: str, inputs: list[Any], **attributes: object) -> Call:
    """Inputs after the first are constants of the model."""
    model, feeds = graphs.node_model(
        op, inputs, opset=1, domain="ai.phasor", constant=range(1, len(inputs)), **attributes
    )
    session = phasor.Session(model)
    return lambda: session.run(feeds)[0]


def noise(count: int, dtype: str) -> np.ndarray:
    return np.random.default_rng(count).standard_normal(count).astype(dtype)


def convolve_rows(dtype: str) -> Iterator[Row]:
    x, taps = noise(60 * 48000, dtype), noise(4096, dtype)
    work, ours = "FFTConvolve, 60 s at 48 kHz, 4,096 taps", node("FFTConvolve", [x, taps])
    yield Row(work, ours, "scipy fftconvolve", lambda: scipy.signal.fftconvolve(x, taps), TARGET)
    yield Row(work, ours, "scipy oaconvolve", lambda: scipy.signal.oaconvolve(x, taps))


def welch_rows(dtype: str) -> Iterator[Row]:
    x = noise(60 * 48000, dtype)

    def row(size: int) -> Row:
        return Row(
            f"Welch, 60 s at 48 kHz, segments of {size:,}",
            node("PSD", [x, 48000], method="welch", nperseg=size),
            "scipy welch",
            lambda: scipy.signal.welch(x, 48000, nperseg=size)[1],
            TARGET,
        )

    return map(row, [256, 4096])


def istft_rows(dtype: str) -> Iterator[Row]:
    import torch  # only here, as it takes seconds

    torch.set_num_threads(1)

    def row(rate: int) -> Row:
        x = torch.from_numpy(noise(30 * rate, dtype))
        window = torch.hann_window(1024, dtype=x.dtype)
        # PyTorch keeps the layout that its stft gives, which suits it best. Ours is row-major.
        z = torch.stft(x, 1024, 256, window=window, return_complex=True)
        pairs = torch.view_as_real(z).contiguous().numpy()
        return Row(
            f"ISTFT 1024/256, 30 s at {rate // 1000} kHz",
            node("ISTFT", [pairs], n_fft=1024, hop_length=256, window="hann"),
            "torch istft",
            lambda: torch.istft(z, 1024, 256, window=window).numpy(),
            TARGET,
        )

    return map(row, [16000, 48000])


GROUPS = {"convolve": convolve_rows, "welch": welch_rows, "istft": istft_rows}


def seconds(call: Call) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def report(row: Row, pairs: int) -> bool:
    """Prints a row, and tells whether it meets its target."""
    want = row.peer()
    np.testing.assert_allclose(row.ours(), want, rtol=0, atol=1e-4 * np.abs(want).max())
    times = [(seconds(row.ours), seconds(row.peer)) for _ in range(pairs)]
    ours, peer = (1e3 * statistics.median(side) for side in zip(*times, strict=True))
    ratio = statistics.median(theirs / mine for mine, theirs in times)
    verdict = f"{'meets' if ratio >= row.target else 'MISSES'} {row.target}" if row.target else ""
    print(f"{row.work:42}{ours:8.2f}  {row.peer_name:18}{peer:8.2f}{ratio:8.1f}  {verdict}")
    return ratio >= row.target


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/bench/toolkit", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"of {', '.join(GROUPS)}")
    parser.add_argument("--dtype", choices=["float32", "float64"], default="float32")
    parser.add_argument("--pairs", type=int, default=7, help="timed calls of each side")
    options = parser.parse_args()
    if options.pairs < 1 or not set(options.groups) <= GROUPS.keys():
        parser.error(f"--pairs must be at least 1, and a GROUP one of {', '.join(GROUPS)}")
    print(f"{options.dtype:42}{'ms':>8}  {'peer':18}{'ms':>8}{'ratio':>8}")
    rows = (row for group in options.groups or GROUPS for row in GROUPS[group](options.dtype))
    return sum(not report(row, options.pairs) for row in rows) > 0


if __name__ == "__main__":
    sys.exit(main())
