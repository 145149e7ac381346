"""EDF and BDF as edfio writes them, and SigMF as its own library reads it."""

import json
from pathlib import Path

import cli
import edfio
import numpy as np
import pytest
import sigmf
from numpy.testing import assert_allclose, assert_array_equal

COMMANDS = ["run", "stream --chunk 100"]
EEG = np.random.default_rng(0).uniform(-200, 200, (3, 1000))
NAMES = ["EEG Fp1-REF", "Fp2.", "Cz"]


def edf(path="a.edf", units=("uV",) * 3, more=(), **options):
    kind, signal = (edfio.Bdf, edfio.BdfSignal) if "bdf" in path else (edfio.Edf, edfio.EdfSignal)
    signals = [
        signal(x, 250, label=name, physical_dimension=unit, physical_range=(-500, 300))
        for x, name, unit in zip(EEG, NAMES, units, strict=True)
    ]
    extras = [signal(np.zeros(4 * rate), rate, label=name) for name, rate in more]
    kind(signals + extras, **options).write(path)
    return np.float32([one.data for one in signals])


def channels(command, options):
    y = cli.result(f"{command} m.onnx {options}")
    return y if command == "run" else y.reshape(len(y), -1).T


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("path", ["a.edf", "a.bdf", "a.rec"])
def test_channels_come_in_physical_units_by_name_and_by_time(command, path):
    cli.identity("[channels,T]")
    want = edf(path, annotations=[edfio.EdfAnnotation(1, None, "blink")])
    assert_allclose(channels(command, path), want, atol=1e-4)
    part = channels(command, f"{path} --column cz,fp1,2 --start 1.5 --duration 2")
    assert_allclose(part, want[[2, 0, 1], 375:875], atol=1e-4)


def test_the_rate_the_names_and_the_unit_reach_the_table():
    t = np.arange(1024) / 256
    waves = {"Fp1": 10 * np.sin(2 * np.pi * 10 * t), "O2": 0.02 * np.sin(2 * np.pi * 20 * t)}
    signals = [
        edfio.EdfSignal(x, 256, label=name, physical_dimension=unit)
        for (name, x), unit in zip(waves.items(), ["uV", "mV"], strict=True)
    ]
    edfio.Edf(signals).write("a.edf")
    header, *rows = cli.run("run eeg-band-power a.edf -o -").out.replace('"', "").splitlines()
    table = dict(zip(header.split(","), np.loadtxt(rows, delimiter=",").T, strict=True))
    assert_array_equal(table["time"], [0, 1, 2, 3])
    assert_allclose(table["Fp1 alpha (uV^2)"], 10**2 / 2, rtol=0.01)
    assert_allclose(table["O2 beta (uV^2)"], 20**2 / 2, rtol=0.01)


def test_a_model_can_ask_for_its_unit():
    cli.identity("[channels,T]", metadata={"unit.x": "mV"})
    want = edf(units=["uV", "V", "%"])
    assert_allclose(
        cli.result("run m.onnx a.edf --column 1,2"), want[:2] * [[1e-3], [1e3]], rtol=1e-5
    )
    assert "'Cz' is in %, and the model takes mV" in cli.error("run m.onnx a.edf")


def test_triggers_are_left_out_and_other_rates_must_be_chosen_among():
    cli.identity("[channels,T]")
    edf("a.bdf", more=[("Status", 250)])
    assert cli.result("run m.onnx a.bdf").shape == (3, 1000)
    edf(more=[("EEG Resp", 1)])
    assert "'Cz' 250 Hz, 'EEG Resp' 1 Hz" in cli.error("run m.onnx a.edf")
    assert cli.result("run m.onnx a.edf --column resp").shape == (1, 4)
    assert "several go by that" in cli.error("run m.onnx a.edf --column EEG")
    assert "'EEG Fp1-REF', 'Fp2'" in cli.error("run m.onnx a.edf --column Pz")


def patched(place, text, width=8):
    whole = Path("a.edf").read_bytes()
    return whole[:place] + text.ljust(width) + whole[place + width :]


# With annotations, there are four signals.
FIRST_UNIT, FIRST_MINIMUM = 256 + 4 * 96, 256 + 4 * 104
MICROVOLTS = ["µV".encode(code) for code in ("latin-1", "cp437", "utf-8")] + [
    "μV".encode(code) for code in ("utf-8", "shift-jis")
]


@pytest.mark.parametrize(
    "patch",
    [
        *[(FIRST_UNIT, unit) for unit in [*MICROVOLTS, b"  \xb5V", b"microV", b"UV\0\0\0"]],
        *[(FIRST_MINIMUM, number) for number in [b"-500,0", b"    -500", b"-500\0\0\0\0"]],
        *[(168, date) for date in [b"00.00.00", b"12/31/26", b""]],
        (176, b"10:20:30"),
        (8, b"anonymous", 80),
        (88, b"", 80),
        (192, b"EDF+D"),
        (236, b"-1"),
        (244, b"1,0"),
        (256, "Körper".encode(), 16),
    ],
    ids=str,
)
def test_a_header_that_bends_the_rules_gives_the_same_samples(patch):
    cli.identity("[channels,T]", metadata={"unit.x": "uV"})
    want = edf(annotations=[])
    assert_allclose(cli.result("run m.onnx -", feed=patched(*patch)), want, atol=1e-4)


