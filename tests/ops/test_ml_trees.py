"""Ensembles of decision trees, in both ways of listing them."""

import itertools
from collections import defaultdict

import numpy as np
import pytest
from fused_nodes import assert_close
from ml_nodes import (
    LABELS,
    TRANSFORMS,
    TYPES,
    assert_same,
    compare,
    compare_batches,
    failure,
    ours,
    theirs,
    transformed,
)
from onnx import numpy_helper

from support import phasor

CLASSIFIER, REGRESSOR = "TreeEnsembleClassifier", "TreeEnsembleRegressor"
MODES = [f"BRANCH_{name}" for name in ["LEQ", "LT", "GTE", "GT", "EQ", "NEQ"]]
MEMBER = 6
FEATURES = 3
# Features and thresholds are drawn from these, so that they are often equal.
LEVELS = [-2.0, -0.5, 0.0, 1.0, 3.0]


def features(rows=40, more=()):
    return np.random.default_rng(rows).choice([*LEVELS, *more], (rows, FEATURES)).astype(np.float32)


X = features(more=[-0.0, 0.25, np.nan, np.inf, -np.inf])
# ONNX Runtime drops a feature's fraction before it looks for it in a set.
WHOLE = np.floor(X)


def forest(prefix, targets, *, trees=5, modes=MODES, weights=(-1, 1), levels=LEVELS, sparse=False):
    """Random trees by id. A leaf votes for all of `targets`, or if sparse for one."""
    rng, lists = np.random.default_rng(trees), defaultdict(list)

    def add(start, **values):
        for name, value in values.items():
            lists[f"{start}_{name}"].append(value)

    for tree in range(trees):
        nodes = [0]
        for node in nodes:
            count = len(nodes)
            is_leaf = count > 12 or rng.random() < 0.2
            add(
                "nodes",
                treeids=tree,
                nodeids=node,
                modes="LEAF" if is_leaf else str(rng.choice(modes)),
                featureids=int(rng.integers(FEATURES)),
                values=float(rng.choice(levels)),
                missing_value_tracks_true=int(rng.integers(2)),
                truenodeids=0 if is_leaf else count,
                falsenodeids=0 if is_leaf else count + 1,
            )
            if not is_leaf:
                nodes.extend([count, count + 1])
                continue
            for target in [int(rng.choice(targets))] if sparse else targets:
                add(prefix, treeids=tree, nodeids=node, ids=target, weights=rng.uniform(*weights))
    return dict(lists)


def regressor(targets=1, **options):
    return forest("target", range(targets), **options) | {"n_targets": targets}


def classifier(classes, voted=None, **options):
    return forest("class", voted or range(classes), **options) | {
        "classlabels_int64s": LABELS[:classes]
    }


def ensemble(dtype, targets=2, modes=range(7), trees=6):
    """Random trees by position, of three branches and four leaves each."""
    rng, branches = np.random.default_rng(trees), 3 * trees
    chosen = rng.choice(modes, branches).astype(np.uint8)
    sets = [[*rng.permutation([-2, 0, 1, 3])[:2], np.nan] for mode in chosen if mode == MEMBER]
    children = np.array([[3 * t + 1, 3 * t + 2, *range(4 * t, 4 * t + 4)] for t in range(trees)])
    tensors = {
        "nodes_modes": chosen,
        "nodes_splits": rng.choice(LEVELS, branches).astype(dtype),
        "leaf_weights": rng.uniform(-1, 1, 4 * trees).astype(dtype),
        "membership_values": np.ravel(sets).astype(dtype),
    }
    return {name: numpy_helper.from_array(x) for name, x in tensors.items() if x.size} | {
        "opset": 5,
        "n_targets": targets,
        "tree_roots": range(0, branches, 3),
        "nodes_featureids": rng.integers(FEATURES, size=branches).tolist(),
        "nodes_missing_value_tracks_true": rng.integers(2, size=branches).tolist(),
        "nodes_truenodeids": children.ravel()[::2].tolist(),
        "nodes_falsenodeids": children.ravel()[1::2].tolist(),
        "nodes_trueleafs": [0, 1, 1] * trees,
        "nodes_falseleafs": [0, 1, 1] * trees,
        "leaf_targetids": rng.integers(targets, size=4 * trees).tolist(),
    }


