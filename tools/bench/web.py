"""Times `await session.run(feeds)` in Node beside ONNX Runtime's C interface, in turns.

With no CASE, it times the corpus's streaming models and Whisper's log-mel. Ratios above 1 are in
Phasor's favour. With --worklet, it plays sound through GTCRN in Chromium instead.
"""

import argparse
import json
import statistics
import subprocess
from pathlib import Path

import onnx
from corpus import GROUPS, cell, measure, verdict
from worklet import print_callbacks, print_memory

STREAMING = GROUPS["streaming"].cases.split()
FLOORS = dict.fromkeys(STREAMING, 1) | {"whisper-logmel": 30}
MEAN = 3
ROUNDS = 5
WARMING_SECONDS = 1.0


def request_for(case: Path) -> str:
    graph = onnx.load(case / "model.onnx", load_external_data=False).graph
    weights = {tensor.name for tensor in graph.initializer}
    inputs = []
    for index, name in enumerate(port.name for port in graph.input if port.name not in weights):
        tensor = onnx.load_tensor(case / "test_data_set_0" / f"input_{index}.pb")
        array = onnx.numpy_helper.to_array(tensor)
        values = array.ravel().tolist()
        inputs += [{"name": name, "type": array.dtype.name, "dims": array.shape, "values": values}]
    return json.dumps({"model": str(case / "model.onnx"), "inputs": inputs})


def print_row(case: Path, given: argparse.Namespace) -> float:
    command = ["node", str(Path(__file__).with_name("time_web.mjs")), given.package, given.simd]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as node:

        def time_in_node(seconds: float) -> float:
            assert node.stdout
            print(seconds, file=node.stdin, flush=True)
            return float(node.stdout.readline())

        print(request_for(case), file=node.stdin)
        time_in_node(WARMING_SECONDS)
        rounds = [
            (time_in_node(given.seconds), measure("warm", "onnxruntime", case, given))
            for _ in range(ROUNDS)
        ]
    ours = statistics.median(web for web, _ in rounds)
    native, peer = (
        statistics.median(f[key] for _, f in rounds) for key in ("phasor_us", "peer_us")
    )
    ratio = statistics.median(figures["peer_us"] / web for web, figures in rounds)
    cells = "".join(map(cell, (ours, native, peer, ratio)))
    print(f"{case.name:24}{cells}{verdict(ratio, FLOORS.get(case.name, 0))}", flush=True)
    return ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, usage=argparse.SUPPRESS)
    parser.add_argument("cases", nargs="*", metavar="CASE", default=list(FLOORS))
    parser.add_argument("--simd", choices=["relaxed", "fixed"], default="relaxed")
    parser.add_argument("--seconds", type=float, default=0.2, help="of each turn")
    parser.add_argument("--worklet", type=float, metavar="SECONDS")
    parser.add_argument("--memory", action="store_true", help="of the worklet, and not its times")
    parser.add_argument("--rate", type=int, default=48000, help="of the worklet's context")
    for name in ("program", "wheels", "corpus", "package"):
        parser.add_argument(f"--{name}", type=Path, help=argparse.SUPPRESS)
    parser.set_defaults(threads=1, isa=None, verbose=False)
    given = parser.parse_args()
    if given.worklet:
        report = print_memory if given.memory else print_callbacks
        report(given.package, given.corpus, given.worklet, given.rate)
        return
    headings = ["Node µs", "native µs", "ORT µs", "ratio", "target"]
    print(f"{'':24}" + "".join(f"{heading:>10}" for heading in headings))
    ratios = {name: print_row(next(given.corpus.glob(f"**/{name}")), given) for name in given.cases}
    if set(STREAMING) <= set(ratios):
        mean = statistics.geometric_mean(ratios[name] for name in STREAMING)
        print(f"{'geometric mean of the streaming models':54}{cell(mean)}{verdict(mean, MEAN)}")


if __name__ == "__main__":
    main()
