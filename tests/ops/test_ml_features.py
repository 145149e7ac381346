"""The operators of ai.onnx.ml that prepare features, and those that map labels."""

import itertools

import numpy as np
import pytest
from fused_nodes import assert_close, normal
from ml_nodes import TYPES, compare, failure, listed, model_of, ours
from onnx import AttributeProto, defs, numpy_helper

from support import phasor, texts

X = 4 * normal(6, 5)
SPECIAL = np.float32([[0, -0.0, 1, np.nan, np.inf], [-np.inf, np.nan, 0.5, -1, 1]])


@pytest.mark.parametrize("dtype", TYPES)
def test_scaler(dtype):
    for x, count in itertools.product([X, X[:1], X[:0], X[0]], [1, 5]):
        compare("Scaler", x.astype(dtype), offset=listed(count), scale=listed(count, seed=1))


def test_scaler_keeps_a_small_signal_on_a_large_offset():
    x = 2.0**30 + np.arange(5)
    assert_close(ours("Scaler", x, offset=[2.0**30], scale=[0.5])[0], np.float32(range(5)) / 2)


def test_scaler_needs_only_one_of_its_lists():
    assert_close(ours("Scaler", X, offset=[2.0])[0], X - 2)
    assert_close(ours("Scaler", X, scale=[2.0])[0], X * 2)


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("norm", ["MAX", "L1", "L2"])
def test_normalizer(norm, dtype):
    rows = np.vstack([X, np.zeros(5), -1 - abs(X[0]), [0, -1, -2, 0, -3]]).astype(dtype)
    for x in [rows, rows[:1], rows[:0], rows[0], rows[:, :1]]:
        compare("Normalizer", x, norm=norm)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_normalizer_takes_values_whose_squares_leave_float32(scale):
    (y,) = ours("Normalizer", np.float32([[3, -4]]) * scale, norm="L2")
    assert_close(y, np.float32([[0.6, -0.8]]))


@pytest.mark.parametrize("replaced", [np.nan, 0.0, 1.0, np.inf])
def test_imputer_of_floats(replaced):
    for x, count in itertools.product([SPECIAL, SPECIAL[:1], SPECIAL[:0], SPECIAL[0]], [1, 5]):
        compare("Imputer", x, replaced_value_float=replaced, imputed_value_floats=listed(count))


@pytest.mark.parametrize("imputed", [[2**60 + 1], [5, 6, -7]])
def test_imputer_of_integers(imputed):
    x = np.int64([[2**53, 2**53 + 1, 0], [2**53 + 1, -1, 2**53 + 1]])
    compare("Imputer", x, replaced_value_int64=2**53 + 1, imputed_value_int64s=imputed)


def test_imputer_takes_the_types_that_onnx_runtime_lacks():
    (y,) = ours("Imputer", np.float64([0.1, 0]), imputed_value_floats=[2.0])
    np.testing.assert_array_equal(y, np.float64([0.1, 2]), strict=True)
    (y,) = ours("Imputer", np.int32([1, 0]), imputed_value_int64s=[2])
    np.testing.assert_array_equal(y, np.int32([1, 2]), strict=True)


@pytest.mark.parametrize("threshold", [0.0, 1.0, -0.5])
def test_binarizer(threshold):
    compare("Binarizer", np.float32([[0, 1, -0.5], [np.inf, -np.inf, 2]]), threshold=threshold)
    for x in (X.astype(dtype) for dtype in TYPES):
        assert_close(ours("Binarizer", x, threshold=threshold)[0], (x > threshold).astype(x.dtype))


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("indices", [3, [0], [4, 0, 0, 2], [[1, 2], [3, 0]], [[1], [4]]])
def test_array_feature_extractor(indices, dtype):
    for x, constant in itertools.product([X, X[0], X[:0], X.reshape(2, 3, 5)], [[], [1]]):
        compare("ArrayFeatureExtractor", x.astype(dtype), np.int64(indices), constant=constant)


def test_array_feature_extractor_labels_an_empty_batch():
    (y,) = ours("ArrayFeatureExtractor", np.int32([4, 5]), np.empty((0, 1), np.int64))
    assert y.shape == (1, 0)


