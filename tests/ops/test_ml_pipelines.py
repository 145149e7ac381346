"""Pipelines that scikit-learn fitted and skl2onnx exported, beside both it and ONNX Runtime."""

import numpy as np
import pytest
from fused_nodes import assert_all_close
from skl2onnx import to_onnx
from sklearn import (
    base,
    calibration,
    compose,
    decomposition,
    discriminant_analysis,
    ensemble,
    feature_selection,
    impute,
    linear_model,
    multiclass,
    naive_bayes,
    neighbors,
    neural_network,
    preprocessing,
    svm,
    tree,
)
from sklearn.pipeline import make_pipeline

from support import peer, phasor, texts

pytestmark = pytest.mark.filterwarnings(
    "ignore::sklearn.exceptions.ConvergenceWarning", "ignore:.*`probability:FutureWarning"
)

RNG = np.random.default_rng(0)
TRAIN, TEST = RNG.standard_normal((2, 90, 6), np.float32)
TRUTH = TRAIN[:, :4] + 0.5 * RNG.standard_normal((90, 4))
LABELS = np.array([-3, 4, 10, 11])

CLASSIFIERS = {
    "logistic": linear_model.LogisticRegression(),
    "ridge": linear_model.RidgeClassifier(),
    "lda": discriminant_analysis.LinearDiscriminantAnalysis(),
    "qda": discriminant_analysis.QuadraticDiscriminantAnalysis(),
    "bayes": naive_bayes.GaussianNB(),
    "svc": svm.SVC(),
    "svc-poly": svm.SVC(kernel="poly", coef0=1),
    "svc-platt": svm.SVC(probability=True),
    "linear-svc": svm.LinearSVC(),
    "calibrated": calibration.CalibratedClassifierCV(svm.LinearSVC(), cv=2),
    "one-vs-rest": multiclass.OneVsRestClassifier(linear_model.LogisticRegression()),
    "tree": tree.DecisionTreeClassifier(),
    "forest": ensemble.RandomForestClassifier(7),
    "ada": ensemble.AdaBoostClassifier(n_estimators=4),
    "boosting": ensemble.GradientBoostingClassifier(n_estimators=5),
    "histogram": ensemble.HistGradientBoostingClassifier(max_iter=5, min_samples_leaf=5),
    "mlp": neural_network.MLPClassifier(8, max_iter=20),
    "neighbours": neighbors.KNeighborsClassifier(3),
}
REGRESSORS = {
    "ridge": linear_model.Ridge(),
    "svr": svm.SVR(),
    "linear-svr": svm.LinearSVR(),
    "forest": ensemble.RandomForestRegressor(7),
    "boosting": ensemble.GradientBoostingRegressor(n_estimators=5),
    "histogram": ensemble.HistGradientBoostingRegressor(max_iter=5),
    "mlp": neural_network.MLPRegressor(hidden_layer_sizes=8, max_iter=20),
    "neighbours": neighbors.KNeighborsRegressor(3),
}
PREPARATIONS = {
    "standard": preprocessing.StandardScaler(),
    "robust": preprocessing.RobustScaler(),
    "min-max": preprocessing.MinMaxScaler(),
    "l2": preprocessing.Normalizer(),
    "binary": preprocessing.Binarizer(threshold=0.2),
    "pca": decomposition.PCA(3, whiten=True),
    "best": feature_selection.SelectKBest(k=3),
}


def classes(count):
    return LABELS[TRUTH[:, :count].argmax(1)]


def fitted(estimator, y, x=TRAIN):
    estimator = base.clone(estimator)
    seeds = {name: 0 for name in estimator.get_params() if name.endswith("random_state")}
    return estimator.set_params(**seeds).fit(x, y)


def with_gaps(x):
    return np.where(np.random.default_rng(1).random(x.shape) < 0.2, np.nan, x)


def assert_close(got, want):
    np.testing.assert_allclose(got, want, rtol=1e-5, atol=1e-5)


def as_array(output):
    """A ZipMap's rows as a matrix."""
    is_maps = isinstance(output, list)
    return np.float32([list(row.values()) for row in output]) if is_maps else output


def checked_outputs(estimator, x=TEST):
    """Ours for all of x, once they have matched ONNX Runtime's for many rows and for few."""
    model = to_onnx(estimator, x[:1])
    session = phasor.Session(model)
    for feeds in ({"X": x[:rows]} for rows in [1, 5, len(x)]):
        got = session.run(feeds)
        assert_all_close(got, map(as_array, peer.run(model, feeds)))
    return got