@pytest.mark.parametrize("tracks_missing", [False, True])
@pytest.mark.parametrize("modes", [*([mode] for mode in MODES), MODES])
def test_branches(modes, tracks_missing):
    model = regressor(modes=modes, trees=20, levels=[*LEVELS, np.inf, -np.inf, np.nan])
    if not tracks_missing:
        del model["nodes_missing_value_tracks_true"]
    compare(REGRESSOR, X, **model)


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("targets", [1, 3])
@pytest.mark.parametrize("aggregate", [None, "SUM", "AVERAGE", "MIN", "MAX"])
def test_aggregates(aggregate, targets, sparse):
    model = regressor(targets, sparse=sparse) | {"aggregate_function": aggregate}
    compare(REGRESSOR, X, **model)
    base = [0.5, -1.0, 2.0][:targets]
    if sparse:  # ONNX Runtime drops the base value of a target that has no vote.
        want = theirs(REGRESSOR, X, **model)[0] + np.float32(base)
        assert_close(ours(REGRESSOR, X, base_values=base, **model)[0], want)
    else:
        compare(REGRESSOR, X, base_values=base, **model)


@pytest.mark.parametrize("trees", [1, 8, 9])
def test_batches(trees):
    x = features(1030)
    compare_batches(REGRESSOR, x, aggregate_function="MAX", **regressor(2, trees=trees))
    compare_batches(CLASSIFIER, x, **classifier(3, trees=trees))


@pytest.mark.parametrize("transform", [*TRANSFORMS, "PROBIT"])
def test_transforms(transform):
    options = {"weights": (0.01, 0.06) if transform == "PROBIT" else (-1, 1)}
    options["sparse"] = transform == "SOFTMAX_ZERO"
    compare(REGRESSOR, X, post_transform=transform, **regressor(3, **options))
    options["sparse"] = False
    compare(CLASSIFIER, X, post_transform=transform, **classifier(4, **options))


@pytest.mark.parametrize("dtype", TYPES)
def test_input_types(dtype):
    x = features().astype(dtype)
    compare(CLASSIFIER, x, base_values=[0.5, 0.0, -0.5], **classifier(3))
    assert_same(ours(REGRESSOR, x, **regressor()), theirs(REGRESSOR, np.float32(x), **regressor()))


@pytest.mark.parametrize("mode", MODES)
def test_thresholds_of_float64_keep_every_bit(mode):
    levels = [0.1, np.nextafter(0.1, 1), np.nextafter(0.1, 0)]
    model = regressor(modes=[mode], levels=levels) | {"base_values": [0.3]}
    for name in ["nodes_values", "target_weights", "base_values"]:
        model[f"{name}_as_tensor"] = numpy_helper.from_array(np.float64(model.pop(name)))
    compare(REGRESSOR, np.array(list(itertools.product(levels, repeat=3))), opset=3, **model)


def test_ids_may_be_any_numbers_in_any_order():
    model = regressor(2)
    want = theirs(REGRESSOR, X, **model)
    for name, values in model.items():
        if name.endswith(("nodeids", "treeids")):
            values = [2**40 - 7 * value for value in values]
        model[name] = values if name == "n_targets" else values[::-1]
    assert_same(ours(REGRESSOR, X, **model), want)


@pytest.mark.parametrize(
    ("weights", "transform", "base"),
    [
        ((0, 0.2), "NONE", None),
        ((0, 0.2), "NONE", [0.05]),
        ((-1, 1), "NONE", None),
        ((-1, 1), "LOGISTIC", None),
        ((-1, 1), "LOGISTIC", [0.3]),
    ],
)
def test_two_classes_from_one_score(weights, transform, base):
    model = classifier(2, voted=[0], weights=weights)
    compare_batches(CLASSIFIER, X, post_transform=transform, base_values=base, **model)


@pytest.mark.parametrize("transform", ["NONE", "LOGISTIC"])
def test_two_classes_of_which_only_the_second_has_votes(transform):
    compare(CLASSIFIER, X, post_transform=transform, **classifier(2, voted=[1]))


def test_a_logistic_of_leaves_that_are_all_positive():
    """ONNX Runtime takes their sum for a probability, and does not transform it."""
    model = classifier(2, voted=[0], weights=(0, 0.2))
    margins = theirs(CLASSIFIER, X, **model)[1][:, 1:] - np.float32(0.5)
    want = transformed(margins * np.float32([-1, 1]), "LOGISTIC")
    got = ours(CLASSIFIER, X, post_transform="LOGISTIC", base_values=[-0.5], **model)
    assert_same(got, [np.take(LABELS, want.argmax(1)), want])


@pytest.mark.parametrize("weights", [(0, 1), (-1, 1)])
def test_of_two_classes_with_a_score_each_the_higher_wins(weights):
    """ONNX Runtime's label is 0 or 1 there, by the sign of the second score."""
    model = classifier(2, weights=weights)
    labels, scores = ours(CLASSIFIER, X, **model)
    assert_close(scores, theirs(CLASSIFIER, X, **model)[1])
    assert labels.tolist() == np.take(LABELS, scores.argmax(1)).tolist()