@pytest.mark.parametrize("default", [False, True])
@pytest.mark.parametrize("values", ["int64", "float"])
@pytest.mark.parametrize("keys", ["int64", "float"])
def test_label_encoder_of_lists(keys, values, default):
    lists = {"int64": [5, -1, 2**40, 0], "float": [0.5, -1.0, np.inf, 0.0]}
    x = np.int64([[0, 5, 6], [2**40, -1, -7]]) if keys == "int64" else SPECIAL
    attributes = {f"keys_{keys}s": lists[keys], f"values_{values}s": lists[values][::-1]}
    if default:
        attributes[f"default_{values}"] = lists[values][0] * 3
    for rows in [x, x[0], x[:0]]:
        compare("LabelEncoder", rows, opset=2, **attributes)


def test_label_encoder_of_tensors_finds_nan():
    tensors = {
        "keys_tensor": np.float64([np.nan, 1, -np.inf]),
        "values_tensor": np.int64([3, 4, 5]),
        "default_tensor": np.int64([9]),
    }
    attributes = {name: numpy_helper.from_array(array) for name, array in tensors.items()}
    compare("LabelEncoder", SPECIAL.astype(np.float64), opset=4, **attributes)


def test_label_encoder_takes_the_last_of_equal_keys():
    lists = {"keys_int64s": [1, 2, 1], "values_int64s": [4, 5, 6]}
    assert ours("LabelEncoder", np.int64([1, 2]), opset=4, **lists)[0].tolist() == [6, 5]


@pytest.mark.parametrize(
    ("op", "inputs", "attributes", "message"),
    [
        ("Scaler", [X], {"offset": [1.0, 2.0]}, "'offset' has 2 values, but must have one, or"),
        ("Scaler", [X], {"scale": listed(6)}, "'scale' has 6 values"),
        ("Normalizer", [normal(2, 3, 4)], {}, "must be one row or a matrix of rows"),
        ("Imputer", [X], {"imputed_value_int64s": [1]}, "'imputed_value_floats' has 0 values"),
        ("Imputer", [X], {"imputed_value_floats": listed(4)}, "has 4 values"),
        ("ArrayFeatureExtractor", [X, np.int64([5])], {}, "index 5"),
        ("ArrayFeatureExtractor", [X[0, 0], np.int64([0])], {}, "the input is a scalar"),
        ("ZipMap", [X], {"classlabels_int64s": [1, 2]}, "2 labels for scores of shape"),
        ("ZipMap", [X], {}, "0 labels"),
    ],
)
def test_bad_operands(op, inputs, attributes, message):
    assert message in failure(op, *inputs, **attributes)


@pytest.mark.parametrize(
    ("attributes", "message"),
    [
        ({"keys_floats": [1.0, 2.0], "values_int64s": [1]}, "2 keys and 1 values"),
        ({"keys_int64s": [1], "values_int64s": [1]}, "float32, but the keys are int64"),
        ({"keys_floats": [1.0]}, "exactly one of 'values_int64s'"),
    ],
)
def test_bad_label_encoders(attributes, message):
    assert message in failure("LabelEncoder", X, opset=2, **attributes)


@pytest.mark.parametrize(
    ("op", "name"),
    [
        *(
            (f"{kind}Classifier", "classlabels_strings")
            for kind in ["Linear", "SVM", "TreeEnsemble"]
        ),
        ("ZipMap", "classlabels_strings"),
        ("LabelEncoder", "keys_strings"),
        ("LabelEncoder", "values_strings"),
    ],
)
def test_string_labels_are_refused_with_advice(op, name):
    model, _ = model_of(op, X, opset=2, **{name: ["left", "right"]})
    message = texts.refusal(model, phasor.UNSUPPORTED)
    assert "string labels" in message and "fit the model on integers" in message


def test_each_attribute_of_a_schema_is_known_by_its_type():
    lacking = {"CastMap", "CategoryMapper", "DictVectorizer", "FeatureVectorizer", "OneHotEncoder"}
    checked = 0
    for schema in defs.get_all_schemas_with_history():
        is_for_strings = (schema.name, schema.since_version) == ("LabelEncoder", 1)
        if schema.domain != "ai.onnx.ml" or schema.name in lacking or is_for_strings:
            continue
        for name, attribute in schema.attributes.items():
            wrong = 0 if int(attribute.type) != AttributeProto.INT else 0.5
            inputs = [X] * schema.min_input
            model, _ = model_of(schema.name, *inputs, opset=schema.since_version, **{name: wrong})
            if not schema.deprecated:
                assert f"'{name}' is a" in texts.refusal(model, phasor.INVALID_MODEL)
                checked += 1
    assert checked > 100
