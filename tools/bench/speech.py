"""Times whole jobs from Python beside ONNX Runtime, on clips and sentences of varied length.

The two take turns, and a ratio is the median over the turns; above 1 it is in Phasor's favour.
Both must hear the same tokens.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from quantised import models
from quantised.transcribe import transcribe
from synthesis import voices

import phasor_onnx
from support.paths import CORPUS

SECONDS = (2.3, 4.1, 6.7, 9.2, 13.6)
SPINNING_SECONDS = 0.2  # after which the other runtime's workers have left the cores


class Session:
    def __init__(
        self, runtime: ModuleType, path: str | Path, threads: int, isa: str | None
    ) -> None:
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        if runtime is phasor_onnx:
            options.isa = isa
        self.session = runtime.InferenceSession(path, options)
        self.input_names = [port.name for port in self.session.get_inputs()]

    def run(self, feeds: dict[str, Any]) -> list[Any]:
        outputs: list[Any] = self.session.run(None, feeds)
        return outputs


@dataclass
class Job:
    paths: list[Any]
    run: Callable[..., Any]  # takes a session for each path, and an input; gives any tokens
    inputs: list[Any]
    targets: dict[int, float]  # by threads, where 0 is the default


def clips() -> list[Any]:
    return [models.speech(3 * i, seconds) for i, seconds in enumerate(SECONDS)]


def run_once(session: Session, feeds: dict[str, Any]) -> None:
    session.run(feeds)


def hear_with_moonshine(encoder: Session, decoder: Session, sound: NDArray[Any]) -> list[int]:
    return list(transcribe(encoder, decoder, sound)[0])


def hear_with_whisper(encoder: Session, decoder: Session, features: NDArray[Any]) -> list[int]:
    tokens, end, most = [50258, 50259, 50359, 50363], 50257, 100  # English, with no times
    heard = encoder.run({"features": features})
    past = [each[:, :, :0] for each in heard]
    for i in range(most):
        values = [np.array([[tokens[i]]]), *heard, *past]
        logits, *past = decoder.run(dict(zip(decoder.input_names, values, strict=True)))
        tokens += [int(logits.argmax())] * (i + 1 == len(tokens))
        if tokens[-1] == end:
            break
    return tokens


def whisper(folder: Path) -> Job:
    front = phasor_onnx.InferenceSession(CORPUS / "corpus/exported/whisper-logmel/model.onnx")
    padded = [np.pad(clip, ((0, 0), (0, 30 * models.RATE - clip.size))) for clip in clips()]
    features = [front.run(None, {front.get_inputs()[0].name: clip})[0] for clip in padded]
    paths = [folder / "encoder.onnx", folder / "decoder.onnx"]
    return Job(paths, hear_with_whisper, features, {1: 1.5, 0: 1})


def jobs(folder: Path) -> dict[str, Callable[[], Job]]:
    sentences = [voices.piper_feeds(letters, 0) for letters in (15, 35, 60, 90, 140)]
    phrases = [voices.kokoro_feeds(letters) for letters in (12, 25, 40)]
    swift = CORPUS / "corpus/published/swift-f0/model.onnx"
    return {
        "moonshine": lambda: Job(
            models.moonshine("float"), hear_with_moonshine, clips(), {1: 1.5, 0: 1}
        ),
        "whisper": lambda: whisper(folder),
        "piper": lambda: Job([voices.path("piper")], run_once, sentences, {1: 2, 0: 1.5}),
        "kokoro": lambda: Job([voices.path("kokoro")], run_once, phrases, {1: 1, 0: 1}),
        "swift-f0": lambda: Job(
            [swift], run_once, [{"input_audio": clip} for clip in clips()], {1: 1, 0: 1}
        ),
    }


def print_row(name: str, job: Job, threads: int, given: argparse.Namespace) -> None:
    sides = [
        [Session(runtime, path, threads, given.isa) for path in job.paths]
        for runtime in (phasor_onnx, onnxruntime)
    ]
    turns = []
    for each in [job.inputs[-1], *job.inputs * given.rounds]:
        times, results = [], []
        for sessions in sides:
            time.sleep(SPINNING_SECONDS * (threads != 1))
            start = time.perf_counter()
            results.append(job.run(*sessions, each))
            times.append(time.perf_counter() - start)
        if results[0] != results[1]:
            raise SystemExit(f"{name}: the runtimes heard {results[0]} and {results[1]}")
        turns.append(times)
    del turns[0]
    ours, theirs = (1e3 * statistics.mean(side) for side in zip(*turns, strict=True))
    ratio, target = statistics.median(b / a for a, b in turns), job.targets[threads]
    row = f"{name:12}{threads or 'default':>10}{ours:10.1f}{theirs:10.1f}{ratio:10.2f}{target:10g}"
    print(row + ("" if ratio >= target else " short"), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser("tools/bench/speech", description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB")
    parser.add_argument("--isa", help="cap Phasor's instruction set; avx2 holds the peers too")
    parser.add_argument("--rounds", type=int, default=2)
    parser.add_argument("--whisper", type=Path, help=argparse.SUPPRESS)
    given = parser.parse_args()
    known = jobs(given.whisper)
    if unknown := set(given.jobs) - set(known):
        parser.error(f"there is no job {min(unknown)}; there are {', '.join(known)}")
    heads = ["threads", "Phasor ms", "ORT ms", "ratio", "target"]
    print(" " * 12 + "".join(f"{head:>10}" for head in heads))
    for name in given.jobs or known:
        job = known[name]()
        for threads in job.targets:
            print_row(name, job, threads, given)


if __name__ == "__main__":
    main()
