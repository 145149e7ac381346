""".npy, .npz, .pb and JSON files, numbers, and which file goes with which name."""

import json
from pathlib import Path

import cli
import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal
from onnx import numpy_helper

X = np.arange(24).reshape(2, 3, 4)
TWO_WAYS = """(float[N] a, float[N] b) => (float[N] sum, float[N] difference) {
    negative = Neg(b)
    sum = Add(a, b)
    difference = Add(a, negative) }"""


@pytest.fixture
def two_ways():
    cli.model(TWO_WAYS)
    np.save("a.npy", np.float32([5, 7]))
    np.save("b.npy", np.float32([1, 2]))


@pytest.mark.parametrize(
    ("version", "dtype", "order"),
    [(1, "<f4", "C"), (2, ">f4", "F"), (3, "<f4", "F"), (1, ">f8", "C"), (1, "<f2", "C")]
    + [(1, dtype, "F") for dtype in ["i1", ">i2", "<i8", "u1", ">u4", "<u8"]],
)
def test_npy_of_any_version_type_and_order(version, dtype, order):
    cli.identity("[A,B,C]")
    with open("x.npy", "wb") as file:
        np.lib.format.write_array(file, X.astype(dtype, order=order), (version, 0))
    notes = cli.run("run m.onnx x.npy -o y.npy").err
    assert ("converted from" in notes) == (dtype[1:] != "f4")
    assert_array_equal(np.load("y.npy"), X.astype(np.float32), strict=True)


def test_four_bits_are_bytes_in_npy_and_packed_in_pb():
    cli.model("(int4[N] x) => (int4[N] y) { y = Identity(x) }")
    x = np.int8([-8, 7, -1])
    np.save("x.npy", x)
    cli.run("run m.onnx x.npy -o y.pb")
    assert_array_equal(numpy_helper.to_array(onnx.load_tensor("y.pb")).astype(int), x)
    assert_array_equal(cli.result("run m.onnx y.pb"), x, strict=True)
    np.save("x.npy", x + 1)
    assert "int4 cannot hold the value 8" in cli.error("run m.onnx x.npy")


def test_an_array_of_one_element_serves_a_scalar_input():
    cli.model("(int64 sr) => (int64 y) { y = Neg(sr) }")
    np.save("sr.npy", [16000])
    assert_array_equal(cli.result("run m.onnx -i sr=sr.npy"), np.int64(-16000), strict=True)


def test_complex_numbers_get_an_axis_of_two():
    cli.identity("[A,B,C,2]")
    np.save("x.npy", np.asfortranarray(X * (1 - 2j)))
    assert_array_equal(cli.result("run m.onnx x.npy"), np.stack([X, -2 * X], -1))


@pytest.mark.parametrize(
    ("element", "shape", "x"),
    [
        ("float", "", np.float32(0.1)),
        ("float", "[N,2]", np.zeros((0, 2), np.float32)),
        ("double", "[N]", np.array([0.1, 1 / 3, 1e-310, -np.inf, np.nan])),
        ("float16", "[N]", np.float16([0.1, 6e-8, 65504])),
        ("int64", "[N]", np.array([2**63 - 1, -(2**63)])),
        ("uint64", "[N]", np.uint64([2**64 - 1])),
        ("bool", "[A,B]", np.array([[True], [False]])),
    ],
)
def test_every_format_keeps_values_exactly(element, shape, x):
    cli.identity(shape, element)
    onnx.save_tensor(numpy_helper.from_array(np.asarray(x)), "x.pb")
    cli.run("run m.onnx x.pb -o y.npy -o y=y.pb -o y=y.npz -o y=y.json")
    entry = json.loads(Path("y.json").read_text())["y"]
    assert (entry["type"], entry["shape"]) == (x.dtype.name, list(x.shape))
    for y in [
        np.load("y.npy"),
        np.load("y.npz")["y"],
        numpy_helper.to_array(onnx.load_tensor("y.pb")),
        np.array(entry["data"], object).astype(x.dtype).reshape(x.shape),
    ]:
        assert_array_equal(y, x, strict=True)


def test_a_sequence_goes_in_and_out():
    cli.model("(seq(float[N]) x) => (seq(float[N]) y) { y = Identity(x) }")
    items = [np.float32([1]), np.float32([2, 3])]
    Path("x.pb").write_bytes(numpy_helper.from_list(items).SerializeToString())
    cli.run("run m.onnx x.pb -o y.pb -o y=y.npz")
    written = numpy_helper.to_list(onnx.SequenceProto.FromString(Path("y.pb").read_bytes()))
    assert [y.tolist() for y in written] == [[1], [2, 3]]
    assert np.load("y.npz")["y.1"].tolist() == [2, 3]
    assert "is a sequence" in cli.error("run m.onnx x.pb -o y.npy")


