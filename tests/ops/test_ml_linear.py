"""Linear models and support vector machines."""

import numpy as np
import pytest
from fused_nodes import assert_close, normal
from ml_nodes import (
    LABELS,
    TRANSFORMS,
    TYPES,
    assert_same,
    compare,
    compare_batches,
    failure,
    listed,
    ours,
    theirs,
    transformed,
)
from scipy import special

FEATURES = 4
X = normal(20, FEATURES)
KERNELS = [
    ("LINEAR", [0.5, 2.0, 3.0]),
    ("RBF", [0.3, 0.0, 3.0]),
    ("SIGMOID", [0.3, -0.2, 3.0]),
    *(("POLY", [0.125, 0.25, degree]) for degree in [0.0, 1.0, 2.0, 3.0, 9.0]),
    ("POLY", [0.05, 1.0, 2.5]),
]


def linear(rows):
    return {"coefficients": listed(rows, FEATURES), "intercepts": listed(rows, seed=1)}


def machine(counts, kernel="RBF", params=(0.3, 0.0, 3.0), platt=False):
    """An SVMClassifier with so many support vectors in each class."""
    classes, total = len(counts), sum(counts)
    pairs = classes * (classes - 1) // 2
    return {
        "classlabels_ints": LABELS[:classes],
        "vectors_per_class": counts,
        "support_vectors": listed(total, FEATURES),
        "coefficients": listed(classes - 1, total, seed=1),
        "rho": (0.2 * normal(pairs, seed=2)).tolist(),
        "kernel_type": kernel,
        "kernel_params": params,
        "prob_a": (-1 - abs(normal(pairs))).tolist() if platt else None,
        "prob_b": listed(pairs, seed=3) if platt else None,
    }


def regression(kernel="RBF", params=(0.3, 0.0, 3.0)):
    return {
        "n_supports": 6,
        "support_vectors": listed(6, FEATURES),
        "coefficients": listed(6),
        "rho": [0.25],
        "kernel_type": kernel,
        "kernel_params": params,
    }


@pytest.mark.parametrize("transform", TRANSFORMS)
@pytest.mark.parametrize("classes", [2, 5])
def test_linear_classifier(classes, transform):
    model = linear(classes) | {"classlabels_ints": LABELS[:classes], "post_transform": transform}
    compare_batches("LinearClassifier", X, **model)
    compare("LinearClassifier", X, multi_class=1, **model)


@pytest.mark.parametrize("labels", [LABELS[:2], None])
def test_linear_classifier_of_one_score(labels):
    compare_batches("LinearClassifier", X, classlabels_ints=labels, **linear(1))


def test_the_first_of_equal_scores_wins():
    model = {"coefficients": [0.0, 1.0, 1.0], "intercepts": [0.0] * 3}
    compare("LinearClassifier", np.float32([[1], [0]]), classlabels_ints=LABELS[:3], **model)


@pytest.mark.parametrize("targets", [None, 1, 3])
def test_linear_regressor(targets):
    model = linear(targets or 1) | {"targets": targets}
    compare_batches("LinearRegressor", X, **model)
    compare("LinearRegressor", X, **model | {"intercepts": None})


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_scores_of_zero_and_of_great_size(transform):
    x = np.float32([[0, 1, 2], [0, 0, -3], [1e-9, 1, 0], [200, 0, 199], [-30, -31, -32]])
    identity = np.eye(3).ravel().tolist()
    compare("LinearRegressor", x, targets=3, coefficients=identity, post_transform=transform)


def test_probit():
    x = np.float32([[0, 1e-4], [0.1, 0.3], [0.5, 0.6], [0.999, 1], [-0.1, 1.1]])
    model = {"targets": 2, "coefficients": [1.0, 0.0, 0.0, 1.0], "post_transform": "PROBIT"}
    (y,) = ours("LinearRegressor", x, **model)
    # ONNX Runtime's float32 loses digits of 2p - 1, and the approximation itself is good to 0.2%.
    np.testing.assert_allclose(y, theirs("LinearRegressor", x, **model)[0], rtol=1e-4)
    np.testing.assert_allclose(y, special.ndtri(x), rtol=2e-3)


@pytest.mark.parametrize("platt", [False, True])
@pytest.mark.parametrize("counts", [[3, 4], [2, 3, 1], [2, 0, 3, 1, 2]])
@pytest.mark.parametrize(("kernel", "params"), KERNELS)
def test_svm_classifier(kernel, params, counts, platt):
    compare("SVMClassifier", X, **machine(counts, kernel, params, platt))


@pytest.mark.parametrize("platt", [False, True])
@pytest.mark.parametrize("counts", [[3, 4], [2, 3, 1, 2]])
def test_svm_classifier_batches(counts, platt):
    compare_batches("SVMClassifier", X, **machine(counts, platt=platt))


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_svm_classifier_transforms(transform):
    for model in [machine([2, 3, 1, 2]), machine([3, 4], platt=True)]:
        compare("SVMClassifier", X, post_transform=transform, **model)


