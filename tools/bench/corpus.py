"""Times whole models beside other runtimes, and prints the results by group.

A CASE is a case's folder, a name or a pattern such as 'max-*', or a group. With none, the corpus's
groups are timed: fourier, baked, streaming and networks. Beside them are quantised and loops, and
four that are made on first use:

  sweep      single layers of every kind, with the corpus's slow operators; lists the worst rows
  packaged   published models from PyPI packages, and a Piper voice from Hugging Face
  pytorch    signal models and Whisper-tiny's encoder, exported here with PyTorch
  synthesis  Piper and Kokoro, 390 MB from Hugging Face

Ratios above 1 are in Phasor's favour.
"""

import argparse
import fnmatch
import json
import os
import statistics
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

LIBRARIES = {
    "onnxruntime": "onnxruntime/capi/libonnxruntime.so*",
    "openvino": "openvino/libs/libopenvino_c.so*",
    "tract": "tract/tract*.so",
}
COLD_REPEATS = 3
COLD_TARGET = 3
# The offline models that tract streams too, with the frames in a call.
PULSES = {
    "deepfilternet3-enc": 1,
    "deepfilternet3-erb-dec": 1,
    "deepfilternet3-df-dec": 1,
    "vocoder": 1,
    "wave-unet": 256,
    "wavenet-amp": 64,
}
PULSE_MEAN, PULSE_FLOOR = 3, 1.5


@dataclass
class Group:
    """Cases, and the targets for our speed over ONNX Runtime's."""

    cases: str
    mean: float = 0
    floor: float = 0
    floors: dict[str, float] = field(default_factory=dict)


GROUPS = {
    "fourier": Group(
        "whisper-logmel whisper-logmel-opset17 mfcc eeg-rfft200 long-conv fno2d range-doppler "
        "vocoder-head keyword-crnn nemo-mel128",
        mean=60,
        floor=6,
        floors={"whisper-logmel": 150, "whisper-logmel-opset17": 150},
    ),
    "baked": Group("conv-stft conv-round-trip eeg-matmul200", floor=6, floors={"eeg-matmul200": 2}),
    "streaming": Group(
        "silero-vad silero-vad-op18 fastenhancer-t gtcrn ulunas dtln-1 firered-vad-stream",
        mean=12,
        floor=1.5,
    ),
    "networks": Group(
        "basic-pitch swift-f0 plcmos-v2 dnsmos ecgformer-int8 wakeword-hey-livekit",
        mean=1.4,
        floor=0.95,
    ),
    "quantised": Group(
        "encoder-4-bit encoder-dynamic encoder-dynamic-optimised encoder-qoperator "
        "tagger-optimised wave-unet-dynamic wavenet-amp-dynamic-conv wavenet-amp-qdq "
        "wavenet-amp-qoperator",
        mean=2,
        floor=1.2,
    ),
    "loops": Group(
        "concat-in-loop growing-cache sequence-in-loop loop-carries-weights", mean=3, floor=1.5
    ),
    "sweep": Group(
        "peak-picking distinct-labels phase-wrap percentile polyphase-resampler strided-stage "
        "tensorflow-rfft waveform-stem",
        mean=2,
        floor=1.1,
    ),
    "packaged": Group("", mean=3, floor=1.2),
    "pytorch": Group(""),
    "synthesis": Group("", floor=2, floors={"kokoro": 1}),
    "others": Group(""),
}
# A group's further cases lie in a folder of its name, which these files write.
MADE_BY = {
    "sweep": "sweep/*.py",
    "packaged": "packaged.py",
    "pytorch": "export*.py",
    "synthesis": "make_cases.py",
}
# The README's rows, of the cases that need no corpus. All the rest are ordinary networks.
PUBLIC = {
    "Whisper's log-mel front end, on 30 s": "torch-whisper-log-mel",
    "Other models with DFT or STFT nodes": "torch-mfcc torch-eeg-spectra torch-long-convolution "
    "torch-range-doppler gigaam-features kaldi-features nemo-features",
    "Transforms baked into weights": "torch-conv-stft nemo-conv-features wakeword-mel",
    "Streaming voice detectors, a call": "silero-v4 silero-v6",
    "Ordinary networks": "",
}
WORST_ROWS = 20


class MeasurementError(Exception):
    """time-model failed, for the reason given."""


