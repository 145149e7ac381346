"""A classifier's probabilities as dicts, beside ONNX Runtime's."""

import pickle

import numpy as np
import onnxruntime
import pytest

from support import classifier
from support.classifier import FEATURES

WINNERS, MAPS, MATRIX = classifier.answers()
MODEL = classifier.model().SerializeToString()


def assert_same_maps(got, want):
    assert got == [pytest.approx(row, rel=1e-5) for row in want]
    assert [list(row) for row in got] == [list(row) for row in want]


def test_ports_read_as_in_onnx_runtime(package):
    ours, theirs = (
        [(port.name, port.type, port.shape) for port in ort.InferenceSession(MODEL).get_outputs()]
        for ort in (package, onnxruntime)
    )
    assert ours == theirs


@pytest.mark.parametrize("rows", [0, 1, 6])
def test_each_row_is_a_dict(package, rows):
    session = package.InferenceSession(MODEL)
    for twin in session, pickle.loads(pickle.dumps(session)):
        maps, labels = twin.run(["chance", "label"], {"x": FEATURES[:rows]})
        assert_same_maps(maps, MAPS[:rows])
        np.testing.assert_array_equal(labels, WINNERS[:rows], strict=True)


def test_pieces_are_dicts_too(package):
    pieces = package.InferenceSession(MODEL).run_in_pieces(["chance"], {"x": FEATURES})
    assert_same_maps([row for (maps,) in pieces for row in maps], MAPS)


def test_a_stream_gives_a_column_for_each_label(package):
    session = package.InferenceSession(classifier.model(rows=1).SerializeToString())
    labels, chances = package.Stream(session, outputs=["label", "chance"]).push(FEATURES.ravel())
    np.testing.assert_array_equal(labels[:, 0], WINNERS)
    np.testing.assert_allclose(chances[:, 0], MATRIX, rtol=1e-5)