@pytest.mark.parametrize("dtype", TYPES[:2])
@pytest.mark.parametrize("modes", [*([mode] for mode in range(7)), range(7)])
def test_ensemble_branches(modes, dtype):
    compare("TreeEnsemble", WHOLE.astype(dtype), **ensemble(dtype, modes=modes))


@pytest.mark.parametrize("aggregate", range(4))
@pytest.mark.parametrize("transform", range(4))
def test_ensemble_aggregates_and_transforms(aggregate, transform):
    model = ensemble(np.float32, 3) | {"aggregate_function": aggregate}
    # ONNX Runtime has the numbers of SOFTMAX and LOGISTIC the wrong way round.
    want = theirs("TreeEnsemble", WHOLE, post_transform=[0, 2, 1, 3][transform], **model)
    assert_same(ours("TreeEnsemble", WHOLE, post_transform=transform, **model), want)


def test_members_need_not_be_integers():
    model = ensemble(np.float32, modes=[MEMBER])
    want = theirs("TreeEnsemble", WHOLE, **model)
    members = numpy_helper.to_array(model["membership_values"])
    model["membership_values"] = numpy_helper.from_array(members / 8)
    assert_same(ours("TreeEnsemble", WHOLE / 8, **model), want)


def test_ensemble_of_float16():
    model, x = ensemble(np.float16), WHOLE.astype(np.float16)
    (got,) = ours("TreeEnsemble", x, **model)
    for name in ["nodes_splits", "leaf_weights", "membership_values"]:
        model[name] = numpy_helper.from_array(np.float32(numpy_helper.to_array(model[name])))
    assert_close(got, np.float16(theirs("TreeEnsemble", WHOLE, **model)[0]))


STUMP = {
    "n_targets": 1,
    "nodes_treeids": [0, 0, 0],
    "nodes_nodeids": [0, 1, 2],
    "nodes_modes": ["BRANCH_LEQ", "LEAF", "LEAF"],
    "nodes_featureids": [2, 0, 0],
    "nodes_values": [0.0, 0.0, 0.0],
    "nodes_truenodeids": [1, 0, 0],
    "nodes_falsenodeids": [2, 0, 0],
    "target_treeids": [0, 0],
    "target_nodeids": [1, 2],
    "target_ids": [0, 0],
    "target_weights": [1.0, 2.0],
}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"nodes_values": [0.0]}, "'nodes_values' has 1 values, but must have 3"),
        ({"nodes_missing_value_tracks_true": [1]}, "_true' has 1 values, but must have 3"),
        ({"nodes_modes": ["BRANCH", "LEAF", "LEAF"]}, "the unknown mode 'BRANCH'"),
        ({"nodes_nodeids": [0, 1, 1]}, "node 1 of tree 0 is listed twice"),
        ({"nodes_truenodeids": [5, 0, 0]}, "names node 5 of tree 0, which does not exist"),
        ({"nodes_truenodeids": [0, 0, 0]}, "a tree has a cycle"),
        ({"nodes_featureids": [-1, 0, 0]}, "'nodes_featureids' has -1 at position 0"),
        ({"target_treeids": [0, 1]}, "'target_nodeids' names node 2 of tree 1"),
        ({"target_ids": [0, 1]}, "'target_ids' has 1 at position 1, which is not in [0, 1)"),
        ({"target_weights": None}, "'target_weights' has 0 values, but must have 2"),
        ({"n_targets": 0}, "'n_targets' is 0"),
        ({"nodes_values_as_tensor": numpy_helper.from_array(np.zeros(3))}, "it has both"),
    ],
)
def test_malformed_trees_fail_to_load(change, message):
    assert message in failure(REGRESSOR, X, code=phasor.INVALID_MODEL, opset=3, **STUMP | change)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tree_roots": [3]}, "'tree_roots' has 3 at position 0"),
        ({"nodes_truenodeids": [1, 0, 4]}, "'nodes_truenodeids' has 4 at position 2"),
        ({"nodes_trueleafs": [0, 0, 1]}, "a tree has a cycle"),
        ({"nodes_modes": numpy_helper.from_array(np.uint8([0, 7, 0]))}, "'nodes_modes' has 7"),
        ({"nodes_modes": numpy_helper.from_array(np.uint8([0, 6, 0]))}, "too many sets"),
        ({"membership_values": None}, "too few sets"),
    ],
)
def test_malformed_ensembles_fail_to_load(change, message):
    model = ensemble(np.float32, modes=[MEMBER], trees=1) | change
    assert message in failure("TreeEnsemble", X, code=phasor.INVALID_MODEL, **model)


def test_operands_must_fit_the_trees():
    assert "has 2 features, but the trees need 3" in failure(REGRESSOR, X[:, :2], **STUMP)
    assert "has 2 values for 1 targets" in failure(REGRESSOR, X, base_values=[1.0, 2.0], **STUMP)