def measure(mode: str, engine: str, case: Path, given: argparse.Namespace) -> dict[str, float]:
    """Runs time-model in a fresh process."""
    library = "-" if engine == "phasor" else next(given.wheels.glob(LIBRARIES[engine]))
    command = [given.program, mode, engine, library, case, given.seconds, given.threads]
    # OpenBLAS may be held to an old core by the environment, which would not be what users get.
    environment = {k: v for k, v in os.environ.items() if k != "OPENBLAS_CORETYPE"}
    done = subprocess.run(
        [str(word) for word in command + ([given.isa] if given.isa else [])],
        capture_output=True,
        text=True,
        errors="replace",
        env=environment,
    )
    if done.returncode:
        raise MeasurementError(done.stderr.strip()[-300:] or f"status {done.returncode}")
    if given.verbose and done.stderr:
        print(f"{case.name}, {engine}: {done.stderr.strip()[:300]}", file=sys.stderr)
    figures: dict[str, float] = json.loads(done.stdout)
    return figures


def cell(number: float | None, width: int = 10) -> str:
    if number is None:
        return "-".rjust(width)
    return f"{number:{width},.{0 if number >= 100 else 1 if number >= 10 else 2}f}"


def verdict(ratio: float, target: float) -> str:
    return f"{target:8g}{'' if ratio >= target else ' short'}" if target else ""


def other_ratio(engine: str, case: Path, given: argparse.Namespace) -> float | None:
    try:
        return measure("warm", engine, case, given).get("ratio")
    except MeasurementError:
        return None


def warm_row(case: Path, group: Group, given: argparse.Namespace) -> float | None:
    figures = measure("warm", "phasor" if given.alone else "onnxruntime", case, given)
    ratio = figures.get("ratio")
    row = f"{case.name:24}{cell(figures['phasor_us'])}{cell(figures.get('peer_us'))}{cell(ratio)}"
    row += "".join(cell(other_ratio(engine, case, given)) for engine in given.others)
    row += verdict(ratio, group.floors.get(case.name, group.floor)) if ratio else ""
    print(row if figures["checked"] else f"{row}  (has no answers to check)", flush=True)
    return ratio


def cold_row(case: Path, given: argparse.Namespace) -> float | None:
    runs: dict[str, list[dict[str, float]]] = {"phasor": [], "onnxruntime": []}
    for _ in range(COLD_REPEATS):
        runs["phasor"].append(measure("cold", "phasor", case, given))
        try:
            runs["onnxruntime"].append(measure("cold", "onnxruntime", case, given))
        except MeasurementError:
            continue
    ours, theirs = (
        statistics.median(run["load_us"] + run["first_run_us"] for run in each) if each else None
        for each in runs.values()
    )
    peaks = [max((run["peak_bytes"] / 1e6 for run in each), default=None) for each in runs.values()]
    ratio = theirs / ours if ours and theirs else None
    row = f"{case.name:24}{cell(ours)}{cell(theirs)}{cell(ratio)}{cell(peaks[0])}{cell(peaks[1])}"
    print(row + (" short" if peaks[0] and peaks[1] and peaks[0] >= peaks[1] else ""), flush=True)
    return ratio


def print_table(
    title: str, cases: list[Path], group: Group, target: float, given: argparse.Namespace
) -> bool:
    """Says whether Phasor ran every case rightly."""
    others = [] if given.cold else given.others
    extra = ["Phasor MB", "ORT MB"] if given.cold else [*others, "target"]
    print(f"\n{title:24}" + "".join(f"{h:>10}" for h in ["Phasor µs", "ORT µs", "ratio", *extra]))
    ratios: dict[str, float] = {}
    passed = True
    for case in cases:
        try:
            ratio = cold_row(case, given) if given.cold else warm_row(case, group, given)
            ratios |= {case.name: ratio} if ratio else {}
        except MeasurementError as error:
            print(f"{case.name:24}FAILED: {error}", flush=True)
            passed = False
    if len(ratios) > 1:
        mean = statistics.geometric_mean(ratios.values())
        gap = " " * 10 * len(others)
        print(f"{f'geometric mean of {len(ratios)}':44}{cell(mean)}{gap}{verdict(mean, target)}")
    if len(ratios) > 2 * WORST_ROWS:
        print("\nthe worst rows")
        for name in sorted(ratios, key=ratios.__getitem__)[:WORST_ROWS]:
            print(f"{name:44}{cell(ratios[name])}")
    return passed


def print_streams(given: argparse.Namespace) -> None:
    print(
        f"\n{'streams':24}"
        + "".join(f"{h:>10}" for h in ["chunk", "Phasor µs", "tract µs", "ratio", "target"])
    )
    ratios = []
    for name in given.cases or PULSES:
        figures = measure(str(PULSES[name]), "tract", given.corpus / "offline" / name, given)
        ratios.append(figures["ratio"])
        row = "".join(cell(figures[key]) for key in ("phasor_us", "peer_us", "ratio"))
        print(f"{name:24}{PULSES[name]:10}{row}{verdict(ratios[-1], PULSE_FLOOR)}", flush=True)
    mean = statistics.geometric_mean(ratios)
    print(f"{f'geometric mean of {len(ratios)}':54}{cell(mean)}{verdict(mean, PULSE_MEAN)}")


