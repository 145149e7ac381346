#!/usr/bin/env python3
"""What `onnx-runner stream` costs beyond the model that it runs, and its memory over an hour.

A call's cost is the processor time that a longer input adds, so it counts decoding and writing
but not starting. The bare model is `onnx-runner bench`, measured the same way and in turn.
"""

import argparse
import os
import re
import statistics
import subprocess
import tempfile
import wave
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
RUNNER = Path(os.environ.get("PHASOR_BUILD", ROOT / "build" / "default")) / "onnx-runner"
CORPUS = Path(os.environ.get("PHASOR_CORPUS", ROOT.parent / "shared"))
RATE, PAIRS = 16000, 7


@dataclass
class Case:
    step: int
    calls: int  # for about a fifth of a second
    stream_options: str
    bench_options: str = ""


CASES = {
    "silero-vad": Case(
        512, 16000, "--chunk 512 --context 64 -i sr=16000 -o y.npy", "--shape input=1x576"
    ),
    "fastenhancer-t": Case(256, 6000, "--delay 256 -o y.wav"),
    "gtcrn": Case(256, 2000, "--stft 512:256:sqrt-hann -o y.wav"),
}


def speech(samples: int) -> bytes:
    with wave.open(str(CORPUS / "audio" / "speech.wav")) as file:
        clip: bytes = file.readframes(file.getnframes())
    return (clip * (2 * samples // len(clip) + 1))[: 2 * samples]


def command(verb: str, name: str, words: str) -> list[str]:
    model = CORPUS / "corpus" / "published" / name / "model.onnx"
    return [str(RUNNER.resolve()), verb, "-q", str(model.resolve()), *words.split()]


def seconds(words: list[str], folder: str) -> float:
    process = subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    if status:
        raise subprocess.CalledProcessError(status, words)
    return usage.ru_utime + usage.ru_stime


def time_calls(name: str, folder: str) -> str:
    case = CASES[name]
    counts = (1, 1 + case.calls)
    for calls in counts:
        with wave.open(f"{folder}/{calls}.wav", "wb") as file:
            file.setparams((1, 2, RATE, 0, "NONE", ""))
            file.writeframes(speech(calls * case.step))

    def microseconds(verb: str, words: str) -> float:
        short, long = (seconds(command(verb, name, words.format(n)), folder) for n in counts)
        return 1e6 * (long - short) / case.calls

    bare, streamed = [], []
    for _ in range(PAIRS):
        bare.append(microseconds("bench", "--runs {} " + case.bench_options))
        streamed.append(microseconds("stream", "{}.wav " + case.stream_options))
    ratio = statistics.median(a / b for a, b in zip(streamed, bare, strict=True))
    return (
        f"bare {statistics.median(bare):.1f} us, streamed {statistics.median(streamed):.1f} us, "
        f"ratio {ratio:.2f}"
    )


def memory_over_an_hour(name: str, folder: str) -> str:
    words = command("stream", name, f"- --input-format s16le:{RATE} {CASES[name].stream_options}")
    minute = speech(60 * RATE)
    with subprocess.Popen(words, cwd=folder, stdin=subprocess.PIPE) as process:
        assert process.stdin
        for _ in range(60):
            process.stdin.write(minute)
        # getrusage would count what this script held when it forked.
        status = Path(f"/proc/{process.pid}/status").read_text()
    kibibytes = int(re.findall(r"VmHWM:\s*(\d+)", status)[0])
    return f"peak {kibibytes * 1024 / 1e6:.1f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memory", action="store_true", help="measure memory in place of time")
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    arguments = parser.parse_args()
    measure = memory_over_an_hour if arguments.memory else time_calls
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.cases or CASES:
            print(f"{name:16}{measure(name, folder)}", flush=True)


if __name__ == "__main__":
    main()