@pytest.mark.parametrize(
    ("patch", "message"),
    [
        ((FIRST_UNIT, "\N{REPLACEMENT CHARACTER}V".encode()), "is in ???V, and the model takes uV"),
        ((FIRST_MINIMUM, b"-1,500"), "breaks the rules"),
        ((184, b"256"), "does not fit its number of signals"),
    ],
)
def test_a_header_in_doubt_is_refused(patch, message):
    cli.identity("[channels,T]", metadata={"unit.x": "uV"})
    edf(annotations=[])
    Path("a.edf").write_bytes(patched(*patch))
    assert message in cli.error("run m.onnx a.edf")


def test_damage_and_gaps_are_named():
    cli.identity("[channels,T]")
    want = edf()
    whole = Path("a.edf").read_bytes()
    Path("a.edf").write_bytes(whole[:-10])
    assert "it holds 3 of 4 records" in cli.error("run m.onnx a.edf")
    assert_allclose(cli.result("run m.onnx a.edf --salvage"), want[:, :750], atol=1e-4)
    for content, message in [
        (whole[:500], "cut short within its header"),
        (b"1,2\n", "not an EDF"),
    ]:
        Path("a.edf").write_bytes(content)
        assert message in cli.error("run m.onnx a.edf")
    edf(annotations=[])
    Path("a.edf").write_bytes(patched(192, b"EDF+D").replace(b"+3\x14\x14", b"+4\x14\x14"))
    assert "discontinuous" in cli.error("run m.onnx a.edf")


def radio(samples, datatype="cf32_le", captures=({},), name="a.sigmf-data", **fields):
    samples.tofile(name)
    fields = {"datatype": datatype, "sample_rate": 1e6, "version": "1.2.0", **fields}
    captures = [{"sample_start": 10 * i, **capture} for i, capture in enumerate(captures)]
    metadata = {
        "global": {f"core:{key}": value for key, value in fields.items()},
        "captures": [{f"core:{key}": value for key, value in one.items()} for one in captures],
        "annotations": [],
    }
    Path("a.sigmf-meta").write_text(json.dumps(metadata))


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("datatype", "stored"),
    [("cf32_le", "<f4"), ("cf64_be", ">f8"), ("ci16_le", "<i2"), ("ci32_be", ">i4"), ("cu8", "u1")],
)
def test_radio_comes_as_i_and_q(command, datatype, stored):
    cli.identity("[1,2,T]")
    radio(np.random.default_rng(0).uniform(0, 255, (500, 2)).astype(stored), datatype)
    want = sigmf.fromfile("a.sigmf-meta").read_samples()
    for options, part in [
        ("a.sigmf-meta", want),
        ("a.sigmf-data --start 1e-4 --duration 5e-5", want[100:150]),
    ]:
        assert_allclose(
            channels(command, options).reshape(2, -1), [part.real, part.imag], rtol=1e-6
        )


def test_a_tone_is_at_its_own_frequency():
    tone = np.exp(-2j * np.pi * 125_000 * np.arange(4096) / 1e6).astype("<c8")
    radio(tone, captures=[{"frequency": 433.92e6}])
    header, *rows = cli.run("run iq-spectrogram a.sigmf-meta -o -").out.splitlines()
    row = np.loadtxt(rows, delimiter=",")[4]
    assert header.split(",")[row.argmax()] == '"power[433795000 Hz] (FS^2)"'
    assert_allclose([row[0], row.max()], [4 * 512e-6, 1], rtol=1e-5)


def test_real_channels_may_lie_in_another_file_between_a_header_and_a_trailer():
    cli.identity("[1,T,3]", "int16")
    x = np.arange(66, dtype="<i2")
    fields = {"num_channels": 3, "dataset": "x.bin", "trailing_bytes": 8}
    radio(x, "ri16_le", [{"header_bytes": 4}], "x.bin", **fields)
    assert_array_equal(cli.result("run m.onnx a.sigmf-meta"), x[2:62].reshape(1, 20, 3))
    assert "overwrite the input" in cli.error(
        "run m.onnx a.sigmf-meta -o x.bin --output-format npy"
    )


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({}, "its samples are complex"),
        ({"datatype": "cf32"}, "core:datatype is 'cf32'"),
        ({"sample_rate": "fast"}, "its metadata: Expected real"),
        ({"num_channels": 0}, "gives 0 channels"),
        ({"dataset": "gone.bin"}, "gone.bin: No such file"),
        ({"dataset": "../x"}, "in the same folder"),
        ({"trailing_bytes": 9999}, "more than a.sigmf-data holds"),
        ({"captures": [{}, {"header_bytes": 4}]}, "capture 2 has a header"),
    ],
)
def test_radio_that_cannot_be_read_says_why(changes, message):
    cli.identity()
    radio(np.ones(50, "<c8"), **changes)
    assert message in cli.error("run m.onnx a.sigmf-meta")