@pytest.mark.usefixtures("two_ways")
@pytest.mark.parametrize(
    "inputs", ["a.npy b.npy", "-i b=b.npy a.npy", "b.npy -i a=a.npy", "named.npz", "plain.npz"]
)
def test_files_find_their_inputs_and_outputs(inputs):
    np.savez_compressed("named.npz", b=[1.0, 2.0], a=[5, 7], unused=0)
    np.savez("plain.npz", [5, 7], [1, 2])
    cli.run(f"run m.onnx {inputs} -o s.npy -o d.npy -o negative=n.npy")
    assert [np.load(f"{name}.npy").tolist() for name in "sdn"] == [[6, 9], [4, 5], [-1, -2]]


@pytest.mark.usefixtures("two_ways")
def test_an_archive_takes_all_outputs_and_numbers_fill_inputs():
    cli.run("run m.onnx -i a=-1.5e1 -i b=2 -o all.npz")
    assert {k: v.tolist() for k, v in np.load("all.npz").items()} == {
        "sum": [-13],
        "difference": [-17],
    }


@pytest.mark.usefixtures("two_ways")
def test_with_no_file_each_output_is_summed_up():
    assert cli.run("run m.onnx a.npy b.npy").out.splitlines() == [
        "sum  float32[2]  min 6  max 9",
        "difference  float32[2]  min 4  max 5",
    ]


@pytest.mark.usefixtures("two_ways")
@pytest.mark.parametrize("name", ["call:0", "/net/conv.1/out;2", "a=b", "out/y", "é 音", "-o", "1"])
def test_names_may_hold_anything(name):
    Path("out").mkdir()
    cli.model(TWO_WAYS, rename={"a": name + ":in", "sum": name})
    cli.run("run m.onnx b.npy", "-i", f"{name}:in=a.npy", "-o", f"{name}=out/y.npz")
    assert np.load("out/y.npz")[name].tolist() == [6, 9]


@pytest.mark.usefixtures("two_ways")
@pytest.mark.parametrize("path", ["two words.NPY", "./k=v.npy", "é\n音.npy", "n" * 251 + ".npy"])
def test_paths_may_hold_anything(path):
    cli.run("run m.onnx a.npy b.npy -o", path)
    assert cli.result("run m.onnx b.npy", path)[0] == 7


@pytest.mark.usefixtures("two_ways")
@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("a.npy", "input 'b', float32[N], is missing"),
        ("a.npy b.npy b.npy", "one file too many"),
        ("a.npy absent.npy", "absent.npy: No such file"),
        ("a.npy .", "Is a directory"),
        ("-i c=a.npy", "no input 'c'; its inputs are 'a', 'b'"),
        ("-i a=1 -i a=2", "given twice"),
        ("a.npy matrix.npy", "shape [2,2], and input 'b' takes float32[N]"),
        ("a.npy huge.npy", "float32 cannot hold the value 1e+300"),
        ("a.npy ints.pb", "is int64, but the model takes float32"),
        ("a.npy words.npy", "is not a number"),
        ("a.npy objects.npy", "is not a number"),
        ("a.npy short.npy", "cut short"),
        ("a.npy empty.npy", "the file is empty"),
        ("other.npz", "none of its arrays"),
        ("short.npz", "short.npz: "),
        ("a.npy b.npy -o y.txt2", "the extension gives the format"),
        ("a.npy b.npy -o nothing=z.npy", "'nothing'"),
        ("a.npy b.npy -o p.npy -o q.npy", "one file too many"),
        ("a.npy b.npy -o ./y.npy", "named twice"),
        ("a.npy b.npy -o absent/z.npy", "absent/z.npy: cannot create"),
    ],
)
def test_a_fault_gets_one_line_and_changes_no_file(words, message):
    arrays = {"matrix": np.eye(2), "huge": [1e300], "words": ["a"], "objects": [None]}
    for name, array in arrays.items():
        np.save(name, array)
    np.savez("other.npz", p=1, q=2)
    onnx.save_tensor(numpy_helper.from_array(np.array([1, 2])), "ints.pb")
    Path("short.npy").write_bytes(Path("a.npy").read_bytes()[:-1])
    Path("short.npz").write_bytes(Path("other.npz").read_bytes()[:-30])
    Path("empty.npy").touch()
    Path("y.npy").write_text("an earlier result")
    assert message in cli.error(f"run m.onnx -o y.npy {words}")


def test_a_fraction_is_not_rounded_into_an_integer_input():
    cli.identity("[N]", "int32")
    np.save("x.npy", [1.5])
    assert "int32 cannot hold the value 1.5" in cli.error("run m.onnx x.npy")
    assert "cannot hold" in cli.error("run m.onnx -i x=3000000000")