def check_classifier(estimator, x=TEST):
    labels, scores = checked_outputs(estimator, x)
    np.testing.assert_array_equal(labels.ravel(), estimator.predict(x))
    if hasattr(estimator, "predict_proba"):
        assert_close(scores, estimator.predict_proba(x))


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("name", CLASSIFIERS)
def test_classifiers(name, count):
    estimator = fitted(CLASSIFIERS[name], classes(count))
    if (name, count) == ("lda", 2):
        # skl2onnx writes a softmax of [-s, s] for the logistic of s, so only the labels are right.
        np.testing.assert_array_equal(checked_outputs(estimator)[0], estimator.predict(TEST))
    else:
        check_classifier(estimator)


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("trees", [6, 10])
def test_a_tied_forest_takes_the_first_class(trees, count):
    estimator = fitted(ensemble.RandomForestClassifier(trees), classes(count))
    chances = np.sort(estimator.predict_proba(TEST))
    assert (chances[:, -1] == chances[:, -2]).any()
    labels, _ = phasor.run(to_onnx(estimator, TEST[:1]), [TEST])
    np.testing.assert_array_equal(labels, estimator.predict(TEST))


@pytest.mark.parametrize("name", ["logistic", "svc-platt", "forest", "mlp", "neighbours"])
def test_an_empty_batch(name):
    model = to_onnx(fitted(CLASSIFIERS[name], classes(4)), TEST[:1])
    assert [y.shape for y in phasor.run(model, [TEST[:0]])] == [(0,), (0, 4)]


@pytest.mark.parametrize("name", REGRESSORS)
def test_regressors(name):
    estimator = fitted(REGRESSORS[name], TRUTH[:, 0])
    assert_close(checked_outputs(estimator)[0][:, 0], estimator.predict(TEST))


@pytest.mark.parametrize("name", ["ridge", "forest"])
def test_several_targets(name):
    estimator = fitted(REGRESSORS[name], TRUTH)
    assert_close(checked_outputs(estimator)[0], estimator.predict(TEST))


@pytest.mark.parametrize("name", PREPARATIONS)
def test_preparations(name):
    steps = impute.SimpleImputer(), PREPARATIONS[name], CLASSIFIERS["lda"]
    check_classifier(fitted(make_pipeline(*steps), classes(3), with_gaps(TRAIN)), with_gaps(TEST))


def test_columns_that_are_prepared_apart():
    columns = compose.make_column_transformer(
        (PREPARATIONS["standard"], [4, 0]), remainder="passthrough"
    )
    check_classifier(fitted(make_pipeline(columns, CLASSIFIERS["logistic"]), classes(3)))


def test_trees_that_learnt_where_missing_values_go():
    estimator = fitted(CLASSIFIERS["histogram"], classes(3), with_gaps(TRAIN))
    check_classifier(estimator, with_gaps(TEST))


def test_a_detector_of_anomalies():
    estimator = fitted(svm.OneClassSVM(), None)
    labels, scores = checked_outputs(estimator)
    np.testing.assert_array_equal(labels[:, 0], estimator.predict(TEST))
    assert_close(scores[:, 0], estimator.decision_function(TEST))


@pytest.mark.parametrize("name", ["lda", "svc-platt", "forest", "mlp"])
def test_features_of_float64(name):
    """ONNX Runtime refuses most of these, since their ZipMap gets float64."""
    estimator = make_pipeline(PREPARATIONS["standard"], CLASSIFIERS[name])
    estimator, x = fitted(estimator, classes(3), np.float64(TRAIN)), np.float64(TEST)
    labels, scores = phasor.run(to_onnx(estimator, x[:1]), [x])
    np.testing.assert_array_equal(labels, estimator.predict(x))
    assert_all_close([scores], [np.float32(estimator.predict_proba(x))])


@pytest.mark.parametrize("zipmap", [False, True])
@pytest.mark.parametrize("name", ["logistic", "lda", "svc-platt", "forest", "mlp"])
def test_string_labels_are_refused_with_advice(name, zipmap):
    estimator = fitted(CLASSIFIERS[name], np.where(TRUTH[:, 0] > 0, "left", "right"))
    model = to_onnx(estimator, TRAIN[:1], options={"zipmap": zipmap})
    assert "fit the model on integers" in texts.refusal(model, phasor.UNSUPPORTED)
