"""Times quantised models beside their float forms and beside ONNX Runtime, all on one thread.

Calls alternate, and a ratio is the median over the rounds; above 1 it is in the favour of Phasor's
quantised run. Memory is what the model holds after a run: weights, tables and plans.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from quantised import models
from quantised.transcribe import transcribe
from synthesis import voices

from support import phasor, weighing


@dataclass
class Work:
    paths: Callable[[str], list[str]]
    run: Callable[..., object]  # takes a session for each path
    targets: dict[str, float]  # by form, over our own float


def alone(path: Callable[[str], str], feeds: object, **targets: float) -> Work:
    return Work(lambda form: [path(form)], lambda session: session.run(feeds), targets)


def transcription() -> Work:
    sound = models.speech(0, 8)
    tokens, _ = transcribe(*map(phasor.Session, models.moonshine("float")), sound)
    return Work(models.moonshine, partial(transcribe, sound=sound, forced=tokens), {"int8": 1.5})


WORKS: dict[str, Callable[[], Work]] = {
    "moonshine": transcription,
    "dnsmos": lambda: alone(models.dnsmos, models.dnsmos_feeds(5), dynamic=1, qdq=1),
    "piper": lambda: alone(models.piper, voices.piper_feeds(50), dynamic=1, qdq=1),
    "classifier": lambda: alone(models.classifier, models.classifier_feeds(9), dynamic=0, qdq=0),
    "kokoro": lambda: alone(models.kokoro, voices.kokoro_feeds(12), int8=0),
}


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def print_row(name: str, work: Work, form: str, given: argparse.Namespace) -> None:
    ours = [phasor.Session(path, isa=given.isa) for path in work.paths(form)]
    floats = [phasor.Session(path, isa=given.isa) for path in work.paths("float")]
    theirs = [models.Peer(path) for path in work.paths(form)]
    calls = [partial(work.run, *sessions) for sessions in (ours, floats, theirs)]
    rounds = [[seconds(call) for call in calls] for _ in range(1 + given.rounds)][1:]
    times = [statistics.median(each) for each in zip(*rounds, strict=True)]
    ratios = [statistics.median(each[i] / each[0] for each in rounds) for i in (1, 2)]
    held = weighing.held_after(work.run, work.paths(form), isa=given.isa)
    stored = sum(Path(path).stat().st_size for path in work.paths(form))
    target = work.targets[form]
    print(
        f"{name + ', ' + form:20}"
        + "".join(f"{1e3 * each:11.{1 if each > 0.01 else 2}f}" for each in times)
        + "".join(f"{each:11.2f}" for each in [*ratios, held / stored])
        + (f"{target:8g}{'' if ratios[0] >= target else ' short'}" if target else ""),
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser("tools/bench/quantised", description=__doc__)
    parser.add_argument("models", nargs="*", metavar="MODEL")
    parser.add_argument("--isa", help="cap Phasor's instruction set; avx2 holds the peers too")
    parser.add_argument("--rounds", type=int, default=9)
    given = parser.parse_args()
    heads = ["Phasor ms", "float ms", "ORT ms", "over float", "over ORT", "held/file"]
    print(" " * 20 + "".join(f"{head:>11}" for head in heads) + "  target")
    for name in given.models or WORKS:
        work = WORKS[name]()
        for form in work.targets:
            print_row(name, work, form, given)


if __name__ == "__main__":
    main()