def print_public(given: argparse.Namespace) -> None:
    """Every case, and then the README's table."""
    given.cases = ["packaged", "pytorch"]
    rows: dict[str, dict[str, float]] = {title: {} for title in PUBLIC}
    print(f"{'':24}" + "".join(f"{h:>10}" for h in ["Phasor µs", "ORT µs", "ratio"]))
    for case in find_cases(given):
        title = next(
            (t for t, cases in PUBLIC.items() if case.name in cases.split()), [*PUBLIC][-1]
        )
        ratio = warm_row(case, Group(""), given)
        rows[title] |= {case.name: ratio} if ratio else {}
    print("\n| Work | Models | Times as fast as ONNX Runtime | The worst |")
    print("| --- | ---: | ---: | --- |")
    for title, ratios in rows.items():
        worst = min(ratios, key=ratios.__getitem__)
        least = f"{ratios[worst]:.3g} (`{worst}`)" if len(ratios) > 1 else ""
        mean = statistics.geometric_mean(ratios.values())
        print(f"| {title} | {len(ratios)} | {mean:.3g} | {least} |")


def make_cases(group: str, given: argparse.Namespace) -> None:
    here, folder = Path(__file__).parent, given.made / group
    changed = max(source.stat().st_mtime for source in here.glob(MADE_BY[group]))
    is_fresh = folder.is_dir() and folder.stat().st_mtime > changed
    if not is_fresh and subprocess.run([here / "make-cases", given.made, group]).returncode:
        sys.exit(f"could not make the group {group}")


def cases_in(*folders: Path) -> list[Path]:
    return [model.parent for folder in folders for model in sorted(folder.glob("*/model.onnx"))]


def group_of(case: Path) -> str:
    named = (title for title, group in GROUPS.items() if case.name in group.cases.split())
    return next(named, case.parent.name if case.parent.name in MADE_BY else "others")


def find_cases(given: argparse.Namespace) -> list[Path]:
    corpus = given.corpus
    for group in MADE_BY.keys() & given.cases:
        make_cases(group, given)
    usual = cases_in(corpus / "corpus" / "exported", corpus / "corpus" / "published")
    known = usual + cases_in(corpus / "quantised", corpus / "slow")
    known += cases_in(*(given.made / group for group in MADE_BY))
    cases = [] if given.cases else usual
    for word in given.cases:
        found = [c for c in known if group_of(c) == word or fnmatch.fnmatch(c.name, word)]
        if not found and not Path(word, "model.onnx").is_file():
            sys.exit(f"{word} is neither a case's folder nor a case in {corpus} or {given.made}")
        cases += found or [Path(word)]
    if not cases:
        sys.exit(f"there is no corpus in {corpus}; give --public, or set PHASOR_CORPUS")
    return cases


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "tools/bench/corpus", None, __doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    option = parser.add_argument
    option("cases", nargs="*", metavar="CASE")
    option("--public", action="store_true", help="the README's table, from public sources alone")
    option("--cold", action="store_true", help="load plus first run, and peak memory")
    option("--streams", action="store_true", help="offline models as streams, beside tract's")
    option("--alone", action="store_true", help="time Phasor only")
    option(
        "--all-peers",
        action="store_const",
        dest="others",
        const=["openvino", "tract"],
        default=[],
        help="add our speed over OpenVINO's and tract's",
    )
    option("--seconds", type=float, default=0.2, help="per case and peer (default 0.2)")
    option("--threads", type=int, default=1, help="for each runtime (default 1)")
    option("--isa", help="cap Phasor's instruction set; avx2 holds the peers too")
    option("--verbose", action="store_true", help="say why a peer does not run a case")
    for name in ("--program", "--wheels", "--corpus", "--made"):
        option(name, type=Path, help=argparse.SUPPRESS)
    return parser.parse_args()


def main() -> int:
    given = parse_arguments()
    print(", ".join(sorted(p.stem for p in given.wheels.glob("*.dist-info"))))
    if given.streams or given.public:
        (print_streams if given.streams else print_public)(given)
        return 0
    cases = find_cases(given)
    if given.cold:
        return not print_table("load and first run", cases, Group(""), COLD_TARGET, given)
    passed = True
    for title, group in GROUPS.items():
        members = [case for case in cases if group_of(case) == title]
        if members:
            passed &= print_table(title, members, group, group.mean, given)
    return not passed


if __name__ == "__main__":
    sys.exit(main())