@pytest.mark.parametrize("classes", [2, 3])
def test_svm_classifier_without_support_vectors(classes):
    model = {"coefficients": listed(classes, FEATURES), "rho": [0.5], "kernel_params": [0.0] * 3}
    model["classlabels_ints"] = LABELS[:classes]
    labels, scores = theirs("SVMClassifier", X, **model)
    if classes == 2:  # ONNX Runtime names the second whenever either score is positive.
        labels = np.take(LABELS, scores.argmax(1))
    assert_same(ours("SVMClassifier", X, **model), [labels, scores])


@pytest.mark.parametrize("one_class", [0, 1])
@pytest.mark.parametrize(("kernel", "params"), KERNELS)
def test_svm_regressor(kernel, params, one_class):
    compare_batches("SVMRegressor", X, one_class=one_class, **regression(kernel, params))


def test_svm_regressor_without_support_vectors():
    model = {"coefficients": listed(FEATURES), "rho": [0.5], "kernel_params": [0.0] * 3}
    compare_batches("SVMRegressor", X, n_supports=0, **model)


def test_a_radial_kernel_far_from_the_origin_and_at_infinity():
    model = regression() | {"support_vectors": (1e4 + normal(6, FEATURES)).ravel().tolist()}
    x = X + np.float32(1e4)
    x[:3, 0] = np.inf, -np.inf, np.nan
    compare("SVMRegressor", x, **model)


@pytest.mark.parametrize("dtype", TYPES[1:])
@pytest.mark.parametrize(
    ("op", "model"),
    [
        ("LinearClassifier", linear(3) | {"classlabels_ints": LABELS[:3]}),
        ("LinearRegressor", linear(1)),
        ("SVMClassifier", machine([2, 3, 1], platt=True)),
        ("SVMRegressor", regression()),
    ],
)
def test_other_input_types_give_what_float32_does(op, model, dtype):
    x = (2 * X).astype(dtype)
    assert_same(ours(op, x, **model), theirs(op, x.astype(np.float32), **model))


@pytest.mark.parametrize("transform", TRANSFORMS[1:])
def test_a_single_score_is_transformed_too(transform):
    """ONNX Runtime leaves these as they are."""
    for op, model in [("LinearRegressor", linear(1)), ("SVMRegressor", regression())]:
        want = transformed(theirs(op, X, **model)[0], transform)
        assert_close(ours(op, X, post_transform=transform, **model)[0], want)
    for op, model in [
        ("LinearClassifier", linear(1) | {"classlabels_ints": LABELS[:2]}),
        ("SVMClassifier", machine([3, 4])),
    ]:
        labels, scores = theirs(op, X, **model)
        want = transformed(scores[:, 1:] * np.float32([-1, 1]), transform)
        assert_same(ours(op, X, post_transform=transform, **model), [labels, want])


@pytest.mark.parametrize(
    ("op", "model", "message"),
    [
        ("LinearRegressor", {}, "'coefficients' has 0 values"),
        ("LinearRegressor", linear(2), "has 4 features, but attribute 'coefficients' is for 8"),
        ("LinearRegressor", linear(1) | {"targets": 0}, "do not make 0 rows"),
        ("LinearRegressor", linear(1) | {"targets": 3}, "do not make 3 rows"),
        ("LinearRegressor", linear(1) | {"intercepts": listed(2)}, "'intercepts' has 2 values"),
        ("LinearClassifier", linear(3) | {"classlabels_ints": [1, 2]}, "2 labels for 3 scores"),
        ("LinearClassifier", linear(1) | {"classlabels_ints": [7]}, "1 labels for 1 scores"),
        ("LinearClassifier", linear(3), "0 labels for 3 scores"),
        ("SVMRegressor", regression() | {"n_supports": -6}, "do not make -6 rows"),
        ("SVMRegressor", regression() | {"n_supports": 3}, "'support_vectors' is for 8"),
        ("SVMRegressor", regression() | {"coefficients": [1.0]}, "'coefficients' has 1 values"),
        ("SVMRegressor", regression() | {"rho": None}, "'rho' has no value"),
        ("SVMRegressor", regression(params=[1.0]), "must be gamma, coef0 and degree"),
        ("SVMClassifier", machine([3, 4]) | {"vectors_per_class": [8, -1]}, "a negative count"),
        ("SVMClassifier", machine([3, 4]) | {"vectors_per_class": [7]}, "2 labels and support"),
        ("SVMClassifier", machine([3, 4]) | {"rho": listed(2)}, "'rho' has 2 values"),
        ("SVMClassifier", machine([3, 4]) | {"prob_a": [1.0]}, "'prob_b' has 0 values"),
        ("SVMClassifier", machine([3, 4]) | {"coefficients": listed(8)}, "'coefficients' has 8"),
    ],
)
def test_malformed_attributes(op, model, message):
    assert message in failure(op, X, **model)
