"""A classifier's probabilities, whose columns have labels."""

import io
import json
from pathlib import Path

import cli
import numpy as np
import onnx
import pytest
from numpy.testing import assert_allclose
from onnx import numpy_helper

from support import classifier
from support.classifier import FEATURES, LABELS

WINNERS, MAPS, MATRIX = classifier.answers()
HEADER = "chance[7],chance[-2],chance[30]"


@pytest.fixture(autouse=True)
def _model_and_features(_in_empty_folder):
    onnx.save(classifier.model(), "model.onnx")
    np.save("x.npy", FEATURES)


def table(command):
    header, rows = cli.run(f"{command} -o chance=- --output-format csv").out.split("\n", 1)
    return header, np.loadtxt(io.StringIO(rows), delimiter=",", ndmin=2)


def write_case(chances):
    folder = Path("test_data_set_0")
    folder.mkdir()
    onnx.save_tensor(numpy_helper.from_array(FEATURES), folder / "input_0.pb")
    onnx.save_tensor(numpy_helper.from_array(WINNERS), folder / "output_0.pb")
    (folder / "output_1.pb").write_bytes(chances.SerializeToString())


def sequence(maps):
    return numpy_helper.from_list([{k: np.float32(v) for k, v in row.items()} for row in maps])


def test_info_lists_the_labels():
    assert "labels 7, -2, 30\n" in cli.run("info model.onnx").out
    label, chance = json.loads(cli.run("info --json model.onnx").out)["outputs"]
    assert "labels" not in label
    assert (chance["labels"], chance["type"], chance["shape"][1]) == (LABELS, "float32", 3)


@pytest.mark.parametrize("rows", [1, 3, 6])
def test_a_table_has_a_column_for_each_label(rows):
    np.save("x.npy", FEATURES[:rows])
    header, values = table("run model.onnx -i x=x.npy")
    assert header == HEADER
    assert_allclose(values, MATRIX[:rows], rtol=1e-5)


def test_json_has_the_labels():
    cli.run("run model.onnx -i x=x.npy -o out.json")
    label, chance = json.loads(Path("out.json").read_text()).values()
    assert label == {"type": "int64", "shape": [6], "data": WINNERS.tolist()}
    assert chance["labels"] == LABELS
    assert_allclose(chance["data"], MATRIX, rtol=1e-5)


@pytest.fixture
def windows():
    onnx.save(classifier.model(rows=1), "model.onnx")
    cli.sound(FEATURES.ravel(), subtype="FLOAT")


@pytest.mark.usefixtures("windows")
def test_a_stream_labels_its_columns():
    header, values = table("stream model.onnx a.wav")
    assert header.split(",", 1)[1] == HEADER
    assert_allclose(values[:, 1:], MATRIX, rtol=1e-5)
    cli.run("stream model.onnx a.wav -o chance=out.json")
    chance = json.loads(Path("out.json").read_text())["chance"]
    assert chance["labels"] == LABELS
    assert_allclose(chance["data"], MATRIX[:, None], rtol=1e-5)


@pytest.mark.parametrize("stored", [sequence(MAPS), numpy_helper.from_array(MATRIX, "chance")])
def test_a_case_holds_maps_or_a_matrix(stored):
    write_case(stored)
    assert cli.run("test .").out == "1 passed, 0 failed\n"


@pytest.mark.parametrize(
    ("maps", "message"),
    [
        ([*MAPS[:5], MAPS[5] | {30: 2}], "worst at [5,2]"),
        (MAPS[:5], "want float32[5,3]"),
        ([{7: 0, -2: 0, 31: 1}], "map 0: it lacks the model's label 30"),
        ([MAPS[0], {7: 0, -2: 1}], "map 1: it has 2 labels, and the model 3"),
        ([dict.fromkeys(LABELS, (0, 1))], "a score is float32[2]"),
        ([{"left": 1}], "not an ONNX map from integers to tensors"),
    ],
)
def test_a_case_with_other_maps_fails(maps, message):
    write_case(sequence(maps))
    assert message in cli.run("test .", status=1).out


def test_maps_that_no_zip_map_gives_are_refused():
    model = classifier.model()
    model.graph.node[1].CopyFrom(onnx.helper.make_node("Identity", ["scores"], ["chance"]))
    onnx.save(model, "model.onnx")
    assert "sequence of map (output 'chance')" in cli.error("run model.onnx -i x=x.npy")
